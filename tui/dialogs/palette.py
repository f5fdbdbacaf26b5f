"""The command palette."""

from textual.command import CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from .base import ClosesOnce

_WIDTH = 64  # of a row, which is the palette's width in `later.tcss` without its borders and scrollbar


class Actions(Provider):
    """Offers the app's commands in the order of the help, on one line each, with the key on the right."""

    def _row(self, label: Content, key: str) -> Content:
        room = min(_WIDTH, self.app.size.width - 8) - label.cell_length
        return Content.assemble(label, f" {key}".rjust(room))

    async def discover(self) -> Hits:
        for label, key, run, _ in self.app.get_system_commands(self.screen):
            yield DiscoveryHit(self._row(Content(label), key), run, text=label)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for label, key, run, _ in self.app.get_system_commands(self.screen):
            if score := matcher.match(label):
                yield Hit(score, self._row(matcher.highlight(label), key), run, text=label)


class Palette(CommandPalette, ClosesOnce[None]):  # pyright: ignore[reportIncompatibleMethodOverride]
    """Closes only once. On a double click Textual's own palette closes twice, and takes the dashboard with it."""

    def _action_command_list(self, action: str) -> None:
        """Textual fails to page a list that has no room on the screen."""
        if self.query_one(CommandList).scrollable_content_region:
            super()._action_command_list(action)
