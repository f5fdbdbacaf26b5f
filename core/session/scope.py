"""The project and the filter that the user has chosen. All tabs share them."""

from collections.abc import Sequence

from ..domain.attention import board
from ..domain.query import Query, QueryError
from ..domain.summary import Problem, Summary
from ..ingest.monitor import Snapshot
from .searching import Searcher
from .setup import Setup

_REFILTER_EVERY = 30  # seconds, for a filter that depends on the time


class Scope:
    """Holds the latest snapshot three times over: whole, narrowed to the project, and filtered as well."""

    def __init__(self, setup: Setup, searcher: Searcher) -> None:
        self.project: str | None = None
        self.filter_text = ""
        self.query = Query()
        self.fault: str | None = None  # why `filter_text` does not parse
        self.whole = self.of_project = self.shown = Snapshot()
        self._setup, self._searcher = setup, searcher
        self._project_for: object = None
        self._filtered_for: object = None

    @property
    def is_narrowed(self) -> bool:
        return self.project is not None or bool(self.filter_text)

    @property
    def hidden_gates(self) -> int:
        """How many live gates the project or the filter leaves out."""
        return self.whole.board.live_gates - self.shown.board.live_gates

    def set_filter(self, text: str) -> None:
        """A filter that does not parse, as one half typed, leaves the last one in force."""
        self.filter_text = text
        try:
            self.query, self.fault = self._setup.query(text), None
        except QueryError as error:
            self.fault = str(error)
        if not self.query.looks_inside:
            self._searcher.forget()

    def select(self, summaries: Sequence[Summary]) -> Sequence[Summary]:
        """Those that are in the project and match the filter. It suits runs from history too."""
        if self.project is not None:
            summaries = [summary for summary in summaries if summary.project == self.project]
        return self.query.select(
            summaries, self._setup.clock(), self._setup.config.stale_after, self._searcher.contents_of
        )

    def update(self, snapshot: Snapshot) -> None:
        """Narrows a snapshot. While nothing that they depend on has changed, the runs stay the same objects."""
        is_new, self.whole = snapshot.board is not self.whole.board, snapshot
        if self.project is None:
            self.of_project = snapshot
        else:
            if is_new or self.project != self._project_for:
                self.of_project = self._only(snapshot, [s for s in snapshot.newest if s.project == self.project])
            self.of_project = _with_runs_of(self.of_project, snapshot, self._problems_of_project())
        self._project_for = self.project
        moment = self.query.depends_on_time and self._setup.clock() // _REFILTER_EVERY
        filtered_for = self.project, self.query, self._searcher.batches, moment
        if self.query == Query():
            self.shown = self.of_project
        else:
            if is_new or filtered_for != self._filtered_for:
                self.shown = self._only(self.of_project, self.select(self.of_project.newest))
            problems = [problem for problem in self.of_project.problems if self.query.mentions(" ".join(problem))]
            self.shown = _with_runs_of(self.shown, snapshot, problems)
        self._filtered_for = filtered_for

    def _only(self, snapshot: Snapshot, newest: Sequence[Summary]) -> Snapshot:
        runs, old, setup = {summary.key: summary for summary in newest}, snapshot.board, self._setup
        noticed = {s.key for s in (*old.ranked[: len(old.places)], *(pending.summary for pending in old.gates))}
        lively = [runs[key] for key in noticed.union(old.dismissed) if key in runs]
        narrowed = board(newest, lively, setup.clock(), setup.config.stale_after, setup.attention)
        return Snapshot(runs, newest, narrowed)

    def _problems_of_project(self) -> list[Problem]:
        """A file that cannot be read has no project, so it is left out only if all the runs beside it are others'."""
        if not self.whole.problems:
            return []
        others = _folders(self.whole.newest) - _folders(self.of_project.newest)
        return [problem for problem in self.whole.problems if _folder_of(problem.path) not in others]


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _folders(summaries: Sequence[Summary]) -> set[str]:
    return {_folder_of(summary.source.path) for summary in summaries}


def _with_runs_of(narrowed: Snapshot, latest: Snapshot, problems: Sequence[Problem]) -> Snapshot:
    return latest._replace(runs=narrowed.runs, newest=narrowed.newest, board=narrowed.board, problems=problems)
