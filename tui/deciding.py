"""From a key press to an outcome: confirm, then decide off the UI loop, then say what happened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, cast

from textual.widget import Widget

from ..core.actions.commands import Action, Command, Refusal
from ..core.actions.dispatch import Proposal, Sent, objection
from ..core.domain.attention import Pending
from ..core.session.live import Session
from ..view.gates import proposal_rows, refusal_rows, refused_rows, request_rows, will_run_rows
from ..view.lines import Canvas, Line, Row
from .dialogs.confirm import ConfirmDialog
from .jobs import run_in_background, tell

if TYPE_CHECKING:
    from .app import RunhudApp


@dataclass(frozen=True)
class GateRequest:
    """A decision on one gate, as a confirmation shows it. Once read, it has a proposal, a refusal or both."""

    session: Session
    pending: Pending
    action: Action
    proposal: Proposal | None = None
    refusal: Refusal | None = None

    @property
    def is_ready(self) -> bool:
        return self.proposal is not None and not self.refusal and not self.proposal.needs_answer

    @property
    def was_sent(self) -> bool:
        return self.proposal is not None and self.proposal.earlier is not None

    @property
    def takes_reason(self) -> bool:
        return self.proposal is not None

    @property
    def options(self) -> Sequence[str]:
        return self.proposal.gate.options if self.proposal and self.action == "approve" else ()

    @property
    def command(self) -> Command | None:
        source = self.proposal or self.refusal
        return source.command if source else None

    def read(self) -> Self:
        try:
            return replace(self, proposal=self.session.dispatcher.propose(*self.pending, self.action))
        except Refusal as refusal:
            return replace(self, refusal=refusal)

    def answered(self, option: str) -> Self:
        return self._reworded(option, self.proposal.reason) if self.proposal else self

    def with_reason(self, reason: str) -> Self:
        return self._reworded(self.proposal.answer, reason) if self.proposal else self

    def _reworded(self, answer: str | None, reason: str | None) -> Self:
        """Words that cannot be sent leave the request on screen, so that they can be changed."""
        assert self.proposal
        try:
            return replace(self, proposal=self.session.dispatcher.reworded(self.proposal, answer, reason), refusal=None)
        except Refusal as refusal:
            return replace(self, proposal=self.proposal._replace(answer=answer), refusal=refusal)

    def rechecked(self) -> Self:
        summary, gate = self.pending
        current = self.session.monitor.snapshot.runs.get(summary.key)
        if self.proposal and (reason := objection(gate, current and current.gate(gate.id), self.session.clock())):
            return replace(self, proposal=None, refusal=Refusal(reason))
        return self

    def asked_rows(self, canvas: Canvas) -> Iterable[Row]:
        if proposal := self.proposal:
            return request_rows(proposal.summary, proposal.run, proposal.gate, canvas)
        return refusal_rows(self.pending.gate.what, self.refusal, canvas) if self.refusal else ()

    def effect_rows(self, canvas: Canvas) -> Iterable[Row]:
        if self.proposal and self.refusal:
            return refused_rows(self.refusal, canvas)
        if self.proposal:
            return proposal_rows(self.proposal, canvas)
        return will_run_rows(self.command, canvas) if self.command else ()


def ask_to_decide(owner: Widget, session: Session, gates: Sequence[Pending], action: Action) -> None:
    """Opens one confirmation for the gates. Once that is confirmed, each is sent as a decision of its own."""
    if not owner.screen.is_active:  # a double click asks twice
        return
    if any(session.progress_of(summary, gate.id) == "sending" for summary, gate in gates):
        tell(owner, "A decision on this gate is still under way.")
        return

    def confirmed(requests: Sequence[GateRequest] | None) -> None:
        for proposal in (request.proposal for request in requests or () if request.proposal):
            run_in_background(owner, partial(_decide, session, proposal), partial(_report, owner, proposal))

    these = "this gate" if len(gates) == 1 else f"these {len(gates):,} gates"
    runs = ", ".join(dict.fromkeys(pending.summary.title for pending in gates))
    title: Line = [(f"{action.capitalize()} {these}?", "bold"), (f" · {runs[:80]}", "")]
    app, requests = cast("RunhudApp", owner.app), [GateRequest(session, pending, action) for pending in gates]
    app.push_screen(ConfirmDialog(session, app.keyboard, action, title, requests), confirmed)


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
