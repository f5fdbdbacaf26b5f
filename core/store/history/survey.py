"""Goes through the remembered runs of the watched folders, and finds those that their source no longer has."""

import os
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ...domain.damage import Damage
from ...domain.past import PastSelection, as_past, dated_key
from ...domain.run import RunKey
from ...domain.summary import Summary
from ...sources.base import Health
from ...system import disk
from ...system.files import is_within
from ...text import path_text
from ..snapshot import Snapshot
from . import figures
from .database import DatabaseError
from .real_paths import RealPaths
from .remembered import Row, figures_of, latest_titled, moved_rows, of_same_run, watched_rows

_LONGEST_DAY = 25 * 3600  # seconds
_RUNS_WITH_A_USUAL, _FOR_A_USUAL = 200, 30  # the newest present runs, and the latest runs of each one's title


class Findings(NamedTuple):
    total: int
    runs: dict[int, Summary]  # those that were asked for, by their row
    newly_gone: list[Row]
    damaged: int  # rows that cannot be read


class Evidence:
    """Judges whether a source that does not list a run has really lost it. One that cannot be read proves nothing."""

    def __init__(self, present: Mapping[RunKey, Summary], health: Health) -> None:
        self._present = present
        self._damage: dict[str, Damage | None] = dict.fromkeys(map(path_text, health.unreadable))
        self._damage |= {path_text(damage.problem.path): damage for damage in health.damage}

    @cached_property
    def _files(self) -> set[str]:
        """The files that some present run comes from."""
        return {path_text(one.location.path) for summary in self._present.values() for one in summary.versions}

    def is_unreadable(self, path: str) -> bool:
        return bool(self._damage) and is_within(path, self._damage)

    def proves_gone(self, key: RunKey, path: str, written_ns: Callable[[], int]) -> bool:
        """`written_ns` gives the time that the run's file had when the run was last seen."""
        if path in self._files:
            damage = self._damage.get(path)  # some of its lines may be bad for good
            return not damage or not (key in damage.runs or any(one.names(key.id) for one in damage.mentioned))
        if self.is_unreadable(path):
            return False
        try:  # a file that is just as it was is too new for the last scan, or where no scan goes
            return disk.stat(path).st_mtime_ns != written_ns()
        except (FileNotFoundError, NotADirectoryError):
            return True
        except OSError:
            return False


class Moves:
    """Finds the runs that are known only by their path and have moved. Each counts under its present or last key."""

    def __init__(
        self, connection: sqlite3.Connection, real_paths: RealPaths, present: Mapping[RunKey, Summary]
    ) -> None:
        self._connection, self._real_paths, self._present = connection, real_paths, present

    @cached_property
    def _left_behind(self) -> set[int]:
        def preference(row: Row) -> tuple[bool, int]:
            return row.key._replace(scope=self._real_paths.restored(row.scope)) in self._present, row.id

        moves = moved_rows(self._connection, self._real_paths)
        return {row.id for rows in moves for row in sorted(rows, key=preference)[:-1]}

    @cached_property
    def _present_by_likeness(self) -> dict[tuple[object, ...], list[Summary]]:
        """The present runs that may have moved here. History may have no row for them yet."""
        found: dict[tuple[object, ...], list[Summary]] = {}
        for key, run in self._present.items():
            if key.scope.startswith(os.sep):
                found.setdefault(self._likeness(key, run.updated), []).append(run)
        return found

    @staticmethod
    def _likeness(key: RunKey, updated: float) -> tuple[object, ...]:
        return key.format, key.id, updated, key.scope.partition("#")[2]

    def has_left(self, row: Row) -> bool:
        """Whether the row's run has moved, and so counts under another key. Raises DatabaseError."""
        if row.id in self._left_behind:
            return True
        if not (alike := self._present_by_likeness.get(self._likeness(row.key, row.updated))):
            return False
        was = figures.unpack(figures_of(self._connection, row.id), row.key, row.real_path)
        return any((run.shape, run.spending) == (was.shape, was.spending) for run in alike)


