"""Reads one file into fragments and problems: finds the format that owns it, and reads only what is new in a log."""

import io
import os
import re
from collections.abc import Generator, Iterable, Iterator
from typing import BinaryIO, NamedTuple

import msgspec

from ... import formats
from ...domain.summary import Fragment, Location, Summary
from ...formats.base import FileFormat, LogFormat, WholeFileFormat
from ...system import disk
from ...system.compression import is_compressed, unpacked, unpacked_blocks
from ...system.faults import explain
from ...system.files import UnreadableError, open_regular
from .collectors import Collector, DocumentCollector, Flaws, LogCollector
from .documents import Document
from .follow import ReadPosition, only_grew, search_for_keys, see
from .json_values import Flaw, Splitter, Value, beginning
from .local_times import ending_of

FOLLOWED_FROM = 16 << 10  # bytes; a smaller file is read again whole, which costs less than remembering it
SEARCHED_FROM = 1 << 20  # bytes; a larger file is parsed only if it has some format's keys
_HEAD = 4_096  # bytes by which a format claims a file
_LIKE_JSON = re.compile(r'[\s\ufeff]*[\[{]\s*(?:[\[\]{}"\d-]|true|false|null)')


class Reading(NamedTuple):
    fragments: tuple[Fragment, ...] = ()
    flaws: Flaws = Flaws()
    position: ReadPosition | None = None  # for a log
    opened: bool = True

    @property
    def problems(self) -> tuple[str, ...]:
        return self.flaws.problems


Steps = Generator[int, None, Reading]


def owner_of(path: str, file: BinaryIO) -> FileFormat | None:
    """The format that claims a whole file. Most files have none, and hold documents of any formats."""
    if not (candidates := formats.that_may_claim(path)):
        return None
    file.seek(0)
    head = next(unpacked_blocks(file, _HEAD), b"") if is_compressed(path) else file.read(_HEAD)
    file.seek(0)
    return next((format for format in candidates if format.claims(path, head)), None)


def _failed(message: str, opened: bool = True) -> Reading:
    return Reading(flaws=Flaws((message,), unfinished=True), opened=opened)


def read_in_steps(path: str, earlier: ReadPosition | None = None) -> Steps:
    """Yields the number of bytes left to read, first before any work and then often, and returns the Reading.

    `earlier` is from the last reading of this file. Raises FileNotFoundError or StalledError.
    """
    try:
        file, status = open_regular(path)
        with file:
            return (yield from _read(file, status, Location(path, status.st_mtime_ns, status.st_ino), earlier))
    except (FileNotFoundError, disk.StalledError):
        raise
    except OSError as error:
        return _failed(f"cannot be read: {error.strerror or error}", opened=False)
    except UnreadableError as error:
        return _failed(str(error))
    except Exception as error:  # whatever a format does, it costs only this file
        return _failed(explain(error))


def read(path: str, earlier: ReadPosition | None = None) -> Reading:
    """Reads all at once. Raises FileNotFoundError or StalledError."""
    return finish(read_in_steps(path, earlier))


