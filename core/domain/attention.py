"""Works out from a summary and the time whether a run is stale, whether it needs attention, and its place in a list."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..numbers import total
from .cost import Cost
from .gate import has_expired
from .run import GONE, UNREACHABLE, YOUR_TURN, Flag, RunKey
from .spend.costs import total_cost
from .spend.forecast import Outlook
from .spend.shares import lacks_tokens
from .spliced import with_start
from .status import ENDED, FAILED, Status
from .summary import GateSummary, Summary

Attention = str  # "gate", "blocked", "failed", "stale", "your-turn", "budget", or the name of a format's urgent flag
STALE = Flag("stale", "stale")
SKEW = 60  # seconds by which clocks may differ
EXPIRES_SOON, LAST_CALL = 600, 120  # seconds before its expiry at which a gate goes first, and is announced again

Urgency = tuple[int, int]  # of a run in the list: the lowest first
_ORDER = ("gate", "a format's flag", "blocked", "a spent budget", "failed", "stale", "your-turn", "budget", None)


class AttentionRules(NamedTuple):
    """What ends a run's call for attention, short of a change in the run. Neither rule applies to a live gate."""

    lasts: float = 24 * 3600  # seconds after its last update
    is_dismissed: Callable[[Summary, Attention], bool] = lambda *_: False
    missed: Mapping[RunKey, float] = {}  # until when each failure lasts that came while no dashboard was open

    def end_for(self, summary: Summary, now: float) -> float:
        """When a run stops needing attention. A past run needs it only for a failure that was missed."""
        usual = -math.inf if summary.is_past else last_heard(summary, now) + self.lasts
        return max(usual, self.missed.get(summary.key, usual)) if summary.status in FAILED else usual


_DEFAULT_RULES = AttentionRules()


class Condition(NamedTuple):
    status: Status
    flags: tuple[Flag, ...]
    attention: Attention | None
    dismissed: bool = False  # otherwise it would need attention
    last_command_failed: bool = False

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running") and STALE not in self.flags

    @property
    def is_known_to_run(self) -> bool:
        """An active run whose host cannot be reached may have ended since."""
        return self.active and self.status == "running" and UNREACHABLE not in self.flags

    @property
    def flag_names(self) -> list[str]:
        return [flag.name for flag in self.flags]

    @property
    def leading_flag(self) -> Flag | None:
        """Leaves out `gone` and `unreachable`, which must not hide how a run ended."""
        flags = (flag for flag in self.flags if flag not in (GONE, UNREACHABLE))
        return max(flags, key=lambda flag: flag.urgency, default=None)

    @property
    def succeeded(self) -> bool:
        return self.status == "completed" and not any(flag.voids_success for flag in self.flags)


def is_at_rest(summary: Summary) -> bool:
    """Whether it can never need attention, whatever the time."""
    if summary.is_past:
        return summary.status not in FAILED
    return summary.status in ("completed", "cancelled", "skipped") and not summary.gate_summaries and not summary.flags


def last_heard(summary: Summary, now: float) -> float:
    """When the run was last updated. Its file's time stands in for a future one, which would keep it looking fresh."""
    return summary.updated if summary.updated <= now + SKEW else summary.location.mtime


def _has_heartbeat(summary: Summary) -> bool:
    """Whether silence means trouble. Most producers are silent while they wait, but one that takes replies is not."""
    if UNREACHABLE in summary.flags:  # the silence is its host's
        return False
    return summary.status == "running" or (summary.status == "waiting" and summary.asker is not None)


def _is_silent(summary: Summary, now: float, stale_after: float) -> bool:
    return _has_heartbeat(summary) and now - last_heard(summary, now) > max(stale_after, summary.silence_allowed)


def _is_abandoned(summary: Summary, now: float, stale_after: float) -> bool:
    """Whether the program that would take the answers to its gates seems to have died."""
    return summary.asker is not None and _is_silent(summary, now, stale_after)


