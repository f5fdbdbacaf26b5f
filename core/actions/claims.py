"""A recorded decision, and the rules that say what it claims and when that claim is over.

An action on a run is recorded as a decision with no gate. It claims that action for as long as the run's state lasts.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from .. import formats
from ..domain.asking import Bookmark, Timeline
from ..domain.damage import Damage, doubt
from ..domain.run import RunKey
from ..domain.summary import GateSummary, RequestDigest, Summary
from ..formats.base import Outcome
from .commands import Command, Refusal
from .places import Place, Places, ids_of

CONFIRM_WITHIN = 30  # seconds for a newer document to appear


class RunState(NamedTuple):
    """What an action was chosen for. A heartbeat does not change it. The history file stores it."""

    status: str
    state: str | None
    asker: str | None

    @classmethod
    def of(cls, summary: Summary) -> "RunState":
        return cls(summary.status, summary.state, summary.asker)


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
    request: RequestDigest | None  # history format 1 stored neither this nor the place
    place: Place | None
    decided_on: Bookmark
    dropped: Bookmark | None  # where its claim ended
    answer: str | None = None
    reason: str | None = None
    run_state: RunState | None = None  # set in an action on a run
    passed_over: bool = False  # a later version of the run still lists the gate; this is not stored

    @property
    def claims(self) -> bool:
        """Whether the command may have had its effect."""
        return self.outcome not in ("rejected", "failed")

    def is_ignored(self, now: float) -> bool:
        """Whether its producer has had time to apply it, and has gone on without doing so."""
        waited = now - (self.finished or self.at) >= CONFIRM_WITHIN
        return waited and self.passed_over and self.outcome in ("sent", "unconfirmed")

    def _request_in(self, summary: Summary) -> RequestDigest:
        if self.request:
            return self.request
        gates = (version.gate(self.gate) for version in summary.versions)
        return next((gate.request for gate in gates if gate and gate.what == self.what), RequestDigest(-1))

    def concerns(self, summary: Summary, gate: GateSummary, places: Places) -> bool:
        """Whether this gate, which has the decision's ids, is the asking that was decided."""
        request = self._request_in(summary)
        if not places.is_same_run(self.place, self.key, summary):
            return False
        if self.run_state or not request.matches(gate.request):
            return False
        if self.place and not places.is_same_project(self.place, summary, gate.id):
            return False
        dropped = self.dropped or self._drop_in(summary, places)
        return not (dropped and Timeline(summary.versions, self.gate, request, places.real).has_moved_past(dropped))

    def repeated_by(self, summary: Summary, action: str, places: Places) -> bool:
        """Whether this is that action, on this run, in the state that the run is still in."""
        if self.dropped or (self.action, self.run_state) != (action, RunState.of(summary)):
            return False
        is_same_project = not self.place or places.is_same_project(self.place, summary, None)
        return is_same_project and places.is_same_run(self.place, self.key, summary)

    def _drop_in(self, summary: Summary, places: Places) -> Bookmark | None:
        witnesses = places.witnesses(self.place, self.key, summary)
        if self.run_state:
            later = [version for version in witnesses[:1] if version.order > self.decided_on.order]
            return next((Bookmark(v.order, existing=()) for v in later if RunState.of(v) != self.run_state), None)
        return Timeline(witnesses, self.gate, self._request_in(summary), places.real).dropped_since(self.decided_on)

    def settled(self, summary: Summary, places: Places, now: float) -> "Decision":
        """What a run's present versions say of this decision."""
        if self.dropped or not places.witnesses(self.place, self.key, summary):
            return self
        if dropped := self._drop_in(summary, places):
            return self._replace(dropped=dropped, outcome="resolved" if self.claims else self.outcome)
        if self.place and self.place.is_asker and not self.run_state and not summary.gate(self.gate):
            return self  # a hook's gate goes without any later version of its run
        silent = summary.order <= self.decided_on.order
        if self.outcome == "sent" and silent and now - (self.finished or self.at) > CONFIRM_WITHIN:
            return self._replace(outcome="unconfirmed", message=f"no newer document within {CONFIRM_WITHIN} s")
        return self


