"""Groups dry runs into simulations, and says whether each is fit to publish and since when it has not been."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from ..text import path_text
from .run import VERDICTS, RunKey
from .summary import Summary

Verdict = Literal["fit", "outdated", "failed", "broke", "pending", "unknown"]

_NUMBERING = re.compile(r"([-_. ]v)?[-_. ]?\d[-_.:\dTZ]*$")  # as in refunds-v7 and refunds_2026-01-15
_VERDICTS: dict[str, Verdict] = {
    "completed": "fit",
    "failed": "failed",
    "error": "broke",
    "queued": "pending",
    "running": "pending",
}


def is_outdated(dry_run: Summary) -> bool:
    return any(flag.voids_success for flag in dry_run.flags)


class Breakage(NamedTuple):
    first_failed: Summary
    last_passed: Summary | None


class Simulation(NamedTuple):
    name: str
    dry_runs: Sequence[Summary]  # newest first

    @property
    def key(self) -> RunKey:
        """Its first dry run's, which later ones do not change."""
        return self.dry_runs[-1].key

    @property
    def verdict(self) -> Verdict:
        """Its newest dry run's. A change of the spec voids a pass, and hides no failure."""
        verdict = _VERDICTS.get(self.dry_runs[0].status, "unknown")
        return "outdated" if verdict == "fit" and is_outdated(self.dry_runs[0]) else verdict

    @property
    def breakage(self) -> Breakage | None:
        """Where its present run of failures began. Dry runs with no verdict are passed over."""
        judged = [summary for summary in self.dry_runs if summary.status in VERDICTS]
        failures = list(takewhile(lambda summary: summary.status == "failed", judged))
        return Breakage(failures[-1], next(iter(judged[len(failures) :]), None)) if failures else None

    def before(self, dry_run: Summary) -> Summary | None:
        """The previous dry run that reached a verdict: one that broke or never ended has nothing to compare."""
        older = self.dry_runs[self.dry_runs.index(dry_run) + 1 :]
        return next((summary for summary in older if summary.status in VERDICTS), None)


def _linked_milestones(dry_runs: Sequence[Summary]) -> dict[str, str]:
    """Labels each `cases`. Those with a milestone in common, directly or through others, get the same label."""
    leaders: dict[str, str] = {}

    def leader(milestone: str) -> str:
        while leaders.setdefault(milestone, milestone) != milestone:
            leaders[milestone] = leaders[leaders[milestone]]  # shortens the way for the next search
            milestone = leaders[milestone]
        return milestone

    sets = {summary.cases: summary.cases.split() for summary in dry_runs if summary.cases}
    for first, *others in sets.values():
        for other in others:
            leaders[leader(other)] = leader(first)
    return {cases: leader(milestones[0]) for cases, milestones in sets.items()}


def _parted(dry_runs: Sequence[Summary]) -> list[list[Summary]]:
    """One folder's dry runs as simulations. Both the argument and each result are newest first."""
    labels = _linked_milestones(dry_runs)
    played = [summary for summary in dry_runs if summary.cases]
    newest = labels[played[0].cases] if played else ""
    last_in_file = {summary.source.path: labels[summary.cases] for summary in played}  # at first, the file's oldest
    groups: dict[str, list[Summary]] = {}
    for summary in reversed(dry_runs):
        if summary.cases:
            last_in_file[summary.source.path] = labels[summary.cases]
        groups.setdefault(last_in_file.get(summary.source.path, newest), []).append(summary)
    return [group[::-1] for group in groups.values()]


def _possible_names(dry_runs: Sequence[Summary]) -> tuple[str, str, str]:
    """The shortest first: what its files' names share, its newest file's name, and that with its first id."""
    played = [summary for summary in dry_runs if summary.cases]  # the others only joined it
    stems = list(dict.fromkeys(os.path.splitext(os.path.basename(summary.source.path))[0] for summary in played))
    unnumbered = {_NUMBERING.sub("", stem) for stem in stems}
    shared = unnumbered.pop() if len(stems) > 1 and len(unnumbered) == 1 else ""
    return shared or stems[0], stems[0], f"{stems[0]} ({dry_runs[-1].key.id})"


def _in_folder(folder: str, dry_runs: Sequence[Summary]) -> Iterator[Simulation]:
    groups, folder_name = _parted(dry_runs), os.path.basename(folder) or folder
    if len(groups) == 1:
        yield Simulation(path_text(folder_name), groups[0])
        return
    choices = list(map(_possible_names, groups))
    uses = Counter(name for names in choices for name in set(names))
    for group, names in zip(groups, choices, strict=True):
        name = next((name for name in names if uses[name] == 1), names[-1])
        yield Simulation(path_text(f"{folder_name}/{name}"), group)


def simulations(summaries: Iterable[Summary]) -> list[Simulation]:
    """Those that are failing come first, and then the one with the newest dry run."""
    folders: dict[str, list[Summary]] = {}
    dry_runs = (summary for summary in summaries if summary.kind == "dry-run")
    for summary in sorted(dry_runs, key=lambda summary: (summary.updated, summary.order), reverse=True):
        folders.setdefault(summary.series, []).append(summary)
    found = [simulation for folder, members in folders.items() for simulation in _in_folder(folder, members)]
    return sorted(found, key=lambda simulation: (simulation.breakage is None, -simulation.dry_runs[0].updated))
