"""Offers the actions that suit a run, and has the one that is picked confirmed and sent as a decision is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from textual.widget import Widget

from ..core.actions.claims import RunState
from ..core.actions.commands import Command, Refusal
from ..core.actions.dispatch import RUN_CHANGED, ActionProposal
from ..core.domain.run import RunAction
from ..core.domain.summary import Summary
from ..core.session.inspection import Inspection
from ..core.session.live import Session
from ..view.actions import action_choice_rows, action_effect_rows, action_rows
from ..view.gates import refusal_rows, will_run_rows
from ..view.lines import Canvas, Line, Row
from ..view.sheets import Sheet
from .deciding import confirm
from .dialogs.pick import PickDialog
from .jobs import tell


@dataclass(frozen=True)
class ActionRequest:
    """An action on a run, as a confirmation shows it. Once read, it has either a proposal or a refusal."""

    session: Session
    summary: Summary
    action: str
    proposal: ActionProposal | None = None
    refusal: Refusal | None = None
    takes_reason: bool = False
    options: Sequence[str] = ()

    @property
    def what(self) -> str:
        return self.summary.title

    @property
    def is_ready(self) -> bool:
        return self.proposal is not None

    @property
    def was_sent(self) -> bool:
        return self.proposal is not None and self.proposal.earlier is not None

    @property
    def command(self) -> Command | None:
        source = self.proposal or self.refusal
        return source.command if source else None

    def read(self) -> Self:
        current = self.session.monitor.snapshot.runs.get(self.summary.key, self.summary)
        try:
            return replace(self, proposal=self.session.dispatcher.propose_action(current, self.action))
        except Refusal as refusal:
            return replace(self, refusal=refusal)

    def answered(self, option: str) -> Self:
        return self

    def with_reason(self, reason: str) -> Self:
        return self

    def rechecked(self) -> Self:
        current = self.session.monitor.snapshot.runs.get(self.summary.key)
        if self.proposal and (current is None or RunState.of(current) != RunState.of(self.proposal.summary)):
            return replace(self, proposal=None, refusal=Refusal(RUN_CHANGED))
        return self

    def asked_rows(self, canvas: Canvas) -> Iterable[Row]:
        if self.proposal:
            return action_rows(self.proposal, canvas)
        return refusal_rows(self.what, self.refusal, canvas) if self.refusal else ()

    def effect_rows(self, canvas: Canvas) -> Iterable[Row]:
        if self.proposal:
            return action_effect_rows(self.proposal, canvas)
        return will_run_rows(self.command, canvas) if self.command else ()


def offer_actions(owner: Widget, session: Session, inspection: Inspection) -> None:
    summary = inspection.summary
    if not owner.screen.is_active:  # a double click asks twice
        return
    if (summary.key, None) in session.sending:
        tell(owner, "An action on this run is still under way.")
        return

    def picked(action: RunAction | None) -> None:
        if action:
            title: Line = [(f"{action.name.capitalize()} this run?", "bold"), (f" · {summary.title[:80]}", "")]
            verb = "cancel the run" if action.name == "cancel" else action.name  # the other button is Cancel too
            confirm(owner, session, verb, title, [ActionRequest(session, summary, action.name)])

    sheet = Sheet(f"Actions · {summary.title}", partial(action_choice_rows, inspection.actions))
    owner.app.push_screen(PickDialog(session, sheet), picked)
