"""Groups the ended runs that share a title, so that a row can be compared with its usual without a search."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..domain.status import ENDED
from ..domain.summary import Summary
from ..domain.usual import FEWEST_RUNS, Usual, usual_of
from ..sources.base import Change

Groups = Mapping[str, Sequence[Summary]]  # by title, the newest first


def usual_among(groups: Groups, summary: Summary) -> Usual | None:
    group = groups.get(summary.title, ())
    first_earlier = bisect_right(group, -summary.updated, key=lambda run: -run.updated)
    return usual_of(summary, (group[index] for index in range(first_earlier, len(group))))


class RunsByJob:
    """Keeps the ended runs of each title that is common enough to have a usual. Rarer ones are only counted."""

    def __init__(self) -> None:
        self.groups: Groups = {}  # replaced, and never changed
        self._counts: Counter[str] = Counter()

    def apply(self, changes: Sequence[Change], runs: Iterable[Summary]) -> None:
        """`runs` are all that the store holds, present and past, with these changes."""
        titles = set[str]()
        for before, after in changes:
            for run, step in ((before, -1), (after, 1)):
                if run and run.status in ENDED:
                    titles.add(run.title)
                    self._counts[run.title] += step
                    if not self._counts[run.title]:
                        del self._counts[run.title]
        regrouped: dict[str, list[Summary]] = {title: [] for title in titles if self._counts[title] >= FEWEST_RUNS}
        if regrouped:
            for run in runs:
                if run.title in regrouped and run.status in ENDED:
                    regrouped[run.title].append(run)
        for group in regrouped.values():
            group.sort(key=lambda run: -run.updated)
        if regrouped or not titles.isdisjoint(self.groups):
            self.groups = {title: group for title, group in self.groups.items() if title not in titles} | regrouped
