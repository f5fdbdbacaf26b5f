"""The base class of the tabs, with the actions that work on whatever is under the cursor.

The tabs import a dialog only when it is opened, or the first row would wait for them all.
"""

from typing import TYPE_CHECKING

from textual.message import Message
from textual.widget import Widget

from ...core.domain.past import PastSelection
from ...core.domain.summary import Summary
from ...core.gates.commands import Action
from ...core.session.inspection import Inspection
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ..keys.bindings import bindings_at
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows

if TYPE_CHECKING:
    from ...view.runs.sheets import Sheet

_AGES_EVERY = 4  # seconds. Repainting ages each second would double the idle CPU


class ShowRuns(Message):
    """Asks for the Runs tab, filtered by a term or with a run selected."""

    def __init__(self, term: str = "", selected: Summary | None = None) -> None:
        super().__init__()
        self.term, self.selected = term, selected


class Tab(Widget):
    BINDINGS = bindings_at("tab")

    def __init__(self, kit: WidgetKit, scope: Scope) -> None:
        super().__init__()
        self.kit, self.scope = kit, scope
        self.snapshot = Snapshot()  # the last that `update` was given
        self.leader: Rows | None = None  # the list that picks the run
        self._seconds = 0

    def update(self, snapshot: Snapshot) -> None:
        """Called while the tab is showing, and when it comes back, with the runs that the project and filter leave."""
        raise NotImplementedError

    @property
    def past_wanted(self) -> PastSelection | None:
        """The past runs that its snapshots must hold."""
        return None

    def enter(self) -> None:
        """Takes the focus."""
        self.screen.set_focus(self.query(Rows).first())

    @property
    def may_take_focus(self) -> bool:
        """Not while the tab is hidden, nor from the box in which a filter is being typed."""
        return self.display and (self.screen.focused is None or self.has_focus_within)

    def let_go(self) -> None:
        """Called when another tab takes its place. It may stay hidden for weeks, so it keeps no old runs alive."""
        self.snapshot = Snapshot()

    @property
    def can_filter(self) -> bool:
        return True

    @property
    def can_go_back(self) -> bool:
        """Whether going back means something inside the tab. Otherwise it clears the filter."""
        return False

    def go_back(self) -> None:
        pass

    def tick(self) -> None:
        """Is called every second, while the tab is shown."""
        self._seconds += 1
        if self._seconds % _AGES_EVERY == 0:
            for rows in self.query(Rows):
                rows.tick()

    @property
    def subject(self) -> object:
        focused = self.screen.focused
        return focused.subject if isinstance(focused, Rows) else None

    @property
    def inspection(self) -> Inspection | None:
        """The run that the tab is about, once it has been read."""
        return None

    @property
    def is_reading_run(self) -> bool:
        """Whether a run is selected that has not been read yet."""
        return self.leader is not None and self.leader.subject is not None and self.inspection is None

    def sheet(self) -> "Sheet | None":
        """The details of what is under the cursor."""
        from ...view.runs.sheets import sheet_of

        return sheet_of(self.subject)

    def to_copy(self) -> str | None:
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("approve", "deny"):
            return False
        if action in ("copy", "view_json", "activity") and self.is_reading_run:
            return True  # offered while the run is being read, or the footer would flicker with every move
        if action == "copy":
            return self.to_copy() is not None
        if action == "view_json":
            return bool(self.inspection and self.inspection.loaded and self.inspection.loaded.document is not None)
        if action == "activity":
            return bool(self.inspection and self.inspection.loaded)
        if action == "inspect":
            return self.can_inspect()
        return True

    def can_inspect(self) -> bool:
        return self.subject is not None

    def decide(self, action: Action) -> None:
        """Only a `GatesTab` has anything to decide."""

    def action_approve(self) -> None:
        self.decide("approve")

    def action_deny(self) -> None:
        self.decide("deny")

    def action_inspect(self) -> None:
        if sheet := self.sheet():
            self.open_sheet(sheet)

    def on_rows_opened(self) -> None:
        self.action_inspect()

    def open_sheet(self, sheet: "Sheet") -> None:
        from ..dialogs.sheet import SheetDialog

        dialog = SheetDialog(self.kit, sheet)
        dialog.rows.clock_ahead = self.inspection.summary.clock_ahead if self.inspection else 0
        self.app.push_screen(dialog)

    def action_copy(self) -> None:
        from ..dialogs.copied import copy

        if text := self.to_copy():
            copy(self, self.kit.key_map, text)

    def action_view_json(self) -> None:
        from ..dialogs.document import DocumentDialog

        if self.inspection and self.inspection.loaded:
            self.app.push_screen(DocumentDialog(self.kit, self.inspection.loaded))
