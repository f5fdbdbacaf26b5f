"""Stores, lists and prunes the recorded versions of runs. Each is rebuilt by the same code as a live file."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ....masking import mask_members
from ... import formats
from ...domain.run import RunKey
from ...domain.status import Status
from ...domain.summarizing import summarize
from ...domain.summary import Location, Summary
from ...sources.base import Loaded
from ...sources.files.loading import parse_record, rebuild
from ...system.json_parsing import encoded
from ...text import path_text
from . import remembered
from .database import Database, DatabaseError
from .real_paths import RealPaths
from .remembered import OF_RUN

_NEWEST = "select id, at from versions order by id desc limit 1"
_VERSION = "versions.id, at, status, shape, spending"
_WITH_RUNS = "versions left join runs on runs.id = remembered"
AS_LAST_SEEN = "coalesce(amended, document)"
_SIZE = "length(document) + coalesce(length(amended), 0)"
_DAY = 86_400
_LONGEST_PAUSE = 7 * _DAY  # between versions; a longer one cannot be told from a clock that jumped
_COMPRESSION = 3  # zlib's default takes twice as long
_BATCH = 200  # versions in one transaction


class Version(NamedTuple):
    id: int
    at: float
    status: Status
    shape: int
    spending: int


class Capture(NamedTuple):
    """A version that is ready to be stored."""

    summary: Summary
    at: float
    packed: bytes


class Recorded(NamedTuple):
    """What tells whether a run has changed since its last version."""

    shape: int
    spending: int
    at: float
    fingerprint: int | None = None  # of the documents as last seen. It is unknown if an older format stored them

    @classmethod
    def of(cls, summary: Summary, at: float) -> "Recorded":
        return cls(summary.shape, summary.spending, at, summary.fingerprint)

    def is_current(self, summary: Summary) -> bool:
        has_same_documents = self.fingerprint in (None, summary.fingerprint)
        return (self.shape, self.spending) == (summary.shape, summary.spending) and has_same_documents


class Landmark(NamedTuple):
    """A stored version, by which its database can be told from one that has taken its place."""

    id: int
    at: float


class RecordedRun(NamedTuple):
    key: RunKey
    versions: int
    latest: Version
    title: str | None = None  # None if its versions cannot be read


def _stored_location(record: dict[str, Any]) -> Location:
    path, mtime_ns, _, position, element = record["source"]
    local_times, lives = record.get("local_times", False), tuple(map(tuple, record.get("lives", ())))
    return Location(path, mtime_ns, position=position, element=element, local_times=local_times, lives=lives)


def _packed(format: str, where: Location, document: bytes, additions: Sequence[Any]) -> bytes:
    # The stored form, whatever fields Location gains. Its third number is no longer used.
    location = [where.path, where.mtime_ns, 0, where.position, where.element]
    record: dict[str, Any] = {"source": location, "additions": additions}
    if where.local_times:
        record["local_times"] = True
    if where.lives:
        record["lives"] = where.lives
    text = b"".join([b'{"document":', document, b",", encoded(record).removeprefix(b"{")])
    return zlib.compress(mask_members(text) if formats.named(format).may_hold_secrets else text, _COMPRESSION)


def capture(loaded: Loaded, at: float, fingerprint: int = 0) -> Capture:
    packed = _packed(loaded.run.key.format, loaded.location, encoded(loaded.document), loaded.additions)
    return Capture(summarize(loaded.run, loaded.location).replace(fingerprint=fingerprint), at, packed)


def capture_as_written(summary: Summary, document: bytes, at: float) -> Capture:
    """Takes a document from `Store.as_written`."""
    return Capture(summary, at, _packed(summary.key.format, summary.location, document, []))


class History:
    """Every method raises DatabaseError if the file cannot be used."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def add(
        self, captures: Sequence[Capture], spending_every: float, real_paths: RealPaths | None = None
    ) -> Landmark | None:
        """Leaves out what another runhud has stored already. Returns the newest version's landmark.

        A change of shape makes a version, and so does one of spending once `spending_every` seconds have passed. Any
        other change, such as a heartbeat or a new title, amends the last version.
        """
        real_paths = real_paths or RealPaths()
        entries = [remembered.entry_of(captured.summary, real_paths) for captured in captures]
        with self.database.writing() as connection:
            for captured, entry in zip(captures, entries, strict=True):
                summary, at = captured.summary, captured.at
                row = _row_for(connection, entry, real_paths)
                last = _last_recorded(connection, row.id, summary.key)
                same_shape = last and last.shape == summary.shape
                if last and same_shape and (last.spending == summary.spending or 0 <= at - last.at < spending_every):
                    if last.fingerprint != summary.fingerprint and not entry.is_fallback_from(row):
                        _amend(connection, row, last, captured)
                else:
                    _insert(connection, row, captured)
            return next((Landmark(*row) for row in connection.execute(_NEWEST).fetchall()), None)

    def last_recorded(self, summaries: Sequence[Summary], real_paths: RealPaths) -> list[Recorded | None]:
        """Returns what is known of each present run's last version, or None where it has had none."""
        where = [(real_paths.stored_key(summary.key), real_paths.of(summary.path), summary) for summary in summaries]
        with self.database.reading() as connection:
            if connection is None:
                return [None for _ in summaries]
            rows = [remembered.own_row(connection, *one) for one in where]
            return [_last_recorded(connection, row.id, row.key) if row else None for row in rows]

    def fill_in_figures(self, real_paths: RealPaths, stopped: Callable[[], bool] = lambda: False) -> bool:
        """Remembers the runs whose versions an older format stored. Returns False if it was stopped first.

        It ends a migration, and is apart from that so that no lock is held for long.
        """
        query = "select id, shape, spending, at from versions where remembered is null order by id limit ?"
        while versions := self.database.select(query, _BATCH):
            if stopped():
                return False
            entries = [self._entry_of(version["id"], real_paths) for version in versions]
            with self.database.writing() as connection:
                for (version_id, *recorded), entry in zip(versions, entries, strict=True):
                    link = "update versions set remembered = ? where id = ? and remembered is null"
                    if connection.execute(link, (0, version_id)).rowcount and entry:  # else another runhud was first
                        row = _row_for(connection, entry, real_paths)
                        connection.execute("update versions set remembered = ? where id = ?", (row.id, version_id))
                        _note_version(connection, row, version_id, Recorded(*recorded))
                remembered.note_change(connection)
        return True

    def _entry_of(self, version_id: int, real_paths: RealPaths) -> remembered.Entry | None:
        """None if the version is damaged. Raises DatabaseError only if the file cannot be read."""
        for format, packed in self.database.select("select format, document from versions where id = ?", version_id):
            try:
                loaded = unpack(version_id, format, packed)
                return remembered.entry_of(summarize(loaded.run, loaded.location), real_paths)
            except Exception:  # whatever its format raises costs only this version
                return None
        return None

    def landmark(self) -> Landmark | None:
        """Returns the newest version's, or None if there is no version."""
        return next((Landmark(*row) for row in self.database.select(_NEWEST)), None)

    def has_held(self, landmark: Landmark) -> bool:
        """Whether the version is in this database, or was pruned from it."""
        query = "select (select at from versions where id = ?), seq from sqlite_sequence where name = 'versions'"
        rows = self.database.select(query, landmark.id)
        return any(at in (landmark.at, None) and last_id >= landmark.id for at, last_id in rows)

    def prune(self, now: float, days: float, most_bytes: float) -> None:
        """Deletes the versions before each run's last that are too old, and then the oldest, until the rest fit.

        Where a format keeps every run, its last version always stays: it has no other copy.
        """
        with self.database.reading() as connection:
            prunable = list(_prunable(connection, now, days, most_bytes)) if connection else []
        for start in range(0, len(prunable), _BATCH):
            with self.database.writing() as connection:
                for version_id, row_id in prunable[start : start + _BATCH]:
                    connection.execute("delete from versions where id = ?", (version_id,))
                    unlink = "update runs set last_version = null where id = ? and last_version = ?"
                    if connection.execute(unlink, (row_id, version_id)).rowcount:
                        remembered.note_change(connection)

    def runs(self) -> list[RecordedRun]:
        """Those that have versions, the most recently recorded first."""
        rows = self.database.select(
            "select versions.format, versions.scope, versions.run, count(*), max(versions.id), at, status, shape,"
            f" spending, {remembered.TITLE} from {_WITH_RUNS}"
            " group by versions.format, versions.scope, versions.run order by max(versions.id) desc"
        )
        return [RecordedRun(RunKey(*row[:3]), row[3], Version(*row[4:9]), row[9]) for row in rows]

    def load(self, version_id: int, *, as_last_seen: bool = False) -> Loaded:
        query = f"select format, {AS_LAST_SEEN if as_last_seen else 'document'} from versions where id = ?"
        for format, packed in self.database.select(query, version_id):
            return unpack(version_id, format, packed)
        raise DatabaseError("history no longer keeps that version")


