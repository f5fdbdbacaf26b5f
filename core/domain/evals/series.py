"""The two sides of a comparison, and the order in which runs follow one another."""

from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..checks import Score
from ..cost import Cost
from ..damage import Damage
from ..run import Kind, RunKey
from ..status import VERDICTS, Status
from ..summary import Problem, Summary


def may_be_later(damage: Damage, time: float) -> bool:
    """By when its file was written, and by the times in what is left of its text."""
    return min(damage.dated, damage.mtime_ns / 1e9) >= time


class RunGroup(NamedTuple):
    """One run, or several that count as one, as a folder of bare executions does."""

    key: RunKey
    title: str
    at: float
    members: Sequence[Summary]
    # `unread_files.mark_unread` fills these in.
    lacks: Sequence[Problem] = ()  # unreadable files that may hold more of its members
    unread_in_series: Sequence[Damage] = ()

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
    def is_launch(self) -> bool:
        """Whether it stands for all the runs of a launch, and not for one of them."""
        return self.members[0].launch is not None and self.key != self.members[0].key

    def unread_since(self, base: "RunGroup") -> Problem | None:
        """An unreadable file that may hold a run of its series that is later than this base."""
        return next((one.problem for one in self.unread_in_series if may_be_later(one, base.at)), None)

    @property
    def kind(self) -> Kind:
        """Only groups of one kind can be compared."""
        return "campaign" if self.is_folder else self.members[0].kind

    @property
    def score(self) -> Score:
        """Of its executions."""
        return Score(*map(sum, zip(*(member.execution_counts for member in self.members), strict=True)))

    @property
    def unfinished(self) -> Status | None:
        """The status of a run in it that reached no verdict, so that its score may be of only some of its cases."""
        if self.lacks:
            return "unknown"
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
    by_key = sorted(groups, key=attrgetter("key"), reverse=True)  # two passes need no tuple for each of very many runs
    return sorted(by_key, key=attrgetter("at"), reverse=True)


def series_of(group: RunGroup) -> Hashable:
    """What the groups of one series share. A folder's dry runs, and sibling folders, may still part into several."""
    first = group.members[0]
    if group.is_folder:
        return first.key.format, first.kind, group.key.scope, group.key.host
    return first.key.format, first.kind, first.series or (first.project, first.title)


def same_series(one: RunGroup, other: RunGroup) -> bool:
    """Whether two campaigns or plain runs are repeats of one thing. `dry_runs.simulations` decides it for dry runs."""
    if series_of(one) != series_of(other):
        return False
    if one.is_folder:
        return not one.cases.isdisjoint(other.cases)
    return not one.members[0].launch or not one.candidates.isdisjoint(other.candidates)


def lineage(group: RunGroup, among: Iterable[RunGroup]) -> list[RunGroup]:
    """The group, then the earlier ones of its series, newest first."""
    earlier = (other for other in among if (other.at, other.key) < (group.at, group.key))
    # An eval that stopped short would hide a regression in any case that it did not reach.
    whole = (other for other in earlier if not any(member.stopped_short for member in other.members))
    return [group, *newest_first(other for other in whole if same_series(group, other))]
