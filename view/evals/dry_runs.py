"""Simulations with their verdicts, the grid of one simulation across its versions, and one dry run in full."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from ...core.domain.checks import Check
from ...core.domain.evals.comparison import Comparison
from ...core.domain.evals.dry_runs import Simulation, Verdict, is_outdated
from ...core.domain.evals.results import CaseKey, Result, Results
from ...core.domain.run import Run, RunKey
from ...core.domain.summary import Summary
from ...core.session.inspection import Inspection
from ...core.text import age, count
from ...core.times import clock_time
from ..runs.advice import advice_rows
from ..runs.checks import listed
from ..runs.tree import Tree
from ..text import marks
from ..text.columns import AGE, Column, Headed, header_row, in_columns, room_left
from ..text.lines import (
    BLANK,
    LONGEST_NOTE,
    Canvas,
    LazyRows,
    Line,
    Row,
    Span,
    Tone,
    fixed,
    gauge,
    heading,
    paragraph,
    separated,
    width_of,
)
from .comparisons import comparison_rows
from .grid import Heading, Table

_VERDICTS: dict[Verdict, tuple[str, str, Tone]] = {
    "fit": ("✓", "fit to publish: the current spec passed, as of {when}", "good"),
    "outdated": ("↻", "passed {version}, but the spec changed: run it again", "warn"),
    "failed": ("✗", "not fit to publish", "bad"),
    "broke": ("!", "the dry run itself broke: run it again", "bad"),
    "pending": ("●", "no verdict yet: a dry run is under way", "busy"),
    "in doubt": ("?", "no verdict: {doubt} may be a later dry run of it", "warn"),
    "unknown": ("?", "no verdict: its status is unknown", "dim"),
}
_GROUPS = ("milestone", "prohibited action", "fumble", "rule", "step")  # in this order, and then any others
_RECENT = Column("latest dry runs", 16, right=True)  # a glyph for the verdict of each
_ID = "  dry run"
_ROOMY = 96  # columns, for a simulation's row to have that column
_HEADER = "versions"


def since(simulation: Simulation) -> str | None:
    if not (breakage := simulation.breakage):
        return None
    passed = f"last passed {breakage.last_passed.spec_version}" if breakage.last_passed else "no pass on record"
    return f"failing since {breakage.first_failed.spec_version}, {passed}"


def _simulation_row(simulation: Simulation, columns: Sequence[Column], canvas: Canvas) -> Row:
    latest, failing = simulation.dry_runs[0], since(simulation)
    glyph, words, tone = _VERDICTS[simulation.verdict]
    when = clock_time(latest.updated, canvas.now)
    words = words.format(when=when, version=latest.spec_version, doubt=simulation.doubt)
    if simulation.verdict == "failed" and is_outdated(latest):
        words += " · ↻ the spec changed"
    cells: list[Line] = [
        [("✗ ", "bad") if failing else (f"{glyph} ", tone), (simulation.name, "bold")],
        separated([(failing or "", "bad"), (words, tone)]),
    ]
    if _RECENT in columns:
        recent = [marks.of_status(summary.status) for summary in reversed(simulation.dry_runs[: _RECENT.width])]
        cells.append([(mark.glyph, mark.tone) for mark in recent])
    return Row(
        lambda now: in_columns(columns, [*cells, [(age(now - latest.updated_here), "dim")]]), simulation.key, simulation
    )


def simulation_rows(simulations: Sequence[Simulation], canvas: Canvas) -> Sequence[Row]:
    longest = max([10, *(width_of(simulation.name) for simulation in simulations)])
    name = Column("  simulation", 2 + min(longest, canvas.width * 2 // 5))
    last = (_RECENT, AGE) if canvas.width >= _ROOMY else (AGE,)
    columns = name, Column("verdict", room_left(canvas.width, (name, *last))), *last
    by_key: dict[Hashable, Simulation] = {simulation.key: simulation for simulation in simulations}
    rows = LazyRows(simulations, lambda simulation: _simulation_row(simulation, columns, canvas), by_key.get)
    return Headed([header_row(columns)], rows) if rows and not canvas.short else rows


def _dry_run_line(summary: Summary, columns: Sequence[Column], now: float) -> Line:
    mark, has_room = marks.of_dry_run(summary), columns[1].width >= len(f"{summary.spec_version} outdated")
    outdated = ""
    if is_outdated(summary):
        outdated = " outdated" if has_room else " old"
    cells: dict[str, Line] = {
        _ID: [mark.lead, (summary.key.id, "")],
        "spec": [
            (summary.spec_version, "bold"),
            (outdated, "warn"),
        ],
        "result": [(mark.word, mark.tone)],
        "passed": [(summary.stage, "dim")],
        "age": [(age(now - summary.updated_here), "dim")],
        "from": [("history" if summary.is_past else "disk", "dim")],
    }
    return in_columns(columns, (cells[column.title] for column in columns))


def dry_run_list_rows(dry_runs: Sequence[Summary], canvas: Canvas) -> Sequence[Row]:
    """Its own verdict always shows. What does not fit is left out, the least needed first."""
    ids = 2 + min(max(len(summary.key.id) for summary in dry_runs), 24)
    versions = max(len(summary.spec_version) for summary in dry_runs)
    if any(map(is_outdated, dry_runs)):
        versions += len(" outdated" if canvas.width - ids >= 45 else " old")
    others = [Column("spec", max(versions, 4)), Column("result", 7)]
    optional = [Column("passed", 6, right=True), AGE]
    if any(summary.is_past for summary in dry_runs):
        optional.append(Column("from", 7))
    for column in optional:
        if room_left(canvas.width, (*others, column)) >= ids:
            others.append(column)
    columns = Column(_ID, room_left(canvas.width, others)), *others
    by_key: dict[Hashable, Summary] = {summary.key: summary for summary in dry_runs}
    rows = LazyRows(dry_runs, lambda one: Row(partial(_dry_run_line, one, columns), one.key, one), by_key.get)
    return Headed([header_row(columns)], rows)


def _result_span(result: Result | None) -> Span:
    if result is None:
        return "·", "dim"
    figure = "" if result.figure is None else count(result.figure)
    if result.failed:
        return f"✗{figure}", "bad"
    if result.warnings:
        return f"!{figure}", "warn"
    if result.score.scored:
        return f"✓{figure}", "good"
    return f"–{figure}", "dim"


def _group_title(group: str) -> str:
    if group == "fumble":
        return "Skipped on purpose (fumbles)"
    return f"{group.capitalize()}s" if group in _GROUPS else group.capitalize()


def _grid_rows(played: Sequence[Results], failures_only: bool) -> dict[CaseKey, str]:
    """Each row's name, in the newest dry run's order. A step is left out unless it failed, came or went."""
    names: dict[CaseKey, str] = {}
    failed: set[CaseKey] = set()
    for results in played:
        for case, result in results.cases.items():
            if names.get(case, case.id) == case.id:
                names[case] = result.name
            if result.failed:
                failed.add(case)
    paths = [results.cases for results in played if any(case.group == "step" for case in results.cases)]

    def wanted(case: CaseKey) -> bool:
        routine = case.group == "step" and all(case in cases for cases in paths)
        return case in failed or not (failures_only or routine)

    return {case: name for case, name in names.items() if wanted(case)}


def history_table(simulation: Simulation, results: Mapping[RunKey, Results], failures_only: bool) -> Table:
    """A column for each dry run, the oldest first, and what fails now on top. `results` lacks the unreadable."""
    summaries = {summary.key: summary for summary in reversed(simulation.dry_runs)}
    names = _grid_rows([results[key] for key in reversed(summaries) if key in results], failures_only)
    groups: dict[str, list[CaseKey]] = {group: [] for group in _GROUPS}
    for case in names:
        groups.setdefault(case.group, []).append(case)
    judged = (results[key] for key in reversed(summaries) if key in results and results[key].verdict is not None)
    failing = {case for latest in islice(judged, 1) for case, result in latest.cases.items() if result.failed}
    rows: list[Hashable] = []
    for group, cases in sorted(groups.items(), key=lambda item: failing.isdisjoint(item[1])):
        if cases:
            rows += [Heading(_group_title(group)), *sorted(cases, key=lambda case: case not in failing)]

    def span(row: CaseKey | str, key: RunKey) -> Span:
        if isinstance(row, str):
            mark = marks.of_status(summaries[key].status)
            return mark.glyph + summaries[key].spec_version, mark.tone
        return _result_span(results[key].cases.get(row)) if key in results else ("?", "warn")

    def width(key: RunKey) -> int:
        counted = (result for result in results[key].cases.values() if result.figure) if key in results else ()
        return max(3, len(summaries[key].spec_version) + 1, *(len(_result_span(result)[0]) for result in counted))

    titles = [name for case, name in names.items() if case.group in _GROUPS]  # the others are whole sentences
    return Table(
        rows=rows or [Heading("Nothing has failed." if failures_only else "No results yet.")],
        columns=list(summaries),
        widths=list(map(width, summaries)),
        label_width=min(max(map(width_of, titles), default=40) + 2, 48),
        label=lambda row: ("", "") if row == _HEADER else (f" {names[row]}", ""),
        cell=span,
        headers=[_HEADER],
        longest_label=min(max(map(width_of, names.values()), default=0) + 2, 60),
    )


def change_rows(sections: Sequence[tuple[str, Comparison]], canvas: Canvas) -> list[Row]:
    """Comparisons, each under its title. Those with a regression come first."""
    rows: list[Row] = []
    for title, comparison in sorted(sections, key=lambda section: not section[1].changes["regression"]):
        titled = [fixed((title, "busy"))] if len(sections) > 1 else []
        keyed = (row._replace(key=(title, row.key)) if row.key else row for row in comparison_rows(comparison, canvas))
        rows += [BLANK, *titled, *keyed]
    return rows[1:]


def _progress_rows(run: Run, width: int) -> Iterator[Row]:
    if run.dry_run and run.dry_run.progress:
        stage, done, total = run.dry_run.progress
        share = min(max(done, 0), total) / total if total > 0 else 0
        yield fixed(*gauge(share, min(30, width // 2), "busy"), (f" {done} of {total} · {stage}", ""))


def _failure_rows(failed: Sequence[Check], width: int) -> Iterator[Row]:
    for index, row in enumerate(failed):
        reasons = [note.text for note in row.notes if note.failure and note.text not in row.name]
        reasons += [row.reason] if row.reason and row.passed is False else []
        text = f"{row.name} ({row.group})" if row.group else row.name
        yield from paragraph([("✗ ", "bad")], text, width, "bold", limit=LONGEST_NOTE, key=index, subject=row)
        for reason in reasons:
            yield from paragraph([("  ", "")], reason, width, "bad", limit=LONGEST_NOTE, subject=row)


def dry_run_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    """Its failures come first, so that they are in view in the smallest pane."""
    run, width = inspection.run, canvas.width
    failed = [row for row in run.rows if row.failed]
    advised = inspection._replace(run=run.replace(why=None)) if failed and run.status == "failed" else inspection
    top = [*_progress_rows(run, width), *_failure_rows(failed, width), *advice_rows(advised, canvas)]
    warnings = [(row, note) for row in run.rows for note in row.notes if not note.failure]
    for row, note in warnings:
        text = f"{row.group} {row.name}" if note.text in row.name else f"{row.name}: {note.text}"
        top += paragraph([("! ", "warn")], text, width, "warn", limit=LONGEST_NOTE, subject=row)
    played = Tree(run, canvas, ticking=False).rows() if any(phase.agents for phase in run.phases) else ()
    sections = [top, list(played)]
    for group in _GROUPS[:-1]:  # the steps are in the tree
        if members := [row.replace(notes=()) for row in run.rows if row.group == group and not row.failed]:
            sections.append([heading(_group_title(group)), *listed(members, width, grouped=False)])
    rows = [row for section in sections if section for row in (BLANK, *section)][1:]
    return rows or [fixed((f"No results: it is {run.status}.", "dim"))]
