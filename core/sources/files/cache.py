"""Keeps each file's fragments on disk, and how far each log was read.

It also remembers when undated versions were first written. Without it, their files' times order them.
"""

import json
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from .... import __version__
from ...domain.run import RunKey
from ...domain.summary import Location, Summary
from ...domain.versions import FirstWritten
from .follow import ReadPosition
from .packing import Packed, pack, unpack
from .reading import Reading
from .scan import Stamp, mtime_ns_of

_KEPT_SECONDS = 30 * 86400
_FLUSH_EVERY, _FLUSHING_SHARE = 2, 0.02  # seconds at least, and of a core at most
_BATCH = 500  # files in one query, and in one write
_SETTINGS = "pragma journal_mode = wal; pragma synchronous = off; pragma secure_delete = on; pragma cache_size = 100;"
_TABLE = """
create table if not exists files (path blob primary key, mtime real, written real, checksum integer, parts blob);
create index if not exists by_mtime on files (mtime);
create index if not exists by_written on files (written);
create table if not exists first_written (run text, folder text, noted real, times text, primary key (run, folder));
create table if not exists closing_siblings (run text primary key, names text);
"""


@cache
def _code_stamps() -> str:
    """The time and size of each file of the code that makes summaries. It is the same all along."""
    package = Path(__file__).parents[3]
    paths = []
    for top in ("core", "models"):
        for folder, subfolders, names in os.walk(package / top):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            paths += [os.path.join(folder, name) for name in names if name.endswith(".py")]
    return repr([(status.st_mtime_ns, status.st_size) for status in map(os.stat, sorted(paths))])


def _release() -> int:
    """Changes with runhud's version, with its code, since installs from git share a version, and with the time zone."""
    return zlib.crc32(repr((__version__, sys.version, time.tzname, time.timezone, _code_stamps())).encode())


def _reading(entry: Packed | None, path: str, stamp: Stamp) -> Reading | None:
    """Returns None unless the entry is of the file as it is now."""
    return entry.reading(path) if entry and entry.stamp == str(stamp) else None


def _combined_name(summary: Summary) -> str:
    """Stands in for a path, and can be none. It starts with the run's file, so that it goes with that file.

    A run is kept both as its files have it, and as its process does.
    """
    return f"{summary.location.path}\0{tuple(summary.key)!a}{bool(summary.location.lives)}"


