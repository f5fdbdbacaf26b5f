"""Details and help: a page of rows over the dashboard."""

from typing import Any

from textual import events
from textual.app import ComposeResult

from ...view.runs.sheets import Sheet
from ..keys.bindings import bindings_at
from ..widgets.footer import Footer
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .base import Dialog


class SheetDialog(Dialog[Any]):
    BINDINGS = bindings_at("sheet")

    def __init__(self, kit: WidgetKit, sheet: Sheet) -> None:
        super().__init__(classes="dialog")
        self._key_map, self._sheet = kit.key_map, sheet
        self.rows = Rows(kit)

    def compose(self) -> ComposeResult:
        yield self.rows
        yield Footer(self._key_map)

    def on_mount(self) -> None:
        self.rows.entitle([(self._sheet.title[:200], "bold")])
        self.rows.show(self._sheet.rows)
        self.set_interval(1, self.rows.tick)

    def on_unmount(self) -> None:
        """Its rows may hold every run, which must not wait for the garbage collector."""
        self._sheet = Sheet("", lambda _: ())

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()
