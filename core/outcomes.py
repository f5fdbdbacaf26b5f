"""Follows what becomes of decisions, ours and other runhuds', while runs are watched."""

from collections.abc import Sequence

from .background import Background
from .catalog import Change
from .ledger import Decision, Decisions, Ledger
from .monitor import Monitor, Snapshot
from .store import StoreError
from .times import Clock


class Outcomes(Background):
    def __init__(self, ledger: Ledger, monitor: Monitor, clock: Clock) -> None:
        super().__init__("outcomes", monitor.report)
        self.decisions = Decisions()
        self._ledger, self._monitor, self._clock = ledger, monitor, clock
        self._stamp: object = None
        # Each run as it was when one of its gates went, since the same id may be back by the next step.
        self._departures: list[Change] = []

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        departures = [c for c in changes if c.before and c.after and c.before.gates and c.before.gates != c.after.gates]
        self._departures += departures
        if departures or self._stamp is None:
            self.wake()

    def step(self) -> float | None:
        snapshot, subject = self._monitor.snapshot, f"{self._ledger.store.path} (decisions)"
        departures, self._departures = self._departures, []
        if not snapshot.board.gates and not departures and self._stamp is not None:
            return 2
        try:
            decisions = self._current()
            for _, after in departures:
                if after:
                    decisions = self._ledger.settle(decisions, {after.key: after}, self._clock())
            if snapshot.loaded:
                decisions = self._ledger.settle(decisions, snapshot.runs, self._clock())
        except (StoreError, OSError) as error:
            self.report(subject, f"decisions cannot be followed: {error}")
            self._stamp = ()
            return 5
        if decisions != self.decisions.all or self._stamp == ():
            self.decisions = Decisions(decisions)
            self._monitor.republish()
        return 2

    def _current(self) -> list[Decision]:
        stamp = ("seen", self._ledger.store.stamp())
        if stamp == self._stamp:
            return self.decisions.all
        decisions = self._ledger.all()
        self._stamp = stamp
        self.report(f"{self._ledger.store.path} (decisions)", None)
        return decisions
