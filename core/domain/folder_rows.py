"""Folds each folder of bare executions into one row of the run list."""

from collections.abc import Sequence

from ..numbers import total
from ..text import plural
from .evals.campaigns import folder_campaigns
from .evals.series import RunGroup
from .run import FIND_REGRESSIONS, Phase, Run, RunKey
from .summarizing import summarize
from .summary import Location, Summary

_LISTED = 200  # executions in a folder's pane
_BLOCK = 500  # runs that are compared at a time


def folder_run(campaign: RunGroup, listed: int = _LISTED) -> Run:
    """Describes a folder as a run, from its members' summaries alone."""
    members, score = campaign.members, campaign.score
    failed, unscored = score.scored - score.passed, len(members) - score.scored
    causes = []
    if failed:
        causes.append(f"{failed:,} of {plural(score.scored, 'scored execution')} failed")
    if unscored:
        causes.append(f"{unscored:,} not scored")
    failures_first = sorted(members, key=lambda member: (member.status != "failed", member.title)) if listed else ()
    return Run(
        key=campaign.key,
        title=campaign.title,
        status="failed" if failed else "completed" if score.passed else "error",
        stage=str(score._replace(unscored=unscored)) if score.scored else "unscored",
        kind="campaign",
        updated=campaign.at,
        project=members[0].project,
        tokens=total(member.tokens for member in members),
        cost=total(member.cost for member in members),
        why="; ".join(causes) or None,
        next=FIND_REGRESSIONS if failed else None,
        phases=[Phase(member.title, member.status) for member in failures_first[:listed]],
        details={"executions": len(members)},
    )


def _is_present_execution(summary: Summary) -> bool:
    return summary.kind == "execution" and not summary.is_past


def _shared_ending(one: Sequence[Summary], other: Sequence[Summary]) -> int:
    """How many of their last runs are the same, in whole blocks."""
    shared = 0
    for length in range(_BLOCK, min(len(one), len(other)) + 1, _BLOCK):
        if one[-length : len(one) - shared] != other[-length : len(other) - shared]:
            break
        shared = length
    return shared


class FolderRows:
    """The row of each folder that has several executions, and which of those rows the user has unfolded."""

    def __init__(self) -> None:
        self.campaigns: dict[RunKey, RunGroup] = {}
        self.rows: dict[RunKey, Summary] = {}  # each stands for a campaign
        self.unfolded: set[RunKey] = set()
        self._by_folder: dict[str, RunGroup] = {}
        self._executions: list[Summary] = []  # those last grouped
        self._runs: Sequence[Summary] = ()  # those last arranged
        self._indexes: list[int] = []  # of the executions among them

    def folder_of(self, summary: Summary) -> RunKey | None:
        """The key of the row that an execution is folded into."""
        group = self._by_folder.get(summary.series) if _is_present_execution(summary) else None
        return group.key if group else None

    def arrange(self, runs: Sequence[Summary]) -> Sequence[Summary]:
        """A folder's row takes the place of its first execution, and the others follow it if it is unfolded."""
        indexes = self._indexes = self._indexes_of_executions(runs)
        self._runs = runs
        if (executions := [runs[index] for index in indexes]) != self._executions:
            self._group(executions)
        if not (found := self._by_folder):
            return runs
        arranged: list[Summary] = []
        start = 0
        for index in indexes:
            if group := found.get(runs[index].series):
                arranged += runs[start:index]
                start = index + 1
                if runs[index].key == group.members[0].key:
                    arranged += [self.rows[group.key], *(group.members if group.key in self.unfolded else ())]
        arranged += runs[start:]
        return arranged

    def _group(self, executions: list[Summary]) -> None:
        folders = folder_campaigns(executions)
        found = {folder: group for folder, group in folders.items() if len(group.members) > 1}
        self.rows = {group.key: self._row(folder, group) for folder, group in found.items()}
        self.campaigns = {group.key: group for group in found.values()}
        self._executions, self._by_folder = executions, found

    def _indexes_of_executions(self, runs: Sequence[Summary]) -> list[int]:
        """The screen's thread asks for every snapshot, so the old runs at the end are not looked through again."""
        new = len(runs) - _shared_ending(runs, self._runs)
        shift = len(runs) - len(self._runs)
        indexes = [index for index in range(new) if _is_present_execution(runs[index])]
        return indexes + [index + shift for index in self._indexes if index + shift >= new]

    def rows_taken_by(self, first_runs: Sequence[Summary]) -> int:
        """How many rows the first of the runs that were last arranged take."""

        def rows(summary: Summary) -> int:
            if (key := self.folder_of(summary)) is None:
                return 1
            members = self.campaigns[key].members
            if summary.key != members[0].key:  # the first one's row stands for them all
                return 0
            return 1 + len(members) if key in self.unfolded else 1

        return sum(map(rows, first_runs)) if self.campaigns else len(first_runs)

    def _row(self, folder: str, campaign: RunGroup) -> Summary:
        if self.campaigns.get(campaign.key) == campaign:
            return self.rows[campaign.key]
        return summarize(folder_run(campaign, listed=0), Location(folder, int(campaign.at * 1e9)))
