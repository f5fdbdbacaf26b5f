"""`runhud approve` and `runhud deny`."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import click

from ..core.actions.claims import AlreadyClaimed
from ..core.actions.commands import Action, Refusal
from ..core.actions.dispatch import Dispatcher, Proposal, Sent
from ..core.domain.attention import Pending
from ..core.session.one_look import OneLook
from ..view.gates import request_rows, will_run_rows
from ..view.lines import BLANK
from .options import make_setup, one_run, require_terminal, several, sources
from .output import page, say, warn, warn_of
from .parting import signals_diverted, tell
from .progress import take_a_look
from .prompt import confirmed

_HELP = """{verb} one pending gate, by its whole id. Asks first, unless --yes.

Exits 0 once the decision is sent, and 1 if it was refused or failed.

\b
Example:
  runhud {action} push runs --run nightly-refactor
"""


def _find(look: OneLook, gate_id: str, run: str | None) -> Pending:
    key = None if run is None else one_run(run, look.runs)
    matches = {p.summary.key: p for p in look.board.gates if p.gate.id == gate_id and key in (None, p.summary.key)}
    if not matches:
        warn_of(look.problems[:5])
        raise Refusal(f"no pending gate has the id {gate_id}")
    if len(matches) > 1:
        raise Refusal(f"the gate is ambiguous: {several(gate_id, list(matches))}; name one with --run")
    return next(iter(matches.values()))


def _confirmed(proposal: Proposal, look: OneLook) -> bool:
    canvas = page(look)
    rows = [
        *request_rows(proposal.summary, proposal.run, proposal.gate, canvas),
        BLANK,
        *will_run_rows(proposal.command, canvas),
    ]
    say(row.draw(look.now) for row in rows)
    return confirmed(f"{proposal.action.capitalize()} this gate?")


def _see_through(dispatcher: Dispatcher, proposal: Proposal, again: bool, timeout: float) -> Sent:
    """Until the gate is claimed, a signal ends runhud with nothing run. From then on, runhud waits for the command."""
    waiting = signals_diverted(partial(tell, f"waiting up to {timeout:g} s for a confirmed command to finish"))
    with ExitStack() as stack:
        return dispatcher.decide(proposal, again, claimed=lambda: stack.enter_context(waiting))


def _decide(
    action: Action, gate_id: str, run: str | None, answer: str | None, yes: bool, again: bool, **where: Any
) -> int:
    setup = make_setup(**where)
    if not yes:
        require_terminal(f"{action} asks first, and there is no terminal: add --yes")
    look = take_a_look(setup)
    # The feeds ran a moment ago, to find the gate. They run again only if the user has been asked since.
    look_afresh = partial(look.look_afresh, rerun_feeds=not yes)
    dispatcher = Dispatcher(setup.config, setup.commands, setup.decision_log, setup.clock, look_afresh)
    try:
        proposal = dispatcher.propose(*_find(look, gate_id, run), action, answer)
        if proposal.earlier and not again:
            raise AlreadyClaimed(proposal.earlier)
        if proposal.needs_answer:
            raise Refusal(f"this request needs --answer, with one of: {', '.join(proposal.gate.options)}")
        if not yes and not _confirmed(proposal, look):
            raise Refusal("cancelled")
        sent = _see_through(dispatcher, proposal, again, setup.config.of(proposal.summary.key.format).timeout)
    except Refusal as refusal:
        hint = "; --again sends it once more" if isinstance(refusal, AlreadyClaimed) else ""
        warn(f"nothing was run: {refusal}{hint}" + (f"\n$ {refusal.command.to_paste}" if refusal.command else ""))
        return 1
    if sent.outcome != "sent":
        warn(f"{sent.outcome}: {sent.message}\n$ {proposal.command.to_paste}")
        return 1
    say([[("sent: ", "good"), (proposal.command.line, ""), (f" {sent.message}", "warn")]])
    return 0


def _command(action: Action) -> click.Command:
    @click.command(
        action, help=_HELP.format(verb=action.capitalize(), action=action), short_help=f"{action.capitalize()} a gate."
    )
    @click.argument("gate_id", metavar="GATE")
    @sources
    @click.option("--run", metavar="RUN", help="The run, when several use this gate id.")
    @click.option("--answer", metavar="TEXT", help="The answer, when the request takes one.")
    @click.option("--yes", is_flag=True, help="Do not ask.")
    @click.option("--again", is_flag=True, help="Send even if this gate was decided before.")
    def command(**options: Any) -> int:
        return _decide(action, **options)

    return command


approve, deny = _command("approve"), _command("deny")
