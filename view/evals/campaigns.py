"""Eval campaigns: their list, the matrix's cells, one cell's executions, and what changed."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ...core.domain.checks import Exchange, Execution, Score, score
from ...core.domain.evals.campaigns import Matrix, is_one_cell
from ...core.domain.evals.comparison import Change, Comparison
from ...core.domain.evals.results import grade_of
from ...core.domain.evals.series import RunGroup, same_series
from ...core.domain.run import Run
from ...core.text import age, count, duration, money, percent, short_path
from ...core.times import local
from ..runs.checks import listed, note_rows
from ..text import marks
from ..text.columns import AGE, Column, Headed, header_row, in_columns, room_left
from ..text.details import detail_rows
from ..text.facts import fact_rows
from ..text.hints import hint_rows
from ..text.lines import BLANK, Canvas, Line, Row, Span, cell, fixed, heading, paragraph, separated, sparkline, width_of
from .comparisons import LEADS, comparison_rows
from .grid import Table

_TREND = 24
_WIDEST_CASE, _WIDEST_COLUMN = 48, 28
_WIDEST_HEADER = 18  # a longer name takes two rows, if it has two parts
_LONG = 20  # cases; with more, the totals would be out of sight, so the pass rate stays in the header
MOST_EXECUTIONS = 50  # that one cell lists; a total can stand for any number


def score_span(score: Score | None) -> Span:
    """One cell of the matrix. The score is None if the candidate never ran that case."""
    if score is None:
        return "not run", "dim"
    if not score.scored:
        return "– no score", "dim"
    if score.unscored and score.passed == score.scored:  # nothing failed, but that is no success
        return f"! {score}", "warn"
    mark = marks.of_verdict(score.passed == score.scored)
    return f"{mark.glyph} {score}", "warn" if 0 < score.passed < score.scored else mark.tone


def _cell_span(executions: Sequence[Execution]) -> Span:
    """Where nothing passed or failed, it gives the grade, or says that there were errors."""
    passes = score(executions)
    if not passes.scored and (grade := grade_of(executions)):
        return f"= {grade}", ""
    if not passes.scored and any(execution.status == "error" for execution in executions):
        return "! error", "warn"
    return score_span(passes if executions else None)


def _sum_text(value: float | None, is_partial: bool, written: Callable[[float], str]) -> str:
    if value is None:
        return "unknown"
    return f"≥{written(value)}" if is_partial else written(value)


def effort_table(matrix: Matrix, scores: Sequence[Score]) -> dict[str, list[str]]:
    """The rows under the matrix, with a figure for each candidate. `≥` marks a sum that some executions are not in."""
    efforts = [matrix.effort(candidate) for candidate in matrix.candidates]
    models = [next((one.model for one in matrix.by_candidate[name]), None) for name in matrix.candidates]
    metrics = [matrix.metrics.get(candidate, {}) for candidate in matrix.candidates]
    # A router's prefix, as in "router/maker/model", would widen every column. The cell has the whole name.
    named = {"model": [(model or "unknown").rpartition("/")[2] for model in models]} if any(models) else {}
    if any(score.scored and score.unscored for score in scores):  # the pass rate leaves these out
        named["no score"] = [f"{score.unscored:,}" for score in scores]
    return named | {
        "pass rate": ["unknown" if score.rate is None else percent(score.rate) for score in scores],
        **{label: [own.get(label, "") for own in metrics] for one in metrics for label in one},
        "cost": [_sum_text(effort.cost, effort.partial[0], money) for effort in efforts],
        "tokens": [_sum_text(effort.tokens, effort.partial[1], count) for effort in efforts],
        "median time": ["unknown" if e.median_duration is None else duration(e.median_duration) for e in efforts],
    }


class _Extra(NamedTuple):
    """The key of a header, a total or a figure, which no case or candidate can be mistaken for."""

    label: str


_HEADER, _SUBHEADER, _ALL = _Extra("case"), _Extra(""), _Extra("all")


def _header_rows(candidates: Sequence[str]) -> dict[_Extra, list[Span]]:
    """Names such as `maker/model` and `provider: prompt` are split when they are long, so that more columns fit."""
    names = [name or "result" for name in (*candidates, _ALL.label)]
    parts = [re.split(": |/(?=[^/:]*$)", name, maxsplit=1) for name in names]
    if not any(len(split) > 1 and width_of(name) > _WIDEST_HEADER for name, split in zip(names, parts, strict=True)):
        return {_HEADER: [(name, "bold") for name in names]}
    widest = _WIDEST_HEADER if len(candidates) > 3 else _WIDEST_COLUMN
    return {
        _HEADER: [(first, "bold") for first, *_ in parts],
        _SUBHEADER: [(cell("".join(rest), widest).rstrip(), "bold") for _, *rest in parts],
    }


class CampaignGrid:
    """Describes a matrix to the grid. Making one takes a pass over every execution, so do that off the UI loop."""

    def __init__(self, matrix: Matrix, comparison: Comparison | None = None) -> None:
        self.matrix = matrix
        moved = (*comparison.changes["regression"], *comparison.changes["fix"]) if comparison else ()
        self._shifts: dict[tuple[str, str], Change] = {}
        for change in moved:  # a cell may have several checks, and the worst speaks for it
            if (key := (change.case_key.id, change.case_key.candidate or "")) in matrix.cells:
                self._shifts.setdefault(key, change)
        scores = {key: score(executions) for key, executions in matrix.cells.items()}
        regressions = [key for key, change in self._shifts.items() if change.shift == "regression"]
        failures = [key for key, one in scores.items() if one.passed < one.scored]
        self.legend = "2/3 means 2 of 3 passed"
        if self._shifts:
            self.legend += " · ▼ worse ▲ better"
        if any(one.unscored for one in scores.values()):
            self.legend += " · ! some have no score"
        self.broken = list(dict.fromkeys([*regressions, *failures]))  # cells: the worst regression first
        self._failing_cases = list(dict.fromkeys(case for case, _ in failures))
        self._columns: list[Hashable] = [*matrix.candidates, _ALL]
        columns = [*(matrix.by_candidate[name] for name in matrix.candidates), matrix.executions]
        self._efforts = effort_table(matrix, list(map(score, columns[:-1])))
        extras: dict[_Extra, list[Span]] = {
            **_header_rows(matrix.candidates),
            _ALL: [_cell_span(executions) for executions in columns],
            **{_Extra(label): [(text, "dim") for text in (*texts, "")] for label, texts in self._efforts.items()},
        }
        self._extras = {row: dict(zip(self._columns, spans, strict=True)) for row, spans in extras.items()}
        widest = max((len(score_span(one)[0]) for one in {*scores.values()} if one.scored), default=0)
        if moved:
            widest += len(" ▼")
        graded = (matrix.cells[key] for key, one in scores.items() if not one.scored)
        widest = max([widest, len(score_span(None)[0]), *(width_of(_cell_span(one)[0]) for one in graded)])
        self._widths = [
            min(
                max(0 if column == _ALL else widest, *(width_of(row[column][0]) for row in self._extras.values())),
                _WIDEST_COLUMN,
            )
            for column in self._columns
        ]
        self._label_width = min(max(map(width_of, (*matrix.by_case, *self._efforts))), _WIDEST_CASE)

    def _cell(self, case: str | _Extra, candidate: str | _Extra) -> Span:
        if isinstance(case, _Extra):
            return self._extras[case][candidate]
        if isinstance(candidate, _Extra):
            return _cell_span(self.matrix.by_case[case])
        executions, change = self.matrix.cells.get((case, candidate)), self._shifts.get((case, candidate))
        text, tone = _cell_span(executions or ())
        return (f"{text} {LEADS[change.shift][0].strip()}", LEADS[change.shift][1]) if change else (text, tone)

    def baseline_of(self, executions: Sequence[Execution]) -> Exchange | None:
        """What the baseline answered, if these are the executions of one cell that has regressed."""
        change = self._shifts.get(executions[0].cell) if is_one_cell(executions) else None
        return change.sides[0].exchange if change and change.shift == "regression" else None

    def table(self, failures_only: bool = False) -> Table:
        cases = self._failing_cases if failures_only else self.matrix.by_case
        headers = [row for row in (_HEADER, _SUBHEADER) if row in self._extras]
        if len(self.matrix.by_case) > _LONG:
            headers.append(_Extra("pass rate"))
        return Table(
            rows=[*cases, *(row for row in self._extras if row not in headers)],
            columns=self._columns,
            widths=self._widths,
            label_width=self._label_width,
            label=lambda row: (
                (row, "") if isinstance(row, str) else (row.label, "bold" if row in (_HEADER, _ALL) else "dim")
            ),
            cell=self._cell,
            headers=headers,
        )


def _campaign_line(campaign: RunGroup, columns: Sequence[Column], now: float) -> Line:
    score = score_span(campaign.score)
    if campaign.unfinished and campaign.score.scored:
        score = f"… {campaign.score}", "warn"
    recorded = any(member.is_past for member in campaign.members)
    title = f"{campaign.title} (history)" if recorded else campaign.title
    return in_columns(columns, ([(title, "")], [score], [(age(now - campaign.at), "dim")]))


def campaign_rows(campaigns: Sequence[RunGroup], canvas: Canvas) -> Sequence[Row]:
    scores = (len(score_span(campaign.score)[0]) + (2 if campaign.unfinished else 0) for campaign in campaigns)
    figures = Column("passed", max([6, *scores]), right=True), AGE
    columns = Column("campaign", room_left(canvas.width, figures)), *figures
    rows = [Row(partial(_campaign_line, campaign, columns), campaign.key, campaign) for campaign in campaigns]
    return Headed([header_row(columns)], rows) if rows else ()


def _trend_row(lineage: Sequence[RunGroup], width: int) -> Row:
    room = min(max(width - len("pass rate  100% → 100% → 100%"), 3), _TREND)
    rates = [campaign.score.rate for campaign in reversed(lineage[:room])]
    known = [rate for rate in rates if rate is not None]
    if not known:
        return fixed(("pass rate unknown: nothing was scored", "dim"))
    steps = " → ".join("?" if rate is None else percent(rate) for rate in rates[-3:])
    return fixed(("pass rate ", "dim"), (sparkline(rates, min(known), max(known)), "busy"), (f" {steps}", ""))


def since(campaign: RunGroup, baseline: RunGroup | None) -> str:
    """Names the baseline, by its time if it has the campaign's own title."""
    if baseline is None:
        return ""
    return f" since {local(baseline.at, '%b %d %H:%M') if baseline.title == campaign.title else baseline.title}"


