"""The command palette."""

from textual.command import CommandPalette

from .base import ClosesOnce


class Palette(CommandPalette, ClosesOnce[None]):  # pyright: ignore[reportIncompatibleMethodOverride]
    """Closes only once. On a double click Textual's own palette closes twice, and takes the dashboard with it."""
