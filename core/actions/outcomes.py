"""Follows what becomes of decisions, ours and other runhuds', while runs are watched."""

from collections import deque
from collections.abc import Sequence

from ..domain.attention import GateKey
from ..domain.damage import Damage
from ..domain.summary import Summary
from ..history.database import DatabaseError
from ..ingest.catalog import Change
from ..ingest.monitor import Monitor, Snapshot
from ..system.threads import Background
from ..times import Clock
from .claims import Decision, Decisions, RunState
from .commands import Commands
from .decision_log import DecisionLog

_EVERY, _RETRY_AFTER = 2, 5  # seconds


class Outcomes(Background):
    def __init__(self, decision_log: DecisionLog, commands: Commands, monitor: Monitor, clock: Clock) -> None:
        super().__init__("outcomes", monitor.report)
        self.decisions = Decisions()
        self.unheard: set[GateKey] = set()  # gates whose program was killed, which its file cannot say
        self._decision_log, self._commands, self._monitor, self._clock = decision_log, commands, monitor, clock
        self._subject = f"{decision_log.database.path} (decisions)"
        self._stamp: object = None
        self._due = True
        # Each run as it was when its gates or its state changed, since the same request may be back by the next step.
        self._changed: deque[tuple[Summary, Sequence[Damage]]] = deque(maxlen=1_000)

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        for before, after in changes:
            if after and after.gates != (before.gates if before else ()):
                self._due = True
                if snapshot.loaded and before and before.gates:
                    self._changed.append((after, snapshot.damage))
            elif snapshot.loaded and before and after and RunState.of(before) != RunState.of(after):
                self._due = True  # it may end the claim of an action
                self._changed.append((after, snapshot.damage))
        if self._due:
            self.wake()

    def look_again(self) -> None:
        """For when a decision has been stored."""
        self._due = True
        self.wake()

    def step(self) -> float | None:
        due, self._due = self._due, False
        snapshot = self._monitor.snapshot
        self._due |= not snapshot.loaded
        unheard = {one.key for one in snapshot.board.gates if self._commands.is_unheard(one.summary, one.gate.id)}
        if unheard != self.unheard:
            self.unheard = unheard
            self._monitor.republish()
        awaited = any(made.outcome == "sent" and made.run_state for made in self.decisions.all)
        try:
            if not (snapshot.board.gates or due or awaited or self._decision_log.database.stamp() != self._stamp):
                return _EVERY
            decisions = self._current()
            while self._changed:
                summary, damage = self._changed[0]
                decisions = self._decision_log.settle(decisions, {summary.key: summary}, damage, self._clock())
                self._changed.popleft()
            if snapshot.loaded:
                decisions = self._decision_log.settle(decisions, snapshot.runs, snapshot.damage, self._clock())
        except (DatabaseError, OSError) as error:
            self.report(self._subject, f"decisions cannot be followed: {error}")
            self._stamp, self._due = None, True
            return _RETRY_AFTER
        matched = Decisions.matched(decisions, snapshot.runs, snapshot.board.gates, self._decision_log.places)
        if matched != self.decisions:
            self.decisions = matched
            self._monitor.republish()
        return _EVERY

    def _current(self) -> Sequence[Decision]:
        stamp = self._decision_log.database.stamp()
        if stamp == self._stamp:
            return self.decisions.all
        decisions = self._decision_log.all()
        self._stamp = stamp
        self.report(self._subject, None)
        return decisions
