"""The main screen: the header, one tab at a time, and the keys that work in all of them."""

from collections.abc import Callable
from functools import partial, partialmethod
from importlib import import_module

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from ..core.actions.table import ACTIONS
from ..core.session.live import Session
from ..view.lines import Span
from .bell import Bell
from .bindings import Places, bind_keys, key_map_of
from .footer import Footer
from .header import Header
from .jobs import tell
from .keyboard import KeyListener
from .repaint import repaint_after_layouts
from .rows import SHORT, Rows
from .tabs.base import ShowRuns, Tab
from .tabs.runs import RunsTab
from .terminal import Terminal

TABS = ("Runs", "Approvals", "Checks", "Dry runs", "Problems", "Spend")
_TAB_IDS = [name.lower().replace(" ", "_") for name in TABS]  # each names a module, and starts an action's id
_TWO_FRAMES = 2 / 60
_NEED_THE_RUN = {action.id for action in ACTIONS.values() if action.needs_run}


class Published(Message):
    """The monitor has a new snapshot. A burst of these is handled once."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Published)


class Dashboard(Screen[None], KeyListener, inherit_bindings=False):
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (SHORT, "tall")]
    ALLOW_IN_MAXIMIZED_VIEW = "Header, Footer, .-textual-system"
    PLACES: Places = ("dashboard",)

    def __init__(self, session: Session, terminal: Terminal, badge: str) -> None:
        super().__init__()
        bind_keys(self, self.PLACES)
        self._session, self._terminal = session, terminal
        key_map = key_map_of(self)
        tab_keys = [key_map.key_of(f"{tab}_tab") for tab in _TAB_IDS]
        self._header = Header(session.setup, badge, key_map.read_only, tab_keys)
        self._runs = RunsTab(session)
        self._tabs: dict[int, Tab] = {0: self._runs}
        self._current = 0
        self._furnished = False

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._runs
        yield Footer()

    def on_mount(self) -> None:
        bell = Bell(self, self._session.monitor)
        self._session.monitor.listeners.append(lambda *_: self.post_message(Published()))
        self._session.announcer.listeners.append(lambda news: self.call_later(bell.hear, news))
        self.on_published()
        repaint_after_layouts(self)
        self.set_interval(1, self._tick)
        if self._session.monitor.snapshot.runs:  # from the cache: paint those before the scan competes
            self.call_after_refresh(self._session.start)
        else:
            self._session.start()

    def on_published(self) -> None:
        snapshot = self._session.monitor.snapshot
        labels: list[Span] = [(name, "dim") for name in TABS]
        if snapshot.board.live_gates:
            labels[1] = f"{TABS[1]} ({snapshot.board.live_gates:,})", "warn"
        if snapshot.problems:
            labels[4] = f"{TABS[4]} ({len(snapshot.problems):,})", "bad"
        self._header.update(snapshot, labels, self._current)
        self._tabs[self._current].update(snapshot)
        self._terminal.entitle(len(snapshot.board.urgent))
        self.refresh_bindings()
        if not self._furnished and (snapshot.runs or snapshot.loaded):
            self._furnished = True
            self.set_timer(_TWO_FRAMES, self._runs.furnish)  # `call_after_refresh` would run before the list is painted

    def _tick(self) -> None:
        self._tabs[self._current].tick()

    def expect(self, actions: set[str]) -> Callable[[], bool]:
        """A key that needs the selected run waits until that has been read."""
        self._runs.list.follows_first = False
        return lambda: not (actions & _NEED_THE_RUN and self._tabs[self._current].awaiting)

    async def action_tab(self, index: int) -> None:
        self.minimize()
        if index not in self._tabs:
            module = import_module(f"{__package__}.tabs.{_TAB_IDS[index]}")
            tab = getattr(module, TABS[index].title().replace(" ", "") + "Tab")(self._session)
            tab.display = False
            await self.mount(tab)
            self._tabs[index] = tab
        self._tabs[self._current].leave()
        self._current = index
        for number, tab in self._tabs.items():
            tab.display = number == index
        self.on_published()
        self._tabs[index].enter()

    action_runs_tab = partialmethod(action_tab, 0)
    action_approvals_tab = partialmethod(action_tab, 1)
    action_checks_tab = partialmethod(action_tab, 2)
    action_dry_runs_tab = partialmethod(action_tab, 3)
    action_problems_tab = partialmethod(action_tab, 4)
    action_spend_tab = partialmethod(action_tab, 5)

    async def on_show_runs(self, request: ShowRuns) -> None:
        await self.action_tab(0)
        await self._runs.show_only(request.term, request.selected)

    def action_focus_next(self) -> None:
        self.focus_next()

    def action_focus_previous(self) -> None:
        self.focus_previous()

    def action_quit(self) -> None:
        self.app.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self._session.monitor.snapshot.board.urgent) if action == "next_urgent" else True

    async def action_next_urgent(self) -> None:
        if self._current:
            await self.action_tab(0)
        self._runs.next_urgent()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused and not self._runs.has_class("replaying"):  # it would hide the banner
            self.maximize(self.focused, container=False)

    def _watch_maximized(self, previously_maximized: object, maximized: object) -> None:
        super()._watch_maximized(previously_maximized, maximized)  # pyright: ignore[reportArgumentType]
        for pane in (previously_maximized, maximized):
            if isinstance(pane, Rows):
                pane.post_message(Rows.Rebuilt())

    def action_rescan(self) -> None:
        self._session.rescan()
        tell(self, "Rescanning.")

    def action_help(self) -> None:
        from ..view.help import help_rows
        from ..view.sheets import Sheet

        self._tabs[self._current].open(Sheet("Help", partial(help_rows, key_map_of(self))))
