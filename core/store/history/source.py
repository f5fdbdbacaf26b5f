"""History as a source of the store. Its runs are those that the other sources no longer have."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

from ...domain.contents import Hits
from ...domain.past import USUAL_PAST, PastSelection, Traces, as_past, dated_key, is_eval, is_same_run
from ...domain.run import RunKey
from ...domain.summary import Problem, Summary
from ...sources.base import Change, Health, Load, Loaded, Owner, Remains, RunSource, TellProgress
from ...sources.logs.tracks import Track
from ...times import Clock
from ..snapshot import Snapshot
from . import forgetting
from .database import Database
from .keeper import Keeper, PastRuns, Watched
from .past_search import search_past
from .real_paths import RealPaths
from .recorded import RecordedVersions
from .remembered import identifying_start
from .survey import Evidence
from .versions import History

_REST = 3600  # seconds


class HistorySource(RunSource):
    """It never touches the file in the store's thread. Its `Keeper` does, and hands over what it finds."""

    def __init__(
        self,
        database: Database,
        watched: Watched,
        attention_lasts: float,
        clock: Clock,
        *,
        remembers: bool = True,
        recorded_formats: Collection[str] = (),
    ) -> None:
        """`recorded_formats` are those whose versions this runhud stores."""
        self.recorded = RecordedVersions(History(database), self.real_paths)
        self.share_remains: Callable[[Remains], object] = lambda _: None  # gives them to the other sources
        self.report: Callable[[str, str | None], None] = lambda *_: None
        self._database, self._watched = database, watched
        self._owner: Owner | None = None
        self._remembers, self._recorded_formats = remembers, recorded_formats
        self.keeper = Keeper(
            database,
            watched,
            attention_lasts,
            clock,
            remembers=remembers,
            report=lambda subject, trouble: self.report(subject, trouble),
            share_past=lambda found: self._in_store(partial(self._take, found)),
            share_remains=lambda remains: self._in_store(partial(self.share_remains, remains)),
        )
        self._wanted: dict[str, PastSelection] = {}  # by whoever asked
        self._is_dashboard = self._has_news = False
        self._found = PastRuns()
        self._snapshot_number = 0
        self._is_loaded = False
        # The runs that went since the keeper last looked, each with the number of the first snapshot that lacks it.
        self._just_gone: dict[RunKey, tuple[int, Summary]] = {}
        self._given: Mapping[RunKey, Summary] = {}  # the past runs that the store has now
        self._present: Mapping[RunKey, Summary] = {}

    def real_paths(self) -> RealPaths:
        return self.keeper.real_paths or RealPaths(self._watched.roots)

    def traces_of(self, past: Summary) -> Traces:
        return forgetting.traces_of(self._database, past, self.real_paths())

    def forget(self, past: Summary) -> str | None:
        try:
            return forgetting.forget(self._database, past, self.real_paths())
        finally:
            self.keeper.look_again()

    def _in_store(self, action: Callable[[], object]) -> None:
        """Runs the action in the store's thread."""
        if self._owner:
            self._owner.post(action)
        else:
            action()

    def _take(self, found: PastRuns) -> None:
        self._has_news = self._has_news or found.runs is not self._found.runs
        self._found = found
        self._just_gone = {key: entry for key, entry in self._just_gone.items() if entry[0] > found.snapshot_number}

    def want(self, asker: str, selection: PastSelection | None) -> None:
        """See `Store.include_past`."""
        before = frozenset(self._wanted.values())
        self._wanted.pop(asker, None)
        if selection:
            self._wanted[asker] = selection
        if (wanted := frozenset(self._wanted.values())) != before:
            self.keeper.want(wanted, self._is_dashboard)

    def note_dashboard(self) -> None:
        self._is_dashboard, self._wanted["usual"] = True, USUAL_PAST
        self.keeper.want(frozenset(self._wanted.values()), True)

    def note_present(self, changes: Sequence[Change], present: Mapping[RunKey, Summary], health: Health) -> None:
        """Takes the other sources' changes, so that a run moves to or from the past in the very same snapshot."""
        self._present = present
        if not self._is_loaded:
            return
        evidence = Evidence(present, health)
        for before, after in changes:
            if before and self._remembers and self._wanted:
                if after and identifying_start(after) is not None and not is_same_run(before, after):
                    self._note_gone(before.replace(key=dated_key(before.key, before.started)))
                elif not after and not evidence.is_unreadable(before.path):
                    self._note_gone(before)
            if after and (after.key in self._given or after.key in self._just_gone):
                self._just_gone.pop(after.key, None)
                self._has_news = True

    def _note_gone(self, summary: Summary) -> None:
        past = as_past(summary).replace(figures_only=summary.key.format not in self._recorded_formats)
        self._just_gone[past.key] = self._snapshot_number + 1, past
        self._has_news = True

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        """Numbers each snapshot, and passes it to the keeper."""
        if snapshot.loaded:
            self._is_loaded, self._snapshot_number = True, self._snapshot_number + 1
            self.keeper.hear(snapshot, changes, self._snapshot_number)

    @property
    def has_news(self) -> bool:
        return self._has_news

    def take_changes(self) -> list[Change]:
        if not self._has_news:
            return []
        before, runs = self._given, dict(self._found.runs)
        for key, (_, summary) in self._just_gone.items():
            if any(selection.takes(key.id, is_eval(summary)) for selection in self._wanted.values()):
                runs[key] = summary
        self._given = {key: summary for key, summary in runs.items() if key not in self._present}
        self._has_news = False
        changes = [Change(summary, None) for key, summary in before.items() if key not in self._given]
        return changes + [
            Change(before.get(key), run) for key, run in self._given.items() if before.get(key) is not run
        ]

    def health(self) -> Health:
        found = self._found
        problems = []
        if found.trouble and self._wanted:
            problems.append(Problem(str(self._database.path), f"past runs cannot be read: {found.trouble}"))
        return Health(
            loaded=True,  # the present runs do not wait for the past
            problems=problems,
            past_runs=found.total + len(self._just_gone),
            past_included=found.included,
            missed=found.missed,
        )

    def read_once(self, tell: TellProgress) -> None:
        """Which runs are past can be told only after the other sources have been read."""

    def recall(self) -> None:
        pass

    def start(self, owner: Owner) -> None:
        self._owner = owner
        self.keeper.start()

    def step(self) -> float:
        return _REST

    def stop(self) -> None:
        """The store stops the keeper, once that has heard the last snapshot."""

    def rescan(self) -> None:
        self.keeper.look_again()

    def read_afresh(self, key: RunKey) -> None:
        pass

    def holds(self, summary: Summary) -> bool:
        return (summary.is_past or summary.version is not None) and not summary.key.host

    def ask_producer(self, summary: Summary, again: bool) -> bool:
        return False

    def expect_change(self, summary: Summary) -> None:
        pass

    def loader(self) -> Load:
        return self.recorded.load

    def tracks(self, summary: Summary, loaded: Loaded, following: bool) -> Iterable[Track]:
        return ()

    def search(self, phrases: Sequence[str], among: Sequence[Summary]) -> Iterator[tuple[Summary, Hits]]:
        return search_past(self.recorded, phrases, among)
