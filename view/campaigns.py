"""Eval campaigns: their list, the matrix's cells, one cell's executions, and what changed."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ..core.domain.comparison import Comparison
from ..core.domain.evals import Matrix
from ..core.domain.run import Execution, Run, Score, score
from ..core.domain.series import RunGroup, same_series
from ..core.text import age, count, duration, money, percent
from . import marks
from .checks import listed, note_rows
from .comparisons import LEADS, comparison_rows
from .facts import fact_rows
from .grid import Table
from .lines import BLANK, Canvas, Line, Row, Span, cell, fixed, heading, paragraph, separated, sparkline, width_of

_TREND = 24
_WIDEST_CASE, _WIDEST_COLUMN = 48, 28
_LONG = 20  # cases; with more, the totals would be out of sight, so the pass rate stays in the header
_MOST_EXECUTIONS = 50  # that one cell lists; a total can stand for any number


def score_span(score: Score | None, total: bool = False) -> Span:
    """One cell of the matrix. The score is None if the candidate never ran that case."""
    if score is None:
        return "· not run", "dim"
    if not score.scored:
        return "– unscored", "dim"
    mark = marks.of_verdict(score.passed == score.scored)
    extra = f" +{score.unscored}?" if score.unscored and not total else ""
    return f"{mark.glyph} {score}{extra}", "warn" if 0 < score.passed < score.scored else mark.tone


def effort_table(matrix: Matrix, scores: Sequence[Score]) -> dict[str, list[str]]:
    """The rows under the matrix, with a figure for each candidate. `≥` marks a sum that some executions are not in."""
    efforts = [matrix.effort(candidate) for candidate in matrix.candidates]
    models = [matrix.by_candidate[candidate][0].model for candidate in matrix.candidates]
    # A router's prefix, as in "router/maker/model", would widen every column. The cell has the whole name.
    named = {"model": [(model or "unknown").rpartition("/")[2] for model in models]} if any(models) else {}
    return named | {
        "pass rate": ["unknown" if score.rate is None else percent(score.rate) for score in scores],
        "cost": ["unknown" if e.cost is None else "≥" * e.partial[0] + money(e.cost) for e in efforts],
        "tokens": ["unknown" if e.tokens is None else "≥" * e.partial[1] + count(e.tokens) for e in efforts],
        "median time": ["unknown" if e.median_duration is None else duration(e.median_duration) for e in efforts],
    }


class _Own(NamedTuple):
    """A row or column of the grid's own, which no case or candidate can be mistaken for."""

    label: str


_HEADER, _ALL = _Own("case"), _Own("all")


class CampaignGrid:
    """Describes a matrix to the grid. Making one takes a pass over every execution, so do that off the UI loop."""

    def __init__(self, matrix: Matrix, comparison: Comparison | None = None) -> None:
        self.matrix = matrix
        moved = (*comparison.changes["regression"], *comparison.changes["fix"]) if comparison else ()
        self._shifts = {(change.place.id, change.place.candidate or ""): change for change in moved}
        scores = {key: score(executions) for key, executions in matrix.cells.items()}
        regressions = [key for key, change in self._shifts.items() if change.shift == "regression"]
        failures = [key for key, one in scores.items() if one.passed < one.scored]
        self.broken = list(dict.fromkeys([*regressions, *failures]))  # cells: the worst regression first
        self._failing_cases = list(dict.fromkeys(case for case, _ in failures))
        self._columns: list[Hashable] = [*matrix.candidates, _ALL]
        totals = [*(score(matrix.by_candidate[name]) for name in matrix.candidates), score(matrix.executions)]
        self._efforts = effort_table(matrix, totals[:-1])
        own: dict[_Own, list[Span]] = {
            _HEADER: [(name, "bold") for name in (*matrix.candidates, _ALL.label)],
            _ALL: [score_span(total, True) for total in totals],
            **{_Own(label): [(text, "dim") for text in (*texts, "")] for label, texts in self._efforts.items()},
        }
        self._own = {row: dict(zip(self._columns, spans, strict=True)) for row, spans in own.items()}
        widest = max((len(score_span(one)[0]) for one in {*scores.values()}), default=0) + 2 * bool(moved)
        widest = max(widest, len(score_span(None)[0]))
        self._widths = [
            min(
                max(widest * (column != _ALL), *(width_of(row[column][0]) for row in self._own.values())),
                _WIDEST_COLUMN,
            )
            for column in self._columns
        ]
        self._label_width = min(max(map(width_of, (*matrix.by_case, *self._efforts))), _WIDEST_CASE)

    def _cell(self, case: str | _Own, candidate: str | _Own) -> Span:
        if isinstance(case, _Own):
            return self._own[case][candidate]
        if isinstance(candidate, _Own):
            return score_span(score(self.matrix.by_case[case]), True)
        executions, change = self.matrix.cells.get((case, candidate)), self._shifts.get((case, candidate))
        text, tone = score_span(score(executions) if executions else None)
        return (f"{text} {LEADS[change.shift][0].strip()}", LEADS[change.shift][1]) if change else (text, tone)

    def table(self, failures_only: bool = False) -> Table:
        cases = self._failing_cases if failures_only else self.matrix.by_case
        headers = [_HEADER, _Own("pass rate")] if len(self.matrix.by_case) > _LONG else [_HEADER]
        return Table(
            rows=[*cases, *(row for row in self._own if row not in headers)],
            columns=self._columns,
            widths=self._widths,
            label_width=self._label_width,
            label=lambda row: (
                (row, "") if isinstance(row, str) else (row.label, "bold" if row in (_HEADER, _ALL) else "dim")
            ),
            cell=self._cell,
            headers=headers,
        )


