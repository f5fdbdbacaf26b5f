"""What was spent: the table of totals, the costliest runs, and what has no price."""

from collections.abc import Hashable, Iterable, Sequence
from datetime import date

from ...core.domain.attention import condition_of
from ...core.domain.spend.shares import UNKNOWN_MODEL
from ...core.domain.spend.totals import Breakdown, Spend, Total
from ...core.domain.summary import Problem
from ...core.text import count, plural
from ..text import marks
from ..text.columns import Column, Headed, header_row, in_columns, room_left
from ..text.lines import Canvas, LazyRows, Line, Row, Span, cell, fixed, paragraph, separated, width_of

EVERYTHING = ("all",)  # the key of the row of totals, which no name can be mistaken for
_KINDS = ("input", "output", "cache read", "cache write")
_KIND_WIDTHS = tuple(max(len(kind) + 2, 8) for kind in _KINDS)
_RUNS_WIDTH = 8
_COST_WIDTH = 13  # "subscription" and "≥ ≈$9,999.99", with a space before them
_WIDEST_NAME = 32
_MOST_MODELS = 20


def cost_span(total: Total) -> Span:
    if total.cost.text:
        return total.cost.text, ""
    return "subscription" if total.on_subscription else "unknown", "dim"


def _tokens(total: Total) -> str:
    if total.tokens is None:
        return "unknown"
    return ("≥" if total.lacks_tokens else "") + count(total.tokens)


def _right(text: str, width: int) -> str:
    """Aligns a figure to the right. One that is too long still stands apart from the one before it."""
    return f" {text}".rjust(width)


def _amounts(total: Total) -> Line:
    text, tone = cost_span(total)
    return [(_right(_tokens(total), 8), "dim"), (_right(text, _COST_WIDTH), tone)]


def runs_counted(total: Total) -> str:
    return plural(total.runs, "run") + (f", {total.past_runs:,} of them past" if total.past_runs else "")


def headline(total: Total) -> Line:
    text, _ = cost_span(total)
    tokens = "" if total.tokens is None else f"{_tokens(total)} tokens"
    cost = text if total.cost.text or total.on_subscription else "cost unknown"
    return separated([(cost, "bold"), (tokens, ""), (runs_counted(total), "dim")])


def legend(total: Total) -> str:
    """Explains the marks that the total has."""
    cost = total.cost
    notes = [
        "≈ is an estimate at list prices, not a bill" if cost.estimated else "",
        "≥ means at least" if cost.is_lower_bound or total.lacks_tokens else "",
    ]
    return " · ".join(filter(None, notes))


def incomplete(problems: Iterable[Problem]) -> str:
    return f"Incomplete: {plural(len({problem.path for problem in problems}), 'file')} with a problem"


def silent_runs_found(spend: Spend) -> str:
    return f"{plural(spend.silent_runs, 'run')} found, with no tokens or cost." if spend.silent_runs else ""


def counted_from(spend: Spend) -> str:
    return f"from the start of {day_name(spend.since, '%a %F')}" if spend.since else ""


def undated(spend: Spend) -> str:
    """Says so if the filter cannot pick out the spending of its own days."""
    if not spend.undated_runs:
        return ""
    return f"Not exact: {plural(spend.undated_runs, 'longer run')} cannot be split by day"


def day_name(day: str, pattern: str) -> str:
    return date.fromisoformat(day).strftime(pattern)


