"""Reads the events of one source, a *track*, backwards or forwards from an anchor. No event is held between reads."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from itertools import chain, islice
from typing import NamedTuple, Protocol

from ...domain.run import Event
from ...system.compression import KeptCopy, is_compressed
from ...system.files import SIZE_LIMIT, UnreadableError, open_inside, open_regular
from ...system.lines import Line, Lines
from ...system.sieve import Sieve
from ...text import without_colours

LONGEST_LINE = 8_192  # bytes of a text log's line that are shown
_LOOK_BACK = 500  # lines, for the time of one that has none
_PASSED_AT_ONCE = 8  # blocks
_QUIET = 2  # seconds after which a last line with no end is taken to be all that there is


class Anchor(NamedTuple):
    """A place between two entries of a track."""

    offset: float  # in a file, bytes; in a list, the lowest number that lies after it
    inode: int = 0
    checksum: int = 0  # of what lies before it, if it was the end of what was read


class Entry(NamedTuple):
    """A line, or an item of a list."""

    start: Anchor
    end: Anchor
    events: Sequence[Event]


class Stretch(NamedTuple):
    """What one read found."""

    entries: Sequence[Entry]  # the earliest first
    start: Anchor
    end: Anchor
    since: float = 0  # the time of any first entries that have none of their own


class Track(Protocol):
    """One source of events, such as a log file. Both methods raise UnreadableError."""

    name: str

    def before(self, anchor: Anchor | None, most: int) -> Stretch:
        """Returns at most `most` entries before an anchor. With no anchor, the last ones."""
        ...

    def after(self, anchor: Anchor | None, most: int) -> Stretch:
        """Returns at most `most` entries after an anchor. With no anchor, the first ones."""
        ...

    def sifted(self, sieve: Sieve) -> Iterator[Entry]:
        """Yields at least those entries that have the sieve's phrase, the earliest first."""
        ...


def _is_lost(anchor: Anchor, lines: Lines, inode: int) -> bool:
    """Whether the file has been replaced, truncated or written anew since it had this anchor."""
    if anchor.inode != inode or anchor.offset > lines.size:
        return True
    return bool(anchor.checksum) and anchor.checksum != lines.checksum_before(int(anchor.offset))


class FileTrack:
    _is_json = True

    def __init__(
        self,
        path: str,
        events_of: Callable[[Line], Iterable[Event]],
        longest: int,
        *,
        inside: Sequence[str] | None = None,
        following: bool = False,
    ) -> None:
        """A path from a document must be `inside` some folders. While `following`, a half-written line waits."""
        self.name, self._events_of, self._longest = path, events_of, longest
        self._inside, self._following = inside, following
        self._unpacked = KeptCopy() if is_compressed(path) and inside is None else None

    @contextmanager
    def _opened(self, longest: int | None = None) -> Iterator[tuple[Lines, Anchor, float]]:
        """Opens the file, and gives its lines, the anchor at their end, and its time. Raises UnreadableError."""
        try:
            file, status = open_regular(self.name) if self._inside is None else open_inside(self.name, self._inside)
            readable = self._unpacked.of(file, status) if self._unpacked else nullcontext((file, status.st_size))
            with closing(file), readable as (text, size):
                lines = Lines(text, size, longest or self._longest)
                if lines.is_binary():
                    raise UnreadableError("it is binary, and not text")
                waits = self._following and abs(time.time() - status.st_mtime) < _QUIET
                end = lines.finished() if waits else lines.size
                yield lines, Anchor(end, status.st_ino, lines.checksum_before(end)), status.st_mtime
        except FileNotFoundError as error:
            raise UnreadableError("it does not exist") from error
        except OSError as error:
            raise UnreadableError(f"cannot be read: {error.strerror or error}") from error

    def _entries(self, lines: Iterable[Line], inode: int, most: int) -> list[Entry]:
        found = ((line, events) for line in lines if (events := list(self._events_of(line))))
        return [
            Entry(Anchor(line.start, inode), Anchor(line.end, inode), events) for line, events in islice(found, most)
        ]

    def _since(self, lines: Lines, entries: Sequence[Entry], written: float) -> float:
        """The time of the nearest line that has one, looking back first. With none, the file's own time."""
        earlier = islice(lines.before(int(entries[0].end.offset)), _LOOK_BACK) if entries else ()
        events = chain.from_iterable(chain(map(self._events_of, earlier), (entry.events for entry in entries)))
        return next((event.at for event in events if event.at is not None), written)

    def before(self, anchor: Anchor | None, most: int) -> Stretch:
        with self._opened() as (lines, end, written):
            if anchor and _is_lost(anchor, lines, end.inode):
                return Stretch((), anchor, anchor)
            end = anchor or end
            entries = self._entries(lines.before(int(end.offset)), end.inode, most)[::-1]
            since = self._since(lines, entries, written)
        if len(entries) < most:  # it has reached the start of the file
            return Stretch(entries, Anchor(0, end.inode), end, since)
        start = entries[0].start if entries else end
        return Stretch(entries, start, end, since)

    def after(self, anchor: Anchor | None, most: int) -> Stretch:
        with self._opened() as (lines, end, written):
            if not anchor or _is_lost(anchor, lines, end.inode):
                anchor = Anchor(0, end.inode)
            entries = self._entries(lines.between(int(anchor.offset), int(end.offset)), end.inode, most)
            since = self._since(lines, entries, written)
        if len(entries) < most:  # it has reached the end of the file
            return Stretch(entries, anchor, max(end, anchor), since)
        end = entries[-1].end if entries else anchor
        return Stretch(entries, anchor, end, since)

    def sifted(self, sieve: Sieve) -> Iterator[Entry]:
        with self._opened(SIZE_LIMIT) as (lines, end, _):
            for line in lines.sifted(sieve, self._is_json):
                yield from self._entries([line], end.inode, 1)

    def read_on(self, anchor: Anchor | None, take: Callable[[str], None], most_bytes: int) -> Anchor | None:
        """Gives `take` the lines of about so many bytes after an anchor. Returns None if the file has started over.

        A line for which `take` raises an exception is passed over, unless it may still be half written.
        """
        with self._opened() as (lines, end, _):
            if anchor and _is_lost(anchor, lines, end.inode):
                return None
            offset = start = int(anchor.offset) if anchor else 0
            for line in lines.between(start, lines.size):
                try:
                    take(line.text)
                except Exception:
                    if line.end == lines.size and lines.finished() < lines.size:
                        break
                offset = line.end
                if offset - start >= most_bytes:
                    break
            return Anchor(offset, end.inode, lines.checksum_before(offset))


