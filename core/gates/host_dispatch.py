"""Has a run's host propose, recheck, claim and send. A command that is shown for such a run is runhud's own."""

import secrets
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from ...masking import mask
from ..domain.attention import Attention
from ..domain.command import Command
from ..domain.decisions import Decision, Origin, Shown
from ..domain.gate_identity import has_ended
from ..domain.past import FORGET
from ..domain.run import Run, RunAction, RunKey
from ..domain.summary import GateSummary, Summary
from ..store.history.database import DatabaseError
from ..store.hosts import messages
from ..store.hosts.link import HostError, NotSentError
from ..store.hosts.messages import Answer, Ref, Request
from ..store.hosts.source import LONG_PATIENCE, HostSource
from ..store.hosts.wire import WireError
from ..system.account import account_name
from ..system.placeholders import is_safe
from ..text import cut, path_text
from .commands import LONGEST_REASON, Commands, Refusal, Surroundings
from .delivery import Sent
from .dispatch import Dispatcher
from .host_decisions import Copies
from .proposal import CHANGED, GONE, Held, Proposal

_LONGEST_COMMAND = 3600  # seconds for which a host's command is waited for, whatever its timeout


def _ask(host: HostSource, request: Request[Answer]) -> Answer:
    try:
        return host.call(request)
    except HostError as error:
        raise Refusal(str(error)) from error


class HostCommands(Commands):
    """As `Commands` for this machine's runs. For a host's run, it asks the host."""

    def __init__(
        self, surroundings: Surroundings, hosts: Mapping[str, HostSource], flags: Mapping[str, Sequence[str]]
    ) -> None:
        """`flags` are those with which another runhud would reach each host."""
        super().__init__(surroundings)
        self.hosts, self._flags = hosts, flags

    def own_command(self, key: RunKey, gate_id: str | None, action: str) -> Command:
        """How the shell would do the same. Raises Refusal if an id could be taken for anything but an id."""
        for word in (str(key), action, *([] if gate_id is None else [gate_id])):
            if not is_safe(word) or "\\" in word:  # in fish, a backslash escapes even inside single quotes
                raise Refusal(f"{cut(word, 200)!r} cannot be passed to a command safely")
        if gate_id is None:
            words = ["do", action, str(key)]
        elif action in ("approve", "deny"):
            words = [action, gate_id, "--run", str(key)]
        else:
            return Command((), None)
        return Command(("runhud", *words, *self._flags[key.host]), None)

    def command_of(self, decision: Decision) -> Command:
        try:
            return self.own_command(decision.key, None if decision.run_state else decision.gate, decision.action)
        except Refusal:
            return Command((), None)

    def shown_of(self, decision: Decision) -> Shown | None:
        """The request that a host stored with one of its decisions."""
        with suppress(HostError, KeyError):
            return self.hosts[decision.key.host].call(messages.ShownOf(decision.id))
        return None

    def for_decision(
        self, summary: Summary, gate_id: str, action: str, answer: str | None = None, reason: str | None = None
    ) -> Command:
        if not summary.key.host:
            return super().for_decision(summary, gate_id, action, answer, reason)
        if reason and len(reason) > LONGEST_REASON:
            raise Refusal(f"a reason can hold at most {LONGEST_REASON:,} characters")
        return self.own_command(summary.key, gate_id, action)

    def offered(self, summary: Summary, gate_id: str, action: str) -> Command | Refusal:
        if host := self.hosts.get(summary.key.host):
            try:
                _ask(host, messages.CheckOffer(Ref.to(summary), gate_id, action))
            except Refusal as refusal:
                return refusal
        return super().offered(summary, gate_id, action)

    def actions_for(self, summary: Summary) -> list[RunAction]:
        if not (host := self.hosts.get(summary.key.host)):
            return super().actions_for(summary)
        try:
            return host.call(messages.Actions(Ref.to(summary)))[:100]
        except HostError:
            return []

    def next_step(self, summary: Summary, run: Run) -> Command | None:
        if not (host := self.hosts.get(summary.key.host)):
            return super().next_step(summary, run)
        if not run.next or not run.next.arguments:
            return None
        try:
            words = host.call(messages.NextCommand(Ref.to(summary)))
        except HostError:
            return None
        return Command(*words, host=host.name) if words else None


