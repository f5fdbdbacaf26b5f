"""Picks one row, and returns its subject."""

from .sheet import SheetDialog


class PickDialog(SheetDialog):
    PLACES = ("sheet", "picker")

    def action_pick(self) -> None:
        self.action_close(self.rows.subject)

    def on_rows_opened(self) -> None:
        self.action_pick()