def _campaign_line(campaign: RunGroup, width: int, now: float) -> Line:
    text, tone = score_span(campaign.score)
    recorded = any(member.version for member in campaign.members)
    title = campaign.title + " (history)" * recorded
    return [
        (cell(title, width - 6 - max(len(text), 7)), ""),
        (f" {text:>7}", tone),
        (f"{age(now - campaign.at):>5}", "dim"),
    ]


def campaign_rows(campaigns: Sequence[RunGroup], canvas: Canvas) -> list[Row]:
    return [Row(partial(_campaign_line, campaign, canvas.width), campaign.key, campaign) for campaign in campaigns]


def _trend_row(lineage: Sequence[RunGroup]) -> Row:
    rates = [campaign.score.rate for campaign in reversed(lineage[:_TREND])]
    known = [rate for rate in rates if rate is not None]
    if not known:
        return fixed(("pass rate unknown: nothing was scored", "dim"))
    steps = " → ".join("?" if rate is None else percent(rate) for rate in rates[-3:])
    return fixed(("pass rate ", "dim"), (sparkline(rates, min(known), max(known)), "busy"), (f" {steps}", ""))


def alert_rows(report: Run, canvas: Canvas) -> list[Row]:
    """What a campaign's producer says of it as a whole, to be read before our own comparison."""
    intended = paragraph([], report.why, canvas.width, "dim") if report.needs_nobody and report.why else ()
    return [*intended, *note_rows(report.notes, canvas.width)]


def change_rows(
    lineage: Sequence[RunGroup], baseline: RunGroup | None, comparison: Comparison | None, canvas: Canvas
) -> list[Row]:
    campaign, rows = lineage[0], [_trend_row(lineage)]
    if baseline is None or comparison is None:
        lacking = "folder beside it with cases in common" if campaign.is_folder else "campaign of this bundle"
        hint = f"There is no earlier {lacking}. Press {canvas.key_of('baseline')} to pick a baseline."
        return [*rows, *paragraph([], hint, canvas.width, "dim")]
    if not campaign.is_folder and not same_series(campaign, baseline):
        warning = "The baseline is of another bundle, so its cases may differ."
        rows += paragraph([("! ", "warn")], warning, canvas.width, "warn")
    return [*rows, *comparison_rows(comparison, canvas)]


def _execution_rows(number: int, execution: Execution, width: int, whole: bool) -> Iterator[Row]:
    mark = marks.of_status(execution.status)
    word = "not scored: " + mark.word if execution.passed is None else marks.of_verdict(execution.passed).word
    effort = (
        execution.model,
        None if execution.duration is None else duration(execution.duration),
        None if execution.tokens is None else f"{count(execution.tokens)} tokens",
        None if execution.cost is None else money(execution.cost),
    )
    yield fixed(
        mark.lead, *separated([(f"Execution {number}", "bold"), (word, mark.tone), *((e or "", "dim") for e in effort)])
    )
    if execution.why and (whole or not any(check.passed is False for check in execution.checks)):
        yield from paragraph([("  ", "")], execution.why, width, mark.tone)
    checks = [*execution.checks, *execution.dimensions]
    if not whole:
        yield from (row._replace(key=None) for row in listed([c for c in checks if c.passed is False], width))
        return
    for group in dict.fromkeys(check.group for check in checks):
        yield heading(group)
        for check in (check for check in checks if check.group == group):
            lead: Line = [("  ", ""), marks.of_verdict(check.passed).lead]
            yield from paragraph(lead, ": ".join(filter(None, (check.name, check.reason))), width)
            yield from (fixed(("    ", ""), *row.draw(0)) for row in fact_rows(check.details, width - 4))
    yield from fact_rows(execution.details, width)


def cell_rows(executions: Sequence[Execution], canvas: Canvas, whole: bool) -> list[Row]:
    """Lists a cell's executions, failures first. Without `whole`, each shows only what failed in it."""
    failed = ((number, one) for number, one in enumerate(executions, 1) if one.status == "failed")
    others = ((number, one) for number, one in enumerate(executions, 1) if one.status != "failed")
    ordered = islice(chain(failed, others), _MOST_EXECUTIONS)
    rows = [
        row
        for number, execution in ordered
        for row in (*_execution_rows(number, execution, canvas.width, whole), BLANK)
    ]
    if len(executions) > _MOST_EXECUTIONS:
        return [*rows, fixed((f"… and {len(executions) - _MOST_EXECUTIONS:,} more", "dim"))]
    return rows[:-1] or [fixed(("This candidate did not run this case.", "dim"))]
