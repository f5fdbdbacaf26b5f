"""Says where a gate is, so that a decision holds for that gate under any name, and for no other project's."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import formats
from ..domain.run import RunKey
from ..domain.summary import Summary
from ..system.files import is_within
from ..text import path_text
from .commands import Commands


class Place(NamedTuple):
    """Where a decision was made. The history file stores it. Its paths are real, with links resolved."""

    file: str
    watched: Sequence[str]
    destination: Sequence[str]  # where the answer went

    @property
    def is_asker(self) -> bool:
        """Whether the answer was a reply, which is known to have been taken."""
        return any(part.startswith("asker:") for part in self.destination)


def ids_of(key: RunKey) -> RunKey:
    """A key without a scope that can change: a link gives a folder a second name, and a run may gain a project."""
    return key._replace(scope="") if os.path.isabs(key.scope) else formats.former_key(key)


class Places:
    """Compares the places of decisions with what this runhud watches. It reads the disk."""

    def __init__(self, paths: Sequence[str], feeds: Mapping[str, str], commands: Commands) -> None:
        """`feeds` maps each feed's folder to the digest of its command."""
        self._roots, self._feeds, self._commands = [*paths, *feeds], feeds, commands

    def real(self, path: str) -> str:
        """A feed's output is named by its command, so that it keeps its place when the feed is renamed."""
        for folder, digest in self._feeds.items():
            if is_within(path, [folder]):
                return f"feed:{digest}{path[len(folder) :]}"
        return path_text(os.path.realpath(path))

    def of(self, summary: Summary, gate_id: str | None) -> Place:
        """The place of a gate, or with None of its run."""
        file, watched = self.real(summary.source.path), list(map(self.real, self._roots))
        if not is_within(file, watched):  # a link inside a watched folder leads to it
            watched.append(os.path.dirname(file))
        return Place(file, watched, self._commands.destination(summary, gate_id))

    def is_same_project(self, place: Place, summary: Summary, gate_id: str | None) -> bool:
        if any(is_within(self.real(version.source.path), place.watched) for version in summary.versions):
            return True
        return list(place.destination) == list(self._commands.destination(summary, gate_id))

    def is_same_run(self, place: Place | None, key: RunKey, summary: Summary) -> bool:
        """Whether a decision made on `key` can be about a run with the same ids, as far as projects in keys tell.

        One made before the run named its project still is, unless it was made on a file that is now another run's.
        """
        if key.scope == summary.key.scope or not formats.is_keyed_by_project(key.format):
            return True
        if key.scope:
            return False
        files = [self.real(version.source.path) for version in summary.versions]
        return place is None or place.file in files or not os.path.exists(place.file)

    def witnesses(self, place: Place | None, key: RunKey, summary: Summary) -> Sequence[Summary]:
        """The versions of a run that may settle a decision made on `key`. History format 1 stored no place."""
        in_folders = key.scope != summary.key.scope and not formats.is_keyed_by_project(key.format)
        if in_folders and self.real(key.scope) != self.real(summary.key.scope):
            return ()
        if not self.is_same_run(place, key, summary):
            return ()
        if place is None:
            return summary.versions
        files = {version.source.path: self.real(version.source.path) for version in summary.versions}
        scanned = [os.path.dirname(real) for path, real in files.items() if path not in self._roots]
        if not is_within(place.file, map(self.real, self._roots)) and os.path.dirname(place.file) not in scanned:
            return ()
        return [version for version in summary.versions if is_within(files[version.source.path], place.watched)]
