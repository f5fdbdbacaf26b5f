"""Notices when a run newly needs attention or a gate runs out of time, and runs the user's `on_attention` command."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .. import formats
from ..domain.attention import LAST_CALL, Attention, Board, Pending, last_heard
from ..domain.gate_identity import has_ended
from ..domain.past import RECENT_PAST
from ..domain.run import WARN_AT, RunKey
from ..domain.summary import GateSummary, Summary
from ..sources.base import Change
from ..store.snapshot import Snapshot
from ..system import process
from ..system.placeholders import fill
from ..system.worker import Report, Worker
from ..text import age, duration, visible
from ..times import Clock

_REMEMBERED_FOR = 60  # seconds, so that a file which is deleted and written again is not news
_TIMEOUT = 10
_HELD_POLL = 0.1  # seconds
_ON_TIME = 1  # seconds; a gate that is withdrawn this close to its expiry has timed out
_PROMPT_WITHIN = 5  # seconds after a request was handed back, in which the agent's own prompt comes up
# Seconds for which news is held back, and dropped if it stops being true.
_AROUND_A_GATE = 3  # a coding agent says that it waits a moment before its gate comes, and a moment after that goes
_AT_THE_START = 1  # the decisions that were made earlier are still being read

_NewsId = tuple[RunKey, str, object]  # the run, the subject (such as "gate"), and which gate or budget


class News(NamedTuple):
    summary: Summary
    reason: Attention
    what: str
    lasting: bool = False  # it is worth telling even if the run no longer needs attention


class _Held(NamedTuple):
    news: News
    due: float
    gate: Pending | None


def _id_of(pending: Pending, subject: str = "gate") -> _NewsId:
    return pending.summary.key, subject, (pending.gate.id, pending.gate.request.own)


def _wording(summary: Summary, reason: Attention, now: float) -> str:
    if reason == "stale":
        return f"stale: no update for {age(now - last_heard(summary, now))}"
    if reason == "blocked" and summary.status == "waiting":
        return "blocked: it is waiting, but not for an answer that runhud can give"
    return next((flag.wording for flag in summary.flags if flag.name == reason), reason)


def _asked(gate: GateSummary) -> str:
    """Its gravest risk comes first, since the end of a notice may be cut."""
    if not gate.risks:
        return gate.what
    kind, text = gate.risks[0].words, " ".join(gate.risks[0].text.split())
    tool, _, subject = gate.what.partition(": ")
    return f"{kind}: {text} · {tool if subject == text else gate.what}"


def _of_gates(live: Sequence[Pending]) -> dict[_NewsId, News]:
    return {_id_of(pending): News(pending.summary, "gate", _asked(pending.gate)) for pending in live}


def _of_runs(board: Board, now_here: float, attention_lasts: float) -> Iterator[tuple[_NewsId, News]]:
    for summary, reason in board.urgent:
        now = summary.own_time(now_here)
        if reason == "failed" and (summary.is_past or now - last_heard(summary, now) > attention_lasts):
            continue  # it was missed, which history says a moment after the start, and is no news
        if reason in ("budget", "gate"):  # whoever decides the gate should know what is left
            for limit in summary.limits_at(now):
                for spent in {False, limit.spent}:  # so that a spent budget whose limit is raised is no news
                    yield (summary.key, "budget", (limit.name, spent)), News(summary, "budget", limit.wording)
        else:
            yield (summary.key, reason, None), News(summary, reason, _wording(summary, reason, now))


def _hovers(id: _NewsId, snapshot: Snapshot) -> bool:
    """Whether it is of a budget that is still near its threshold, so that crossing that again would be no news."""
    key, subject, limit = id
    return subject == "budget" and key in snapshot.runs and limit in snapshot.runs[key].hovering


def _to_remember(
    current: Iterable[_NewsId], known: Mapping[_NewsId, float], snapshot: Snapshot, changes: Sequence[Change]
) -> dict[_NewsId, float]:
    """Returns what must not be announced again, each with the time at which it was last true.

    Besides the current news, that is the news of budgets that hover, and for a while that of runs that have gone.
    """
    now = time.monotonic()
    just_gone = {change.before.key for change in changes if change.before and not change.after}
    remembered = dict.fromkeys(current, now)
    for id, last_true in known.items():
        key = id[0]
        if key in snapshot.runs:
            if _hovers(id, snapshot):
                remembered[id] = now
        elif key in just_gone:
            remembered[id] = now
        elif now - last_true < _REMEMBERED_FOR:
            remembered[id] = last_true
    return remembered


def _gates_asked_anew(changes: Sequence[Change]) -> set[_NewsId]:
    """The gates that ended and were asked again between two snapshots, perhaps in the very same words."""
    asked_anew = set()
    for before, after in changes:
        if not before or not after:
            continue
        gates = set(after.gate_summaries)
        if not after.losers:  # with no other versions, an unchanged gate cannot be seen to have ended
            gates -= set(before.gate_summaries)
        asked_anew.update(_id_of(Pending(after, gate)) for gate in gates if has_ended(before, gate.id, after))
    return asked_anew


def _under_new_hosts(told: Iterable[_NewsId], changes: Sequence[Change]) -> set[_NewsId]:
    """A run that two hosts see gets a new key when the other's copy is shown. Returns its old news under that key."""
    gone = {before.key for before, after in changes if before and not after}
    if not gone:
        return set()
    come = {(after.key.format, after.key.id): after.key for before, after in changes if after and not before}
    return {
        (new_key, subject, which)
        for key, subject, which in told
        if key in gone and (new_key := come.get((key.format, key.id))) and new_key.host != key.host
    }


