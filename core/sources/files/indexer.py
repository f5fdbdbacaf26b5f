"""Keeps the runs in step with the files under the watched paths, by reading the files that change.

One thread at a time uses it.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from ...domain.damage import Damage
from ...domain.run import RunKey
from ...domain.summary import Problem, Summary
from ...system import disk
from ...system.files import is_within
from ...times import Clock
from ..base import Change, TellProgress
from .cache import Cache
from .intake import Intake
from .known_files import KnownFiles
from .loading import is_still_there
from .parallel import read_in_parallel
from .read_queue import ReadQueue
from .reading import Reading, Steps, finish, read_in_steps
from .run_problems import problems_of
from .scan import Stamp, mtime_ns_of, stamp

LONG_READ = 256 << 10  # bytes; a longer read takes turns with the other files
_PROCESSES_EVERY, _PROCESSES_SHARE = 1, 0.002  # seconds at least between looks at processes, and of a core at most
_SLOW = 0.05  # seconds; a file that takes this long to read again whole gets a tenth of the time
_LOGS_IN_A_WRITE = 25  # to the cache, in a first reading. Each takes as much room as twenty other files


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
        self.intake = Intake(roots, cache, live, replies_folder, timer, priced)
        self.merger, self.cache = self.intake.merger, cache
        self._feeds, self._timer = feeds, timer
        self._queue = ReadQueue()
        self._long: dict[str, _Read] = {}
        self._turns: list[tuple[tuple[int, int], str]] = []  # a heap of those, and of some that have ended
        self._again: dict[str, float] = {}  # when to read a file once more, changed or not
        self._resting: dict[str, float] = {}
        self._processes_at = 0.0
        self._is_cache_swept = False
        self._being_read: str | None = None

    @property
    def progress(self) -> tuple[int, int]:
        """How many files are read, of how many."""
        return len(self.files.stamps) - len(self._queue) - len(self._long), len(self.files.stamps)

    @property
    def busy(self) -> bool:
        return bool(self._queue or self._long)

    @property
    def has_unopened(self) -> bool:
        return bool(self._queue)

    @property
    def bytes_left(self) -> int:
        """How much the long reads that are under way have yet to read."""
        return sum(max(read.bytes_left, 1) for read in self._long.values())

    def due_in(self) -> float:
        """Seconds until `work` has something to do, or `problems` something new to say."""
        now = self._timer()
        due = min([*self._again.values(), *self.intake.broken.report_times()], default=now + 3600)
        if self.merger.with_signs:
            due = min(due, self._processes_at)
        return 0 if self.busy else max(due - now, 0)

    def problems(self) -> list[Problem]:
        stalled = dict.fromkeys(disk.stalled_folders(), f"cannot be read: {disk.StalledError().strerror}")
        out_of_reach = {path: text for path, text in self.files.problems.items() if not is_within(path, stalled)}
        found = [*self.intake.broken.problems(), *(Problem(*item) for item in (stalled | out_of_reach).items())]
        found = [one for one in found if not is_within(one.path, self._feeds)]
        found += [one for summary in self.merger.troubled.values() for one in problems_of(summary, time.time())]
        return sorted(found, key=lambda one: one.path)

    def damage(self) -> list[Damage]:
        return self.intake.broken.damage(self.files.problems)

    def commit(self) -> list[Change]:
        """Makes what has been read take effect, and returns the runs that changed."""
        changes = disk.run(lambda: self.merger.commit(self._catch_up)) if self.merger.dirty else []
        self.intake.newly_read -= {before.key for before, after in changes if before and not after}
        if self.intake.newly_read and self.files.are_listed and not self.busy:  # until then, some versions are missing
            disk.run(self.intake.remember_versions)
        if self.cache and self.files.are_listed and not self._is_cache_swept:
            self._is_cache_swept = True  # of the files that went while no runhud was watching
            cached = self.cache.files_under(self.files.roots)
            self._forget_cached([path for path in cached if path not in self.files.stamps])
        return changes

    def _catch_up(self, paths: set[str]) -> None:
        """Reads at once those of these files that have changed, unless that is a long read."""
        self.files.check(paths)
        for path in paths:
            if path in self._queue:
                self._queue.discard(path)
                self._take(path)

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
                if self.intake.accept_cached(path, current):
                    self.files.stamps[path] = current

    @property
    def unopened(self) -> list[str]:
        """The files that wait to be read, the newest first."""
        return self._queue.oldest_first()[::-1]

    def preview(self, readings: Iterable[tuple[str, Reading]]) -> None:
        """Shows what another process has read of `unopened` files. They are still read in their turn."""
        for path, reading in readings:
            if not reading.problems:
                self.intake.accept(path, self.files.stamps[path], reading)

    def _enqueue(self, paths: Sequence[str]) -> None:
        self._queue.add(paths, are_rewrites=any(map(self.merger.fragments, paths)))

    def _drop(self, paths: Sequence[str]) -> None:
        for path in paths:
            self.intake.drop(path)
            self._queue.discard(path)
            for table in (self._long, self._again, self._resting):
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
        for path in self._queue.take_in_turn():
            self._take(path)
            if self._timer() - started > seconds:
                break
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
        for path, reading in self.cache.get_all(stamps) if self.cache else ():
            self._queue.discard(path)
            self.intake.accept(path, stamps[path], reading)
        settled = {path: stamps[path] for path in self._queue.oldest_first() if not _unsettled_for(stamps[path])}
        for path, reading in read_in_parallel(settled, self.intake.position_of):
            self._queue.discard(path)
            self.intake.keep(path, stamps[path], reading)
            if self.cache and reading.position and len(self.intake.logs) % _LOGS_IN_A_WRITE == 0:
                self.cache.flush()  # while the workers are still at it
            tell(*self.progress, 0)
        while self.busy:
            self.work(0.1)
            tell(*self.progress, self.bytes_left)

    def _take(self, path: str) -> None:
        now = self._timer()
        if path in self._long:
            return  # it is queued again when that read ends
        if self._resting.get(path, now) > now:
            self._again[path] = self._resting[path]
        elif not self.intake.accept_cached(path, self.files.stamps[path]):
            read = self._begin(path)
            if self._go_on(read, -math.inf):
                return
            if read.bytes_left <= LONG_READ:
                self._go_on(read, math.inf)
            else:  # begun anew, so that it holds no file open until its turn
                read.steps = read_in_steps(path, self.intake.position_of(path))
                self._long[path] = read
                heappush(self._turns, (read.turn, path))

    def _begin(self, path: str, start_over: bool = False) -> _Read:
        seen, earlier = self.files.stamps[path], None if start_over else self.intake.position_of(path)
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
        if self.intake.live and read.seconds > _SLOW and not reading.position and self.merger.fragments(path):
            self._resting[path] = now + 9 * read.seconds
        if self.files.stamps[path] != read.seen:
            self._enqueue([path])
        if read.unsettled_for:
            self._again[path] = now + read.unsettled_for
        self.intake.keep(path, read.seen, reading, settled=not read.unsettled_for)
