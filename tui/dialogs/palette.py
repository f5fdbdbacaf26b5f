"""The command palette."""

from textual.command import CommandPalette

from .base import ClosesOnce


class Palette(CommandPalette, ClosesOnce[None]):  # pyright: ignore[reportIncompatibleMethodOverride]
    """Textual's own closes again on the second half of a double click, and takes the dashboard with it."""
