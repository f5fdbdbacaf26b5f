"""Draws a run's budgets as gauges, the fullest first, with their forecasts and what the run has spent."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ...core.domain.attention import condition_of
from ...core.domain.gate import has_expired
from ...core.domain.run import Budget, Run, total_tokens
from ...core.domain.spend.forecast import Forecast
from ...core.domain.spend.shares import lacks_tokens
from ...core.domain.usual import Usual
from ...core.numbers import bounded
from ...core.session.inspection import Inspection
from ...core.text import age, amount, count, duration, money, percent
from ...core.times import clock_time
from ..text.amounts import used_and_limit
from ..text.lines import (
    LONGEST_NOTE,
    Canvas,
    Line,
    Row,
    Span,
    Tone,
    cell,
    gauge,
    paragraph,
    separated,
    sparkline,
    width_of,
)
from ..text.marks import budget_tone
from .rows import RUNS_OUT_SOON

_PRINTED = 25
_TREND = 10  # intervals in a sparkline
_PACE_WIDTH = _TREND + 30  # cells, for a sparkline, the pace and the time left
_STEADY = 0.25  # how far an interval's pace may be from the average, as a share of it, and still be drawn pale
_SHORTEST_BAR, _LONGEST_BAR = 8, 60
_KINDS = ("in", "out", "cache read", "cache write")


def _reading(budget: Budget, now: float) -> str:
    verb = "reset" if has_expired(budget.resets, now) else "resets"
    resets = f"{verb} {clock_time(budget.resets, now)}" if budget.resets else ""
    return f"{used_and_limit(budget)}, ended" if budget.ended else used_and_limit(budget) or resets


def budget_line(budget: Budget, widths: tuple[int, int, int], now: float) -> Line:
    name, bar, numbers = widths
    budget = budget.as_of(now)
    fraction = budget.fraction
    tone = "dim" if fraction is None or budget.ended else budget_tone(fraction, "")
    if budget.limit_unknown:
        middle: Line = [(cell("limit unknown", bar), "dim")]
    elif budget.limit is None or budget.limit <= 0:
        middle = [(cell("no limit" if budget.limit is None else "none allowed", bar), tone)]
    elif fraction is None:
        middle = [(cell("use unknown", bar), "dim")]
    else:
        middle = gauge(fraction, bar, "dim" if budget.ended else budget_tone(fraction, "good"))
    share = "" if fraction is None else percent(fraction)
    reading = _reading(budget, now)
    return [
        (cell(budget.name, name) + "  ", "dim" if fraction is None or budget.ended else ""),
        *middle,
        (f"{share:>6}{'!' if tone in ('warn', 'bad') else ' '} ", tone),
        (" " * max(numbers - width_of(reading), 0) + reading, "dim"),
    ]


def _pace(budget: Budget, forecast: Forecast, now: float) -> Line:
    """A pace that changed gets a sparkline, whose middle is the average, so that a burst and a lull both show."""
    left = None if forecast.runs_out is None else forecast.runs_out - now
    outlook = "" if left is None else "about to run out" if left < 60 else f"about {age(left)} left"
    tone: Tone = "warn" if _runs_out_soon(forecast, now) else "dim"
    if budget.unit == "ms":  # time has no pace
        return [(outlook, tone)]
    trend = forecast.trend[-_TREND:]
    usual = forecast.per_minute
    sparks: list[Span] = [
        (spark, "faint" if abs(pace - usual) <= usual * _STEADY else "busy")
        for spark, pace in zip(sparkline(trend, 0, max(*trend, bounded(2.5 * usual))), trend, strict=True)
    ]
    shape: Line = sparks if any(tone == "busy" for _, tone in sparks) else [("steady", "dim")]
    return [*shape, (" ", ""), *separated([(f"{amount(usual, budget.unit)}/min", "dim"), (outlook, tone)])]


def _line_with_pace(budget: Budget, forecast: Forecast, widths: tuple[int, int, int], now: float) -> Line:
    return [*budget_line(budget, widths, now), ("  ", ""), *_pace(budget, forecast, now)]


def _pace_line(budget: Budget, forecast: Forecast, now: float) -> Line:
    return [("  ↳ ", "faint"), *_pace(budget, forecast, now)]


def columns(budgets: Sequence[Budget], width: int, now: float) -> tuple[int, int, int]:
    """The widths of the name, the bar and the figures. The bar gives way to the names."""
    sampled = budgets[:50]
    numbers = min(max((width_of(_reading(budget, now)) for budget in sampled), default=0), 22)
    room = width - numbers - 10
    name = min(max((width_of(budget.name) for budget in sampled), default=0), max(room - _SHORTEST_BAR, 6))
    longest = _LONGEST_BAR if any(budget.fraction is not None for budget in sampled) else len("limit unknown")
    return name, min(max(room - name, 3), longest), numbers


def _usual_words(usual: Usual) -> str:
    figures = [] if usual.cost is None else [money(usual.cost)]
    figures += [] if usual.seconds is None else [duration(usual.seconds)]
    return f"{' and '.join(figures)}, the median of {usual.runs} earlier runs" if figures else ""


def gauged(run: Run) -> list[Budget]:
    """Its budgets, without a conversation's context while the size of its window is unknown."""
    return [budget for budget in run.budgets if not (run.open_ended and budget.limit_unknown)]


