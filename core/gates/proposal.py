"""A decision on a gate, or an action on a run, from when it is shown until it is sent."""

from collections.abc import Sequence
from typing import NamedTuple

from ... import replies
from ..domain.command import Command
from ..domain.decisions import Decision, Origin, RunState, Subject
from ..domain.details import labelled
from ..domain.gate import Gate, Offer
from ..domain.past import Traces
from ..domain.run import UNREACHABLE, Run
from ..domain.summary import GateSummary, Summary

GONE = "the gate is no longer waiting for an answer"
EXPIRED = "the gate has expired"
CHANGED = "the gate changed since it was shown: look at it again"
RUN_GONE = "the run is gone"
RUN_CHANGED = "the run changed since it was shown: look at it again"


class Held(NamedTuple):
    """What a host says of a proposal that it holds."""

    handle: int
    timeout: float  # of its command
    ends_process: bool


class Proposal(NamedTuple):
    """All that the user is shown before confirming. With no gate, it is an action on the run."""

    summary: Summary
    run: Run
    action: str
    command: Command
    gate: Gate | None = None
    answer: str | None = None
    reason: str | None = None
    delivers_reason: bool = False
    destroys: str | None = None  # what an action loses, such as "discards its files"
    erases: Traces | None = None  # set when a past run is to be forgotten, for which nothing is run
    earlier: Decision | None = None  # a claim that only a second confirmation overrides
    always: Offer | None = None  # one of the gate's, which an approval takes up
    revokes: Sequence[str] = ()  # the requests that the action `revoke` stops allowing
    origin: Origin | None = None  # set on both machines, for a run that is on another one than the user
    held: Held | None = None  # for a run on a host

    @property
    def subject(self) -> Subject:
        return self.summary.key, self.gate.id if self.gate else None

    @property
    def ends_process(self) -> bool:
        return self.held.ends_process if self.held else self.command.process is not None

    @property
    def listed_gate(self) -> GateSummary | None:
        """The gate as the run's summary lists it."""
        return self.summary.gate(self.gate.id) if self.gate else None

    @property
    def options(self) -> list[str]:
        """The answers, if any, of which an approval must give one."""
        return list(self.gate.options) if self.gate and self.action == "approve" else []

    @property
    def needs_answer(self) -> bool:
        return bool(self.options) and self.answer is None

    @property
    def why_only_once(self) -> str:
        """Tells the user why the gate offers no "always"."""
        if self.gate and self.gate.risks:
            return f"a request with a risk ({self.gate.risks[0].words}) can be approved only once"
        return "this request can be approved only once"

    @property
    def shown(self) -> dict[str, str]:
        """The digests that a reply carries, for its asker to compare with what it asked."""
        run, gate = self.run, self.gate
        digests = replies.digests(run=run.key.id, title=run.title, project=run.project)
        if gate:
            preview = gate.preview.text if gate.preview else None
            digests |= replies.digests(what=gate.what, kind=gate.kind, preview=preview, options=list(gate.options))
            digests |= replies.digests(
                risks=[part for risk in gate.risks for part in risk],
                always=[part or "" for offer in gate.always for part in offer],
            )
        return digests

    @property
    def terms(self) -> tuple[object, ...]:
        """What must not change between the confirmation and the command."""
        gate = self.gate
        if gate is None:
            return RunState.of(self.summary), self.command
        request = list(labelled({**gate.request, **gate.setting}))
        asked = gate.what, gate.kind, gate.preview, list(gate.options), gate.expires, gate.unanswered, request
        return asked, self.command, self.always

    def objection(self, current: Summary | None, now: float) -> str | None:
        """Why it can no longer be sent, as far as the run's latest summary can tell."""
        if current and UNREACHABLE in current.flags:
            return UNREACHABLE.wording
        if shown := self.listed_gate:
            return objection(shown, current.gate(shown.id) if current else None, self.summary.own_time(now))
        if self.erases:
            return RUN_CHANGED if current else None
        return None if current and RunState.of(current) == RunState.of(self.summary) else RUN_CHANGED


def objection(shown: GateSummary, current: GateSummary | None, now: float) -> str | None:
    """Why a gate that was shown can no longer be decided, as far as summaries can tell."""
    if current is None:
        return GONE
    if current.expired(now):
        return EXPIRED
    if current.undecidable:
        return current.undecidable
    return None if (shown.what, shown.kind, shown.expires) == (current.what, current.kind, current.expires) else CHANGED