def condition_of(summary: Summary, now: float, stale_after: float, rules: AttentionRules = _DEFAULT_RULES) -> Condition:
    """Returns a run's status, flags and call for attention as of now. The `rules` never end a gate's."""
    status, flags = summary.status, summary.flags
    if _is_silent(summary, now, stale_after):
        status, flags = ("idle", flags) if summary.may_idle else (status, (STALE, *flags))
    attention: Attention | None = None
    abandoned = _is_abandoned(summary, now, stale_after)
    if summary.gate_summaries and not abandoned and not all(gate.expired(now) for gate in summary.gate_summaries):
        attention = "gate"
    elif now > rules.end_for(summary, now) or summary.needs_nobody:
        pass
    elif flags and (urgent := max(flags, key=lambda flag: flag.urgency)).urgency:
        attention = urgent.name
    elif status in ("blocked", "waiting") and not abandoned:
        attention = "blocked"
    elif status in FAILED:
        attention = "failed"
    elif STALE in flags:
        attention = "stale"
    elif YOUR_TURN in flags:
        attention = YOUR_TURN.name
    elif status == "running" and summary.limits_at(now):
        attention = "budget"
    if attention and attention != "gate" and rules.is_dismissed(summary, attention):
        return Condition(status, flags, None, dismissed=True, last_command_failed=summary.last_command_failed)
    return Condition(status, flags, attention, last_command_failed=summary.last_command_failed)


def _urgency(summary: Summary, condition: Condition) -> Urgency:
    if condition.attention == "budget" and summary.limits[0].spent:
        return _ORDER.index("a spent budget"), 0
    if condition.attention in _ORDER:
        return _ORDER.index(condition.attention), 0
    return _ORDER.index("a format's flag"), -max(flag.urgency for flag in condition.flags)


def gate_order(since: float, expires: float | None, now: float) -> tuple[int, float]:
    """Gates that expire soon come first, by their expiry. Then the longest wait, and expired gates last."""
    if has_expired(expires, now):
        return 2, since
    return (0, expires) if expires is not None and expires - now <= EXPIRES_SOON else (1, since)


GateKey = tuple[RunKey, str]


class Pending(NamedTuple):
    summary: Summary
    gate: GateSummary

    @property
    def key(self) -> GateKey:
        return self.summary.key, self.gate.id

    @property
    def since(self) -> float:
        return self.summary.updated if self.gate.since is None else self.gate.since

    # These take the time by this machine's clock.

    def expired(self, now: float) -> bool:
        return self.gate.expired(self.summary.own_time(now))

    def order(self, now: float) -> tuple[int, float]:
        group, moment = gate_order(self.since, self.gate.expires, self.summary.own_time(now))
        return group, moment - self.summary.clock_ahead


def pending_gates(summaries: Iterable[Summary], now: float) -> list[Pending]:
    """The most pressing first."""
    gates = [Pending(summary, gate) for summary in summaries for gate in summary.gate_summaries]
    return sorted(gates, key=lambda p: (p.order(now), p.summary.key))


class Board(NamedTuple):
    """All the runs at one moment."""

    ranked: Sequence[Summary] = ()
    urgencies: Sequence[Urgency] = ()  # of the first of those: the runs that need attention or are active
    urgent: Sequence[tuple[Summary, Attention]] = ()
    active: Sequence[Summary] = ()
    gates: Sequence[Pending] = ()
    live_gates: int = 0
    reasons: Counter[Attention] = Counter()
    running: int = 0
    tokens: float | None = None  # of the runs under way
    lacks_tokens: bool = False  # that is only a lower bound
    cost: Cost = Cost()
    at: float = 0
    valid_until: float = math.inf
    dismissed: Collection[RunKey] = frozenset()

    def ranked_with(self, outlooks: Mapping[RunKey, Outlook]) -> Sequence[Summary]:
        """Among the runs that are near a limit, and among the other running ones, the least time left comes first."""
        if not outlooks:
            return self.ranked

        def order(pair: tuple[Urgency, Summary]) -> tuple[Urgency, float]:
            urgency, summary = pair
            outlook = outlooks.get(summary.key) if urgency >= (_ORDER.index("budget"), 0) else None
            return urgency, outlook.runs_out - summary.clock_ahead if outlook else math.inf

        head = [summary for _, summary in sorted(zip(self.urgencies, self.ranked, strict=False), key=order)]
        return with_start(self.ranked, len(head), head)


