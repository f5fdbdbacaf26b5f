"""The Checks tab: one eval campaign as a matrix, and how it differs from the one before."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical

from ...core.domain.evals import Campaign, Matrix, Shift, campaigns, compare, lineage
from ...core.domain.run import Execution
from ...core.ingest.loading import Loader
from ...core.ingest.monitor import Snapshot
from ...core.session.inspection import Inspection
from ...core.session.live import Session
from ...core.system.files import UnreadableError
from ...core.text import plural
from ...view.campaigns import alert_rows, campaign_rows, cell_rows, comparison_rows
from ...view.lines import Canvas, Row, paragraph
from ...view.sheets import Sheet
from ..dialogs.pick import PickDialog
from ..jobs import Job
from ..panes.matrix import MatrixTable
from ..rows import Rows
from .base import Tab

_NONE = (
    "No eval campaigns yet. Eval reports and folders of workflow observations appear here "
    "as a case × candidate matrix, compared with the campaign before. `runhud demo` has some."
)


class Comparison(NamedTuple):
    campaign: Campaign
    baseline: Campaign | None
    matrix: Matrix
    shifts: Sequence[Shift] | None
    unread: int  # documents of either campaign that could not be read
    report: Inspection | None


class ChecksTab(Tab):
    PLACES = ("tab", "checks")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._list = Rows(session, "Campaigns", id="campaigns", leads=True)
        self._changes = Rows(session, "Changes", id="changes")
        self._matrix, self._cell = MatrixTable(), Rows(session, "Cell", id="cell")
        self._lister, self._reader = Job(self), Job(self)
        self._campaigns: list[Campaign] = []
        self._baselines: dict[str, str] = {}  # those that the user picked, by campaign
        self._asked: object = None
        self._shown: Comparison | None = None
        self._failures_only = False

    def compose(self) -> ComposeResult:
        yield Vertical(self._list, self._changes, id="left")
        yield Vertical(self._matrix, self._cell, id="right")

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._fill(keep_place=True))

    def enter(self) -> None:
        self.screen.set_focus(self._list if self.has_class("empty") else self._matrix)

    def update(self, snapshot: Snapshot) -> None:
        def gather() -> list[Campaign]:
            return campaigns([*snapshot.newest, *self.session.past_runs.departed("campaign", snapshot.runs)])

        if snapshot.runs is not self.snapshot.runs or not self._campaigns:
            self._lister.ask(None, gather, self._list_campaigns)
        self.snapshot = snapshot

    def _list_campaigns(self, found: list[Campaign]) -> None:
        self._campaigns = found
        self._list.show(lambda canvas: campaign_rows(found, canvas) or list(paragraph([], _NONE, canvas.width, "dim")))
        if self.has_class("empty") != (not found):
            self.set_class(not found, "empty")
            if self.display:
                self.enter()
        self._read_selected()

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self._list:
            self._read_selected()
        elif isinstance(shift := event.rows.subject, Shift) and event.rows.has_focus:
            self._matrix.go_to(shift.case, shift.candidate)

    def _read_selected(self) -> None:
        if campaign := self._list.subject:
            picked = [other for other in self._campaigns if other.id == self._baselines.get(campaign.id)]
            baseline = next(iter(picked or lineage(campaign, self._campaigns)[1:]), None)
            if (campaign, baseline) != self._asked:
                self._asked = campaign, baseline
                self._reader.ask(campaign.id, partial(self._read, campaign, baseline), self._arrive)
        self.refresh_bindings()

    def _read(self, campaign: Campaign, baseline: Campaign | None) -> Comparison:
        matrices, unread, loader = [], 0, Loader()
        for members in (campaign.members, baseline.members if baseline else ()):
            executions: list[Execution] = []
            unread += len(members)
            for member in members:
                with suppress(UnreadableError):
                    executions += self.session.past_runs.load(member, loader).run.executions
                    unread -= 1
            matrices.append(Matrix(executions))
        report = self.session.inspect(campaign.members[0]) if len(campaign.members) == 1 else None
        return Comparison(campaign, baseline, matrices[0], compare(matrices[1], matrices[0]), unread, report)

    def _arrive(self, shown: Comparison) -> None:
        same = self._shown is not None and self._shown.campaign.id == shown.campaign.id
        self._shown = shown
        self._fill(keep_place=same)
        if not same and shown.shifts and shown.shifts[0].gain < 0:
            self._matrix.go_to(shown.shifts[0].case, shown.shifts[0].candidate)
        line = lineage(shown.campaign, self._campaigns)

        def rows(canvas: Canvas) -> list[Row]:
            if shown.unread:  # a verdict on part of a campaign could hide a regression
                return list(
                    paragraph(
                        [("! ", "warn")],
                        f"{plural(shown.unread, 'document')} cannot be read now.",
                        canvas.width,
                        "warn",
                    )
                )
            alerts = alert_rows(shown.report.run, canvas) if shown.report else ()
            return [*alerts, *comparison_rows(line, shown.baseline, shown.shifts, canvas)]

        self._changes.show(rows, anew=not same)
        self._changes.entitle([("Changes", ""), (f" since {shown.baseline.title}" if shown.baseline else "", "dim")])
        self.refresh_bindings()

    def _fill(self, keep_place: bool) -> None:
        if self._shown:
            self._matrix.fill(self._shown.campaign.title, self._shown.matrix, self._failures_only, keep_place)
            self.on_data_table_cell_highlighted()

    def _selected(self) -> tuple[str, Sequence[Execution]]:
        shift = self.subject
        case, candidate = (shift.case, shift.candidate) if isinstance(shift, Shift) else self._matrix.place
        executions = self._shown.matrix.executions if self._shown else ()
        chosen = [e for e in executions if case in (None, e.case) and candidate in (None, e.candidate)]
        return f"{case or 'all cases'} · {candidate or 'all candidates'}", chosen

    def on_data_table_cell_highlighted(self) -> None:
        title, executions = self._selected()
        self._cell.entitle([(title, "")])
        self._cell.show(lambda canvas: cell_rows(executions, canvas, whole=len(executions) == 1), anew=True)

    def on_data_table_cell_selected(self) -> None:
        self.action_inspect()

    @property
    def inspection(self) -> Inspection | None:
        return self._shown.report if self._shown and self._list.subject else None

    def can_inspect(self) -> bool:
        return self._list.subject is not None

    def action_inspect(self) -> None:
        if self._list.has_focus:
            self.enter()
        else:
            title, executions = self._selected()
            self.open(Sheet(title, lambda canvas: cell_rows(executions, canvas, whole=True)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("failures_only", "baseline"):
            return len(self._campaigns) > (action == "baseline")
        return super().check_action(action, parameters)

    def action_failures_only(self) -> None:
        self._failures_only = not self._failures_only
        self._fill(keep_place=True)

    def action_baseline(self) -> None:
        campaign = self._list.subject
        others = [other for other in self._campaigns if other.id != campaign.id]

        def picked(baseline: Campaign | None) -> None:
            if baseline:
                self._baselines[campaign.id] = baseline.id
                self._read_selected()

        self.app.push_screen(PickDialog(self.session, Sheet("Compare with", partial(campaign_rows, others))), picked)
