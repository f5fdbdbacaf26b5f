"""The engine's stages as phases, each with its agents' turns."""

from collections.abc import Sequence

from ....models import cohorte_engine as model
from ...domain.checks import Check
from ...domain.run import Agent, Phase
from ...domain.status import Status
from ...times import parse_time
from .turns import Turn, is_phase_end

_STAGES = ("intake", "brainstorm", "spec", "plan", "build", "checks", "review", "fix", "ship")
_ALWAYS_SHOWN = ("build", "checks", "review", "ship")


def changed_files(data: model.EventData) -> list[str]:
    return [*(data.changed_files or ()), *(["… and more"] if data.changed_files_truncated else ())]


def _summary(stage: str, data: model.EventData) -> str | None:
    if data.verdict:
        # The engine overrules a reviewer who is content while checks fail or surfaces are not covered.
        overruled = data.verdict == "ready" and data.ready is False
        return "not ready, whatever the reviewer said" if overruled else f"verdict: {data.verdict}"
    files = ", ".join(changed_files(data)) if stage in ("build", "fix") else None
    return f"changed {files}" if files else None


def phases_of(
    export: model.CohorteEngineExport, status: Status, turns: Sequence[Turn], ci: Check | None
) -> list[Phase]:
    current = export.run.state.stage
    agents: dict[str, list[Agent]] = {}
    for turn in turns:
        agents.setdefault(turn.phase, []).append(turn.agent(status == "running"))
    phases: dict[str, Phase] = {}
    previous = parse_time(export.run.created_at)
    for event in filter(is_phase_end, export.events):
        stage, data, ended = event.type.split(".")[1], event.data, parse_time(event.occurred_at)
        outcome = "failed" if data.passed is False or data.ready is False else "completed"
        phases[stage] = Phase(stage.capitalize(), outcome, previous, ended, (), _summary(stage, data), data)
        previous = ended
    if current != "done":
        phases[current] = Phase(current.capitalize(), status, previous)
    elif ci:
        phases["ship"] = Phase(
            "Ship", "failed" if ci.passed is False else status, summary=ci.reason, details=ci.details
        )
    elif "ship" not in phases:
        phases["ship"] = Phase("Ship", status)
    for stage in (*_ALWAYS_SHOWN, *agents):
        phases.setdefault(stage, Phase(stage.capitalize(), agents[stage][-1].status if stage in agents else "queued"))
        phases[stage].agents = agents.get(stage, ())
    return [phases[stage] for stage in dict.fromkeys([*_STAGES, *phases]) if stage in phases]