def unpack(version_id: int, format: str, packed: bytes) -> Loaded:
    """Raises DatabaseError."""
    try:
        record = parse_record(zlib.decompress(packed))
        return rebuild(format, record["document"], _stored_location(record), record["additions"])
    except (zlib.error, ValueError, TypeError, KeyError, ImportError) as error:
        raise DatabaseError(f"version {version_id} in it is damaged") from error


def _row_for(connection: sqlite3.Connection, entry: remembered.Entry, real_paths: RealPaths) -> remembered.Row:
    """The row that a version belongs to. It gets the version's figures, unless it has later ones."""
    remembered.remember(connection, entry, real_paths)
    row = remembered.own_row(connection, entry.key, entry.real_path, entry.summary)
    assert row
    return row


def _last_recorded(connection: sqlite3.Connection, row_id: int, key: RunKey) -> Recorded | None:
    (recorded,) = connection.execute("select recorded from runs where id = ?", (row_id,)).fetchone()
    if recorded:
        return Recorded(*json.loads(recorded))
    unfilled = f"select shape, spending, at from versions where {OF_RUN} and +remembered is null order by id desc"
    return next((Recorded(*row) for row in connection.execute(unfilled, key.columns)), None)


def _insert(connection: sqlite3.Connection, row: remembered.Row, captured: Capture) -> None:
    summary, at, packed = captured
    fields = summary.kind, path_text(summary.path), at, summary.status, summary.shape, summary.spending
    insert = "insert into versions values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, null)"
    version_id = connection.execute(insert, (*summary.key.columns, *fields, packed, row.id)).lastrowid or 0
    connection.execute("update versions set amended = null where id = ? and amended is not null", (row.last_version,))
    _note_version(connection, row, version_id, Recorded.of(summary, at))


