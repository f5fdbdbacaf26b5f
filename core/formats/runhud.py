"""runhud's own format, which is already in our vocabulary."""

from collections.abc import Sequence
from typing import Any

from ...models import runhud as model
from ..domain.run import STATUSES, Agent, Budget, Check, Gate, NextStep, Phase, Preview, Run, RunKey, Status
from ..domain.summary import Source
from ..times import parse_time
from .base import DocumentFormat, Found, as_written, shared_keys


class Runhud(DocumentFormat):
    name = "runhud"
    keys = ("runhud",)
    schema = "runhud-run"

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        ours = "runhud" in value and (isinstance(value["runhud"], int) or shared_keys(value, ("id", "status")))
        return [Found(value)] if ours else ()

    def build(self, document: Any, source: Source, additions: Sequence[Any]) -> Run:
        run = model.RunhudRun.model_validate(document)
        status, written = _status(run.status), parse_time(run.updated)
        phases = [_phase(phase) for phase in run.phases or ()]
        reached = [phase.name for phase in phases if phase.status != "queued"]
        return Run(
            key=RunKey(self.name, "", run.id),
            title=run.title or run.id,
            status=status,
            stage=as_written(run.status, status) or (reached[-1] if reached else ""),
            updated=written or 0,
            rank=(written,) if written else (),
            tokens=run.tokens,
            cost=run.cost_usd,
            next=NextStep("decide the gate") if run.gates else None,
            phases=phases,
            budgets=[Budget(budget.name, budget.used, budget.limit, budget.unit) for budget in run.budgets or ()],
            gates=[_gate(gate) for gate in run.gates or ()],
            checks=[Check(check.name, check.passed, check.reason) for check in run.checks or ()],
            details={"updated, as written": None if written else run.updated},
        )


def _status(word: str | None) -> Status:
    """People write this format themselves, often from an enum's name."""
    return STATUSES.get((word or "").strip().lower(), "unknown")


def _agent(agent: model.Agent) -> Agent:
    status = _status(agent.status)
    return Agent(agent.name, status, agent.model, as_written(agent.status, status, agent.summary), agent.tokens)


def _phase(phase: model.Phase) -> Phase:
    status, agents = _status(phase.status), [_agent(agent) for agent in phase.agents or ()]
    started, ended = parse_time(phase.started), parse_time(phase.ended)
    return Phase(phase.name, status, started, ended, agents, as_written(phase.status, status))


def _gate(gate: model.Gate) -> Gate:
    expires = parse_time(gate.expires)
    built = Gate(gate.id, gate.what or gate.id, gate.kind, parse_time(gate.since), expires, gate.hint)
    if gate.preview:
        is_diff = gate.preview.startswith(("diff ", "--- ", "@@ "))
        built.preview = Preview("diff" if is_diff else "command", gate.preview)
    if gate.expires and expires is None:
        built.unanswered = f"it expires at “{gate.expires}”"
    return built


FORMAT = Runhud()
