"""Sends a decision to the request that was on screen, once, or to nothing. It proposes, rechecks, claims and sends.

An action on a run goes the same way. Whatever a user can change passes through here, so read-only is enforced here.
"""

import threading
from collections import Counter
from collections.abc import Callable, Sequence

from ... import replies
from ..config import Config
from ..domain.attention import Attention
from ..domain.command import Command
from ..domain.decisions import Decision
from ..domain.gate import Offer
from ..domain.gate_identity import has_ended
from ..domain.past import FORGET, is_same_run, undated_key
from ..domain.run import Run, RunKey
from ..domain.summarizing import outline, summarize_gate, with_estimate_shown
from ..domain.summary import GateSummary, Summary
from ..domain.versions import rival
from ..sources.base import RefreshError
from ..store.history.database import DatabaseError
from ..store.snapshot import Snapshot
from ..store.store import Store
from ..system import process
from ..system.files import UnreadableError
from ..text import path_text, short_path
from ..times import Clock
from .commands import REVOKE, Commands, Refusal
from .delivery import Sent, deliver
from .ledger import Ledger
from .proposal import CHANGED, GONE, RUN_CHANGED, RUN_GONE, Proposal, objection

READ_ONLY = "runhud was started with --read-only"


class Dispatcher:
    """Its methods read the disk and may wait, so keep them off the UI loop."""

    def __init__(
        self, store: Store, ledger: Ledger, commands: Commands, config: Config, clock: Clock, read_only: bool = False
    ) -> None:
        self.read_only = read_only
        self.tell: Callable[[str], None] = lambda _: None  # is given each outcome, once no screen is left to show it
        self._store, self._ledger, self._commands, self._config, self._clock = store, ledger, commands, config, clock
        self._run_locks: dict[RunKey, threading.Lock] = {}  # a producer may lose one of two commands about one run
        self._under_way: list[RunKey] = []

    def propose(
        self, summary: Summary, shown: GateSummary, action: str, answer: str | None = None, reason: str | None = None
    ) -> Proposal:
        """Returns the decision, for the user to confirm. Raises Refusal unless the gate is still as shown."""
        run = self._load(summary)
        gate, listed = run.gate(shown.id), summary.gate(shown.id)
        if not gate or not listed:
            raise Refusal(GONE)
        if gate.disputed or any(other.id == gate.id and other != gate for other in run.gates):
            raise Refusal("the gate is ambiguous: different requests share its id")
        if other := rival(summary, listed):
            raise Refusal(f"the gate is ambiguous: its request differs in {summary.where} and {other.where}")
        if objected := objection(shown, summarize_gate(gate), self._clock()):
            if objected == CHANGED:
                self._refresh(summary.key)  # so that the next look is not at the same outdated summary
            raise Refusal(objected)
        if answer is not None and gate.options and answer not in gate.options:
            raise Refusal(f"the answer must be one of: {', '.join(gate.options)}")
        command = self._commands.for_decision(summary, gate.id, action, answer)
        if command.mailbox and answer is not None and not (gate.options and action == "approve"):
            raise Refusal("this decision takes no answer: give a reason instead")
        delivers_reason = self._commands.delivers_reason(summary, gate.id, action)
        proposal = Proposal(summary, run, action, command, gate, answer, delivers_reason=delivers_reason)
        if reason:
            proposal = self.reworded(proposal, answer, reason)
        return proposal._replace(earlier=self._check(proposal))

    def reworded(self, proposal: Proposal, answer: str | None, reason: str | None) -> Proposal:
        """The same decision, with one of its options picked or with a reason. Raises Refusal."""
        assert proposal.gate
        reason = path_text(reason or "").strip() or None
        command = self._commands.for_decision(proposal.summary, proposal.gate.id, proposal.action, answer, reason)
        changed = proposal._replace(answer=answer, reason=reason, command=command)
        return self.for_always(changed, proposal.always.scope) if proposal.always else changed

    def for_always(self, proposal: Proposal, scope: str | None = None) -> Proposal:
        """The same approval, which also stops the asking, by default in the narrowest scope. Raises Refusal."""
        assert proposal.gate
        offers: dict[str, Offer] = {offer.scope: offer for offer in proposal.gate.always}
        if proposal.action != "approve" or not offers:
            raise Refusal(proposal.why_only_once)
        scope = scope or next(iter(offers))
        if scope not in offers:
            raise Refusal(f"--always {scope} is not on offer: this request takes {' or '.join(offers)}")
        once = self._commands.for_decision(proposal.summary, proposal.gate.id, proposal.action)
        return proposal._replace(always=offers[scope], command=once._replace(argv=(*once.argv, "--always", scope)))

    def propose_action(self, summary: Summary, action: str) -> Proposal:
        """Raises Refusal unless the action suits the run. A past run can only be forgotten."""
        if summary.is_past and action == FORGET.name:
            return self.propose_forgetting(summary)
        if summary.is_past:
            raise Refusal(RUN_GONE)
        offer, command = self._commands.for_action(summary, action)
        proposal = Proposal(summary, self._load(summary), action, command, destroys=offer.destroys)
        if offer is REVOKE:
            return proposal._replace(revokes=self._commands.allowed_requests(summary))
        return proposal._replace(earlier=self._check(proposal))

    def _load(self, summary: Summary) -> Run:
        try:
            return with_estimate_shown(self._store.load(summary).run, summary)
        except UnreadableError as error:
            raise Refusal(f"{summary.where}: {error}") from error

    def _check(self, proposal: Proposal) -> Decision | None:
        """Refuses what a waiting program would not accept. Returns the earlier decision that this would repeat."""
        if (mailbox := proposal.command.mailbox) and (parts := replies.misstated(mailbox, proposal.shown)):
            file = proposal.summary.where
            raise Refusal(f"{file} was changed, and is not what its program wrote: it differs in {', '.join(parts)}")
        try:
            return self._ledger.decision_log.claim_on(proposal)
        except DatabaseError as error:
            raise self._cannot_record(error, proposal.command) from error

    def decide(
        self,
        proposal: Proposal,
        again: bool = False,
        *,
        ask_again: bool = True,
        claimed: Callable[[], object] = lambda: None,
    ) -> Sent:
        """Blocks until it is delivered. Raises Refusal if nothing was sent.

        `again` repeats the proposal's `earlier` decision. `ask_again` is as in `Store.refresh`. `claimed` is called
        just before the delivery.
        """
        self._refuse_if_read_only()
        if proposal.erases:
            return self._forget(proposal)
        key = proposal.summary.key
        self._under_way.append(key)
        try:
            with (
                self._ledger.sending(proposal.subject),
                self._run_locks.setdefault(key, threading.Lock()),
                process.spared(),
            ):
                sent = self._claim_and_send(proposal, self._recheck(proposal, ask_again), again, claimed)
            self.tell(f"{sent.outcome}: {proposal.command.line}\n{sent.message}".strip())
            return sent
        except Refusal as refusal:
            self.tell(f"nothing was run: {refusal}")
            raise
        finally:
            self._under_way.remove(key)
            self._store.expect_change(proposal.summary)

    def longest_wait(self) -> float:
        """The seconds that the commands of the confirmed decisions may still take. It is 0 if there are none."""
        queued = Counter(self._under_way.copy())
        return max((self._config.of(key.format).timeout * number for key, number in queued.items()), default=0)

    def _claim_and_send(self, shown: Proposal, fresh: Proposal, again: bool, claimed: Callable[[], object]) -> Sent:
        decision_log = self._ledger.decision_log
        despite = shown.earlier.id if again and shown.earlier else None
        try:
            decision_id = decision_log.claim(fresh._replace(origin=shown.origin), self._clock(), despite)
        except DatabaseError as error:
            raise self._cannot_record(error, fresh.command) from error
        claimed()
        self._ledger.look_again()
        as_shown = fresh._replace(run=shown.run)  # a waiting program checks the run that the user saw
        sent = deliver(as_shown, self._config.of(fresh.summary.key.format).timeout, self._commands.grants)
        try:
            decision_log.finish(decision_id, sent.outcome, sent.message, self._clock(), fresh.always)
        except DatabaseError as error:
            return sent._replace(message=f"{sent.message} (the record still says unconfirmed: {error})".strip())
        return sent

    def _recheck(self, proposal: Proposal, ask_again: bool) -> Proposal:
        """Proposes the same once more, from the run as it is now. Raises Refusal if any of its terms has changed."""
        if proposal.needs_answer:
            raise Refusal(f"this request needs an answer, one of: {', '.join(proposal.options)}")
        gate = proposal.listed_gate
        snapshot = self._refresh(proposal.summary.key, ask_again)
        summary = snapshot.runs.get(proposal.summary.key)
        if summary is None:
            raise Refusal(GONE if gate else RUN_GONE)
        rests_on_files = not (gate and gate.from_hook)
        if rests_on_files and (problem := snapshot.doubt_about(summary)):
            file = short_path(problem.path)
            raise Refusal(f"{file} may hold a later version: {problem.message}")
        if gate is None:
            fresh = self.propose_action(summary, proposal.action)
        else:
            fresh = self.propose(summary, gate, proposal.action, proposal.answer, proposal.reason)
            if proposal.always:
                fresh = self.for_always(fresh, proposal.always.scope)
        if fresh.terms != proposal.terms or (gate and has_ended(proposal.summary, gate.id, summary)):
            raise Refusal(CHANGED if gate else RUN_CHANGED)
        return fresh

    def _refresh(self, key: RunKey, ask_again: bool = True) -> Snapshot:
        try:
            return self._store.refresh(key, ask_again)
        except RefreshError as error:
            raise Refusal(str(error)) from error

    def _cannot_record(self, error: DatabaseError, command: Command) -> Refusal:
        file = short_path(self._ledger.file)
        return Refusal(f"a decision cannot be recorded in {file}: {error}", None if command.mailbox else command)

    def dismiss(self, reasons: Sequence[tuple[Summary, Attention]]) -> None:
        """Ends these runs' calls for attention, until they change. Raises Refusal."""
        self._change_dismissals(lambda: self._ledger.dismiss(reasons))

    def undismiss(self, summaries: Sequence[Summary]) -> None:
        """Lets these runs ask for attention again. Raises Refusal."""
        self._change_dismissals(lambda: self._ledger.undismiss(summaries))

    def _change_dismissals(self, change: Callable[[], None]) -> None:
        self._refuse_if_read_only()
        try:
            change()
        except DatabaseError as error:
            raise Refusal(f"{short_path(self._ledger.file)}: {error}") from error

    def propose_forgetting(self, summary: Summary) -> Proposal:
        """Raises Refusal unless the run is past, by a fresh look at its source."""
        key = undated_key(summary)
        present = self._refresh(key, ask_again=False).runs.get(key)
        for version in present.versions if present else ():
            if key == summary.key or is_same_run(version, summary):
                raise Refusal(f"it is still in {version.where}: remove it there first")
        try:
            traces = self._store.traces_of(summary)
        except DatabaseError as error:
            raise Refusal(f"{short_path(self._ledger.file)}: {error}") from error
        return Proposal(summary, outline(summary), FORGET.name, Command((), None), erases=traces)

    def _forget(self, proposal: Proposal) -> Sent:
        """Erases a past run. No decision is recorded, since that would name the run."""
        self.propose_forgetting(proposal.summary)
        try:
            return Sent("sent", self._store.forget(proposal.summary) or "")
        except DatabaseError as error:
            raise Refusal(f"{short_path(self._ledger.file)}: {error}") from error
        finally:
            self._ledger.look_again()

    def _refuse_if_read_only(self) -> None:
        if self.read_only:
            raise Refusal(READ_ONLY)
