"""Finds what a run can be compared with, on disk and in history, and reads both sides. Keep it off the UI loop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..domain.comparison import Comparison, compare
from ..domain.dry_runs import simulations
from ..domain.evals import folder_campaigns
from ..domain.results import Results, results_of
from ..domain.run import VERDICTS, Kind, Run, RunKey
from ..domain.series import RunGroup, lineage, newest_first
from ..domain.summary import Summary
from ..history.past_runs import PastRuns
from ..ingest.loading import Loader
from ..system.files import UnreadableError
from ..text import short_path


class Compared(NamedTuple):
    run: RunGroup
    base: RunGroup
    comparison: Comparison


def groups_of_kind(kind: Kind, on_disk: Mapping[RunKey, Summary], past_runs: PastRuns) -> list[RunGroup]:
    """All that can be compared with one another, newest first, with those that are only in history."""
    summaries = [*on_disk.values(), *past_runs.departed(kind, on_disk)]
    folders = folder_campaigns(summaries).values() if kind == "campaign" else ()
    return newest_first([*folders, *(RunGroup.of(summary) for summary in summaries if summary.kind == kind)])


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


def read_runs(group: RunGroup, past_runs: PastRuns) -> tuple[list[Run], str | None]:
    """The runs that can be read, and what is wrong with the first that cannot."""
    runs, trouble, loader = [], None, Loader()
    for member in group.members:
        try:
            runs.append(past_runs.load(member, loader).run)
        except UnreadableError as error:
            trouble = trouble or f"{short_path(member.source.path)}: {error}"
    return runs, trouble


def read_results(group: RunGroup, past_runs: PastRuns) -> Results:
    """Raises UnreadableError, naming the file: a verdict on part of a campaign could hide a regression."""
    runs, trouble = read_runs(group, past_runs)
    if trouble:
        raise UnreadableError(trouble)
    return results_of(runs, group.prices)


def read_and_compare(run: RunGroup, base: RunGroup, past_runs: PastRuns) -> Compared:
    """Raises UnreadableError."""
    return Compared(run, base, compare(read_results(base, past_runs), read_results(run, past_runs)))
