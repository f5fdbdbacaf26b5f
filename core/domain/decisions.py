"""A recorded decision. An action on a run is recorded as a decision with no gate."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

from ...masking import mask
from .command import Command
from .gate import OutsideDecision, Preview
from .gate_identity import Bookmark
from .run import RunKey
from .summary import RequestDigest, Summary, digest_of

CONFIRM_WITHIN = 30  # seconds for a newer document to appear

Outcome = Literal["sent", "rejected", "failed", "unconfirmed", "resolved"]
Subject = tuple[RunKey, str | None]  # what is decided: a run's gate, or with None the run itself


class RunState(NamedTuple):
    """What an action was chosen for. A heartbeat does not change it. The history file stores it."""

    status: str
    state: str | None
    asker: str | None

    @classmethod
    def of(cls, summary: Summary) -> "RunState":
        return cls(summary.status, summary.state, summary.asker)


class Site(NamedTuple):
    """Where a decision was made. The history file stores it. Its paths are real, with links resolved."""

    file: str
    watched: Sequence[str]
    destination: Sequence[str]  # where the answer went

    @property
    def is_asker(self) -> bool:
        """Whether the answer was a reply, which is known to have been taken."""
        return any(part.startswith("asker:") for part in self.destination)


class Shown(NamedTuple):
    """The rest of a request, as it was when it was decided. Its secrets are masked."""

    preview: Preview | None
    facts: Mapping[str, object]  # labelled texts, which may be nested


class Origin(NamedTuple):
    """Who made a decision from another machine."""

    user: str  # such as "dev@laptop"
    ticket: str  # see `Decision.ticket`


class Decision(NamedTuple):
    id: int
    key: RunKey
    gate: str
    title: str
    what: str
    action: str  # approve, deny or hand_back, or the name of an action on a run
    at: float
    user: str
    command: Command
    outcome: Outcome
    message: str
    finished: float | None
    request: RequestDigest | None  # history format 1 stored neither this nor the site
    site: Site | None
    decided_on: Bookmark
    dropped: Bookmark | None  # where its claim ended
    answer: str | None = None
    reason: str | None = None
    run_state: RunState | None = None  # set in an action on a run
    project: str = ""
    waiting_since: float | None = None  # when its run had stopped to wait for it, if it had and that is known
    always: str | None = None  # what it allowed from then on
    automatic: bool = False  # an agent's hook made it, by an earlier decision's `always`
    ticket: str | None = None  # ties a host's record to its copy on the machine from which it was made
    shown: Shown | None = None  # read only on demand, since a preview may be long. Older releases stored none
    passed_over: bool = False  # a later version of the run still lists the gate; this is not stored

    @property
    def claims(self) -> bool:
        """Whether the command may have had its effect."""
        return self.outcome not in ("rejected", "failed")

    def is_overdue(self, now: float) -> bool:
        """Whether its producer has had time to apply it."""
        return now - (self.finished or self.at) >= CONFIRM_WITHIN

    def is_ignored(self, now: float) -> bool:
        """Whether its producer has had time to apply it, and has gone on without doing so."""
        return self.is_overdue(now) and self.passed_over and self.outcome in ("sent", "unconfirmed")


def _as_decision(summary: Summary, outside: OutsideDecision) -> Decision:
    return Decision(
        id=-digest_of((summary.key, outside.gate)),  # stored decisions count from 1
        key=summary.key,
        gate=outside.gate,
        title=mask(summary.title),
        project=summary.project,
        what=outside.what,
        action=outside.action,
        at=outside.at or summary.updated,
        user=f"{outside.by} (says {summary.key.format})",
        command=Command((), None),
        outcome="resolved",
        message="",
        finished=None,
        request=None,
        site=None,
        decided_on=Bookmark(()),
        dropped=None,
    )


def with_outside_decisions(own: Sequence[Decision], runs: Iterable[Summary]) -> Sequence[Decision]:
    """Adds, for showing only, the decisions that these runs tell of and runhud did not send. The oldest are first."""
    told = [_as_decision(summary, outside) for summary in runs for outside in summary.outside_decisions]
    if not told:
        return own
    sent = {(made.key, made.gate, made.action) for made in own if made.claims}
    others = [made for made in told if (made.key, made.gate, made.action) not in sent]
    return list(heapq.merge(own, sorted(others, key=attrgetter("at")), key=attrgetter("at")))


# What has become of a gate, or of an action on a run. It is "unheard" if its program no longer waits for a reply.
GateState = Decision | Literal["sending", "unheard", "unreachable"] | None


def is_answered(state: GateState, now: float) -> bool:
    """Whether a gate needs nobody for now. It does again if its decision fails, or is not applied in time."""
    if isinstance(state, Decision):
        return state.outcome in ("sent", "resolved") and not state.is_overdue(now)
    return state == "sending"


class Decisions(NamedTuple):
    """All the decisions, and the latest one on each pending gate or run."""

    all: Sequence[Decision] = ()  # the oldest first
    on_gates: Mapping[tuple[RunKey, str, int], Decision] = {}  # by run, gate id and the request's own digest
    on_runs: Mapping[RunKey, Decision] = {}

    def latest(self, summary: Summary, gate_id: str | None) -> Decision | None:
        """With no gate, the last action on the run, while the run is in the state for which that was chosen."""
        if gate_id is None:
            action = self.on_runs.get(summary.key)
            return action if action and action.run_state == RunState.of(summary) else None
        gate = summary.gate(gate_id) if self.on_gates else None
        return self.on_gates.get((summary.key, gate_id, gate.request.own)) if gate else None
