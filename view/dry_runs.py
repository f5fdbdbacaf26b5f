"""Simulations with their verdicts, and one dry run in full."""

from collections.abc import Iterator, Sequence
from functools import partial

from ..core.domain.attention import condition_of
from ..core.domain.dry_runs import Simulation, Verdict, difference
from ..core.domain.run import Run
from ..core.domain.summary import Summary
from ..core.session.inspection import Inspection
from ..core.text import age
from ..core.times import clock_time
from . import marks
from .checks import listed, note_rows
from .lines import BLANK, Canvas, Line, Row, Tone, cell, fixed, gauge, heading, paragraph
from .phases import Tree, advice_rows

_VERDICTS: dict[Verdict, tuple[str, str, Tone]] = {
    "fit": ("✓", "passed for the current spec, as of {when}", "good"),
    "outdated": ("↻", "rerun: the spec changed", "warn"),
    "failed": ("✗", "failed: not fit to publish", "bad"),
    "broke": ("!", "the check itself broke: run it again", "bad"),
    "pending": ("●", "no verdict yet: a dry run is under way", "busy"),
    "unknown": ("?", "no verdict: its status is unknown", "dim"),
}


def _dry_run_line(summary: Summary, canvas: Canvas, now: float) -> Line:
    mark = marks.of_run(condition_of(summary, now, canvas.stale_after))
    word = summary.state if mark.word == summary.status and summary.state else mark.word
    return [
        ("  ", ""),
        mark.lead,
        (cell(summary.key.id, canvas.width - 33), ""),
        (f" {cell(word, marks.WORD_WIDTH)}", mark.tone),
        (f"{cell(summary.stage, 6)} {'history' if summary.version else '':7}{age(now - summary.updated):>5}", "dim"),
    ]


def simulation_rows(simulations: Sequence[Simulation], canvas: Canvas) -> list[Row]:
    rows = []
    for simulation in simulations:
        glyph, words, tone = _VERDICTS[simulation.verdict]
        verdict = words.format(when=clock_time(simulation.dry_runs[0].updated, canvas.now))
        rows += [BLANK, heading(simulation.name), *paragraph([(f"{glyph} ", tone)], verdict, canvas.width, tone)]
        rows += [Row(partial(_dry_run_line, s, canvas), s.key, (simulation, s)) for s in simulation.dry_runs]
    return rows[1:]


def _change_rows(run: Run, before: Run | None, width: int) -> Iterator[Row]:
    if run.status not in ("completed", "failed"):
        return
    if before is None:
        yield fixed(("No earlier dry run to compare with.", "dim"))
        return
    changed = difference(before, run)
    yield heading(f"Since {before.key.id}")
    if changed.flaky:
        yield from paragraph([("! ", "warn")], f"flaky: the same spec, and it {before.state} then", width, "warn")
    yield fixed(("~ spec changed", "busy") if changed.spec_changed else ("= same spec", "dim"))
    for check in changed.newly_failing:
        yield from paragraph([("▼ newly failing: ", "bad")], f"{check.name} ({check.group})", width, limit=300)
    for check in changed.fixed:
        yield from paragraph([("▲ fixed: ", "good")], f"{check.name} ({check.group})", width, limit=300)


def _progress_rows(run: Run, width: int) -> Iterator[Row]:
    if run.dry_run and run.dry_run.progress:
        stage, done, total = run.dry_run.progress
        share = min(max(done, 0), total) / total if total > 0 else 0
        yield fixed(*gauge(share, min(30, width // 2), "busy"), (f" {done} of {total} · {stage}", ""))


def dry_run_rows(inspection: Inspection, before: Run | None, canvas: Canvas) -> list[Row]:
    run, width = inspection.run, canvas.width
    notes = note_rows(run.dry_run.notes if run.dry_run else (), width)
    top = [*_progress_rows(run, width), *advice_rows(inspection, canvas), *notes]
    played = Tree(run, canvas, ticking=False).rows() if any(phase.agents for phase in run.phases) else ()
    sections = [top, list(_change_rows(run, before, width)), list(played)]
    checks = [*run.checks, *(run.dry_run.rules if run.dry_run else ())]
    for group in dict.fromkeys(check.group for check in checks):
        members = [check for check in checks if check.group == group]
        sections.append([heading(f"{group.capitalize()}s"), *listed(members, width, grouped=False)])
    rows = [row for section in sections if section for row in (BLANK, *section)][1:]
    return rows or [fixed((f"Nothing has been played: it is {run.status}.", "dim"))]
