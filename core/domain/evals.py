"""Gathers runs into eval campaigns, and pivots a campaign's executions by case and candidate."""

import os
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..numbers import bounded, total
from ..text import path_text, short_path
from .run import Execution, RunKey
from .series import RunGroup, newest_first
from .summary import Summary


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
        key = RunKey(members[0].key.format, path_text(parent), path_text(name or folder))
        at = max(member.updated for member in members)
        found[folder] = RunGroup(key, path_text(title) or short_path(folder), at, members)
    return found


def campaigns(summaries: Sequence[Summary]) -> list[RunGroup]:
    """Each report, and each folder of bare executions, newest first."""
    reports = (RunGroup.of(summary) for summary in summaries if summary.kind == "campaign")
    return newest_first([*reports, *folder_campaigns(summaries).values()])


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

    def select(self, case: str | None, candidate: str | None) -> Sequence[Execution]:
        """None stands for every case, or every candidate."""
        if case is None:
            return self.executions if candidate is None else self.by_candidate.get(candidate, ())
        return self.by_case.get(case, ()) if candidate is None else self.cells.get((case, candidate), ())

    def effort(self, candidate: str) -> Effort:
        scored = [execution for execution in self.by_candidate[candidate] if execution.passed is not None]
        costs, tokens = [e.cost for e in scored], [e.tokens for e in scored]
        durations = [execution.duration for execution in scored if execution.duration is not None]
        median = bounded(statistics.median(durations)) if durations else None
        return Effort(total(costs), total(tokens), median, (None in costs, None in tokens))