def alert_rows(report: Run, canvas: Canvas) -> list[Row]:
    """What a campaign's producer says of it as a whole, to be read before our own comparison."""
    intended = paragraph([], report.why, canvas.width, "dim") if report.needs_nobody and report.why else ()
    return [*intended, *note_rows(report.notes, canvas.width)]


def change_rows(
    lineage: Sequence[RunGroup], baseline: RunGroup | None, comparison: Comparison | None, canvas: Canvas
) -> list[Row]:
    campaign, rows = lineage[0], [_trend_row(lineage, canvas.width)]
    if baseline is None or comparison is None:
        lacking = "folder beside it with cases in common" if campaign.is_folder else "campaign of this eval"
        return [
            *rows,
            *hint_rows(f"There is no earlier {lacking}. Press {{baseline}} to compare with another.", canvas),
        ]
    if unread := campaign.unread_since(baseline):
        warning = f"{short_path(unread.path)} cannot be read, and may hold a later campaign than the baseline."
        rows += paragraph([("! ", "warn")], warning, canvas.width, "warn")
    if not campaign.is_folder and not same_series(campaign, baseline):
        warning = "The baseline is from another eval, so its cases may differ."
        rows += paragraph([("! ", "warn")], warning, canvas.width, "warn")
    return [*rows, *comparison_rows(comparison, canvas)]


