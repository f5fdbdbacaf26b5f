"""A dialog in which the user picks one row. It closes with that row's subject."""

from ..keys.bindings import bindings_at
from .sheet import SheetDialog


class PickDialog(SheetDialog):
    BINDINGS = bindings_at("sheet", "picker")

    def action_pick(self) -> None:
        self.action_close(self.rows.subject)

    def on_rows_opened(self) -> None:
        self.action_pick()


class LivePickDialog(PickDialog):
    """Its rows are made anew each second, since runs come and go while it is open."""

    def on_mount(self) -> None:
        self.set_interval(1, lambda: self.rows.show(self._sheet.rows))
