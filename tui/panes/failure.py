"""The lines under the matrix that say which checks fail in the cursor's cell, and since when."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...core.domain.evals import Matrix
from ...core.domain.results import Place
from ...core.domain.series import RunGroup
from ...core.domain.streaks import Streaks, failed_in
from ...core.session.comparing import read_results
from ...core.session.live import Session
from ...core.system.files import UnreadableError
from ...view.campaigns import CampaignGrid
from ...view.streaks import no_failure_rows, streak_rows
from ..jobs import run_in_background
from ..rows import Rows


class FailurePane(Rows, can_focus=False):
    """Reads one earlier campaign at a time, until the cursor's cell has passed. Keys would wait for a Job."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, id="failure")
        self._matrix = Matrix(())
        self._streaks: Streaks | None = None
        self._cell: Place | None = None
        self._reading = False

    def follow(self, lineage: Sequence[RunGroup], grid: CampaignGrid) -> None:
        """Takes the campaign in the matrix, followed by the earlier ones of its series."""
        self._matrix, self._cell = grid.matrix, None
        self._streaks = Streaks(lineage, (Place("", *cell) for cell in grid.broken))
        self.set_class(bool(grid.broken), "wanted")

    def describe(self, case: object, candidate: object) -> None:
        """The totals have keys that are no strings."""
        self._cell = Place("", case, candidate) if isinstance(case, str) and isinstance(candidate, str) else None
        self._draw()

    def _draw(self) -> None:
        streaks, place = self._streaks, self._cell
        if not streaks or not place or place not in streaks.by_place:
            self.show(no_failure_rows, anew=True)
            return
        self.show(partial(streak_rows, streaks, place, self._matrix.select(place.id, place.candidate)), anew=True)
        if not self._reading and not streaks.by_place[place].last_passed and (campaign := streaks.next_to_read):
            self._reading = True
            work = partial(self._read, campaign, list(streaks.by_place))
            run_in_background(self, work, partial(self._take, streaks))

    def _read(self, campaign: RunGroup, places: Sequence[Place]) -> Mapping[Place, bool] | None:
        try:
            return failed_in(read_results(campaign, self._session.past_runs), places)
        except UnreadableError:
            return None

    def _take(self, streaks: Streaks, failed: Mapping[Place, bool] | None) -> None:
        self._reading = False
        streaks.take(failed)
        self._draw()
