"""The Dry runs tab: each simulation's verdict, its rows across its versions, and what changed in each dry run."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal

from ...core.domain.evals.comparison import Change, Comparison
from ...core.domain.evals.dry_runs import Simulation, simulations
from ...core.domain.evals.results import CaseKey, Results, results_of
from ...core.domain.evals.series import RunGroup
from ...core.domain.past import PAST_EVALS, PastSelection
from ...core.domain.run import RunKey
from ...core.domain.summary import Summary
from ...core.session.comparing import read_and_compare
from ...core.session.inspection import Inspect, Inspection
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ...core.store.store import Store
from ...core.system.files import UnreadableError
from ...core.times import clock_time
from ...view.evals.comparisons import name_of
from ...view.evals.dry_runs import change_rows, dry_run_list_rows, dry_run_rows, history_table, simulation_rows
from ...view.evals.grid import Table
from ...view.runs.sheets import Sheet, sheet_of
from ...view.screen.empty import NO_DRY_RUNS, lack_rows
from ...view.screen.scope import nothing_matches
from ...view.text.lines import Canvas, Line, Row, paragraph
from ..flows.comparing import Comparing
from ..jobs import Job
from ..keys.bindings import bindings_at
from ..panes.grid import Grid
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows
from .base import Tab


class Selected(NamedTuple):
    inspection: Inspection
    base: Summary | None
    comparisons: Sequence[tuple[str, Comparison]]  # each with its title; none if a side cannot be read


class DryRunsTab(Tab):
    BINDINGS = bindings_at("tab", "dry_runs")

    def __init__(self, kit: WidgetKit, scope: Scope, store: Store, inspect: Inspect) -> None:
        super().__init__(kit, scope)
        self._store, self._inspect = store, inspect
        self._comparing = Comparing(self, kit, store)
        self._simulations = Rows(kit, "Simulations", id="simulations", leads=True)
        self._list = self.leader = Rows(kit, "Dry runs", id="dry-runs", leads=True)
        self._grid = Grid(kit, "Across versions")
        self._detail = Rows(kit, "Dry run", id="dry-run")
        self._changes = Rows(kit, "Changes", id="dry-run-changes")
        self._lister, self._tabulator, self._reader = Job(self), Job(self), Job(self)
        self._found: Sequence[Simulation] | None = None
        self._simulation: Simulation | None = None
        self._tabulated: RunKey | None = None  # the simulation that the grid shows
        self._results: dict[Summary, Results] = {}  # of that simulation; only the tabulator uses it
        self._bases: dict[RunKey, Summary] = {}  # those that the user picked, by dry run
        self._asked: object = None
        self._inspection: Inspection | None = None
        self._failures_only = False

    def compose(self) -> ComposeResult:
        yield self._simulations
        yield Horizontal(self._list, self._grid, id="versions")
        yield Horizontal(self._detail, self._changes, id="selected-dry-run")

    @property
    def past_wanted(self) -> PastSelection:
        return PAST_EVALS

    def enter(self) -> None:
        """With one simulation there is none to choose."""
        self.screen.set_focus(self._list if len(self._found or ()) == 1 else self._simulations)

    def update(self, snapshot: Snapshot) -> None:
        """A simulation is listed whole if any of its dry runs matches, since its verdict rests on them all."""
        scope, whole = self.scope, self.scope.whole

        def gather() -> list[Simulation]:
            store = self._store
            found = simulations(whole.comparable, store.unread_files())
            return [simulation for simulation in found if scope.select(simulation.dry_runs)]

        has_changed = not snapshot.has_runs_of(self.snapshot) or snapshot.health.damage != self.snapshot.health.damage
        if has_changed or not self._found:
            self._lister.ask(None, gather, self._list_simulations)
        self.snapshot = snapshot

    def _list_simulations(self, found: Sequence[Simulation]) -> None:
        before, self._found = self._found, found
        if found and found == before:
            return
        self.set_class(not found, "empty")
        self._simulations.show(lambda canvas: simulation_rows(found, canvas) or self._lack(canvas))
        self._follow_simulation()
        if self.may_take_focus and not (before and found):
            self.enter()

    def _lack(self, canvas: Canvas) -> list[Row]:
        if self.scope.is_narrowed:
            return nothing_matches(self.scope, "dry run", canvas)
        return lack_rows(NO_DRY_RUNS, canvas)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self._simulations:
            self._follow_simulation()
        elif event.rows is self._list:
            if not self._grid.has_focus:
                self._grid.go_to(None, self._list.key)
            self._read_selected()
        elif event.rows is self._grid and self._grid.has_focus and self._grid.column != self._list.key:
            self._list.select(self._grid.column)

    def _follow_simulation(self) -> None:
        before, simulation = self._simulation, self._simulations.subject
        if simulation == before:
            return
        self._simulation = simulation
        if simulation is None:
            self._list.show(lambda _: (), anew=True)
        else:
            anew = not before or before.key != simulation.key
            self._list.follows_first |= anew
            self._list.show(partial(dry_run_list_rows, simulation.dry_runs), anew=anew)
            self._list.entitle([("Dry runs", ""), (f" {len(simulation.dry_runs):,}", "dim")])
            self._tabulate()
        self._read_selected()

    def _tabulate(self) -> None:
        if simulation := self._simulation:
            work = partial(self._read_table, simulation, self._failures_only)
            self._tabulator.ask(simulation.key, work, partial(self._fill_grid, simulation))

    def _read_table(self, simulation: Simulation, failures_only: bool) -> Table:
        known, self._results, load = self._results, {}, self._store.loader()
        for summary in simulation.dry_runs:
            with suppress(UnreadableError):  # its column says so
                results = known.get(summary) or results_of([load(summary).run])
                self._results[summary] = results
        by_key = {summary.key: results for summary, results in self._results.items()}
        return history_table(simulation, by_key, failures_only)

    def _fill_grid(self, simulation: Simulation, table: Table) -> None:
        anew, self._tabulated = self._tabulated != simulation.key, simulation.key
        self._grid.fill(table, anew=anew)
        self._grid.go_to(None, self._list.key)
        title: Line = [(simulation.name, "bold"), (" across versions", "")]
        legend: Line = [("✓2 rule fired twice  ! warning  · not run", "dim")]
        if self._failures_only:
            title = [*title, (" · failures only", "warn")]
        self._grid.entitle(title, legend)

    def _read_selected(self) -> None:
        if self._simulation and (summary := self._list.subject):
            picked, broke = self._bases.get(summary.key), self._break
            # A dry run that only goes on failing differs little from the one before, so the break is shown with it.
            goes_on = not picked and broke and summary.key != broke[0].key and summary.updated >= broke[0].at
            wanted = summary, picked or self._simulation.before(summary), broke if goes_on else None
            if wanted != self._asked:
                self._asked = wanted
                self._reader.ask(summary.key, partial(self._read, *wanted), self._arrive)
        self.refresh_bindings()

    def _read(self, summary: Summary, base: Summary | None, broke: tuple[RunGroup, RunGroup] | None) -> Selected:
        comparisons, store = [], self._store
        with suppress(UnreadableError):
            if base:
                compared = read_and_compare(RunGroup.of(summary), RunGroup.of(base), store)
                comparisons.append((f"Changes from {name_of(compared.base)} to this dry run:", compared.comparison))
            if base and broke:
                title = f"{name_of(broke[1])} passed, then {name_of(broke[0])} failed:"
                comparisons.append((title, read_and_compare(*broke, store).comparison))
        return Selected(self._inspect(summary), base, comparisons)

    def _arrive(self, selected: Selected) -> None:
        inspection, summary = selected.inspection, selected.inspection.summary
        anew = not self._inspection or self._inspection.run.key != summary.key
        self._inspection = inspection
        when = clock_time(summary.updated, self.kit.clock())
        if summary.is_past:
            when += " · from history"
        self._detail.entitle([(name_of(RunGroup.of(summary)), "bold"), (f" · {when}", "dim")])
        self._detail.clock_ahead = summary.clock_ahead
        self._detail.show(partial(dry_run_rows, inspection), anew=anew)
        since = ""
        if selected.base and len(selected.comparisons) < 2:  # two have a heading each
            since = f" since {name_of(RunGroup.of(selected.base))}"
        self._changes.entitle([("Changes", ""), (since, "dim")])
        lack = "It or its baseline cannot be read." if selected.base else "No earlier dry run to compare with."
        self._changes.show(
            lambda canvas: change_rows(selected.comparisons, canvas) or list(paragraph([], lack, canvas.width, "dim")),
            anew=anew,
        )
        self.refresh_bindings()

    @property
    def _break(self) -> tuple[RunGroup, RunGroup] | None:
        """The dry run with which the selected simulation began to fail, and the last that passed."""
        breakage = self._simulation.breakage if self._simulation else None
        if not breakage or not breakage.last_passed:
            return None
        return RunGroup.of(breakage.first_failed), RunGroup.of(breakage.last_passed)

    @property
    def inspection(self) -> Inspection | None:
        return self._inspection if self._inspection and self._inspection.run.key == self._list.key else None

    def sheet(self) -> Sheet | None:
        """Of the row under the cursor, in the selected dry run; else of that dry run."""
        subject, rows = self.subject, self.inspection.run.rows if self.inspection else ()
        case = subject.case_key if isinstance(subject, Change) else subject
        row = next((row for row in rows if CaseKey(*row.identity) == case), subject)
        return sheet_of(row) or sheet_of(self.inspection)

    def to_copy(self) -> str | None:
        return shlex.quote(self.inspection.run.key.id) if self.inspection else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "what_broke":
            return self._break is not None
        if action == "failures_only":
            return self._simulation is not None
        if action == "baseline":
            return self._simulation is not None and len(self._simulation.dry_runs) > 1
        return super().check_action(action, parameters)

    def action_inspect(self) -> None:
        if not self._simulations.has_focus:
            super().action_inspect()
        elif self._break:
            self.action_what_broke()
        else:
            self.screen.set_focus(self._list)

    def action_what_broke(self) -> None:
        if self._simulation and (sides := self._break):
            self._list.select(sides[0].key)
            self._grid.go_to(None, sides[0].key)
            self._comparing.open_comparison(*sides, f"What broke {self._simulation.name}")

    def action_failures_only(self) -> None:
        self._failures_only = not self._failures_only
        self._tabulate()

    def action_baseline(self) -> None:
        def picked(base: RunGroup) -> None:
            self._bases[summary.key] = base.members[0]
            self._read_selected()

        if self._simulation and (summary := self._list.subject):
            others = [RunGroup.of(other) for other in self._simulation.dry_runs if other is not summary]
            self._comparing.pick_base(RunGroup.of(summary), others, picked)
