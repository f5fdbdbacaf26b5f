"""A mapping of runs that never changes, and shares most of itself with the one that it was made from."""

from collections.abc import Iterator, Mapping, ValuesView

from ..domain.run import RunKey
from ..domain.summary import Summary

_MOST_EDITS = 1_000  # that lie over the shared runs. With more, they are merged into a new copy

Edits = Mapping[RunKey, Summary | None]  # None is a run that has gone


def _with_edits(base: Mapping[RunKey, Summary], edits: Edits) -> Mapping[RunKey, Summary]:
    if not edits:
        return base
    runs = dict(base)
    for key, run in edits.items():
        if run is None:
            runs.pop(key, None)
        else:
            runs[key] = run
    return runs


class RunsByKey(Mapping[RunKey, Summary]):
    """A copy of 100,000 runs for each snapshot would take 5 MB, and delay every write on its way to the screen."""

    def __init__(self, base: Mapping[RunKey, Summary], edits: Edits, length: int) -> None:
        self._base, self._edits, self._length = base, edits, length

    def edited(self, edits: Edits) -> "RunsByKey":
        """Returns the runs as they are after these edits."""
        if len(self._edits) + len(edits) <= _MOST_EDITS:
            taken_out = sum(key in self for key in edits)
            put_in = sum(run is not None for run in edits.values())
            return RunsByKey(self._base, {**self._edits, **edits}, self._length - taken_out + put_in)
        runs = _with_edits(self._base, {**self._edits, **edits})
        return RunsByKey(runs, {}, len(runs))

    def __getitem__(self, key: RunKey) -> Summary:
        if (run := self._edits[key] if key in self._edits else self._base[key]) is None:
            raise KeyError(key)
        return run

    def __iter__(self) -> Iterator[RunKey]:
        return iter(_with_edits(self._base, self._edits))

    def values(self) -> ValuesView[Summary]:
        return _with_edits(self._base, self._edits).values()

    def __len__(self) -> int:
        return self._length
