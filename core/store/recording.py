"""Stores versions of runs as they change, in its own thread, so that a slow or broken file never slows the screen."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path

from .. import formats
from ..config import Config
from ..domain.past import is_same_run
from ..domain.run import RunKey
from ..domain.status import ENDED
from ..domain.summary import Summary
from ..sources.base import Change
from ..system.files import UnreadableError
from ..system.worker import Worker
from ..text import plural, short_path
from ..times import Clock
from .history.database import Database, DatabaseError
from .history.real_paths import RealPaths
from .history.remembered import identifying_start
from .history.versions import Capture, History, Landmark, Recorded, capture, capture_as_written
from .snapshot import Snapshot
from .store import Store

SPENDING_EVERY = 30
_SLIGHT_SHARE = 0.1  # of the time, for slight changes: a run at work may report its spending many times a second
_SLIGHT_WITHIN = 1  # seconds, whatever they cost
_BATCH = 50
_LOOKED_UP = 500  # runs of the backlog at a time
_BACKLOG_SHARE = 0.8  # of a core, for runs that had ended before this runhud started
_HELD_BYTES = 32 << 20  # of versions that wait for the file to be writable again
_PRUNE_EVERY = 600
_LOCK_PATIENCE = 0.02  # while SQLite waits for a lock, versions are overwritten unseen
_RETRY_AFTER = 0.5
_REPORT_AFTER = 2  # seconds of failure; another runhud's brief lock is no problem
_LAST_CAPTURES = 1  # seconds at exit; what is left is still on disk at the next start
_LAST_WRITE = 10  # seconds at exit, for a lock to be released


def _is_lock(error: Exception | None) -> bool:
    cause = error.__cause__ if error else None
    return getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


class Recorder(Worker):
    """Captures each version in memory first, and writes it once the database allows."""

    def __init__(
        self, store: Store, state_folder: Path, config: Config, clock: Clock, real_paths: Callable[[], RealPaths]
    ) -> None:
        super().__init__("recorder", store.report)
        self._store, self._real_paths = store, real_paths
        self._history, self._config, self._clock = History(Database(state_folder, _LOCK_PATIENCE)), config, clock
        self._news: deque[Change] = deque()
        self._on_disk: Sequence[Summary] | None = None  # None until the first load is done
        self._recorded: dict[RunKey, Recorded] = {}  # of the runs that may yet change: written, or waiting in memory
        self._backlog: list[Summary] = []  # not yet compared with their last versions. The end is taken first
        self._unrecorded: list[Summary] = []  # ended runs of the backlog that lack their last version
        self._due: dict[RunKey, Summary] = {}  # the end is taken first
        self._slight: dict[RunKey, Summary] = {}  # at work, changed in anything but their shape, and not due yet
        self._unrecorded_formats = formats.with_history("nothing")
        self._load = self._store.loader()  # thousands of the runs that are due may share one file
        self._captures: list[Capture] = []
        self._landmarks: list[Landmark | None] = []  # of the database that `_recorded` describes; empty until read
        self._stamp: object = None
        self._trouble: DatabaseError | OSError | None = None
        self._reported = self._begun = False
        self._clock_offset = clock() - time.monotonic()
        self._failing_since = self._retry_at = self._slight_at = self._prune_at = self._unpruned_bytes = 0.0

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        if not snapshot.loaded:
            return
        first, self._on_disk = self._on_disk is None, snapshot.newest
        if not first:
            self._news.extend(changes)
        if first or changes:
            self.wake()

    def hear_of_file(self, stamp: object) -> None:
        """Is told the history file's stamp now and then, since another file may have taken its place."""
        if stamp != self._stamp:
            self.wake()

    def step(self) -> float | None:
        if self._on_disk is None:
            return None
        began = time.thread_time()
        self._record()
        if self._due and self._has_room():
            return 0.01
        if (self._backlog or self._unrecorded) and self._has_room():
            return (time.thread_time() - began) * (1 / _BACKLOG_SHARE - 1) + 0.001
        self._stopping.wait(0.05)  # a pause gathers a burst of changes into one transaction
        if self._trouble:
            return _RETRY_AFTER
        return max(self._slight_at - time.monotonic(), 0.001) if self._slight else _PRUNE_EVERY

    def _record(self) -> None:
        usable = time.monotonic() >= self._retry_at and self._attempt(self._follow_database)
        if not self._begun:  # the database could not be read, which must not hold up the first captures
            self._consider_all()
        self._sort_news()
        self._sort_backlog(usable)
        began = time.monotonic()
        takes_slight = bool(self._slight) and began >= self._slight_at
        if takes_slight:
            self._due, self._slight = self._slight | self._due, {}
        self._capture()
        if usable and self._attempt(self._write):
            self._trouble = None
            if self._reported:
                self._reported = False
                self.report(str(self._history.database.path), None)
        if takes_slight:
            self._slight_at = began + min((time.monotonic() - began) / _SLIGHT_SHARE, _SLIGHT_WITHIN)

    def _attempt(self, work: Callable[[], None]) -> bool:
        """Does the work, and returns whether the database allowed it. Trouble that lasts is reported."""
        try:
            work()
        except (DatabaseError, OSError) as error:
            now = time.monotonic()
            if not self._trouble:
                self._failing_since = now
            self._trouble, self._retry_at = error, now + _RETRY_AFTER
            if now - self._failing_since >= _REPORT_AFTER:
                self._reported = True
                self.report(str(self._history.database.path), f"history is not being recorded: {error}")
            return False
        return True

    def _follow_database(self) -> None:
        """Learns what the database holds: at the start, and again whenever another has taken its place."""
        history, stamp = self._history, self._history.database.stamp()
        if stamp == self._stamp:
            return
        if self._landmarks and all(history.has_held(landmark) for landmark in self._landmarks if landmark):
            self._landmarks = [self._landmarks.pop()]
        else:
            self._landmarks, self._recorded = [history.landmark()], {}
            self._consider_all()
        self._stamp = stamp

    def _consider_all(self) -> None:
        """Puts every run in the backlog. Those that may be overwritten soon are taken first, and then the newest."""
        self._begun, every_run = True, formats.with_history("every run")
        runs = [summary for summary in self._on_disk or () if summary.key.format not in self._unrecorded_formats]
        runs.reverse()
        runs.sort(key=lambda summary: summary.status not in ENDED or summary.key.format in every_run)
        self._backlog, self._unrecorded = runs, []

    def _sort_backlog(self, is_usable: bool) -> None:
        """Finds which of the next runs lack their last version. While the database cannot be read, all are taken to."""
        if self._unrecorded or not self._backlog:
            return
        runs = [summary for summary in self._backlog[-_LOOKED_UP:] if summary.key not in self._recorded]
        del self._backlog[-_LOOKED_UP:]
        stored: list[Recorded | None] = []
        if is_usable:
            self._attempt(lambda: stored.extend(self._history.last_recorded(runs, self._real_paths())))
        for summary, last in zip_longest(runs, stored):
            if summary.status not in ENDED and summary.key not in self._due:
                if last:
                    self._recorded[summary.key] = last
                self._consider(summary)
            elif not last or not last.is_current(summary):
                self._unrecorded.append(summary)

    def _sort_news(self) -> None:
        while self._news:
            before, after = self._news.popleft()
            is_another_run = (
                before and after and identifying_start(after) is not None and not is_same_run(before, after)
            )
            if before and (not after or is_another_run):
                for table in (self._due, self._slight, self._recorded):
                    table.pop(before.key, None)
            if after:
                self._consider(after)

    def _consider(self, summary: Summary) -> None:
        """Makes a run due if it has changed since its last version. A slight change can wait a moment."""
        if summary.key.format in self._unrecorded_formats:
            return
        last = self._recorded.get(summary.key)
        self._slight.pop(summary.key, None)
        self._due.pop(summary.key, None)
        if last and last == Recorded.of(summary, last.at):
            return
        if last and last.shape == summary.shape and summary.status not in ENDED:
            self._slight[summary.key] = summary
        else:
            self._due[summary.key] = summary

    def _has_room(self) -> bool:
        return sum(len(held.packed) for held in self._captures) < _HELD_BYTES

    def _capture(self) -> None:
        room = _BATCH if self._has_room() else 0
        while room and self._due:
            room -= 1
            key, summary = self._due.popitem()
            if captured := self._capture_one(summary):
                self._recorded[key] = Recorded.of(captured.summary, captured.at)
        if room and self._unrecorded:
            self._capture_ended([self._unrecorded.pop() for _ in range(min(room, len(self._unrecorded)))])
        if not self._due and not self._unrecorded:
            self._load = self._store.loader()

    def _capture_ended(self, summaries: Sequence[Summary]) -> None:
        """There may be a hundred thousand, so it loads only those whose document cannot be stored as it is written."""
        summaries = [summary for summary in summaries if summary.key not in self._recorded]
        for summary, document in self._store.as_written(summaries):
            if document is None:
                self._capture_one(summary)
            else:
                self._captures.append(capture_as_written(summary, document, self._clock()))

    def _capture_one(self, summary: Summary) -> Capture | None:
        try:
            captured = capture(self._load(summary), self._clock(), summary.fingerprint)
        except (UnreadableError, RecursionError):
            return None  # it is being rewritten, and will be heard of again
        self._captures.append(captured)
        return captured

    def _write(self) -> None:
        if self._captures:
            self._landmarks.append(self._history.add(self._captures, SPENDING_EVERY, self._real_paths()))
            self._unpruned_bytes += sum(len(captured.packed) for captured in self._captures)
            self._captures, self._stamp = [], None
        most_bytes = self._config.history_mb * 1e6
        if time.monotonic() >= self._prune_at or self._unpruned_bytes > most_bytes / 50:
            now = min(self._clock(), time.monotonic() + self._clock_offset)  # as if the clock had never jumped ahead
            self._history.prune(now, self._config.history_days, most_bytes)
            self._prune_at, self._unpruned_bytes = time.monotonic() + _PRUNE_EVERY, 0

    def finish(self) -> None:
        stopped_at = time.monotonic()
        while self._on_disk is not None:
            self._retry_at = self._slight_at = 0
            self._record()
            taken = time.monotonic() - stopped_at
            if self._captures and _is_lock(self._trouble) and taken < _LAST_WRITE:
                time.sleep(0.1)
            elif not (self._due or self._backlog or self._unrecorded) or self._trouble or taken > _LAST_CAPTURES:
                return

    def await_last_versions(self, tell: Callable[[str], None]) -> None:
        """After `stop`, blocks until the captured versions are written, and tells the user if any were not."""
        path = short_path(str(self._history.database.path))
        if self._captures and _is_lock(self._trouble):
            tell(f"waiting up to {_LAST_WRITE} s to write the last versions to {path}: {self._trouble}")
        self.join(_LAST_WRITE + _LAST_CAPTURES)
        if lost := len(self._captures):
            tell(f"{path}: {plural(lost, 'version')} could not be written: {self._trouble or 'it is too slow'}")
