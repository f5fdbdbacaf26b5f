"""Dismisses the selected run, or undoes that."""

from collections.abc import Sequence
from functools import partial

from textual.widget import Widget

from ..core.domain.summary import Summary
from ..core.history.database import DatabaseError
from ..core.session.live import Session
from ..core.text import short_path
from .bindings import key_map_of
from .jobs import Job, tell


def can_dismiss(session: Session, runs: Sequence[Summary]) -> bool:
    """Whether any of the runs needs attention or has been dismissed."""
    dismissed = session.monitor.snapshot.board.dismissed
    return any(run.key in dismissed or session.attention_of(run) not in (None, "gate") for run in runs)


def toggle_dismissal(owner: Widget, job: Job, session: Session, title: str, runs: Sequence[Summary]) -> None:
    """`runs` are those of one row, as it is shown: a run that has changed since is not dismissed."""
    reasons = [(run, reason) for run in runs if (reason := session.attention_of(run)) and reason != "gate"]
    dismissals = session.setup.dismissals
    write = partial(dismissals.add, reasons, session.clock()) if reasons else partial(dismissals.remove, runs)

    def store() -> DatabaseError | None:
        try:
            write()
            dismissals.read()
        except DatabaseError as error:
            return error
        session.monitor.rank_again()
        return None

    def report(error: DatabaseError | None) -> None:
        owner.app.clear_notifications()
        if error:
            tell(owner, f"{short_path(str(dismissals.database.path))}: {error}", "Nothing was changed", trouble=True)
        elif reasons:
            tell(owner, title[:200], f"Dismissed ({key_map_of(owner).key_of('dismiss')} undoes that)")

    job.ask(None, store, report)
