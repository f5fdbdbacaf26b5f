"""Keeps a catalog in step with the files under some roots. One thread at a time uses it."""

import math
import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest

from ..domain.damage import Damage
from ..domain.run import RunKey
from ..domain.summary import Problem, Summary
from ..system.files import is_within
from ..times import Clock
from .cache import Cache
from .catalog import Catalog
from .loading import combine
from .parallel import read_in_parallel
from .reading import Reading, read
from .scan import SKIPPED, Stamp, Tree, is_wanted, scan, stamp

GRACE = 2.0  # seconds for which a file may be broken before it is reported
_SLOW = 0.05  # a file that takes this long to read gets a tenth of the time


def _unsettled_for(mtime_ns: int) -> float:
    """How much longer a second write could leave the timestamp as it is. Whole seconds suggest a coarse clock."""
    tick = 0.02 if mtime_ns % 1_000_000_000 else 2.0
    age = time.time() - mtime_ns / 1e9
    return tick - age if abs(age) < tick else 0.0


class Indexer:
    def __init__(
        self,
        roots: Sequence[str],
        cache: Cache | None = None,
        *,
        live: bool = False,
        feeds: Sequence[str] = (),
        timer: Clock = time.monotonic,
    ) -> None:
        """A live library forgives half-written files, and spaces out its reading of slow ones.

        `feeds` are the roots that hold feeds' output, whose problems the feeds report themselves.
        """
        self._feeds = feeds
        self.roots = roots
        self.catalog = Catalog(combine)
        self.cache = cache
        self.ignored: set[str] = set()
        self._live, self._timer = live, timer
        self._tree = Tree()
        self._queue: list[str] = []  # the end is read first
        self._queued: set[str] = set()
        self._again: dict[str, float] = {}  # when to read a file once more, changed or not
        self._resting: dict[str, float] = {}
        self._broken: dict[str, tuple[float, tuple[str, ...]]] = {}  # when to report it, and what
        self._damage: dict[str, Damage] = {}
        self._out_of_reach: dict[str, Damage] = {}  # for what the scan could not enter

    @property
    def progress(self) -> tuple[int, int]:
        """How many files are read, of how many."""
        return len(self._tree.files) - len(self._queued), len(self._tree.files)

    @property
    def busy(self) -> bool:
        return bool(self._queued)

    def due_in(self) -> float:
        """Seconds until `work` has something to do, or `problems` something new to say."""
        now = self._timer()
        reports = [due for due, _ in self._broken.values() if due > now]
        return 0 if self.busy else max(min([*self._again.values(), *reports], default=now + 3600) - now, 0)

    def problems(self) -> list[Problem]:
        now = self._timer()
        found = [Problem(path, text) for path, (due, texts) in self._broken.items() if due <= now for text in texts]
        found += [Problem(*item) for item in self._tree.problems.items()]
        return sorted((p for p in found if not is_within(p.path, self._feeds)), key=lambda problem: problem.path)

    def damage(self) -> list[Damage]:
        """What cannot be read, from the first moment: unlike `problems`, it gives a half-written file no grace."""
        self._out_of_reach = {
            path: self._out_of_reach.get(path) or Damage(Problem(path, text), math.inf, (), self._last_held(path) or ())
            for path, text in self._tree.problems.items()
        }
        return [*self._damage.values(), *self._out_of_reach.values()]

    def _last_held(self, path: str) -> set[RunKey] | None:
        return self.cache.last_held(path) if self.cache else None

    def recall(self, limit: int) -> None:
        """Fills the catalog with the newest files that the cache knows and that have not changed, before any scan."""
        for path in self.cache.newest(limit) if self.cache else ():
            if self.cache and is_within(path, self.roots):
                try:
                    current = stamp(os.stat(path))
                except OSError:
                    continue
                if parts := self.cache.get(path, current):
                    self._tree.files[path] = current
                    self.catalog.put(path, parts)

    def peek(self, seconds: float, limit: int) -> None:
        """Queues the newest files that a short scan finds, for when a whole one would keep the screen empty."""
        deadline = self._timer() + seconds
        found = scan(self.roots, lambda: self._timer() > deadline).files
        self._merge(Tree({path: found[path] for path in nlargest(limit, found, found.__getitem__)}), ())

    def rescan(self, stopped: Callable[[], bool] = lambda: False) -> int:
        """Compares every file with what was last seen. Returns how many differ."""
        tree = scan(self.roots, stopped)
        if stopped():
            return 0
        differences = self._merge(tree, self._tree.files.keys())
        self._tree.folders, self._tree.problems, self._tree.linked = tree.folders, tree.problems, tree.linked
        return differences

    def hint(self, paths: Iterable[str]) -> bool:
        """Looks at paths that may have changed. Returns whether it takes a rescan to be sure."""
        unsure, folders = False, []
        for path in paths:
            parent, name = os.path.split(path)
            if path not in self.roots and (name in SKIPPED or parent not in self._tree.folders):
                continue  # skipped, or inside a new folder that has a hint of its own
            try:
                status = os.stat(path) if path in self.roots else os.lstat(path)
            except OSError:
                status = None
            if status and stat.S_ISLNK(status.st_mode):
                unsure = True
            elif path in self._tree.folders or (status and stat.S_ISDIR(status.st_mode)):
                folders.append(path)
            elif status and stat.S_ISREG(status.st_mode) and (is_wanted(name) or path in self.roots):
                if path not in self._tree.files and status.st_nlink > 1:
                    unsure = True
                else:
                    self._merge(Tree({path: stamp(status)}), ())
            elif path in self._tree.files or path in self._tree.problems:
                self._merge(Tree(), [path])
                unsure |= self._tree.linked
        if folders and not self._tree.linked:
            return self._rescan_folders(folders) or unsure
        return unsure or bool(folders)

    def _rescan_folders(self, folders: Sequence[str]) -> bool:
        tree, known = scan(folders), self._tree
        if tree.linked:
            return True
        before: list[str] = []
        if inside := tuple(os.path.join(folder, "") for folder in folders if folder in known.folders):
            before = [path for path in known.files if path.startswith(inside)]
            known.folders = {path for path in known.folders if not (path + os.sep).startswith(inside)}
            known.problems = {p: text for p, text in known.problems.items() if not (p + os.sep).startswith(inside)}
        known.folders |= tree.folders
        known.problems |= tree.problems
        self._merge(tree, before)
        return False

    def _merge(self, tree: Tree, before: Iterable[str]) -> int:
        known = self._tree.files
        gone = [path for path in before if path not in tree.files]
        changed = {path: found for path, found in tree.files.items() if known.get(path) != found}
        self._drop(gone)
        if self.cache:  # it goes on remembering what an unreadable folder held
            self.cache.forget(path for path in gone if not is_within(path, tree.problems))
        known.update(changed)
        self._enqueue(sorted(changed, key=changed.__getitem__))
        return len(gone) + len(changed)

    def _enqueue(self, paths: Sequence[str]) -> None:
        self._queue += paths
        self._queued.update(paths)

    def _drop(self, paths: Sequence[str]) -> None:
        for path in paths:
            self.catalog.put(path, ())
            self._queued.discard(path)
            self.ignored.discard(path)
            for table in (
                self._tree.files,
                self._tree.problems,
                self._again,
                self._resting,
                self._broken,
                self._damage,
            ):
                table.pop(path, None)

    def work(self, seconds: float) -> None:
        """Reads changed files, newest first, for about this long."""
        started = self._timer()
        due = [path for path, when in self._again.items() if when <= started]
        for path in due:
            del self._again[path]
        self._enqueue(due)
        while self._queue:
            path = self._queue.pop()
            if path in self._queued:
                self._queued.remove(path)
                self._take(path, self._tree.files[path])
                if self._timer() - started > seconds:
                    return

    def refresh(self, stopped: Callable[[], bool] = lambda: False) -> None:
        """Rescans, and reads at once all that changed, slow files too."""
        self.rescan(stopped)
        self._enqueue(list(self._again))
        self._resting.clear()
        while self.busy and not stopped():
            self.work(0.1)

    def read_afresh(self, key: RunKey, stopped: Callable[[], bool] = lambda: False) -> None:
        """Rescans, so that no newer file is missed, and reads a run's files themselves, whatever the cache says."""
        self.refresh(stopped)
        for path in self.catalog.paths(key):
            self._read(path, self._tree.files[path])

    def load(self) -> None:
        """The first reading, for a program that has no other thread and nothing to show meanwhile."""
        self.rescan()
        files = self._tree.files
        self._queued = {path for path in files if not self._take_cached(path, files[path])}
        settled = [path for path in self._queue if path in self._queued and not _unsettled_for(files[path][0])]
        for path, reading in read_in_parallel(settled):
            self._queued.remove(path)
            self._keep(path, files[path], reading)
        self.work(math.inf)

    def _take_cached(self, path: str, seen: Stamp) -> bool:
        parts = self.cache.get(path, seen) if self.cache else None
        if parts is not None:
            self._accept(path, seen, Reading(parts))
        return parts is not None

    def _take(self, path: str, seen: Stamp) -> None:
        started = self._timer()
        if self._resting.get(path, started) > started:
            self._again[path] = self._resting[path]
            return
        if not self._take_cached(path, seen):
            self._read(path, seen)

    def _read(self, path: str, seen: Stamp) -> None:
        started, unsettled = self._timer(), _unsettled_for(seen[0])
        try:
            reading = read(path)
        except FileNotFoundError:
            self._drop([path])
            return
        finished = self._timer()
        if self._live and finished - started > _SLOW and self.catalog.parts(path):
            self._resting[path] = finished + 9 * (finished - started)
        if unsettled:
            self._again[path] = finished + unsettled
            self._accept(path, seen, reading)
        else:
            self._keep(path, seen, reading)

    def _keep(self, path: str, seen: Stamp, reading: Reading) -> None:
        if self.cache and not reading.problems:
            self.cache.put(path, seen, reading.parts)
        self._accept(path, seen, reading)

    def _accept(self, path: str, seen: Stamp, reading: Reading) -> None:
        parts = reading.parts
        was_broken = self._broken.pop(path, None)
        was_damaged = self._damage.pop(path, None)
        if reading.problems:
            broken_for = min(max(time.time() - seen[0] / 1e9, 0), GRACE) if self._live else GRACE
            self._broken[path] = (was_broken[0] if was_broken else self._timer() + GRACE - broken_for, reading.problems)
            # Past a line that was already bad, a run that has left the file is really gone.
            settled = was_broken and parts and not reading.unfinished
            present = {part.key for part in parts}
            for old in self.catalog.parts(path) if self._live else ():
                is_run = isinstance(old, Summary)
                if old.key not in present and not (settled and is_run and not old.held):
                    parts += (old._replace(held=True) if is_run else old,)
            self._damage[path] = self._assess(path, seen, reading, was_damaged, bool(settled))
        self.catalog.put(path, parts)
        if parts or reading.problems:
            self.ignored.discard(path)
        else:
            self.ignored.add(path)

    def _assess(self, path: str, seen: Stamp, reading: Reading, earlier: Damage | None, settled: bool) -> Damage:
        """Works out which runs a broken file casts doubt on. The catalog still has what the file held before."""
        present, before = {part.key for part in reading.parts}, {part.key for part in self.catalog.parts(path)}
        if earlier and not earlier.unknown:
            held = {*earlier.runs, *(() if settled else before)}
        else:
            held = before or self._last_held(path)
        runs = (held or set()) | present if reading.unfinished else (held or set()) - present
        unknown = reading.mentioned is None and held is None
        return Damage(Problem(path, reading.problems[-1]), seen[0], reading.mentioned or (), runs, unknown)
