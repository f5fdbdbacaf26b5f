"""Sends a decision to the request that was on screen, once, or to nothing. It proposes, rechecks, claims and sends.

An action on a run goes the same way. Either is delivered by a command, or by a reply to a program that is waiting.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ... import replies
from .. import formats
from ..config import Config
from ..domain.asking import has_ended
from ..domain.damage import Damage, doubt
from ..domain.details import labelled
from ..domain.run import Gate, Run, RunKey
from ..domain.summarizing import summarize_gate, with_estimate_shown
from ..domain.summary import GateSummary, Summary
from ..domain.versions import rival
from ..formats.base import Outcome
from ..history.database import DatabaseError
from ..ingest.loading import load
from ..system import process
from ..system.files import UnreadableError
from ..system.json_values import decode
from ..text import cut, path_text, short_path
from ..times import Clock
from .claims import Decision, RunState
from .commands import Action, Command, Commands, Refusal
from .decision_log import DecisionLog, Intent

GONE = "the gate is no longer pending"
EXPIRED = "the gate has expired"
CHANGED = "the gate changed since it was shown: look at it again"
RUN_CHANGED = "the run changed since it was shown: look at it again"
_TAKEN_WITHIN = 5  # seconds, after which a reply is taken back. A waiting program looks several times a second


class Proposal(NamedTuple):
    """All that the user is shown before confirming."""

    summary: Summary
    run: Run
    gate: Gate
    pending: GateSummary
    action: Action
    answer: str | None
    reason: str | None
    delivers_reason: bool
    command: Command
    earlier: Decision | None = None  # a claim that only a second confirmation overrides

    @property
    def intent(self) -> Intent:
        return Intent(self.summary, self.pending, self.action, self.command, self.answer, self.reason)

    @property
    def shown(self) -> dict[str, str]:
        """The digests that a reply carries, for its asker to compare with what it asked."""
        gate, preview = self.gate, self.gate.preview and self.gate.preview.text
        request = replies.digests(what=gate.what, kind=gate.kind, preview=preview, options=list(gate.options))
        return _run_digests(self.run) | request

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


class ActionProposal(NamedTuple):
    """All that the user is shown before confirming an action on a run."""

    summary: Summary
    run: Run
    action: str
    command: Command
    destroys: str | None
    earlier: Decision | None = None

    @property
    def intent(self) -> Intent:
        return Intent(self.summary, None, self.action, self.command)

    @property
    def shown(self) -> dict[str, str]:
        return _run_digests(self.run)

    @property
    def terms(self) -> tuple[object, ...]:
        return RunState.of(self.summary), self.command


class Sent(NamedTuple):
    outcome: Outcome
    message: str


def _run_digests(run: Run) -> dict[str, str]:
    return replies.digests(run=run.key.id, title=run.title, project=run.project)


def _load(summary: Summary) -> Run:
    try:
        return with_estimate_shown(load(summary).run, summary)
    except UnreadableError as error:
        raise Refusal(f"{short_path(summary.source.path)}: {error}") from error


def _reply(mailbox: str, shown: Mapping[str, str], intent: Intent) -> Sent:
    try:
        if replies.deliver(mailbox, shown, replies.Reply(intent.action, intent.answer, intent.reason), _TAKEN_WITHIN):
            return Sent("sent", "")
    except OSError as error:
        return Sent("failed", f"the reply cannot be left in {short_path(mailbox)}: {error.strerror}")
    if replies.is_waiting(mailbox):
        return Sent("failed", f"not delivered within {_TAKEN_WITHIN} s: its program is suspended or busy")
    return Sent("failed", "not delivered: its program stopped waiting first")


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

    def propose(
        self, summary: Summary, shown: GateSummary, action: Action, answer: str | None = None, reason: str | None = None
    ) -> Proposal:
        """Raises Refusal unless the run's file still holds the gate as it was shown."""
        run = _load(summary)
        gate, pending = run.gate(shown.id), summary.gate(shown.id)
        if not gate or not pending:
            raise Refusal(GONE)
        if gate.disputed or any(other.id == gate.id and other != gate for other in run.gates):
            raise Refusal("the gate is ambiguous: different requests share its id")
        if other := rival(summary, pending):
            files = " and ".join(short_path(version.source.path) for version in (summary, other))
            raise Refusal(f"the gate is ambiguous: its request differs in {files}")
        if hindrance := objection(shown, summarize_gate(gate), self._clock()):
            if hindrance == CHANGED:
                self._look_afresh(summary.key)  # so that the next look is not at the same outdated summary
            raise Refusal(hindrance)
        if answer is not None and gate.options and answer not in gate.options:
            raise Refusal(f"the answer must be one of: {', '.join(gate.options)}")
        command = self._commands.deciding(summary, gate.id, action, answer)
        if command.mailbox and answer is not None and not (gate.options and action == "approve"):
            raise Refusal("this decision takes no answer: give a reason instead")
        delivers_reason = self._commands.delivers_reason(summary, gate.id, action)
        proposal = Proposal(summary, run, gate, pending, action, answer, None, delivers_reason, command)
        proposal = self.reworded(proposal, answer, reason) if reason else proposal
        return proposal._replace(earlier=self._check(proposal))

    def reworded(self, proposal: Proposal, answer: str | None, reason: str | None) -> Proposal:
        """The same proposal, with one of its options picked or with a reason."""
        reason = path_text(reason or "").strip() or None
        command = self._commands.deciding(proposal.summary, proposal.gate.id, proposal.action, answer, reason)
        return proposal._replace(answer=answer, reason=reason, command=command)

    def propose_action(self, summary: Summary, action: str) -> ActionProposal:
        """Raises Refusal unless the action suits the run."""
        offer, command = self._commands.acting(summary, action)
        proposal = ActionProposal(summary, _load(summary), action, command, offer.destroys)
        return proposal._replace(earlier=self._check(proposal))

    def _check(self, proposal: Proposal | ActionProposal) -> Decision | None:
        """Refuses what a waiting program would not accept. Returns the earlier decision that this would repeat."""
        if (mailbox := proposal.command.mailbox) and (parts := replies.misstated(mailbox, proposal.shown)):
            file = short_path(proposal.summary.source.path)
            raise Refusal(f"{file} was changed, and is not what its program wrote: it differs in {', '.join(parts)}")
        try:
            return self._decision_log.claim_on(proposal.intent)
        except DatabaseError as error:
            raise self._unrecorded(error, proposal.command) from error

    def decide(
        self, proposal: Proposal | ActionProposal, again: bool = False, claimed: Callable[[], None] = lambda: None
    ) -> Sent:
        """Blocks until it is delivered. Raises Refusal if nothing was sent."""
        fresh = self._recheck(proposal) if isinstance(proposal, Proposal) else self._recheck_action(proposal)
        despite = proposal.earlier.id if again and proposal.earlier else None
        try:
            record = self._decision_log.claim(fresh.intent, self._clock(), despite)
        except DatabaseError as error:
            raise self._unrecorded(error, fresh.command) from error
        claimed()
        if mailbox := fresh.command.mailbox:
            sent = _reply(mailbox, proposal.shown, fresh.intent)
        else:
            sent = self._run(fresh.summary.key.format, fresh.command)
        try:
            self._decision_log.finish(record, sent.outcome, sent.message, self._clock())
        except DatabaseError as error:
            return sent._replace(message=f"{sent.message} (the record still says unconfirmed: {error})".strip())
        return sent

    def _recheck(self, proposal: Proposal) -> Proposal:
        if proposal.needs_answer:
            raise Refusal(f"this request needs an answer, one of: {', '.join(proposal.gate.options)}")
        summary = self._read_afresh(proposal.summary.key, rests_on_files=not proposal.gate.from_hook)
        if not summary or not summary.gate(proposal.gate.id):
            raise Refusal(GONE)
        fresh = self.propose(summary, proposal.pending, proposal.action, proposal.answer, proposal.reason)
        if fresh.terms != proposal.terms or has_ended(proposal.summary, proposal.gate.id, summary):
            raise Refusal(CHANGED)
        return fresh

    def _recheck_action(self, proposal: ActionProposal) -> ActionProposal:
        if not (summary := self._read_afresh(proposal.summary.key)):
            raise Refusal("the run is gone")
        fresh = self.propose_action(summary, proposal.action)
        if fresh.terms != proposal.terms:
            raise Refusal(RUN_CHANGED)
        return fresh

    def _unrecorded(self, error: DatabaseError, command: Command) -> Refusal:
        file = short_path(str(self._decision_log.database.path))
        return Refusal(f"a decision cannot be recorded in {file}: {error}", None if command.mailbox else command)

    def _read_afresh(self, key: RunKey, rests_on_files: bool = True) -> Summary | None:
        summary, damage = self._look_afresh(key)
        if summary and rests_on_files and (problem := doubt(summary, damage)):
            raise Refusal(
                f"{short_path(problem.path)} cannot be read whole, and may hold a later version: {problem.message}"
            )
        return summary

    def _run(self, format: str, command: Command) -> Sent:
        assert command.cwd
        try:
            finished = process.run(command.argv, command.cwd, self._config.of(format).timeout)
        except process.StartError as error:
            return Sent("failed", str(error))
        if finished.interruption:
            return Sent("unconfirmed", finished.failure)
        outcome, explanation = formats.named(format).outcome(finished.code, decode(finished.stdout))
        return Sent(outcome, "" if outcome == "sent" else cut(explanation or finished.failure, 2_000))
