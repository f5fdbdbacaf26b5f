"""The log of a run on a host, which reads its pages there."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...sources.logs.event_log import EventLog, Page, Position, made_safe
from .link import HostError
from .messages import AwaitLog, FindPhrase, Log, OpenLog, PassOver, ReadLog, Ref, Request

_AT_ONCE = 2_000  # lines in one answer


class _Quiet(NamedTuple):
    """A reading that found no events."""

    reading: ReadLog
    page: Page
    still_holds: Callable[[], bool]


class HostLog(EventLog):
    def __init__(
        self,
        call: Callable[[Request[Any]], Any],
        watch: Callable[[AwaitLog], Callable[[], bool]],
        ref: Ref,
        following: bool,
    ) -> None:
        """`call` and `watch` are a link's."""
        self.phrase = ""
        self._call, self._watch, self._ref, self._following = call, watch, ref, following
        self._quiet: _Quiet | None = None
        try:
            self.from_history = call(OpenLog(self._log))
        except HostError:  # each page will say why
            self.from_history = False

    @property
    def _log(self) -> Log:
        return Log(self._ref, self._following, self.phrase)

    def position_of_phrase(self) -> Position | None:
        try:
            return self._call(FindPhrase(self._log))
        except HostError:
            return None

    def before(self, position: Position | None, most: int) -> Page:
        pages = self._pages(position, -1, most)[::-1]
        return Page([event for page in pages for event in page.events], pages[0].start, *pages[-1][2:])

    def after(self, position: Position | None, most: int) -> Page:
        pages = self._pages(position, 1, most)
        return Page([event for page in pages for event in page.events], pages[0].start, *pages[-1][2:])

    def _pages(self, position: Position | None, step: int, most: int) -> list[Page]:
        """The nearest first."""
        pages = [self._page(position, step, min(most, _AT_ONCE))]
        while (most := most - _AT_ONCE) > 0 and len(pages[-1].events) >= _AT_ONCE:
            pages.append(self._page(pages[-1].end if step > 0 else pages[-1].start, step, min(most, _AT_ONCE)))
        return pages

    def _page(self, position: Position | None, step: int, most: int) -> Page:
        reading = ReadLog(self._log, None if position is None else dict(position), step, most)
        if (quiet := self._quiet) and quiet.reading == reading and quiet.still_holds():
            return quiet.page
        try:
            sent = self._call(reading)
        except HostError as error:
            return Page([], position or {}, position or {}, [str(error)])
        page = Page(list(map(made_safe, sent.events)), sent.start, sent.end, sent.troubles[:100])
        if self._following and not page.events:
            self._quiet = _Quiet(reading, page, self._watch(AwaitLog(reading, sent)))
        return page

    def past(self, position: Position, step: int, sought: str) -> Position:
        try:
            return self._call(PassOver(self._log, dict(position), step, sought))
        except HostError:
            return position
