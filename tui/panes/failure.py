"""The lines under the matrix that say which checks fail in the cursor's cell, and since when."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...core.domain.evals.campaigns import Matrix
from ...core.domain.evals.results import CaseKey, Results
from ...core.domain.evals.series import RunGroup
from ...core.domain.evals.streaks import Streaks, failed_in
from ...core.session.comparing import read_results
from ...core.store.store import Store
from ...core.system.files import UnreadableError
from ...view.evals.campaigns import CampaignGrid
from ...view.evals.streaks import no_failure_rows, streak_rows
from ..jobs import Job
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows


class FailurePane(Rows, can_focus=False):
    """Reads one earlier campaign at a time, until it comes to one in which the cursor's cell passed."""

    def __init__(self, kit: WidgetKit, store: Store) -> None:
        super().__init__(kit, id="failure")
        self._store = store
        self._job = Job(self, holds_keys=False)
        self._matrix = Matrix(())
        self._streaks: Streaks | None = None
        self._cell: CaseKey | None = None
        self._previous: Results | None = None
        self._reading = False

    def follow(self, lineage: Sequence[RunGroup], grid: CampaignGrid, previous: Results | None) -> None:
        """Takes the campaign in the matrix, followed by the earlier ones of its series.

        `previous` has the results of the first of those, if they have been read already.
        """
        self._matrix, self._cell, self._previous = grid.matrix, None, previous
        self._streaks = Streaks(lineage, (CaseKey("", *cell) for cell in grid.broken))
        self.set_class(bool(grid.broken), "wanted")

    def describe(self, case: object, candidate: object) -> None:
        """The totals have keys that are no strings."""
        self._cell = CaseKey("", case, candidate) if isinstance(case, str) and isinstance(candidate, str) else None
        self._draw()

    def _draw(self) -> None:
        streaks, cell = self._streaks, self._cell
        if not streaks or not cell or cell not in streaks.by_cell:
            self.show(no_failure_rows, anew=True)
            return
        self.show(partial(streak_rows, streaks, cell, self._matrix.select(cell.id, cell.candidate)), anew=True)
        if not self._reading and not streaks.by_cell[cell].last_passed and (campaign := streaks.next_to_read):
            self._reading = True
            known = self._previous if campaign is streaks.lineage[1] else None
            work = partial(self._read, campaign, known, list(streaks.by_cell))
            self._job.ask(None, work, partial(self._take, streaks))

    def _read(
        self, campaign: RunGroup, known: Results | None, cells: Sequence[CaseKey]
    ) -> Mapping[CaseKey, bool] | None:
        try:
            return failed_in(known or read_results(campaign, self._store), cells)
        except UnreadableError:
            return None

    def _take(self, streaks: Streaks, failed: Mapping[CaseKey, bool] | None) -> None:
        self._reading = False
        streaks.take(failed)
        self._draw()
