"""Draws a run's budgets as gauges, the fullest first, with their forecasts and what the run has spent."""

from collections.abc import Iterator, Sequence
from functools import partial

from ..core.domain.attention import condition_of
from ..core.domain.forecast import Forecast
from ..core.domain.run import Budget, total_tokens
from ..core.domain.shares import lacks_tokens
from ..core.session.inspection import Inspection
from ..core.text import age, amount, count, percent
from ..core.times import clock_time
from .lines import LONGEST_NOTE, Canvas, Line, Row, cell, gauge, paragraph, separated, sparkline, width_of
from .marks import budget_tone
from .runs import RUNS_OUT_SOON

_PRINTED = 25
_KINDS = ("in", "out", "cache read", "cache write")


def figures(budget: Budget) -> str:
    used = "?" if budget.used is None else "≈" * budget.takes_estimate + amount(budget.used, budget.unit)
    if budget.limit is None:
        return used
    if budget.unit == "%" and budget.limit == 100:
        return ""
    labelled = budget.unit not in (None, "usd", "ms", "%") and str(budget.unit) not in budget.name
    return f"{used}/{amount(budget.limit, budget.unit)}" + (f" {budget.unit}" if labelled else "")


def _reading(budget: Budget, now: float) -> str:
    resets = f"resets {clock_time(budget.resets, now)}" if budget.resets else ""
    return f"{figures(budget)}, ended" if budget.ended else figures(budget) or resets


def budget_line(budget: Budget, widths: tuple[int, int, int], now: float) -> Line:
    name, bar, numbers = widths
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
        (f"{share:>6}{'!' if tone in ('warn', 'bad') else ' '}", tone),
        (" " * max(numbers - width_of(reading), 0) + reading, "dim"),
    ]


def _forecast_line(budget: Budget, forecast: Forecast, now: float) -> Line:
    trend = forecast.trend[-8:]
    left = None if forecast.runs_out is None else forecast.runs_out - now
    outlook = "" if left is None else "about to run out" if left < 60 else f"about {age(left)} left"
    pace = "" if budget.unit == "ms" else f"{amount(forecast.per_minute, budget.unit)}/min"
    words = separated([(pace, "dim"), (outlook, "warn" if (left or 0) < RUNS_OUT_SOON else "dim")])
    return [(f"  {sparkline(trend, min(trend), max(trend))} ", "faint"), *words]


def columns(budgets: Sequence[Budget], canvas: Canvas) -> tuple[int, int, int]:
    """The widths of the name, the bar and the figures."""
    sampled = budgets[:50]
    name = min(max((width_of(budget.name) for budget in sampled), default=0), max(canvas.width * 2 // 5, 6))
    numbers = min(max((width_of(_reading(budget, canvas.now)) for budget in sampled), default=0), 22)
    return name, min(max(canvas.width - name - numbers - 9, 3), 60), numbers


def spending_facts(inspection: Inspection) -> list[tuple[str, str]]:
    """The run's tokens and cost, in its producer's own terms where it has some."""
    run, price = inspection.run, inspection.summary.price
    facts = {} if run.tokens is None else {"tokens": count(run.tokens)}
    if (used := total_tokens(run.usage)) and any(used):
        kinds = ", ".join(f"{count(number)} {kind}" for number, kind in zip(used, _KINDS, strict=True) if number)
        facts["tokens"] = f"{count(sum(used) if run.tokens is None else run.tokens)}: {kinds}"
    if "tokens" in facts and lacks_tokens(inspection.summary):
        facts["tokens"] = "≥" + facts["tokens"]
    if price.text:
        left_out = f", and {count(price.unpriced_tokens)} tokens with no price" if price.unpriced_tokens else ""
        facts["cost"] = price.text + left_out
    elif any(not one.whole and one.cost is None for one in run.usage):
        facts["cost"] = "unknown: some of its usage could not be read"
    elif inspection.summary.unpriced_tokens and (models := {one.model for one in run.usage if one.model}):
        facts["cost"] = f"unknown: no price for {', '.join(sorted(models))}"
    notes = run.spending_notes()
    own = dict(notes)
    return [*((label, text) for label, text in facts.items() if label not in own), *notes]


def _usage_rows(inspection: Inspection, width: int) -> Iterator[Row]:
    for index, (label, text) in enumerate(spending_facts(inspection)):
        yield from paragraph([(cell(label, 8), "dim")], text, width, limit=LONGEST_NOTE, key=index, subject=inspection)


def _order(budget: Budget) -> tuple[bool, bool, bool, float]:
    return budget.ended, budget.fraction is None, budget.limit is None, -(budget.fraction or 0)


def budget_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    budgets = sorted(inspection.run.budgets, key=_order)
    budgets = budgets[:_PRINTED] if canvas.printed else budgets
    widths = columns(budgets, canvas)
    live = condition_of(inspection.summary, canvas.now, canvas.stale_after).active
    rows: list[Row] = []
    for budget in budgets:
        rows.append(Row(partial(budget_line, budget, widths), ("budget", budget.name), budget))
        if live and (forecast := inspection.forecasts.get(budget.name)):
            rows.append(Row(partial(_forecast_line, budget, forecast), None, budget))
    return [*rows, *_usage_rows(inspection, canvas.width)]
