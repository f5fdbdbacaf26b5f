"""All that is needed only to read what earlier releases stored.

- History format 1 stored a decision with neither its site nor a digest of its request.
- A run in our own format had no project in its key, so its versions and decisions may be under a *former key*.
"""

import os
from collections.abc import Callable, Container, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ... import formats
from ...domain.decisions import Decision
from ...domain.run import RunKey
from ...domain.summary import RequestDigest, Summary
from ...system import disk
from ..sites import Sites
from .database import DatabaseError
from .run_versions import UNDER_KEY, Listed, RunVersions, Selection
from .versions import History


def former_key(key: RunKey) -> RunKey:
    """The key that a run had before its project entered it. For most runs, that is the key itself."""
    return key._replace(scope="") if key.scope and formats.is_keyed_by_project(key.format) else key


def may_be_former(key: RunKey) -> bool:
    return not key.scope and formats.is_keyed_by_project(key.format)


def ids_of(key: RunKey) -> RunKey:
    """A key without a scope that can change: a run may gain a project, and a link gives a folder a second name."""
    return key._replace(scope="") if os.path.isabs(key.scope) else former_key(key)


def request_of(decision: Decision, summary: Summary) -> RequestDigest:
    """The request that was decided. If none was stored, it is the run's gate with the same id and words."""
    if decision.request:
        return decision.request
    gates = (version.gate(decision.gate) for version in summary.versions)
    return next((gate.request for gate in gates if gate and gate.what == decision.what), RequestDigest(-1))


def _fits_key(decision: Decision, summary: Summary, sites: Sites) -> bool:
    """A decision under a former key fits the run in any project, unless its file is now another run's."""
    key, site = decision.key, decision.site
    if key.scope == summary.key.scope or not formats.is_keyed_by_project(key.format):
        return True
    if key.scope:
        return False
    return site is None or site.file in sites.files_of(summary) or not disk.may_exist(site.file)


def is_about(decision: Decision, summary: Summary, sites: Sites, destination: Callable[[], Sequence[str]]) -> bool:
    """Whether a decision with a run's ids was made on that run. One with no site holds in every project.

    `destination` says where an answer to the run would go now.
    """
    if not _fits_key(decision, summary, sites):
        return False
    site = decision.site
    return site is None or sites.was_watched_from(site, summary) or list(site.destination) == list(destination())


def witnesses(decision: Decision, summary: Summary, sites: Sites) -> Sequence[Summary]:
    """The versions of a run that may settle a decision. With no site, they all may."""
    is_scoped_by_folder = not formats.is_keyed_by_project(decision.key.format)
    if is_scoped_by_folder and not sites.is_same_folder(decision.key, summary.key):
        return ()
    if not _fits_key(decision, summary, sites):
        return ()
    return summary.versions if decision.site is None else sites.versions_seen_from(decision.site, summary)


class NamedRun(NamedTuple):
    keys: Sequence[RunKey]  # under which it may be stored, today's first
    versions: RunVersions


class FormerKeys:
    """Finds a run's recorded versions under both of its keys. Its methods raise DatabaseError."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._key_in_document = lru_cache(10_000)(self._read_key)

    def _read_key(self, version_id: int) -> RunKey | None:
        try:
            return self._history.load(version_id).run.key
        except DatabaseError:
            return None

    def _key_today(self, former: RunKey, version_id: int, scope_today: str | None) -> RunKey | None:
        """A version's remembered run has that key. Only one that has no such run yet must be read."""
        return self._key_in_document(version_id) if scope_today is None else former._replace(scope=scope_today)

    def _keys_today(self, former: RunKey) -> set[RunKey]:
        query = f"""select distinct iif(runs.id is null, versions.id, 0), runs.scope
            from versions left join runs on runs.id = remembered where {UNDER_KEY}"""
        return {
            self._key_today(former, *row) or former for row in self._history.database.select(query, *former.columns)
        }

    def versions(self, key: RunKey, except_rows: Container[int | None] = ()) -> RunVersions:
        """It leaves out those of the remembered runs with these ids."""
        database, former = self._history.database, former_key(key)

        @cache
        def own_paths() -> set[str]:
            query = f"select distinct path from versions where {UNDER_KEY}"
            return {path for (path,) in database.select(query, *key.columns)}

        def was_its_own(listed: Listed) -> bool:
            today = self._key_today(former, listed.version.id, listed.scope_today)
            return listed.row not in except_rows and (today == key or (today == former and listed.path in own_paths()))

        selections = [Selection.under(key, lambda listed: listed.row not in except_rows)]
        if former != key:
            selections.append(Selection.under(former, was_its_own))
        return RunVersions(database, [] if key.host else selections)

    def runs_named(
        self, name: str, stored: set[RunKey], resolve: Callable[[set[RunKey]], list[RunKey]]
    ) -> list[NamedRun]:
        """Finds the recorded runs that a name means. `resolve` picks, from some keys, those that it means."""
        known = set(stored)
        for key in stored:
            if name.endswith(key.id) and may_be_former(key):
                known |= self._keys_today(key)
        keys = resolve(known)
        with_projects = [key for key in known if key != former_key(key) and former_key(key) in keys]
        if len(with_projects) == 1 and set(keys) <= {
            with_projects[0],
            former_key(with_projects[0]),
        }:  # one run, before and after its project
            both = with_projects[0], former_key(with_projects[0])
            return [NamedRun(both, RunVersions(self._history.database, list(map(Selection.under, both))))]
        return [NamedRun((key, former_key(key)), self.versions(key)) for key in keys]
