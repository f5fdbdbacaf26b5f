"""Lists the runs of all sources: by key, by recency, and the few that need watching."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from itertools import count

from ..domain.attention import is_at_rest
from ..domain.run import RunKey
from ..domain.spliced import with_start
from ..domain.summary import Summary
from ..sources.base import Change
from .runs_by_key import RunsByKey

_FEW_CHANGES = 500  # beyond it, sorting the list anew is quicker than moving each run within it


def _recency(summary: Summary) -> tuple[float, RunKey]:
    return -summary.updated_here, summary.key


class Catalog:
    """`runs` and `newest` are replaced, and never changed, so a snapshot can hold them as they are."""

    def __init__(self) -> None:
        self.runs = RunsByKey({}, {}, 0)
        self.newest: Sequence[Summary] = []
        self.lively: dict[RunKey, Summary] = {}  # the few whose condition depends on the clock
        self.changed: dict[RunKey, int] = {}  # since the first reading; the number grows with each change
        self.decided_outside: dict[RunKey, Summary] = {}  # the few whose producer says who answered a gate
        self._serial = count(1)

    def apply(self, changes: Sequence[Change], are_news: bool) -> None:
        """Updates the lists. With `are_news`, which is False during the first reading, it also fills `changed`."""
        if not changes:
            return
        edits: dict[RunKey, Summary | None] = {}
        for before, after in changes:
            if before:
                self.lively.pop(before.key, None)
                self.decided_outside.pop(before.key, None)
                if not after:
                    edits[before.key] = None
                    self.changed.pop(before.key, None)
            if after:
                edits[after.key] = after
                if not is_at_rest(after):
                    self.lively[after.key] = after
                if after.outside_decisions:
                    self.decided_outside[after.key] = after
                if are_news and (not before or before.shape != after.shape):
                    self.changed[after.key] = next(self._serial)
        self.runs = self.runs.edited(edits)
        self.newest = self._reordered(changes)

    def _reordered(self, changes: Sequence[Change]) -> Sequence[Summary]:
        gone = [before for before, _ in changes if before]
        if len(gone) > _FEW_CHANGES or len(changes) > max(len(self.runs) / 2, _FEW_CHANGES):
            return sorted(self.runs.values(), key=_recency)
        oldest = max(_recency(run) for change in changes for run in change if run)
        touched = bisect_right(self.newest, oldest, key=_recency)
        start = list(self.newest[:touched])
        for before in gone:
            del start[bisect_left(start, _recency(before), key=_recency)]
        for after in sorted((after for _, after in changes if after), key=_recency):
            if start and _recency(after) < _recency(start[-1]):
                insort(start, after, key=_recency)
            else:
                start.append(after)
        return with_start(self.newest, touched, start)
