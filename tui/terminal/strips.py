"""Textual keeps painted lines for too long, in two ways.

Each is in its own cache, so that only the garbage collector can free it: that was megabytes of garbage, and pauses of
30 ms between keys. And a cache of colours holds the last thousand widgets that asked it, with all their lines: each
toast added to that, for over an hour.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from textual._styles_cache import StylesCache
from textual.strip import Strip

_divide = Strip.divide
_background_styles = lru_cache(64)(partial(StylesCache.get_inner_outer.__wrapped__, None))  # it never uses its widget


def _divide_without_a_cycle(self: Strip, cuts: Iterable[int]) -> Sequence[Strip]:
    length = self.cell_length
    within = [cut for cut in cuts if cut <= length]
    return [self] if within == [length] else _divide(self, within)


def free_old_lines_at_once() -> None:
    Strip.divide = _divide_without_a_cycle
    StylesCache.get_inner_outer = staticmethod(_background_styles)  # pyright: ignore[reportAttributeAccessIssue]
