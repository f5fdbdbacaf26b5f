"""Eval campaigns: their list, the matrix's cells, one cell's executions, and what changed."""

from collections.abc import Iterator, Sequence
from functools import partial

from ..core.domain.evals import Campaign, Matrix, Score, Shift
from ..core.domain.run import Execution, Run
from ..core.text import age, count, duration, money, percent
from . import marks
from .checks import listed, note_rows
from .facts import fact_rows
from .lines import BLANK, Canvas, Line, Row, Span, cell, fixed, heading, paragraph, separated, sparkline

_TREND = 24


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


def _campaign_line(campaign: Campaign, width: int, now: float) -> Line:
    text, tone = score_span(campaign.score)
    recorded = any(member.version for member in campaign.members)
    title = campaign.title + " (history)" * recorded
    return [
        (cell(title, width - 6 - max(len(text), 7)), ""),
        (f" {text:>7}", tone),
        (f"{age(now - campaign.at):>5}", "dim"),
    ]


def campaign_rows(campaigns: Sequence[Campaign], canvas: Canvas) -> list[Row]:
    return [Row(partial(_campaign_line, campaign, canvas.width), campaign.id, campaign) for campaign in campaigns]


def _trend_row(lineage: Sequence[Campaign]) -> Row:
    rates = [campaign.score.rate for campaign in reversed(lineage[:_TREND])]
    known = [rate for rate in rates if rate is not None]
    if not known:
        return fixed(("pass rate unknown: nothing was scored", "dim"))
    steps = " → ".join("?" if rate is None else percent(rate) for rate in rates[-3:])
    return fixed(("pass rate ", "dim"), (sparkline(rates, min(known), max(known)), "busy"), (f" {steps}", ""))


def _shift_rows(nouns: tuple[str, str], checks_are: str, shifts: Sequence[Shift], canvas: Canvas) -> Iterator[Row]:
    if shifts:
        yield fixed((f"{len(shifts):,} {nouns[len(shifts) > 1]}", "bold"), (f" · checks {checks_are}", "dim"))
    for shift in shifts:
        lead: Span = ("▼ ", "bad") if shift.gain < 0 else ("▲ ", "good")
        change = f" {shift.before} → {shift.after}"
        name = cell(f"{shift.case} · {shift.candidate}", canvas.width - len(change) - 2)
        yield fixed(lead, (name, ""), (change, lead[1]), key=(shift.case, shift.candidate), subject=shift)
        for checks in [", ".join(shift.checks)] if canvas.short and shift.checks else shift.checks:
            yield fixed((f"  {checks}", "dim"), subject=shift)


def alert_rows(report: Run, canvas: Canvas) -> list[Row]:
    """What a campaign's producer says of it as a whole, to be read before our own comparison."""
    intended = paragraph([], report.why, canvas.width, "dim") if report.needs_nobody and report.why else ()
    return [*intended, *note_rows(report.notes, canvas.width)]


def comparison_rows(
    lineage: Sequence[Campaign], baseline: Campaign | None, shifts: Sequence[Shift] | None, canvas: Canvas
) -> list[Row]:
    width, trend = canvas.width, _trend_row(lineage)
    if baseline is None:
        lacking = "earlier campaign of this bundle" if lineage[0].bundle is not None else "bundle to compare within"
        hint = f"There is no {lacking}. Press {canvas.key_of('baseline')} to pick a baseline."
        return [trend, *paragraph([], hint, width, "dim")]
    rows = [trend]
    if baseline.bundle != lineage[0].bundle:
        rows += paragraph(
            [("! ", "warn")], "The baseline is of another bundle, so its cases may differ.", width, "warn"
        )
    if shifts is None:
        return [*rows, *paragraph([], "Nothing to compare: no cell was scored in both campaigns.", width, "dim")]
    worse, better = [shift for shift in shifts if shift.gain < 0], [shift for shift in shifts if shift.gain > 0]
    regressions = list(_shift_rows(("regression", "regressions"), "newly failing", worse, canvas))
    fixes = _shift_rows(("fix", "fixes"), "now passing", better, canvas)
    return [*rows, *(regressions or [fixed(("✓ no regressions", "good"))]), *fixes]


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
    ordered = sorted(enumerate(executions, 1), key=lambda pair: pair[1].passed is not False)
    rows = [
        row
        for number, execution in ordered
        for row in (*_execution_rows(number, execution, canvas.width, whole), BLANK)
    ]
    return rows[:-1] or [fixed(("This candidate did not run this case.", "dim"))]