class Survey:
    """One pass over the remembered runs, against one snapshot of the present ones."""

    def __init__(
        self, real_paths: RealPaths, snapshot: Snapshot, complete: Callable[[Summary], Summary], now: float
    ) -> None:
        """`complete` gives a summary its project and its prices."""
        self._real_paths, self._complete, self._now = real_paths, complete, now
        self._present, self._newest = snapshot.runs, snapshot.newest
        self._evidence = Evidence(snapshot.runs, snapshot.health)

    def _selector(self, connection: sqlite3.Connection, selection: PastSelection) -> Callable[[RunKey, Row], bool]:
        if selection.kind == "recent":
            return lambda _, row: row.updated > self._now - _LONGEST_DAY
        if selection.kind == "titled":
            ids = latest_titled(connection, self._real_paths, [selection.name], most=sys.maxsize)
        elif selection.kind == "usual":
            titles = {summary.title for summary in self._newest[:_RUNS_WITH_A_USUAL]}
            ids = latest_titled(connection, self._real_paths, titles, most=_FOR_A_USUAL)
        else:
            return lambda key, row: selection.takes(key.id, row.is_eval)
        return lambda _, row: row.id in ids

    def run(
        self,
        connection: sqlite3.Connection,
        wanted: Collection[PastSelection],
        failed_since: float,
        known: Mapping[int, Summary],
    ) -> Findings:
        """Reads the figures of the runs that are `wanted`, and of recent failures, unless they are `known`."""
        count, damaged, runs, newly_gone = 0, 0, dict[int, Summary](), list[Row]()
        selectors = [self._selector(connection, selection) for selection in wanted]
        moves = Moves(connection, self._real_paths, self._present)
        for _, namesakes in groupby(watched_rows(connection, self._real_paths), key=lambda row: row[1:4]):
            for key, rows in self._past_among(list(namesakes)):
                row, unproven = rows[0], [one for one in rows if one.digest is not None]
                try:
                    if row.scope.startswith(os.sep) and moves.has_left(row):
                        continue
                    if not all(self._is_gone(connection, key, one) for one in unproven):
                        continue
                    is_recent_failure = row.failed and row.updated >= failed_since
                    if is_recent_failure or any(selects(key, row) for selects in selectors):
                        runs[row.id] = self._summary(connection, key, rows, known.get(row.id))
                except DatabaseError:
                    damaged += 1
                    continue
                count += 1
                newly_gone += unproven
        return Findings(count, runs, newly_gone, damaged)

    def _past_among(self, namesakes: Sequence[Row]) -> Iterator[tuple[RunKey, list[Row]]]:
        """Groups one key's rows by run, leaving out the present run. Only the latest run keeps the plain key."""
        first = namesakes[0]
        key = RunKey(sys.intern(first.format), sys.intern(self._real_paths.restored(first.scope)), first.run)
        present, runs = self._present.get(key), list[list[Row]]()
        of_present = of_same_run(namesakes, present) if present else []
        for row in namesakes:
            if row in of_present:
                continue
            same = [rows for rows in runs[-1:] if row in of_same_run([*rows, row], rows[0])]
            same += [rows for rows in runs if rows[0].started == row.started]
            if same:
                same[0].append(row)
            else:
                runs.append([row])
        for number, rows in enumerate(runs):
            yield (dated_key(key, rows[0].started) if present or number else key), rows

    def _is_gone(self, connection: sqlite3.Connection, key: RunKey, row: Row) -> bool:
        if key.id != row.run:  # a later run has its id
            return True

        def written_ns() -> int:
            return figures.unpack(figures_of(connection, row.id), key, row.real_path).location.mtime_ns

        return self._evidence.proves_gone(key, row.watched_path(self._real_paths) or row.real_path, written_ns)

    def _summary(self, connection: sqlite3.Connection, key: RunKey, rows: list[Row], known: Summary | None) -> Summary:
        row, figures_only = rows[0], all(row.last_version is None for row in rows)
        if known and (known.key, known.updated, known.figures_only) == (key, row.updated, figures_only):
            return known
        summary = figures.unpack(
            figures_of(connection, row.id), key, row.watched_path(self._real_paths) or row.real_path
        )
        series = sys.intern(self._real_paths.restored(summary.series))
        return self._complete(as_past(summary.replace(series=series, figures_only=figures_only)))
