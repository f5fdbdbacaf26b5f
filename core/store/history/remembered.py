"""The table of remembered runs. A run has a row for each folder in which it was seen."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from .... import __version__
from ....masking import mask
from ... import formats
from ...domain.past import Sighting, is_eval, is_same_run, undated_key
from ...domain.record import Record
from ...domain.run import RunKey
from ...domain.status import FAILED
from ...domain.summary import Summary
from .database import Database
from .figures import figures_in, pack, unpack
from .real_paths import RealPaths

OF_RUN = "format = ? and scope = ? and run = ?"
TITLE = "iif(json_valid(figures), json_extract(figures, '$.title'), null)"
_FROM_A_VERSION = 0  # in place of a digest, in a row that nobody has compared with the run itself
_REUSING_IDS = frozenset(formats.that_reuse_ids())
# A path is the folder `value`, or is in it. "0" follows "/", so the range lets SQLite use its index.
_IS_UNDER = "{0} between value and value || '0' and ({0} = value or substr({0}, length(value) + 1, 1) = '/')"
_WATCHED = f"""id in (
    select runs.id from json_each(?1) cross join runs on {_IS_UNDER.format("place")}
    union all select runs.id from json_each(?1) cross join runs on {_IS_UNDER.format("linked_place")}
)""".replace("'/'", f"'{os.sep}'")
_COLUMNS = "id, format, scope, run, started, updated, place, linked_place, parts, failed, is_eval, digest, last_version"
_ROWS_UNDER = f"select {_COLUMNS} from runs where {OF_RUN} order by updated desc"
_WRITTEN = "started, updated, place, linked_place, parts, failed, is_eval, digest, figures"
_INSERT = f"insert into runs (format, scope, run, {_WRITTEN}) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_UPDATE = f"update runs set ({_WRITTEN}) = (?, ?, ?, ?, ?, ?, ?, ?, ?) where id = ?"
_encode = msgspec.json.Encoder().encode


class Row(NamedTuple):
    """A row, without its figures."""

    id: int
    format: str
    scope: str
    run: str
    started: float | None  # only where it tells one run from another under the same id
    updated: float
    real_path: str
    path_through_link: str | None
    parts: int
    failed: bool
    is_eval: bool
    digest: int | None  # None once the run is known to be gone from there
    last_version: int | None

    @property
    def key(self) -> RunKey:
        return RunKey(self.format, self.scope, self.run)

    def watched_path(self, real_paths: RealPaths) -> str | None:
        """Returns its file's path as it is watched, or None if that is in no watched folder."""
        return real_paths.watched_path(self.real_path) or real_paths.watched_path(self.path_through_link)


class Entry(Record):
    """A run, ready to be remembered."""

    summary: Summary
    key: RunKey
    real_path: str
    figures: str  # packed
    digest: int

    @property
    def started(self) -> float | None:
        return identifying_start(self.summary)

    @property
    def updated(self) -> float:
        return self.summary.updated

    def is_fallback_from(self, row: Row) -> bool:
        """A run falls back on an earlier file when its latest one goes, and that must not undo what is remembered."""
        return self.updated < row.updated and self.real_path != row.real_path


def identifying_start(summary: Summary) -> float | None:
    """Returns its start if its format reuses ids, since the start then tells two runs apart. Else None."""
    return summary.started if summary.key.format in _REUSING_IDS else None


def _digest_of(summary: Summary, real_paths: RealPaths) -> int:
    """Changes whenever the run's figures may have, and is far quicker to work out than they are."""
    location, (format, scope, id, _) = summary.location, summary.key
    written = location.mtime_ns
    if summary.additions or summary.losers:
        written += sum(file.mtime_ns for file in (*summary.additions, *(loser.location for loser in summary.losers)))
    scope = real_paths.stored(scope)
    project = "" if summary.project_is_folder else summary.project
    real_path = real_paths.of(location.path)
    texts = "\0".join((__version__, format, scope, id, real_path, summary.title, project, summary.struggle))
    # A file's time does not tell every change: `cp -p`, `rsync` and archives set it, and some disks count in seconds.
    of_files = written, location.inode, summary.size, summary.parts
    of_run = summary.updated, summary.shape, summary.spending, summary.tokens, summary.token_counts, summary.spent
    digest = hashlib.blake2b(texts.encode("utf-8", "replace") + _encode((of_files, of_run)), digest_size=7)
    return int.from_bytes(digest.digest()) + 1


