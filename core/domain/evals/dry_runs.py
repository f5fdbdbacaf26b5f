"""Groups dry runs into simulations, and says whether each is fit to publish and since when it has not been."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from ...text import path_text
from ..run import RunKey
from ..status import VERDICTS
from ..summary import Summary
from .file_names import FileName, stem, unnumbered
from .series import may_be_later
from .unread_files import Suspects, UnreadFile

Verdict = Literal["fit", "outdated", "failed", "broke", "pending", "in doubt", "unknown"]

_NAMES_TRIED = 20  # of each simulation's files, the newest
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
    doubt: str | None = None  # the name of a file that may hold a newer dry run of it, with no pass

    @property
    def key(self) -> RunKey:
        """Its first dry run's, which later ones do not change."""
        return self.dry_runs[-1].key

    @property
    def verdict(self) -> Verdict:
        """Its newest dry run's. A change of the spec voids a pass, and hides no failure."""
        verdict = _VERDICTS.get(self.dry_runs[0].status, "unknown")
        if verdict == "fit" and is_outdated(self.dry_runs[0]):
            return "outdated"
        return "in doubt" if verdict == "fit" and self.doubt else verdict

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


def _named_alike(path: str, names: Mapping[str, Sequence[FileName]]) -> list[str]:
    """The labels of the simulations whose files are named most like this one: several, if its name does not tell."""
    name = FileName(path)
    likeness = {label: max(map(name.likeness, others)) for label, others in names.items()}
    best = max(likeness.values())
    return [label for label in names if likeness[label] == best]


def _parted(dry_runs: Sequence[Summary]) -> list[Simulation]:
    """One folder's dry runs, given newest first, as simulations that have no names yet.

    One with no milestones joins the last simulation in its file, or else the one whose files are named most like it.
    Where that leaves several, it joins the newest, and puts the others in doubt.
    """
    labels = _linked_milestones(dry_runs)
    if len(set(labels.values())) < 2:
        return [Simulation("", dry_runs)]
    played = [summary for summary in dry_runs if summary.cases]
    names: dict[str, list[FileName]] = {}
    for summary in played:
        if len(known := names.setdefault(labels[summary.cases], [])) < _NAMES_TRIED:
            known.append(FileName(summary.location.path))
    last_in_file = {summary.location.path: labels[summary.cases] for summary in played}  # at first, the file's oldest
    groups: dict[str, list[Summary]] = {}
    doubts: dict[str, str] = {}
    for summary in reversed(dry_runs):
        path = summary.location.path
        if summary.cases:
            last_in_file[path] = labels[summary.cases]
        label, *rivals = [last_in_file[path]] if path in last_in_file else _named_alike(path, names)
        groups.setdefault(label, []).append(summary)
        doubts.pop(label, None)
        if summary.status != "completed":
            doubts.update(dict.fromkeys(rivals, _file_name(path)))
    return [Simulation("", group[::-1], doubts.get(label)) for label, group in groups.items()]


def _file_name(path: str) -> str:
    return path_text(os.path.basename(path))


def _possible_names(dry_runs: Sequence[Summary]) -> tuple[str, str, str]:
    """The shortest first: what its files' names share, its newest file's name, and that with its first id."""
    played = [summary for summary in dry_runs if summary.cases]  # the others only joined it
    stems = list(dict.fromkeys(stem(summary.location.path) for summary in played))
    bare_names = set(map(unnumbered, stems))
    shared = bare_names.pop() if len(stems) > 1 and len(bare_names) == 1 else ""
    return shared or stems[0], stems[0], f"{stems[0]} ({dry_runs[-1].key.id})"


def _in_folder(folder: str, dry_runs: Sequence[Summary]) -> Iterator[Simulation]:
    parts, folder_name = _parted(dry_runs), os.path.basename(folder) or folder
    if len(parts) == 1:
        yield parts[0]._replace(name=path_text(folder_name))
        return
    choices = [_possible_names(part.dry_runs) for part in parts]
    uses = Counter(name for names in choices for name in set(names))
    for part, names in zip(parts, choices, strict=True):
        name = next((name for name in names if uses[name] == 1), names[-1])
        yield part._replace(name=path_text(f"{folder_name}/{name}"))


def _with_doubt(simulation: Simulation, suspects: Suspects) -> Simulation:
    for damage in suspects.of(simulation.dry_runs):
        if may_be_later(damage, simulation.dry_runs[0].updated):
            return simulation._replace(doubt=_file_name(damage.problem.path))
    return simulation


def simulations(summaries: Iterable[Summary], unread: Sequence[UnreadFile] = ()) -> list[Simulation]:
    """Those that are failing come first, and then the one with the newest dry run."""
    folders: dict[str, list[Summary]] = {}
    dry_runs = [summary for summary in summaries if summary.kind == "dry-run"]
    for summary in sorted(dry_runs, key=lambda summary: (summary.updated, summary.order), reverse=True):
        folders.setdefault(summary.series, []).append(summary)
    suspects = Suspects(unread, dry_runs)
    found = [_with_doubt(one, suspects) for folder, members in folders.items() for one in _in_folder(folder, members)]
    return sorted(found, key=lambda simulation: (simulation.breakage is None, -simulation.dry_runs[0].updated))
