"""A gate is a request that waits for a person. Times are epoch seconds; None is unknown."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ..numbers import Number
from .record import Record
from .risks import Risk


class Preview(NamedTuple):
    kind: str
    text: str


Scope = Literal["request", "conversation", "project"]


class Offer(NamedTuple):
    """A way to approve a request so that its agent stops asking."""

    scope: Scope
    allows: str  # says exactly what, from then on
    digest: str | None = None  # of the request, if runhud itself is to approve its repeats


def has_expired(expires: float | None, now: float) -> bool:
    return expires is not None and expires <= now


class Gate(Record):
    id: str
    what: str
    kind: str | None = None
    since: float | None = None
    expires: float | None = None
    hint: str | None = None
    phase: str | None = None
    agent: str | None = None
    preview: Preview | None = None
    options: Sequence[str] = ()
    unanswered: str | None = None  # what the producer does if nobody answers
    request: Mapping[str, object] = {}  # the rest of what is asked, as details
    setting: Mapping[str, object] = {}  # shown beside the request, and no part of it
    asker: str | None = None  # names the program that waits for a reply to it, where no command is needed
    risks: Sequence[Risk] = ()  # the gravest first
    always: Sequence[Offer] = ()
    thread: str | None = None  # the id of the conversation that asks, or of its sub-agent
    said: str | None = None  # by its agent, just before it asked. It may come late, and is no part of the request
    from_hook: bool = False  # it rests on an agent's hook, not on the run's files, and can be handed back
    disputed: bool = False  # two files preview it differently
    unreadable: str | None = None  # a part of it, such as "expiry", without which it cannot be decided


class OutsideDecision(NamedTuple):
    """A producer's word on who answered one of its gates. It proves nothing, and claims no gate."""

    gate: str
    what: str
    action: str  # approve or deny
    by: str
    at: Number | None
