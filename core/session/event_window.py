"""Holds a few hundred of a run's events, and moves through the rest a page at a time. It reads the disk.

Pages are anchored to bytes, so nothing here takes longer or needs more memory on a longer log, except a search.
"""

import threading
import time
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ..domain.run import Event
from ..domain.summary import Summary
from ..sources.base import Loaded
from ..sources.logs.event_log import EventLog, Page, Position
from ..store.store import Store
from ..system.files import UnreadableError
from .inspection import Inspection

_PAGE = 200  # lines
_SWEEP = 2_000  # lines at a time, when going through a whole log
_KEPT = 5  # pages
_RECORDED_WITHIN = 5  # seconds after a change, for which history is asked again

TellShare = Callable[[float], None]  # is told how much is done, from 0 to 1. It raises to end the work


class Window(NamedTuple):
    pages: tuple[Page, ...] = ()
    first: int = 0  # the number of its first event. An event keeps its number as the window moves
    at_start: bool = False
    at_end: bool = False
    troubles: tuple[str, ...] = ()

    @property
    def events(self) -> list[Event]:
        return [event for page in self.pages for event in page.events]


def _depth(position: Position) -> float:
    """A number that rises from the first event to the last: the bytes before this position."""
    return sum(anchor.offset for anchor in position.values() if anchor.inode)


def _joined(*pages: Page) -> tuple[Page, ...]:
    """Small pages are merged, or a log that grows by single lines would leave few events in the window."""
    joined: list[Page] = []
    for page in pages:
        if joined and len(joined[-1].events) + len(page.events) <= _PAGE:
            joined[-1] = Page([*joined[-1].events, *page.events], joined[-1].start, page.end, page.troubles)
        else:
            joined.append(page)
    return tuple(joined)


