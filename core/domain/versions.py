"""Orders the versions of one run: within a file, and then between files.

A format's own rank comes first. Within a file, position breaks a tie; the file's time never does, since every append
moves it for all the lines at once. Between files, the newer file breaks a tie.
"""

from collections.abc import Sequence

from .run import Rank
from .summary import Absence, GateSummary, Summary


def is_outranked(following: Rank, earlier: Rank) -> bool:
    """Whether a version loses to one that comes before it in the same file."""
    return bool(following) and following < earlier


def _absence(version: Summary) -> Absence:
    return Absence(version.rank, version.source.position, version.source.element, version.content, version.number)


def fold(best: Summary, following: Summary) -> Summary:
    """Picks between a file's best version so far and the next one in that file.

    Each gate of the result remembers the last version that did not ask it, which tells a request that was asked anew.
    """
    if is_outranked(following.rank, best.rank):
        absence = _absence(following)

        def noted(gate: GateSummary) -> GateSummary:
            superseded = gate.absence and gate.absence > absence
            return gate if superseded or following.asks(gate.id, gate.request) else gate._replace(absence=absence)

        return best._replace(gates=tuple(map(noted, best.gates)))
    if not following.gates:
        return following._replace(number=best.number + 1)
    absence, inherited = _absence(best), {(gate.id, gate.request): gate.absence for gate in best.gates}
    gates = tuple(gate._replace(absence=inherited.get((gate.id, gate.request), absence)) for gate in following.gates)
    return following._replace(number=best.number + 1, gates=gates)


def pick_winner(versions: Sequence[Summary]) -> Summary:
    """Picks among each file's best version. The others stay with the winner, as its `losers`."""
    if len(versions) == 1:
        return versions[0]
    *losers, winner = sorted(versions, key=lambda version: (version.order, version.source.path))
    return winner._replace(losers=tuple(losers))


def rival(summary: Summary, gate: GateSummary) -> Summary | None:
    """Another file's version that asks something else under this gate's id, unless a later one dropped that request."""
    dropped = gate.absence and summary.order_of(gate.absence)
    for loser in reversed(summary.losers):
        theirs = loser.gate(gate.id)
        if theirs is None or (dropped and loser.order < dropped):
            return None
        if not theirs.request.matches(gate.request):
            return loser
        if theirs.absence:
            dropped = max(dropped or (), loser.order_of(theirs.absence))
    return None