def entry_of(summary: Summary, real_paths: RealPaths, digest: int = _FROM_A_VERSION) -> Entry:
    """A present run has a `digest`, from `not_remembered`. Raises UnicodeError."""
    key, real_path = real_paths.stored_key(summary.key), real_paths.of(summary.location.path)
    "".join(key).encode()  # SQLite takes only Unicode
    return Entry(summary, key, real_path, pack(figures_in(summary, real_paths.stored(summary.series))), digest)


def not_remembered(database: Database, summaries: Sequence[Summary], real_paths: RealPaths) -> dict[int, Summary]:
    """Returns the runs whose stored figures are missing or out of date, by their digests. Raises DatabaseError."""
    by_digest = {_digest_of(summary, real_paths): summary for summary in summaries}
    query = "select value from json_each(?) where not exists (select 1 from runs where digest = value)"
    with database.reading() as connection:
        if connection is None:
            return by_digest
        return {digest: by_digest[digest] for (digest,) in connection.execute(query, (json.dumps(list(by_digest)),))}


def rows_under(connection: sqlite3.Connection, key: RunKey) -> list[Row]:
    """Returns the rows with this key, in any folder, the latest first."""
    return [Row(*row) for row in connection.execute(_ROWS_UNDER, key.columns)]


def watched_rows(connection: sqlite3.Connection, real_paths: RealPaths) -> Iterator[Row]:
    """Yields the rows of the watched folders. Those of one key come together, the latest first."""
    query = f"select {_COLUMNS} from runs where {_WATCHED} order by format, scope, run, updated desc, parts desc"
    return map(Row._make, connection.execute(query, (real_paths.as_json,)))


def moved_rows(connection: sqlite3.Connection, real_paths: RealPaths) -> list[list[Row]]:
    """Some runs are known only by their path, and get a new key when they move. Returns the rows of each that did.

    They are in the watched folders, and have the same id, date, figures and position in their file.
    """
    query = f"""select json_group_array(id) from runs
        where {_WATCHED} and substr(scope, 1, 1) = '{os.sep}' and json_valid(figures)
        group by format, run, updated, substr(scope, instr(scope || '#', '#')),
            json_extract(figures, '$.shape', '$.spending')
        having count(distinct scope) > 1"""
    rows = f"select {_COLUMNS} from runs where id in (select value from json_each(?))"
    groups = connection.execute(query, (real_paths.as_json,)).fetchall()
    return [[Row(*row) for row in connection.execute(rows, (ids,))] for (ids,) in groups]


def latest_titled(connection: sqlite3.Connection, real_paths: RealPaths, titles: Iterable[str], most: int) -> set[int]:
    """The ids of the latest rows in the watched folders, at `most` so many for each of these titles."""
    query = f"""select id from (
        select id, row_number() over (partition by title order by updated desc) as number
        from (select id, updated, {TITLE} as title from runs where {_WATCHED})
        where title in (select value from json_each(?2))
    ) where number <= ?3"""
    return {id for (id,) in connection.execute(query, (real_paths.as_json, json.dumps(list(map(mask, titles))), most))}


def rows_named(database: Database, name: str) -> list[Row]:
    """In any folder, the rows that a name might mean. Raises DatabaseError."""
    query = f"select {_COLUMNS} from runs where instr(?1, run) or instr(run, ?1) = 1"
    return [Row(*row) for row in database.select(query, name)]


def rows_of(connection: sqlite3.Connection, past: Summary, real_paths: RealPaths) -> list[Row]:
    """The rows of a past run, in the watched folders."""
    key = undated_key(past)
    rows = [row for row in rows_under(connection, real_paths.stored_key(key)) if row.watched_path(real_paths)]
    if not rows and key.scope.startswith(os.sep):  # its feed had another folder then
        query = f"select {_COLUMNS} from runs where format = ? and run = ?"
        namesakes = map(Row._make, connection.execute(query, (key.format, key.id)))
        rows = [row for row in namesakes if real_paths.restored(row.scope) == key.scope]
    return of_same_run(rows, past)


