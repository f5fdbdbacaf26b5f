"""Works out which unreadable files may hold a run of a series, so that no verdict passes over one in silence."""

import math
import os
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ..damage import Damage
from ..status import VERDICTS
from ..summary import Summary
from .file_names import words_in
from .series import RunGroup, series_of


class UnreadFile(NamedTuple):
    damage: Damage
    formats: frozenset[str]  # those that its start looks like; empty if nothing tells


def _lies_near(damage: Damage, summary: Summary) -> bool:
    """Whether it is where another run of this one's series would be kept."""
    folder, name = os.path.split(damage.problem.path)
    own_folder, own_name = os.path.split(summary.location.path)
    if damage.mtime_ns == math.inf:  # it is a folder that cannot be entered, and may hold any name
        folder, name = damage.problem.path, own_name
    if folder == own_folder or summary.kind == "dry-run":
        return folder == own_folder
    is_sibling = os.path.dirname(folder) == os.path.dirname(own_folder)
    return is_sibling and (summary.kind == "execution" or words_in(name) == words_in(own_name))


class Suspects:
    """The unreadable files, and what the readable runs tell about them."""

    def __init__(self, files: Sequence[UnreadFile], runs: Sequence[Summary]) -> None:
        self._files = files
        self._by_id: dict[str, list[Summary]] = {}
        self._names: set[Hashable] = set()
        mentioned = {mention.id for file in files for mention in file.damage.mentioned}
        folders = {os.path.dirname(file.damage.problem.path) for file in files}
        for run in runs:
            if run.key.id in mentioned:
                self._by_id.setdefault(run.key.id, []).append(run)
            if (folder := os.path.dirname(run.location.path)) in folders:
                self._names.add((folder, words_in(run.location.path)))

    def of(self, series: Sequence[Summary]) -> list[Damage]:
        """Those that may hold a further run of the series, or the verdict of one that seems to have none."""
        return [file.damage for file in self._files if self._may_belong(file, series)]

    def _may_belong(self, file: UnreadFile, series: Sequence[Summary]) -> bool:
        damage, first = file.damage, series[0]
        if damage.host != first.key.host or (file.formats and first.key.format not in file.formats):
            return False
        named = [run for mention in damage.mentioned if mention.whole for run in self._by_id.get(mention.id, ())]
        if named and first.kind != "execution":
            return any(run in series and run.status not in VERDICTS for run in named)
        if first.kind != "execution" and self._is_named_like_others(damage.problem.path, series):
            return False
        if file.formats and first.kind == "campaign":  # only its contents name an eval's series, wherever it is kept
            return True
        return any(_lies_near(damage, run) for run in series)

    def _is_named_like_others(self, path: str, series: Sequence[Summary]) -> bool:
        """As the log of another task is, in a folder that several share."""
        words = words_in(path)
        if not words or (os.path.dirname(path), words) not in self._names:
            return False
        return all(words != words_in(run.location.path) for run in series)


def _launches_beside(path: str, logs: Sequence[tuple[str, int]]) -> set[int]:
    """Logs' names start with their time, so a lost log's launch is that of the name before or after its own.

    `logs` has each readable log's path with its launch's number, sorted.
    """
    position = bisect_left(logs, (path, 0))
    beside = logs[max(position - 1, 0) : position + 1]
    return {launch for other, launch in beside if os.path.dirname(other) == os.path.dirname(path)}


def _marked(series: Sequence[RunGroup], suspects: Suspects) -> list[RunGroup]:
    found = suspects.of([member for group in series for member in group.members])
    if not found:
        return list(series)
    logs = sorted((member.location.path, number) for number, group in enumerate(series) for member in group.members)

    def is_part_of(number: int, group: RunGroup, path: str) -> bool:
        if group.is_folder:
            return os.path.dirname(path) == group.members[0].series
        return group.is_launch and number in _launches_beside(path, logs)

    return [
        group._replace(
            lacks=tuple(one.problem for one in found if is_part_of(number, group, one.problem.path)),
            unread_in_series=tuple(found),
        )
        for number, group in enumerate(series)
    ]


def mark_unread(groups: Sequence[RunGroup], files: Sequence[UnreadFile]) -> list[RunGroup]:
    """Gives back the groups in their order, each with the unreadable files that may be its own or its series'."""
    if not files:
        return list(groups)
    suspects = Suspects(files, [member for group in groups for member in group.members])
    by_series: dict[Hashable, list[RunGroup]] = {}
    for group in groups:
        by_series.setdefault(series_of(group), []).append(group)
    marked = {group.key: group for series in by_series.values() for group in _marked(series, suspects)}
    return [marked[group.key] for group in groups]
