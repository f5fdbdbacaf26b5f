"""The base classes of the dialogs."""

from typing import TypeVar

from rich.segment import Segment
from textual.await_complete import AwaitComplete
from textual.geometry import Region
from textual.screen import ModalScreen

from ...view.text.highlight import highlighted
from ..terminal.repaint import repaint_after_layouts

T = TypeVar("T")


class ClosesOnce(ModalScreen[T]):
    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """A double click asks twice, and Textual would then close whichever screen is on top."""
        return super().dismiss(result) if self.is_active else AwaitComplete.nothing()

    def on_unmount(self) -> None:
        """Private caches would keep 16,000 pieces of its lines."""
        Segment._split_cells.cache_clear()
        for method in vars(Region).values():  # together they would slowly fill 2.4 MB
            if hasattr(method, "cache_clear"):
                method.cache_clear()
        highlighted.cache_clear()  # ours would keep the rows of a whole request


class Dialog(ClosesOnce[T], inherit_bindings=False):
    def action_close(self, result: T | None = None) -> None:
        self.dismiss(result)

    action_back = action_close

    def on_mount(self) -> None:
        repaint_after_layouts(self)
