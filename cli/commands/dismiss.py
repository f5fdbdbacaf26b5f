"""`runhud dismiss`."""

from typing import Any

import click

from ...core.gates.commands import Refusal
from ..options import make_setup, sources
from ..output.printing import say
from ..output.progress import read_named_run


@click.command("dismiss", short_help="Mark a run as dealt with")
@click.argument("name", metavar="RUN")
@sources
@click.option("--undo", is_flag=True, help="Let it ask for attention again.")
def command(name: str, undo: bool, **where: Any) -> None:
    """Mark a run as dealt with. It stops asking for attention until its status, phases, gates or checks change.

    Exits 1 if the run waits at a gate: approve or deny that instead.

    \b
    Example:
      runhud dismiss dry-110 runs
    """
    session, summary = read_named_run(make_setup(**where), name)
    attention = next((reason for urgent, reason in session.snapshot.board.urgent if urgent is summary), None)
    is_dismissed = summary.key in session.snapshot.board.dismissed
    try:
        if undo and is_dismissed:
            session.dispatcher.undismiss([summary])
            result = "no longer dismissed"
        elif undo:
            result = "not dismissed"
        elif attention == "gate":
            raise click.ClickException(f"{summary.key} is waiting at a gate: approve or deny that instead")
        elif attention:
            session.dispatcher.dismiss([(summary, attention)])
            result = "dismissed"
        else:
            result = "already dismissed" if is_dismissed else "needs no attention"
    except Refusal as error:
        raise click.ClickException(str(error)) from error
    say([[(f"{result}: ", "good"), (summary.title, "")]])
