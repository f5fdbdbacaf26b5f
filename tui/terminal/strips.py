"""Textual keeps each painted line in that line's own cache, so that only the garbage collector can free it.

Those lines were most of the garbage: megabytes of it, and pauses of 30 ms between keys.
"""

from collections.abc import Iterable, Sequence

from textual.strip import Strip

_divide = Strip.divide


def _divide_without_a_cycle(self: Strip, cuts: Iterable[int]) -> Sequence[Strip]:
    length = self.cell_length
    within = [cut for cut in cuts if cut <= length]
    return [self] if within == [length] else _divide(self, within)


def free_old_lines_at_once() -> None:
    Strip.divide = _divide_without_a_cycle