def _exchange_rows(exchange: Exchange | None, baseline: Exchange | None, width: int) -> Iterator[Row]:
    """The output comes first, with the baseline's under it: a small pane shows only a few rows."""
    texts: dict[str, str | None] = {}
    for label, one in (("output", exchange), ("baseline", baseline)):
        if one:
            texts[label] = one.output or (None if one.whole_at else "(empty)")
            texts[f"{label} is cut"] = one.trouble
    if exchange:
        texts |= {"target": exchange.target, "input": exchange.input, "grader": exchange.explanation}
    return (fixed(("  ", ""), *row.draw(0)) for row in fact_rows(texts, width - 2))


def _execution_rows(
    number: int, execution: Execution, width: int, whole: bool, texts: Iterable[Row] = ()
) -> Iterator[Row]:
    mark = marks.of_status(execution.status)
    word = "not scored: " + mark.word if execution.passed is None else marks.of_verdict(execution.passed).word
    if execution.passed is None and execution.status == "unknown":
        word = f"score {grade}" if (grade := grade_of([execution])) else "not scored"
    effort = (
        execution.model,
        None if execution.duration is None else duration(execution.duration),
        None if execution.tokens is None else f"{count(execution.tokens)} tokens",
        None if execution.cost is None else money(execution.cost),
    )
    yield fixed(
        mark.lead, *separated([(f"Execution {number}", "bold"), (word, mark.tone), *((e or "", "dim") for e in effort)])
    )
    yield from texts
    said_below = any(check.reason == execution.why if whole else check.passed is False for check in execution.checks)
    if execution.why and not said_below:
        yield from paragraph([("  ", "")], execution.why, width, mark.tone)
    checks = [*execution.checks, *execution.dimensions]
    if not whole:
        is_one_check = len(checks) == 1 and not execution.exchange  # nothing else says what it is
        shown = [check for check in checks if check.passed is False or is_one_check]
        yield from (row._replace(key=None) for row in listed(shown, width))
        return
    for group in dict.fromkeys(check.group for check in checks):
        if group:
            yield heading(group)
        for check in (check for check in checks if check.group == group):
            lead: Line = [("  ", ""), marks.of_verdict(check.passed).lead]
            yield from paragraph(lead, ": ".join(filter(None, (check.name, check.reason))), width)
            yield from (fixed(("    ", ""), *row.draw(0)) for row in detail_rows(check.details, width - 4))
    if checks and execution.details:
        yield BLANK
    yield from detail_rows(execution.details, width)


def cell_rows(
    executions: Sequence[Execution], canvas: Canvas, whole: bool, baseline: Exchange | None = None
) -> list[Row]:
    """Lists a cell's executions, failures first. Without `whole`, each shows only its texts and what failed in it."""
    failed = ((number, one) for number, one in enumerate(executions, 1) if one.status == "failed")
    others = ((number, one) for number, one in enumerate(executions, 1) if one.status != "failed")
    ordered = islice(chain(failed, others), MOST_EXECUTIONS)
    rows: list[Row] = []
    one_cell = is_one_cell(executions)
    for number, execution in ordered:
        if one_cell:
            texts = _exchange_rows(execution.exchange, baseline if execution.passed is False else None, canvas.width)
        else:
            texts = [fixed((f"  {execution.case} · {execution.candidate}".removesuffix(" · "), "dim"))]
        rows += [*_execution_rows(number, execution, canvas.width, whole, texts), BLANK]
    if len(executions) > MOST_EXECUTIONS:
        return [*rows, fixed((f"… and {len(executions) - MOST_EXECUTIONS:,} more", "dim"))]
    return rows[:-1] or [fixed(("This candidate did not run this case.", "dim"))]
