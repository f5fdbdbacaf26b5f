"""From a key press to an outcome: confirm, then decide off the UI loop, then say what happened."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, TypeVar, cast

from textual.widget import Widget

from ..core.actions.claims import AlreadyClaimed
from ..core.actions.commands import Action, Command, Refusal
from ..core.actions.dispatch import CHANGED, ActionProposal, Proposal, Sent, objection
from ..core.domain.attention import Pending
from ..core.session.live import Session
from ..core.text import first_few
from ..view.confirmations import (
    left_rows,
    marked_request_rows,
    proposal_rows,
    refusal_rows,
    refused_rows,
    together_rows,
    will_run_rows,
)
from ..view.gates import request_rows
from ..view.lines import Canvas, Line, Row
from .dialogs.confirm import ConfirmDialog, SummingUp
from .jobs import run_in_background, tell

if TYPE_CHECKING:
    from .acting import ActionRequest
    from .app import RunhudApp

R = TypeVar("R", "GateRequest", "ActionRequest")


@dataclass(frozen=True)
class GateRequest:
    """A decision on one gate, as a confirmation shows it. Once read, it has a proposal, a refusal or both."""

    session: Session
    pending: Pending
    action: Action
    proposal: Proposal | None = None
    refusal: Refusal | None = None

    @property
    def what(self) -> str:
        return self.pending.gate.what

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
        return source.command if source and source.command and source.command.argv else None

    def read(self) -> Self:
        try:
            return replace(self, proposal=self._propose())
        except Refusal as refusal:
            return replace(self, refusal=refusal)

    def _propose(self) -> Proposal:
        return self.session.dispatcher.propose(*self.pending, self.action)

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
        return refusal_rows(self.what, self.refusal, canvas) if self.refusal else ()

    def effect_rows(self, canvas: Canvas) -> Iterable[Row]:
        if self.proposal and self.refusal:
            return refused_rows(self.refusal, canvas)
        if self.proposal:
            return proposal_rows(self.proposal, canvas)
        return will_run_rows(self.command, canvas) if self.command else ()


class MarkedGateRequest(GateRequest):
    """One of several gates in a confirmation. If it needs more than a yes, it is left, and the others go on."""

    def _propose(self) -> Proposal:
        summary, marked = self.pending
        if self.session.progress_of(summary, marked.id) == "sending":
            raise Refusal("a decision on it is still under way")
        proposal = super()._propose()
        if not marked.request.matches(proposal.pending.request):
            raise Refusal(CHANGED)
        if proposal.earlier:
            raise AlreadyClaimed(proposal.earlier)
        if proposal.needs_answer:
            raise Refusal("it needs a choice, so decide it by itself")
        return proposal

    def asked_rows(self, canvas: Canvas) -> Iterable[Row]:
        return marked_request_rows(self.proposal, canvas) if self.proposal else super().asked_rows(canvas)

    def effect_rows(self, canvas: Canvas) -> Iterable[Row]:
        return left_rows(self.what, self.refusal, canvas) if self.refusal else ()


def _sum_up(requests: Sequence[GateRequest], canvas: Canvas) -> Iterable[Row]:
    ready = [request.proposal for request in requests if request.proposal and request.is_ready]
    return together_rows(ready, len(requests), canvas)


def ask_to_decide(
    owner: Widget, session: Session, gates: Sequence[Pending], action: Action, then: Callable[[], None] = lambda: None
) -> None:
    """Opens one confirmation for the gates. Once that is confirmed, it calls `then`, and sends each by itself."""
    if not owner.screen.is_active:  # a double click asks twice
        return
    these = "this gate" if len(gates) == 1 else f"these {len(gates):,} gates"
    runs = ", ".join(dict.fromkeys(pending.summary.title for pending in gates))
    verb = action.replace("_", " ")
    title: Line = [(f"{verb.capitalize()} {these}?", "bold"), (f" · {runs[:80]}", "")]
    if len(gates) > 1:
        marked: list[GateRequest] = [MarkedGateRequest(session, pending, action) for pending in gates]
        confirm(owner, session, verb, title, marked, then, _sum_up)
    elif session.progress_of(gates[0].summary, gates[0].gate.id) == "sending":
        tell(owner, "A decision on this gate is still under way.")
    else:
        confirm(owner, session, verb, title, [GateRequest(session, gates[0], action)], then)


def confirm(
    owner: Widget,
    session: Session,
    verb: str,
    title: Line,
    requests: Sequence[R],
    then: Callable[[], None] = lambda: None,
    summing_up: SummingUp[R] = lambda *_: (),
) -> None:
    """Asks, and then sends those of the requests that are ready."""

    def confirmed(shown: Sequence[R] | None) -> None:
        if not shown:
            return
        then()
        results: dict[int, Sent | Refusal] = {
            index: request.refusal for index, request in enumerate(shown) if request.refusal
        }
        report = partial(_report_together, owner, verb, [request.what for request in shown], results)
        for index, request in enumerate(shown):
            if request.proposal and request.is_ready:
                done = partial(report, index) if shown[1:] else partial(_report, owner, request.what, request.proposal)
                run_in_background(owner, partial(_decide, session, request.proposal), done)

    app = cast("RunhudApp", owner.app)
    app.push_screen(ConfirmDialog(session, app.keyboard, verb, title, requests, summing_up), confirmed)


def _report_together(
    owner: Widget, verb: str, names: Sequence[str], results: dict[int, Sent | Refusal], index: int, last: Sent | Refusal
) -> None:
    """Adds one gate's result. With the last of them, one toast names each gate that was not sent."""
    results[index] = last
    if len(results) < len(names):
        return
    unsent = [
        f"{names[number][:60]}: {result if isinstance(result, Refusal) else f'{result.outcome}, {result.message}'}"
        for number, result in sorted(results.items())
        if isinstance(result, Refusal) or result.outcome != "sent"
    ]
    title = f"{verb.capitalize()} sent for {len(names) - len(unsent):,} of {len(names):,} gates"
    owner.app.clear_notifications()
    tell(
        owner,
        "\n".join(line[:160] for line in first_few(unsent, 5)) or "None was skipped.",
        title,
        trouble=bool(unsent),
    )


def _decide(session: Session, proposal: Proposal | ActionProposal) -> Sent | Refusal:
    try:
        return session.decide(proposal, again=proposal.earlier is not None)
    except Refusal as refusal:
        return refusal


def _report(owner: Widget, what: str, proposal: Proposal | ActionProposal, result: Sent | Refusal) -> None:
    action = proposal.action.replace("_", " ").capitalize()
    owner.app.clear_notifications()  # a gate keeps its own outcome, and a stack of old ones would hide the inbox
    if isinstance(result, Refusal):
        by_hand = f"\n$ {result.command.to_paste}" if result.command else ""
        tell(owner, f"{result}{by_hand}", "Nothing was run", trouble=True)
    elif result.outcome == "sent":
        tell(
            owner,
            f"{what[:200]}\n{result.message}".strip(),
            f"{action} sent",
            trouble=bool(result.message),
        )
    else:
        by_hand = f"\n$ {proposal.command.to_paste}" if proposal.command.argv else ""
        tell(owner, f"{result.message[:500]}{by_hand}", f"{action} {result.outcome}", trouble=True)
