"""The top line: where runhud is looking, what needs attention, and how fresh that is."""

from ...core.domain.spend.daily import DailyBudget
from ...core.session.setup import Setup
from ...core.store.snapshot import Snapshot
from ...core.text import money, percent, short_path
from ..runs.rows import counts, spending
from ..text.lines import Line, Span, gauge, tail, width_of
from ..text.marks import budget_tone


def _mode(snapshot: Snapshot) -> Line:
    done, total = snapshot.health.progress
    is_reading = not snapshot.loaded or total - done > 200
    if is_reading and total > done:
        return [*gauge(done / total, 8, "busy"), (f" {done:,}/{total:,}", "busy")]
    if is_reading:
        return [("scanning", "busy")]
    if silent := snapshot.silent_hosts:
        down = [name for name in silent if snapshot.health.hosts[name].trouble]
        names = down or silent
        who = tail(names[0], 16) if len(names) == 1 else f"{len(names)} hosts"
        return [(f"{who} unreachable", "bad") if down else (f"waiting for {who}", "busy")]
    if snapshot.health.polling:
        return [("polling", "warn" if snapshot.health.watch_trouble else "dim")]
    return [("live", "good")]


def _size(line: Line) -> int:
    return sum(width_of(text) for text, _ in line)


def _daily_gauge(budget: DailyBudget | None, room: int) -> Line:
    """In the fullest form that fits. Its share of the budget is never left out."""
    if budget is None:
        return []
    tone, is_unknown = budget_tone(budget.fraction, "dim"), budget.spent.usd is None and budget.spent.unpriced_tokens
    share: Span = (
        " ?" if is_unknown else f" {'≥' if budget.spent.is_lower_bound else ''}{percent(budget.fraction)}",
        tone,
    )
    figures: Span = f" {budget.spent_text}/{money(budget.limit).removesuffix('.00')}", tone
    bar: Line = [(" ", ""), *gauge(budget.fraction, 6, budget_tone(budget.fraction, "good"))]
    label: Span = "  today", "dim"
    forms: list[Line] = [[label, *bar, share, figures], [label, *bar, share], [label, share]]
    return next((form for form in forms if _size(form) <= room), forms[-1])


def top_line(snapshot: Snapshot, setup: Setup, width: int, badge: str, read_only: bool) -> Line:
    """Builds the line. If it is too wide, the spending is left out first, and then the path."""
    totals: Line = [("  ", ""), *counts(snapshot.board._replace(reasons=snapshot.reasons))]
    read_only_mark: Line = [("read-only", "warn"), (" ", "")] if read_only else []
    right: list[Span] = [("  ", ""), *read_only_mark, *_mode(snapshot), (" ", "")]
    room = width - _size(totals) - _size(right) - len(" runhud  ")
    daily = _daily_gauge(snapshot.daily_budget, room - width_of(badge))
    if daily and _size(daily) > room - width_of(badge):  # each count's glyph stands in for its words
        brief: Line = [(" ".join(text.split()[:2]) or text, tone) for text, tone in totals]
        room, totals = room + _size(totals) - _size(brief), brief
        daily = _daily_gauge(snapshot.daily_budget, room - width_of(badge))
    room -= _size(daily)
    paths = [path for path in setup.watched if path not in snapshot.health.missing] if setup.homes else setup.paths
    if setup.hosts:
        paths = [*(path for path in paths if path not in snapshot.health.missing), *(host.name for host in setup.hosts)]
    more = f" +{len(paths) - 1}" if len(paths) > 1 else ""
    where = badge or (tail(short_path(paths[0]), min(room, 36) - len(more)) + more if room > 8 else "")
    room -= width_of(where)
    spent = spending(snapshot.board)
    spent = spent if len(spent) + 2 <= room else ""
    return [
        (" runhud  ", "bold"),
        (where, "warn" if badge else "dim"),
        *totals,
        (" " * (room - len(spent)) + spent, "dim"),
        *daily,
        *right,
    ]
