"""Devthink's store: plan progress, with the plan and the gates from sibling files or from the same dump."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...models import devthink as model
from ..domain.gate import Gate
from ..domain.run import Agent, Event, NextStep, Phase, Run, RunKey
from ..domain.status import Status
from ..domain.summary import Location
from ..text import duration, path_text
from ..times import from_ms, iso
from .base import DocumentFormat, Found, Subject, as_written, joined, member, shared_keys
from .events import EventSource, Listed

_FIELDS = set(model.DevthinkProgress.model_fields)
_SCHEMA = "devthink-progress"
# An approved plan is not here, because its progress gives its status.
_PLAN_STATUS: dict[str | None, Status] = {
    "draft": "queued",
    "pending": "waiting",
    "rejected": "cancelled",
    "cancelled": "cancelled",
    "expired": "cancelled",
    "completed": "completed",
}
_PLAN_WHY: dict[str | None, str] = {
    "draft": "its plan is a draft",
    "rejected": "its plan was rejected",
    "cancelled": "its plan was cancelled",
    "expired": "its plan expired",
}
_FIELD_WORDS = {
    "planid": "plan",
    "runid": "run record",
    "stepid": "step",
    "ok": "succeeded",
    "outcomes": "tries",
    "completedsteps": "completed steps",
    "tasktabs": "tabs",
    "gatewaits": "gate waits",
    "updatedat": "updated at",
}
_NOTES = ("wizard", "fetchretry", "upload")


def _is_progress(value: Any) -> bool:
    if shared_keys(value, ("planid", "completedsteps", "updatedat")) < 2:
        return False
    return "completedsteps" in value or "outcomes" in value or value.keys() <= _FIELDS


def _only(value: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: item for key, item in value.items() if key in keys}


def _scope(path: str) -> str:
    return path_text(os.path.dirname(path))


def _named(path: str, name: str) -> bool:
    return path[-len(name) - 1 :].lower() == os.sep + name


class Devthink(DocumentFormat):
    name = "devthink"
    keys = ("planid", "completedsteps", "gateid")
    answered_in = "Devthink's own prompt"
    ranks_by_date = True

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        # The same store keeps passwords, so only what is named here gets any further.
        if _is_progress(value):
            return [Found(_only(value, _FIELDS))]
        if _is_progress(value.get("progress")):
            return [Found(_only(value, model.Store.model_fields))]
        if "id" in value and shared_keys(value, ("steps", "objective")) and _named(path, "plan.json"):
            return [self._sibling("plan", value, path)]
        return ()

    def recognise_array(self, value: list[Any], path: str) -> Sequence[Found]:
        if _named(path, "confirmgates.json") and (not value or any(member(gate, "gateid") for gate in value)):
            return [self._sibling("confirmgates", value, path)]
        return ()

    def _sibling(self, key: str, value: Any, path: str) -> Found:
        return Found({key: value}, RunKey(self.name, _scope(path), ""))

    def check_addition(self, document: Any) -> None:
        model.Store.model_validate(document)

    def subjects(self, document: Any) -> Iterator[Subject]:
        path = ("progress",) if "progress" in document else ()
        if _is_progress(progress := member(document, *path)):
            yield Subject(_SCHEMA, progress, path, "planprogress")
            outcomes = progress.get("outcomes")
            for index, outcome in enumerate(outcomes if isinstance(outcomes, list) else ()):
                yield Subject(_SCHEMA, outcome, (*path, "outcomes", index), "stepoutcome")

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        dump = {key: value for addition in additions for key, value in addition.items()}
        if "progress" not in document:
            document = {"progress": model.DevthinkProgress.model_validate(document)}
        store = model.Store.model_validate(dump | document)
        progress = store.progress
        assert progress
        plan = store.plan if store.plan and store.plan.id == progress.planid else None
        state = plan.state if plan else None
        gates = _gates(store, progress, plan)
        is_replaced = _is_replaced(progress, store.plan, gates)
        if is_replaced:
            gates = []
        status, why = _status(progress, plan, gates), _PLAN_WHY.get(state)
        if is_replaced and status == "running":
            status, why = "unknown", "a later plan replaced it, so how it ended is unknown"
        failure = progress.outcomes[-1] if status == "failed" else None
        steps = _steps(progress, plan, gates, status)
        done = set(progress.completedsteps)
        planned = plan.steps if plan else None
        stage = f"{sum(step.id in done for step in planned)}/{len(planned)}" if planned else f"{len(done)} done"
        return Run(
            key=RunKey(self.name, _scope(location.path), progress.planid),
            title=plan.objective if plan and plan.objective else progress.planid,
            status=status,
            stage=as_written(state, status) or stage,
            may_idle=True,
            updated=from_ms(progress.updatedat) or 0,
            rank=(progress.updatedat,),
            why=f"{failure.stepid}: {failure.summary}" if failure else why,
            next=NextStep(f"answer its request in {self.answered_in}") if gates else None,
            phases=[Phase("Steps", status, agents=steps, summary=stage)],
            gates=gates,
            details={
                "plan state": state,
                "origin": plan.origin if plan else None,
                "run record": progress.runid,
                "created": iso(from_ms(plan.createdat)) if plan else None,
                "completed": iso(from_ms(plan.completedat)) if plan else None,
                "tabs": progress.tasktabs,
                "replaced plans": [_in_words(plan) for plan in progress.prior],
            },
        )

    def events(self, run: Run, document: Any, location: Location) -> Iterable[EventSource]:
        outcomes = model.DevthinkProgress.model_validate(document.get("progress", document)).outcomes
        return [Listed([(outcome.at, _event(outcome)) for outcome in outcomes])] if outcomes else []


def _event(outcome: model.StepOutcome) -> Event:
    return Event(from_ms(outcome.at), outcome.stepid, "failure" if _is_failure(outcome) else "outcome", outcome.summary)


def _is_failure(outcome: model.StepOutcome) -> bool:
    """Some outcomes are only notes on a step that is still going, whatever their `ok`."""
    return not outcome.ok and all(member(outcome.details, kind) is None for kind in _NOTES)


def _is_replaced(progress: model.DevthinkProgress, stored: model.Plan | None, gates: Sequence[Gate]) -> bool:
    """Whether the store has moved on to another plan. It holds one at a time, and leaves the last one's gates open.

    The earlier plan's progress may still be updated afterwards, so any moment at which that plan was at work counts.
    """
    if stored is None or stored.id == progress.planid:
        return False
    if (created := from_ms(stored.createdat)) is None:
        return True
    moments = [from_ms(progress.updatedat), *(from_ms(outcome.at) for outcome in progress.outcomes)]
    moments += [gate.since for gate in gates]
    return any(moment is not None and moment <= created for moment in moments)


def _is_finished(progress: model.DevthinkProgress, plan: model.Plan | None) -> bool:
    if plan is None:
        return False
    all_done = plan.steps and {step.id for step in plan.steps} <= set(progress.completedsteps)
    return plan.completedat is not None or bool(all_done)


def _status(progress: model.DevthinkProgress, plan: model.Plan | None, gates: Sequence[Gate]) -> Status:
    state = plan.state if plan else None
    if gates:
        return "waiting"
    if state not in (None, "approved"):
        return _PLAN_STATUS.get(state, "unknown")
    if _is_finished(progress, plan):
        return "completed"
    return "failed" if progress.outcomes and _is_failure(progress.outcomes[-1]) else "running"


def _gates(store: model.Store, progress: model.DevthinkProgress, plan: model.Plan | None) -> list[Gate]:
    """`gatewaits` is history. Open gates are in `confirmgates`; without it, the last outcome may give one away."""
    if plan and plan.state in _PLAN_STATUS:  # the plan is not under way, so no step of it can be waiting
        return [_plan_gate(plan)] if plan.state == "pending" else []
    if store.confirmgates is not None:
        return [_gate(gate) for gate in store.confirmgates if gate.state == "open" and gate.runid == progress.planid]
    if progress.outcomes:
        last = progress.outcomes[-1]
        reason = member(last.details, "denied", "reason")
        if not last.ok and isinstance(reason, str) and "gate opened" in reason and not _is_finished(progress, plan):
            return [Gate(last.stepid, reason, "probable gate", from_ms(last.at), agent=last.stepid)]
    return []


def _plan_gate(plan: model.Plan) -> Gate:
    steps = [
        joined(step.summary or step.id, step.kind, f"risk: {step.risk}" if step.risk else None)
        for step in plan.steps or ()
    ]
    return Gate(
        id=plan.id,
        what=f"approve the plan: {plan.objective or plan.id}",
        kind="plan",
        since=from_ms(plan.createdat),
        expires=from_ms(plan.expiresat),
        request={"origin": plan.origin, "steps": steps},
    )


def _gate(gate: model.ConfirmGate) -> Gate:
    step = f"for step {gate.stepid}" if gate.stepid else None
    origin = f"at {gate.origin}" if gate.origin else None
    what = joined(gate.kind, step, origin, by=" ")
    request = {"origin": gate.origin, "payload": gate.payload}
    return Gate(gate.gateid, what or gate.gateid, gate.kind, from_ms(gate.openedat), agent=gate.stepid, request=request)


def _steps(
    progress: model.DevthinkProgress, plan: model.Plan | None, gates: Sequence[Gate], run_status: Status
) -> list[Agent]:
    planned = {step.id: step for step in plan.steps or ()} if plan else {}
    outcomes: dict[str, list[model.StepOutcome]] = {}
    for outcome in progress.outcomes:
        outcomes.setdefault(outcome.stepid, []).append(outcome)
    done, gated = set(progress.completedsteps), [gate.agent for gate in gates if gate.agent]
    stopped_at = progress.outcomes[-1].stepid if run_status == "failed" else None

    def status_of(name: str) -> Status:
        if name in gated:
            return "waiting"
        if name in done and name != stopped_at:  # an outcome that is `ok` does not say that its step is done
            return "completed"
        if name in outcomes and _is_failure(outcomes[name][-1]):
            return "failed"
        if run_status == "cancelled":
            return "cancelled"
        if name in outcomes:
            return "running" if run_status == "running" else "unknown"
        return "queued" if name in planned and run_status != "completed" else "unknown"

    measured = [*progress.perf, *progress.environments, *progress.turnarounds, *progress.gatewaits, *progress.deltas]
    names = dict.fromkeys([*planned, *progress.completedsteps, *outcomes, *gated, *measured])
    return [_step(name, status_of(name), outcomes.get(name, []), planned.get(name), progress) for name in names]


def _wait(wait: model.GateWait) -> dict[str, object]:
    return {
        "gate": wait.gateid,
        "kind": wait.kind,
        "opened": iso(from_ms(wait.openedat)),
        "resolved": iso(from_ms(wait.resolvedat)),
        "waited": None if wait.waitedms is None else duration(wait.waitedms / 1000),
    }


def _in_words(record: dict[str, Any]) -> dict[str, Any]:
    """Devthink runs the words of a field's name together."""
    named = {_FIELD_WORDS.get(field, field): value for field, value in record.items()}
    if isinstance(tries := named.get("tries"), list):
        named["tries"] = [{_FIELD_WORDS.get(f, f): v for f, v in one.items()} for one in tries if isinstance(one, dict)]
    return named


