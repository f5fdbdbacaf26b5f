"""The panes that describe one run. Those with nothing to say give their room to the others."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.widget import Widget

from ...core.domain.attention import condition_of
from ...core.session.inspection import Inspection
from ...core.session.live import Session
from ...core.text import percent
from ...view import marks
from ...view.budgets import budget_rows
from ...view.checks import check_rows, check_totals
from ...view.gates import gate_rows
from ...view.lines import Line, cell
from ...view.sheets import about_rows
from ..rows import Rows
from .activity import ActivityPane
from .phases import PhasesPane

_LEAST_DETAILS = 3  # rows, for the Details pane to be worth its frame
_LEAST_ACTIVITY, _MOST_ACTIVITY = 3, 12  # rows


def share(room: int, wants: Sequence[int]) -> list[int]:
    """Divides `room` rows among panes that want these heights, and returns the height of each.

    Rows are dealt in turn, so a small pane is whole before a large one takes the rest. The first pane gets two a turn.
    """
    heights = [0] * len(wants)
    while room > 0 and (
        hungry := [index for index in (0, *range(len(wants))) if wants and heights[index] < wants[index]]
    ):
        for index in hungry:
            if room > 0 and heights[index] < wants[index]:
                heights[index] += 1
                room -= 1
    return heights


class RunPanes(Widget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.inspection: Inspection | None = None
        self._session = session
        self.phases = PhasesPane(session)
        self.approvals = Rows(session, "Approvals", id="approvals")
        self._budgets, self._checks, self._details = (
            Rows(session, title) for title in ("Budgets", "Checks", "Details")
        )
        self.activity = ActivityPane(session)
        self._sized = (self.phases, self.approvals, self._budgets, self._checks)  # they get what they ask for first
        self._panes = (*self._sized, self.activity, self._details)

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
        else:
            self._fill(inspection, anew)
        self.share_room()

    def _fill(self, inspection: Inspection, anew: bool) -> None:
        run = inspection.run
        for pane in self._panes:
            pane.frozen_at = inspection.recorded_at
        self.phases.describe(inspection, anew)
        self.approvals.show(lambda canvas: gate_rows(inspection, canvas), anew=anew)
        self._budgets.show(lambda canvas: budget_rows(inspection, canvas), anew=anew)
        self._checks.show(lambda canvas: check_rows(run.checks, canvas), anew=anew)
        self._details.show(lambda canvas: about_rows(inspection, canvas), anew=anew)
        self._entitle(inspection)

    def _entitle(self, inspection: Inspection) -> None:
        """Sets each pane's title. The top one's also names the run."""
        run, summary, used = inspection.run, inspection.summary, inspection.summary.budget_used
        titles: dict[Rows, Line] = {
            self.phases: [("Phases & agents", "")],
            self.approvals: [("Approvals", ""), (f" {len(run.gates):,}" * (len(run.gates) > 1), "warn")],
            self._budgets: [
                ("Budgets", ""),
                ("", "") if used is None else (f" {percent(used)}", marks.budget_tone(used, "dim")),
            ],
            self._checks: [("Checks ", ""), *check_totals(run.checks)],
            self.activity: [("Activity", "")],
            self._details: [("Details", "")],
        }
        now = inspection.recorded_at or self._session.clock()
        mark = marks.of_run(condition_of(summary, now, self._session.setup.config.stale_after))
        name = cell(summary.title, max(self.size.width or self.app.size.width, 50) - 38).rstrip()
        heading: Line = [(" · ", "dim"), (name, "bold"), (f" {mark.glyph} {mark.word}", mark.tone)]
        top = next((pane for pane in self._panes if pane.rows), None)
        for pane, title in titles.items():
            pane.entitle([*title, *(heading if pane is top else ())])

    def share_room(self) -> None:
        frame = self._details.styles.gutter.height
        wants: dict[Rows, int] = {pane: len(pane.rows) for pane in self._sized if pane.rows}
        events = self.activity.wanted_rows
        free = self.size.height - sum(wants.values()) - frame * (len(wants) + 1)
        # A producer's own events are worth a little of the other panes' room, unless the terminal is short.
        if events and (free > 0 or not (self.activity.from_history or self.screen.has_class("short"))):
            wants[self.activity] = min(events, max(free, _LEAST_ACTIVITY), _MOST_ACTIVITY)
        filled = list(wants)
        room = self.size.height - frame * len(filled)
        heights = dict(zip(filled, share(room, list(wants.values())), strict=True))
        spare = room - sum(heights.values())
        if spare - frame >= _LEAST_DETAILS or not filled:
            heights[self._details] = spare - frame
        else:
            heights[self.activity if events > heights.get(self.activity, events) else filled[0]] += max(spare, 0)
        losing_focus = any(pane.has_focus and pane not in heights for pane in self._panes)
        for pane in self._panes:
            pane.display = pane in heights
            pane.styles.height = "1fr" if pane.is_maximized else max(heights.get(pane, 0), 1) + frame
        if losing_focus:
            self.screen.minimize()
            self.screen.set_focus(self.first)

    def on_resize(self) -> None:
        if self.inspection:
            self._entitle(self.inspection)
        self.share_room()

    def on_rows_rebuilt(self) -> None:
        self.on_resize()
