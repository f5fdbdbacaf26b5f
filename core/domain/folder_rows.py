"""Folds each folder of bare executions into one row of the run list."""

from collections.abc import Sequence

from ..numbers import total
from ..text import plural
from .evals.campaigns import folder_campaigns
from .evals.series import RunGroup
from .run import FIND_REGRESSIONS, Phase, Run, RunKey
from .spliced import shared_ending, with_start
from .summarizing import summarize
from .summary import Location, Summary

_LISTED = 200  # executions in a folder's pane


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


def _is_present_execution(run: Summary) -> bool:
    return run.kind == "execution" and not run.is_past


def _executions_in(runs: Sequence[Summary]) -> list[Summary]:
    return [run for run in runs if _is_present_execution(run)]


class FolderRows:
    """The row of each folder that has several executions, and which of those rows the user has unfolded."""

    def __init__(self) -> None:
        self.campaigns: dict[RunKey, RunGroup] = {}
        self.rows: dict[RunKey, Summary] = {}  # each stands for a campaign
        self.unfolded: set[RunKey] = set()
        self._by_folder: dict[str, RunGroup] = {}
        self._executions: list[Summary] = []  # those last grouped
        self._runs: Sequence[Summary] = ()  # those last arranged
        self._arranged: Sequence[Summary] = ()
        self._were_unfolded: set[RunKey] = set()

    def folder_of(self, summary: Summary) -> RunKey | None:
        """The key of the row that an execution is folded into."""
        group = self._by_folder.get(summary.series) if _is_present_execution(summary) else None
        return group.key if group else None

    def arrange(self, runs: Sequence[Summary]) -> Sequence[Summary]:
        """The screen's thread asks for every snapshot, so the old runs at the end are not looked through again."""
        shared = shared_ending(runs, self._runs) if self.unfolded == self._were_unfolded else 0
        self._arranged = self._rearranged(runs, shared)
        self._runs, self._were_unfolded = runs, self.unfolded.copy()
        return self._arranged

    def _rearranged(self, runs: Sequence[Summary], shared: int) -> Sequence[Summary]:
        """The last `shared` runs are the same as last time, and keep their rows unless an execution has changed."""
        if shared:
            new_start, old_start = runs[: len(runs) - shared], self._runs[: len(self._runs) - shared]
            if _executions_in(new_start) == _executions_in(old_start):
                return with_start(self._arranged, self.rows_taken_by(old_start), self._folded(new_start))
        if (executions := _executions_in(runs)) != self._executions:
            self._group(executions)
        return self._folded(runs)

    def _folded(self, runs: Sequence[Summary]) -> Sequence[Summary]:
        """A folder's row takes the place of its first execution, and the others follow it if it is unfolded."""
        if not self.campaigns:
            return runs
        rows: list[Summary] = []
        for run in runs:
            if run.kind != "execution" or (key := self.folder_of(run)) is None:
                rows.append(run)
            elif run.key == (members := self.campaigns[key].members)[0].key:
                rows += [self.rows[key], *(members if key in self.unfolded else ())]
        return rows

    def _group(self, executions: list[Summary]) -> None:
        folders = folder_campaigns(executions)
        found = {folder: group for folder, group in folders.items() if len(group.members) > 1}
        self.rows = {group.key: self._row(folder, group) for folder, group in found.items()}
        self.campaigns = {group.key: group for group in found.values()}
        self._executions, self._by_folder = executions, found

    def rows_taken_by(self, first_runs: Sequence[Summary]) -> int:
        """How many rows the first of the runs that were last arranged take."""
        return len(self._folded(first_runs))

    def _row(self, folder: str, campaign: RunGroup) -> Summary:
        if self.campaigns.get(campaign.key) == campaign:
            return self.rows[campaign.key]
        return summarize(folder_run(campaign, listed=0), Location(folder, int(campaign.at * 1e9)))