def _followed_by_others(first: Sequence[Summary], newest: Sequence[Summary]) -> Sequence[Summary]:
    """Returns the `first` runs, and then all the others. The long tail of old runs is not looked through."""
    start, to_skip, passed = list(first), {id(summary) for summary in first if not summary.is_past}, 0
    for summary in newest:
        if not to_skip:
            break
        passed += 1
        if id(summary) in to_skip:
            to_skip.remove(id(summary))
        else:
            start.append(summary)
    return with_start(newest, passed, start)


def _next_change(
    current: Sequence[Summary],
    urgent: Sequence[Summary],
    gates: Sequence[Pending],
    stale_after: float,
    rules: AttentionRules,
    now: float,
) -> float:
    """The next moment at which time alone changes the board: a run goes stale, or attention, a gate or a limit ends."""
    own_moments: list[tuple[Summary, float]] = []  # each is by its run's clock
    for summary in filter(_has_heartbeat, current):
        silence = max(stale_after, summary.silence_allowed)
        own_moments.append((summary, last_heard(summary, summary.own_time(now)) + silence))
    for summary in urgent:
        own_moments.append((summary, rules.end_for(summary, summary.own_time(now))))
        own_moments += [(summary, limit.resets) for limit in summary.limits if limit.resets]
    for summary, gate in gates:
        if gate.expires:
            own_moments += [(summary, gate.expires - notice) for notice in (EXPIRES_SOON, LAST_CALL, 0)]
    moments = (moment - summary.clock_ahead for summary, moment in own_moments)
    return min((moment for moment in moments if moment >= now), default=math.inf)


def board(
    newest: Sequence[Summary],
    lively: Iterable[Summary],
    now: float,
    stale_after: float,
    rules: AttentionRules = _DEFAULT_RULES,
) -> Board:
    """Ranks all the runs, which are given `newest` first. `lively` must hold those of them that are not at rest."""
    horizon = now - max(rules.lasts, stale_after)
    current = [
        s
        for s in lively
        if s.updated_here >= horizon or s.gate_summaries or s.status == "queued" or s.key in rules.missed
    ]
    conditions = [(summary, condition_of(summary, summary.own_time(now), stale_after, rules)) for summary in current]

    def is_abandoned(pending: Pending) -> bool:
        return _is_abandoned(pending.summary, pending.summary.own_time(now), stale_after)

    gates = sorted(pending_gates(current, now), key=is_abandoned)
    live = [pending for pending in gates if not pending.expired(now) and not is_abandoned(pending)]
    first_gate = {pending.summary.key: pending.order(now) for pending in reversed(live)}

    def order(pair: tuple[Summary, Condition]) -> tuple[Urgency, tuple[float, ...], float, RunKey]:
        summary, condition = pair
        return _urgency(summary, condition), first_gate.get(summary.key, ()), -summary.updated_here, summary.key

    head = sorted((pair for pair in conditions if pair[1].attention or pair[1].active), key=order)
    urgent: list[tuple[Summary, Attention]] = [(s, condition.attention) for s, condition in head if condition.attention]
    under_way = [s for s, condition in head if condition.status not in ENDED and STALE not in condition.flags]
    return Board(
        ranked=_followed_by_others([summary for summary, _ in head], newest),
        urgencies=[_urgency(*pair) for pair in head],
        urgent=urgent,
        active=[summary for summary, condition in head if condition.active],
        gates=gates,
        live_gates=len(live),
        reasons=Counter(reason for _, reason in urgent),
        running=sum(condition.is_known_to_run for _, condition in head),
        tokens=total(summary.tokens for summary in under_way),
        lacks_tokens=any(map(lacks_tokens, under_way)),
        cost=total_cost(summary.price for summary in under_way),
        at=now,
        valid_until=_next_change(current, [summary for summary, _ in urgent], live, stale_after, rules, now),
        dismissed={summary.key for summary, condition in conditions if condition.dismissed},
    )
