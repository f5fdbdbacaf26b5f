"""The two sides of a comparison, and the order in which runs follow one another."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .run import VERDICTS, Kind, RunKey, Score, Status
from .spending import Cost
from .summary import Summary


class RunGroup(NamedTuple):
    """One run, or several that count as one, as a folder of bare executions does."""

    key: RunKey
    title: str
    at: float
    members: Sequence[Summary]

    @classmethod
    def of(cls, summary: Summary) -> "RunGroup":
        return cls(summary.key, summary.title, summary.launch.at if summary.launch else summary.updated, (summary,))

    @property
    def prices(self) -> list[Cost]:
        return [member.price for member in self.members]

    @property
    def is_folder(self) -> bool:
        return self.members[0].kind == "execution"

    @property
    def kind(self) -> Kind:
        """Only groups of one kind can be compared."""
        return "campaign" if self.is_folder else self.members[0].kind

    @property
    def score(self) -> Score:
        """Of its executions."""
        passed, failed = map(sum, zip(*(member.executions for member in self.members), strict=True))
        return Score(passed, passed + failed)

    @property
    def unfinished(self) -> Status | None:
        """The status of a run in it that reached no verdict, so that its score may be of only some of its cases."""
        unfinished = [member for member in self.members if member.status not in VERDICTS]
        return unfinished[0].status if unfinished and not self.is_folder else None

    @property
    def candidates(self) -> set[str]:
        """Those of a launch."""
        return {member.launch.candidate for member in self.members if member.launch}

    @property
    def cases(self) -> set[str]:
        return {case for member in self.members for case in member.cases.split()}


def newest_first(groups: Iterable[RunGroup]) -> list[RunGroup]:
    return sorted(groups, key=lambda group: (group.at, group.key), reverse=True)


def same_series(one: RunGroup, other: RunGroup) -> bool:
    """Whether two campaigns or plain runs are repeats of one thing. `dry_runs.simulations` decides it for dry runs."""
    ours, theirs = one.members[0], other.members[0]
    if (ours.key.format, ours.kind) != (theirs.key.format, theirs.kind):
        return False
    if one.is_folder:
        are_siblings = one.key.scope == other.key.scope
        return are_siblings and not one.cases.isdisjoint(other.cases)
    if ours.launch and one.candidates.isdisjoint(other.candidates):
        return False
    if ours.series:
        return ours.series == theirs.series
    return (ours.project, ours.title) == (theirs.project, theirs.title)


def lineage(group: RunGroup, among: Iterable[RunGroup]) -> list[RunGroup]:
    """The group, then the earlier ones of its series, newest first."""
    earlier = (other for other in among if (other.at, other.key) < (group.at, group.key))
    # An eval that stopped short would hide a regression in any case that it did not reach.
    whole = (other for other in earlier if not any(member.stopped_short for member in other.members))
    return [group, *newest_first(other for other in whole if same_series(group, other))]
