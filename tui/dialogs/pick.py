"""Picks one row, and returns its subject."""

from textual.binding import Binding

from .sheet import SheetDialog


class PickDialog(SheetDialog):
    BINDINGS = [Binding("enter", "pick", "pick")]

    def action_pick(self) -> None:
        self.action_close(self.rows.subject)

    def on_rows_opened(self) -> None:
        self.action_pick()
