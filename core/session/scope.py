"""The project and the filter that the user has chosen. All tabs share them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..domain.attention import board
from ..domain.past import Past
from ..domain.query import Query, QueryError
from ..domain.run import RunKey
from ..domain.spend.filters import for_spending
from ..domain.spend.totals import Grouping, Spend, spend_of
from ..domain.summary import Problem, Summary
from ..store.searching import Searcher
from ..store.snapshot import Snapshot
from .setup import Setup

_REFILTER_EVERY = 30  # seconds, for a filter that depends on the time
_FEW = 2_000  # runs, which are narrowed in less than a frame
_BATCH = 100  # runs, after which narrowing in the background lets the screen's thread go on

InBatches = Callable[[Sequence[Summary]], Iterator[Sequence[Summary]]]


class Narrowing(NamedTuple):
    """A snapshot, the part of it that is in the project, and the part of that which the filter shows."""

    whole: Snapshot = Snapshot()
    of_project: Snapshot = Snapshot()
    shown: Snapshot = Snapshot()
    project: str | None = None
    query: Query = Query()
    query_inputs: object = None  # what else the query's answer depends on: search results, and the time


class Scope:
    """Holds the latest snapshot as it is (`whole`), narrowed to the project (`of_project`), and filtered (`shown`)."""

    def __init__(self, setup: Setup, searcher: Searcher) -> None:
        self.project: str | None = None
        self.filter_text = ""
        self.query = Query()
        self.fault: str | None = None  # why `filter_text` does not parse
        self._setup, self._searcher = setup, searcher
        self.take(Narrowing())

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
        self._searcher.seek(self.query)

    def filter_by_host(self, name: str) -> None:
        """Puts it in the place of any host that the filter names."""
        others = [word for word in self.filter_text.split(" ") if not word.startswith(("host:", "-host:"))]
        self.set_filter(" ".join([*others, f"host:{name}"]).strip())

    def select(self, summaries: Sequence[Summary]) -> Sequence[Summary]:
        """Those that are in the project and match the filter. It suits runs from history too."""
        return self._matching(self.query, summaries if self.project is None else _in_project(self.project, summaries))

    def spending(self, by: Grouping) -> Callable[[], Spend]:
        """Adds up the spending that the project and the filter name, for another thread to run."""
        runs = self.of_project.every_run
        of_runs, of_spending = for_spending(self._narrowing.query, self._setup.clock())
        return lambda: spend_of(self._matching(of_runs, runs), by, of_spending)

    def _matching(self, query: Query, summaries: Sequence[Summary]) -> Sequence[Summary]:
        return query.select(summaries, self._setup.clock(), self._setup.config.stale_after, self._searcher.hits_of)

    @property
    def shown_for(self) -> tuple[str | None, Query]:
        """The project and the filter that `shown` was narrowed by."""
        return self._narrowing.project, self._narrowing.query

    @property
    def is_behind(self) -> bool:
        """Whether the user has chosen a project or a filter that `shown` does not reflect yet."""
        return self.shown_for != (self.project, self.query)

    def is_slow(self, snapshot: Snapshot) -> bool:
        """Whether narrowing it could hold up a key."""
        return len(snapshot.runs) + len(snapshot.past.runs) > _FEW and (
            self.project is not None or self.query != Query()
        )

    def update(self, snapshot: Snapshot) -> None:
        self.take(self._narrowed(snapshot, self.project, self.query, _all_at_once))

    def work_for(self, snapshot: Snapshot, pause: Callable[[], None]) -> Callable[[], Narrowing]:
        """Returns a function that narrows the snapshot, for another thread to run. Give its result to `take`.

        It calls `pause` often, which may raise to end the work.
        """
        return partial(self._narrowed, snapshot, self.project, self.query, partial(_with_pauses, pause))

    def take(self, narrowing: Narrowing) -> None:
        self._narrowing = narrowing
        self.whole, self.of_project, self.shown = narrowing.whole, narrowing.of_project, narrowing.shown

    def _narrowed(self, snapshot: Snapshot, project: str | None, query: Query, in_batches: InBatches) -> Narrowing:
        """While nothing that they depend on has changed, the runs stay the same objects."""
        last, of_project = self._narrowing, snapshot
        has_same_runs = snapshot.board is last.whole.board and snapshot.past.runs is last.whole.past.runs
        is_same = has_same_runs and project == last.project
        if project is not None:
            kept = last.of_project if is_same else self._only(snapshot, partial(_in_project, project), in_batches)
            of_project = _with_runs_of(kept, snapshot, _problems_beside(kept, snapshot, in_batches))
        period = self._setup.clock() // _REFILTER_EVERY if query.depends_on_time else None
        query_inputs = snapshot.searched, period
        shown = of_project
        if query != Query():
            is_same = is_same and (query, query_inputs) == (last.query, last.query_inputs)
            kept = last.shown if is_same else self._only(of_project, partial(self._matching, query), in_batches)
            problems = [problem for problem in of_project.problems if query.mentions(" ".join(problem))]
            shown = _with_runs_of(kept, snapshot, problems)
        return Narrowing(snapshot, of_project, shown, project, query, query_inputs)

    def _only(
        self, snapshot: Snapshot, select: Callable[[Sequence[Summary]], Sequence[Summary]], in_batches: InBatches
    ) -> Snapshot:
        """Returns a snapshot of just the selected runs, ranked anew."""
        runs: dict[RunKey, Summary] = {}
        past: dict[RunKey, Summary] = {}
        old, setup = snapshot.board, self._setup
        for kept, summaries in ((runs, snapshot.newest), (past, snapshot.past.newest)):
            for batch in in_batches(summaries):
                kept.update((summary.key, summary) for summary in select(batch))
        newest = list(runs.values())
        noticed = {s.key for s in (*old.ranked[: len(old.urgencies)], *(pending.summary for pending in old.gates))}
        lively = [run for key in noticed.union(old.dismissed) if (run := runs.get(key) or past.get(key))]
        narrowed = board(newest, lively, setup.clock(), setup.config.stale_after, snapshot.attention_rules)
        return Snapshot(runs, newest, narrowed, Past(past, list(past.values()), len(past)))


def _all_at_once(summaries: Sequence[Summary]) -> Iterator[Sequence[Summary]]:
    yield summaries


def _with_pauses(pause: Callable[[], None], summaries: Sequence[Summary]) -> Iterator[Sequence[Summary]]:
    for start in range(0, len(summaries), _BATCH):
        yield summaries[start : start + _BATCH]
        pause()


def _in_project(project: str, summaries: Sequence[Summary]) -> list[Summary]:
    return [summary for summary in summaries if summary.project == project]


def _problems_beside(of_project: Snapshot, whole: Snapshot, in_batches: InBatches) -> list[Problem]:
    """A file that cannot be read has no project, so it is left out only if all the runs beside it are others'."""
    if not whole.problems:
        return []
    others = _folders(whole.newest, in_batches) - _folders(of_project.newest, in_batches)
    return [problem for problem in whole.problems if _folder_of(problem.path) not in others]


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _folders(summaries: Sequence[Summary], in_batches: InBatches) -> set[str]:
    return {_folder_of(summary.path) for batch in in_batches(summaries) for summary in batch}


def _with_runs_of(narrowed: Snapshot, latest: Snapshot, problems: Sequence[Problem]) -> Snapshot:
    past = narrowed.past._replace(included=latest.past.included)
    return latest._replace(
        runs=narrowed.runs, newest=narrowed.newest, board=narrowed.board, past=past, problems=problems
    )
