"""Keeps a forecast and a pace for running runs. It reads history, so it has a thread and a small share of a core."""

import heapq
import time
from collections.abc import Mapping, Sequence

from ..domain.run import RunKey
from ..domain.spend.forecast import Outlook, soonest
from ..domain.spend.pace import Reading, recent_pace, with_reading
from ..domain.summary import Summary
from ..store.store import Store
from ..system.files import UnreadableError
from ..system.worker import Worker
from ..times import Clock

MOST_RUNS = 200  # those closest to a limit
_SLICE = 0.1  # seconds of work at a time
_SHARE = 0.05  # of a core
_LEAST_REST = 1  # seconds between slices


class Forecaster(Worker):
    def __init__(self, store: Store, clock: Clock) -> None:
        super().__init__("forecaster", store.report)
        self._outlooks: Mapping[RunKey, Outlook] = {}  # replaced, and never changed
        self._readings: dict[RunKey, Sequence[Reading]] = {}
        self._store, self._clock = store, clock
        self._turns: dict[RunKey, tuple[float, Summary]] = {}  # when each run last had one, and in which version

    def follow(self) -> None:
        """It rests until a screen calls this, since nothing else shows its forecasts."""
        self._store.subscribe(lambda *_: self.wake())

    def step(self) -> float | None:
        snapshot, began = self._store.snapshot(), time.monotonic()
        if not snapshot.loaded:
            return None
        if (paces := self._paces(snapshot.board.active)) != snapshot.paces:
            self._store.contribute(paces=paces)
        # A conversation's gauges are levels, which have no forecast, and a long one is slow to load.
        gauged = (s for s in snapshot.board.active if s.budget_used is not None and not s.open_ended)
        running = (s for s in gauged if s.status == "running")
        runs = {s.key: s for s in heapq.nlargest(MOST_RUNS, running, key=lambda s: s.budget_used or 0)}
        self._turns = turns = {key: turn for key, turn in self._turns.items() if key in runs}
        outlooks = {key: outlook for key, outlook in self._outlooks.items() if key in runs}
        due = [summary for key, summary in runs.items() if key not in turns or turns[key][1] is not summary]
        for summary in sorted(due, key=lambda summary: turns.get(summary.key, (0,))[0]):
            turns[summary.key] = began, summary
            outlooks.pop(summary.key, None)
            if outlook := self._outlook(summary):
                outlooks[summary.key] = outlook
            if time.monotonic() - began > _SLICE:
                break
        if outlooks != self._outlooks:
            self._outlooks = outlooks
            self._store.contribute(outlooks=outlooks)
        self._stopping.wait(max((time.monotonic() - began) / _SHARE, _LEAST_REST))
        return 0 if due else None

    def _paces(self, active: Sequence[Summary]) -> dict[RunKey, float]:
        """A run that stops, as at a gate, starts afresh."""
        running = (run for run in active if run.status == "running")
        self._readings = {run.key: with_reading(self._readings.get(run.key, ()), run) for run in running}
        return {key: pace for key, readings in self._readings.items() if (pace := recent_pace(readings)) is not None}

    def _outlook(self, summary: Summary) -> Outlook | None:
        try:
            run = self._store.load(summary).run
        except UnreadableError:  # it is being rewritten
            return self._outlooks.get(summary.key)
        return soonest(self._store.forecasts(summary, run))
