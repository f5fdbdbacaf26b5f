"""Turns what a format says of a run's events into tracks that can be read, within the folders where runhud may read."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from ... import formats
from ...domain.run import Event
from ...domain.summary import Summary
from ...formats.events import JsonLines, Listed, OwnLogs, TextLog
from ...system import disk
from ...system.files import SIZE_LIMIT, UnreadableError, open_inside
from ...system.json_parsing import parse
from ...system.lines import WINDOW, Line
from ...text import without_colours
from ..base import Loaded
from ..logs.tracks import LONGEST_LINE, FileTrack, ListTrack, TextTrack, Track

_LOG_SUFFIXES = (".jsonl", ".ndjson")


def _text_events(log: TextLog, line: Line) -> list[Event]:
    note = f"… [cut: this line has {line.end - line.start:,} bytes]" if line.cut else ""
    return [log.event_of(without_colours(line.text) + note)]


def _json_events(stream: JsonLines, line: Line) -> Iterable[Event]:
    if stream.mention in line.text:
        with suppress(Exception):  # a bad line costs that line, whatever its format raises
            return list(stream.events_of(parse(line.text.strip())[0]))
    return ()


def _mentions(path: str, text: str, folders: Sequence[str]) -> bool:
    with suppress(OSError, UnreadableError):
        file, status = open_inside(path, folders)
        with file:
            head = file.read(WINDOW)
            file.seek(max(status.st_size - WINDOW, len(head)))
            return text.encode() in head + file.read(WINDOW)
    return False


def _streams_in(folder: str) -> frozenset[str]:
    try:
        return frozenset(entry.path for entry in disk.entries(folder) if entry.name.lower().endswith(_LOG_SUFFIXES))
    except OSError:
        return frozenset()


def _own_files(summary: Summary) -> set[str]:
    return {location.path for location in (*(version.location for version in summary.versions), *summary.additions)}


class RunLogs:
    """It remembers what it has seen of folders, so keep one only while going through many runs."""

    def __init__(self, paths: Sequence[str], project_folder: Callable[[Summary], str | None]) -> None:
        """A document may name a log only under the user's `paths`, or in its `project_folder`."""
        self._watched, self._project_folder = tuple(map(disk.real, paths)), project_folder
        self._streams_in = cache(_streams_in)
        self._projects: dict[tuple[str, str], str | None] = {}

    def _streams_near(self, summary: Summary) -> set[str]:
        """The files of JSON lines that are a run's own, or lie beside those."""
        beside = {path for own in _own_files(summary) for path in self._streams_in(os.path.dirname(own))}
        # A stream need not have such a name if it is the run's own file, and holds more than one value.
        return beside | {version.location.path for version in summary.versions if version.location.position}

    def _streams(self, summary: Summary, mention: str) -> list[str]:
        own = _own_files(summary)
        return sorted(
            path for path in self._streams_near(summary) if path in own or _mentions(path, mention, self._watched)
        )

    def _real_project(self, summary: Summary) -> str | None:
        neighbours = summary.key.format, os.path.dirname(summary.path)
        if neighbours not in self._projects:
            project = self._project_folder(summary)
            self._projects[neighbours] = disk.real(project) if project else None
        return self._projects[neighbours]

    def _place_of(self, summary: Summary, log: TextLog) -> tuple[str, tuple[str, ...]] | None:
        """Its path, and the folders that it must be in. None for an optional log that is not there."""
        if not log.in_project:
            return log.path, self._watched
        if not (project := self._real_project(summary)):
            return None
        folder = os.path.join(project, log.in_project)
        path = os.path.join(folder, log.path)
        return (path, (folder,)) if disk.may_exist(path) else None

    def unnamed_logs(self, summary: Summary) -> Iterator[tuple[str, tuple[str, ...] | None]]:
        """The files that may be a run's logs though no document names them, each with the folders it must be in."""
        for log in formats.named(summary.key.format).logs_by_id(summary.key.id):
            if isinstance(log, JsonLines):
                own = _own_files(summary)
                yield from ((path, None if path in own else self._watched) for path in self._streams_near(summary))
            elif place := self._place_of(summary, log):
                yield place

    def tracks(self, summary: Summary, loaded: Loaded, following: bool = False) -> Iterator[Track]:
        for location in formats.named(summary.key.format).events(loaded.run, loaded.document, loaded.location):
            if isinstance(location, Listed):
                groups: dict[float, list[Event]] = {}
                for number, event in location.events:
                    groups.setdefault(number // 1, []).append(event)
                numbers = sorted(groups)
                yield ListTrack("its document", numbers, [groups[number] for number in numbers].__getitem__)
            elif isinstance(location, JsonLines):
                for path in self._streams(summary, location.mention):
                    yield FileTrack(path, partial(_json_events, location), SIZE_LIMIT, following=following)
            elif isinstance(location, OwnLogs):
                for log, document in zip(
                    (loaded.location, *summary.additions), (loaded.document, *loaded.additions), strict=True
                ):
                    if events_of := location.reader(document):
                        yield FileTrack(
                            log.path, partial(_json_events, JsonLines("", events_of)), SIZE_LIMIT, following=following
                        )
            elif place := self._place_of(summary, location):
                path, inside = place
                yield TextTrack(path, partial(_text_events, location), LONGEST_LINE, inside=inside, following=following)
