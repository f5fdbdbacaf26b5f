"""Devthink's store: plan progress, with the plan and the gates from sibling files or from the same dump."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...models import devthink as model
from ..run import Agent, Gate, NextStep, Phase, Run, RunKey, Status
from ..summary import Source
from ..text import duration, path_text
from ..times import from_ms, iso
from .base import Format, Found, Subject, joined, member, shared_keys

_FIELDS = set(model.DevthinkProgress.model_fields)
_SCHEMA = "devthink-progress"


def _is_progress(value: Any) -> bool:
    if shared_keys(value, ("planid", "completedsteps", "updatedat")) < 2:
        return False
    return "completedsteps" in value or "outcomes" in value or value.keys() <= _FIELDS


def _only(value: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: item for key, item in value.items() if key in keys}


def _scope(source: Source) -> str:
    return path_text(os.path.dirname(source.path))


def _named(source: Source, name: str) -> bool:
    return source.path[-len(name) - 1 :].lower() == os.sep + name


class Devthink(Format):
    name = "devthink"
    answered_in = "Devthink's own prompt"

    def recognise(self, value: dict[str, Any], source: Source) -> Sequence[Found]:
        # The same store keeps passwords, so only what is named here gets any further.
        if _is_progress(value):
            return [Found(_only(value, _FIELDS))]
        if _is_progress(value.get("progress")):
            return [Found(_only(value, model.Store.model_fields))]
        if "id" in value and shared_keys(value, ("steps", "objective")) and _named(source, "plan.json"):
            return [self._sibling("plan", value, source)]
        return ()

    def recognise_array(self, value: list[Any], source: Source) -> Sequence[Found]:
        if _named(source, "confirmgates.json") and (not value or any(member(gate, "gateid") for gate in value)):
            return [self._sibling("confirmgates", value, source)]
        return ()

    def _sibling(self, key: str, value: Any, source: Source) -> Found:
        return Found({key: value}, RunKey(self.name, _scope(source), ""), whole_scope=True)

    def check_addition(self, document: Any) -> None:
        model.Store.model_validate(document)

    def subjects(self, document: Any) -> Iterator[Subject]:
        path = ("progress",) if "progress" in document else ()
        if _is_progress(progress := member(document, *path)):
            yield Subject(_SCHEMA, progress, path, "planprogress")
            outcomes = progress.get("outcomes")
            for index, outcome in enumerate(outcomes if isinstance(outcomes, list) else ()):
                yield Subject(_SCHEMA, outcome, (*path, "outcomes", index), "stepoutcome")

    def build(self, document: Any, source: Source, additions: Sequence[Any]) -> Run:
        dump = {key: value for addition in additions for key, value in addition.items()}
        if "progress" not in document:
            document = {"progress": model.DevthinkProgress.model_validate(document)}
        store = model.Store.model_validate(dump | document)
        progress = store.progress
        assert progress
        plan = store.plan if store.plan and store.plan.id == progress.planid else None
        finished = bool(plan and plan.completedat is not None)
        last = progress.outcomes[-1] if progress.outcomes else None
        gates = _gates(store, progress, finished)
        status: Status = "running"
        if gates:
            status = "waiting"
        elif finished:
            status = "completed"
        elif last and not last.ok:
            status = "failed"
        steps = _steps(progress, plan, gates)
        done = set(progress.completedsteps)
        planned = plan and plan.steps
        stage = f"{sum(step.id in done for step in planned)}/{len(planned)}" if planned else f"{len(done)} done"
        return Run(
            key=RunKey(self.name, _scope(source), progress.planid),
            title=(plan and plan.objective) or progress.planid,
            status=status,
            stage=stage,
            may_idle=True,
            updated=from_ms(progress.updatedat) or source.mtime,
            rank=(progress.updatedat,),
            why=f"{last.stepid}: {last.summary}" if last and status == "failed" else None,
            next=NextStep(f"answer the gate in {self.answered_in}") if gates else None,
            phases=[Phase("Steps", status, agents=steps, summary=stage)],
            gates=gates,
            details={
                "run": progress.runid,
                "completed": iso(from_ms(plan.completedat)) if plan else None,
                "tabs": progress.tasktabs,
                "replaced plans": progress.prior,
            },
        )


def _gates(store: model.Store, progress: model.DevthinkProgress, finished: bool) -> list[Gate]:
    """`gatewaits` is history. Open gates are in `confirmgates`; without it, the last outcome may give one away."""
    if store.confirmgates is not None:
        return [_gate(gate) for gate in store.confirmgates if gate.state == "open" and gate.runid == progress.planid]
    for last in progress.outcomes[-1:]:
        reason = member(last.details, "denied", "reason")
        if not last.ok and not finished and isinstance(reason, str) and "gate opened" in reason:
            return [Gate(last.stepid, reason, "probable gate", from_ms(last.at), agent=last.stepid)]
    return []


def _gate(gate: model.ConfirmGate) -> Gate:
    what = joined(gate.kind, gate.stepid and f"for step {gate.stepid}", gate.origin and f"at {gate.origin}", by=" ")
    request = {"origin": gate.origin, "payload": gate.payload}
    return Gate(gate.gateid, what or gate.gateid, gate.kind, from_ms(gate.openedat), agent=gate.stepid, request=request)


def _steps(progress: model.DevthinkProgress, plan: model.Plan | None, gates: Sequence[Gate]) -> list[Agent]:
    planned = {step.id: step for step in (plan and plan.steps) or ()}
    outcomes: dict[str, list[model.StepOutcome]] = {}
    for outcome in progress.outcomes:
        outcomes.setdefault(outcome.stepid, []).append(outcome)
    done, gated = set(progress.completedsteps), {gate.agent for gate in gates}
    steps = []
    for name in dict.fromkeys([*planned, *progress.completedsteps, *outcomes]):
        tries = outcomes.get(name, [])
        status: Status = "queued"
        if name in gated:
            status = "waiting"
        elif tries and not tries[-1].ok:
            status = "failed"
        elif tries or name in done:
            status = "completed"
        steps.append(_step(name, status, tries, planned.get(name), progress))
    return steps


def _step(
    name: str,
    status: Status,
    tries: Sequence[model.StepOutcome],
    planned: model.PlanStep | None,
    progress: model.DevthinkProgress,
) -> Agent:
    perf, wait, turnaround = progress.perf.get(name), progress.gatewaits.get(name), progress.turnarounds.get(name)
    milliseconds = perf.duration if perf and perf.duration is not None else turnaround
    seconds = None if milliseconds is None else milliseconds / 1000
    ended = from_ms(tries[-1].at) if tries else None
    details = {
        "kind": planned and planned.kind,
        "environment": progress.environments.get(name),
        "turnaround": turnaround and duration(turnaround / 1000),
        "perf": perf,
        "gate wait": wait
        and {"gate": wait.gateid, "kind": wait.kind, "waited": wait.waitedms and duration(wait.waitedms / 1000)},
        "outcomes": [dict(outcome) | {"at": iso(from_ms(outcome.at))} for outcome in tries],
        "changes": progress.deltas.get(name),
    }
    summary = tries[-1].summary if tries else planned and planned.summary
    started = ended and min(max(ended - (seconds or 0), 0), ended)
    return Agent(name, status, summary=summary, duration=seconds, details=details, started=started, ended=ended)


FORMAT = Devthink()
