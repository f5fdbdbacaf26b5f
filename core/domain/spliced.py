"""Changes the start of a long list that must stay as it is, without copying the rest.

One copy of 100,000 runs takes 3 ms, and each write would wait for several on its way to the screen.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar, overload

T = TypeVar("T")

_LONGEST_START = 2_000  # items. With more, all are copied into a new list


class Spliced(Sequence[T]):
    """A `start` of its own, and then all but the first `skipped` of a list that it shares."""

    def __init__(self, start: list[T], shared: Sequence[T], skipped: int) -> None:
        self.start, self.shared, self.skipped = start, shared, skipped
        self._shift = skipped - len(start)  # from an index in this to the same item's in `shared`

    def __len__(self) -> int:
        return len(self.shared) - self._shift

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            first, end, step = index.indices(len(self))
            if step != 1:
                return list(self)[index]
            first_shared, end_shared = (max(edge + self._shift, self.skipped) for edge in (first, end))
            return [*self.start[first:end], *self.shared[first_shared:end_shared]]
        position = range(len(self))[index]  # it may count from the end, or raise IndexError
        return self.start[position] if position < len(self.start) else self.shared[position + self._shift]

    def __iter__(self) -> Iterator[T]:
        return chain(self.start, islice(self.shared, self.skipped, None))

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """The inherited one asks for each item by its number, which is slow."""
        return start + self[start:stop].index(value)


def _as_spliced(items: Sequence[T]) -> Spliced[T]:
    return items if isinstance(items, Spliced) else Spliced([], items, 0)


def with_start(items: Sequence[T], replaced: int, start: Sequence[T]) -> Sequence[T]:
    """Returns the items with `start` in place of so many of the first."""
    old = _as_spliced(items)
    new = Spliced([*start, *old.start[replaced:]], old.shared, old.skipped + max(replaced - len(old.start), 0))
    return list(new) if max(len(new.start), new.skipped) > _LONGEST_START else new


def shared_ending(one: Sequence[T], other: Sequence[T]) -> int:
    """How many of their last items are sure to be the same, since both have them from one list."""
    one, other = _as_spliced(one), _as_spliced(other)
    return len(one.shared) - max(one.skipped, other.skipped) if one.shared is other.shared else 0
