"""Reports changed files, from file events or by polling.

Events are only hints: they get lost, and the watcher itself can fail or fall silent.
"""

import os
import stat
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ...system import disk
from ...system.files import is_within
from ...times import Clock
from .known_files import KnownFiles

TICK = 0.5
_RETRY_AFTER = 60
_POLLING_SHARE = 0.1  # of a core, when scans are the only way to see a change
_RECONCILING_SHARE = 0.001  # of a core, when they only back up the events


class Watcher:
    """watchfiles, in a thread."""

    def __init__(self, folders: Sequence[str], wake: Callable[[], None]) -> None:
        self.paths: deque[str] = deque()
        self.ready = False
        self.failure: str | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(folders, wake), name="runhud-watch", daemon=True)
        self._thread.start()

    def _run(self, folders: Sequence[str], wake: Callable[[], None]) -> None:
        try:
            import watchfiles

            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=100,  # by default, events are held for 1.6 s while more keep coming
                step=40,
                rust_timeout=1_000,
                yield_on_timeout=True,  # the only sign that the watches are in place
                stop_event=self._stop,
                force_polling=False,  # its polling misses rewrites; ours does not
            ):
                self.paths.extend(path for _, path in changes)
                if changes or not self.ready:
                    self.ready = True
                    wake()
            self.failure = "the watcher stopped"
        except Exception as error:
            self.failure = str(error) or type(error).__name__
        wake()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(1)


class _Root(NamedTuple):
    """What a watched path is. A folder that is made anew has another inode, and needs a new watch."""

    is_folder: bool
    device: int = 0
    inode: int = 0


def _identity(path: str) -> _Root | None:
    """Returns None if the path is missing, or does not answer."""
    try:
        status = disk.stat(path)
    except OSError:
        return None
    return _Root(True, status.st_dev, status.st_ino) if stat.S_ISDIR(status.st_mode) else _Root(False)


class ScanSchedule:
    """Decides when runhud looks at the disk: on a hint, and by a full scan as often as its cost allows."""

    def __init__(
        self,
        files: KnownFiles,
        poll: bool,
        wake: Callable[[], None],
        stopped: Callable[[], bool],
        being_written: Callable[[], Collection[str]],
        timer: Clock = time.monotonic,
    ) -> None:
        """At each tick it looks at the files that may be `being_written`.

        macOS sends no event for an append to a file that is held open, and a whole scan may be minutes away.
        """
        self.missing: list[str] = []
        self.trouble: str | None = None  # why it polls though it was not asked to
        self._files, self._poll, self._wake, self._stopped, self._timer = files, poll, wake, stopped, timer
        self._being_written = being_written
        self._watcher: Watcher | None = None
        self._identities: dict[str, _Root | None] = {}
        self._stalled: list[str] = []
        self._watched_links: Mapping[str, int] = {}
        self._unsure = True  # only a whole scan can tell what has changed
        self._covered = False  # a scan has closed the gap before the watcher was ready
        self._heard = False  # an event has come since the last scan
        self._missed = False  # the last scan found changes that no event had told of
        self._next_tick = self._scanned_at = self._scan_cost = 0.0
        self._watch_at: float | None = None  # when to start a new watcher; 0 is at once

    @property
    def polling(self) -> bool:
        return self._poll or self.trouble is not None

    @property
    def _events_tell_all(self) -> bool:
        """Whether each root that exists is a folder that is being watched, so that the ticks can be further apart."""
        are_folders = all(identity.is_folder for identity in self._identities.values() if identity)
        return are_folders and self._covered and not self.polling

    def rescan_now(self) -> None:
        self._unsure, self._scanned_at = True, 0.0

    def step(self) -> float:
        """Returns the seconds until it should be called again."""
        now = self._timer()
        if self._watch_at is not None and now >= self._watch_at:
            self._watch()
        if now >= self._next_tick:
            disk.run(partial(self._tick, self._being_written()))  # starting a helper costs more than its calls
            self._next_tick = now + (2 * TICK if self._events_tell_all else TICK)
        if self._watcher:
            self._listen(self._watcher)
        eager = self.polling or self._unsure or self._missed
        pause = self._scan_cost / (_POLLING_SHARE if eager else _RECONCILING_SHARE)
        if not self._scanned_at or now >= self._scanned_at + max(pause, TICK if eager else 2 * TICK):
            self._scan()
        return 0 if self._watch_at == 0 else max(self._next_tick - self._timer(), 0.001)

    def _tick(self, being_written: Collection[str]) -> None:
        self._check_roots()
        self._files.check(being_written)

    def _check_roots(self) -> None:
        identities = {root: _identity(root) for root in self._files.roots}
        stalled = disk.stalled_folders()
        if (identities, stalled) != (self._identities, self._stalled):
            self._identities, self._stalled = identities, stalled
            absent = (root for root, identity in identities.items() if identity is None)
            self.missing = [root for root in absent if not is_within(root, stalled)]
            self._unsure, self._watch_at = True, None if self._poll else 0.0
        # A file is replaced by renaming another over it, which a watch on the file would not survive.
        self._files.hint([root for root, identity in identities.items() if identity and not identity.is_folder])

    def _watch(self) -> None:
        self.stop()
        folders = [root for root, identity in self._identities.items() if identity and identity.is_folder]
        if disk.stalled_folders():  # watchfiles would walk into it, and hold Python's lock while it hangs
            folders, self.trouble = [], "a folder does not answer"
        self._watcher = Watcher(folders, self._wake) if folders else None
        self._watch_at, self._covered, self._missed = None, False, False
        self._watched_links = self._files.links

    def _listen(self, watcher: Watcher) -> None:
        paths = {os.path.normpath(watcher.paths.popleft()) for _ in range(len(watcher.paths))}
        if paths:
            self._heard, self._missed, self.trouble = True, False, None
            self._unsure |= self._files.hint(sorted(paths))
            if not paths.isdisjoint(self._files.roots):  # a root made anew can have the old inode, but not its watch
                self._identities = {}
        if watcher.failure:
            self.trouble = f"watching failed: {watcher.failure}"
            self.stop()
            self._watch_at = self._timer() + _RETRY_AFTER
        elif watcher.ready and not self._covered:
            self._unsure, self.trouble = True, None

    def _scan(self) -> None:
        trusted = self._watcher is not None and self._covered and not self._unsure
        self._covered = self._watcher is not None and self._watcher.ready
        if self._missed:  # the last scan found changes, and no event has come since
            self.trouble = "this disk does not report its changes"
        started = self._timer()
        differences = self._files.rescan(self._stopped)
        if self._files.links != self._watched_links and self._watcher:
            self._watch_at = 0.0  # it may know a folder by a link alone, and would lose the folder with the link
        self._scanned_at = self._timer()
        # Waiting for other threads is no cost of ours; waiting for a slow mount is, unless it has just stalled.
        waited = self._scanned_at - started
        self._scan_cost = max(self._files.scan_seconds, waited / 4 if disk.stalled_folders() == self._stalled else 0)
        self._missed = trusted and differences > 0 and not self._heard
        self._unsure = self._heard = False

    def stop(self) -> None:
        if self._watcher:
            self._watcher.stop()
        self._watcher = None
