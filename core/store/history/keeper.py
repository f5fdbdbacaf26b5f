"""History's own thread. It remembers the figures of the present runs, and finds the past ones."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...domain.past import PastSelection, is_same_run
from ...domain.run import RunKey
from ...domain.summary import Summary
from ...sources.base import Change, Remains
from ...system import disk
from ...system.files import is_within
from ...system.worker import Report, Worker
from ...times import Clock
from ..snapshot import Snapshot
from . import remembered
from .database import Database, DatabaseError
from .figure_writer import FigureWriter, is_news
from .missed import MissedFailures
from .real_paths import FeedIdentity, RealPaths, earlier_folders, note_feeds
from .survey import Findings, Survey
from .versions import History

_MARKED_AT_ONCE = 1_000  # runs in one transaction
_READ_PATIENCE, _WRITE_PATIENCE = 1, 0.25  # seconds for another runhud's lock
_RETRY_AFTER, _REST = 2, 0.005  # seconds
_OPEN_EVERY = 300  # seconds between a dashboard's notes that it is still open
_SURVEY_SHARE, _LONGEST_REST = 0.02, 60  # of a core, and seconds


class Watched(NamedTuple):
    """What a runhud watches, as far as history has to know."""

    roots: Sequence[str]
    feeds: Sequence[FeedIdentity] = ()
    complete: Callable[[Summary], Summary] = lambda summary: summary  # gives a summary its project and its prices


class PastRuns(NamedTuple):
    """What history knows beyond the present runs."""

    runs: Mapping[RunKey, Summary] = {}
    total: int = 0  # of all past runs, asked for or not
    included: frozenset[PastSelection] = frozenset()
    missed: Mapping[RunKey, float] = {}  # see `MissedFailures.among`
    trouble: str | None = None
    snapshot_number: int = 0  # of the last snapshot that it takes account of


class Keeper(Worker):
    """A locked or damaged file never holds it up for long: what cannot be written is left for next time."""

    def __init__(
        self,
        database: Database,
        watched: Watched,
        attention_lasts: float,
        clock: Clock,
        *,
        remembers: bool,
        report: Report,
        share_past: Callable[[PastRuns], object],
        share_remains: Callable[[Remains], object],
    ) -> None:
        """It calls `share_past` and `share_remains` in its own thread, whenever those have changed."""
        super().__init__("history", report)
        self._reader, self._writer = database.with_patience(_READ_PATIENCE), database.with_patience(_WRITE_PATIENCE)
        self._watched, self._clock, self._remembers, self._share_past = watched, clock, remembers, share_past
        self._figures = FigureWriter(self._writer, remembers, share_remains)
        self._missed = MissedFailures(self._writer, attention_lasts)
        self._is_dashboard = False
        self._wanted: frozenset[PastSelection] = frozenset()
        self._heard: tuple[Snapshot, int] | None = None  # the latest snapshot, and its number
        self._untaken: deque[tuple[int, Sequence[Change]]] = deque()  # each with its snapshot's number
        self._snapshot: Snapshot | None = None
        # Each is the number of a snapshot. A run that left can be found as past only once its figures are written.
        self._snapshot_number = self._written_up_to = self._last_run_left_at = 0
        self.real_paths: RealPaths | None = None  # replaced, and never changed, so any thread may read it
        self._real_paths_for: object = None
        self._revision: remembered.Revision | None = None
        self._stamp: object = None
        self._findings = Findings(0, {}, [], 0)
        self._shared = PastRuns()
        self._must_survey = self._must_check_file = self._must_find_missed = self._may_lack_figures = True
        self._are_feeds_noted = False
        self._survey_at = self._note_open_at = 0.0

    # For other threads

    def hear(self, snapshot: Snapshot, changes: Sequence[Change], number: int) -> None:
        """Only the changes queue up, since dozens of snapshots may come during one survey."""
        if self._heard:
            self._untaken.append((number, changes))
        else:
            self.post(partial(self._take_all, snapshot))
        self._heard = snapshot, number
        self.post(self._take_snapshot)

    def hear_of_file(self, stamp: object) -> None:
        """Takes a `Database.stamp`, which changes when any runhud writes."""
        if stamp != self._stamp:
            self._stamp = stamp
            self.post(self._check_file_soon)

    def want(self, wanted: frozenset[PastSelection], is_dashboard: bool) -> None:
        def take() -> None:
            self._wanted, self._is_dashboard = wanted, is_dashboard
            self._must_survey, self._survey_at = True, 0

        self.post(take)

    def look_again(self) -> None:
        """Has the keeper read the history file again soon, because this runhud has changed the past."""

        def take() -> None:
            self._must_check_file, self._survey_at = True, 0

        self.post(take)

    def catch_up(self) -> bool:
        """For a one-off command: does the thread's work in the caller's. Returns whether there was any."""
        if self.is_started or not self._posted:
            return False
        self.run_posted()
        self.step()
        return True

    # In its own thread

    def _check_file_soon(self) -> None:
        self._must_check_file = True

    def _take_snapshot(self) -> None:
        assert self._heard
        snapshot, self._snapshot_number = self._heard
        last, self._snapshot = self._snapshot or snapshot, snapshot
        if (last.health.unreadable, last.health.damage) != (snapshot.health.unreadable, snapshot.health.damage):
            self._must_survey = True
        while self._untaken and self._untaken[0][0] <= self._snapshot_number:
            self._take_changes(*self._untaken.popleft())

    def _take_changes(self, number: int, changes: Sequence[Change]) -> None:
        for change in changes:
            self._figures.take(change)
            before, after = change
            if is_news(change):
                self._must_find_missed = True
            if not before or not after or remembered.identifying_start(before) != remembered.identifying_start(after):
                self._must_survey = True
            if before and not (after and is_same_run(before, after)):
                self._last_run_left_at = number

    def _take_all(self, snapshot: Snapshot) -> None:
        self._figures.take_all(snapshot.newest)
        self._real_paths_for, self._may_lack_figures, self._are_feeds_noted = None, True, False

    def step(self) -> float | None:
        if (snapshot := self._snapshot) is None:
            return None
        try:
            self._follow_file(snapshot)
            real_paths = self._update_real_paths(snapshot)
            self._figures.look_up_remains(snapshot.newest, real_paths)
            is_writable = self._write_figures(real_paths)
            self._find_past(snapshot, real_paths)
        except DatabaseError as error:
            self._share_trouble(str(error))
            return _RETRY_AFTER
        self._share_trouble(None)
        if not (is_writable and self._write_findings(snapshot, real_paths)):
            return _RETRY_AFTER
        due = [] if self._figures.due_at is None else [self._figures.due_at]
        if self._must_survey and self._is_asked:
            due.append(self._survey_at)
        if self._is_dashboard and self._remembers:
            due.append(self._note_open_at)
        return max(min(due) - time.monotonic(), _REST) if due else None

    @property
    def _is_asked(self) -> bool:
        """Whether anyone needs the past runs, or their number."""
        return self._is_dashboard or bool(self._wanted)

    def _follow_file(self, snapshot: Snapshot) -> None:
        """Notices what another runhud did to the past, and that a new file has taken the place of the history."""
        if not self._must_check_file:
            return
        last, revision = self._revision, remembered.revision(self._reader)
        self._revision, self._must_check_file = revision, False
        if revision != last:
            self._must_survey = True
        if last and (not revision or revision.file != last.file):
            self._findings = Findings(0, {}, [], 0)
            self._take_all(snapshot)

    def _update_real_paths(self, snapshot: Snapshot) -> RealPaths:
        health, feeds = snapshot.health, self._watched.feeds
        if self.real_paths is None or self._real_paths_for != (health.links, health.missing):
            self.real_paths = RealPaths(self._watched.roots, health.links, earlier_folders(self._reader, feeds))
            self._real_paths_for, self._must_survey = (health.links, health.missing), True
        return self.real_paths

    def _write_figures(self, real_paths: RealPaths) -> bool:
        """Returns whether history could be written. If not, whoever records versions tells the user."""
        try:
            if self._remembers and not self._are_feeds_noted:
                note_feeds(self._writer, self._watched.feeds)
                self._are_feeds_noted = True
            if self._figures.write(real_paths, in_steps=self.is_started):
                self._written_up_to = self._snapshot_number
        except DatabaseError:
            return False
        return True

    def _find_past(self, snapshot: Snapshot, real_paths: RealPaths) -> None:
        """Surveys the past runs and finds the missed failures, if either is due, and shares the result."""
        if self._may_lack_figures and (self._is_asked or self.is_started):
            self._may_lack_figures = not History(self._reader).fill_in_figures(real_paths, self.stopped)
        if self._must_find_missed or self._must_survey:
            self._missed.read(self._clock(), self._is_dashboard)
        past = self._shared
        if self._must_survey and self._is_asked and (time.monotonic() >= self._survey_at or not self.is_started):
            began = time.monotonic()
            self._findings = self._survey(snapshot, real_paths)
            self._survey_at = time.monotonic() + min((time.monotonic() - began) / _SURVEY_SHARE, _LONGEST_REST)
            self._must_survey, self._must_find_missed = self._written_up_to < self._last_run_left_at, True
            # A feed's runs are under two keys if its folder is part of them, and has changed. The latest counts.
            by_age = sorted(self._findings.runs.values(), key=lambda summary: summary.updated)
            runs = {summary.key: summary for summary in by_age}
            past = PastRuns(runs, self._findings.total, self._wanted, snapshot_number=self._written_up_to)
        if self._must_find_missed:
            past = past._replace(
                missed=self._missed.among(snapshot.newest, past.runs.values(), real_paths, self._clock())
            )
            self._must_find_missed = False
        if past is not self._shared:
            self._shared = past
            self._share_past(past)

    def _survey(self, snapshot: Snapshot, real_paths: RealPaths) -> Findings:
        survey = Survey(real_paths, snapshot, self._watched.complete, self._clock())

        def run() -> Findings:
            with self._reader.reading() as connection:
                if connection is None:
                    return Findings(0, {}, [], 0)
                return survey.run(connection, self._wanted, self._missed.earliest(real_paths), self._findings.runs)

        return disk.run(run)

    def _write_findings(self, snapshot: Snapshot, real_paths: RealPaths) -> bool:
        """Stores which runs have gone, and that a dashboard is open. Returns False if history was not writable."""
        if not self._remembers:
            return True
        try:
            newly_gone = self._findings.newly_gone
            while newly_gone:
                with self._writer.writing() as connection:
                    remembered.mark_gone(connection, newly_gone[-_MARKED_AT_ONCE:])
                del newly_gone[-_MARKED_AT_ONCE:]
            if self._is_dashboard and (self._missed.has_unwritten or time.monotonic() >= self._note_open_at):
                self._note_open(snapshot, real_paths)
        except DatabaseError:
            return False
        return True

    def _note_open(self, snapshot: Snapshot, real_paths: RealPaths) -> None:
        shown = [root for root in self._watched.roots if not is_within(root, snapshot.health.unreadable)]
        self._missed.write(map(real_paths.of, [*shown, *snapshot.health.links]), self._clock())
        self._note_open_at = time.monotonic() + _OPEN_EVERY

    def _share_trouble(self, trouble: str | None) -> None:
        """Whoever asked for past runs gets an answer, even if it is only that they cannot be read."""
        past = self._shared
        if trouble is None and self._findings.damaged:
            trouble = f"{self._findings.damaged:,} of them are damaged"
        if trouble != past.trouble or (trouble and past.included != self._wanted):
            self._shared = past._replace(trouble=trouble, included=self._wanted if trouble else past.included)
            self._share_past(self._shared)

    def finish(self) -> None:
        self.run_posted()
        if not self._snapshot or not self._remembers:
            return
        with suppress(DatabaseError):
            real_paths = self._update_real_paths(self._snapshot)
            self._figures.look_up_remains(self._snapshot.newest, real_paths)
            self._figures.prepare_last_write()
            self._write_figures(real_paths)
            self._note_open(self._snapshot, real_paths)
