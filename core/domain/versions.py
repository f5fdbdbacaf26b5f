"""Orders the versions of one run: within a file, and then between files.

A format's own rank comes first. Within a file, position breaks a tie; the file's time never does, since every append
moves it for all the lines at once. Between files, the version that was written later breaks a tie. A touch or a copy
moves a file's time too, so a version keeps the time that it had when runhud first saw it.

Some formats rank `by_date` alone, and their producer's clock may have been wrong. In their logs, position comes first.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cache

from ..text import cut
from .run import Rank
from .status import ENDED
from .summary import Absence, GateSummary, Location, Summary

FirstWritten = Mapping[int, int]  # when each version of a run was written, in nanoseconds, by its `version_id`

_DATED_EARLIER = "is not shown, because its line is dated before an earlier line that does not ask it"
_CLOCK_STEP = 2  # seconds. A coarse file system dates a file up to this much too early
_LARGEST_CLOCK_ERROR = 86_400  # seconds. A file that is older still has had its time reset, as some builds do


def _undoes(following: Summary, best: Summary) -> bool:
    """Whether a version would bring back a gate, or take back an ending for anything but a failure."""
    if following.gate_summaries and not best.gate_summaries:
        return True
    is_failure = following.status in ENDED and following.status != "completed"
    return best.status in ENDED and not is_failure


def _is_outranked(following: Summary, best: Summary, by_date: bool) -> bool:
    """Whether a version loses to one that comes before it in the same file."""
    if not following.rank or following.rank >= best.rank:
        return False
    if by_date and following.location.position != best.location.position:  # an array may be in any order
        return _undoes(following, best)  # it was written late, or the clock was set back: either must be safe
    return True


def _with_hidden_gate_named(best: Summary, hidden: Summary) -> Summary:
    note = f"the gate “{cut(hidden.gate_summaries[0].what, 80)}” {_DATED_EARLIER}"
    return best.replace(skipped=(*(text for text in best.skipped if not text.endswith(_DATED_EARLIER)), note))


def _absence(version: Summary) -> Absence:
    return Absence(version.rank, version.location.position, version.location.element, version.content, version.number)


def fold(best: Summary, following: Summary, by_date: bool) -> Summary:
    """Picks between a file's best version so far and the next one in that file.

    Each gate of the result remembers the last version that did not ask it, which tells a request that was asked anew.
    """
    if _is_outranked(following, best, by_date):
        is_later_line = following.location.position != best.location.position
        if by_date and is_later_line and following.gate_summaries and not best.gate_summaries:
            return _with_hidden_gate_named(best, following)
        absence = _absence(following)

        def noted(gate: GateSummary) -> GateSummary:
            superseded = gate.absence and gate.absence > absence
            return gate if superseded or following.asks(gate.id, gate.request) else gate._replace(absence=absence)

        return best.replace(gate_summaries=tuple(map(noted, best.gate_summaries)))
    if not following.gate_summaries:
        return following.replace(number=best.number + 1)
    absence, inherited = _absence(best), {(gate.id, gate.request): gate.absence for gate in best.gate_summaries}
    gates = tuple(
        gate._replace(absence=inherited.get((gate.id, gate.request), absence)) for gate in following.gate_summaries
    )
    return following.replace(number=best.number + 1, gate_summaries=gates)


def _files_by_version(versions: Sequence[Summary]) -> dict[int, list[Location]]:
    files: dict[int, list[Location]] = {}
    for version in versions:
        files.setdefault(version.version_id, []).append(version.location)
    return files


def first_written(versions: Sequence[Summary], remembered: FirstWritten) -> dict[int, int]:
    """Returns when each of these versions was first written: as remembered, or else when its oldest file was."""
    times = {}
    for id, files in _files_by_version(versions).items():
        written = [file.mtime_ns for file in files]
        times[id] = min(remembered.get(id, min(written)), max(written))
    return times


def is_dated_ahead(version: Summary, written_ns: int) -> bool:
    """Whether its date is later than its file, which shows that its producer's clock was fast."""
    return _CLOCK_STEP < version.updated - written_ns / 1e9 < _LARGEST_CLOCK_ERROR


def _folders_of(files: Sequence[Location]) -> set[str]:
    return {os.path.dirname(file.path) for file in files}


def _are_in_copied_folders(files: Sequence[Location], winning_folders: set[str]) -> bool:
    """Whether a version is in one file, or else once in each of several folders that all hold the winner too."""
    folders = _folders_of(files)
    return len(files) == 1 or (len(folders) == len(files) and folders <= winning_folders)


def pick_winner(versions: Sequence[Summary], remembered: FirstWritten, by_date: bool = False) -> Summary:
    """Picks among each file's best version. The others stay with the winner, as its `losers`."""
    times, files = first_written(versions, remembered), _files_by_version(versions)

    def rank_of(version: Summary) -> Rank:
        written = times[version.version_id]
        if not version.rank or (by_date and is_dated_ahead(version, written)):
            return (written / 1e9,)
        return version.rank

    def place(version: Summary) -> tuple[Rank, int, Rank, str]:
        return rank_of(version), times[version.version_id], version.order, version.location.path

    *losers, winner = sorted(versions, key=place)
    winning_folders = _folders_of(files[winner.version_id])

    @cache
    def is_copied(version_id: int) -> bool:
        return _are_in_copied_folders(files[version_id], winning_folders)

    def may_be_later(loser: Summary) -> bool:
        """Going back to an earlier state, a producer that gives no dates writes what looks like a copy."""
        if not loser.dated_by_file or (loser.rank and loser.rank < winner.rank):
            return False
        is_newer = loser.location.mtime_ns > times[winner.version_id]
        return is_newer and not is_copied(loser.version_id)

    marked = (loser.replace(may_be_later=True) if may_be_later(loser) else loser for loser in losers)
    return winner.replace(losers=tuple(marked))


def repetition(summary: Summary) -> Summary | None:
    """A version that was taken for a copy, although if it is none the run has dropped a gate, or has not succeeded."""
    for loser in reversed(summary.losers):
        if loser.may_be_later:
            drops_a_gate = any(not loser.asks(gate.id, gate.request) for gate in summary.gate_summaries)
            if drops_a_gate or (summary.status == "completed" and loser.status in set(ENDED) - {"completed"}):
                return loser
    return None


def rival(summary: Summary, gate: GateSummary) -> Summary | None:
    """Another file's version that asks something else under this gate's id, unless a later one dropped that request."""
    for loser in summary.losers:  # one that was taken for a copy may be the latest after all
        if loser.order > summary.order and loser.gate(gate.id) and not loser.asks(gate.id, gate.request):
            return loser
    dropped = summary.order_of(gate.absence) if gate.absence else None
    for loser in reversed(summary.losers):
        theirs = loser.gate(gate.id)
        if theirs is None or (dropped and loser.order < dropped):
            return None
        if not theirs.request.matches(gate.request):
            return loser
        if theirs.absence:
            dropped = max(dropped or (), loser.order_of(theirs.absence))
    return None
