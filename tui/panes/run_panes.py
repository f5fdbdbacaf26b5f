"""The panes that describe one run. Those with nothing to say give their room to the others."""

from collections.abc import Sequence
from itertools import pairwise

from textual.app import ComposeResult
from textual.widget import Widget

from ...core.domain.attention import condition_of
from ...core.session.inspection import Inspection
from ...core.store.store import Store
from ...core.text import percent
from ...view.gates.requests import gate_rows
from ...view.runs.budgets import budget_rows, budgets_title
from ...view.runs.checks import check_table, check_totals
from ...view.runs.sheets import about_rows
from ...view.runs.work import answer_pane_rows, answer_title, changes_pane_rows, leads_with_work
from ...view.text import marks
from ...view.text.lines import Line, cell
from ..widgets.kit import WidgetKit
from ..widgets.rows import Build, Rows
from .activity import ActivityPane
from .phases import PhasesPane

_TWO_COLUMNS = 116  # cells of width
_GLIMPSE = 5  # rows that a pane must get, if it has as many, to be shown under the list in a narrow terminal
_LEAST_DETAILS = 3  # rows, for the Details pane to be worth its frame
_LEAST_ACTIVITY, _MOST_ACTIVITY = 3, 12  # rows
_LONG_TREE = 16  # rows, beyond which the phases give way to the latest events


def share(room: int, wants: Sequence[int]) -> list[int]:
    """Divides `room` rows among panes that want these heights, and returns the height of each.

    Rows are dealt in turn, so a small pane is whole before a large one takes the rest. The first pane gets two a turn.
    """
    heights = [0] * len(wants)
    turns = [0, *range(len(wants))]
    while room > 0 and any(height < wanted for height, wanted in zip(heights, wants, strict=True)):
        for index in turns:
            if room > 0 and heights[index] < wants[index]:
                heights[index] += 1
                room -= 1
    return heights


def _stretched(rows: int, room: int) -> int:
    """The height of a column's last pane. It takes all the room that is left, unless it would be half empty."""
    return room if room - rows < max(rows, _LEAST_DETAILS + 2) else rows


