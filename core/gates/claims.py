"""The rules that say what a recorded decision claims, and when that claim is over.

A decision claims its gate, so that nobody answers it twice. An action claims its run for as long as the state lasts.
"""

import os
from collections.abc import Iterable, Mapping, Sequence

from ..domain.damage import Damage, doubt
from ..domain.decisions import CONFIRM_WITHIN, Decision, Decisions, RunState
from ..domain.gate_identity import Bookmark, Timeline
from ..domain.outcomes import outcome_words
from ..domain.run import RunKey
from ..domain.summary import GateSummary, Summary
from ..store.history.earlier_releases import ids_of, is_about, may_be_former, request_of, witnesses
from ..store.sites import Sites
from .commands import Commands, Refusal


class AlreadyClaimed(Refusal):
    def __init__(self, earlier: Decision) -> None:
        done = "done" if earlier.run_state else "decided"
        super().__init__(f"already {done}: {outcome_words(earlier)} ({earlier.user})")
        self.earlier = earlier


class Claims:
    """Compares decisions with runs as they are now. It reads the disk, to resolve links."""

    def __init__(self, sites: Sites, commands: Commands) -> None:
        self.sites, self.commands = sites, commands

    def _is_about(self, decision: Decision, summary: Summary, gate_id: str | None) -> bool:
        return is_about(decision, summary, self.sites, lambda: self.commands.destination(summary, gate_id))

    def timeline(self, summary: Summary, gate: GateSummary) -> Timeline:
        return Timeline(summary.versions, gate.id, gate.request, self.sites.real)

    def is_on_gate(self, decision: Decision, summary: Summary, gate: GateSummary) -> bool:
        """Whether this gate, which has the decision's ids, is still the request that was decided."""
        request = request_of(decision, summary)
        if decision.run_state or not request.matches(gate.request) or not self._is_about(decision, summary, gate.id):
            return False
        dropped = decision.dropped or self._find_drop(decision, summary)
        timeline = Timeline(summary.versions, gate.id, request, self.sites.real)
        return not (dropped and timeline.has_moved_past(dropped))

    def is_on_run(self, decision: Decision, summary: Summary, action: str) -> bool:
        """Whether the decision is that action, on this run, in the state that the run is still in."""
        if decision.dropped or (decision.action, decision.run_state) != (action, RunState.of(summary)):
            return False
        return self._is_about(decision, summary, None)

    def _find_drop(self, decision: Decision, summary: Summary) -> Bookmark | None:
        """Finds the version in which the gate went, or in which the run left its state. None if there is none yet."""
        versions = witnesses(decision, summary, self.sites)
        if not decision.run_state:
            timeline = Timeline(versions, decision.gate, request_of(decision, summary), self.sites.real)
            return timeline.dropped_since(decision.decided_on)
        latest = versions[0] if versions else None
        if latest and latest.order > decision.decided_on.order and RunState.of(latest) != decision.run_state:
            return Bookmark(latest.order, existing=())
        return None

    def _settled_by(self, decision: Decision, summary: Summary, now: float) -> Decision:
        """Returns the decision as this run now leaves it: resolved, overdue and so unconfirmed, or unchanged."""
        if decision.dropped or not witnesses(decision, summary, self.sites):
            return decision
        if dropped := self._find_drop(decision, summary):
            return decision._replace(dropped=dropped, outcome="resolved" if decision.claims else decision.outcome)
        if decision.site and decision.site.is_asker and not decision.run_state and not summary.gate(decision.gate):
            return decision  # a hook's gate goes without any later version of its run
        is_silent = summary.order <= decision.decided_on.order
        if decision.outcome == "sent" and is_silent and decision.is_overdue(now):
            return decision._replace(
                outcome="unconfirmed",
                message=f"the run showed no change within {CONFIRM_WITHIN} s: check that it is still alive",
            )
        return decision

    def settle(
        self, decisions: Sequence[Decision], runs: Mapping[RunKey, Summary], damage: Sequence[Damage], now: float
    ) -> list[Decision]:
        """Returns the decisions as these runs leave them. A run that is in doubt settles nothing."""
        open_keys = [made.key for made in decisions if not made.dropped]
        loose_ids = {key.id for key in open_keys if may_be_former(key) or _has_folder(key)}
        by_ids: dict[RunKey, list[Summary]] = {}
        for key, summary in runs.items() if loose_ids else ():
            if key.id in loose_ids:
                by_ids.setdefault(ids_of(key), []).append(summary)
        settled = []
        for decision in decisions:
            candidates = [] if decision.dropped else self._runs_of(decision, runs, by_ids.get(ids_of(decision.key), []))
            for summary in candidates:
                if not doubt(summary, damage):
                    decision = self._settled_by(decision, summary, now)
            settled.append(decision)
        return settled

    def _runs_of(self, decision: Decision, runs: Mapping[RunKey, Summary], namesakes: list[Summary]) -> list[Summary]:
        """The runs that may settle a decision. While one of several with its ids still asks, only that one may."""
        if not namesakes:
            return [runs[decision.key]] if decision.key in runs else []
        if _has_folder(decision.key):
            return namesakes
        gates = [(summary, summary.gate(decision.gate)) for summary in namesakes]
        return [summary for summary, gate in gates if gate and self.is_on_gate(decision, summary, gate)] or namesakes

    def match(
        self,
        decisions: Sequence[Decision],
        runs: Mapping[RunKey, Summary],
        gates: Iterable[tuple[Summary, GateSummary]],
    ) -> Decisions:
        """Finds the latest decision on each of the pending gates, and the latest action on each run."""
        by_ids: dict[tuple[RunKey, str], list[Decision]] = {}
        on_gates: dict[tuple[RunKey, str, int], Decision] = {}
        on_runs: dict[RunKey, Decision] = {}
        for decision in decisions:
            by_ids.setdefault((ids_of(decision.key), decision.gate), []).append(decision)
            if (
                decision.run_state
                and (run := runs.get(decision.key))
                and self.is_on_run(decision, run, decision.action)
            ):
                on_runs[decision.key] = decision
        for summary, gate in gates:
            made = reversed(by_ids.get((ids_of(summary.key), gate.id), ()))
            if latest := next((decision for decision in made if self.is_on_gate(decision, summary, gate)), None):
                passed_over = self.timeline(summary, gate).has_moved_past(latest.decided_on)
                on_gates[summary.key, gate.id, gate.request.own] = latest._replace(passed_over=passed_over)
        pending = {decision.id: decision for decision in on_gates.values()}
        return Decisions([pending.get(decision.id, decision) for decision in decisions], on_gates, on_runs)


def _has_folder(key: RunKey) -> bool:
    return os.path.isabs(key.scope)
