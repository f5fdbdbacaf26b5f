"""`runhud approve` and `runhud deny`."""

from typing import Any, get_args

import click

from ...core.domain.attention import Pending
from ...core.domain.gate import Scope
from ...core.gates.commands import Action, Refusal
from ...core.gates.proposal import Proposal
from ...core.session.session import Session
from ..options import one_run, several, sources
from ..output.printing import warn_of
from ..sending import confirm_and_send, require_whole_key

_HELP = """{verb} a request that waits for you. GATE is its id, which `runhud gates` lists. It shows the request and
asks first, unless you pass --yes.

Exits 0 once the decision is sent, and 1 if it was refused or failed.

\b
Example:
  runhud {action} push runs --run nightly-refactor
"""


def _find(session: Session, gate_id: str, run: str | None) -> Pending:
    key = None if run is None else one_run(run, session.snapshot.runs)
    matches = {
        p.summary.key: p for p in session.snapshot.board.gates if p.gate.id == gate_id and key in (None, p.summary.key)
    }
    if not matches:
        warn_of(session.snapshot.problems[:5])
        raise Refusal(f"no waiting gate has the id {gate_id}; `runhud gates` lists them")
    if len(matches) > 1:
        raise Refusal(f"the gate is ambiguous: {several(gate_id, list(matches))}; name one with --run")
    (pending,) = matches.values()
    require_whole_key(session.snapshot, run, pending.summary.key, "--run ")
    return pending


def _decide(
    action: Action, gate_id: str, run: str | None, answer: str | None, reason: str | None, **options: Any
) -> int:
    scope = options.pop("always", None)

    def propose(session: Session) -> Proposal:
        proposal = session.dispatcher.propose(*_find(session, gate_id, run), action, answer, reason)
        if proposal.gate and proposal.needs_answer and (options["again"] or not proposal.earlier):
            raise Refusal(f"this request needs --answer, with one of: {', '.join(proposal.gate.options)}")
        return session.dispatcher.for_always(proposal, scope) if scope else proposal

    return confirm_and_send(action, propose, **options)


def _command(action: Action) -> click.Command:
    @click.command(
        action,
        help=_HELP.format(verb=action.capitalize(), action=action),
        short_help=f"{action.capitalize()} a request",
    )
    @click.argument("gate_id", metavar="GATE")
    @sources
    @click.option("--run", metavar="RUN", help="The run that asks, if several have a gate with this id.")
    @click.option("--answer", metavar="TEXT", help="Your answer, if the request offers a choice.")
    @click.option("--reason", metavar="TEXT", help="Say why. History keeps it, and the run gets it if it can.")
    @click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
    @click.option("--again", is_flag=True, help="Send even if this gate was decided before.")
    def command(**options: Any) -> int:
        return _decide(action, **options)

    return command


_always = click.option(
    "--always",
    metavar=f"[{'|'.join(get_args(Scope))}]",
    help="Also allow it from now on. `runhud gates` says what each choice would allow.",
)
approve, deny = _always(_command("approve")), _command("deny")
