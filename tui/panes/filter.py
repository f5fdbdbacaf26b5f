"""The box under the tabs in which a filter is typed. Once it is closed, the header shows the filter."""

from collections.abc import Callable

from textual.widget import Widget

from ...core.session.scope import Scope
from ..widgets.text_box import TextBox
from ..widgets.tones import palette


class FilterBox(TextBox):
    def __init__(self, scope: Scope, changed: Callable[[], None], refocus: Callable[[], None]) -> None:
        """`refocus` gives the focus to the tab, when the pane that had it is gone."""
        super().__init__(
            placeholder="words  has:WORD  status:failed,waiting  project:NAME  -format:NAME  since:12h",
            select_on_focus=False,
            id="filter",
        )
        self.cursor_blink = False
        self.border_title = "Filter"
        self._scope, self._changed, self._refocus = scope, changed, refocus
        self._came_from: Widget | None = None

    def open(self) -> None:
        self._came_from = self.screen.focused
        self.value = self._scope.filter_text
        self.cursor_position = len(self.value)
        self.display = True
        self.screen.set_focus(self)

    def close(self) -> None:
        if self.has_focus:
            pane = self._came_from
            if pane in self.screen.focus_chain:
                self.screen.set_focus(pane)
            else:
                self._refocus()
        self.display = False

    def on_input_changed(self) -> None:
        if self.display and self.value != self._scope.filter_text:  # several keys in a row cost one pass over the runs
            self._scope.set_filter(self.value)
            self._changed()
        fault = self._scope.fault
        self.border_subtitle = palette(self.app).text([(fault, "bad")]) if fault else None

    on_input_submitted = close

    def on_blur(self) -> None:
        if self.screen.focused is not self and self.app.app_focus:
            self.display = False
