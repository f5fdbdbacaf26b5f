"""From a key press to an outcome: confirm, then decide off the UI loop, then say what happened."""

from textual.widget import Widget

from ..core.commands import Action, Refusal
from ..core.decisions import Proposal, Sent
from ..core.session import Session
from ..core.standing import Pending
from .dialogs.confirm import ConfirmDialog
from .errand import send_off, tell


def ask_to_decide(owner: Widget, session: Session, pending: Pending, action: Action) -> None:
    if session.progress_of(pending.summary, pending.gate.id) == "sending":
        tell(owner, "A decision on this gate is still under way.")
        return

    def confirmed(proposal: Proposal | None) -> None:
        if proposal:
            send_off(owner, lambda: _decide(session, proposal), lambda result: _report(owner, proposal, result))

    owner.app.push_screen(ConfirmDialog(session, pending, action), confirmed)


def _decide(session: Session, proposal: Proposal) -> Sent | Refusal:
    try:
        return session.decide(proposal, again=proposal.earlier is not None)
    except Refusal as refusal:
        return refusal


def _report(owner: Widget, proposal: Proposal, result: Sent | Refusal) -> None:
    action = proposal.action.capitalize()
    owner.app.clear_notifications()  # a gate keeps its own outcome, and a stack of old ones would hide the inbox
    if isinstance(result, Refusal):
        by_hand = f"\n$ {result.command.to_paste}" if result.command else ""
        tell(owner, f"{result}{by_hand}", "Nothing was run", trouble=True)
    elif result.outcome == "sent":
        tell(
            owner,
            f"{proposal.gate.what[:200]}\n{result.message}".strip(),
            f"{action} sent",
            trouble=bool(result.message),
        )
    else:
        tell(
            owner, f"{result.message[:500]}\n$ {proposal.command.to_paste}", f"{action} {result.outcome}", trouble=True
        )
