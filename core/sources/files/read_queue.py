"""The order in which changed files are read."""

from collections import deque
from collections.abc import Iterator, Sequence

_SPARE_ENTRIES = 1_000  # a file that changes again while it waits takes one more


class ReadQueue:
    """The files that wait to be read. The last to be added is read first."""

    def __init__(self) -> None:
        self._entries: deque[str] = deque()  # some are of files that wait no more
        self._waiting: set[str] = set()
        self._is_overtaken = False  # files have been rewritten while others were waiting

    def __len__(self) -> int:
        return len(self._waiting)

    def __contains__(self, path: str) -> bool:
        return path in self._waiting

    def oldest_first(self) -> list[str]:
        return [path for path in self._entries if path in self._waiting]

    def add(self, paths: Sequence[str], are_rewrites: bool) -> None:
        self._is_overtaken |= are_rewrites and bool(self._waiting)
        if len(self._entries) > 2 * len(self._waiting) + _SPARE_ENTRIES:  # each file keeps only its oldest entry
            self._entries = deque(dict.fromkeys(self.oldest_first()))
        self._entries += paths
        self._waiting.update(paths)

    def discard(self, path: str) -> None:
        self._waiting.discard(path)
        if not self._waiting:  # made anew, since an emptied set keeps the memory of its largest size
            self._entries, self._waiting, self._is_overtaken = deque(), set(), False

    def take_in_turn(self) -> Iterator[str]:
        """Takes out each file as it is asked for.

        If files are being rewritten, the one that has waited longest goes first, or they might take every turn.
        """
        is_turn_of_oldest = self._is_overtaken
        while self._waiting:
            path = self._entries.popleft() if is_turn_of_oldest else self._entries.pop()
            if path in self._waiting:
                is_turn_of_oldest = False
                self.discard(path)
                yield path
