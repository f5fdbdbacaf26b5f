"""Eval campaigns: pivot executions by case and candidate, and compare one campaign with another."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..numbers import bounded, total
from ..text import short_path
from .run import Execution, tally
from .summary import Summary


class Score(NamedTuple):
    passed: int
    scored: int
    unscored: int = 0

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None

    def __str__(self) -> str:
        return f"{self.passed}/{self.scored}"


def score(executions: Sequence[Execution]) -> Score:
    passed, failed = tally(executions)
    return Score(passed, passed + failed, len(executions) - passed - failed)


class Campaign(NamedTuple):
    """A report, or a folder of bare executions."""

    id: str
    title: str
    bundle: str | None
    at: float
    members: Sequence[Summary]

    @property
    def score(self) -> Score:
        passed, failed = (sum(member.executions[side] for member in self.members) for side in (0, 1))
        return Score(passed, passed + failed)


def campaigns(summaries: Iterable[Summary]) -> list[Campaign]:
    """Newest first."""
    found, folders = [], dict[str, list[Summary]]()
    for summary in summaries:
        if summary.kind == "campaign":
            found.append(Campaign(str(summary.key), summary.title, summary.series, summary.updated, [summary]))
        elif summary.kind == "execution":
            folders.setdefault(summary.series, []).append(summary)
    for folder, members in folders.items():
        found.append(Campaign(folder, short_path(folder), None, max(member.updated for member in members), members))
    return sorted(found, key=lambda campaign: (-campaign.at, campaign.id))


def lineage(campaign: Campaign, among: Sequence[Campaign]) -> list[Campaign]:
    """The campaigns of its bundle up to this one, newest first. Only those are comparable unless the user says so."""
    earlier = [other for other in among if other.bundle == campaign.bundle and other.at < campaign.at]
    return [campaign, *(earlier if campaign.bundle is not None else ())]


class Effort(NamedTuple):
    """What a candidate's scored executions took."""

    cost: float | None
    tokens: float | None
    median_duration: float | None
    partial: tuple[bool, bool]  # some executions did not say their cost; their tokens


class Matrix:
    def __init__(self, executions: Sequence[Execution]) -> None:
        self.executions = executions
        self.cells: dict[tuple[str, str], list[Execution]] = {}
        self.by_case: dict[str, list[Execution]] = {}
        self.by_candidate: dict[str, list[Execution]] = {}
        for execution in sorted(executions, key=lambda execution: (execution.case, execution.candidate)):
            self.cells.setdefault((execution.case, execution.candidate), []).append(execution)
            self.by_case.setdefault(execution.case, []).append(execution)
            self.by_candidate.setdefault(execution.candidate, []).append(execution)
        self.candidates = sorted(self.by_candidate)

    def effort(self, candidate: str) -> Effort:
        scored = [execution for execution in self.by_candidate[candidate] if execution.passed is not None]
        costs, tokens = [e.cost for e in scored], [e.tokens for e in scored]
        durations = [execution.duration for execution in scored if execution.duration is not None]
        median = bounded(statistics.median(durations)) if durations else None
        return Effort(total(costs), total(tokens), median, (None in costs, None in tokens))


class Shift(NamedTuple):
    case: str
    candidate: str
    before: Score
    after: Score
    checks: Sequence[str]  # newly failing, or for a fix, no longer failing

    @property
    def gain(self) -> float:
        return (self.after.rate or 0) - (self.before.rate or 0)


def _failing(executions: Sequence[Execution]) -> set[str]:
    checks = (check for execution in executions for check in (*execution.checks, *execution.dimensions))
    return {f"{check.group}/{check.name}" for check in checks if check.passed is False}


def compare(before: Matrix, after: Matrix) -> list[Shift] | None:
    """Regressions, the worst first, and then fixes. None if no cell was scored on both sides."""
    shifts = []
    for cell, executions in after.cells.items():
        earlier = before.cells.get(cell, [])
        was, now = score(earlier), score(executions)
        if was.rate is not None and now.rate is not None:
            worse, better = (executions, earlier) if now.rate < was.rate else (earlier, executions)
            shifts.append(Shift(*cell, was, now, sorted(_failing(worse) - _failing(better))))
    moved = sorted((shift for shift in shifts if shift.gain), key=lambda shift: (shift.gain > 0, -abs(shift.gain)))
    return moved if shifts else None
