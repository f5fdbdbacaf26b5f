"""The Dry runs tab: each simulation's verdict, and its dry runs from disk and from history."""

import shlex
from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from ...core.domain.dry_runs import Simulation, simulations
from ...core.domain.run import Run
from ...core.domain.summary import Summary
from ...core.ingest.monitor import Snapshot
from ...core.session.inspection import Inspection
from ...core.session.live import Session
from ...core.times import clock_time
from ...view.dry_runs import dry_run_rows, simulation_rows
from ...view.lines import paragraph
from ...view.sheets import Sheet, sheet_of
from ..jobs import Job
from ..rows import Rows
from .base import Tab

_NONE = (
    "No dry runs yet. A simulation's dry runs appear here, one folder to a simulation, "
    "and stay after their file is overwritten. `runhud demo` has some."
)


class DryRunsTab(Tab):
    PLACES = ("tab", "dry_runs")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._list = self.leader = Rows(session, "Simulations", id="simulations", leads=True)
        self._detail = Rows(session, "Dry run", id="dry-run")
        self._lister, self._reader = Job(self), Job(self)
        self._asked: object = None
        self._inspection: Inspection | None = None

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def update(self, snapshot: Snapshot) -> None:
        def gather() -> list[Simulation]:
            return simulations([*snapshot.newest, *self.session.past_runs.departed("dry-run", snapshot.runs)])

        if snapshot.runs is not self.snapshot.runs or not self._list.rows:
            self._lister.ask(None, gather, self._list_simulations)
        self.snapshot = snapshot

    def _list_simulations(self, found: Sequence[Simulation]) -> None:
        self.set_class(not found, "empty")
        self._list.show(
            lambda canvas: simulation_rows(found, canvas) or list(paragraph([], _NONE, canvas.width, "dim"))
        )
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        if self._list.subject:
            simulation, summary = self._list.subject
            wanted = summary, simulation.before(summary)
            if wanted != self._asked:
                self._asked = wanted
                self._reader.ask(summary.key, partial(self._read, *wanted), self._arrive)
        self.refresh_bindings()

    def _read(self, summary: Summary, before: Summary | None) -> tuple[Inspection, Run | None]:
        earlier = before and self.session.inspect(before)
        return self.session.inspect(summary), earlier.run if earlier and earlier.loaded else None

    def _arrive(self, found: tuple[Inspection, Run | None]) -> None:
        inspection, before = found
        anew = not self._inspection or self._inspection.run.key != inspection.run.key
        self._inspection, run = inspection, inspection.run
        when = clock_time(run.updated, self.session.clock())
        self._detail.entitle(
            [("Dry run", ""), (" · ", "dim"), (inspection.summary.title, "bold"), (f" · {when}", "dim")]
        )
        self._detail.show(partial(dry_run_rows, inspection, before), anew=anew)
        self.refresh_bindings()

    @property
    def inspection(self) -> Inspection | None:
        return self._inspection if self._inspection and self._inspection.run.key == self._list.key else None

    def sheet(self) -> Sheet | None:
        return sheet_of(self.inspection if self._list.has_focus else self.subject)

    def to_copy(self) -> str | None:
        return self.inspection and shlex.quote(self.inspection.run.key.id)
