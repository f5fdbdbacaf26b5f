"""Keeps the runs in step with the files under the watched paths, by reading the files that change.

One thread at a time uses it.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from ...domain.compacting import compact
from ...domain.damage import Damage
from ...domain.past import with_lost_parts
from ...domain.run import RunKey
from ...domain.summary import Problem, Summary
from ...domain.versions import is_dated_ahead
from ...system import disk
from ...system.files import is_within
from ...system.liveness import Look
from ...times import Clock
from ..base import Change, Remains, TellProgress
from .broken_files import BrokenFiles
from .cache import Cache
from .combining import combine_once
from .follow import ReadPosition
from .known_files import KnownFiles
from .loading import is_still_there
from .merging import Merger
from .parallel import read_in_parallel
from .projects import with_project, with_repository
from .reading import Reading, Steps, finish, read_in_steps
from .run_problems import problems_of
from .scan import Stamp, mtime_ns_of, stamp
from .sibling_memory import without_reopened_gates
from .version_memory import recall_versions, remember_versions

LONG_READ = 256 << 10  # bytes; a longer read takes turns with the other files
_PROCESSES_EVERY, _PROCESSES_SHARE = 1, 0.002  # seconds at least between looks at processes, and of a core at most
_SLOW = 0.05  # seconds; a file that takes this long to read again whole gets a tenth of the time
_LOGS_IN_A_WRITE = 25  # to the cache, in a first reading. Each takes as much room as twenty other files
_SPARE_ENTRIES = 1_000  # in the queue, where a file that changes again while it waits takes one more


def _unsettled_for(seen: Stamp) -> float:
    """How much longer a second write could leave the timestamp as it is. Whole seconds suggest a coarse clock."""
    mtime_ns = mtime_ns_of(seen)
    tick = 0.02 if mtime_ns % 1_000_000_000 else 2.0
    age = time.time() - mtime_ns / 1e9
    return tick - age if abs(age) < tick else 0.0


@dataclass
class _Read:
    """A read that has begun, or is waiting its turn."""

    path: str
    seen: Stamp
    steps: Steps
    unsettled_for: float
    bytes_left: int = 0
    seconds: float = 0

    @property
    def turn(self) -> tuple[int, int]:
        """Its sort key among the long reads: the newest file goes first, unless it has far more left to read."""
        return self.bytes_left >> 24, -self.seen


class Indexer:
    def __init__(
        self,
        roots: Sequence[str],
        cache: Cache | None = None,
        *,
        live: bool = False,
        feeds: Sequence[str] = (),
        replies_folder: str = "",
        timer: Clock = time.monotonic,
        priced: Callable[[Summary], Summary] = lambda summary: summary,
    ) -> None:
        """A live indexer forgives half-written files, and spaces out its reading of slow ones.

        `feeds` are the roots that hold feeds' output, whose problems the feeds report themselves. `priced` adds an
        estimate of its cost to a summary. That depends on the config, so it comes after the cache.
        """
        self.files = KnownFiles(roots, self._enqueue, self._drop)
        self.merger = Merger(
            self._combined,
            lambda: Look(replies_folder).is_alive,
            lambda versions: recall_versions(self.cache, versions) if self.cache else {},
            lambda run: without_reopened_gates(self.cache, run) if self.cache else run,
        )
        self._priced = priced
        self.cache = cache
        self.ignored: set[str] = set()
        self._live, self._feeds, self._timer = live, feeds, timer
        self._broken = BrokenFiles(live, timer, lambda path: self.cache.last_held(path) if self.cache else None)
        self._queue: deque[str] = deque()  # the end is read first
        self._overtaken = False  # files have been rewritten while others were waiting
        self._queued: set[str] = set()
        self._long: dict[str, _Read] = {}
        self._turns: list[tuple[tuple[int, int], str]] = []  # a heap of those, and of some that have ended
        self._logs: dict[str, ReadPosition] = {}
        self._again: dict[str, float] = {}  # when to read a file once more, changed or not
        self._resting: dict[str, float] = {}
        self._processes_at = 0.0
        self._is_cache_swept = False
        self._being_read: str | None = None
        self._newly_read: set[RunKey] = set()  # whose versions may have to be remembered

    def go_live(self) -> None:
        self._live = self._broken.live = True

    @property
    def progress(self) -> tuple[int, int]:
        """How many files are read, of how many."""
        return len(self.files.stamps) - len(self._queued) - len(self._long), len(self.files.stamps)

    @property
    def busy(self) -> bool:
        return bool(self._queued or self._long)

    @property
    def has_unopened(self) -> bool:
        return bool(self._queued)

    @property
    def bytes_left(self) -> int:
        """How much the long reads that are under way have yet to read."""
        return sum(max(read.bytes_left, 1) for read in self._long.values())

    def due_in(self) -> float:
        """Seconds until `work` has something to do, or `problems` something new to say."""
        now = self._timer()
        due = min([*self._again.values(), *self._broken.report_times()], default=now + 3600)
        if self.merger.with_signs:
            due = min(due, self._processes_at)
        return 0 if self.busy else max(due - now, 0)

    def problems(self) -> list[Problem]:
        stalled = dict.fromkeys(disk.stalled_folders(), f"cannot be read: {disk.StalledError().strerror}")
        out_of_reach = {path: text for path, text in self.files.problems.items() if not is_within(path, stalled)}
        found = [*self._broken.problems(), *(Problem(*item) for item in (stalled | out_of_reach).items())]
        found = [one for one in found if not is_within(one.path, self._feeds)]
        found += [one for summary in self.merger.troubled.values() for one in problems_of(summary, time.time())]
        return sorted(found, key=lambda one: one.path)

    def damage(self) -> list[Damage]:
        return self._broken.damage(self.files.problems)

    def commit(self) -> list[Change]:
        """Makes what has been read take effect, and returns the runs that changed."""
        changes = disk.run(lambda: self.merger.commit(self._catch_up)) if self.merger.dirty else []
        if self._newly_read and self.files.are_listed and not self.busy:  # until then, some versions are missing
            disk.run(self._remember_versions)
        if self.cache and self.files.are_listed and not self._is_cache_swept:
            self._is_cache_swept = True  # of the files that went while no runhud was watching
            cached = self.cache.files_under(self.files.roots)
            self._forget_cached([path for path in cached if path not in self.files.stamps])
        return changes

    def take_remains(self, remains: Remains) -> None:
        def made_whole(summary: Summary) -> Summary:
            before_loss = remains.before_loss.get(summary.key)
            return self._priced(with_lost_parts(summary.unpriced(), before_loss)) if before_loss else summary

        self.merger.put("", remains.additions)
        self.merger.amend(made_whole, remains.before_loss)

    def _catch_up(self, paths: set[str]) -> None:
        """Reads at once those of these files that have changed, unless that is a long read."""
        self.files.check(paths)
        for path in paths & self._queued:
            self._queued.remove(path)
            self._take(path)

    def _remember_versions(self) -> None:
        for key in self._newly_read:
            run = self.merger.runs.get(key)
            if self.cache and run and (run.dated_by_file or run.losers or is_dated_ahead(run, run.location.mtime_ns)):
                remember_versions(self.cache, run.versions)
        self._newly_read = set()

    def recall(self, limit: int) -> None:
        """Takes the newest files that the cache knows and that have not changed, before any scan."""
        disk.run(lambda: self._recall(limit))

    def _recall(self, limit: int) -> None:
        for path in self.cache.newest(limit) if self.cache else ():
            if is_within(path, self.files.roots):
                try:
                    current = stamp(disk.stat(path))
                except OSError:
                    continue
                if self._take_cached(path, current):
                    self.files.stamps[path] = current

    @property
    def unopened(self) -> list[str]:
        """The files that wait to be read, the newest first."""
        return [path for path in reversed(self._queue) if path in self._queued]

    def preview(self, readings: Iterable[tuple[str, Reading]]) -> None:
        """Shows what another process has read of `unopened` files. They are still read in their turn."""
        for path, reading in readings:
            if not reading.problems:
                self._accept(path, self.files.stamps[path], reading)

    def _enqueue(self, paths: Sequence[str]) -> None:
        self._overtaken |= bool(self._queued) and any(map(self.merger.fragments, paths))
        if len(self._queue) > 2 * len(self._queued) + _SPARE_ENTRIES:  # each file keeps only its oldest entry
            self._queue = deque(dict.fromkeys(path for path in self._queue if path in self._queued))
        self._queue += paths
        self._queued.update(paths)

    def _drop(self, paths: Sequence[str]) -> None:
        for path in paths:
            self.merger.put(path, ())
            self._broken.forget(path)
            self._queued.discard(path)
            self.ignored.discard(path)
            for table in (self._long, self._logs, self._again, self._resting):
                table.pop(path, None)
        self._forget_cached(paths)

    def _forget_cached(self, paths: Sequence[str]) -> None:
        """The cache goes on remembering what an unreadable folder held."""
        if self.cache and paths:
            unreadable = [*self.files.problems, *disk.stalled_folders()]
            self.cache.forget([path for path in paths if not is_within(path, unreadable)])

    def work(self, seconds: float) -> None:
        """Reads changed files, newest first, for about this long. Long reads get as much again."""
        if self.due_in() == 0:
            disk.run(lambda: self._work(seconds))

    def _work(self, seconds: float) -> None:
        if stalled := self._being_read:  # the last attempt was left behind in this file
            self._being_read = None
            self.files.drop([stalled])
        started = self._timer()
        if self.merger.with_signs and started >= self._processes_at:
            spent = time.thread_time()
            self.merger.check_processes()
            self._processes_at = started + max(_PROCESSES_EVERY, (time.thread_time() - spent) / _PROCESSES_SHARE)
        due = [path for path, when in self._again.items() if when <= started]
        for path in due:
            del self._again[path]
        self._enqueue(due)
        # The file that has waited longest gets a turn, or files that are rewritten without pause would take them all.
        next_path = self._queue.popleft if self._overtaken else self._queue.pop
        while self._queue:
            path = next_path()
            if path in self._queued:
                next_path = self._queue.pop
                self._queued.remove(path)
                self._take(path)
                if self._timer() - started > seconds:
                    break
        if not self._queued:
            self._queued = set()  # an emptied set keeps the memory of its largest size
            self._overtaken = False
        deadline = self._timer() + seconds
        while self._turns:
            if not (read := self._long.get(self._turns[0][1])):
                heappop(self._turns)
            elif not self._go_on(read, deadline) or self._timer() >= deadline:
                break

    def refresh(self, stopped: Callable[[], bool] = lambda: False) -> None:
        """Rescans, and reads at once all that changed, slow files too."""
        self.files.rescan(stopped)
        self._enqueue(list(self._again))
        self._resting.clear()
        disk.run(self.merger.check_processes)
        while self.busy and not stopped():
            self.work(0.1)

    def read_afresh(self, key: RunKey, stopped: Callable[[], bool] = lambda: False) -> None:
        """Rescans, so that no newer file is missed, and reads a run's files themselves, whatever the cache says."""
        self.refresh(stopped)
        for path in self.merger.paths(key):
            fragments = (fragment for fragment in self.merger.fragments(path) if fragment.key == key)
            edited = any(isinstance(fragment, Summary) and not is_still_there(fragment) for fragment in fragments)
            self._go_on(self._begin(path, start_over=edited), math.inf)

    def load(self, tell: TellProgress = lambda *_: None) -> None:
        """The first reading, for a program with no other thread. It gives `tell` its `progress` and `bytes_left`."""
        self.files.rescan()
        stamps = self.files.stamps
        self._queued = set(stamps)
        for path, reading in self.cache.get_all(stamps) if self.cache else ():
            self._queued.remove(path)
            self._accept(path, stamps[path], reading)
        unread = [path for path in self._queue if path in self._queued]
        settled = {path: stamps[path] for path in unread if not _unsettled_for(stamps[path])}
        for path, reading in read_in_parallel(settled, self._position_of):
            self._queued.remove(path)
            self._keep(path, stamps[path], reading)
            if self.cache and reading.position and len(self._logs) % _LOGS_IN_A_WRITE == 0:
                self.cache.flush()  # while the workers are still at it
            tell(*self.progress, 0)
        while self.busy:
            self.work(0.1)
            tell(*self.progress, self.bytes_left)

    def _take_cached(self, path: str, seen: Stamp) -> bool:
        reading = self.cache.get(path, seen) if self.cache else None
        if reading is not None:
            self._accept(path, seen, reading)
        return reading is not None

    def _take(self, path: str) -> None:
        now = self._timer()
        if path in self._long:
            return  # it is queued again when that read ends
        if self._resting.get(path, now) > now:
            self._again[path] = self._resting[path]
        elif not self._take_cached(path, self.files.stamps[path]):
            read = self._begin(path)
            if self._go_on(read, -math.inf):
                return
            if read.bytes_left <= LONG_READ:
                self._go_on(read, math.inf)
            else:  # begun anew, so that it holds no file open until its turn
                read.steps = read_in_steps(path, self._position_of(path))
                self._long[path] = read
                heappush(self._turns, (read.turn, path))

    def _position_of(self, path: str) -> ReadPosition | None:
        return self._logs.get(path) or (self.cache.position(path) if self.cache else None)

    def _begin(self, path: str, start_over: bool = False) -> _Read:
        seen, earlier = self.files.stamps[path], None if start_over else self._position_of(path)
        return _Read(path, seen, read_in_steps(path, earlier), _unsettled_for(seen))

    def _go_on(self, read: _Read, deadline: float) -> bool:
        """Takes at least one step. Returns whether the read has ended."""
        self._being_read = read.path
        has_ended = self._read_until(read, deadline)
        self._being_read = None
        return has_ended

    def _read_until(self, read: _Read, deadline: float) -> bool:
        started = self._timer()
        try:
            if deadline == math.inf:
                reading = finish(read.steps)
            else:
                read.bytes_left = next(read.steps)
                while self._timer() < deadline:
                    read.bytes_left = next(read.steps)
                read.seconds += self._timer() - started
                return False
        except StopIteration as end:
            reading = end.value
        except (FileNotFoundError, disk.StalledError):  # a scan finds the file again, or names its folder
            self.files.drop([read.path])
            return True
        read.seconds += self._timer() - started
        self._end(read, reading)
        return True

    def _end(self, read: _Read, reading: Reading) -> None:
        path, now = read.path, self._timer()
        self._long.pop(path, None)
        if self._live and read.seconds > _SLOW and not reading.position and self.merger.fragments(path):
            self._resting[path] = now + 9 * read.seconds
        if self.files.stamps[path] != read.seen:
            self._enqueue([path])
        if read.unsettled_for:
            self._again[path] = now + read.unsettled_for
        self._keep(path, read.seen, reading, settled=not read.unsettled_for)

    def _keep(self, path: str, seen: Stamp, reading: Reading, settled: bool = True) -> None:
        if reading.position:
            self._logs[path] = reading.position
        else:
            self._logs.pop(path, None)
        self._accept(path, seen, reading)
        self._newly_read.update(fragment.key for fragment in reading.fragments)
        # A small broken file is left out, so that the cache remembers what it held.
        if self.cache and (reading.position or not reading.problems):
            self.cache.put(path, seen, reading, settled)

    def _combined(self, summary: Summary) -> Summary | None:
        """The run together with its additions. None if they cannot be read."""
        whole = combine_once(summary, self.cache)
        return compact(self._priced(with_repository(whole))) if whole else None

    def _completed(self, summary: Summary) -> Summary:
        """Adds what must not be cached, since it depends on more than the run's files."""
        summary = self._priced(with_project(summary, self.files.roots))
        return compact(summary) if self._live else summary

    def _accept(self, path: str, seen: Stamp, reading: Reading) -> None:
        fragments = self._broken.update(path, mtime_ns_of(seen), reading, self.merger.fragments(path))
        self.merger.put(path, [self._completed(one) if isinstance(one, Summary) else one for one in fragments])
        if fragments or reading.problems:
            self.ignored.discard(path)
        else:
            self.ignored.add(path)
