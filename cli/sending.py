"""Takes a decision, or an action on a run, from the shell to its producer: shows it, asks, sends it and says so."""

import shlex
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from ..core.domain.outcomes import sending_words
from ..core.domain.run import RunKey
from ..core.gates.claims import AlreadyClaimed
from ..core.gates.commands import Refusal
from ..core.gates.delivery import Sent
from ..core.gates.proposal import Proposal
from ..core.session.session import Session
from ..core.store.snapshot import Snapshot
from ..view.gates.confirmations import proposal_rows, subject_rows, why_undelivered
from ..view.text.lines import BLANK
from .options import make_setup, require_terminal
from .output.printing import page, say, warn, warn_of
from .output.progress import read_runs
from .output.prompt import confirmed
from .output.status_line import status_line
from .shutdown import signals_diverted, tell


def ask_to_confirm(proposal: Proposal, session: Session) -> bool:
    canvas = page(session, proposal.summary)
    subject = "gate" if proposal.gate else "run"
    rows = [*subject_rows(proposal, canvas), BLANK, *proposal_rows(proposal, canvas)]
    say(row.draw(canvas.now) for row in rows)
    return confirmed(f"{proposal.action.capitalize()} this {subject}?")


def _see_through(session: Session, proposal: Proposal, again: bool, was_asked: bool) -> Sent:
    """Until it is claimed, a signal ends runhud with nothing run. From then on, runhud waits for the command."""
    timeout = session.setup.config.of(proposal.summary.key.format).timeout
    waiting = signals_diverted(partial(tell, f"waiting up to {timeout:g} s for a confirmed command to finish"))
    with status_line.doing("sending"), ExitStack() as stack:
        # The feeds ran a moment ago, to find the run. They run again only if the user has been asked since.
        return session.dispatcher.decide(
            proposal, again, ask_again=was_asked, claimed=lambda: stack.enter_context(waiting)
        )


def confirm_and_send(verb: str, propose: Callable[[Session], Proposal], yes: bool, again: bool, **where: Any) -> int:
    """Returns the exit code. `propose` may raise Refusal."""
    setup = make_setup(**where)
    if not yes:
        require_terminal(f"{verb} asks first, and there is no terminal: add --yes")
    session = read_runs(setup)
    try:
        proposal = propose(session)
        if proposal.earlier and not again:
            raise AlreadyClaimed(proposal.earlier)
        if not yes and not ask_to_confirm(proposal, session):
            raise Refusal("cancelled")
        sent = _see_through(session, proposal, again, was_asked=not yes)
    except Refusal as refusal:
        hint = "; --again sends it once more" if isinstance(refusal, AlreadyClaimed) else ""
        warn(f"nothing was run: {refusal}{hint}" + (f"\n$ {refusal.command.to_print}" if refusal.command else ""))
        return 1
    if sent.outcome != "sent":
        warn(f"{sending_words(proposal.action, sent.outcome)}: {sent.message}\n$ {proposal.command.to_print}")
        return 1
    say([[("sent: ", "good"), (proposal.command.line, ""), (f" {sent.message}", "warn")]])
    if proposal.reason and not proposal.delivers_reason:
        warn(f"the reason was recorded but not delivered: {why_undelivered(proposal)}")
    return 0


def require_whole_key(snapshot: Snapshot, name: str | None, key: RunKey, flag: str = "") -> None:
    """Raises Refusal if a host has not answered, since it may have a run that the name would fit as well."""
    if (silent := snapshot.silent_hosts) and name != str(key):
        warn_of(problem for problem in snapshot.problems if problem.path.removeprefix("host ") in silent)
        whole = flag + shlex.quote(str(key))
        raise Refusal(f"there is no answer from {', '.join(silent)}, so name the run by its whole key: {whole}")
