"""`runhud do`."""

from typing import Any

import click

from ...core.gates.proposal import Proposal
from ...core.session.run_names import resolve
from ...core.session.session import Session
from ..options import one_run, sources
from ..output.printing import warn_of
from ..sending import confirm_and_send, require_whole_key


@click.command("do", short_help="Stop, pause or retry a run")
@click.argument("action")
@click.argument("name", metavar="RUN")
@sources
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
@click.option("--again", is_flag=True, help="Send even if it was sent before, and the run has not changed since.")
def command(action: str, name: str, **options: Any) -> int:
    """Stop, pause or retry a run. It shows what it will do and asks first, unless you pass --yes.

    ACTION is one of these:

    \b
      stop     End Claude Code or a `runhud exec` command, or ask a loop to end.
      revoke   Take back what `approve --always request` allowed.
      pause, resume, retry, cancel
               Passed to the program that made the run, if it has them.
      NAME     One of your own, from [formats.FORMAT.actions] in the config.

    Exits 0 once the action is sent, and 1 if it was refused or failed.

    \b
    Example:
      runhud do stop nightly-refactor runs
    """

    def propose(session: Session) -> Proposal:
        if not resolve(name, session.snapshot.runs):
            warn_of(session.snapshot.problems[:5])
        key = one_run(name, session.snapshot.runs)
        require_whole_key(session.snapshot, name, key)
        return session.dispatcher.propose_action(session.snapshot.runs[key], action)

    return confirm_and_send("do", propose, **options)
