"""What every dialog does."""

from typing import TypeVar

from textual.screen import ModalScreen

from ..repaint import repaint_after_layouts

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    def action_close(self, result: T | None = None) -> None:
        if self.is_active:  # a double click asks more than once
            self.dismiss(result)

    def on_mount(self) -> None:
        repaint_after_layouts(self)

    def on_unmount(self) -> None:
        self.refresh()  # drops its painted lines, which Textual would keep for the last thousand widgets
