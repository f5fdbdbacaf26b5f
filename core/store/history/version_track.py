"""What changed between a run's recorded versions, as a log. Each version is one entry, so few others are read."""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice, pairwise

from ...domain.changes import changes
from ...domain.run import Event
from ...sources.logs.tracks import Anchor, Entry, Stretch
from ...system.files import UnreadableError
from ...system.sieve import Sieve
from .database import DatabaseError
from .run_versions import RunVersions
from .versions import History, Version


class VersionTrack:
    """A `Track`. Each version is a whole run, so a page of a large one takes seconds. It stops once it is unwanted."""

    def __init__(self, history: History, versions: RunVersions, is_wanted: Callable[[], bool]) -> None:
        self.name, self._versions, self._is_wanted = str(history.database.path), versions, is_wanted
        self._run_of = lru_cache(2)(lambda version: history.load(version.id).run)

    def _entry(self, earlier: Version | None, version: Version) -> Entry:
        if not self._is_wanted():
            raise UnreadableError("it is no longer wanted")
        events = [Event(version.at, None, "change", text) for text in self._news(earlier, version)]
        return Entry(Anchor(version.id), Anchor(version.id + 1), events)

    def _news(self, earlier: Version | None, version: Version) -> list[str]:
        if earlier is None:
            return [f"first seen: {version.status}"]
        before, after = self._run_of(earlier), self._run_of(version)
        if news := list(changes(before, after)):
            return news
        if version.shape == earlier.shape:
            return ["spending only"]
        return [f"now at {after.stage}" if after.stage and after.stage != before.stage else "updated"]

    def _entries(self, versions: list[Version]) -> list[Entry]:
        if not versions:
            return []
        earlier = next(self._versions.before(versions[0].id), None)
        return [self._entry(earlier, versions[0]), *(self._entry(*pair) for pair in pairwise(versions))]

    def before(self, anchor: Anchor | None, most: int) -> Stretch:
        try:
            if anchor is None:
                last = self._versions.last()
                anchor = Anchor(last.id + 1 if last else 0)
            entries = self._entries(sorted(islice(self._versions.before(int(anchor.offset)), most)))
        except DatabaseError as error:
            raise UnreadableError(str(error)) from error
        return Stretch(entries, entries[0].start if entries else anchor, anchor)

    def after(self, anchor: Anchor | None, most: int) -> Stretch:
        start = anchor or Anchor(0)
        try:
            entries = self._entries(list(islice(self._versions.after(int(start.offset) - 1), most)))
        except DatabaseError as error:
            raise UnreadableError(str(error)) from error
        return Stretch(entries, start, entries[-1].end if entries else start)

    def sifted(self, sieve: Sieve) -> Iterator[Entry]:
        return iter(self.after(None, sys.maxsize).entries)
