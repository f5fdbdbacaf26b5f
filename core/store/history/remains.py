"""Keeps what a present run needs of files that have gone, so that nothing it spent counts twice, or stops counting.

A fork needs to know which replies its origin counted. A conversation that lost a file needs what was spent in that.
"""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any

import msgspec

from ... import formats
from ...domain.run import RunKey
from ...domain.shrinking import unshrunk
from ...domain.summary import Addition, Location, Summary
from ...system.json_parsing import decoded
from . import figures
from .database import DatabaseError
from .real_paths import RealPaths
from .remembered import figures_of, rows_under

_WITH_TOPICS = """select runs.id, run, place, linked_place, topic from topics join runs on runs.id = topics.remembered
    where topics.format = ? and topic in (select value from json_each(?))"""


def _parsed(folded: bytes) -> Any:
    return decoded(unshrunk(folded))


def remains_of(summary: Summary) -> bytes | None:
    """What other runs may need of this one when it has gone. None for a run that nothing can be related to."""
    if not summary.topics or summary.location.folded is None:
        return None
    additions = [_parsed(location.folded) for location in summary.additions if location.folded]
    remains = formats.named(summary.key.format).remains(_parsed(summary.location.folded), additions)
    return zlib.compress(msgspec.json.encode(remains), 1)


def keep_remains(connection: sqlite3.Connection, row_id: int, summary: Summary, remains: bytes) -> bool:
    """Returns whether the run has a topic that it did not have before."""
    connection.execute("update runs set remains = ? where id = ?", (remains, row_id))
    topics = [(summary.key.format, topic, row_id) for topic in summary.topics]
    return connection.executemany("insert or ignore into topics values (?, ?, ?)", topics).rowcount > 0


def relatives_of(
    connection: sqlite3.Connection, runs: Sequence[Summary], real_paths: RealPaths
) -> dict[tuple[int, str], Addition]:
    """The remains of the other runs that these are related to, by their row and the topic. Raises DatabaseError."""
    asking: dict[str, dict[str, set[str]]] = {}  # the ids of the runs, by format and topic
    for summary in runs:
        for topic in summary.related:
            asking.setdefault(summary.key.format, {}).setdefault(topic, set()).add(summary.key.id)
    found = {}
    for format, topics in asking.items():
        for row_id, run_id, real_path, linked, topic in connection.execute(
            _WITH_TOPICS, (format, json.dumps(list(topics)))
        ):
            if topics[topic] != {run_id} and (real_paths.watched_path(real_path) or real_paths.watched_path(linked)):
                location = Location("", 0, folded=_document(connection, row_id))
                found[row_id, topic] = Addition(RunKey.of_topic(format, topic), location, previews=False)
    return found


def _document(connection: sqlite3.Connection, row_id: int) -> bytes:
    try:
        return zlib.decompress(connection.execute("select remains from runs where id = ?", (row_id,)).fetchone()[0])
    except (zlib.error, TypeError) as error:
        raise DatabaseError(f"run {row_id} in it is damaged") from error


def figures_before_loss(
    connection: sqlite3.Connection, runs: Sequence[Summary], real_paths: RealPaths
) -> dict[RunKey, Summary]:
    """What is remembered of those of the runs that once had more files. Raises DatabaseError."""
    found = {}
    for summary in runs:
        for row in rows_under(connection, summary.key):
            # A transcript that is deleted while its agent lives is written again, with only what follows.
            # One that seems to end before its start had its clock set back, and would be begun again at every look.
            is_begun_again = summary.open_ended and row.updated < (summary.started or 0) <= summary.updated
            if (row.parts > summary.parts or is_begun_again) and row.watched_path(real_paths):
                before = figures.unpack(figures_of(connection, row.id), summary.key, summary.path)
                if is_begun_again and before.tokens:
                    before = before.replace(parts=row.parts + summary.parts)
                if before.parts > summary.parts:
                    found[summary.key] = before
                    break
    return found
