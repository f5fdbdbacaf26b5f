"""The Phases pane: the pipeline at a glance, the advice, the plan, and the tree under them."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import partial

from ...core.domain.attention import condition_of
from ...core.domain.run import Agent, Phase
from ...core.domain.usual import is_ticking
from ...core.session.inspection import Inspection
from ..text import marks
from ..text.lines import BLANK, Canvas, Line, Row, Span, cell, fixed, paragraph, separated, width_of
from .advice import advice_rows, time_line
from .tree import Tree

_GLANCED = 12  # the most phases that the one-line pipeline shows
_HEADLINE_ROWS = 3
_PLANNED = 6  # steps of a plan that are shown at once


def _pipeline(phases: Sequence[Phase], width: int) -> Iterator[Row]:
    steps: list[Span] = []
    for phase in phases:
        mark = marks.of_status(phase.status)
        repeats = f"×{len(phase.iterations)}" if phase.iterations else ""
        steps.append((f"{mark.glyph} {cell(phase.name, min(width_of(phase.name), 24))}{repeats}", mark.tone))
    for link in (" ─ ", "  "):
        if sum(width_of(text + link) for text, _ in steps) - len(link) <= width:
            yield fixed(*separated(steps, by=link))
            return


def _headline_rows(inspection: Inspection, canvas: Canvas) -> Iterator[Row]:
    room = canvas.width - 6
    for label, text in inspection.run.headlines:
        shown = cell(text, room if canvas.short else room * _HEADLINE_ROWS * 9 // 10).rstrip()  # wrapping wastes some
        yield from paragraph([(cell(label, 6), "dim")], shown, canvas.width, key=label, subject=inspection)


def _plan_rows(plan: Sequence[Agent], canvas: Canvas) -> Iterator[Row]:
    """Where the plan is long, it shows the steps around the first that is not done."""
    done = sum(step.status == "completed" for step in plan)
    room = len(plan) if canvas.printed else 1 if canvas.short else _PLANNED
    current = next((index for index, step in enumerate(plan) if step.status != "completed"), len(plan))
    first = max(min(current - room // 3, len(plan) - room), 0)
    for index, step in enumerate(plan[first : first + room]):
        progress = "" if index else f"  {done}/{len(plan)} done"
        name = cell(step.name, canvas.width - 8 - len(progress)).rstrip()
        lead: Line = [("      " if index else "Plan  ", "dim"), marks.of_status(step.status).lead]
        yield fixed(*lead, (name, ""), (progress, "dim"), key=("plan", first + index), subject=step)


def phase_rows(inspection: Inspection, canvas: Canvas, toggled: Collection[Hashable] = ()) -> Sequence[Row]:
    run = inspection.run
    condition = condition_of(inspection.summary, canvas.now, canvas.stale_after)
    glance = list(_pipeline(run.phases, canvas.width)) if 2 < len(run.phases) <= _GLANCED else []
    glance = [] if run.open_ended else glance  # turns are no pipeline
    top = [*glance, *advice_rows(inspection, canvas), *_headline_rows(inspection, canvas)]
    if inspection.waits and not canvas.short:
        top.append(Row(partial(time_line, inspection, canvas), "time", inspection))
    top += _plan_rows(run.plan, canvas)
    top += [BLANK] if top and run.phases and not canvas.short else ()
    # The pipeline already names the phases that have not begun.
    tree = Tree(run, canvas, is_ticking(condition), toggled, inspection.waits)
    return tree.rows(top, unbegun=canvas.printed or not glance)
