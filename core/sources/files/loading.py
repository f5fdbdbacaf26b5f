"""Goes from a summary back to its whole run, by reading that run's documents again."""

import json
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import msgspec

from ... import formats
from ...domain.run import RunKey
from ...domain.shrinking import unshrunk
from ...domain.summarizing import summarize
from ...domain.summary import Location, Summary
from ...formats.base import Found, WholeFileFormat
from ...system import disk
from ...system.faults import explain
from ...system.files import SIZE_LIMIT, UnreadableError, open_regular
from ...system.json_parsing import decoded
from ...text import decode
from ..base import Loaded
from .documents import Document, build, documents_in, fingerprint_of
from .json_values import OUTLINED_FROM, Value, outline_of, parse_value
from .reading import owner_of, read
from .scan import stamp

_REMEMBERED = 4


def rebuild(format: str, document: Any, location: Location, additions: list[Any]) -> Loaded:
    """Builds a run from its documents. Raises KeyError for an unknown format, and whatever the format raises."""
    return Loaded(build(formats.named(format), document, location, additions), location, document, additions)


def parse_record(text: bytes) -> dict[str, Any]:
    """Parses an object that has a document as a member. A huge one is only outlined, as it is in a file."""
    if len(text) >= OUTLINED_FROM:
        with suppress(msgspec.DecodeError):  # it refuses some that `json` accepts
            members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            return {name: parse_value(str(member, "utf-8"))[0] for name, member in members.items()}
    return json.loads(text)


@contextmanager
def _opened(path: str) -> Iterator[tuple[BinaryIO, os.stat_result]]:
    try:
        file, status = open_regular(path)
        with file:
            yield file, status
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror or error}") from error


def _documents_at(location: Location, file: BinaryIO) -> Sequence[tuple[str, Found]]:
    """Returns the documents at a location, each with its format's name. None are there after a rewrite."""
    try:
        if isinstance(owner := owner_of(location.path, file), WholeFileFormat):
            return [(owner.name, found) for found in owner.read(file, location.path)]
        file.seek(location.start)
        data = parse_value(decode(file.read(location.end - location.start)))[0]
    except disk.StalledError:
        raise
    except Exception:  # the file has been rewritten since
        return ()
    documents = documents_in(Value(data, location.start, location.end, 0, location.position), location)
    return [(document.format.name, document.found) for document in documents if isinstance(document, Document)]


def _locations_in(path: str) -> dict[RunKey, Location]:
    return {fragment.key: fragment.location for fragment in read(path).fragments if isinstance(fragment, Summary)}


class Loader:
    """Loads runs. It remembers what it last parsed, so keep one only while loading many runs that may share a file."""

    def __init__(self) -> None:
        self._parsed: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, work: Callable[[], Any]) -> Any:
        """Returns what `work` returns, from memory if it is one of the last few keys."""
        found = self._parsed.pop(key) if key in self._parsed else work()
        self._parsed[key] = found
        if len(self._parsed) > _REMEMBERED:
            del self._parsed[next(iter(self._parsed))]
        return found

    def _found(self, format: str, location: Location) -> tuple[Found | None, Location]:
        """Returns the document that is now at a location, if any, and the location with its file's present time."""
        if location.folded is not None:
            return Found(decoded(unshrunk(location.folded))), location
        with _opened(location.path) as (file, status):
            key = location.path, stamp(status), location.start, location.end
            documents = self._once(key, lambda: _documents_at(location, file))[location.ordinal : location.ordinal + 1]
        found = next((found for name, found in documents if name == format), None)
        return found, location._replace(mtime_ns=status.st_mtime_ns)

    def _version(self, key: RunKey, location: Location, additions: list[Any]) -> Loaded | None:
        found, location = self._found(key.format, location)
        if not found or found.adds_to:
            return None
        try:
            loaded = rebuild(key.format, found.document, location, additions)
        except Exception as error:
            raise UnreadableError(explain(error)) from error
        return loaded if loaded.run.key == key else None

    def load(self, summary: Summary) -> Loaded:
        """Raises UnreadableError if its files no longer hold the run."""
        return disk.run(lambda: self._load(summary))

    def _load(self, summary: Summary) -> Loaded:
        key, path, additions = summary.key, summary.location.path, []
        for location in summary.additions:
            found, _ = self._found(key.format, location)
            if not found or not (found.adds_to or location.folded):
                raise UnreadableError("a file that adds to this run is being rewritten")
            additions.append(found.document)
        if loaded := self._version(key, summary.location, additions):
            return loaded
        with _opened(path) as (_, status):  # it was rewritten, and the run may have moved within it
            is_small = status.st_size <= SIZE_LIMIT
            locations = self._once((path, stamp(status)), lambda: _locations_in(path)) if is_small else {}
        if key in locations and (loaded := self._version(key, locations[key], additions)):
            return loaded
        raise UnreadableError("its file no longer holds this run")


def load(summary: Summary) -> Loaded:
    """Raises UnreadableError if its files no longer hold the run."""
    return Loader().load(summary)


def as_written(summaries: Sequence[Summary]) -> list[bytes | None]:
    """See `RunSource.as_written`."""
    return disk.run(lambda: [_as_written(summary) for summary in summaries])


def _as_written(summary: Summary) -> bytes | None:
    location = summary.location
    if summary.additions or location.folded is not None or not summary.size:
        return None
    with suppress(UnreadableError, ValueError, RecursionError), _opened(location.path) as (file, status):
        if (status.st_mtime_ns, status.st_ino) != (location.mtime_ns, location.inode) or location.element:
            return None
        file.seek(location.start)
        written = file.read(summary.size)
        outline = outline_of(written.decode()) if len(written) >= OUTLINED_FROM else None
        data = outline or msgspec.json.decode(written)  # it takes only UTF-8, and no half of a surrogate pair
        value = Value(data, location.start, location.end, 0, location.position)
        first = next(documents_in(value, location), None)
        if isinstance(first, Document) and first.found.document is value.data and not location.ordinal:
            return written
    return None


def is_still_there(version: Summary) -> bool:
    """Whether a version's file still says the same. An edit in the middle of a long log can go unnoticed."""
    try:
        loaded = load(version)
    except UnreadableError:
        return False
    return summarize(loaded.run, loaded.location).content == version.content


def combine(summary: Summary) -> Summary | None:
    """Summarizes a run together with its additions. None if one of their files cannot be read."""
    try:
        loaded = load(summary)
    except UnreadableError:
        return None
    combined = summarize(loaded.run, loaded.location)
    return combined.replace(
        rank=combined.rank if summary.rank else (),
        additions=summary.additions,
        losers=summary.losers,
        number=summary.number,
        checksum=summary.checksum,
        fingerprint=fingerprint_of([loaded.document, loaded.additions]),
        project=combined.project or summary.project,
        project_is_folder=not combined.project and summary.project_is_folder,
    )
