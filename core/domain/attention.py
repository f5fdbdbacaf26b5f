"""Works out from a summary and the time whether a run is stale, whether it needs attention, and its place in a list."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..numbers import total
from .run import ENDED, WARN_AT, Flag, Status
from .summary import GateSummary, Summary

Attention = str  # one of `_REASONS`, or the name of a format's urgent flag
STALE = Flag("stale", "stale")
RECENT = 12 * 3600
SKEW = 60  # seconds by which clocks may differ

_REASONS = ("gate", "a format's flag", "blocked", "failed", "stale", "budget", None)  # the most urgent first


class Condition(NamedTuple):
    status: Status
    flags: tuple[Flag, ...]
    attention: Attention | None

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running") and STALE not in self.flags

    @property
    def flag_names(self) -> list[str]:
        return [flag.name for flag in self.flags]

    @property
    def leading_flag(self) -> Flag | None:
        return max(self.flags, key=lambda flag: flag.urgency, default=None)

    @property
    def succeeded(self) -> bool:
        return self.status == "completed" and not any(flag.voids_success for flag in self.flags)

    @property
    def place(self) -> tuple[int, int]:
        """In the list: the lowest first."""
        if self.attention in _REASONS:
            return _REASONS.index(self.attention), 0
        return 1, -max(flag.urgency for flag in self.flags)


def is_at_rest(summary: Summary) -> bool:
    """Whether it can never need attention, whatever the time."""
    return summary.status in ("completed", "cancelled", "skipped") and not summary.gates and not summary.flags


def last_heard(summary: Summary, now: float) -> float:
    """A time in the future, such as a local time without its offset, would keep a dead run looking fresh."""
    return summary.updated if summary.updated <= now + SKEW else summary.source.mtime


def condition_of(summary: Summary, now: float, stale_after: float) -> Condition:
    status, flags, silent_for = summary.status, summary.flags, now - last_heard(summary, now)
    if status == "running" and silent_for > max(stale_after, summary.silence_allowed):
        status, flags = ("idle", flags) if summary.may_idle else (status, (STALE, *flags))
    attention: Attention | None = None
    if summary.gates and not all(gate.expired(now) for gate in summary.gates):
        attention = "gate"
    elif silent_for > RECENT or summary.needs_nobody:
        pass
    elif flags and (urgent := max(flags, key=lambda flag: flag.urgency)).urgency:
        attention = urgent.name
    elif status in ("blocked", "waiting"):
        attention = "blocked"
    elif status in ("failed", "error"):
        attention = "failed"
    elif STALE in flags:
        attention = "stale"
    elif status == "running" and (summary.budget_used or 0) >= WARN_AT:
        attention = "budget"
    return Condition(status, flags, attention)


class Pending(NamedTuple):
    summary: Summary
    gate: GateSummary

    @property
    def since(self) -> float:
        return self.summary.updated if self.gate.since is None else self.gate.since


def pending_gates(summaries: Iterable[Summary], now: float) -> list[Pending]:
    """Longest wait first, and expired gates last."""
    gates = [Pending(summary, gate) for summary in summaries for gate in summary.gates]
    return sorted(gates, key=lambda pending: (pending.gate.expired(now), pending.since, pending.summary.key))


class Board(NamedTuple):
    """All the runs at one moment."""

    ranked: Sequence[Summary] = ()
    urgent: Sequence[tuple[Summary, Attention]] = ()
    gates: Sequence[Pending] = ()
    live_gates: int = 0
    reasons: Counter[Attention] = Counter()
    running: int = 0
    tokens: float | None = None  # of the runs under way
    cost: float | None = None
    valid_until: float = math.inf


def board(newest: Sequence[Summary], lively: Iterable[Summary], now: float, stale_after: float) -> Board:
    """`lively` holds at least the runs that are not at rest."""
    horizon = now - max(RECENT, stale_after)
    current = [s for s in lively if s.updated >= horizon or s.gates or s.status == "queued"]
    gates = pending_gates(current, now)
    live = [pending for pending in gates if not pending.gate.expired(now)]
    waiting_since = {pending.summary.key: pending.since for pending in reversed(live)}
    conditions = [(summary, condition_of(summary, now, stale_after)) for summary in current]
    head = [(summary, condition) for summary, condition in conditions if condition.attention or condition.active]
    head.sort(
        key=lambda pair: (
            pair[1].place,
            waiting_since.get(pair[0].key, 0),
            -pair[0].updated,
            pair[0].key,
        )
    )
    ranked = [summary for summary, _ in head]
    ahead = set(map(id, ranked))
    urgent: list[tuple[Summary, Attention]] = [(s, condition.attention) for s, condition in head if condition.attention]
    under_way = [
        summary for summary, condition in head if condition.status not in ENDED and STALE not in condition.flags
    ]
    deadlines = [last_heard(summary, now) + RECENT for summary, _ in urgent] + [
        pending.gate.expires or 0 for pending in live
    ]
    deadlines += [last_heard(s, now) + max(stale_after, s.silence_allowed) for s in current if s.status == "running"]
    return Board(
        ranked=ranked + [summary for summary in newest if id(summary) not in ahead],
        urgent=urgent,
        gates=gates,
        live_gates=len(live),
        reasons=Counter(reason for _, reason in urgent),
        running=sum(condition.active and condition.status == "running" for _, condition in head),
        tokens=total(summary.tokens for summary in under_way),
        cost=total(summary.cost for summary in under_way),
        valid_until=min((deadline for deadline in deadlines if deadline >= now), default=math.inf),
    )