class HostDispatcher(Dispatcher):
    """As `Dispatcher` for this machine's runs. A host's run goes to that host's own dispatcher."""

    _commands: HostCommands

    @property
    def _copies(self) -> Copies:
        return Copies(self._ledger.decision_log.database)

    def propose(
        self, summary: Summary, shown: GateSummary, action: str, answer: str | None = None, reason: str | None = None
    ) -> Proposal:
        if not summary.key.host:
            return super().propose(summary, shown, action, answer, reason)
        command = self._commands.for_decision(summary, shown.id, action, answer, reason)
        reason = path_text(reason or "").strip() or None
        proposal = self._proposed(summary, messages.Propose(Ref.to(summary), action, shown, answer, reason), command)
        gate, listed = proposal.run.gate(shown.id), proposal.summary.gate(shown.id)
        if not gate or not listed:
            raise Refusal(GONE)
        if not shown.request.matches(listed.request) or has_ended(summary, shown.id, proposal.summary):
            raise Refusal(CHANGED)
        return proposal._replace(gate=gate, answer=answer, reason=reason, erases=None, revokes=())

    def propose_action(self, summary: Summary, action: str) -> Proposal:
        if not summary.key.host or summary.is_past:
            return super().propose_action(summary, action)
        command = self._commands.own_command(summary.key, None, action)
        return self._proposed(summary, messages.Propose(Ref.to(summary), action), command)._replace(erases=None)

    def propose_forgetting(self, summary: Summary) -> Proposal:
        if not summary.key.host:
            return super().propose_forgetting(summary)
        return self._proposed(summary, messages.Propose(Ref.to(summary), FORGET.name, forgets=True), Command((), None))

    def _proposed(self, summary: Summary, request: messages.Propose, command: Command) -> Proposal:
        host = self._commands.hosts[summary.key.host]
        proposed = _ask(host, request)
        try:
            current = host.adopt.summary(proposed.summary).replace(key=summary.key)
        except WireError as error:
            raise Refusal(f"{host.name} sent what runhud cannot use: {error}") from error
        return Proposal(
            current,
            host.adopt.run(proposed.run, summary.key),
            request.action,
            command,
            delivers_reason=proposed.delivers_reason,
            destroys=proposed.destroys,
            erases=proposed.erases,
            earlier=host.adopt.decision(proposed.earlier) if proposed.earlier else None,
            revokes=proposed.revokes,
            held=Held(proposed.handle, min(proposed.timeout, _LONGEST_COMMAND), proposed.ends_process),
        )

    def _recheck(self, proposal: Proposal, ask_again: bool) -> Proposal:
        if not proposal.summary.key.host:
            return super()._recheck(proposal, ask_again)
        origin = Origin(f"{account_name()}@{path_text(socket.gethostname())}", secrets.token_hex(16))
        return proposal._replace(origin=origin)

    def _claim_and_send(self, shown: Proposal, fresh: Proposal, again: bool, claimed: Callable[[], object]) -> Sent:
        if not fresh.summary.key.host:
            return super()._claim_and_send(shown, fresh, again, claimed)
        try:
            copy = self._copies.add(fresh, self._clock())
        except DatabaseError as error:
            raise self._cannot_record(error, fresh.command) from error
        claimed()
        try:
            sent = self._send(fresh, again)
        except Refusal:
            with suppress(DatabaseError):  # it then stays unconfirmed, until the host's record settles it
                self._copies.remove(copy)
            raise
        with suppress(DatabaseError):
            self._copies.finish(copy, sent.outcome, sent.message, self._clock())
        return sent

    def _send(self, proposal: Proposal, again: bool) -> Sent:
        """Raises Refusal only if it is certain that the host has done nothing."""
        assert proposal.held
        host = self._commands.hosts[proposal.summary.key.host]
        scope = proposal.always.scope if proposal.always else None
        request = messages.Decide(proposal.held.handle, proposal.answer, proposal.reason, scope, again, proposal.origin)
        try:
            outcome, message = host.call(request, LONG_PATIENCE + proposal.held.timeout)
        except NotSentError as error:
            raise Refusal(str(error)) from error
        except HostError as error:
            return Sent("unconfirmed", f"{error}, so its own record will settle this")
        if outcome == "refused":
            raise Refusal(f"on {host.name}: {cut(message, 2_000)}")
        return Sent(outcome, mask(cut(message, 2_000)))

    def _forget(self, proposal: Proposal) -> Sent:
        if not proposal.summary.key.host:
            return super()._forget(proposal)
        sent = self._send(proposal, again=False)
        if sent.outcome != "sent":
            return sent
        try:
            self._copies.forget(proposal.summary)
        except DatabaseError as error:
            return Sent("sent", f"its decisions are still in this machine's history: {error}")
        self._ledger.look_again()
        return sent

    def dismiss(self, reasons: Sequence[tuple[Summary, Attention]]) -> None:
        self._refuse_if_read_only()
        for name, group in groupby(reasons, lambda reason: reason[0].key.host):
            if host := self._commands.hosts.get(name):
                _ask(host, messages.Dismiss([(Ref.to(run), run.shape, reason) for run, reason in group]))
            else:
                super().dismiss(list(group))

    def undismiss(self, summaries: Sequence[Summary]) -> None:
        self._refuse_if_read_only()
        for name, group in groupby(summaries, lambda summary: summary.key.host):
            if host := self._commands.hosts.get(name):
                _ask(host, messages.Undismiss(list(map(Ref.to, group))))
            else:
                super().undismiss(list(group))