def _said_by_other_news(
    last_calls: Iterable[_NewsId], expired: Sequence[News], already_told: Container[_NewsId]
) -> set[_NewsId]:
    """A gate that is only now announced needs no last call, and an expiry already says why its run is blocked."""
    needless: set[_NewsId] = {(news.summary.key, "blocked", None) for news in expired}
    for key, subject, gate in last_calls:
        if (key, "gate", gate) not in already_told:
            needless.add((key, subject, gate))
    return needless


def _thresholds_passed(fraction: float) -> int:
    return sum(fraction >= threshold for threshold in (WARN_AT, 1))


def _one_budget_a_run(news: Sequence[News]) -> list[News]:
    """Of a run's budgets that are news at one moment, the most pressing speaks for the rest."""
    first = {item.summary.key: item for item in reversed(news) if item.reason == "budget"}
    return [item for item in news if item.reason != "budget" or first[item.summary.key] is item]


def _may_be_at_a_gate(news: News) -> bool:
    summary = news.summary
    return news.reason == "blocked" and summary.status == "waiting" and summary.key.format in formats.own_folders()


def _safe_argument(text: str) -> str:
    """A notice is worth sending even with an odd title, so this disarms what a decision would refuse."""
    text = visible(text)
    return f" {text}" if not text or text.startswith("-") else text