class TextTrack(FileTrack):
    """A plain log. Its events have the words of its lines, so a search can pass over lines without making events."""

    _is_json = False

    def past(self, anchor: Anchor, step: int, words: Sequence[str]) -> Anchor:
        """Moves over a megabyte or so of lines, as far as they lack one of the words, which are case-folded."""
        offset = int(anchor.offset)
        with self._opened() as (lines, end, _):
            if _is_lost(anchor, lines, end.inode):
                return anchor
            owner = " ".join(event.agent or "" for event in self._events_of(Line(0, 0, "", cut=False)))
            for _ in range(_PASSED_AT_ONCE):
                text, far = lines.block(offset, step)
                text = (owner + without_colours(text)).casefold()
                if all(word in text for word in words):
                    break
                offset = far
        return anchor if offset == anchor.offset else Anchor(offset, anchor.inode)


class ListTrack:
    def __init__(self, name: str, numbers: Sequence[float], events_at: Callable[[int], Sequence[Event]]) -> None:
        """`numbers` are whole and rise, and `events_at` takes an index among them."""
        self.name, self._numbers, self._events_at = name, numbers, events_at

    def _entries(self, indexes: range, most: int) -> list[Entry]:
        found = ((self._numbers[index], events) for index in indexes if (events := self._events_at(index)))
        return [Entry(Anchor(number), Anchor(number + 1), events) for number, events in islice(found, most)]

    def _end(self) -> Anchor:
        return Anchor(self._numbers[-1] + 1 if self._numbers else 0)

    def before(self, anchor: Anchor | None, most: int) -> Stretch:
        end = anchor or self._end()
        entries = self._entries(range(bisect_left(self._numbers, end.offset))[::-1], most)[::-1]
        return Stretch(entries, entries[0].start if entries else end, end)

    def after(self, anchor: Anchor | None, most: int) -> Stretch:
        start = anchor or Anchor(min(self._numbers, default=0))
        entries = self._entries(range(bisect_left(self._numbers, start.offset), len(self._numbers)), most)
        return Stretch(entries, start, entries[-1].end if entries else start)

    def sifted(self, sieve: Sieve) -> Iterator[Entry]:
        return iter(self.after(None, len(self._numbers)).entries)