def of_same_run(rows: Sequence[Row], run: Sighting) -> list[Row]:
    """Those of one key's rows that are of this run.

    A folder has one row for each run. So where one has the run's very start, the rest are of other runs, even if a
    restored file has made it look as if their start was put back.
    """
    same = [row for row in rows if is_same_run(row, run)]
    if len(same) < 2 or run.started is None:
        return same
    folders = {os.path.dirname(row.real_path) for row in same if row.started == run.started}
    return [row for row in same if row.started in (None, run.started) or os.path.dirname(row.real_path) not in folders]


def own_row(connection: sqlite3.Connection, key: RunKey, real_path: str, summary: Summary) -> Row | None:
    """Returns the run's row for the folder that `real_path` is in."""
    if not (rows := rows_under(connection, key)):
        return None
    folder = os.path.dirname(real_path)
    rows = [row for row in rows if os.path.dirname(row.real_path) == folder]
    rows.sort(key=lambda row: row.started != summary.started)
    return next((row for row in rows if is_same_run(row, summary)), None)


def remember(connection: sqlite3.Connection, entry: Entry, real_paths: RealPaths) -> int | None:
    """Writes a run's row, unless that has later figures. Returns the row's id if it was written."""
    summary, row = entry.summary, own_row(connection, entry.key, entry.real_path, entry.summary)
    if row and not _replaces(entry, row):
        return None
    linked, failed = real_paths.through_link(summary.path), summary.status in FAILED and not summary.needs_nobody
    # sqlite3 binds a bool several times more slowly than a number.
    facts = entry.started, summary.updated, entry.real_path, linked, summary.parts, int(failed), int(is_eval(summary))
    if row:
        connection.execute(_UPDATE, (*facts, entry.digest, entry.figures, row.id))
        return row.id
    return connection.execute(_INSERT, (*entry.key.columns, *facts, entry.digest, entry.figures)).lastrowid


def _replaces(entry: Entry, row: Row) -> bool:
    if entry.digest != _FROM_A_VERSION:
        return not entry.is_fallback_from(row)
    return entry.updated > row.updated or (entry.updated == row.updated and row.digest == _FROM_A_VERSION)


def figures_of(connection: sqlite3.Connection, row_id: int) -> str:
    return connection.execute("select figures from runs where id = ?", (row_id,)).fetchone()[0]


def mark_gone(connection: sqlite3.Connection, rows: Iterable[Row]) -> None:
    """Marks the rows as past, even for when their files cannot be read. It skips one that has changed meanwhile."""
    marks = [(row.id, row.digest) for row in rows]
    connection.executemany("update runs set digest = null where id = ? and digest = ?", marks)
    note_change(connection)


class Revision(NamedTuple):
    file: str  # tells a history file from one that has taken its place
    number: int  # grows when the past changes in a way that another runhud cannot see in its own folders


def revision(database: Database) -> Revision | None:
    """None if there is no history. Raises DatabaseError."""
    return next((Revision(*row) for row in database.select("select file, number from revision")), None)


def note_change(connection: sqlite3.Connection) -> None:
    """Tells every other runhud to look at the past again. See `Revision`."""
    connection.execute("update revision set number = number + 1")


def last_seen(database: Database, keys: Iterable[RunKey]) -> dict[RunKey, Summary]:
    """Each of these runs that is remembered in any folder, as it was last seen. Raises DatabaseError."""
    query, found = f"select figures, place from runs where {OF_RUN} order by updated desc limit 1", {}
    with database.reading() as connection:
        for key in keys:
            if connection and not key.host and (row := connection.execute(query, key.columns).fetchone()):
                found[key] = unpack(row["figures"], key, row["place"])
    return found


def decided_outside(database: Database) -> list[Summary]:
    """The runs, in any folder, whose producer said who decided. Raises DatabaseError."""
    rows = database.select("select format, scope, run from runs where instr(figures, ?)", '"outside_decisions":')
    return list(last_seen(database, {RunKey(*row) for row in rows}).values())
