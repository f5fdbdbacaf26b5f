"""Finds what a run can be compared with, on disk and in history, and reads both sides. Keep it off the UI loop."""

from collections.abc import Sequence
from typing import NamedTuple

from ..domain.evals.campaigns import folder_campaigns
from ..domain.evals.comparison import Comparison, compare
from ..domain.evals.dry_runs import simulations
from ..domain.evals.results import Results, results_of
from ..domain.evals.series import RunGroup, lineage, newest_first
from ..domain.evals.unread_files import UnreadFile, mark_unread
from ..domain.run import Kind, Run
from ..domain.status import VERDICTS
from ..store.snapshot import Snapshot
from ..store.store import Store
from ..system.files import UnreadableError
from ..text import first_few, short_path


class Compared(NamedTuple):
    run: RunGroup
    base: RunGroup
    comparison: Comparison


def groups_of_kind(kind: Kind, snapshot: Snapshot, unread: Sequence[UnreadFile]) -> list[RunGroup]:
    """All that can be compared with one another, newest first, with the past runs in the snapshot."""
    summaries = snapshot.comparable
    folders = folder_campaigns(summaries).values() if kind == "campaign" else ()
    groups = [*folders, *(RunGroup.of(summary) for summary in summaries if summary.kind == kind)]
    return mark_unread(newest_first(groups), unread)


def earlier_in_series(group: RunGroup, among: Sequence[RunGroup]) -> list[RunGroup]:
    """Newest first, so the first is its default base. Dry runs and plain runs with no verdict are passed over."""
    if group.kind == "run":
        return [other for other in lineage(group, among)[1:] if other.members[0].status in VERDICTS]
    if group.kind != "dry-run":
        return lineage(group, among)[1:]
    for simulation in simulations(other.members[0] for other in among):
        keys = [summary.key for summary in simulation.dry_runs]
        if group.key in keys:
            older = simulation.dry_runs[keys.index(group.key) + 1 :]
            return [RunGroup.of(summary) for summary in older if summary.status in VERDICTS]
    return []


def read_runs(group: RunGroup, store: Store) -> tuple[list[Run], str | None]:
    """The runs that can be read, and what is wrong with those that cannot."""
    runs, load = [], store.loader()
    troubles = [f"{short_path(lack.path)} cannot be read: {lack.message}" for lack in group.lacks]
    for member in group.members:
        try:
            loaded = load(member)
            if loaded.document is None:
                raise UnreadableError("its file is gone, and history kept only its totals")
            runs.append(loaded.run)
        except UnreadableError as error:
            troubles.append(f"{member.where} cannot be read: {error}")
    return runs, "; ".join(first_few(list(dict.fromkeys(troubles)))) or None


def read_results(group: RunGroup, store: Store) -> Results:
    """Raises UnreadableError, naming the file: a verdict on part of a campaign could hide a regression."""
    runs, trouble = read_runs(group, store)
    if trouble:
        raise UnreadableError(trouble)
    return results_of(runs, group.prices)


def read_and_compare(run: RunGroup, base: RunGroup, store: Store) -> Compared:
    """Raises UnreadableError."""
    return Compared(run, base, compare(read_results(base, store), read_results(run, store)))
