"""The App, which only puts the dashboard on a terminal."""

import sys
from collections.abc import Iterable
from functools import partial

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen
from textual.theme import ThemeProvider
from textual.widget import MountError

from ..core.session.live import Session
from .dashboard import TABS, Dashboard
from .dialogs.palette import Palette
from .keyboard import Keyboard
from .terminal import Terminal
from .timer import Timer


class RunhudApp(App[None]):
    TITLE = "runhud"
    CSS_PATH = "app.tcss"
    BINDINGS = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self,
        session: Session,
        *,
        read_only: bool = False,
        badge: str = "",
        timer: Timer | None = None,
    ) -> None:
        super().__init__()
        self.crash: BaseException | None = None
        self.theme = session.setup.config.theme
        self.animation_level = "none"
        self.keyboard = Keyboard(self, timer or Timer())
        self._terminal = Terminal(self)
        self._dashboard = partial(Dashboard, session, self._terminal, read_only, badge)
        session.monitor.recall()

    def get_default_screen(self) -> Screen:
        return self._dashboard()

    async def on_event(self, event: events.Event) -> None:
        if not self.keyboard.holds_back(event):
            await super().on_event(event)

    def simulate_key(self, key: str) -> None:
        self.keyboard.click(key)

    def action_command_palette(self) -> None:
        if not any(isinstance(screen, Palette) for screen in self.screen_stack):
            self.push_screen(Palette())

    def search_themes(self) -> None:
        self.push_screen(Palette([ThemeProvider], placeholder="Search for themes…"))

    def on_unmount(self) -> None:
        self._terminal.restore()

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        """The palette offers every key that works where it was opened."""
        if isinstance(screen, Dashboard):
            for index, name in enumerate(TABS):
                yield SystemCommand(f"Go to {name}", f"Key: {index + 1}", partial(screen.action_tab, index))
        for node, binding, enabled, _ in screen.active_bindings.values():
            if enabled and binding.tooltip and node is not self:
                key = self.get_key_display(binding)
                yield SystemCommand(binding.tooltip, f"Key: {key}", partial(self.run_action, binding.action, node))
        yield SystemCommand("Theme", "Change the colours until runhud quits", self.action_change_theme)

    def _handle_exception(self, error: Exception) -> None:
        # Tabs and panes are mounted late, and Textual refuses a mount once quitting has begun.
        if not (self._exit and isinstance(error, MountError)):
            super()._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual would print every frame's locals, which may hold a document's text.
        self.crash = sys.exception() or self._exception
        self._close_messages_no_wait()
