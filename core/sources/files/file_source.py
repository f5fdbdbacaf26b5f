"""The source of all runs that are in files: those under the watched paths, and those that feeds have printed."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from ...domain.contents import Hits
from ...domain.run import RunKey
from ...domain.summary import Problem, Summary
from ...domain.work import Work
from ...system import disk
from ..base import Change, Health, Load, Loaded, Owner, Remains, RunSource, TellProgress
from ..feeds.calling import Feed
from ..feeds.feed_set import FeedSet
from ..logs.tracks import Track
from .indexer import Indexer
from .loading import Loader, as_written
from .parallel import HeadStart
from .run_logs import RunLogs
from .run_search import RunSearch
from .watch import ScanSchedule
from .work import WorkReading

# Seconds of reading, then of rest. Without a rest, the screen waits for Python's lock after each of its system calls.
_SLICE, _REST = 0.008, 0.001
_FIRST_REST = 0.02  # while the first rows are drawn
_PEEK = 0.01  # seconds for finding the newest files, before the first row
_CHECKED_AT_ONCE = 100  # unfinished runs


class FileSource(RunSource):
    def __init__(
        self,
        indexer: Indexer,
        feeds: FeedSet,
        paths: Sequence[str],
        project_folder: Callable[[Summary], str | None],
        *,
        expected: Sequence[str] = (),
        poll: bool = False,
    ) -> None:
        """A document may name a log only under the user's `paths`, or in its `project_folder`.

        It is a problem if one of the `expected` paths is missing when the runs are read once.
        """
        self._indexer, self._feeds = indexer, feeds
        self._paths, self._project_folder, self._expected = paths, project_folder, expected
        self._owner: Owner | None = None
        self._schedule = ScanSchedule(indexer.files, poll, self._wake, self._stopped, self._files_to_check)
        self._loaded = self._peeking = self._has_news = False
        self._absent: list[Problem] = []
        self._ignored: set[str] = set()
        self._sorted_ignored: list[str] = []
        self._unanswered, self._left_over = list(feeds.folders), list(feeds.folders)
        self._to_check: list[RunKey] = []
        self._work = WorkReading()
        self._head_start: HeadStart | None = None

    def _wake(self) -> None:
        if self._owner:
            self._owner.wake()

    def _stopped(self) -> bool:
        return self._owner is not None and self._owner.stopped()

    def read_once(self, tell: TellProgress) -> None:
        self._feeds.call_once()
        self._indexer.load(tell)
        self._absent = [Problem(path, "it does not exist") for path in self._expected if not disk.may_exist(path)]
        self._loaded, self._unanswered = True, []

    def read_ahead(self) -> None:
        """May be called before `recall`, while there is no other thread, so that `recall` has more to show."""
        self._find_newest()
        self._head_start = HeadStart(self._indexer.unopened, self._indexer.preview)

    def recall(self) -> None:
        if self._head_start:
            self._indexer.preview(self._head_start.readings())
            self._head_start = None
        else:
            self._find_newest()

    def _find_newest(self) -> None:
        """Takes the newest files from the cache, or with none there peeks at the folders."""
        self._indexer.recall(100)
        if not self._indexer.merger.dirty:
            deadline = time.monotonic() + _PEEK
            self._indexer.files.peek(lambda: time.monotonic() > deadline, 10)
            self._peeking = self._indexer.busy

    def start(self, owner: Owner) -> None:
        self._owner = owner
        self._indexer.intake.go_live()
        self._feeds.start(lambda feed: owner.post(partial(self._read_feed, owner, feed, not feed.failed)))

    def _read_feed(self, owner: Owner, feed: Feed, worked: bool) -> None:
        """Its output is published while it still counts as unanswered, so that nothing in it is taken for news."""
        folder = str(feed.folder)
        if self._indexer.files.hint([folder]):
            self._indexer.files.rescan(self._stopped)
        if self._loaded:
            self._indexer.work(5)
            owner.publish()
        self._unanswered = [other for other in self._unanswered if other != folder]
        if worked:
            self._left_over = [other for other in self._left_over if other != folder]
        self._has_news = True

    def step(self) -> float:
        indexer = self._indexer
        if self._peeking:
            indexer.work(0.2)
            self._peeking = indexer.has_unopened  # or the newest files would wait behind all that the scan finds
            self._publish()
            return _FIRST_REST
        delay = self._schedule.step()
        indexer.work(_SLICE)
        if indexer.busy:
            return _REST
        if not self._loaded and not self._stopped():
            self._publish()  # first as part of the first reading, so that none of it is news
            self._loaded = True
            self._publish()
        if indexer.cache:
            indexer.cache.flush_if_due()
        return min(delay, indexer.due_in())

    def _publish(self) -> None:
        if self._owner:
            self._owner.publish()

    def _files_to_check(self) -> set[str]:
        """Those of some unfinished runs: the latest to change each time, and any others in turn."""
        unfinished = self._indexer.merger.unfinished
        if not self._to_check:
            self._to_check = sorted(unfinished, key=lambda key: unfinished[key].updated)
        keys = [*islice(reversed(unfinished), _CHECKED_AT_ONCE), *self._to_check[-_CHECKED_AT_ONCE:]]
        del self._to_check[-_CHECKED_AT_ONCE:]
        runs = [unfinished[key] for key in keys if key in unfinished]
        return {file.path for run in runs for file in (run.location, *run.additions)}

    def stop(self) -> None:
        self._feeds.stop()
        self._schedule.stop()
        if self._indexer.cache:
            self._indexer.cache.close()

    def rescan(self) -> None:
        self._schedule.rescan_now()
        self._feeds.call_soon()

    @property
    def has_news(self) -> bool:
        return self._has_news or self._indexer.merger.dirty

    def take_changes(self) -> list[Change]:
        self._has_news = False
        return self._indexer.commit()

    def health(self) -> Health:
        indexer, cache = self._indexer, self._indexer.cache
        if indexer.intake.ignored != self._ignored:
            self._ignored, self._sorted_ignored = indexer.intake.ignored.copy(), sorted(indexer.intake.ignored)
        return Health(
            loaded=self._loaded,
            problems=[*self._feeds.problems(), *self._absent, *indexer.problems()],
            warnings=[Problem(str(cache.path), cache.trouble)] if cache and cache.trouble else [],
            damage=indexer.damage(),
            ignored=self._sorted_ignored,
            missing=self._schedule.missing,
            progress=indexer.progress,
            bytes_left=indexer.bytes_left,
            polling=self._schedule.polling,
            watch_trouble=self._schedule.trouble,
            unanswered=self._unanswered,
            left_over=self._left_over,
            unreadable=[*disk.stalled_folders(), *self._unanswered, *self._feeds.failing()],
            links=list(indexer.files.links),
        )

    def read_afresh(self, key: RunKey) -> None:
        if self._indexer.cache:
            self._indexer.cache.open()  # a fresh reading may correct it
        self._indexer.read_afresh(key, self._stopped)

    def take_remains(self, remains: Remains) -> None:
        self._indexer.intake.take_remains(remains)

    def holds(self, summary: Summary) -> bool:
        return summary.version is None and not summary.is_past and not summary.key.host

    def ask_producer(self, summary: Summary, again: bool) -> bool:
        return self._feeds.ask_about(summary, again)

    def expect_change(self, summary: Summary) -> None:
        self._feeds.call_soon(summary)

    def loader(self) -> Load:
        return Loader().load

    def as_written(self, summaries: Sequence[Summary]) -> list[bytes | None]:
        return as_written(summaries)

    def tracks(self, summary: Summary, loaded: Loaded, following: bool) -> Iterable[Track]:
        return disk.run(lambda: list(self._logs().tracks(summary, loaded, following)))

    def search(self, phrases: Sequence[str], among: Sequence[Summary]) -> Iterator[tuple[Summary, Hits]]:
        return RunSearch(phrases, self._logs()).through(among)

    def _logs(self) -> RunLogs:
        return RunLogs(self._paths, self._project_folder)

    def work(self, summary: Summary, loaded: Loaded, patience: float) -> Work | None:
        return self._work.read(summary, loaded, patience)