class EventReader:
    """Reads the events of one run, or of one of its agents, as the run goes on changing."""

    def __init__(self, store: Store, inspection: Inspection, agent: str | None = None, phrase: str = "") -> None:
        """An event that has the `phrase` shows it, even if it lies in a part that the log leaves out."""
        self._phrase = phrase
        self._store, self._summary, self._agent = store, inspection.summary, agent
        self._offered: Inspection | None = inspection
        self._next: Summary | None = inspection.summary  # the version for the next read, if one was offered
        self._closed = threading.Event()
        self._log: EventLog | None = None
        self._changed_at = time.monotonic()
        self._end: Position = {}  # of all events, when that was last seen

    @property
    def from_history(self) -> bool:
        log = self._log
        return log is not None and log.from_history

    def offer(self, inspection: Inspection) -> None:
        """Spares the next read the loading of a run that may have changed again, and so be in memory twice."""
        self._offered, self._next = inspection, inspection.summary

    def close(self) -> None:
        """Lets go of the run, which may be megabytes. A read in progress may be cut short."""
        self._closed.set()
        self._offered = self._log = None

    def _loaded(self, summary: Summary) -> Loaded:
        offered = self._offered
        if offered and offered.loaded and offered.summary is summary:
            return offered.loaded
        self._offered = None
        return self._store.load(summary)

    def _current(self) -> EventLog:
        """Returns the log of the run's latest version. Raises UnreadableError if the run has never been read."""
        store, log = self._store, self._log
        summary, self._next = self._next or store.snapshot().runs.get(self._summary.key, self._summary), None
        changed = summary is not self._summary
        if changed:
            self._changed_at = time.monotonic()
        recording = self.from_history and time.monotonic() - self._changed_at < _RECORDED_WITHIN
        if log is None or changed or recording:
            try:
                loaded = self._loaded(summary)
                closed = self._closed  # a log that held `self` would keep the offer until the garbage collector came
                log = store.events(summary, loaded, following=True, is_wanted=lambda: not closed.is_set())
                log.phrase, self._log, self._summary = self._phrase, log, summary
            except UnreadableError:  # it is being rewritten
                if log is None:
                    raise
        return log

    def _read(self, position: Position | None, step: int, most: int = _PAGE) -> tuple[Page, bool]:
        """Returns the next page in a direction, and whether it is the last one there."""
        try:
            log = self._current()
        except UnreadableError as error:
            return Page([], position or {}, position or {}, [f"its file cannot be read: {error}"]), True
        page = (log.after if step > 0 else log.before)(position, most)
        is_last = len(page.events) < most
        if (step > 0 and is_last) or (step < 0 and position is None):
            self._end = page.end
        if self._agent is not None:
            page = page._replace(events=[event for event in page.events if event.agent == self._agent])
        return page, is_last

    def share_before(self, position: Position) -> float | None:
        """How far into the logs a position is, from 0 to 1. Events that are in no file have no such measure."""
        return min(_depth(position) / total, 1) if (total := _depth(self._end)) else None

    def edge(self, step: int, most: int = _PAGE) -> Window:
        """The last events, or with a negative step the first."""
        page, is_all = self._read(None, -step, most)
        return Window((page,), 0, is_all or step < 0, is_all or step > 0, tuple(page.troubles))

    def around_phrase(self) -> Window | None:
        """A window whose event 0 is on the first line that has the phrase. None if the log does not have it."""
        try:
            position = self._current().position_of_phrase()
        except UnreadableError:
            return None
        if position is None:
            return None
        page, is_last = self._read(position, 1)
        return self.earlier(Window((page,), at_end=is_last))

    def earlier(self, window: Window) -> Window:
        page, is_last = self._read(window.pages[0].start, -1)
        pages = _joined(page, *window.pages)
        at_end = window.at_end and len(pages) <= _KEPT
        return Window(pages[:_KEPT], window.first - len(page.events), is_last, at_end, tuple(page.troubles))

    def later(self, window: Window) -> Window:
        page, is_last = self._read(window.pages[-1].end, 1)
        if _depth(page.start) < _depth(window.pages[-1].end):  # a log has started over, or given way to another
            return self.edge(1)
        pages = _joined(*window.pages, page)
        dropped = sum(len(page.events) for page in pages[:-_KEPT])
        at_start = window.at_start and len(pages) <= _KEPT
        return Window(pages[-_KEPT:], window.first + dropped, at_start, is_last, tuple(page.troubles))

    def latest(self, window: Window, most: int = _PAGE) -> Window:
        """Adds what is new. If that is more than a page, it skips to the end."""
        later = self.later(window) if window.pages and window.pages[-1].end else None
        return later if later and later.at_end else self.edge(1, most)

    def _pages(self, position: Position | None, step: int, most: int = _SWEEP, sought: str = "") -> Iterator[Page]:
        """A page whose events cannot hold what is `sought` may come without them."""
        is_last = False
        while not is_last:
            log = self._log
            far = log.past(position, step, sought) if sought and position and log else position
            if position and far and far != position:
                page = Page([], position, far, []) if step > 0 else Page([], far, position, [])
            else:
                page, is_last = self._read(position, step, most)
            position = page.end if step > 0 else page.start
            yield page

    def everything(self, tell: TellShare) -> Iterator[Event]:
        for page in self._pages(None, 1):
            tell(self.share_before(page.end) or 0)
            yield from page.events

    def find(
        self, window: Window, step: int, sought: str, matches: Callable[[Event], bool], tell: TellShare
    ) -> Window | None:
        """A window on the nearest match beyond this one, in a direction. At the edge it goes on from the other edge."""
        done, onward, around = 0.0, iter(()), self._pages(None, step, sought=sought)
        if window.pages:
            start, end = window.pages[0].start, window.pages[-1].end
            onward = self._pages(end if step > 0 else start, step, sought=sought)
            around = _up_to(around, end if step > 0 else start, step)
        for page in chain(onward, around):
            done += _depth(page.end) - _depth(page.start)
            tell(done / max(_depth(self._end), done, 1))
            if any(map(matches, page.events)):
                small = self._pages(page.start if step > 0 else page.end, step, _PAGE)
                near = islice(small, _SWEEP // _PAGE + 1)
                if found := next((one for one in near if any(map(matches, one.events))), None):
                    return Window((found,), troubles=tuple(found.troubles))
        return None


def _up_to(pages: Iterator[Page], limit: Position, step: int) -> Iterator[Page]:
    """The pages up to the one that passes a position."""
    for page in pages:
        yield page
        if step * (_depth(page.end if step > 0 else page.start) - _depth(limit)) > 0:
            return