# What has become of a gate, or of an action on a run. It is "unheard" if its program no longer waits for a reply.
Progress = Decision | Literal["sending", "unheard"] | None


class AlreadyClaimed(Refusal):
    def __init__(self, earlier: Decision) -> None:
        done = "done" if earlier.run_state else "decided"
        super().__init__(f"already {done}: {earlier.action} by {earlier.user}, {earlier.outcome}")
        self.earlier = earlier


def _may_have_another_key(key: RunKey) -> bool:
    return not key.scope if formats.is_keyed_by_project(key.format) else ids_of(key) != key


def settle(
    decisions: Sequence[Decision], runs: Mapping[RunKey, Summary], damage: Sequence[Damage], places: Places, now: float
) -> list[Decision]:
    """Returns the decisions as these runs leave them. A run that is in doubt settles nothing."""
    open_ids = {made.key.id for made in decisions if not made.dropped and _may_have_another_key(made.key)}
    by_id = [summary for key, summary in runs.items() if key.id in open_ids] if open_ids else []

    def settled(decision: Decision) -> Decision:
        namesakes = [summary for summary in by_id if ids_of(summary.key) == ids_of(decision.key)]
        if formats.is_keyed_by_project(decision.key.format):
            # Several projects may share the old key. While one of them still asks, the others settle nothing.
            asking = [
                one for one in namesakes if (gate := one.gate(decision.gate)) and decision.concerns(one, gate, places)
            ]
            namesakes = asking or namesakes
        for summary in namesakes or filter(None, [runs.get(decision.key)]):
            if not doubt(summary, damage):
                decision = decision.settled(summary, places, now)
        return decision

    return [decision if decision.dropped else settled(decision) for decision in decisions]


class Decisions:
    """All the decisions, oldest first, and the latest one on each pending gate or run. A look-up reads nothing."""

    def __init__(self) -> None:
        self.all: Sequence[Decision] = []
        self._latest: dict[tuple[RunKey, str, int], Decision] = {}
        self._actions: dict[RunKey, Decision] = {}

    @classmethod
    def matched(
        cls,
        decisions: Sequence[Decision],
        runs: Mapping[RunKey, Summary],
        gates: Iterable[tuple[Summary, GateSummary]],
        places: Places,
    ) -> "Decisions":
        found, by_ids = cls(), dict[tuple[RunKey, str], list[Decision]]()
        for decision in decisions:
            by_ids.setdefault((ids_of(decision.key), decision.gate), []).append(decision)
            if (run := runs.get(decision.key)) and decision.repeated_by(run, decision.action, places):
                found._actions[decision.key] = decision
        for summary, gate in gates:
            made = reversed(by_ids.get((ids_of(summary.key), gate.id), ()))
            if latest := next((decision for decision in made if decision.concerns(summary, gate, places)), None):
                timeline = Timeline(summary.versions, gate.id, gate.request, places.real)
                passed_over = timeline.has_moved_past(latest.decided_on)
                found._latest[summary.key, gate.id, gate.request.own] = latest._replace(passed_over=passed_over)
        pending = {decision.id: decision for decision in found._latest.values()}
        found.all = [pending.get(decision.id, decision) for decision in decisions]
        return found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decisions) and vars(self) == vars(other)

    def latest(self, summary: Summary, gate_id: str | None) -> Decision | None:
        """With no gate, the last action on the run, while the run is in the state for which that was chosen."""
        if gate_id is None:
            action = self._actions.get(summary.key)
            return action if action and action.run_state == RunState.of(summary) else None
        gate = summary.gate(gate_id) if self._latest else None
        return gate and self._latest.get((summary.key, gate_id, gate.request.own))
