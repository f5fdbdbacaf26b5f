"""Lists the runs of all sources: by key, by recency, and the few that need watching."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from itertools import count

from ..domain.attention import is_at_rest
from ..domain.run import RunKey
from ..domain.summary import Summary
from ..sources.base import Change

_FEW_CHANGES = 500  # beyond it, sorting the list anew is quicker than moving each run within it


def _recency(summary: Summary) -> tuple[float, RunKey]:
    return -summary.updated_here, summary.key


class Catalog:
    def __init__(self) -> None:
        self.runs: dict[RunKey, Summary] = {}
        self.newest: list[Summary] = []
        self.lively: dict[RunKey, Summary] = {}  # the few whose condition depends on the clock
        self.changed: dict[RunKey, int] = {}  # since the first reading; the number grows with each change
        self.decided_outside: dict[RunKey, Summary] = {}  # the few whose producer says who answered a gate
        self._serial = count(1)

    def apply(self, changes: Sequence[Change], are_news: bool) -> None:
        """Updates the lists. With `are_news`, which is False during the first reading, it also fills `changed`."""
        for before, after in changes:
            if before:
                self.lively.pop(before.key, None)
                self.decided_outside.pop(before.key, None)
                if not after:
                    del self.runs[before.key]
                    self.changed.pop(before.key, None)
            if after:
                self.runs[after.key] = after
                if not is_at_rest(after):
                    self.lively[after.key] = after
                if after.outside_decisions:
                    self.decided_outside[after.key] = after
                if are_news and (not before or before.shape != after.shape):
                    self.changed[after.key] = next(self._serial)
        self._reorder(changes)

    def _reorder(self, changes: Sequence[Change]) -> None:
        gone = [before for before, _ in changes if before]
        if len(gone) > _FEW_CHANGES or len(changes) > max(len(self.runs) / 2, _FEW_CHANGES):
            self.newest = sorted(self.runs.values(), key=_recency)
            return
        for before in gone:
            del self.newest[bisect_left(self.newest, _recency(before), key=_recency)]
        for after in sorted((after for _, after in changes if after), key=_recency):
            if self.newest and _recency(after) < _recency(self.newest[-1]):
                insort(self.newest, after, key=_recency)
            else:
                self.newest.append(after)
