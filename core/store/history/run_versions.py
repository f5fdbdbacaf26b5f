"""Lists a run's recorded versions a page at a time, since it may have 100,000 and only a few are shown."""

import heapq
import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...domain.run import RunKey
from .database import Database
from .versions import Version

_FIRST_PAGE, _LARGEST_PAGE = 8, 8_192  # versions
_LARGEST_ID = 2**63 - 1
UNDER_KEY = "versions.format = ? and versions.scope = ? and versions.run = ?"
_MAY_END_STATUS = """status in (select value from json_each(?)) and shape is not (
    select shape from versions as later where later.remembered = versions.remembered and later.id > versions.id
    order by later.id limit 1
)"""


class Listed(NamedTuple):
    version: Version
    path: str
    row: int | None  # the id of its remembered run
    scope_today: str | None  # that run's scope, if there is such a run


class Selection(NamedTuple):
    """Some versions: those that an index finds, and that `takes` accepts."""

    condition: str
    values: Sequence[object]
    takes: Callable[[Listed], bool] = lambda _: True

    @classmethod
    def under(cls, key: RunKey, takes: Callable[[Listed], bool] = lambda _: True) -> "Selection":
        return cls(UNDER_KEY, key.columns, takes)

    @classmethod
    def of_row(cls, row_id: int) -> "Selection":
        return cls("remembered = ?", [row_id])


class RunVersions:
    """Nothing is read until it is iterated, which raises DatabaseError."""

    def __init__(self, database: Database, selections: Sequence[Selection]) -> None:
        self._database, self._selections = database, selections

    def __iter__(self) -> Iterator[Version]:
        return self.after(0)

    def after(self, version_id: int) -> Iterator[Version]:
        """The oldest first."""
        return heapq.merge(*(self._read(one, version_id, "> ?", "asc") for one in self._selections))

    def before(self, version_id: int = _LARGEST_ID) -> Iterator[Version]:
        """The newest first."""
        return heapq.merge(*(self._read(one, version_id, "< ?", "desc") for one in self._selections), reverse=True)

    def last(self) -> Version | None:
        return next(self.before(), None)

    def changes_from(self, statuses: Sequence[str]) -> Iterator[tuple[Version, Version]]:
        """Yields each version in one of these statuses that a change followed, with that next one. The newest first."""
        likely = [
            Selection(f"{condition} and {_MAY_END_STATUS}", [*values, json.dumps(statuses)], takes)
            for condition, values, takes in self._selections
        ]
        for version in RunVersions(self._database, likely).before():
            following = next(self.after(version.id), None)
            if following and following.shape != version.shape:
                yield version, following

    def _read(self, selection: Selection, last_id: int, beyond: str, order: str) -> Iterator[Version]:
        condition, values, size = selection.condition, selection.values, _FIRST_PAGE
        query = f"""select versions.id, at, status, shape, spending, path, remembered, runs.scope
            from versions left join runs on runs.id = remembered
            where {condition} and versions.id {beyond} order by versions.id {order} limit ?"""
        while True:
            rows = self._database.select(query, *values, last_id, size)
            for row in rows:
                if selection.takes(listed := Listed(Version(*row[:5]), *row[5:])):
                    yield listed.version
            if len(rows) < size:
                return
            last_id, size = rows[-1][0], min(8 * size, _LARGEST_PAGE)
