"""The list behind every pane. It draws only the rows in view, and repaints only those that changed.

A DataTable builds every row, which takes 11 s for 100,000.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partialmethod
from itertools import accumulate
from typing import Any

from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.geometry import Offset, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from ...view.text.columns import Headed
from ...view.text.lines import Canvas, Line, Row, position_in
from ...view.text.wrapping import FoldedText
from ..keys.bindings import bindings_at
from .kit import WidgetKit
from .tones import palette

Build = Callable[[Canvas], Sequence[Row]]

SHORT = 30  # a terminal with fewer rows gets the compact layout
_MARGINS = 2  # the cursor's column and the scrollbar's


class Rows(ScrollView, can_focus=True, inherit_bindings=False):
    """A scrolling pane of rows. Its cursor stays on a row's key when rows move; with no keyed rows it has none."""

    ALLOW_SELECT = False  # `selection.py` does the selecting
    BINDINGS = bindings_at("list")

    class Moved(Message):
        """The cursor has moved to another row."""

        def __init__(self, rows: "Rows") -> None:
            super().__init__()
            self.rows = rows

    class Rebuilt(Message):
        """The number of rows has changed, for example because they were wrapped to a new width."""

    class Opened(Message):
        """A row was double-clicked."""

    def __init__(self, kit: WidgetKit, title: str = "", *, id: str | None = None, leads: bool = False) -> None:
        """A list that `leads` decides what other panes show, so its cursor stays visible without the focus."""
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()
        self.follows_first = leads  # the cursor stays on the first row until the user moves it
        self.frozen_at: float | None = None
        self.clock_ahead: float = 0  # that of its run, if it shows just one
        self.key: Hashable = None
        self.pinned = 0  # the first rows, which have no keys, and stay in view as the others scroll
        self.selected: Selection | None = None  # text, by cell and row number, with both of its ends
        self.kit, self._leads = kit, leads
        self._build: Build = lambda _: ()
        self._cursor: int | None = None
        self._width, self._height = 0, 1
        self._drawn: dict[int, tuple[object, Strip]] = {}  # by row number
        self._titles: tuple[Line, Line] = ([(title, "")], ())
        self.border_title = title or None

    @property
    def subject(self) -> Any:
        return None if self._cursor is None else self.rows[self._cursor].subject

    def _now(self) -> float:
        return self.frozen_at or self.kit.clock() + self.clock_ahead

    def _measure(self) -> int:
        outer = self.parent.size.width - 2 if isinstance(self.parent, Widget) else 0  # while it is hidden
        return max((self.size.width or max(outer, 0) or 62) - _MARGINS, 4)

    def _rows_in_view(self) -> int:
        """The last known height. A key can arrive before a tab that was hidden has been laid out again."""
        self._height = self.size.height or self._height
        return self._height

    def entitle(self, title: Line, subtitle: Line = ()) -> None:
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self._paint_titles()

    def _paint_titles(self) -> None:
        gap: Line = [] if self.styles.border_left[0] else [(" ", "")]  # Textual leaves one only beside a corner
        self.border_title, self.border_subtitle = (
            palette(self.app).text([*gap, *line, *gap]) if any(text for text, _ in line) else None
            for line in self._titles
        )

    def show(self, build: Build, *, anew: bool = False) -> None:
        """Shows the rows that `build` makes. The cursor and the scroll position are kept, unless `anew` is set."""
        self._build, self._width = build, self._measure()
        self.rows = build(self.kit.canvas(self._width, self._now(), short=self.app.size.height < SHORT))
        self.pinned = self.rows.pinned if isinstance(self.rows, Headed) else 0
        self.virtual_size = Size(0, len(self.rows))
        if anew:
            self.select_text(None)
        was, top = self._cursor, self.scroll_offset.y
        if anew or self.follows_first or was is None:
            self._put_cursor(self._seek(0, 1))
            if anew or (self.follows_first and was != self._cursor):
                self._scroll(0)
        else:
            found, nearest = self.position(self.key), min(was, len(self.rows) - 1)
            self._put_cursor(found if found is not None else self._nearest(nearest, 1))
            if self._cursor is not None and self._in_view(was) and not self._in_view(self._cursor):
                self._scroll(top + self._cursor - was)
        self.tick()

    def position(self, key: Hashable) -> int | None:
        rows, cursor = self.rows, self._cursor
        if key is None:
            return None
        if cursor is not None and cursor < len(rows) and rows[cursor].key == key:
            return cursor
        return position_in(rows, key)

    def select(self, key: Hashable) -> None:
        self._go(self.position(key))

    def _seek(self, start: int, step: int) -> int | None:
        """The first row that can be selected, going down (1) or up (-1) from `start`."""
        if isinstance(self.rows, FoldedText):  # it has none, and to look would make every row
            return None
        indices = range(start, len(self.rows) if step > 0 else -1, step) if 0 <= start < len(self.rows) else ()
        return next((index for index in indices if self.rows[index].key is not None), None)

    def _nearest(self, index: int, step: int) -> int | None:
        found = self._seek(index, step)
        return self._seek(index, -step) if found is None else found

    def _in_view(self, index: int) -> bool:
        return self.pinned <= index - self.scroll_offset.y < self._rows_in_view()

    def _index_at(self, y: int) -> int:
        return y if y < self.pinned else y + self.scroll_offset.y

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)

    def _put_cursor(self, index: int | None) -> None:
        self._cursor, key = index, None if index is None else self.rows[index].key
        if key != self.key:
            self.key = key
            self.post_message(self.Moved(self))

    def _go(self, index: int | None) -> None:
        if index is None:
            return
        self.follows_first, was = False, self._cursor
        self._put_cursor(index)
        # The unkeyed rows that belong to the selected one come into view too, as far as there is room.
        before, after, height = self._seek(index - 1, -1), self._seek(index + 1, 1), self._rows_in_view()
        last = (len(self.rows) if after is None else after) - 1
        first = max(0 if before is None else index - self.pinned, index - height + 1)
        self._scroll(min(max(self.scroll_offset.y, last - height + 1), first))
        self._repaint(row for row in (was, index) if row is not None)

    def action_move(self, step: int) -> None:
        self.follows_first = False
        target = None if self._cursor is None else self._seek(self._cursor + step, step)
        if target is None:
            self._scroll(self.scroll_offset.y + step)
        self._go(target)

    def action_page(self, step: int) -> None:
        distance = step * max(self._rows_in_view() - self.pinned - 1, 1)
        self._scroll(self.scroll_offset.y + distance)
        if self._cursor is not None:
            self._go(self._nearest(min(max(self._cursor + distance, 0), len(self.rows) - 1), step))

    def action_end(self, step: int) -> None:
        edge = len(self.rows) - 1 if step > 0 else 0
        self._scroll(edge)
        self._go(self._seek(edge, -step))

    action_move_down = partialmethod(action_move, 1)
    action_move_up = partialmethod(action_move, -1)
    action_first_row = partialmethod(action_end, -1)
    action_last_row = partialmethod(action_end, 1)

    def action_page_down(self) -> None:
        self.action_page(1)

    def action_page_up(self) -> None:
        self.action_page(-1)

    def on_click(self, event: events.Click) -> None:
        if not self.selected and (offset := event.get_content_offset(self)) is not None:
            self._go(self._seek(self._index_at(offset.y), -1))
            if event.chain == 2 and self._cursor is not None:
                self.post_message(self.Opened())

    def cell_at(self, pointer: Offset) -> Offset:
        """The column and the row number that are nearest to a point on the screen."""
        region = self.content_region
        return (pointer - region.offset).clamp(*region.size) + self.scroll_offset

    def select_text(self, selection: Selection | None) -> None:
        if selection != self.selected:
            self.selected = selection
            self.refresh()

    def _split_at_selection(self, index: int, strip: Strip) -> Sequence[Strip]:
        """The parts of a row before, in and after the selection, or nothing. The cursor's column is never in it."""
        span = self.selected.get_span(index) if self.selected and index < len(self.rows) else None
        if span is None:
            return ()
        start, last = span
        edges = list(accumulate(map(cell_len, strip.text)))  # a cut within a wide character would erase it
        start = max((edge for edge in edges if edge <= start), default=1)
        end = min((edge for edge in edges if edge >= max(last + 1, start) and last >= 0), default=strip.cell_length)
        return strip.crop(0, start), strip.crop(start, end), strip.crop(end)

    def selected_text(self) -> str:
        """The selected text as it is drawn, so with its control characters made visible."""
        first, last = self.selected or (None, None)
        if first is None or last is None:
            return ""
        lines = []
        for index in range(first.y, last.y + 1):
            if parts := self._split_at_selection(index, self._strip(index)):
                lines.append(parts[1].text.rstrip())
        return "\n".join(lines)

    def on_resize(self) -> None:
        self._paint_titles()
        if self._measure() != self._width:
            before = len(self.rows)
            self.show(self._build)
            if len(self.rows) != before:
                self.post_message(self.Rebuilt())

    def on_show(self) -> None:
        self.on_resize()

    def on_hide(self) -> None:
        self._styles_cache.clear()  # Textual would keep its painted lines, which came to 4 MB for all the panes

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._paint_titles())

    def on_unmount(self) -> None:
        # Or Textual would keep every closed dialog in memory.
        self.app.theme_changed_signal.unsubscribe(self)
        # A closed dialog waits for the garbage collector, and its rows and painted lines may be megabytes.
        self.rows, self._build, self._cursor, self._drawn = (), lambda _: (), None, {}
        self.refresh()

    def _line_at(self, index: int, now: float) -> Line:
        return self.rows[index].draw(now)

    def _look(self, index: int, now: float) -> tuple[Line, bool, bool, int]:
        """All that decides how a row is painted: its line, whether it is selected and focused, and the width."""
        line = self._line_at(index, now) if index < len(self.rows) else ()
        selected = index == self._cursor and (self.has_focus or self._leads)
        return line, selected, selected and self.has_focus, self._width

    def tick(self) -> None:
        in_view = list(map(self._index_at, range(self.size.height)))
        self._drawn = {index: self._drawn[index] for index in in_view if index in self._drawn}
        self._repaint(in_view)

    def _repaint(self, indices: Iterable[int]) -> None:
        """Repaints those of these rows that look different now."""
        now, top = self._now(), self.scroll_offset.y
        for index in indices:
            if index not in self._drawn or self._drawn[index][0] != self._look(index, now):
                self.refresh_line(top + index if index < self.pinned else index)

    def render_line(self, y: int) -> Strip:
        index = self._index_at(y)
        strip = self._strip(index)
        if parts := self._split_at_selection(index, strip):
            before, selected, after = parts
            return Strip.join([before, selected.apply_style(Style(reverse=True)), after])
        return strip

    def _strip(self, index: int) -> Strip:
        look = line, selected, focused, width = self._look(index, self._now())
        if index not in self._drawn or self._drawn[index][0] != look:
            colours, base = palette(self.app), self.rich_style
            if selected:
                base += colours.cursor if focused else colours.resting_cursor
            marker = "▌" if focused else "▏" if selected else " "
            self._drawn[index] = look, colours.strip([(marker, "busy"), *line], width + 1, base)
        return self._drawn[index][1]
