"""The main screen: the header, one tab at a time, and the keys that work in all of them.

It is the only widget that has the session, and gives each of the others the parts that it needs.
"""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from ..core.domain.past import ALL_PAST, PastSelection
from ..core.domain.query import Term
from ..core.keys.table import ACTIONS, MOVES
from ..core.session.scope import Narrowing
from ..core.session.session import Session
from ..view.screen.on_screen import OnScreen
from ..view.text.lines import Span
from .jobs import Job
from .keys.bindings import bindings_at
from .keys.keyboard import KeyListener
from .pacing import Pacer
from .tab_table import APPROVALS, CHECKS, DRY_RUNS, PROBLEMS, RUNS, SPEND, TABS, make_runs_tab
from .tabs.base import ShowRuns, Tab
from .terminal.bell import Bell
from .terminal.modes import Terminal
from .terminal.repaint import repaint_after_layouts
from .toasts import tell
from .widgets.footer import Footer
from .widgets.header import Header
from .widgets.kit import WidgetKit
from .widgets.rows import SHORT, Rows

if TYPE_CHECKING:
    from .panes.filter import FilterBox
    from .widgets.caption import Guide

_TWO_FRAMES = 2 / 60
_NEED_THE_RUN = {action.id for action in ACTIONS.values() if action.needs_run}
_NEED_THE_ROW = _NEED_THE_RUN | MOVES | {action.id for action in ACTIONS.values() if action.changes}


