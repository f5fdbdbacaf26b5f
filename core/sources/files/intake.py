"""Takes in what each file said: for the merger, for the cache, and for Problems."""

from collections.abc import Callable, Sequence

from ...domain.compacting import compact
from ...domain.past import with_lost_parts
from ...domain.run import RunKey
from ...domain.summary import Summary
from ...domain.versions import is_dated_ahead
from ...system.liveness import Look
from ...times import Clock
from ..base import Remains
from .broken_files import BrokenFiles
from .cache import Cache
from .combining import combine_once
from .follow import ReadPosition
from .merging import Merger
from .projects import with_project, with_repository
from .reading import Reading
from .scan import Stamp, mtime_ns_of
from .sibling_memory import without_reopened_gates
from .version_memory import recall_versions, remember_versions


class Intake:
    """The `Indexer` decides what is read and when, and gives the results to this."""

    def __init__(
        self,
        roots: Sequence[str],
        cache: Cache | None,
        live: bool,
        replies_folder: str,
        timer: Clock,
        priced: Callable[[Summary], Summary],
    ) -> None:
        self.merger = Merger(
            self._combined,
            lambda: Look(replies_folder).is_alive,
            lambda versions: recall_versions(cache, versions) if cache else {},
            lambda run: without_reopened_gates(cache, run) if cache else run,
        )
        self.broken = BrokenFiles(live, timer, lambda path: cache.last_held(path) if cache else None)
        self.ignored: set[str] = set()  # the files that hold nothing of a known format
        self.logs: dict[str, ReadPosition] = {}
        self.newly_read: set[RunKey] = set()  # whose versions may have to be remembered
        self.live = live
        self._roots, self._cache, self._priced = roots, cache, priced

    def go_live(self) -> None:
        self.live = self.broken.live = True

    def position_of(self, path: str) -> ReadPosition | None:
        """How far a log was read."""
        return self.logs.get(path) or (self._cache.position(path) if self._cache else None)

    def accept(self, path: str, seen: Stamp, reading: Reading) -> None:
        """Takes a reading that need not be cached."""
        fragments = self.broken.update(path, mtime_ns_of(seen), reading, self.merger.fragments(path))
        self.merger.put(path, [self._completed(one) if isinstance(one, Summary) else one for one in fragments])
        if fragments or reading.problems:
            self.ignored.discard(path)
        else:
            self.ignored.add(path)

    def accept_cached(self, path: str, seen: Stamp) -> bool:
        """Returns whether the cache knows the file as it is now."""
        reading = self._cache.get(path, seen) if self._cache else None
        if reading is not None:
            self.accept(path, seen, reading)
        return reading is not None

    def keep(self, path: str, seen: Stamp, reading: Reading, settled: bool = True) -> None:
        """Takes a fresh reading, and caches it."""
        if reading.position:
            self.logs[path] = reading.position
        else:
            self.logs.pop(path, None)
        self.accept(path, seen, reading)
        self.newly_read.update(fragment.key for fragment in reading.fragments)
        # A small broken file is left out, so that the cache remembers what it held.
        if self._cache and (reading.position or not reading.problems):
            self._cache.put(path, seen, reading, settled)

    def drop(self, path: str) -> None:
        self.merger.put(path, ())
        self.broken.forget(path)
        self.ignored.discard(path)
        self.logs.pop(path, None)

    def take_remains(self, remains: Remains) -> None:
        def made_whole(summary: Summary) -> Summary:
            before_loss = remains.before_loss.get(summary.key)
            return self._priced(with_lost_parts(summary.unpriced(), before_loss)) if before_loss else summary

        self.merger.put("", remains.additions)
        self.merger.amend(made_whole, remains.before_loss)

    def remember_versions(self) -> None:
        for key in self.newly_read:
            run = self.merger.runs.get(key)
            if self._cache and run and (run.dated_by_file or run.losers or is_dated_ahead(run, run.location.mtime_ns)):
                remember_versions(self._cache, run.versions)
        self.newly_read = set()

    def _combined(self, summary: Summary) -> Summary | None:
        """The run together with its additions. None if they cannot be read."""
        whole = combine_once(summary, self._cache)
        return compact(self._priced(with_repository(whole))) if whole else None

    def _completed(self, summary: Summary) -> Summary:
        """Adds what must not be cached, since it depends on more than the run's files."""
        summary = self._priced(with_project(summary, self._roots))
        return compact(summary) if self.live else summary