class RunPanes(Widget):
    def __init__(self, kit: WidgetKit, store: Store) -> None:
        super().__init__()
        self.inspection: Inspection | None = None
        self.kit = kit
        self.phases = PhasesPane(kit)
        self.approvals = Rows(kit, "Approvals", id="approvals")
        self._budgets, self._checks, self._details = (Rows(kit, title) for title in ("Budgets", "Checks", "Details"))
        self._undescribed: Inspection | None = None  # what Details will show, once it has room
        self._details_are_new = False  # they are of another run than before, and so are shown from the top
        self.activity = ActivityPane(kit, store)
        self._answer, self._changes = Rows(kit, "Answer", id="answer"), Rows(kit, "What it did", id="what-it-did")
        self._leads_with_work = False

    @property
    def _sized(self) -> tuple[Rows, ...]:
        """The panes that get what they ask for first, from the top down."""
        state, work = (self.phases, self.approvals), (self._answer, self._changes)
        return *((*work, *state) if self._leads_with_work else (*state, *work)), self._budgets, self._checks

    @property
    def _panes(self) -> tuple[Rows, ...]:
        return *self._sized, self.activity, self._details

    def compose(self) -> ComposeResult:
        yield from self._panes

    @property
    def first(self) -> Rows:
        return next((pane for pane in self._panes if pane.display), self._details)

    def describe(self, inspection: Inspection | None) -> None:
        anew = not (inspection and self.inspection and inspection.run.key == self.inspection.run.key)
        self.inspection = inspection
        is_live = inspection and inspection.loaded and inspection.recorded_at is None
        self.activity.follow(inspection if is_live else None)
        if inspection is None:
            for pane in self._panes:
                pane.show(lambda _: (), anew=True)
            self._details.entitle([("Details", "")])
            self._undescribed, self._details_are_new = None, False
        else:
            self._fill(inspection, anew)
        self.share_room()

    def explain(self, title: str, rows: Build) -> None:
        """For a row of the list that is no run."""
        self.describe(None)
        self._details.entitle([(title, "")])
        self._details.show(rows, anew=True)

    def _fill(self, inspection: Inspection, anew: bool) -> None:
        run = inspection.run
        for pane in self._panes:
            pane.frozen_at, pane.clock_ahead = inspection.recorded_at, inspection.summary.clock_ahead
        if self._leads_with_work != leads_with_work(inspection):
            self._leads_with_work = not self._leads_with_work
            self.sort_children(key=self._panes.index)  # the order in which they take the focus
        self._answer.show(lambda canvas: answer_pane_rows(inspection, canvas), anew=anew)
        self._changes.show(lambda canvas: changes_pane_rows(inspection, canvas), anew=anew)
        self.phases.describe(inspection, anew)
        self.approvals.show(lambda canvas: gate_rows(inspection, canvas), anew=anew)
        self._budgets.show(lambda canvas: budget_rows(inspection, canvas), anew=anew)
        self._checks.show(lambda canvas: check_table(run.checks, canvas), anew=anew)
        self._undescribed = inspection
        self._details_are_new |= anew
        self._entitle(inspection)

    def _fill_details(self) -> None:
        """Waits until the pane has room, since it often has none and its rows are the dearest to make."""
        if inspection := self._undescribed:
            self._details.show(lambda canvas: about_rows(inspection, canvas), anew=self._details_are_new)
            self._undescribed, self._details_are_new = None, False

    def _entitle(self, inspection: Inspection) -> None:
        """Sets each pane's title. The top one's also names the run."""
        run, summary, used = inspection.run, inspection.summary, inspection.summary.budget_used
        titles: dict[Rows, Line] = {
            self._answer: [(answer_title(run), "")],
            self._changes: [("What it did", "")],
            self.phases: [("Phases & agents", "")],
            self.approvals: [("Approvals", ""), (f" {len(run.gates):,}" if len(run.gates) > 1 else "", "warn")],
            self._budgets: [
                (budgets_title(inspection), ""),
                ("", "") if used is None else (f" {percent(used)}", marks.budget_tone(used, "dim")),
            ],
            self._checks: [("Checks ", ""), *check_totals(run.checks)],
            self.activity: [("Activity", "")],
            self._details: [("Details", "")],
        }
        now = inspection.recorded_at or summary.own_time(self.kit.clock())
        mark = marks.of_run(condition_of(summary, now, self.kit.stale_after))
        width = self.size.width or self.app.size.width
        name = cell(summary.title, max(width // 2 if width >= _TWO_COLUMNS else width, 50) - 36).rstrip()
        heading: Line = [(" · ", "dim"), (name, "bold"), (f" {mark.glyph} {mark.word.replace('-', ' ')}", mark.tone)]
        top = next((pane for pane in self._panes if pane.rows), self._details)
        for pane, title in titles.items():
            pane.entitle([*title, *(heading if pane is top else ())])

    def _wants(self, room: int, columns: int) -> dict[Rows, int]:
        """The rows that each pane asks for. Activity and Details have no claim on what the others need."""
        frame = self._details.styles.gutter.height
        wants: dict[Rows, int] = {pane: len(pane.rows) for pane in self._sized if pane.rows}
        events = self.activity.wanted_rows
        free = room * columns - sum(wants.values()) - frame * (len(wants) + 1)
        # A producer's own events are worth a little of the other panes' room, unless the terminal is short.
        if events and (free > 0 or not (self.activity.from_history or self.screen.has_class("short"))):
            least = _LEAST_ACTIVITY + max(wants.get(self.phases, 0) - _LONG_TREE, 0)
            wants[self.activity] = min(events, max(free, least), _MOST_ACTIVITY)
        return wants

    def _heights(self, wants: dict[Rows, int], room: int, with_details: bool) -> dict[Rows, int]:
        """Fills one column. Under the list of a narrow terminal, the last panes give way to the first."""
        frame = self._details.styles.gutter.height
        filled = list(wants)
        is_glimpse = self.screen.has_class("narrow") and not (self.parent and self.parent.has_class("opened"))
        while is_glimpse and len(filled) > 1 and sum(min(wants[pane], _GLIMPSE) + frame for pane in filled) > room:
            filled.pop()
        is_crowded = self.screen.has_class("short") and sum(wants[pane] + frame for pane in filled) > room
        if is_crowded and self._answer in filled and self._leads_with_work:  # the run's details have the figures too
            filled = [pane for pane in filled if pane is not self._budgets]
        room -= frame * len(filled)
        heights = dict(zip(filled, share(room, [wants[pane] for pane in filled]), strict=True))
        spare = room - sum(heights.values())
        if not filled or (with_details and spare - frame >= _LEAST_DETAILS):
            self._fill_details()
            unused = max(spare - frame - max(len(self._details.rows), _LEAST_DETAILS), 0)
            if self.activity in heights:  # it takes what Details would leave blank
                more = min(unused, self.activity.wanted_rows - heights[self.activity])
                spare -= more
                heights[self.activity] += more
            heights[self._details] = _stretched(max(len(self._details.rows), _LEAST_DETAILS), spare - frame)
        else:
            last = filled[-1]
            rows = self.activity.wanted_rows if last is self.activity else len(last.rows)
            heights[last] = _stretched(rows, heights[last] + max(spare, 0))
        return heights

    def _columns(self) -> list[dict[Rows, int]]:
        """The panes of each column, with their heights. Two columns are split where they come out most even."""
        room, frame = self.size.height, self._details.styles.gutter.height
        if self.size.width < _TWO_COLUMNS or not (wants := list(self._wants(room, 2).items())):
            return [self._heights(self._wants(room, 1), room, with_details=True)]
        needs = [rows + frame for _, rows in wants]
        split = min(range(1, len(wants) + 1), key=lambda split: max(sum(needs[:split]), sum(needs[split:])))
        left, right = dict(wants[:split]), dict(wants[split:])
        details_left = sum(needs[:split]) < sum(needs[split:])
        return [self._heights(left, room, details_left), self._heights(right, room, not details_left)]

    def share_room(self) -> None:
        columns, frame = self._columns(), self._details.styles.gutter.height
        shown = {pane for column in columns for pane in column}
        losing_focus = any(pane.has_focus and pane not in shown for pane in self._panes)
        for pane in self._panes:
            pane.display = pane in shown
        if self._undescribed and self._details.rows:  # they would keep an earlier run in memory
            self._details.show(lambda _: ())
        edges = [self.size.width * number // len(columns) for number in range(len(columns) + 1)]
        for column, (left, right) in zip(columns, pairwise(edges), strict=True):
            top = 0
            for pane, rows in column.items():
                height = max(rows, 1) + frame
                is_zoomed, styles = pane.is_maximized, pane.styles
                styles.offset = (0, 0) if is_zoomed else (left, top)
                styles.width = "1fr" if is_zoomed or len(columns) == 1 else right - left
                styles.height = "1fr" if is_zoomed else height
                top += height
        if losing_focus:
            self.screen.minimize()
            self.screen.set_focus(self.first)

    def on_resize(self) -> None:
        if self.inspection:
            self._entitle(self.inspection)
        self.share_room()

    def on_rows_rebuilt(self) -> None:
        self.on_resize()
