"""The App, which only puts the dashboard on a terminal."""

import os
import sys
from collections.abc import Iterable
from contextvars import Context
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen
from textual.theme import ThemeProvider
from textual.widget import MountError, Widget

from ..core.keys.table import ACTIONS
from ..core.session.session import Session
from .dashboard import Dashboard
from .keys.bindings import bindings_at, textual_keymap
from .keys.keyboard import Confirmation, Keyboard
from .terminal.mending import mend_libraries
from .terminal.modes import Terminal
from .terminal.no_colour import obey_no_color
from .theme import keep_theme
from .toasts import tell
from .widgets.kit import WidgetKit
from .widgets.selection import MouseSelection

if TYPE_CHECKING:
    from .widgets.caption import Guide

_LATER_CSS = os.path.abspath(os.path.join(os.path.dirname(__file__), "later.tcss"))


class RunhudApp(App[None], inherit_bindings=False):
    TITLE = "runhud"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # this only stops Textual from binding a key of its own to the palette
    BINDINGS = bindings_at("everywhere")

    def __init__(
        self,
        session: Session,
        *,
        badge: str = "",
        guide: "Guide | None" = None,
    ) -> None:
        super().__init__()
        self.crash: BaseException | None = None
        self._session = session
        obey_no_color(self)
        keep_theme(self, session.setup)
        self._styled_for = self.theme
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        read_only = session.dispatcher.read_only
        self.key_map = session.setup.key_map.made_read_only() if read_only else session.setup.key_map
        self.set_keymap(textual_keymap(self.key_map))
        self.keyboard = Keyboard(self, self.key_map)
        self._selection = MouseSelection(self, self.key_map)
        mend_libraries()
        self._terminal = Terminal(self)
        kit = WidgetKit(
            session.clock, session.setup.config.stale_after, session.store.snapshot, self.key_map, self.keyboard
        )
        self._dashboard = partial(Dashboard, session, kit, self._terminal, badge, guide)
        session.store.recall()
        if not read_only:
            session.presence.show()

    def get_default_screen(self) -> Screen:
        return self._dashboard()

    def refresh_css(self, animate: bool = True) -> None:
        """Only for another theme. At the start, Textual would parse all the CSS a second time."""
        if self.theme != self._styled_for:
            self._styled_for = self.theme
            super().refresh_css(animate)

    async def on_event(self, event: events.Event) -> None:
        # The other tabs' styles are read after the first paint, or sooner for a key that may open one.
        if isinstance(event, events.Ready | events.InputEvent) and not self.stylesheet.has_source(_LATER_CSS):
            self.stylesheet.read(_LATER_CSS)
        if not self.keyboard.holds_back(event):
            self._selection.follow(event)
            await super().on_event(event)

    def action_command_palette(self) -> None:
        from .dialogs.palette import Actions, Palette

        if not any(isinstance(screen, Palette) for screen in self.screen_stack):
            self.push_screen(Palette([Actions]))

    def action_quit_anywhere(self) -> None:
        self.exit()

    def action_interrupt(self) -> None:
        if not self._selection.copy():
            self.exit()

    def action_suspend(self) -> None:
        if self._session.dispatcher.longest_wait():  # a command would time out unwatched, and lose its outcome
            tell(self.screen, "A decision is under way. Suspend once it has been sent.")
            return
        self._terminal.suspend(self._session.presence.withdrawn)  # or agents would wait for it in vain

    def search_themes(self) -> None:
        from .dialogs.palette import Palette

        self.push_screen(Palette([ThemeProvider], placeholder="Search for themes…"))

    def on_unmount(self) -> None:
        self._terminal.restore()

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        """The palette offers the actions that work where it was opened, but is no way around a confirmation's keys."""
        working = {active.binding.id: active for active in screen.active_bindings.values() if active.enabled}
        offered = [action for action in ACTIONS.values() if action.palette and self.key_map.allows(action)]
        for action in offered:
            if (active := working.get(action.id)) and not isinstance(screen, Confirmation):
                run = partial(self.run_action, active.binding.action, active.node)
                yield SystemCommand(action.label, self.key_map.key_of(action.id), run)
        yield SystemCommand("Theme: change the colours", "", self.action_change_theme)

    def _start_widget(self, parent: Widget, widget: Widget) -> None:
        """Textual starts a scrollbar when it is first needed. Its task must not inherit, and keep, an open dialog."""
        start = partial(super()._start_widget, parent, widget)

        def start_in_app() -> None:
            with self._context():
                start()

        Context().run(start_in_app)

    # Textual has no public hook for an exception, so these two override private methods.

    def _handle_exception(self, error: Exception) -> None:
        # Tabs and panes are mounted late, and Textual refuses a mount once quitting has begun.
        if not (self._exit and isinstance(error, MountError)):
            super()._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual would print every frame's locals, which may hold a document's text.
        self.crash = sys.exception() or self._exception
        self._close_messages_no_wait()
