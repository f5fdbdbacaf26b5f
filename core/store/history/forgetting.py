"""Erases a past run from history, and from the copies that migrations set aside.

A claim that is still open must go on keeping its gate from being answered twice. It stays as a digest of what it was
on, and becomes a decision again if that same request ever comes back.
"""

import hashlib
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ....masking import mask
from ... import formats
from ...domain.past import Traces, dated_key, is_same_run, undated_key
from ...domain.run import RunKey
from ...domain.summary import GateSummary, Summary
from . import remembered
from .database import Database, DatabaseError
from .earlier_releases import former_key
from .real_paths import RealPaths

_IN = "in (select value from json_each(?))"
_CLAIM = "action, at, user, outcome, finished, request, run_state, rank"
_ERASED_ROW_BY_ROW = ("runs", "versions", "decisions")


class _Found(NamedTuple):
    rows: list[int]
    keys: set[RunKey]  # under which anything of it may be stored
    versions: list[int]
    decisions: list[sqlite3.Row]


def _is_open(decision: sqlite3.Row) -> bool:
    return decision["dropped"] is None and decision["outcome"] not in ("rejected", "failed")


def _find(connection: sqlite3.Connection, past: Summary, real_paths: RealPaths) -> _Found:
    """Finds all that is stored of the run, and nothing of another run that has had its id."""
    key, rows = undated_key(past), remembered.rows_of(connection, past, real_paths)
    for moved in remembered.moved_rows(connection, real_paths):
        if any(row in rows for row in moved):
            rows += [row for row in moved if row not in rows]
    namesakes = [row for stored in {row.key for row in rows} for row in remembered.rows_under(connection, stored)]
    for row in namesakes:  # it may have been moved from a folder that is not watched now
        is_copy = formats.generates_ids(key.format) or (row.updated == past.updated and is_same_run(row, past))
        if is_copy and row not in rows:
            rows.append(row)
    ids = json.dumps([row.id for row in rows])
    versions = connection.execute(f"select id, format, scope, run from versions where remembered {_IN}", (ids,))
    stored_as = {version["id"]: RunKey(*version[1:]) for version in versions}
    keys = {key, *stored_as.values(), *(row.key for row in rows)}
    damaged = f"select id from versions where {remembered.OF_RUN} and remembered = 0"
    version_ids = [*stored_as, *(id for one in keys for (id,) in connection.execute(damaged, one.columns))]

    other_starts = [
        row.started for row in namesakes if row.started and row not in rows and row.watched_path(real_paths)
    ]
    start = past.started or 0
    since = start if any(other < start for other in other_starts) else -math.inf
    until = min((other for other in other_starts if other > start), default=math.inf)
    folders = {os.path.dirname(row.real_path) for row in rows}

    def is_its_own(decision: sqlite3.Row) -> bool:
        decided = RunKey(decision["format"], decision["scope"], decision["run"])
        if formats.generates_ids(key.format):
            return True
        file = json.loads(decision["place"])["file"] if decision["place"] else None
        if file and os.path.dirname(file) in folders:
            return decided in keys or decided == former_key(key) or real_paths.stored_key(decided) in keys
        return decided in keys and (not file or file.startswith("feed:") or real_paths.watched_path(file) is not None)

    query = "select * from decisions where format = ? and run = ? and host is null and at >= ? and at < ?"
    decisions = connection.execute(query, (key.format, key.id, since, until)).fetchall()
    return _Found([row.id for row in rows], keys, version_ids, list(filter(is_its_own, decisions)))


def traces_of(database: Database, past: Summary, real_paths: RealPaths) -> Traces:
    """Counts what `forget` would erase. Raises DatabaseError."""
    with database.reading() as connection:
        found = _find(connection, past, real_paths) if connection else _Found([], set(), [], [])
    return Traces(len(found.versions), len(found.decisions), sum(map(_is_open, found.decisions)))


