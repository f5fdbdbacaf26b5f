"""The one thread that owns the decisions and the dismissals, ours and other runhuds', and puts them in the snapshot."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..domain.attention import Attention
from ..domain.damage import Damage
from ..domain.decisions import Decision, Decisions, RunState, Subject, is_answered, with_outside_decisions
from ..domain.gate_index import seconds_between_looks
from ..domain.run import RunKey
from ..domain.summary import Summary
from ..sources.base import Change
from ..store.history.database import DatabaseError
from ..store.history.dismissals import DismissalLog, Dismissals
from ..store.history.forgetting import forgotten_claims, revive_claims
from ..store.snapshot import Snapshot
from ..store.store import Store
from ..system.worker import Worker
from ..times import Clock
from .decision_log import DecisionLog

if TYPE_CHECKING:
    from .host_decisions import HostDecisions

_EVERY, _RETRY_AFTER = 1, 5  # seconds
_REMEMBERED_CHANGES = 1_000


class Ledger(Worker):
    """It alone watches the history file. Claims are written by whoever decides, since a claim must be a transaction."""

    def __init__(
        self,
        store: Store,
        decision_log: DecisionLog,
        dismissal_log: DismissalLog,
        clock: Clock,
        of_hosts: "HostDecisions | None",
    ) -> None:
        """`of_hosts` is None unless there is a host."""
        super().__init__("ledger", store.report)
        self.decision_log, self.file = decision_log, str(decision_log.database.path)
        self.file_listeners: list[Callable[[object], None]] = []  # each is told the file's stamp, now and then
        self._of_hosts = of_hosts
        self._hosts: object = None  # what they had said, when the decisions were last settled
        self._store, self._dismissal_log, self._clock = store, dismissal_log, clock
        self._stamp: object = None  # of the file, when it was last read
        self._stored: Sequence[Decision] = ()
        self._forgotten: set[str] = set()  # the digests of forgotten runs' open claims
        self._decisions, self._dismissals = Decisions(), Dismissals()
        self._sending: Counter[Subject] = Counter()
        self._published: object = None
        self._looked_at: tuple[object, ...] = ()  # what that was worked out from
        self._look_at = 0.0  # when it must be worked out again, although none of that has changed
        self._has_reported_trouble = False
        self._matched_with: object = None  # the runs, when the decisions were last settled
        # Each run as it was just after a change, since it may have changed back by the next step.
        self._changed: deque[tuple[Summary, Sequence[Damage]]] = deque(maxlen=_REMEMBERED_CHANGES)

    # For other threads

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        """Is told of each snapshot, and notes the changes that may end a claim or a dismissal."""
        if self._of_hosts and self._store.snapshot().health.hosts != self._hosts:
            self.wake()
        for before, after in changes:
            if not after or not (after.gate_summaries or before):
                continue
            is_notable = (
                not before or before.gate_summaries != after.gate_summaries or RunState.of(before) != RunState.of(after)
            )
            if snapshot.loaded and before and (is_notable or self._dismissals.mentions(after.key)):
                self._changed.append((after, snapshot.health.damage))
            if is_notable:
                self.wake()

    def look_again(self) -> None:
        """Has the ledger read the history file again soon, because a decision or a dismissal was stored."""
        self.post(self._mark_file_unread)

    @contextmanager
    def sending(self, subject: Subject) -> Iterator[None]:
        """Shows a gate as being sent. That ends in the same snapshot in which its stored decision appears."""

        def begin() -> None:
            self._sending[subject] += 1
            self._publish()

        def end() -> None:
            self._mark_file_unread()
            self._follow_file()
            self._sending -= Counter([subject])

        self.post(begin)
        try:
            yield
        finally:
            self.post(end)

    def dismiss(self, reasons: Sequence[tuple[Summary, Attention]]) -> None:
        """Stores a dismissal of each run, for that reason. Raises DatabaseError."""
        self._dismissal_log.add(reasons, self._clock())
        self.look_again()

    def undismiss(self, summaries: Sequence[Summary]) -> None:
        """Deletes these runs' dismissals. Raises DatabaseError."""
        self._dismissal_log.remove(summaries)
        self.look_again()

    # In its own thread

    def _mark_file_unread(self) -> None:
        self._stamp = None

    def step(self) -> float:
        is_usable = self._follow_file()
        self._publish()
        return _EVERY if is_usable else _RETRY_AFTER

    def _follow_file(self) -> bool:
        """Brings the decisions and the dismissals up to date. Returns whether the history file could be used."""
        try:
            self._read_file()
            self._revive_claims()
            self._settle(self._store.own_snapshot())
            self._settle_copies()
        except (DatabaseError, OSError) as error:
            self.report(f"{self.file} (decisions)", f"decisions cannot be followed: {error}")
            self._stamp, self._has_reported_trouble = None, True
            return False
        if self._has_reported_trouble:
            self._has_reported_trouble = False
            self.report(f"{self.file} (decisions)", None)
        return True

    def _read_file(self) -> None:
        stamp = self.decision_log.database.stamp()
        for listener in self.file_listeners:
            listener(stamp)
        if stamp != self._stamp:
            self._stored, self._matched_with = self.decision_log.all(), None
            self._forgotten = forgotten_claims(self.decision_log.database)
            self._take_dismissals(self._dismissal_log.read())
            self._stamp = stamp

    def _revive_claims(self) -> None:
        """Restores the claims of forgotten runs that have come back and ask what was decided already."""
        if not self._forgotten:
            return
        for summary, gate in self._store.own_snapshot().board.gates:
            if revive_claims(self.decision_log.database, self._forgotten, summary, gate):
                self._mark_file_unread()
                self._read_file()

    def _take_dismissals(self, dismissals: Dismissals) -> None:
        if dismissals != self._dismissals:
            self._dismissals = dismissals
            self._store.dismiss_by(dismissals.covers)

    def _settle(self, snapshot: Snapshot) -> None:
        """Ends the claims and the dismissals that the runs have moved past."""
        while self._changed:
            summary, damage = self._changed[0]
            self._settle_by({summary.key: summary}, damage)
            self._changed.popleft()
        is_awaited = any(made.outcome == "sent" and not made.dropped for made in self._stored)
        if snapshot.runs is self._matched_with and not is_awaited:
            return
        try:
            if snapshot.loaded:
                self._settle_by(snapshot.runs, snapshot.health.damage)
        finally:  # what was decided is shown, even if the file cannot be written
            own = self.decision_log.claims.match(self._stored, snapshot.runs, snapshot.board.gates)
            self._decisions = own._replace(all=with_outside_decisions(own.all, snapshot.decided_outside))
        self._matched_with = snapshot.runs if snapshot.loaded else None

    def _settle_by(self, runs: Mapping[RunKey, Summary], damage: Sequence[Damage]) -> None:
        self._stored = self.decision_log.settle(self._stored, runs, damage, self._clock())
        if self._dismissal_log.end_outdated(self._dismissals, runs):
            self._take_dismissals(self._dismissal_log.read())

    def _settle_copies(self) -> None:
        """Has the copies of the decisions that were sent to hosts say what those hosts have recorded."""
        if self._of_hosts:
            stored, self._hosts = self._stored, (hosts := self._store.snapshot().health.hosts)
            self._stored = self._of_hosts.settle(stored, hosts, self._clock())
            if self._stored is not stored:
                self._matched_with = None
                self.wake()

    def _publish(self) -> None:
        commands, gates = self.decision_log.claims.commands, self._store.snapshot().board.gates
        hosts = list(self._store.snapshot().health.hosts.values())
        subjects = gates, self._decisions, frozenset(self._sending), hosts
        if time.monotonic() < self._look_at and subjects == self._looked_at:
            return
        self._looked_at, self._look_at = subjects, time.monotonic() + seconds_between_looks(len(gates))
        own_gates = self._store.own_snapshot().board.gates if self.is_started else ()
        unheard = frozenset(one.key for one in own_gates if commands.is_unheard(one.summary, one.gate.id))
        decisions = self._decisions
        if self._of_hosts:
            decisions = self._of_hosts.joined(decisions, hosts, gates, self._clock())
        fields: dict[str, Any] = {
            "decisions": decisions,
            "sending": frozenset(self._sending).union(*(host.sending for host in hosts)),
            "unheard": unheard.union(*(host.unheard for host in hosts)),
        }
        decided, now = Snapshot(**fields), self._clock()
        answered = (
            one.key
            for one in gates
            if is_answered(decided.state_of(one.summary, one.gate.id), one.summary.own_time(now))
        )
        fields["answered"] = frozenset(answered)
        if fields != self._published:
            self._published = fields
            self._store.contribute(**fields)