def _step(
    name: str,
    status: Status,
    tries: Sequence[model.StepOutcome],
    planned: model.PlanStep | None,
    progress: model.DevthinkProgress,
) -> Agent:
    perf, wait, turnaround = progress.perf.get(name), progress.gatewaits.get(name), progress.turnarounds.get(name)
    # A turnaround is the time of a worker that the step was handed to, and not the step's own.
    seconds = perf.duration / 1000 if perf and perf.duration is not None else None
    ended = from_ms(tries[-1].at) if tries and status in ("completed", "failed") else None
    details = {
        "kind": planned.kind if planned else None,
        "risk": planned.risk if planned else None,
        "environment": progress.environments.get(name),
        "worker turnaround": None if turnaround is None else duration(turnaround / 1000),
        "queries": perf.queries if perf else None,
        "cache hits": perf.cachehits if perf else None,
        "gate wait": _wait(wait) if wait else None,
        "tries": [_in_words(dict(outcome)) for outcome in tries],
        "changes": progress.deltas.get(name),
    }
    description = planned.summary if planned else None
    result = tries[-1].summary if tries else None
    summary = joined(description, None if result == description else result, by=": ")
    started = None if ended is None or seconds is None else min(max(ended - seconds, 0), ended)
    return Agent(name, status, summary=summary, duration=seconds, details=details, started=started, ended=ended)


FORMAT = Devthink()
