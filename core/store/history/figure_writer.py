"""Keeps the remembered figures in step with the present runs. What it cannot write, it keeps for later."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from ...domain.past import is_same_run, with_lost_parts
from ...domain.run import RunKey
from ...domain.summary import Addition, Summary
from ...sources.base import Change, Remains
from . import remembered
from .database import Database
from .real_paths import RealPaths
from .remains import figures_before_loss, keep_remains, relatives_of, remains_of

_BATCH = 1_000  # runs in one transaction
_SPENDING_EVERY = 30  # seconds between writes of figures that change with no other news


def is_news(change: Change) -> bool:
    """Whether a change must be remembered at once. Spending and heartbeats can wait."""
    before, after = change
    if not before or not after or not is_same_run(before, after):
        return True
    if (after.tokens or 0) < (before.tokens or 0):  # a fork has learned what its origin counted
        return True
    return any(getattr(before, name) != getattr(after, name) for name in ("status", "parts", "related", "path"))


def _with_earlier_runs(summary: Summary) -> list[Summary]:
    """The run, and any earlier runs under its id that other files still hold."""
    if not summary.losers or remembered.identifying_start(summary) is None:
        return [summary]
    return [summary, *(loser for loser in summary.losers if not is_same_run(loser, summary))]


class FigureWriter:
    """It also looks up the runs' `Remains`, since their figures depend on those, and passes them to `share_remains`."""

    def __init__(self, database: Database, remembers: bool, share_remains: Callable[[Remains], object]) -> None:
        self._database, self._remembers, self._share_remains = database, remembers, share_remains
        self._backlog: list[Summary] = []  # all the runs, at the start. The end is taken first
        self._due: dict[tuple[RunKey, float | None], Summary] = {}
        self._write_at = 0.0
        self._unchecked: list[Summary] = []  # runs in parts, for which no remains have been looked up
        self._topics_to_check: set[str] = set()  # the runs that are related to them must be looked up again
        self._relatives: dict[tuple[int, str], Addition] = {}
        self._before_loss: dict[RunKey, Summary] = {}

    @property
    def due_at(self) -> float | None:
        """When it has more to do, by the monotonic clock."""
        if self._backlog or self._topics_to_check:
            return 0
        return self._write_at if self._due else None

    def take_all(self, newest: Sequence[Summary]) -> None:
        self._unchecked = [summary for summary in newest if summary.in_parts]
        self._backlog = list(reversed(newest)) if self._remembers else []
        self._write_at = 0

    def take(self, change: Change) -> None:
        before, after = change
        if is_news(change):
            self._write_at = 0
            if after and after.in_parts:
                self._unchecked.append(after)
        if before and not after:
            self._topics_to_check.update(before.topics)
        for summary in _with_earlier_runs(after) if after and self._remembers else ():
            self._due[summary.key, remembered.identifying_start(summary)] = summary

    def prepare_last_write(self) -> None:
        """Makes all due at once, and drops a long backlog's older runs, which are still on disk at the next start."""
        del self._backlog[:-_BATCH]
        self._write_at = 0

    def look_up_remains(self, present: Sequence[Summary], real_paths: RealPaths) -> None:
        """Raises DatabaseError."""
        if topics := self._topics_to_check:
            self._unchecked += [run for run in present if run.related and not topics.isdisjoint(run.related)]
            self._topics_to_check = set()
        if not self._unchecked:
            return
        with self._database.reading() as connection:
            relatives = relatives_of(connection, self._unchecked, real_paths) if connection else {}
            before_loss = figures_before_loss(connection, self._unchecked, real_paths) if connection else {}
        self._unchecked = []
        relatives, before_loss = self._relatives | relatives, self._before_loss | before_loss
        if (relatives, before_loss) != (self._relatives, self._before_loss):
            self._relatives, self._before_loss = relatives, before_loss
            self._share_remains(Remains(list(relatives.values()), before_loss))

    def write(self, real_paths: RealPaths, in_steps: bool) -> bool:
        """Returns whether all that it was given is now written. Raises DatabaseError.

        With `in_steps` it writes one batch of the backlog, since all of that may take many seconds. Otherwise
        nothing waits, since a one-off command gets no later chance.
        """
        while self._backlog:
            self._write([one for summary in self._backlog[-_BATCH:] for one in _with_earlier_runs(summary)], real_paths)
            del self._backlog[-_BATCH:]
            if in_steps and self._backlog:
                return False
        if not in_steps or time.monotonic() >= self._write_at:
            due = list(self._due.values())
            for start in range(0, len(due), _BATCH):
                self._write(due[start : start + _BATCH], real_paths)
            self._due, self._write_at = {}, time.monotonic() + _SPENDING_EVERY
        return not self._due

    def _with_lost_parts(self, summary: Summary) -> Summary:
        before_loss = self._before_loss.get(summary.key)
        return with_lost_parts(summary.unpriced(), before_loss) if before_loss else summary

    def _write(self, summaries: Sequence[Summary], real_paths: RealPaths) -> None:
        whole = list(map(self._with_lost_parts, summaries)) if self._before_loss else summaries
        not_remembered = []
        for digest, summary in remembered.not_remembered(self._database, whole, real_paths).items():
            with suppress(UnicodeError):
                not_remembered.append((remembered.entry_of(summary, real_paths, digest), remains_of(summary)))
        if not not_remembered:
            return
        with self._database.writing() as connection:
            for entry, remains in not_remembered:
                row_id = remembered.remember(connection, entry, real_paths)
                if row_id and remains and keep_remains(connection, row_id, entry.summary, remains):
                    self._topics_to_check.update(entry.summary.topics)