def total_rows(spend: Spend, canvas: Canvas) -> Sequence[Row]:
    """A heading, the total, and a row for each name. Bars compare the costs, or the tokens if nothing has a price."""
    names = 14 if spend.by == "day" else min(max(10, *map(width_of, spend.rows)), _WIDEST_NAME)
    room = canvas.width - _RUNS_WIDTH - 8 - _COST_WIDTH
    names = max(min(names, room), 4)
    kinds = _KIND_WIDTHS if spend.total.usage and room - names >= sum(_KIND_WIDTHS) + 8 else ()
    bar_width = room - names - sum(kinds) - 3
    priced = bool(spend.total.cost.usd)

    def amount(total: Total) -> float:
        return max((total.cost.usd if priced else total.tokens) or 0, 0)

    largest = max(map(amount, spend.rows.values())) or 1

    def row(key: Hashable) -> Row:
        total, label, bar = spend.total, "All", ""
        if isinstance(key, str):
            total, label = spend.rows[key], day_name(key, "%F %a") if spend.by == "day" else key
            if bar_width > 2 and amount(total) > 0:
                bar = "━" * max(round(amount(total) / largest * bar_width), 1)
        used = [count(number) for number in total.usage] if total.usage else ["–"] * len(kinds)
        numbers = _right(f"{total.runs:,}", _RUNS_WIDTH) + "".join(map(_right, used, kinds))
        line: Line = [(cell(label, names), ""), (numbers, "dim"), *_amounts(total), (f"  {bar}".rstrip(), "busy")]
        if key == EVERYTHING:
            line = [(text, "bold") for text, _ in line]
        return fixed(*line, key=key, subject=total)

    numbers = [("runs", _RUNS_WIDTH), *zip(_KINDS, kinds, strict=False), ("tokens", 8), ("cost", _COST_WIDTH)]
    titles = cell(spend.by, names) + "".join(title.rjust(width) for title, width in numbers)
    rows = LazyRows[Hashable]([EVERYTHING, *spend.rows], row, lambda key: key)
    return Headed([fixed((titles.upper(), "dim"))], rows)


def costliest_rows(costliest: Sequence[Total], canvas: Canvas) -> Sequence[Row]:
    project = [Column("project", 12)] if canvas.width >= 70 else []
    costs = max([len("cost"), *(len(cost_span(total)[0]) for total in costliest)])
    others = *project, Column("tokens", 7, right=True), Column("cost", costs, right=True)
    columns = Column("  run", room_left(canvas.width, others)), *others
    rows = []
    for total in costliest:
        run = total.members[0]
        mark = marks.of_run(condition_of(run, run.own_time(canvas.now), canvas.stale_after))
        cells: list[Line] = [[mark.lead, (run.title, "")], [(_tokens(total), "dim")], [cost_span(total)]]
        if project:
            cells.insert(1, [(run.project, "dim")])
        rows.append(fixed(*in_columns(columns, cells), key=run.key, subject=run))
    return Headed([header_row(columns)], rows) if rows and not canvas.short else rows


def unpriced_rows(parts: Breakdown, silent_runs: int, canvas: Canvas) -> list[Row]:
    """What the cost leaves out, and why."""
    totals = parts.subscribed, parts.incomplete, *parts.unpriced.values()
    most_runs = max(silent_runs, parts.from_transcripts, *(one.runs for one in totals))
    runs_width = len(f"{most_runs:,} runs")
    tokens_width = 12 if parts.unpriced or parts.subscribed.runs else 0

    def row(tokens: float | None, runs: int, why: str) -> Row:
        amount = "" if tokens is None else f"{count(tokens)} tokens"
        counted = plural(runs, "run").rjust(runs_width)
        return fixed((amount.rjust(tokens_width), "warn"), (f" {counted}  ", "dim"), (why, ""))

    rows = [
        row(total.cost.unpriced_tokens, total.runs, "no model named" if model == UNKNOWN_MODEL else model)
        for model, total in list(parts.unpriced.items())[:_MOST_MODELS]
    ]
    if (more := len(parts.unpriced) - _MOST_MODELS) > 0:
        rows.append(fixed((f"and {plural(more, 'other model')}", "dim")))
    if parts.incomplete.runs:
        rows.append(row(None, parts.incomplete.runs, "some requests have no record or no price"))
    if parts.subscribed.runs:
        rows.append(row(parts.subscribed.tokens, parts.subscribed.runs, "on a subscription"))
    if silent_runs:
        rows.append(row(None, silent_runs, "reported no tokens or cost"))
    if parts.from_transcripts:
        rows.append(row(None, parts.from_transcripts, "any request that was not logged"))
    if parts.unpriced.keys() - {UNKNOWN_MODEL}:
        rows += paragraph([], "To price a model, add [prices.MODEL] to the config.", canvas.width, "dim")
    return rows
