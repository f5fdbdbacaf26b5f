"""Turns what a format says of a run's events into tracks that can be read, within the folders where runhud may read."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from .. import formats
from ..domain.changes import changes
from ..domain.run import Event, Run
from ..domain.summary import Summary
from ..formats.events import JsonLines, Listed, OwnLogs, TextLog
from ..history.database import DatabaseError
from ..history.versions import History
from ..ingest.lines import Line
from ..ingest.loading import Loaded
from ..ingest.tracks import FileTrack, ListTrack, TextTrack, Track
from ..system.files import UnreadableError, open_inside
from ..system.json_values import SIZE_LIMIT, WINDOW, parse
from ..text import without_colours
from .setup import Setup

LONGEST_LINE = 8_192  # bytes of a text log's line that are shown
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


def _streams(summary: Summary, mention: str, watched: Sequence[str]) -> list[str]:
    own = {source.path for source in (*(version.source for version in summary.versions), *summary.additions)}
    beside = set()
    for folder in {os.path.dirname(path) for path in own}:
        with suppress(OSError):
            beside.update(
                os.path.join(folder, name) for name in os.listdir(folder) if name.lower().endswith(_LOG_SUFFIXES)
            )
    # A stream need not have such a name if it is the run's own file, and holds more than one value.
    streams = {version.source.path for version in summary.versions if version.source.position} | (own & beside)
    return sorted(streams | {path for path in beside - own if _mentions(path, mention, watched)})


def tracks_of(summary: Summary, loaded: Loaded, setup: Setup, following: bool) -> Iterator[Track]:
    watched = [os.path.realpath(path) for path in setup.paths]
    for source in formats.named(summary.key.format).events(loaded.run, loaded.document, loaded.source):
        if isinstance(source, Listed):
            groups: dict[float, list[Event]] = {}
            for number, event in source.events:
                groups.setdefault(number // 1, []).append(event)
            numbers = sorted(groups)
            yield ListTrack("its document", numbers, [groups[number] for number in numbers].__getitem__)
        elif isinstance(source, JsonLines):
            for path in _streams(summary, source.mention, watched):
                yield FileTrack(path, partial(_json_events, source), SIZE_LIMIT, following=following)
        elif isinstance(source, OwnLogs):
            for log, document in zip(
                (loaded.source, *summary.additions), (loaded.document, *loaded.additions), strict=True
            ):
                if events_of := source.reader(document):
                    yield FileTrack(
                        log.path, partial(_json_events, JsonLines("", events_of)), SIZE_LIMIT, following=following
                    )
        else:
            path, inside = source.path, watched
            if source.in_project:
                if not (project := setup.commands.project_folder(summary)):
                    continue
                inside = [os.path.join(os.path.realpath(project), source.in_project)]
                if not os.path.lexists(path := os.path.join(inside[0], path)):
                    continue
            yield TextTrack(path, partial(_text_events, source), LONGEST_LINE, inside=inside, following=following)


def change_events(before: Run | None, after: Run, at: float) -> list[Event]:
    texts = changes(before, after) if before else [f"first seen: {after.status}"]
    return [Event(at, None, "change", text) for text in texts]


def history_track(summary: Summary, history: History, is_wanted: Callable[[], bool]) -> Track:
    """What changed between the run's recorded versions. Raises UnreadableError, as its track does.

    Each version is a whole run, so a page of a large one takes seconds. It stops as soon as that is no longer wanted.
    """

    @lru_cache(4)
    def run_at(index: int) -> Run:
        return history.load(versions[index].id).run

    def events_at(index: int) -> list[Event]:
        if not is_wanted():
            raise UnreadableError("it is no longer wanted")
        try:
            return change_events(run_at(index - 1) if index else None, run_at(index), versions[index].at)
        except DatabaseError as error:
            raise UnreadableError(str(error)) from error

    try:
        versions = history.versions(summary.key)
    except DatabaseError as error:
        raise UnreadableError(str(error)) from error
    return ListTrack(str(history.database.path), [version.id for version in versions], events_at)
