"""The one SQLite file that holds history and decisions. Several processes share it, and it is never discarded."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

_FORMAT_1 = (
    """create table versions (
        id integer primary key autoincrement,
        format text not null, scope text not null, run text not null,
        kind text not null, path text not null, at real not null, status text not null,
        shape integer not null, spending integer not null,
        document blob not null  -- zlib of JSON: {"source", "document", "additions"}
    )""",
    "create index versions_by_run on versions (format, scope, run, id)",
    "create index versions_by_kind on versions (kind)",
    """create table decisions (
        id integer primary key autoincrement,
        format text not null, scope text not null, run text not null, gate text not null,
        title text not null, what text not null, action text not null, at real not null, user text not null,
        command text not null,  -- JSON: {"argv", "cwd"}
        rank text not null,  -- JSON: of the document that was decided on
        outcome text not null, message text not null default '', finished real,
        dropped text  -- JSON: the rank of the first document seen without the gate
    )""",
    "create index decisions_by_gate on decisions (format, scope, run, gate)",
)
_FORMAT_2 = (  # null in a decision that format 1 stored. All but the answer and the reason are JSON
    "alter table decisions add column request text",
    "alter table decisions add column place text",
    "alter table decisions add column rank_bookmark text",
    "alter table decisions add column dropped_bookmark text",
    "alter table decisions add column answer text",
    "alter table decisions add column reason text",
    "alter table decisions add column run_state text",  # set in an action on a run, whose `gate` is empty
    """create table dismissals (
        format text not null, scope text not null, run text not null, folder text not null,
        shape integer not null, reason text not null, updated real not null, at real not null,
        primary key (format, scope, run, folder)
    )""",
)
_FORMAT_3 = (
    # A run's decisions are found by its id, whatever its scope was called then.
    "create index decisions_by_run on decisions (format, run)",
    # What was shown, with secrets masked. Each is null in a decision that an older format stored.
    "alter table decisions add column project text",
    "alter table decisions add column terms text",  # JSON: {"preview_kind", "facts"}
    "alter table decisions add column preview text",
    "alter table decisions add column waiting_since real",
    "alter table decisions add column always text",  # what it allowed from then on
    "alter table decisions add column granted text",  # the digest of the request that it allows, until it is revoked
    "alter table decisions add column automatic integer not null default 0",  # a grant made it
    "alter table decisions add column host text",  # that has the run, and claimed it. This is then only a copy
    "alter table decisions add column ticket text",  # the same on both machines, in one that was sent to a host
    """create table runs (  -- see remembered.py
        id integer primary key autoincrement,
        format text not null, scope text not null, run text not null, started real, updated real not null,
        place text not null, linked_place text, parts integer not null, failed integer not null,
        is_eval integer not null, digest integer, last_version integer,
        recorded text,  -- JSON: see `Recorded`. It stays when the last version is pruned
        figures text not null,  -- JSON: see figures.py
        remains blob  -- zlib of JSON: see remains.py
    )""",
    "create index runs_by_key on runs (format, scope, run)",
    "create index runs_by_place on runs (place)",
    "create index runs_by_linked_place on runs (linked_place) where linked_place is not null",
    "create index runs_by_digest on runs (digest) where digest is not null",
    # The version's row in `runs`. It is null until the figures have been filled in from it, and 0 if they cannot be.
    "alter table versions add column remembered integer",
    # In a run's last version: as `document`, if that has changed since, by too little for a version of its own.
    "alter table versions add column amended blob",
    "create index versions_by_row on versions (remembered, id)",
    "drop index versions_by_kind",
    "create table topics (format text, topic text, remembered integer, primary key (format, topic, remembered))",
    "create table feeds (folder text, command text, config text, name text, primary key (folder, config))",
    "create table dashboards (place text primary key, last_open real not null)",
    """create table shown_failures (
        format text, scope text, run text, updated real, at real not null, primary key (format, scope, run, updated)
    )""",
    """create table forgotten_claims (  -- see forgetting.py
        digest text not null, action text not null, at real not null, user text not null, outcome text not null,
        finished real, request text, run_state text, rank text not null
    )""",
    "create table revision (file text not null, number integer not null)",
    "insert into revision values (hex(randomblob(8)), 0)",
)
_MIGRATIONS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)  # each takes a file from the format before it
FORMAT_VERSION = len(_MIGRATIONS)


class DatabaseError(Exception):
    """The message says what is wrong with the file, and what to do."""


def _advice(error: Exception) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "another program has it locked"
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"it is damaged ({error}): move it aside to start a new one"
    if name.startswith("SQLITE_ERROR"):  # moving it aside would discard claims that may be whole
        return f"its tables are not as runhud expects ({error}): keep the file, and restore it from a backup if you can"
    return f"{getattr(error, 'strerror', None) or error}: make its folder writable, or free some space"


def _version(connection: sqlite3.Connection) -> int:
    version = connection.execute("pragma user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise DatabaseError(f"it was written by a newer runhud (format {version}): upgrade runhud")
    return version


class Database:
    def __init__(self, folder: Path, patience: float = 5.0) -> None:
        """`patience` is how long to wait for another process's lock."""
        self.path = folder / "history.sqlite"
        self._patience = patience

    def with_patience(self, patience: float) -> "Database":
        return Database(self.path.parent, patience)

    def copies(self) -> list[Path]:
        """The files that were copied aside before migrations."""
        return sorted(self.path.parent.glob("history.format-*"))

    def stamp(self) -> tuple[tuple[int, int], ...]:
        """Changes when any process writes."""
        found = [os.stat(path) for path in (self.path, f"{self.path}-wal") if os.path.exists(path)]
        return tuple((status.st_mtime_ns, status.st_size) for status in found if status.st_size)

    @contextmanager
    def _connected(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        try:
            with closing(sqlite3.connect(self.path, timeout=self._patience, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("pragma cache_size = 64")  # pages. Several threads have a connection open at once
                yield connection, _version(connection)
        except (OSError, sqlite3.Error, UnicodeError) as error:
            raise DatabaseError(_advice(error)) from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        """One view of the file. With no file it is None, and none is created. A file in an older format is migrated."""
        if not os.path.exists(self.path):
            yield None
            return
        with self._connected() as (connection, version):
            if version not in (0, FORMAT_VERSION):
                with self.writing():
                    pass
            connection.execute("begin")
            yield connection if version else None

    def select(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        with self.reading() as connection:
            return connection.execute(query, parameters).fetchall() if connection else []

    def compact(self) -> None:
        """Rewrites the file and empties its log, so that neither holds anything that was deleted."""
        with self._connected() as (connection, _):
            connection.execute("vacuum")
            if connection.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
                raise DatabaseError("another program is reading it")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which excludes other writers and is on disk when the block ends."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not os.path.exists(self.path):
                self.path.touch(mode=0o600)
        except OSError as error:
            raise DatabaseError(_advice(error)) from error
        with self._connected() as (connection, version):
            if not version:
                self._prepare(connection)
            connection.execute("pragma synchronous = full")
            connection.execute("pragma secure_delete = on")
            connection.execute("begin immediate")
            self._migrate(connection)
            yield connection
            connection.execute("commit")

    def _migrate(self, connection: sqlite3.Connection) -> None:
        version = _version(connection)  # asked again under the lock: another runhud may have been first
        if version == FORMAT_VERSION:
            return
        if version:
            self._copy_aside(version)
        for statement in chain.from_iterable(_MIGRATIONS[version:]):
            connection.execute(statement)
        connection.execute(f"pragma user_version = {FORMAT_VERSION}")

    def _copy_aside(self, version: int) -> None:
        """Keeps the file as the older runhud left it. The caller's lock holds off every other writer meanwhile."""
        copy = self.path.with_name(f"history.format-{version}.sqlite")
        unfinished = copy.with_suffix(".part")
        try:
            unfinished.unlink(missing_ok=True)
            unfinished.touch(mode=0o600)
            with closing(sqlite3.connect(self.path)) as original, closing(sqlite3.connect(unfinished)) as target:
                original.backup(target)
            unfinished.replace(copy)
        finally:
            unfinished.unlink(missing_ok=True)

    def _prepare(self, connection: sqlite3.Connection) -> None:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                connection.executescript("pragma auto_vacuum = full; pragma journal_mode = wal")
                return
            except sqlite3.OperationalError as error:
                # SQLite does not wait for this lock by itself, and two runhuds may be creating the file together.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