class Cache:
    """Used by one thread at a time. After a failure it says why in `trouble`, and does nothing more."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "summaries.sqlite"
        self.trouble: str | None = None
        self._release = _release()
        self._pending: dict[str, tuple[Stamp, Reading, bool] | None] = {}
        self._pending_times: dict[RunKey, dict[str, FirstWritten]] = {}
        self._pending_siblings: dict[RunKey, set[str]] = {}
        self._flush_at = time.monotonic() + _FLUSH_EVERY
        self._database: sqlite3.Connection | None = None
        self.open()
        self._began_empty = not self.newest(1)  # then all that it holds, its user has already

    def open(self) -> None:
        """Does nothing if it is open, or has failed."""
        for _ in range(2):  # a damaged file is deleted by the first attempt
            if not self._database and not self.trouble:
                self._connect()

    def _connect(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
            self._database = sqlite3.connect(self.path, timeout=0.2, check_same_thread=False)
            self._database.executescript(_SETTINGS + _TABLE)
            with self._database:
                self._database.execute("delete from files where written < ?", (time.time() - _KEPT_SECONDS,))
                # A combined run with no file of its own has an empty path, so `forget` would never remove it.
                self._database.execute("delete from files where path < x'01'")
                self._database.execute("delete from first_written where noted < ?", (time.time() - 2 * _KEPT_SECONDS,))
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

    def _unpack(self, name: bytes, checksum: int, packed: object) -> Packed | None:
        """Returns None if the row is damaged, or is from another release."""
        return unpack(packed) if isinstance(packed, bytes) and checksum == self._checksum(name, packed) else None

    def _entry(self, path: str) -> Packed | None:
        name = os.fsencode(path)
        rows = () if self._began_empty else self._select("select checksum, parts from files where path = ?", (name,))
        return self._unpack(name, *rows[0]) if rows else None

    def get(self, path: str, stamp: Stamp) -> Reading | None:
        """What a file said, if it has not changed since."""
        return _reading(self._entry(path), path, stamp)

    def get_all(self, stamps: Mapping[str, Stamp]) -> Iterator[tuple[str, Reading]]:
        """As `get`, for many files: a query for each would be a tenth of a warm list's time."""
        paths = iter(() if self._began_empty else stamps)
        while batch := {os.fsencode(path): path for path in islice(paths, _BATCH)}:
            query = f"select path, checksum, parts from files where path in ({', '.join('?' * len(batch))})"
            for name, checksum, packed in self._select(query, list(batch)):
                path = batch[name]
                if (reading := _reading(self._unpack(name, checksum, packed), path, stamps[path])) is not None:
                    yield path, reading

    def position(self, path: str) -> ReadPosition | None:
        """How far a log was read, whether or not it has changed since."""
        entry = self._entry(path)
        return entry.read_position() if entry else None

    def get_combined(self, summary: Summary, digest: int) -> Summary | None:
        """A run as it was built from several files, without its sources, if `digest` is still that of those files."""
        if not (reading := self.get(_combined_name(summary), digest)):
            return None
        return next(fragment for fragment in reading.fragments if isinstance(fragment, Summary))

    def put_combined(self, summary: Summary, digest: int) -> None:
        bare = summary.replace(location=Location("", 0), additions=(), losers=())
        self.put(_combined_name(summary), digest, Reading((bare,)), settled=True)

    def first_written(self, key: RunKey) -> dict[str, FirstWritten]:
        """By the real path of each folder in which the run was seen."""
        found: dict[str, FirstWritten] = {}
        for folder, times in self._select("select folder, times from first_written where run = ?", (json.dumps(key),)):
            with suppress(ValueError, TypeError):
                found[folder] = {int(id): int(written) for id, written in json.loads(times)}
        return found | self._pending_times.get(key, {})

    def put_first_written(self, key: RunKey, by_folder: dict[str, FirstWritten]) -> None:
        self._pending_times.setdefault(key, {}).update(by_folder)

    def closing_siblings(self, key: RunKey) -> set[str]:
        """The names of the files that lay beside a run while it had no gates."""
        if key in self._pending_siblings:
            return self._pending_siblings[key]
        rows = self._select("select names from closing_siblings where run = ?", (json.dumps(key),))
        return set(str(rows[0][0]).split()) if rows else set()

    def put_closing_siblings(self, key: RunKey, names: set[str]) -> None:
        self._pending_siblings[key] = names

    def last_held(self, path: str) -> set[RunKey] | None:
        """The runs that a file, or the files under a folder, held when they were last cached. None if none was."""
        self.flush()
        name, inside = os.fsencode(path), os.fsencode(os.path.join(path, ""))
        query = "select path, checksum, parts from files where path = ? or path between ? and ?"
        rows = self._select(query, (name, inside, inside + b"\xff"))
        entries = [entry for row in rows if (entry := self._unpack(*row))]
        return {fragment.key for entry in entries for fragment in entry.fragments} if entries else None

    def newest(self, limit: int) -> list[str]:
        """The files that were newest last time, which are worth showing before the scan ends."""
        rows = self._select("select path from files order by mtime desc limit ?", (limit,))
        return [os.fsdecode(path) for (path,) in rows if isinstance(path, bytes) and b"\0" not in path]

    def put(self, path: str, stamp: Stamp, reading: Reading, settled: bool) -> None:
        """A file is not `settled` while another write could leave its stamp as it is."""
        self._pending[path] = (stamp, reading, settled)
        if len(self._pending) >= _BATCH:
            self.flush()
        self.flush_if_due()

    def files_under(self, roots: Sequence[str]) -> set[str]:
        query, names = "select path from files where path between ?1 and ?2 or path between ?3 and ?4", set[bytes]()
        for root in () if self._began_empty else roots:
            file, inside = os.fsencode(root), os.fsencode(os.path.join(root, ""))
            rows = self._select(query, (file, file + b"\1", inside, inside + b"\xff"))
            names.update(name.partition(b"\0")[0] for (name,) in rows)
        return set(map(os.fsdecode, names))

    def forget(self, paths: Sequence[str]) -> None:
        """Leaves nothing of these files, nor of the runs that were combined from them."""
        gone = dict.fromkeys(paths)
        self._pending = {name: entry for name, entry in self._pending.items() if name.partition("\0")[0] not in gone}
        self._pending |= gone

    def flush_if_due(self) -> None:
        """Writes now and then, so that a first reading that is cut short is not lost."""
        if (began := time.monotonic()) >= self._flush_at:
            self.flush()
            self._flush_at = began + max(_FLUSH_EVERY, (time.monotonic() - began) / _FLUSHING_SHARE)

    def flush(self) -> None:
        pending, self._pending = self._pending, {}
        if not (pending or self._pending_times or self._pending_siblings) or not self._database:
            return
        rows, gone, now = [], [], time.time()
        for path, entry in pending.items():
            name = os.fsencode(path)
            if entry:
                stamp, reading, settled = entry
                if packed := pack(reading, stamp if settled else None):
                    rows.append((name, mtime_ns_of(stamp) / 1e9, now, self._checksum(name, packed), packed))
                    continue
            gone.append((name, name + b"\1"))  # with its combined runs
        times = [
            (json.dumps(key), folder, now, json.dumps(list(written.items())))
            for key, by_folder in self._pending_times.items()
            for folder, written in by_folder.items()
        ]
        siblings = [(json.dumps(key), " ".join(names)) for key, names in self._pending_siblings.items()]
        try:
            with self._database:
                self._database.executemany("replace into closing_siblings values (?, ?)", siblings)
                self._database.executemany("replace into first_written values (?, ?, ?, ?)", times)
                self._database.executemany("delete from files where path between ? and ?", gone)
                self._database.executemany("replace into files values (?, ?, ?, ?, ?)", rows)
            self._pending_times, self._pending_siblings = {}, {}
            if gone:  # or the log would go on holding what was deleted
                self._database.execute("pragma wal_checkpoint(truncate)")
        except (sqlite3.Error, UnicodeError) as error:
            self._fail(error)

    def close(self) -> None:
        self.flush()
        self._disconnect()
