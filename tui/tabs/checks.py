"""The Checks tab: one eval campaign as a matrix, and how it differs from the one before."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical

from ...core.domain.checks import Execution
from ...core.domain.evals.campaigns import Matrix, campaigns
from ...core.domain.evals.comparison import Change, Comparison, compare
from ...core.domain.evals.results import Results, results_of
from ...core.domain.evals.series import RunGroup, lineage
from ...core.domain.evals.unread_files import mark_unread
from ...core.domain.past import PAST_EVALS, PastSelection
from ...core.domain.run import RunKey
from ...core.session.comparing import read_results, read_runs
from ...core.session.inspection import Inspect, Inspection
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ...core.store.store import Store
from ...core.system.files import UnreadableError
from ...core.text import plural
from ...view.evals.campaigns import CampaignGrid, alert_rows, campaign_rows, change_rows, since
from ...view.screen.empty import NO_CAMPAIGNS, lack_rows
from ...view.screen.scope import nothing_matches
from ...view.text.lines import Canvas, Row, Span, paragraph, separated
from ..flows.comparing import Comparing
from ..jobs import Job
from ..keys.bindings import bindings_at
from ..panes.cell import CellPane
from ..panes.failure import FailurePane
from ..panes.grid import Grid
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .base import Tab


class Shown(NamedTuple):
    campaign: RunGroup
    baseline: RunGroup | None
    baseline_results: Results | None
    grid: CampaignGrid
    comparison: Comparison | None
    trouble: str | None  # a document of either campaign that could not be read
    report: Inspection | None


class ChecksTab(Tab):
    BINDINGS = bindings_at("tab", "checks")

    def __init__(self, kit: WidgetKit, scope: Scope, store: Store, inspect: Inspect) -> None:
        super().__init__(kit, scope)
        self._store, self._inspect = store, inspect
        self._comparing = Comparing(self, kit, store)
        self._list = Rows(kit, "Campaigns", id="campaigns", leads=True)
        self._changes = Rows(kit, "Changes", id="changes")
        self._grid, self._cell = Grid(kit, "Matrix"), CellPane(kit, store)
        self._failure = FailurePane(kit, store)
        self._lister, self._reader = Job(self), Job(self)
        self._campaigns: list[RunGroup] = []
        self._baselines: dict[RunKey, RunKey] = {}  # those that the user picked, by campaign
        self._asked: object = None
        self._shown: Shown | None = None
        self._failures_only = False

    def compose(self) -> ComposeResult:
        yield Vertical(self._list, self._changes, id="left")
        yield Vertical(self._grid, self._failure, self._cell, id="right")

    @property
    def past_wanted(self) -> PastSelection:
        return PAST_EVALS

    def enter(self) -> None:
        self.screen.set_focus(self._list if self.has_class("empty") else self._grid)

    def update(self, snapshot: Snapshot) -> None:
        """A campaign is listed whole if any of it matches, and is compared with campaigns that may not."""
        scope, whole = self.scope, self.scope.whole

        def gather() -> tuple[list[RunGroup], list[RunGroup]]:
            store = self._store
            found = mark_unread(campaigns(whole.comparable), store.unread_files())
            return found, [campaign for campaign in found if scope.select(campaign.members)]

        has_changed = not snapshot.has_runs_of(self.snapshot) or snapshot.health.damage != self.snapshot.health.damage
        if has_changed or not self._campaigns:
            self._lister.ask(None, gather, lambda gathered: self._list_campaigns(*gathered))
        self.snapshot = snapshot

    def _list_campaigns(self, found: list[RunGroup], listed: list[RunGroup]) -> None:
        def rows(canvas: Canvas) -> Sequence[Row]:
            if not found:
                return lack_rows(NO_CAMPAIGNS, canvas)
            return campaign_rows(listed, canvas) or nothing_matches(self.scope, "campaign", canvas)

        self._campaigns = found
        self._list.show(rows)
        if self.has_class("empty") != (not listed):
            self.set_class(not listed, "empty")
            if self.may_take_focus:
                self.enter()
        self._read_selected()

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self._list:
            self._read_selected()
        elif event.rows is self._grid:
            self._show_cell()
        elif isinstance(change := event.rows.subject, Change) and event.rows.has_focus:
            self._grid.go_to(change.case_key.id, change.case_key.candidate)

    def _read_selected(self) -> None:
        if campaign := self._list.subject:
            picked = [other for other in self._campaigns if other.key == self._baselines.get(campaign.key)]
            baseline = next(iter(picked or lineage(campaign, self._campaigns)[1:]), None)
            if (campaign, baseline) != self._asked:
                self._asked = campaign, baseline
                self._reader.ask(campaign.key, partial(self._read, campaign, baseline), self._arrive)
        self.refresh_bindings()

    def _read(self, campaign: RunGroup, baseline: RunGroup | None) -> Shown:
        store, before, unread_base = self._store, None, None
        try:
            before = read_results(baseline, store) if baseline else None  # first, so that its runs can be freed
        except UnreadableError as error:
            unread_base = str(error)
        report = self._inspect(campaign.members[0]) if len(campaign.members) == 1 else None
        runs, unread = ([report.run], None) if report and report.loaded else read_runs(campaign, store)
        comparison = compare(before, results_of(runs, campaign.prices)) if before and not unread else None
        grid = CampaignGrid(Matrix.of(runs), comparison)
        return Shown(campaign, baseline, before, grid, comparison, unread or unread_base, report)

    def _arrive(self, shown: Shown) -> None:
        same = self._shown is not None and self._shown.campaign.key == shown.campaign.key
        self._shown = shown
        line = lineage(shown.campaign, self._campaigns)
        is_baseline_previous = len(line) > 1 and line[1] == shown.baseline
        self._failure.follow(line, shown.grid, shown.baseline_results if is_baseline_previous else None)
        self._fill(anew=not same)

        def rows(canvas: Canvas) -> list[Row]:
            if shown.trouble:
                return list(paragraph([("! ", "warn")], f"Not compared: {shown.trouble}", canvas.width, "warn"))
            alerts = alert_rows(shown.report.run, canvas) if shown.report else ()
            return [*alerts, *change_rows(line, shown.baseline, shown.comparison, canvas)]

        self._changes.show(rows, anew=not same)
        self._changes.entitle([("Changes", ""), (since(shown.campaign, shown.baseline), "dim")])
        self.refresh_bindings()

    def _fill(self, anew: bool) -> None:
        """A new campaign opens on its worst regression, else on its first failure."""
        if shown := self._shown:
            table = shown.grid.table(self._failures_only)
            self._grid.fill(table, anew=anew)
            cases = plural(len(shown.grid.matrix.by_case), "case")
            narrowed: Span = ("failures only" if self._failures_only else "", "warn")
            title = separated([("Matrix", ""), (shown.campaign.title, "bold"), (cases, "dim"), narrowed])
            self._grid.entitle(title, [(shown.grid.legend, "dim")])
            if anew and shown.grid.broken:
                self._grid.go_to(*shown.grid.broken[0])
            self._show_cell()

    def _selected(self) -> tuple[str, Sequence[Execution]]:
        change = self.subject
        cell = (change.case_key.id, change.case_key.candidate) if isinstance(change, Change) else None
        # The rows and the column of totals have keys that are no strings.
        case, candidate = (key if isinstance(key, str) else None for key in cell or (self._grid.key, self._grid.column))
        chosen = self._shown.grid.matrix.select(case, candidate) if self._shown else ()
        return f"{case or 'all cases'} · {candidate or 'all candidates'}", chosen

    def _show_cell(self) -> None:
        self._failure.describe(self._grid.key, self._grid.column)
        title, executions = self._selected()
        self._cell.fill(title, executions, self._shown.grid.baseline_of(executions) if self._shown else None)

    @property
    def inspection(self) -> Inspection | None:
        return self._shown.report if self._shown and self._list.subject else None

    def can_inspect(self) -> bool:
        return self._list.subject is not None

    def action_inspect(self) -> None:
        if self._list.has_focus:
            self.enter()
        else:
            self._cell.open_in_full(self.open_sheet)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "failures_only":
            return self._list.subject is not None
        if action == "baseline":
            return self._list.subject is not None and len(self._campaigns) > 1
        if action == "what_broke":
            return bool(self._list.subject and self._shown and self._shown.grid.broken)
        return super().check_action(action, parameters)

    def action_failures_only(self) -> None:
        self._failures_only = not self._failures_only
        self._fill(anew=False)

    def action_what_broke(self) -> None:
        """Goes to the next regression, and after the last of them to the other failures."""
        if self._shown and (cells := self._shown.grid.broken):
            here: Any = (self._grid.key, self._grid.column)
            self._grid.go_to(*cells[(cells.index(here) + 1) % len(cells) if here in cells else 0])
            self.screen.set_focus(self._grid)

    def action_baseline(self) -> None:
        campaign = self._list.subject

        def picked(baseline: RunGroup) -> None:
            self._baselines[campaign.key] = baseline.key
            self._read_selected()

        self._comparing.pick_base(campaign, [other for other in self._campaigns if other.key != campaign.key], picked)