class Published(Message):
    """The store has a new snapshot. A burst of these is handled once."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Published)


class Dashboard(Screen[None], KeyListener, inherit_bindings=False):
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (SHORT, "tall")]
    ALLOW_IN_MAXIMIZED_VIEW = "Header, Footer, .-textual-system"
    BINDINGS = bindings_at("dashboard")

    def __init__(self, session: Session, kit: WidgetKit, terminal: Terminal, badge: str, guide: "Guide | None") -> None:
        super().__init__()
        self._session, self._kit, self._terminal, self._guide = session, kit, terminal, guide
        tab_keys = [kit.key_map.key_of(tab.action_id) for tab in TABS]
        self._header = Header(session.setup, session.scope, kit.key_map, badge, tab_keys)
        self._runs = make_runs_tab(session, kit)
        self._tabs: dict[int, Tab] = {RUNS: self._runs}
        self._current = RUNS
        self._has_asked_for_panes = False
        self._filter: FilterBox | None = None
        self._past_wanted: PastSelection | None = None
        self._narrower = Job(self, holds_keys=False)
        self._pacer = Pacer(self, self._narrow)

    def compose(self) -> ComposeResult:
        yield self._header
        if self._guide:
            from .widgets.caption import Caption

            yield Caption(self._guide, self._session.scope, self._kit.key_map, self._runs.select, self._on_screen)
        yield self._runs
        yield Footer(self._kit.key_map)

    def _on_screen(self) -> OnScreen:
        selected = self._runs.list.subject
        return OnScreen(
            selected=selected.key if selected and self._current == RUNS else None,
            pane=self.focused.id if self.focused else None,
            has_dialog=not self.is_active,
            is_narrow=self.has_class("narrow"),
            is_filtered=bool(self._session.scope.filter_text),
        )

    def on_mount(self) -> None:
        bell = Bell(self, self._session.scope, self._kit.key_map)
        self._session.store.subscribe(lambda *_: self.post_message(Published()))
        self._session.store.note_dashboard()
        self._session.announcer.listeners.append(lambda news: self.call_later(bell.hear, news))
        self._narrow()
        repaint_after_layouts(self)
        self.watch(self, "maximized", self._zoom_changed, init=False)
        self.set_interval(1, self._tick)
        if self._session.snapshot.runs:  # from the cache: paint those before the scan competes
            self.call_after_refresh(self._session.start)
        else:
            self._session.start()

    def on_screen_resume(self) -> None:
        if self._current == RUNS:
            self._runs.follow_selection()  # its panes wait while a dialog covers them

    def on_published(self) -> None:
        self._pacer.ask()

    def _narrow(self) -> None:
        """Many runs are narrowed in the background, and the screen keeps its last ones meanwhile."""
        scope, snapshot = self._session.scope, self._session.snapshot
        if scope.is_slow(snapshot):
            work = scope.work_for(snapshot, self._narrower.give_way)
            self._narrower.ask((scope.project, scope.query), work, self._take)
        else:
            self._narrow_at_once()

    def _take(self, narrowing: Narrowing) -> None:
        self._session.scope.take(narrowing)
        self._show()

    def _narrow_at_once(self) -> None:
        self._narrower.cancel()
        self._session.scope.update(self._session.snapshot)
        self._show()

    def _show(self) -> None:
        scope = self._session.scope
        snapshot = scope.of_project
        labels: list[Span] = [(tab.label, "dim") for tab in TABS]
        if waiting := len(snapshot.waiting_gates):
            labels[APPROVALS] = f"{TABS[APPROVALS].label} ({waiting:,})", "warn"
        if snapshot.problems:
            labels[PROBLEMS] = f"{TABS[PROBLEMS].label} ({len(snapshot.problems):,})", "bad"
        self._header.update(labels, self._current)
        self._tabs[self._current].update(scope.shown)
        self.call_later(self._ask_for_past)  # later, since what led to another tab may go on to filter it
        self._terminal.entitle(len(scope.whole.board.urgent))
        self.refresh_bindings()
        if not self._has_asked_for_panes and (snapshot.runs or snapshot.loaded):
            self._has_asked_for_panes = True
            self.set_timer(_TWO_FRAMES, self._runs.mount_panes)  # `call_after_refresh` would come before the paint

    def on_run_list_past_folded(self) -> None:
        self._show()

    def _ask_for_past(self) -> None:
        """The store holds past runs only while something on screen needs them."""
        wanted = ALL_PAST if self._session.scope.is_narrowed or self._runs.past_wanted else None
        wanted = wanted or self._tabs[self._current].past_wanted
        if wanted != self._past_wanted:
            self._past_wanted = wanted
            self._session.store.include_past("dashboard", wanted)

    def _tick(self) -> None:
        if self._session.scope.query.depends_on_time:
            self._narrow()
        self._tabs[self._current].tick()

    def expect(self, actions: set[str]) -> Callable[[], bool]:
        """A key that acts on the selection waits until the filter has chosen it and, if need be, it has been read."""
        self._runs.list.follows_first = False
        if actions & MOVES:
            self._pacer.note_move()

        def is_ready() -> bool:
            if actions & _NEED_THE_ROW and self._session.scope.is_behind:
                return False
            return not (actions & _NEED_THE_RUN and self._tabs[self._current].is_reading_run)

        return is_ready

    async def action_tab(self, index: int) -> None:
        self.minimize()
        if index not in self._tabs:
            tab = TABS[index].make(self._session, self._kit)
            tab.display = False
            await self.mount(tab, after=self._runs)
            self._tabs[index] = tab
        self._tabs[self._current].let_go()
        self._current = index
        for number, tab in self._tabs.items():
            tab.display = number == index
        self._show()
        self._tabs[index].enter()

    action_runs_tab = partialmethod(action_tab, RUNS)
    action_approvals_tab = partialmethod(action_tab, APPROVALS)
    action_checks_tab = partialmethod(action_tab, CHECKS)
    action_dry_runs_tab = partialmethod(action_tab, DRY_RUNS)
    action_problems_tab = partialmethod(action_tab, PROBLEMS)
    action_spend_tab = partialmethod(action_tab, SPEND)

    async def on_show_runs(self, request: ShowRuns) -> None:
        await self.action_tab(RUNS)
        scope = self._session.scope
        if request.term not in ("", *scope.filter_text.split()):  # added to the filter, as the sum was made within it
            scope.set_filter(f"{scope.filter_text} {request.term}".strip())
            self._narrow_at_once()
        if request.selected:
            self._runs.select(request.selected)

    def action_focus_next(self) -> None:
        self.focus_next()

    def action_focus_previous(self) -> None:
        self.focus_previous()

    def action_quit(self) -> None:
        self.app.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        scope = self._session.scope
        if action == "back":
            return self._is_typing_filter or self._tabs[self._current].can_go_back or bool(scope.filter_text)
        if action == "filter" and self._is_typing_filter:
            return False
        if action == "filter":
            return bool(scope.whole.has_runs or scope.whole.problems) and self._tabs[self._current].can_filter
        if action == "project":
            return scope.whole.has_runs or scope.project is not None
        if action == "next_urgent":
            return bool(scope.of_project.board.urgent)
        return True

    @property
    def _is_typing_filter(self) -> bool:
        return self._filter is not None and self._filter.has_focus

    def action_back(self) -> None:
        tab = self._tabs[self._current]
        if tab.can_go_back and not self._is_typing_filter:
            tab.go_back()
            self.refresh_bindings()
        else:
            self._clear_filter()

    def _clear_filter(self) -> None:
        if self._filter:
            self._filter.close()
        self._session.scope.set_filter("")
        self._narrow_at_once()

    async def action_filter(self) -> None:
        from .panes.filter import FilterBox

        self.minimize()
        if self._runs.has_class("opened"):  # the panes hide the list
            self._runs.enter()
        if self._filter is None:
            self._filter = FilterBox(self._session.scope, self._narrow, lambda: self._tabs[self._current].enter())
            await self.mount(self._filter)
        self._filter.open()

    def action_project(self) -> None:
        from ..view.runs.sheets import Sheet
        from ..view.screen.scope import project_rows
        from .dialogs.pick import LivePickDialog

        scope = self._session.scope

        def picked(choice: str | Term | None) -> None:
            if isinstance(choice, Term):
                scope.filter_by_host(choice.values[0])
            elif choice is not None:
                scope.project = choice or None
            self._narrow()

        sheet = Sheet("Show which project?", lambda canvas: project_rows(scope.whole, scope.project, canvas))
        self.app.push_screen(LivePickDialog(self._kit, sheet), picked)

    async def action_next_urgent(self) -> None:
        """Selects the project's next run that needs attention, and clears a filter that hides it."""
        if self._current != RUNS:
            await self.action_tab(RUNS)
        scope, selected = self._session.scope, self._runs.list.key
        if urgent := [summary for summary, _ in scope.of_project.board.urgent]:
            after = next((index + 1 for index, summary in enumerate(urgent) if summary.key == selected), 0)
            summary = urgent[after % len(urgent)]
            if not scope.shown.find(summary.key):
                self._clear_filter()
            self._runs.select(summary)

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused and not self._runs.has_class("replaying"):  # it would hide the banner
            self.maximize(self.focused, container=False)

    def _zoom_changed(self, previously_maximized: object, maximized: object) -> None:
        for pane in (previously_maximized, maximized):
            if isinstance(pane, Rows):
                pane.post_message(Rows.Rebuilt())

    def action_rescan(self) -> None:
        self._session.store.rescan()
        tell(self, "Rescanning.")

    def action_help(self) -> None:
        from ..view.runs.sheets import Sheet
        from ..view.screen.help import help_rows

        self._tabs[self._current].open_sheet(Sheet("Help", partial(help_rows, self._kit.key_map)))
