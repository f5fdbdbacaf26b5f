"""Keeps a watching runhud's attention in step with the dismissals, its own and other runhuds'."""

from collections import deque
from collections.abc import Sequence

from ..domain.summary import Summary
from ..history.database import DatabaseError
from ..history.dismissals import Dismissals
from ..ingest.catalog import Change
from ..ingest.monitor import Monitor, Snapshot
from ..system.threads import Background

_EVERY, _RETRY_AFTER = 1, 5  # seconds


class DismissalFollower(Background):
    def __init__(self, dismissals: Dismissals, monitor: Monitor) -> None:
        super().__init__("dismissals", monitor.report)
        self._dismissals, self._monitor = dismissals, monitor
        self._stamp: object = None
        self._ranked_with = dismissals.known
        self._changed: deque[Summary] = deque(maxlen=1_000)  # a run may have changed back by the next step

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        if snapshot.loaded and (known := self._dismissals.known):
            self._changed.extend(after for _, after in changes if after and after.key in known)

    def step(self) -> float:
        dismissals, snapshot = self._dismissals, self._monitor.snapshot
        try:
            if (stamp := dismissals.database.stamp()) != self._stamp:
                dismissals.read()
                self._stamp = stamp
            while self._changed:
                dismissals.end_outdated([self._changed[0]])
                self._changed.popleft()
            if snapshot.loaded:
                dismissals.settle(snapshot.runs)
        except (DatabaseError, OSError):  # the follower of decisions reports trouble with this file
            return _RETRY_AFTER
        finally:
            if dismissals.known != self._ranked_with:
                self._ranked_with = dismissals.known
                self._monitor.rank_again()
        return _EVERY
