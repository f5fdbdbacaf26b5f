"""Sends a decision to the request that was on screen, once, or to nothing. It proposes, rechecks, claims and sends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import formats
from ..config import Config
from ..domain.asking import has_ended
from ..domain.damage import Damage, doubt
from ..domain.details import labelled
from ..domain.run import Gate, Run, RunKey
from ..domain.summary import GateSummary, Summary, summarize_gate
from ..domain.versions import rival
from ..formats.base import Outcome
from ..history.database import DatabaseError
from ..ingest.loading import load
from ..system import process
from ..system.files import UnreadableError
from ..system.json_values import decode
from ..text import cut, short_path
from ..times import Clock
from .claims import Decision
from .commands import Action, Command, Commands, Refusal
from .decision_log import DecisionLog

GONE = "the gate is no longer pending"
EXPIRED = "the gate has expired"
CHANGED = "the gate changed since it was shown: look at it again"


class Proposal(NamedTuple):
    """All that the user is shown before confirming."""

    summary: Summary
    run: Run
    gate: Gate
    pending: GateSummary
    action: Action
    answer: str | None
    command: Command
    earlier: Decision | None  # a claim that only a second confirmation overrides

    @property
    def needs_answer(self) -> bool:
        return self.action == "approve" and bool(self.gate.options) and self.answer is None

    @property
    def terms(self) -> tuple[object, ...]:
        """What must not change between the confirmation and the command."""
        gate = self.gate
        request = list(labelled({**gate.request, **gate.setting}))
        return (
            gate.what,
            gate.kind,
            gate.preview,
            list(gate.options),
            gate.expires,
            gate.unanswered,
            request,
            self.command,
        )


class Sent(NamedTuple):
    outcome: Outcome
    message: str


def objection(shown: GateSummary, current: GateSummary | None, now: float) -> str | None:
    """Why a gate that was shown can no longer be decided, as far as summaries can tell."""
    if current is None:
        return GONE
    if current.expired(now):
        return EXPIRED
    if current.undecidable:
        return current.undecidable
    return None if (shown.what, shown.kind, shown.expires) == (current.what, current.kind, current.expires) else CHANGED


class Dispatcher:
    def __init__(
        self,
        config: Config,
        commands: Commands,
        decision_log: DecisionLog,
        clock: Clock,
        look_afresh: Callable[[RunKey], tuple[Summary | None, Sequence[Damage]]],
    ) -> None:
        """`look_afresh` scans, runs a run's feeds and reads its files. It may raise Refusal."""
        self._config, self._commands, self._decision_log, self._clock = config, commands, decision_log, clock
        self._look_afresh = look_afresh

    def propose(self, summary: Summary, shown: GateSummary, action: Action, answer: str | None = None) -> Proposal:
        """Raises Refusal unless the run's file still holds the gate as it was shown."""
        try:
            run = load(summary).run
        except UnreadableError as error:
            raise Refusal(f"{short_path(summary.source.path)}: {error}") from error
        gate, pending = run.gate(shown.id), summary.gate(shown.id)
        if not gate or not pending:
            raise Refusal(GONE)
        if gate.disputed or any(other.id == gate.id and other != gate for other in run.gates):
            raise Refusal("the gate is ambiguous: different requests share its id")
        if other := rival(summary, pending):
            files = " and ".join(short_path(version.source.path) for version in (summary, other))
            raise Refusal(f"the gate is ambiguous: its request differs in {files}")
        if reason := objection(shown, summarize_gate(gate), self._clock()):
            if reason == CHANGED:
                self._look_afresh(summary.key)  # so that the next look is not at the same outdated summary
            raise Refusal(reason)
        if answer is not None and gate.options and answer not in gate.options:
            raise Refusal(f"the answer must be one of: {', '.join(gate.options)}")
        command = self._commands.deciding(summary, gate.id, action, answer)
        try:
            earlier = self._decision_log.claim_on(summary, pending)
        except DatabaseError as error:
            raise self._unrecorded(error, command) from error
        return Proposal(summary, run, gate, pending, action, answer, command, earlier)

    def answered(self, proposal: Proposal, answer: str) -> Proposal:
        """The same proposal, with one of its options picked."""
        command = self._commands.deciding(proposal.summary, proposal.gate.id, proposal.action, answer)
        return proposal._replace(answer=answer, command=command)

    def decide(self, proposal: Proposal, again: bool = False, claimed: Callable[[], None] = lambda: None) -> Sent:
        """Blocks while the command runs. Raises Refusal if nothing was run."""
        if proposal.needs_answer:
            raise Refusal(f"this request needs an answer, one of: {', '.join(proposal.gate.options)}")
        summary = self._read_afresh(proposal.summary.key, proposal.gate.id)
        fresh = self.propose(summary, proposal.pending, proposal.action, proposal.answer)
        if fresh.terms != proposal.terms or has_ended(proposal.summary, proposal.gate.id, summary):
            raise Refusal(CHANGED)
        despite = proposal.earlier.id if again and proposal.earlier else None
        try:
            record = self._decision_log.claim(
                summary, fresh.pending, fresh.action, fresh.command, self._clock(), despite
            )
        except DatabaseError as error:
            raise self._unrecorded(error, fresh.command) from error
        claimed()
        sent = self._send(summary.key.format, fresh.command)
        try:
            self._decision_log.finish(record, sent.outcome, sent.message, self._clock())
        except DatabaseError as error:
            return sent._replace(message=f"{sent.message} (the record still says unconfirmed: {error})".strip())
        return sent

    def _unrecorded(self, error: DatabaseError, command: Command) -> Refusal:
        return Refusal(
            f"a decision cannot be recorded in {short_path(str(self._decision_log.database.path))}: {error}", command
        )

    def _read_afresh(self, key: RunKey, gate_id: str) -> Summary:
        summary, damage = self._look_afresh(key)
        if summary and (problem := doubt(summary, damage)):
            raise Refusal(
                f"{short_path(problem.path)} cannot be read whole, and may hold a later version: {problem.message}"
            )
        if not summary or not summary.gate(gate_id):
            raise Refusal(GONE)
        return summary

    def _send(self, format: str, command: Command) -> Sent:
        assert command.cwd
        try:
            finished = process.run(command.argv, command.cwd, self._config.of(format).timeout)
        except process.StartError as error:
            return Sent("failed", str(error))
        if finished.interruption:
            return Sent("unconfirmed", finished.failure)
        outcome, explanation = formats.named(format).outcome(finished.code, decode(finished.stdout))
        return Sent(outcome, "" if outcome == "sent" else cut(explanation or finished.failure, 2_000))
