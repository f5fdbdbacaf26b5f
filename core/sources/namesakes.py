"""Tells when versions that share an id may be different runs. It goes by their summaries, and reads nothing."""

import os

from .. import formats
from ..domain.status import ENDED, UNDER_WAY
from ..domain.summary import Summary
from ..text import count, plural


def namesakes_of(winner: Summary) -> list[Summary]:
    """What other projects' folders last say under its id, where that may be another run with something to tell."""
    last_in_each_project = {version.project: version for version in (*winner.losers, winner)}
    return [
        one for one in last_in_each_project.values() if may_be_another_run(winner, one) and what_it_adds(winner, one)
    ]


def may_be_another_run(winner: Summary, loser: Summary) -> bool:
    """Whether two versions may be runs that only share an id. Within a folder, a later file is a later version."""
    if winner.key.scope or formats.generates_ids(winner.key.format):
        return False
    return os.path.dirname(winner.location.path) != os.path.dirname(loser.location.path)


def _is_a_copy(winner: Summary, loser: Summary) -> bool:
    """A copy may lack some notes, as the one that Paperclip files in a subfolder does. Its own date then tells."""
    if (loser.status, loser.spending, loser.check_counts) != (winner.status, winner.spending, winner.check_counts):
        return False
    has_same_date = not loser.dated_by_file and loser.updated == winner.updated
    return has_same_date or (loser.shape, loser.rank) == (winner.shape, winner.rank)


def what_it_adds(winner: Summary, loser: Summary) -> str | None:
    """What a version would add if it were another run. A copy adds nothing, nor does a run's own earlier state."""
    if loser.status != winner.status and loser.status in (*ENDED, "blocked"):
        return f"it is {loser.status}"
    began_together = winner.started is not None and loser.started == winner.started and loser.status not in ENDED
    if _is_a_copy(winner, loser) or began_together or (winner.asker and loser.asker == winner.asker):
        return None
    if loser.status in UNDER_WAY:
        return f"it is {loser.status}"
    if failed := loser.check_counts[1]:
        return f"it has {plural(failed, 'failed check')}"
    if loser.cost or loser.tokens:
        return f"it has spent {loser.price.text or f'{count(loser.tokens or 0)} tokens'}"
    return None