def forget(database: Database, past: Summary, real_paths: RealPaths) -> str | None:
    """Returns a warning if the run is erased, but its bytes may not be yet. Raises DatabaseError if it is not."""
    with database.writing() as connection:
        found = _find(connection, past, real_paths)
        for copy in database.copies():  # first, since nothing would lead to them again if this were cut short
            _erase_from_copy(copy, found.keys | {former_key(undated_key(past))})
        for decision in filter(_is_open, found.decisions):
            insert = f"insert into forgotten_claims select ?, {_CLAIM} from decisions where id = ?"
            connection.execute(insert, (_digest_of_decision(decision), decision["id"]))
        connection.execute(
            f"delete from decisions where id {_IN}", (json.dumps([one["id"] for one in found.decisions]),)
        )
        connection.execute(f"delete from versions where id {_IN}", (json.dumps(found.versions),))
        connection.execute(f"delete from topics where remembered {_IN}", (json.dumps(found.rows),))
        connection.execute(f"delete from runs where id {_IN}", (json.dumps(found.rows),))
        # While a later run has its id, what is kept under the plain key is that run's.
        keys = {past.key, dated_key(undated_key(past), past.started)}
        if past.key == undated_key(past):
            keys |= found.keys
        _erase_by_key(connection, keys, spared=_ERASED_ROW_BY_ROW)
        connection.execute(
            "delete from shown_failures where run = ? and updated = ?", (undated_key(past).id, past.updated)
        )
        remembered.note_change(connection)
    try:
        database.compact()
    except DatabaseError as error:
        return f"its text may still be in the unused space of {database.path.name}: {error}"
    return None


def _erase_by_key(connection: sqlite3.Connection, keys: Iterable[RunKey], spared: Sequence[str] = ()) -> None:
    """From every table that names runs, so that none is overlooked when the format gains one."""
    tables = connection.execute(
        "select tables.name from sqlite_master as tables, pragma_table_info(tables.name) as columns"
        " where tables.type = 'table' and columns.name in ('format', 'scope', 'run')"
        " group by tables.name having count(*) = 3"
    ).fetchall()
    for (table,) in tables:
        if table not in spared:
            connection.executemany(f'delete from "{table}" where {remembered.OF_RUN}', [key.columns for key in keys])


def _erase_from_copy(copy: Path, keys: Iterable[RunKey]) -> None:
    try:
        with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
            _erase_by_key(connection, keys)
            connection.execute("vacuum")
    except sqlite3.Error as error:
        raise DatabaseError(f"its copy {copy.name} cannot be cleared of the run ({error}): delete that copy") from error


def _digest(key: RunKey, gate_id: str, request: object) -> str:
    scope = "" if os.path.isabs(key.scope) else key.scope  # a link gives a folder a second name
    return hashlib.sha256(json.dumps([key.format, scope, key.id, gate_id, request]).encode()).hexdigest()


def _digest_of_decision(decision: sqlite3.Row) -> str:
    """History format 1 stored no digest of a request, and knew it by its words."""
    request = json.loads(decision["request"])["own"] if decision["request"] else decision["what"]
    return _digest(RunKey(decision["format"], decision["scope"], decision["run"]), decision["gate"], request)


def forgotten_claims(database: Database) -> set[str]:
    """Returns the digests of the open claims of forgotten runs. Raises DatabaseError."""
    return {digest for (digest,) in database.select("select digest from forgotten_claims")}


def revive_claims(database: Database, forgotten: set[str], summary: Summary, gate: GateSummary | None) -> bool:
    """Turns any forgotten claims on this gate, or with None on the run, back into decisions. Returns whether it did.

    Raises DatabaseError.
    """
    gate_id, what = (gate.id, gate.what) if gate else ("", "the run")
    keys, requests = (summary.key, former_key(summary.key)), (what, gate.request.own) if gate else (what,)
    digests = json.dumps(list(forgotten & {_digest(key, gate_id, request) for key in keys for request in requests}))
    if digests == "[]":
        return False
    with database.writing() as connection:
        connection.execute(
            f"insert into decisions (format, scope, run, gate, title, what, command, {_CLAIM})"
            f" select ?, ?, ?, ?, ?, ?, ?, {_CLAIM} from forgotten_claims where digest {_IN}",
            (
                *summary.key.columns,
                gate_id,
                mask(summary.title),
                mask(what),
                json.dumps({"argv": [], "cwd": None}),
                digests,
            ),
        )
        connection.execute(f"delete from forgotten_claims where digest {_IN}", (digests,))
    return True
