"""`runhud dismiss`."""

from typing import Any

import click

from ..core.history.database import DatabaseError
from ..core.session.one_look import OneLook
from .options import make_setup, one_run, sources
from .output import say, warn_of


@click.command("dismiss", short_help="Clear a run that you have dealt with.")
@click.argument("name", metavar="RUN")
@sources
@click.option("--undo", is_flag=True, help="Let it ask for attention again.")
def command(name: str, undo: bool, **where: Any) -> None:
    """End a run's call for attention, until its status, phases, gates or checks change.

    Exits 1 for a run with a live gate, which only a decision clears.

    \b
    Example:
      runhud dismiss dry-110 runs
    """
    setup = make_setup(**where)
    look = OneLook(setup)
    warn_of(look.problems[:5])
    summary = look.runs[one_run(name, look.runs)]
    attention = next((reason for urgent, reason in look.board.urgent if urgent is summary), None)
    is_dismissed = summary.key in look.board.dismissed
    try:
        if undo and is_dismissed:
            setup.dismissals.remove([summary])
            result = "no longer dismissed"
        elif undo:
            result = "not dismissed"
        elif attention == "gate":
            raise click.ClickException(f"{summary.key} has a live gate, which cannot be dismissed: approve or deny it")
        elif attention:
            setup.dismissals.add([(summary, attention)], look.now)
            result = "dismissed"
        else:
            result = "already dismissed" if is_dismissed else "needs no attention"
    except DatabaseError as error:
        raise click.ClickException(f"{setup.database.path}: {error}") from error
    say([[(f"{result}: ", "good"), (summary.title, "")]])
