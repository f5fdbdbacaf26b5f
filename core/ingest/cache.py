"""Each file's parts, on disk. Only a cache: a stale, damaged or deleted one never changes which runs are shown."""

import marshal
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import __version__
from ..domain.run import RunKey
from ..domain.summary import Absence, Addition, Fragment, GateSummary, RequestDigest, Source, Summary
from .scan import Stamp

_KEPT_SECONDS = 30 * 86400
_TABLE = """
create table if not exists files (path blob primary key, mtime real, written real, checksum integer, parts blob);
create index if not exists by_mtime on files (mtime);
create index if not exists by_written on files (written);
"""


def _release() -> int:
    """Changes with runhud's version, and with its code, since installs from git share a version number."""
    package = Path(__file__).parents[2]
    sources = sorted(str(file) for folder in ("core", "models") for file in (package / folder).rglob("*.py"))
    stamps = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, sources)]
    return zlib.crc32(repr((__version__, sys.version, stamps)).encode())


def _flatten_gate(gate: GateSummary) -> dict[str, Any]:
    return gate._asdict() | {"request": tuple(gate.request), "absence": gate.absence and tuple(gate.absence)}


def _restore_gate(row: dict[str, Any]) -> GateSummary:
    request, absence = RequestDigest(*row["request"]), row["absence"] and Absence(*row["absence"])
    return GateSummary(**row)._replace(request=request, absence=absence)


def _flatten(part: Fragment) -> tuple[Any, ...]:
    if isinstance(part, Addition):
        return tuple(part.key), part.source[1:], part.whole_scope
    return tuple(part.key), part.source[1:], tuple(map(_flatten_gate, part.gates)), *part[3:]


def _restore(row: tuple[Any, ...], path: str) -> Fragment:
    key, source = RunKey(*row[0]), Source(path, *row[1])
    if len(row) == len(Addition._fields):
        return Addition(key, source, row[2])
    return Summary._make((key, source, tuple(map(_restore_gate, row[2])), *row[3:]))


class Cache:
    """Used by one thread at a time. After a failure it says why in `trouble`, and does nothing more."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "summaries.sqlite"
        self.trouble: str | None = None
        self._release = _release()
        self._pending: dict[str, tuple[Stamp, Sequence[Fragment]] | None] = {}
        self._database: sqlite3.Connection | None = None
        self._connect()
        if not self._database and not self.trouble:  # it was damaged, and is now gone
            self._connect()
        self._began_empty = not self.newest(1)  # then all that it holds, its user has already

    def _connect(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
            self._database = sqlite3.connect(self.path, timeout=0.2, check_same_thread=False)
            self._database.executescript("pragma journal_mode = wal; pragma synchronous = off;" + _TABLE)
            with self._database:
                self._database.execute("delete from files where written < ?", (time.time() - _KEPT_SECONDS,))
        except (OSError, sqlite3.Error, UnicodeError) as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return  # another runhud is writing the same summaries
        self._disconnect()
        if isinstance(error, OSError) or name.startswith(
            ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANT")
        ):
            self.trouble = f"the summary cache cannot be written, so starting is slower: {error}"
            return
        for ending in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(f"{self.path}{ending}")

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _checksum(self, path: bytes, packed: bytes) -> int:
        return zlib.crc32(packed, zlib.crc32(path, self._release))

    def _select(self, query: str, parameters: Sequence[object]) -> list[Any]:
        try:
            return self._database.execute(query, parameters).fetchall() if self._database else []
        except (sqlite3.Error, UnicodeError) as error:
            self._fail(error)
            return []

    def get(self, path: str, stamp: Stamp) -> tuple[Fragment, ...] | None:
        if self._began_empty:
            return None
        name = os.fsencode(path)
        for checksum, packed in self._select("select checksum, parts from files where path = ?", (name,)):
            if isinstance(packed, bytes) and checksum == self._checksum(name, packed):
                stored, rows = marshal.loads(packed)
                return tuple([_restore(row, path) for row in rows]) if stored == stamp else None
        return None

    def last_held(self, path: str) -> set[RunKey] | None:
        """The runs that a file, or the files under a folder, held when last read whole. None if none ever was."""
        self.flush()
        name, inside = os.fsencode(path), os.fsencode(os.path.join(path, ""))
        query = "select path, checksum, parts from files where path = ? or path between ? and ?"
        files = [
            marshal.loads(packed)[1]
            for file, checksum, packed in self._select(query, (name, inside, inside + b"\xff"))
            if isinstance(packed, bytes) and checksum == self._checksum(file, packed)
        ]
        return {_restore(row, path).key for rows in files for row in rows} if files else None

    def newest(self, limit: int) -> list[str]:
        """The files that were newest last time, which are worth showing before the scan ends."""
        rows = self._select("select path from files order by mtime desc limit ?", (limit,))
        return [os.fsdecode(path) for (path,) in rows if isinstance(path, bytes) and b"\0" not in path]

    def put(self, path: str, stamp: Stamp, parts: Sequence[Fragment]) -> None:
        self._pending[path] = (stamp, parts)
        if len(self._pending) >= 1_000:
            self.flush()

    def forget(self, paths: Iterable[str]) -> None:
        self._pending.update(dict.fromkeys(paths))

    def flush(self) -> None:
        pending, self._pending = self._pending, {}
        if not pending or not self._database:
            return
        rows, gone, now = [], [], time.time()
        for path, entry in pending.items():
            name = os.fsencode(path)
            if entry:
                packed = marshal.dumps((entry[0], [_flatten(part) for part in entry[1]]))
                rows.append((name, entry[0][0] / 1e9, now, self._checksum(name, packed), packed))
            else:
                gone.append((name,))
        try:
            with self._database:
                self._database.executemany("delete from files where path = ?", gone)
                self._database.executemany("replace into files values (?, ?, ?, ?, ?)", rows)
        except (sqlite3.Error, UnicodeError) as error:
            self._fail(error)

    def close(self) -> None:
        self.flush()
        self._disconnect()
