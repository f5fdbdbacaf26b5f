"""Finds the failures that came while no dashboard was open. They need the user until a dashboard has shown them."""

import math
from collections.abc import Iterable, Sequence
from itertools import takewhile

from ...domain.past import undated_key
from ...domain.run import RunKey
from ...domain.status import FAILED
from ...domain.summary import Summary
from ...system.files import is_within
from .database import Database
from .real_paths import RealPaths

_Failure = tuple[str, str, str, float]  # a run's stored key, and its last update


class MissedFailures:
    """Its methods raise DatabaseError."""

    def __init__(self, database: Database, attention_lasts: float) -> None:
        self._database, self._lasts = database, attention_lasts
        self._last_open: dict[str, float] = {}  # by a folder's real path
        self._shown: dict[_Failure, float] = {}  # when a dashboard first showed each
        self._unwritten: list[_Failure] = []
        self._opened: float | None = None  # when this runhud's own dashboard did

    def read(self, now: float, is_dashboard: bool) -> None:
        """A dashboard reads only once: what was missed before it opened is missed, however late that is found."""
        if self._opened is not None:
            return
        self._last_open = dict(map(tuple, self._database.select("select place, last_open from dashboards")))
        shown = self._database.select("select * from shown_failures where at >= ?", now - self._lasts)
        self._shown = {tuple(row)[:4]: row["at"] for row in shown}
        self._opened = now if is_dashboard else None

    def earliest(self, real_paths: RealPaths) -> float:
        """No failure before this time is missed."""
        visits = [at for real_path, at in self._last_open.items() if _overlaps(real_path, real_paths.watched_folders)]
        return min([*visits, *(failure[3] for failure in self._shown)], default=math.inf)

    def among(
        self, newest: Sequence[Summary], past: Iterable[Summary], real_paths: RealPaths, now: float
    ) -> dict[RunKey, float]:
        """Returns until when each missed failure needs the user. A dashboard is taken to show them now."""
        earliest, missed = self.earliest(real_paths), {}
        for summary in (*takewhile(lambda summary: summary.updated >= earliest, newest), *past):
            if summary.status not in FAILED or summary.needs_nobody or summary.updated < earliest:
                continue
            key = real_paths.stored_key(undated_key(summary))
            failure = key.format, key.scope, key.id, summary.updated
            if failure not in self._shown and self._was_missed(summary, real_paths):
                if self._opened is None:
                    missed[summary.key] = math.inf
                    continue
                self._shown[failure] = now
                self._unwritten.append(failure)
            if failure in self._shown:
                missed[summary.key] = self._shown[failure] + self._lasts
        return missed

    def _was_missed(self, summary: Summary, real_paths: RealPaths) -> bool:
        real_path = real_paths.of(summary.location.path)
        visits = [at for folder, at in self._last_open.items() if is_within(real_path, [folder])]
        return bool(visits) and max(visits) < summary.updated <= (self._opened or math.inf)

    @property
    def has_unwritten(self) -> bool:
        return bool(self._unwritten)

    def write(self, shown_folders: Iterable[str], now: float) -> None:
        """Notes that a dashboard is open on these real paths, and which failures it has shown."""
        if self._opened is None:
            return
        with self._database.writing() as connection:
            connection.execute("delete from shown_failures where at < ?", (now - self._lasts,))
            marks = [(*failure, self._shown[failure]) for failure in self._unwritten]
            connection.executemany("insert or ignore into shown_failures values (?, ?, ?, ?, ?)", marks)
            connection.executemany(
                "replace into dashboards values (?, ?)", [(real_path, now) for real_path in shown_folders]
            )
        self._unwritten = []


def _overlaps(real_path: str, others: Sequence[str]) -> bool:
    return is_within(real_path, others) or any(is_within(other, [real_path]) for other in others)
