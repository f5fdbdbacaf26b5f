"""Delivers a claimed proposal: by running its producer's command, or by a reply to the program that waits for it."""

from typing import NamedTuple

from ... import replies
from .. import formats
from ..domain.decisions import Outcome
from ..store.history.database import DatabaseError
from ..store.history.grants import Grants
from ..system import process
from ..system.terminating import terminate
from ..text import cut, decode, short_path
from .proposal import Proposal

_TAKEN_WITHIN = 5  # seconds, after which a reply is taken back. A waiting program looks several times a second
_ENDS_WITHIN = 10  # seconds after SIGTERM


class Sent(NamedTuple):
    outcome: Outcome
    message: str


def deliver(proposal: Proposal, timeout: float, grants: Grants) -> Sent:
    """Blocks until the reply is taken, or for at most `timeout` seconds until the command ends."""
    if sign := proposal.command.process:
        return _signal(sign)
    if proposal.revokes:
        return _revoke(proposal, grants)
    mailbox = proposal.command.mailbox
    return _reply(proposal, mailbox) if mailbox else _run(proposal, timeout)


def _signal(sign: str) -> Sent:
    try:
        has_ended = terminate(sign, _ENDS_WITHIN)
    except OSError as error:
        return Sent("failed", f"no signal was sent: {error.strerror}")
    return (
        Sent("sent", "")
        if has_ended
        else Sent("unconfirmed", f"it is still running, {_ENDS_WITHIN} s after it was told to end (SIGTERM)")
    )


def _revoke(proposal: Proposal, grants: Grants) -> Sent:
    try:
        grants.revoke(proposal.summary.key)
    except DatabaseError as error:
        return Sent("failed", f"{short_path(str(grants.database.path))}: {error}")
    return Sent("sent", "")


def _reply(proposal: Proposal, mailbox: str) -> Sent:
    scope = proposal.always.scope if proposal.always else None
    reply = replies.Reply(proposal.action, proposal.answer, proposal.reason, scope)
    try:
        if replies.deliver(mailbox, proposal.shown, reply, _TAKEN_WITHIN):
            return Sent("sent", "")
    except OSError as error:
        return Sent("failed", f"the reply cannot be left in {short_path(mailbox)}: {error.strerror}")
    if replies.is_waiting(mailbox):
        return Sent("failed", f"its program is suspended or busy, and did not take it within {_TAKEN_WITHIN} s")
    return Sent("failed", "its program stopped waiting first")


def _run(proposal: Proposal, timeout: float) -> Sent:
    command = proposal.command
    assert command.cwd
    try:
        finished = process.run(command.argv, command.cwd, timeout)
    except process.StartError as error:
        return Sent("failed", str(error))
    if finished.interruption:
        return Sent("unconfirmed", finished.failure)
    outcome, explanation = formats.named(proposal.summary.key.format).outcome(finished.code, decode(finished.stdout))
    return Sent(outcome, "" if outcome == "sent" else cut(explanation or finished.failure, 2_000))