def _amend(connection: sqlite3.Connection, row: remembered.Row, last: Recorded, captured: Capture) -> None:
    """The version keeps its first document too, for the timeline and for the times of waits."""
    if row.last_version:
        connection.execute("update versions set amended = ? where id = ?", (captured.packed, row.last_version))
        _note_version(connection, row, row.last_version, last._replace(fingerprint=captured.summary.fingerprint))


def _note_version(connection: sqlite3.Connection, row: remembered.Row, version_id: int, recorded: Recorded) -> None:
    if version_id >= (row.last_version or 0):
        update = "update runs set last_version = ?, recorded = ? where id = ?"
        connection.execute(update, (version_id, json.dumps(recorded), row.id))
    if row.digest is None:
        remembered.note_change(connection)


def _prunable(connection: sqlite3.Connection, now: float, days: float, most_bytes: float) -> Iterator[tuple[int, int]]:
    """Yields the id of each version to delete, and of its row. It holds no list of all versions, which may be long.

    A version's age is the sum of the pauses between the versions since. A pause that may be a clock's jump counts as
    one day, so that a wrong date does not empty the history.
    """
    columns = f"versions.id, remembered, versions.format, at, {_SIZE}, versions.id is last_version"
    too_old, size_left, age, later = set(), 0, 0.0, now
    for version_id, row_id, _, at, size, is_last in connection.execute(
        f"select {columns} from {_WITH_RUNS} order by versions.id desc"
    ):
        age += _DAY if later - at > _LONGEST_PAUSE else max(later - at, 0)
        later = at
        if row_id is not None and not is_last and min(age, now - at) > days * _DAY:
            too_old.add(version_id)
            yield version_id, row_id
        else:
            size_left += size
    if size_left <= most_bytes:
        return
    kept_for_good = formats.with_history("every run")
    # A run that ended long before it was recorded is as old as its end.
    oldest_first = f"select {columns} from {_WITH_RUNS} order by min(at, coalesce(updated, at)), versions.id"
    for version_id, row_id, format, _, size, is_last in connection.execute(oldest_first):
        if row_id is not None and version_id not in too_old and not (is_last and format in kept_for_good):
            yield version_id, row_id
            size_left -= size
            if size_left <= most_bytes:
                return
