"""A run's progress: why it stopped and what to do next, the pipeline at a glance, and the tree under it."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..core.domain.attention import SKEW, STALE, condition_of, last_heard
from ..core.domain.run import ENDED, Agent, Phase, Run, Status
from ..core.session.inspection import Inspection
from ..core.text import age, count, duration
from . import marks
from .checks import note_rows
from .gates import action_sent_rows, command_rows
from .lines import BLANK, LONGEST_NOTE, Canvas, Line, Row, Span, cell, fixed, paragraph, separated, width_of
from .next_step import next_words

_GLANCED = 12  # the most phases that the one-line pipeline shows
_STRUGGLING = 3  # agents that Why names; the tree has them all
_PLANNED = 6  # steps of a plan that are shown at once
_ROOMY = 40  # agents; with more, each gets one row and no more


class Node(NamedTuple):
    key: tuple[Hashable, ...]
    item: Phase | Agent
    depth: int
    folded: bool = False


def _nodes(
    items: Sequence[Phase | Agent], parent: tuple[Hashable, ...], toggled: Collection[Hashable], tight: bool
) -> Iterator[Node]:
    """Flattens the tree. Earlier iterations start folded, and so do successful phases when there is little room."""
    seen: dict[str, int] = {}
    for item in items:
        seen[item.name] = seen.get(item.name, 0) + 1
        key = (*parent, (item.name, seen[item.name]))
        children = (item.iterations or item.agents) if isinstance(item, Phase) else ()
        past = item is not items[-1] if parent else tight and item.status == "completed"
        folded = bool(children) and past != (key in toggled)
        yield Node(key, item, len(parent), folded)
        if children and not folded:
            yield from _nodes(children, key, toggled, tight)


class Tree:
    """Lays out phases and agents in columns that suit what this run's format tells."""

    def __init__(self, run: Run, canvas: Canvas, ticking: bool, toggled: Collection[Hashable] = ()) -> None:
        self._run, self._canvas, self._ticking = run, canvas, ticking
        crowded = sum(len(phase.agents) for phase in run.phases) > (2 if canvas.short else _ROOMY)
        tight = (
            crowded and not canvas.printed and any(phase.status != "completed" and phase.agents for phase in run.phases)
        )
        phases = run.phases[::-1] if run.open_ended and not canvas.printed else run.phases
        self._nodes = nodes = list(_nodes(phases, (), toggled, tight))
        agents = [node.item for node in nodes if isinstance(node.item, Agent)]
        times = [time for node in nodes for time in (node.item.started, node.item.ended) if time is not None]
        self._first, self._last = min(times, default=0), max(times, default=0)
        self._open = any(self._is_open(node.item) for node in nodes)
        longest = max((width_of(node.item.name) + 2 * node.depth + 2 * node.folded for node in nodes), default=0)
        self._name = min(longest, max(canvas.width * 2 // 5, 10))
        self._middle = canvas.width - self._name - marks.WORD_WIDTH - 5 - 8
        self._tokens = max((len(_tokens(agent)) for agent in agents), default=0)
        models = max(map(width_of, {agent.model or "" for agent in agents}), default=0)
        self._model = max(min(models, 24, self._middle - self._tokens - 2), 0)
        self._summaries_inline = not self._model and any(node.item.summary for node in nodes)
        self._roomy = len(agents) <= _ROOMY or canvas.printed

    @staticmethod
    def _is_open(item: Phase | Agent) -> bool:
        return item.started is not None and item.ended is None and item.status not in (*ENDED, "queued", "unknown")

    def _until(self, now: float) -> float:
        """The time up to which durations are counted. It does not advance for a stopped or silent run."""
        return now if self._ticking else self._run.updated

    def _end(self, item: Phase | Agent, now: float) -> float | None:
        return self._until(now) if self._is_open(item) else item.ended

    def _bar(self, item: Phase | Agent, width: int, now: float) -> Line:
        end = self._end(item, now)
        span = max(self._last, self._until(now) if self._open else 0) - self._first
        if item.started is None or end is None or span <= 0 or width <= 0:
            return [(" " * max(width, 0), "")]
        start = min(int((item.started - self._first) / span * width), width - 1)
        length = min(max(round((end - item.started) / span * width), 1), width - start)
        tone = marks.of_status(item.status).tone
        return [("╌" * start, "faint"), ("━" * length, tone), ("╌" * (width - start - length), "faint")]

    def _columns(self, item: Phase | Agent) -> tuple[str, int, int]:
        """Its model and usage, then the widths left for a bar and for its summary."""
        usage = ""
        if isinstance(item, Agent):
            usage += cell(_model_name(item, self._model), self._model) + " " if self._model else ""
            usage += f"{_tokens(item):>{self._tokens}} " if self._tokens else ""
        room = self._middle - width_of(usage)
        bar = 0 if item.started is None or room < 8 else min(max(self._middle // 2, 8), 40)
        if bar and not self._summaries_inline:
            bar = min(self._middle, 60)
        bar = bar if bar <= room else 0
        return usage, bar, room - bar - bool(bar)

    def _line(self, node: Node, own_row: bool, now: float) -> Line:
        item, mark = node.item, _mark(node.item)
        usage, bar, room = self._columns(item)
        seconds = item.duration if isinstance(item, Agent) else None
        if seconds is None and item.started is not None and (end := self._end(item, now)) is not None:
            seconds = end - item.started
        quiet = item.status in ("queued", "skipped")
        return [
            ("  " * node.depth, ""),
            mark.lead,
            (
                cell(item.name + " ▸" * node.folded, self._name - 2 * node.depth),
                "dim" if quiet else "" if node.depth else "bold",
            ),
            ("  " + cell(mark.word, marks.WORD_WIDTH) + " ", mark.tone),
            *(self._bar(item, bar, now) if bar else ()),
            (" " * (bar > 0 and room >= 0) + usage, "dim"),
            (cell("" if own_row or room < 6 else item.summary or "", room), "dim"),
            (f"{'' if seconds is None else duration(seconds):>8}", "dim"),
        ]

    def rows(self) -> Iterator[Row]:
        for node in self._nodes:
            item = node.item
            worth_a_row = isinstance(item, Agent) and (
                item.status not in ("completed", "queued") or self._canvas.printed
            )
            own_row = self._roomy and worth_a_row and width_of(item.summary or "") > max(self._columns(item)[2], 0)
            yield Row(partial(self._line, node, own_row), node.key, item)
            lead: Line = [("  " * node.depth + "  ↳ ", "faint")]
            if isinstance(item, Agent) and item.trouble and (item.status != "completed" or self._canvas.printed):
                tone = "dim" if item.status == "completed" else "warn"
                yield from paragraph(lead, item.trouble, self._canvas.width, tone, limit=LONGEST_NOTE, subject=item)
            if own_row and item.summary:
                yield from paragraph(lead, item.summary, self._canvas.width, "dim", limit=200, subject=item)


def _mark(item: Phase | Agent) -> marks.Mark:
    mark = marks.of_status(item.status)
    if isinstance(item, Phase) or not (item.struggle or item.trouble):
        return mark
    mark = mark._replace(word=item.struggle or mark.word)
    return mark._replace(glyph="↻", tone="warn") if item.status in ("running", "queued") else mark


def _model_name(agent: Agent, room: int) -> str:
    """Shortens a name such as "router/maker/model" from its start, since its end says the most."""
    name = agent.model or ""
    return name if width_of(name) <= room else name.rpartition("/")[2]


def _tokens(agent: Agent) -> str:
    if agent.tokens is None:
        return ""
    return count(agent.tokens) + ("" if agent.token_limit is None else f"/{count(agent.token_limit)}")


def _pipeline(phases: Sequence[Phase], width: int) -> Iterator[Row]:
    steps: list[Span] = []
    for phase in phases:
        mark, repeats = marks.of_status(phase.status), f"×{len(phase.iterations)}" * bool(phase.iterations)
        steps.append((f"{mark.glyph} {cell(phase.name, min(width_of(phase.name), 24))}{repeats}", mark.tone))
    for link in (" ─ ", "  "):
        if sum(width_of(text + link) for text, _ in steps) - len(link) <= width:
            yield fixed(*separated(steps, by=link))
            return


def why_of(inspection: Inspection, canvas: Canvas) -> tuple[str | None, Status]:
    run, condition = inspection.run, condition_of(inspection.summary, canvas.now, canvas.stale_after)
    silence = f"no update for {age(canvas.now - last_heard(inspection.summary, canvas.now))}"
    if STALE in condition.flags:
        return "; ".join(filter(None, (run.why, silence))), "waiting"
    if inspection.summary.may_idle and condition.status == "idle":
        return f"{silence}; its format cannot say whether it ended", "idle"
    if run.status == "unknown" and run.stage and not run.why:
        return f"its producer says “{run.stage}”, a status that runhud does not know", "unknown"
    return run.why, "failed" if run.flags and run.status == "running" else run.status


def advice_rows(inspection: Inspection, canvas: Canvas) -> Iterator[Row]:
    run, width = inspection.run, canvas.width
    if inspection.trouble:
        yield from paragraph(
            [("Old   ", "warn")], f"this is its last good version: {inspection.trouble}", width, "warn"
        )
    if (ahead := run.updated - canvas.now) > SKEW:
        text = f"its own time is {age(ahead)} in the future, so its file's time gives its age"
        yield from paragraph([("Clock ", "warn")], text, width, "warn")
    why, status = why_of(inspection, canvas)
    if why:
        tone = "bad" if status in ("failed", "error", "blocked") else ""
        yield from paragraph([("Why   ", "dim")], why, width, tone, limit=LONGEST_NOTE, key="why", subject=inspection)
    for index, agent in enumerate(() if run.status in ENDED or canvas.printed else run.struggling[:_STRUGGLING]):
        lead: Line = [("      " if why or index else "Why   ", "dim")]
        text = f"{agent.name} is {agent.struggle or 'struggling'}" + f": {agent.trouble}" * bool(agent.trouble)
        yield from paragraph(lead, text, width, "warn", limit=LONGEST_NOTE, key=("why", index), subject=agent)
    if inspection.recorded_at is None:
        yield from action_sent_rows(inspection.summary, canvas)
    if run.next and inspection.recorded_at is None:
        text = next_words(inspection, run.next, canvas)
        yield from paragraph(
            [("Next  ", "dim")], text, width, "bold", limit=LONGEST_NOTE, key="next", subject=inspection
        )
        if inspection.next_command:
            yield from command_rows(inspection.next_command, canvas, indent=6)
    yield from note_rows(run.notes, width)


def _headline_rows(inspection: Inspection, width: int) -> Iterator[Row]:
    for label, text in inspection.run.headlines:
        yield fixed((cell(label, 6), "dim"), (cell(text, width - 6), ""), key=label, subject=inspection)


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


def phase_rows(inspection: Inspection, canvas: Canvas, toggled: Collection[Hashable] = ()) -> list[Row]:
    run = inspection.run
    ticking = condition_of(inspection.summary, canvas.now, canvas.stale_after).active
    glance = list(_pipeline(run.phases, canvas.width)) if 2 < len(run.phases) <= _GLANCED else []
    glance = [] if run.open_ended else glance  # turns are no pipeline
    top = [*glance, *advice_rows(inspection, canvas), *_headline_rows(inspection, canvas.width)]
    top += _plan_rows(run.plan, canvas)
    tree = list(Tree(run, canvas, ticking, toggled).rows())
    if canvas.short and glance:  # the pipeline already names the phases that have not begun
        tree = [
            row
            for row in tree
            if not isinstance(row.subject, Phase) or row.subject.status != "queued" or row.subject.agents
        ]
    return [*top, *([BLANK] if top and tree and not canvas.short else ()), *tree]
