"""The box under the run list in which a filter is typed."""

from textual.widgets import Input

from .run_list import RunList


class FilterBox(Input):
    def __init__(self, runs: RunList) -> None:
        super().__init__(
            placeholder="words  has:WORD  status:failed,waiting  project:NAME  -format:NAME  since:12h",
            select_on_focus=False,
        )
        self.cursor_blink = False
        self.border_title = "Filter"
        self._runs = runs

    def open(self) -> None:
        self.display = self.can_focus = True
        self.screen.set_focus(self)

    def close(self) -> None:
        self.value = ""
        self._runs.set_filter("")
        self.screen.set_focus(self._runs)
        self.display = False

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.value != self._runs.filter_text:  # several keys in a row cost one pass over the runs
            self._runs.set_filter(self.value)

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self._runs)
        self.display, self.can_focus = bool(self.value), False  # Tab goes on to the panes

    def on_click(self) -> None:
        self.open()
