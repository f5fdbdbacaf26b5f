"""Stores which runs the user has dealt with, so that they ask for no attention until they change."""

import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...domain.attention import Attention
from ...domain.past import dated_key, undated_key
from ...domain.run import RunKey
from ...domain.summary import Summary
from ...system import disk
from ...text import path_text
from .database import Database
from .remembered import identifying_start

_OF_RUN = "format = ? and scope = ? and run = ? and folder = ?"


class Dismissal(NamedTuple):
    key: RunKey
    folder: str  # real, so that it holds through a link, and not for another project's run with the same id
    shape: int
    reason: str
    updated: float  # of the version that was dismissed


def _folder(summary: Summary) -> str:
    return path_text(disk.real(os.path.dirname(summary.location.path)))


def _keys(summary: Summary) -> list[RunKey]:
    """A run stays dismissed when a later one takes its id."""
    if identifying_start(summary) is None or summary.key != undated_key(summary):
        return [summary.key]
    return [summary.key, dated_key(summary.key, summary.started)]


def _reason(summary: Summary, attention: Attention) -> str:
    """Dismissing a budget's warning does not dismiss its running out."""
    return "spent" if attention == "budget" and summary.limits[0].spent else attention


def _dismissal(row: sqlite3.Row) -> Dismissal:
    key = RunKey(row["format"], row["scope"], row["run"])
    return Dismissal(key, row["folder"], row["shape"], row["reason"], row["updated"])


class Dismissals(NamedTuple):
    """The dismissals at one moment."""

    by_run: Mapping[RunKey, Sequence[Dismissal]] = {}

    def mentions(self, key: RunKey) -> bool:
        return key in self.by_run

    def of(self, summary: Summary) -> Dismissal | None:
        return next((made for made in self.by_run.get(summary.key, ()) if made.folder == _folder(summary)), None)

    def covers(self, summary: Summary, attention: Attention) -> bool:
        """Whether the run was dismissed as it is now, and for this reason."""
        made = self.of(summary)
        return made is not None and (made.shape, made.reason) == (summary.shape, _reason(summary, attention))


class DismissalLog:
    """Every method raises DatabaseError if the file cannot be used."""

    def __init__(self, database: Database, kept_for: float) -> None:
        """`kept_for` is in seconds. It clears away the dismissals of runs that are long gone."""
        self.database, self._kept_for = database, kept_for

    def read(self) -> Dismissals:
        by_run: dict[RunKey, list[Dismissal]] = {}
        for dismissal in map(_dismissal, self.database.select("select * from dismissals")):
            by_run.setdefault(dismissal.key, []).append(dismissal)
        return Dismissals(by_run)

    def add(self, reasons: Iterable[tuple[Summary, Attention]], now: float) -> None:
        rows = [
            (*key.columns, _folder(summary), summary.shape, _reason(summary, attention), summary.updated, now)
            for summary, attention in reasons
            for key in _keys(summary)
        ]
        with self.database.writing() as connection:
            connection.execute("delete from dismissals where at < ?", (now - self._kept_for,))
            connection.executemany("insert or replace into dismissals values (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def remove(self, summaries: Iterable[Summary]) -> None:
        rows = [(*key.columns, _folder(summary)) for summary in summaries for key in _keys(summary)]
        with self.database.writing() as connection:
            connection.executemany(f"delete from dismissals where {_OF_RUN}", rows)

    def end_outdated(self, known: Dismissals, runs: Mapping[RunKey, Summary]) -> bool:
        """Deletes the dismissals of runs that have changed, so that failing the same way again is news.

        Returns whether there were any.
        """
        outdated = []
        for summary in (runs[key] for key in known.by_run if key in runs):
            has_changed = any(made.shape != summary.shape for made in known.by_run[summary.key])
            made = known.of(summary) if has_changed else None
            if made and made.shape != summary.shape and summary.updated >= made.updated:
                outdated.append((*made.key.columns, made.folder, made.shape))
        if outdated:
            with self.database.writing() as connection:
                connection.executemany(f"delete from dismissals where {_OF_RUN} and shape = ?", outdated)
        return bool(outdated)
