"""The pager for a run's events. Its rows are only a window on them, which moves as they scroll."""

import re
from collections.abc import Callable
from functools import partial

from ...core.domain.run import Event
from ...core.session.event_window import EventReader, Window
from ...view.logs.events import event_words, folded_event_rows, trouble_rows
from ...view.text.lines import Canvas, Row, Span, paragraph
from ...view.text.wrapping import pattern_of, starts_a_match
from ..jobs import Job
from .kit import WidgetKit
from .pager import Pager
from .rows import Build

_LOOK_EVERY = 0.2  # seconds
_AHEAD = 60  # rows beyond the view, within which the next page is read


def _matches(pattern: re.Pattern[str], event: Event) -> bool:
    return pattern.search(event_words(event)) is not None


class EventPager(Pager):
    """Here a match is known by its event's number, which outlasts the rows."""

    def __init__(self, kit: WidgetKit, reader: EventReader, when_empty: str, opens_at: str = "") -> None:
        """It `opens_at` the reader's phrase, which is given here as it is written, or else at the end."""
        super().__init__(kit)
        self._opens_at = opens_at
        self.window = Window()
        self._reader, self._when_empty = reader, when_empty
        self._following = True
        self._scrolls_by_itself = False  # as opposed to the user
        self._jumping, self._paging = Job(self), Job(self, holds_keys=False)

    def on_mount(self) -> None:
        if self._opens_at:
            self._jumping.ask(object(), self._reader.around_phrase, self._open_at_phrase)
        else:
            self.action_end(1)
        self.set_interval(_LOOK_EVERY, partial(self._read_on, polling=True))

    def on_unmount(self) -> None:
        self._reader.close()
        self.window = Window()

    def _open_at_phrase(self, window: Window | None) -> None:
        if window is None:
            self.action_end(1)
            return
        self.words, self._pattern = self._opens_at, pattern_of(self._opens_at)
        self._jump(window)
        if not self._go_within(partial(_matches, self._pattern), 1, 0):
            self._reveal(self._row_of(0))
        self.refresh_bindings()

    def _rows(self, canvas: Canvas) -> list[Row]:
        window = self.window
        rows = list(folded_event_rows(window.events, window.first, canvas))
        if not (rows or window.troubles):
            rows += paragraph(
                [], self._when_empty if window.at_start and window.at_end else "Reading…", canvas.width, "dim"
            )
        return [*rows, *trouble_rows(window.troubles if window.at_end else (), canvas)]

    def show(self, build: Build, *, anew: bool = False) -> None:
        self._scrolls_by_itself = True
        super().show(build, anew=anew)
        if self._following:
            self._scroll(len(self.rows))
        self._scrolls_by_itself = False

    def on_resize(self) -> None:
        if self._following:
            self.show(self._rows)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if not self._scrolls_by_itself:
            # A view that grows is pushed up, and that is no wish to follow.
            is_wanted = self._following or new_value > old_value
            self._following = is_wanted and self.window.at_end and self._rows_below() <= 0
            self._read_on()

    def _rows_below(self) -> int:
        return len(self.rows) - self.scroll_offset.y - self._rows_in_view()

    def _read_on(self, polling: bool = False) -> None:
        """Reads the page that the view is nearing, or else looks for new events."""
        window, reader = self.window, self._reader
        if self._paging.busy or self._jumping.busy or not window.pages:
            return
        near_the_end = self._rows_below() < _AHEAD
        if self._following and polling:
            read = reader.latest
        elif self.scroll_offset.y < _AHEAD and not window.at_start:
            read = reader.earlier
        elif near_the_end and (polling or not window.at_end):
            read = reader.later
        else:
            self.window = window._replace(at_end=window.at_end and near_the_end)  # more may come, unseen
            return
        self._paging.ask(window.pages, partial(read, window), partial(self._moved, window))

    def _moved(self, before: Window, window: Window) -> None:
        if before.pages is not self.window.pages:
            return
        self.window = window
        if (
            window._replace(pages=()) != before._replace(pages=())
            or window.events != before.events
            or not window.events
        ):
            self.show(self._rows)
        self.call_after_refresh(self._read_on)

    def _jump(self, window: Window, following: bool = False) -> None:
        self.window, self._following, self._found = window, following, None
        self.show(self._rows, anew=True)
        self.call_after_refresh(self._read_on)

    def action_end(self, step: int) -> None:
        self._jumping.ask(step, partial(self._reader.edge, step), partial(self._jump, following=step > 0))

    def action_first_row(self) -> None:
        self.action_end(-1)

    def action_last_row(self) -> None:
        self.action_end(1)

    def action_move_down(self) -> None:
        self.action_move(1)
        self._following |= self.window.at_end and self._rows_below() <= 0

    def part_in_view(self) -> str | None:
        return "what changed between its recorded versions" if self._reader.from_history else None

    def whereabouts(self) -> list[Span | None]:
        if self._following or not self.window.pages:
            return [("following", "good")]
        pages, percentage = self.window.pages, ""
        start, end = (self._reader.share_before(position) for position in (pages[0].start, pages[-1].end))
        if start is not None and end is not None:
            seen = min((self.scroll_offset.y + self._rows_in_view()) / max(len(self.rows), 1), 1)
            percentage = f"{int(100 * (start + (end - start) * seen))}%"
        return [(percentage, "dim"), (f"{self.kit.key_map.key_of('last_row')} follows", "dim")]

    def _first_step(self) -> int:
        """In a log the latest match is the one that is wanted, unless the user has gone to its start."""
        return 1 if self.window.at_start and self.scroll_offset.y == 0 and not self._following else -1

    def to_match(self, step: int) -> None:
        if self._pattern is None or self.job.status:
            return
        matches = partial(_matches, self._pattern)
        if not self._go_within(matches, step, self._start_of_search(step)):
            work = partial(self._reader.find, self.window, step, self.words, matches, self.job.report)
            self.job.ask(object(), work, partial(self._take_window, matches, step), label="searching")

    def _start_of_search(self, step: int) -> float:
        top = self.scroll_offset.y
        in_view = [
            piece.line.number for index in range(top, top + self._rows_in_view()) if (piece := self._piece_at(index))
        ]
        if self._found is not None and self._found in in_view:
            return self._found + step
        return in_view[::step][0] if in_view else -step * float("inf")

    def _go_within(self, matches: Callable[[Event], bool], step: int, start: float) -> bool:
        """Goes to the nearest match in the window, if it has one."""
        events = list(enumerate(self.window.events, self.window.first))[::step]
        found = next((number for number, event in events if step * (number - start) >= 0 and matches(event)), None)
        if found is None or self._pattern is None:
            return False
        self._found, rows = found, range(self._row_of(found), len(self.rows))
        self._say("found")
        self._reveal(next((index for index in rows if starts_a_match(self.rows[index], self._pattern)), rows.start))
        self._following = False
        return True

    def _take_window(self, matches: Callable[[Event], bool], step: int, window: Window | None) -> None:
        if window is None:
            self._say("no match", found=False)
        else:
            self._jumping.cancel()
            self._jump(window)
            self._go_within(matches, step, -step * float("inf"))

    def _is_found(self, index: int) -> bool:
        return (piece := self._piece_at(index)) is not None and piece.line.number == self._found
