"""Gathers runs into eval campaigns, and pivots a campaign's executions by case and candidate."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...numbers import bounded, total
from ...text import path_text, short_path
from ..checks import Check, Execution, score
from ..run import Agent, Phase, Run, RunKey
from ..status import Status
from ..summary import Summary
from .results import grade_of
from .series import RunGroup, newest_first


def folder_campaigns(summaries: Iterable[Summary]) -> dict[str, RunGroup]:
    """The campaign of each folder that has bare executions, by its path. The folder's name is its id."""
    folders: dict[str, list[Summary]] = {}
    for summary in summaries:
        if summary.kind == "execution":
            folders.setdefault(summary.series, []).append(summary)
    namesakes = Counter(map(os.path.basename, folders))
    found = {}
    for folder, members in folders.items():
        parent, name = os.path.split(folder)
        title = name if namesakes[name] == 1 else os.path.join(os.path.basename(parent), name)
        first = members[0].key
        key = first._replace(scope=path_text(parent.removeprefix(f"{first.host}:")), id=path_text(name or folder))
        at = max(member.updated for member in members)
        found[folder] = RunGroup(key, path_text(title) or short_path(folder), at, members)
    return found


def campaigns(summaries: Sequence[Summary]) -> list[RunGroup]:
    """Everything that has a matrix, newest first. The runs of one launch count as one, as a folder's executions do."""
    alone: list[RunGroup] = []
    launches: dict[RunKey, list[tuple[float, Summary]]] = {}
    for summary in summaries:
        if summary.launch:
            first = (summary.losers[0].launch if summary.losers else None) or summary.launch  # a retry stays in it
            launches.setdefault(summary.key._replace(scope=summary.series, id=first.id), []).append((first.at, summary))
        elif summary.has_matrix:
            alone.append(RunGroup.of(summary))
    launched = (
        RunGroup(key, key.scope, min(at for at, _ in members), [summary for _, summary in members])
        for key, members in launches.items()
    )
    return newest_first([*alone, *launched, *folder_campaigns(summaries).values()])


def case_phases(executions: Sequence[Execution]) -> list[Phase]:
    """For the Runs tab: a phase for each case, failures first, with an agent for each of its executions."""
    cases: dict[str, list[Execution]] = {}
    for execution in executions:
        cases.setdefault(execution.case, []).append(execution)
    phases = []
    for case, tries in cases.items():
        statuses = {one.status for one in tries}
        status: Status = "failed" if "failed" in statuses else "error" if "error" in statuses else tries[0].status
        agents = [
            Agent(e.candidate, e.status, e.model, _remark(e), e.tokens, None, e.duration, e.details) for e in tries
        ]
        phases.append(Phase(case, status, agents=agents, summary=_outcome(tries)))
    return sorted(phases, key=lambda phase: phase.status != "failed")


def case_checks(executions: Sequence[Execution]) -> list[Check]:
    """For a producer whose unit of passing is the execution: each one as a check."""
    has_several = len({execution.candidate for execution in executions}) > 1
    return [
        Check(one.case, one.passed, _remark(one), one.candidate if has_several else "", one.duration)
        for one in executions
    ]


def _remark(execution: Execution) -> str | None:
    return execution.why or _graded([execution])


def _graded(executions: Sequence[Execution]) -> str | None:
    grade = grade_of(executions)
    return f"score {grade}" if grade else None


def _outcome(executions: Sequence[Execution]) -> str:
    passes = score(executions)
    return str(passes) if passes.scored else _graded(executions) or "unscored"


class Effort(NamedTuple):
    """What a candidate's scored executions took."""

    cost: float | None
    tokens: float | None
    median_duration: float | None
    partial: tuple[bool, bool]  # some executions did not say their cost; their tokens


def _in_order(case: str) -> tuple[int, str]:
    """Cases that are numbers go by their value."""
    return len(case) if case.isdecimal() else 0, case


def is_one_cell(executions: Sequence[Execution]) -> bool:
    return bool(executions) and all(execution.cell == executions[0].cell for execution in executions)


class Matrix:
    def __init__(self, executions: Sequence[Execution], metrics: Mapping[str, Mapping[str, str]] | None = None) -> None:
        self.executions = executions
        self.metrics = metrics or {}  # the producer's own, by candidate
        self.cells: dict[tuple[str, str], list[Execution]] = {}
        self.by_case: dict[str, list[Execution]] = {}
        self.by_candidate: dict[str, list[Execution]] = {candidate: [] for candidate in self.metrics}
        for execution in sorted(executions, key=lambda execution: (_in_order(execution.case), execution.candidate)):
            self.cells.setdefault((execution.case, execution.candidate), []).append(execution)
            self.by_case.setdefault(execution.case, []).append(execution)
            self.by_candidate.setdefault(execution.candidate, []).append(execution)
        self.candidates = sorted(self.by_candidate)

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Matrix":
        executions = [execution for run in runs for execution in run.matrix_executions]
        return cls(executions, {run.launch.candidate: run.metrics for run in runs if run.launch})

    def select(self, case: str | None, candidate: str | None) -> Sequence[Execution]:
        """None stands for every case, or every candidate."""
        if case is None:
            return self.executions if candidate is None else self.by_candidate.get(candidate, ())
        return self.by_case.get(case, ()) if candidate is None else self.cells.get((case, candidate), ())

    def effort(self, candidate: str) -> Effort:
        import statistics  # late: it takes 5 ms, and the dashboard's first row needs this module

        scored = [execution for execution in self.by_candidate[candidate] if execution.was_assessed]
        costs, tokens = [e.cost for e in scored], [e.tokens for e in scored]
        durations = [execution.duration for execution in scored if execution.duration is not None]
        median = bounded(statistics.median(durations)) if durations else None
        return Effort(total(costs), total(tokens), median, (None in costs, None in tokens))
