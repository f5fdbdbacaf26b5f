"""A run's events, a page at a time: its tracks merged in order of time. It reads the disk."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...domain.contents import first_hit, text_of_event
from ...domain.run import Event
from ...system import disk
from ...system.faults import explain
from ...system.files import UnreadableError
from ...system.sieve import Sieve
from ...text import cut, short_path, visible, without_colours
from .finding import anchor_at, find_in_tracks
from .tracks import LONGEST_LINE, Anchor, Entry, Stretch, TextTrack, Track

Position = Mapping[str, Anchor]  # a place between two events: an anchor in each track, by its name


class Page(NamedTuple):
    events: list[Event]  # the earliest first. Their text is safe, apart from its line breaks
    start: Position
    end: Position
    troubles: list[str]  # why some tracks could not be read


def notice(text: str) -> Event:
    """An event that is runhud's own word."""
    return Event(None, None, "notice", visible(text))


def made_safe(event: Event) -> Event:
    """Returns an event whose texts are each one line, of a bounded length, that a terminal will only draw."""

    def line(text: str) -> str:
        return visible(cut(without_colours(text).expandtabs(4), 2 * LONGEST_LINE))

    text = "\n".join(map(line, cut(event.text, 2 * LONGEST_LINE).replace("\r\n", "\n").rstrip("\n").split("\n")))
    return Event(event.at, line(event.agent) if event.agent else None, line(event.kind), text)


def _timed(name: str, stretch: Stretch) -> Iterator[tuple[float, str, Entry]]:
    """Yields each entry with the time to sort it by, and its track's name.

    One with no time, such as a line of a traceback, stays behind the one before it.
    """
    latest = stretch.since
    for entry in stretch.entries:
        latest = max(latest, entry.events[0].at or latest)
        yield latest, name, entry


class EventLog:
    """Make a new one when the run changes, since it may name other logs. A position holds in the new one too."""

    def __init__(self, own_tracks: Callable[[], Iterable[Track]], recorded_track: Callable[[], Track]) -> None:
        """The recorded track is for a run that has none of its own. It may raise UnreadableError."""
        self._troubles: list[str] = []
        self.phrase = ""  # an event that has it only in a part that is left out is given the words around it
        self._tracks: list[Track] = []
        try:
            self._tracks += own_tracks()
        except Exception as error:  # whatever its format raised
            self._troubles.append(f"its events {explain(error)}")
        self.from_history = not self._tracks
        if self.from_history:
            try:
                self._tracks.append(recorded_track())
            except UnreadableError as error:
                self._troubles.append(str(error))

    def _read(self, read: Callable[[Track], Stretch]) -> tuple[dict[str, Stretch], list[tuple[str, Entry]], list[str]]:
        """Reads every track. Returns each one's stretch, all entries in order of time, and what could not be read."""
        stretches, troubles = {}, list(self._troubles)
        for track in self._tracks:
            try:
                stretches[track.name] = disk.run(partial(read, track))
            except UnreadableError as error:
                troubles.append(f"{cut(short_path(track.name), 500)} is not shown: {error}")
        merged = heapq.merge(*(_timed(*item) for item in stretches.items()), key=lambda timed: timed[0])
        return stretches, [(name, entry) for _, name, entry in merged], troubles

    def _shown(self, event: Event) -> Event:
        shown = made_safe(event)
        hit = first_hit(self.phrase, [text_of_event(event)]) if self.phrase else None
        if hit and self.phrase not in shown.text.casefold():
            return shown._replace(text=f"{shown.text}\nfound in it: {visible(hit)}")
        return shown

    def position_of_phrase(self) -> Position | None:
        """The place before the line in which a search finds its `phrase`. None if there is no such line."""
        if self.from_history or not (found := disk.run(lambda: find_in_tracks(self._tracks, Sieve(self.phrase)))):
            return None
        position, moment = {found.track.name: found.entry.start}, found.entry.events[0].at or 0
        for track in self._tracks:
            if track is not found.track:
                with suppress(UnreadableError):
                    position[track.name] = disk.run(partial(anchor_at, track, moment))
        return position

    def before(self, position: Position | None, most: int) -> Page:
        """Returns the events of at most `most` lines before a position. With no position, the last ones."""
        position = position or {}
        stretches, entries, troubles = self._read(lambda track: track.before(position.get(track.name), most))
        surplus = max(len(entries) - most, 0)
        start = {name: stretch.start for name, stretch in stretches.items()}
        start |= {name: entry.end for name, entry in entries[:surplus]}
        end = {name: stretch.end for name, stretch in stretches.items()}
        events = [self._shown(event) for _, entry in entries[surplus:] for event in entry.events]
        return Page(events, {**position, **start}, {**position, **end}, troubles)

    def after(self, position: Position | None, most: int) -> Page:
        """Returns the events of at most `most` lines after a position. With no position, the first ones."""
        names = {track.name for track in self._tracks}  # the run may no longer name a log that the position is in
        position = {name: anchor for name, anchor in (position or {}).items() if name in names}
        stretches, entries, troubles = self._read(lambda track: track.after(position.get(track.name), most))
        start = {name: stretch.start for name, stretch in stretches.items()}
        end = {name: stretch.end for name, stretch in stretches.items()}
        end |= {name: entry.start for name, entry in reversed(entries[most:])}
        events = [self._shown(event) for _, entry in entries[:most] for event in entry.events]
        return Page(events, {**position, **start}, {**position, **end}, troubles)

    def past(self, position: Position, step: int, sought: str) -> Position:
        """Returns a position beyond some events that cannot hold the `sought` text. A negative step goes back.

        Only a single plain log can be passed over so. For any other, the position stays as it is.
        """
        track, *others = self._tracks or [None]
        if isinstance(track, TextTrack) and not others and track.name in position:
            with suppress(UnreadableError):
                words = re.findall(r"\w+", sought.casefold())
                return {**position, track.name: disk.run(partial(track.past, position[track.name], step, words))}
        return position