class Announcer(Worker):
    """Finds the news in each snapshot and tells its listeners. Its own thread runs the `on_attention` command."""

    def __init__(self, command: Sequence[str], report: Report, clock: Clock) -> None:
        super().__init__("announcer", report)
        self.listeners: list[Callable[[Sequence[News]], object]] = []
        self.announces_waiting_gates = False  # those too that were asked before the session began
        self._command, self._clock = command, clock
        self._snapshot = Snapshot()  # the latest that it has heard
        self._known: dict[_NewsId, float] | None = None  # see `_to_remember`. None until the first reading has ended
        self._began = clock()
        self._first_read: dict[RunKey, Summary] = {}  # of each run that was rewritten during the first reading
        self._awaited: list[Pending] = []  # the live gates that could expire unanswered, at the last look
        self._has_past = False  # the day's sum includes it
        self._daily_passed: tuple[str, int] | None = (
            None  # the day, and how many of its budget's thresholds were passed
        )
        self._queue: deque[News] = deque()
        self._held: dict[_NewsId, _Held] = {}
        self._holding = threading.Lock()  # the store's thread holds news back, and this one releases it

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        """Announces what this snapshot says and the last one did not. The store's thread calls it."""
        self._snapshot = snapshot
        if self._known is None:
            self._note_rewrites(changes)
        if not snapshot.loaded:
            return
        self._announce(self._of_daily_budget(snapshot, changes))
        live = snapshot.board.gates[: snapshot.board.live_gates]
        expired = list(self._expired(snapshot))  # among the gates that were awaited until now
        self._awaited = [pending for pending in live if pending.gate.expires and not snapshot.is_claimed(pending)]
        last_calls = dict(self._last_calls())
        current = _of_gates(live) | last_calls | dict(_of_runs(snapshot.board, self._clock(), snapshot.attention_lasts))

        known, was_held = self._known, set(self._held)
        self._known = _to_remember(current, known or {}, snapshot, changes)
        self._drop_held_except(current)
        if self.announces_waiting_gates:
            self._hold_waiting_gates(live, current, known)
        if known is None:  # what was true before the session began is no news
            if not self.announces_waiting_gates:
                self._announce_or_hold((), _of_gates([pending for pending in live if self._came_since(pending)]))
            self._first_read = {}
            return
        already_told = known.keys() - _gates_asked_anew(changes)
        already_told |= _under_new_hosts(already_told - was_held, changes)
        needless = _said_by_other_news(last_calls, expired, already_told)
        fresh = {id: news for id, news in current.items() if id not in already_told and id not in needless}
        self._announce_or_hold(expired, fresh)

    def _note_rewrites(self, changes: Sequence[Change]) -> None:
        for before, after in changes:
            if before and after and after.location.mtime_ns > before.location.mtime_ns:
                self._first_read.setdefault(before.key, before)

    def _came_since(self, pending: Pending) -> bool:
        """Whether a gate was asked after the session began. With very many files, the first reading takes minutes."""
        summary, gate = pending.summary, pending.gate
        if first := self._first_read.get(summary.key):
            return first.gate(gate.id) is None
        return summary.own_time(self._began) < (gate.since or 0) <= summary.own_time(self._clock())

    def _drop_held_except(self, still_true: Container[_NewsId]) -> None:
        with self._holding:
            self._held = {id: held for id, held in self._held.items() if id in still_true}

    def _hold_waiting_gates(
        self, live: Sequence[Pending], current: Mapping[_NewsId, News], known: Container[_NewsId] | None
    ) -> None:
        """Holds back the gates of the first snapshot, and of a feed's first output, to announce them shortly."""
        for pending in live:
            id = _id_of(pending)
            if known is None or (id not in known and self._awaits_its_feed(current[id])):
                self._hold(id, current[id], _AT_THE_START, pending)

    def _announce_or_hold(self, expired: Sequence[News], fresh: Mapping[_NewsId, News]) -> None:
        due = [news for news in expired if not self._awaits_its_feed(news)]
        for id, news in fresh.items():
            if self._awaits_its_feed(news):
                continue
            if _may_be_at_a_gate(news):
                self._hold(id, news, _AROUND_A_GATE)
            else:
                due.append(news)
        self._announce(_one_budget_a_run(due))

    def _of_daily_budget(self, snapshot: Snapshot, changes: Sequence[Change]) -> list[News]:
        """Each threshold is news once a day, about the run that has cost the most. One that the past passes is not."""
        if (budget := snapshot.daily_budget) is None:
            return []
        is_past_arriving = self._daily_passed is not None and not (self._has_past or changes)
        self._has_past = snapshot.past.includes(RECENT_PAST)
        if self._daily_passed is None:
            at_start = budget.fraction - self._spent_while_loading(snapshot) / budget.limit
            self._daily_passed = budget.day, _thresholds_passed(at_start)
        (day, passed_before), passed = self._daily_passed, _thresholds_passed(budget.fraction)
        if day == budget.day and passed_before >= passed:
            return []
        self._daily_passed = budget.day, passed
        costliest = snapshot.find(budget.costliest) if budget.costliest else None
        if is_past_arriving or not passed or costliest is None:
            return []
        return [News(costliest, "budget", budget.wording, lasting=True)]

    def _spent_while_loading(self, snapshot: Snapshot) -> float:
        pairs = ((first, snapshot.runs.get(key, first)) for key, first in self._first_read.items())
        return sum((latest.cost or 0) - (first.cost or 0) for first, latest in pairs)

    def _awaits_its_feed(self, news: News) -> bool:
        """Whether its run comes from a feed whose first call has not ended. That call's output is no news."""
        return self._snapshot.awaits_its_feed(news.summary)

    def _hold(self, id: _NewsId, news: News, seconds: float, gate: Pending | None = None) -> None:
        with self._holding:
            self._held[id] = _Held(news, self._clock() + seconds, gate)
        self.wake()

    def _release_held(self) -> None:
        """A feed's gates stay held until it has run, since what it printed in an earlier session may be outdated."""
        now = self._clock()
        with self._holding:
            due = [id for id, held in self._held.items() if held.due <= now and not self._awaits_its_feed(held.news)]
            released = [self._held.pop(id) for id in due]
        self._announce([held.news for held in released if not self._is_known_to_the_user(held)])

    def _is_known_to_the_user(self, held: _Held) -> bool:
        """Whether they have decided that gate, or have themselves just sent the agent to its own prompt."""
        if held.gate:
            return self._snapshot.is_claimed(held.gate)
        key, waiting_since = held.news.summary.key, held.due - _AROUND_A_GATE
        last = next((made for made in reversed(self._snapshot.decisions.all) if made.key == key), None)
        return bool(last and last.action == "hand_back" and last.claims and last.at > waiting_since - _PROMPT_WITHIN)

    def _announce(self, news: Sequence[News]) -> None:
        if news:
            for listener in self.listeners:
                listener(news)
            if self._command:
                self._queue.extend(news)
                self.wake()

    def _last_calls(self) -> Iterator[tuple[_NewsId, News]]:
        for pending in self._awaited:
            if 0 < (left := (pending.gate.expires or 0) - pending.summary.own_time(self._clock())) <= LAST_CALL:
                what = f"expires in {duration(round(left, -1) or round(left))}: {_asked(pending.gate)}"
                yield _id_of(pending, "last call"), News(pending.summary, "gate", what)

    def _expired(self, snapshot: Snapshot) -> Iterator[News]:
        """The awaited gates that have run out of time, whether their runs still list them or have withdrawn them."""
        listed = {_id_of(pending): pending for pending in snapshot.board.gates[snapshot.board.live_gates :]}
        for awaited in self._awaited:
            summary, gate = snapshot.runs.get(awaited.summary.key), awaited.gate
            now = awaited.summary.own_time(self._clock())
            if summary is None:
                continue
            if pending := listed.get(_id_of(awaited)):
                lapsed = not self._snapshot.is_claimed(pending)
            else:
                lapsed = not summary.gate(gate.id) and gate.expired(min(summary.updated, now) + _ON_TIME)
            if lapsed:
                yield News(summary, "gate", f"expired unanswered: {gate.what}", lasting=True)

    def step(self) -> float | None:
        self._release_held()
        if not self._queue:
            return _HELD_POLL if self._held else None
        news = self._queue.popleft()
        values = {"title": news.summary.title, "what": news.what, "run": news.summary.key.id, "reason": news.reason}
        argv = fill(self._command, {name: _safe_argument(text) for name, text in values.items()})
        try:
            finished = process.run(argv, os.path.expanduser("~"), _TIMEOUT)
            self.report("on_attention", finished.failure if finished.code else None)
        except process.StartError as error:
            self.report("on_attention", str(error))
        return 0
