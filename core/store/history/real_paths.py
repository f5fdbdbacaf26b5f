"""History stores a file by its real path, so that a folder keeps its past by whatever link it is watched.

The tables call a real path a `place`.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...domain.run import RunKey
from ...system import disk
from ...text import path_text
from .database import Database


class FeedIdentity(NamedTuple):
    folder: str  # where its output is kept, which changes with its name and with its command
    command: str  # a digest
    config_file: str
    name: str

    def continues(self, other: "FeedIdentity") -> bool:
        """Whether the two are one feed, which was renamed or given another command."""
        return self.command == other.command or (self.config_file, self.name) == (other.config_file, other.name)


def earlier_folders(database: Database, feeds: Sequence[FeedIdentity]) -> dict[str, str]:
    """Maps each folder that a feed has used to the one that it uses now. Raises DatabaseError."""
    stored = [FeedIdentity(*row) for row in database.select("select * from feeds")] if feeds else []
    folders = {}
    for feed in feeds:
        lineage = [feed]
        for known in lineage:  # it grows meanwhile: a feed may have been renamed, and later given another command
            lineage += [other for other in stored if other not in lineage and other.continues(known)]
        folders |= dict.fromkeys((known.folder for known in lineage), feed.folder)
    return folders


def note_feeds(database: Database, feeds: Sequence[FeedIdentity]) -> None:
    """Stores the feeds that are new, for `earlier_folders`. Raises DatabaseError."""
    if feeds and not set(feeds) <= {FeedIdentity(*row) for row in database.select("select * from feeds")}:
        with database.writing() as connection:
            connection.executemany("insert or ignore into feeds values (?, ?, ?, ?)", feeds)


def _renamed(path: str, names: Mapping[str, str]) -> str | None:
    """The path, with its longest start that is among the names replaced. None if it has no such start."""
    start = path
    while start not in names:
        if not start:
            return None
        start = start.rpartition(os.sep)[0]
    return names[start] + path[len(start) :]


def _real_names(paths: Iterable[str]) -> dict[str, str]:
    return {path_text(path).rstrip(os.sep): path_text(disk.real(path)).rstrip(os.sep) for path in paths}


class RealPaths:
    """Translates between paths as they are watched, and real paths. It reads the disk when it is made."""

    def __init__(self, roots: Sequence[str] = (), links: Sequence[str] = (), earlier: Mapping[str, str] = {}) -> None:
        """`links` lead to folders, from inside the roots. `earlier` is from `earlier_folders`."""
        self._roots, self._links, moved = disk.run(lambda: [_real_names(paths) for paths in (roots, links, earlier)])
        self._real = self._links | self._roots
        self._watched = {moved[path_text(folder)]: path_text(now) for folder, now in earlier.items()}
        self._watched |= {real: path for path, real in self._real.items()}
        self.watched_folders = list(self._watched)  # their real paths
        self.as_json = json.dumps(self.watched_folders)

    def of(self, path: str) -> str:
        """Returns the real path of a file or a folder."""
        if (real_path := _renamed(path_text(path), self._real)) is not None:
            return real_path
        folder, name = os.path.split(path)
        return path_text(os.path.join(disk.real(folder), name))

    def through_link(self, path: str) -> str | None:
        """If a link in a watched folder leads to the file, returns its path through that link. Else None."""
        real_path = _renamed(path_text(path), self._roots) if self._links else None
        return real_path if real_path and real_path != self.of(path) else None

    def watched_path(self, real_path: str | None) -> str | None:
        """The reverse of `of`. Returns None for a path that is in no watched folder."""
        return _renamed(real_path, self._watched) if real_path else None

    def stored(self, name: str) -> str:
        """A scope or a series as history stores it. Some formats name those by a folder, whose real path it stores."""
        return self.of(name) if name.startswith(os.sep) else name

    def restored(self, name: str) -> str:
        """The reverse of `stored`."""
        return (self.watched_path(name) or name) if name.startswith(os.sep) else name

    def stored_key(self, key: RunKey) -> RunKey:
        return key._replace(scope=self.of(key.scope)) if key.scope.startswith(os.sep) else key
