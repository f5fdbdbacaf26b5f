"""Stores versions of runs as they change, in its own thread, so that a slow or broken file never slows the screen."""

import time
from collections import deque
from collections.abc import Sequence

from .background import Background, Report
from .catalog import Change
from .config import Config
from .documents import UnreadableError
from .history import Capture, History, capture
from .loading import load
from .monitor import Snapshot
from .run import ENDED, RunKey
from .store import StoreError
from .summary import Summary
from .times import Clock

SPENDING_EVERY = 30
_BATCH = 50
_HELD_BYTES = 32 << 20  # of versions that wait for the file to be writable again
_PRUNE_EVERY = 600
_RETRY_AFTER = 2


class Recorder(Background):
    def __init__(self, history: History, config: Config, clock: Clock, report: Report) -> None:
        super().__init__("recorder", report)
        self._history, self._config, self._clock = history, config, clock
        self._news: deque[Change] = deque()
        self._at_start: Sequence[Summary] | None = None
        self._started = False
        self._stored: dict[RunKey, tuple[int, int, float]] | None = None  # shape, spending, when
        self._due: dict[RunKey, Summary] = {}  # the end is taken first
        self._spending: dict[RunKey, tuple[Summary, float]] = {}  # changed by spending alone, and when to store it
        self._captures: list[Capture] = []
        self._prune_at = self._unpruned_bytes = 0.0

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        if self._started:
            self._news.extend(changes)
        elif snapshot.loaded:
            self._started, self._at_start = True, snapshot.newest
        if self._news or self._at_start is not None:
            self.wake()

    def step(self) -> float | None:
        if not self._started:
            return None
        subject = str(self._history.store.path)
        try:
            self._sort_news()
            self._capture()
            self._write()
        except StoreError as error:
            self.report(subject, f"history is not being recorded: {error}")
            self._stopping.wait(_RETRY_AFTER)
            return 0
        if self._due:
            return 0.01
        # A pause gathers a burst of changes into one transaction.
        self._stopping.wait(0.05)
        return max(min((when for _, when in self._spending.values()), default=self._clock() + 600) - self._clock(), 0.5)

    def _sort_news(self) -> None:
        if self._stored is None:
            try:
                self._stored = {run.key: (*run.latest[3:], run.latest.at) for run in self._history.runs()}
            except StoreError:
                self._stored = {}  # writing will say what is wrong, and `add` drops any repeats
        at_start, self._at_start = self._at_start, None
        for summary in reversed(at_start or ()):
            if summary.kind == "dry-run" or summary.status not in ENDED or summary.key in self._stored:
                self._consider(summary)
        while self._news:
            before, after = self._news.popleft()
            if before and not after:
                for table in (self._due, self._spending, self._stored):
                    table.pop(before.key, None)
            elif after and (not before or after.key in self._stored or before.shape != after.shape):
                self._consider(after)
        now = self._clock()
        for key in [key for key, (_, when) in self._spending.items() if when <= now]:
            self._due[key] = self._spending.pop(key)[0]

    def _consider(self, summary: Summary) -> None:
        last = (self._stored or {}).get(summary.key)
        self._spending.pop(summary.key, None)
        self._due.pop(summary.key, None)
        if not last or last[0] != summary.shape:
            self._due[summary.key] = summary
        elif last[1] != summary.spending:
            self._spending[summary.key] = (summary, last[2] + SPENDING_EVERY)

    def _capture(self) -> None:
        assert self._stored is not None
        room = _HELD_BYTES - sum(len(held.packed) for held in self._captures)
        for _ in range(min(len(self._due), _BATCH) if room > 0 else 0):
            key, summary = self._due.popitem()
            try:
                captured = capture(load(summary), self._clock())
            except (UnreadableError, RecursionError):
                continue  # it is being rewritten, and will be heard of again
            self._captures.append(captured)
            self._stored[key] = (captured.summary.shape, captured.summary.spending, captured.at)

    def _write(self) -> None:
        most_bytes = self._config.history_mb * 1e6
        wrote = bool(self._captures)
        if wrote:
            self._history.add(self._captures, SPENDING_EVERY)
            self._unpruned_bytes += sum(len(captured.packed) for captured in self._captures)
            self._captures = []
        if time.monotonic() >= self._prune_at or self._unpruned_bytes > most_bytes / 50:
            self._history.prune(self._clock() - self._config.history_days * 86400, most_bytes)
            self._prune_at, self._unpruned_bytes, wrote = time.monotonic() + _PRUNE_EVERY, 0, True
        if wrote:
            self.report(str(self._history.store.path), None)

    def finish(self) -> None:
        self.step()