def finish(steps: Steps) -> Reading:
    """Takes all the steps that are left of a read, and returns its result."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def _read(file: BinaryIO, status: os.stat_result, location: Location, earlier: ReadPosition | None) -> Steps:
    size, on_disk = status.st_size, file
    if size < FOLLOWED_FROM:
        file = io.BytesIO(file.read(size))  # one system call, however often its start is looked at
    owner = owner_of(location.path, file)
    if isinstance(owner, WholeFileFormat):
        yield size
        collector = DocumentCollector(location, Flaws())
        for index, found in enumerate(owner.read(file, location.path)):
            collector.add(Document(owner, found, location._replace(ordinal=index)).fragment())
        return Reading(collector.fragments(), collector.flaws())
    if not owner and formats.is_only_claimed(location.path):
        return Reading()
    name = owner.name if owner else None
    if isinstance(owner, LogFormat) and is_compressed(location.path):  # nothing is appended, so it is not followed
        yield size
        with unpacked(file) as (copy, size):
            position = ReadPosition(None, name, beginning(copy, size))
            return (yield from _collect(copy, size, LogCollector(owner, location, Flaws()), position))
    if earlier and earlier.local_times and earlier.seen:  # a file that was only touched keeps its local times
        location = location._replace(local_times=(earlier.seen.inode, earlier.seen.size) == (status.st_ino, size))
    if not (earlier and earlier.owner == name and earlier.seen and only_grew(on_disk, status, earlier.seen)):
        earlier = None
    yield size - (max(earlier.cursor.offset, earlier.searched or 0) if earlier else 0)
    seen = see(file, status, appended=bool(owner)) if size >= FOLLOWED_FROM else None
    position = earlier._replace(seen=seen) if earlier else ReadPosition(seen, name, beginning(file, size))
    if not owner and size > SEARCHED_FROM and position.searched is not None:
        if (yield from _is_foreign_json(file, size, position)):
            return Reading(position=position._replace(searched=size))
        position = position._replace(searched=None)
    if isinstance(owner, LogFormat):
        return (
            yield from _collect(file, size, LogCollector(owner, location, position.flaws, position.state), position)
        )
    ending = ending_of(file, size, location)
    if (ending.local_times or location.local_times) and not position.local_times:  # any lines so far were read as UTC
        position = ReadPosition(None, name, beginning(file, size), searched=position.searched, local_times=True)
    if position.local_times:  # it is followed however small it is, so that its lines keep their reading
        location, position = location._replace(local_times=True), position._replace(seen=seen or see(file, status))
    collector = DocumentCollector(location, position.flaws, position.state, ending.offset, status.st_ctime)
    return (yield from _collect(file, size, collector, position))


def _is_foreign_json(file: BinaryIO, size: int, position: ReadPosition) -> Generator[int, None, bool]:
    """Whether a file starts like JSON, and has no format's keys."""
    encoding, start = beginning(file, size)[:2]
    file.seek(start)
    if not _LIKE_JSON.match(file.read(_HEAD).decode(encoding, "replace")):
        return False
    for found in search_for_keys(file, size, max(position.searched or 0, start), encoding):
        if found:
            return False
        yield size
    return True


def _collect(file: BinaryIO, size: int, collector: Collector, position: ReadPosition) -> Steps:
    splitter = Splitter(file, size, position.cursor)

    def take(items: Iterable[Value | Flaw | None]) -> Iterator[int]:
        for item in items:
            if isinstance(item, Flaw):
                collector.note(item)
            elif isinstance(item, Value):
                for _ in collector.take(item):
                    yield size - splitter.cursor.offset
            yield size - splitter.cursor.offset

    if isinstance(collector, LogCollector) and collector.parser:
        yield from take(splitter.settled_lines(collector.take_line))
    else:
        yield from take(splitter.settled())
    cursor = splitter.cursor
    is_log = position.seen and (cursor.position > 1 or cursor.skipping or position.local_times)
    kept = position._replace(cursor=cursor, state=collector.saved(), flaws=collector.flaws()) if is_log else None
    yield from take(splitter.rest())  # not kept: a half-written last line is read again once there is more
    fragments, flaws = collector.fragments(), collector.flaws()
    if position.state:
        fragments = tuple([_redated(fragment, collector.file) for fragment in fragments])
    return Reading(fragments, flaws._replace(unfinished=True) if cursor.skipping else flaws, kept)


def _redated(fragment: Fragment, file: Location) -> Fragment:
    """Gives a fragment from an earlier read the file's time, as a read of the whole file would."""
    location = fragment.location._replace(mtime_ns=file.mtime_ns)
    if isinstance(fragment, Summary) and fragment.dated_by_file:
        return fragment.replace(location=location, updated=location.mtime)
    return msgspec.structs.replace(fragment, location=location)