def budgets_title(inspection: Inspection) -> str:
    """A conversation has no budget."""
    return "Context & cost" if inspection.run.open_ended else "Budgets"


def spending_facts(inspection: Inspection) -> list[tuple[str, str]]:
    """The run's tokens and cost, in its producer's own terms where it has some."""
    run, price = inspection.run, inspection.summary.price
    ungauged = [budget for budget in run.budgets if run.open_ended and budget.limit_unknown]
    facts = {budget.name: f"{count(budget.used or 0)} tokens in use; its limit is not recorded" for budget in ungauged}
    if run.tokens is not None:
        facts["tokens"] = count(run.tokens)
    if (used := total_tokens(run.usage)) and any(used):
        kinds = ", ".join(f"{count(number)} {kind}" for number, kind in zip(used, _KINDS, strict=True) if number)
        facts["tokens"] = f"{count(sum(used) if run.tokens is None else run.tokens)}: {kinds}"
    if "tokens" in facts and lacks_tokens(inspection.summary):
        facts["tokens"] = "≥" + facts["tokens"]
    if price.text:
        left_out = f", and {count(price.unpriced_tokens)} tokens with no price" if price.unpriced_tokens else ""
        facts["cost"] = price.text + (left_out or (", and some requests with no price" if price.incomplete else ""))
    elif any(not one.whole and one.cost is None for one in run.usage):
        facts["cost"] = "unknown: some of its usage could not be read"
    elif inspection.summary.unpriced_tokens and (models := {one.model for one in run.usage if one.model}):
        facts["cost"] = f"unknown: no price for {', '.join(sorted(models))}"
    if inspection.usual and (usually := _usual_words(inspection.usual)):
        facts["usual"] = usually
    notes = run.spending_notes()
    own = dict(notes)
    return [*((label, text) for label, text in facts.items() if label not in own), *notes]


def _usage_rows(inspection: Inspection, width: int) -> Iterator[Row]:
    for index, (label, text) in enumerate(spending_facts(inspection)):
        yield from paragraph([(cell(label, 8), "dim")], text, width, limit=LONGEST_NOTE, key=index, subject=inspection)


def _order(budget: Budget) -> tuple[bool, bool, bool, float]:
    return budget.ended, budget.fraction is None, budget.limit is None, -(budget.fraction or 0)


def _runs_out_soon(forecast: Forecast, now: float) -> bool:
    return forecast.runs_out is not None and forecast.runs_out - now < RUNS_OUT_SOON


def _pressing(budgets: Sequence[Budget], forecasts: Mapping[str, Forecast], now: float) -> set[str]:
    """The budgets whose pace is worth a row of its own: those that run out soon, or else the first that will."""
    known = [(budget, forecasts[budget.name]) for budget in budgets if budget.name in forecasts]
    soon = {budget.name for budget, forecast in known if _runs_out_soon(forecast, now)}
    paced = [(forecast.runs_out or math.inf, budget.name) for budget, forecast in known if budget.unit != "ms"]
    return soon | {name for _, name in sorted(paced)[:1]}


def budget_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    budgets = sorted(gauged(inspection.run), key=_order)
    budgets = budgets[:_PRINTED] if canvas.printed else budgets
    live = condition_of(inspection.summary, canvas.now, canvas.stale_after).active
    forecasts = inspection.forecasts if live else {}
    widths, narrower = (columns(budgets, canvas.width - taken, canvas.now) for taken in (0, _PACE_WIDTH))
    beside = bool(forecasts) and narrower[0] == widths[0] and narrower[1] >= _SHORTEST_BAR
    widths = narrower if beside else widths
    pressing = _pressing(budgets, forecasts, canvas.now)
    rows: list[Row] = []
    for budget in budgets:
        forecast, key = forecasts.get(budget.name), ("budget", budget.name)
        if forecast and beside:
            rows.append(Row(partial(_line_with_pace, budget, forecast, widths), key, budget))
            continue
        rows.append(Row(partial(budget_line, budget, widths), key, budget))
        if forecast and (canvas.printed or budget.name in pressing):
            rows.append(Row(partial(_pace_line, budget, forecast), None, budget))
    return [*rows, *_usage_rows(inspection, canvas.width)]
