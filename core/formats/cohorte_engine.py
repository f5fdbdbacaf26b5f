"""Exports of the Cohorte engine, and the calls that list and export its runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...models import cohorte_engine as model
from ..run import Agent, Check, Gate, NextStep, Phase, Run, RunKey, Status, total
from ..summary import Source
from ..text import count, money
from ..times import parse_time
from .base import Format, Found, Outcome, as_written, joined, member, shared_keys
from .cohorte_replies import explanation

_STATUS: dict[str, Status] = {
    "queued": "queued",
    "running": "running",
    "paused": "paused",
    "failed": "failed",
    "cancelled": "cancelled",
    "completed": "completed",
    "waiting_user": "waiting",
    "waiting_auth": "blocked",
    "waiting_quota": "blocked",
    "blocked": "blocked",
    "blocked_uncertain": "blocked",
}
_TURN_STATUS: dict[str, Status] = {"completed": "completed", "failed": "failed", "stopped": "cancelled"}
_VERDICT = {"passed": True, "failed": False, "errored": False}
_STAGES = ("intake", "brainstorm", "spec", "plan", "build", "checks", "review", "fix", "ship")
_ALWAYS_SHOWN = ("build", "checks", "review", "ship")
_BEFORE_RESUMING = {
    "paused": "resume it",
    "failed": "fix the cause, then resume it",
    "waiting_auth": "log in to the provider, then resume it",
    "waiting_quota": "wait for the quota to reset, then resume it",
}

LIST_RUNS = ("--json", "status")
EXPORT_RUN = ("--json", "export", "{run}", "--output", "{file}")


class Listed(NamedTuple):
    id: str
    version: int
    active: bool  # its export can change with no new version: by a decision, or by an agent's events


def listed_runs(reply: Any) -> list[Listed]:
    runs = model.StatusReply.model_validate(reply).data.runs
    return [Listed(run.id, run.state_version, _STATUS.get(run.status) in ("waiting", "running")) for run in runs]


def exported_version(export: Any) -> object:
    return member(export, "run", "state_version")


def _is_export(value: Any) -> bool:
    marked = shared_keys(value, ("database_schema_version", "exported_at"))
    return marked == 2 or (marked == 1 and member(value, "run", "feature_id") is not None)


class CohorteEngine(Format):
    name = "cohorte-engine"
    program = ("cohorte",)
    verbs = {"approve": ("--json", "approve", "{gate}"), "deny": ("--json", "deny", "{gate}")}

    def recognise(self, value: dict[str, Any], source: Source) -> Sequence[Found]:
        # Without --output, the export is printed inside the usual reply.
        return [Found(export) for export in (value, value.get("data")) if _is_export(export)]

    def build(self, document: Any, source: Source, additions: Sequence[Any]) -> Run:
        export = model.CohorteEngineExport.model_validate(document)
        run, state = export.run, export.run.state
        status = _STATUS.get(state.status, "unknown")
        latest = {event.type: event.data for event in export.events}
        nothing = model.EventData()
        review, context = latest.get("phase.review.completed", nothing), latest.get("run.context", nothing)
        changes = next((e.data for e in reversed(export.events) if e.data.changed_files is not None), nothing)
        spent = [event.data for event in export.events if event.type == "agent.usage"]
        stop = next((e.data for e in reversed(export.events) if e.type.startswith("run.")), nothing)
        stopped = status in ("failed", "blocked", "paused")
        # The engine would approve on a run that is over, so its requests are not offered.
        pending = [r for r in export.requests if r.status == "pending" and status not in ("cancelled", "completed")]
        cost = total(data.estimated_cost for data in spent)
        return Run(
            key=RunKey(self.name, run.project_id, run.id),
            title=run.feature_id,
            status=status,
            state=state.status,
            stage=as_written(state.status, status) or state.stage.capitalize(),
            updated=parse_time(run.updated_at) or source.mtime,
            rank=(parse_time(export.exported_at) or 0,),
            started=parse_time(run.created_at),
            tokens=_tokens(spent),
            cost=cost,
            why=joined(state.status.replace("_", " "), stop.message, stop.remediation, by=": ") if stopped else None,
            next=NextStep("decide the gate") if pending else _next(export),
            phases=_phases(export, status),
            usage=_usage(spent, cost),
            gates=[_gate(request, state.stage, changes, review) for request in pending],
            checks=[_check(check) for check in latest.get("phase.checks.completed", nothing).checks or ()],
            details={
                "project": run.project_id,
                "review verdict": review.verdict,
                "changed files": _changed_files(changes),
                "findings": review.findings,
                "fix cycles": state.fix_cycles,
                "repository": context.repository,
                "worktree": context.worktree,
                "base commit": state.base_commit,
                "candidate tree": state.candidate_tree_hash,
                "requests": export.requests,
                "approvals": export.approvals,
                "tasks": export.tasks,
                "attempts": export.attempts,
            },
        )

    def outcome(self, code: int, stdout: str) -> tuple[Outcome, str | None]:
        outcomes: dict[int, Outcome] = {0: "sent", 3: "rejected"}
        return outcomes.get(code, "failed"), explanation(stdout)


def _tokens(spent: Sequence[model.EventData]) -> int | None:
    """Input and output. Providers disagree on whether cached tokens are part of the input, so they are left out."""
    known = [number for data in spent for number in (data.input_tokens, data.output_tokens) if number is not None]
    return sum(known) if known else None


def _usage(spent: Sequence[model.EventData], cost: float | None) -> list[tuple[str, str]]:
    kinds = {
        "in": total(data.input_tokens for data in spent),
        "out": total(data.output_tokens for data in spent),
        "cached": total(data.cache_tokens for data in spent),
    }
    tokens = ", ".join(f"{count(number)} {kind}" for kind, number in kinds.items() if number is not None)
    lines = {"tokens": tokens, "cost": None if cost is None else f"about {money(cost)} (estimate)"}
    return [(label, text) for label, text in lines.items() if text]


def _changed_files(data: model.EventData) -> list[str]:
    return [*(data.changed_files or ()), *(["… and more"] if data.changed_files_truncated else ())]


def _turns(events: Sequence[model.Event], running: bool) -> dict[str, list[Agent]]:
    """Each agent turn, by the phase that the engine names."""
    turns: dict[str, list[Agent]] = {}
    unfinished: dict[tuple[str | None, ...], list[Agent]] = {}
    for event in events:
        data = event.data
        if event.type not in ("agent.turn.started", "agent.turn.finished", "agent.usage"):
            continue
        in_phase = turns.setdefault(data.phase or "agents", [])
        waiting = unfinished.setdefault((data.phase, data.provider, event.task_id), [])
        if event.type == "agent.turn.started" or not (waiting or in_phase):
            name = joined(data.provider, event.task_id) or "agent"
            in_phase.append(Agent(name, "running" if running else "unknown", started=parse_time(event.occurred_at)))
            waiting.append(in_phase[-1])
        agent = waiting[0] if waiting else in_phase[-1]
        if event.type == "agent.turn.finished":
            agent.status = _TURN_STATUS.get(data.status or "", "unknown")
            agent.ended, agent.details = parse_time(event.occurred_at), data
            agent.summary = as_written(data.status, agent.status, data.error_code)
            del waiting[:1]
        elif event.type == "agent.usage":
            agent.tokens = total((agent.tokens, _tokens([data])))
    return turns


def _phases(export: model.CohorteEngineExport, status: Status) -> list[Phase]:
    current = export.run.state.stage
    turns = _turns(export.events, status == "running")
    phases: dict[str, Phase] = {}
    previous = parse_time(export.run.created_at)
    for event in export.events:
        if event.type.startswith("phase.") and event.type.endswith(".completed"):
            stage, data, ended = event.type.split(".")[1], event.data, parse_time(event.occurred_at)
            failed = data.passed is False or data.ready is False
            files = ", ".join(_changed_files(data)) if stage in ("build", "fix") else None
            summary = (data.verdict and f"verdict: {data.verdict}") or (files and f"changed {files}")
            phases[stage] = Phase(
                stage.capitalize(), "failed" if failed else "completed", previous, ended, (), summary, data
            )
            previous = ended
    if current != "done":
        phases[current] = Phase(current.capitalize(), status, previous)
    elif "ship" not in phases:
        phases["ship"] = Phase("Ship", status)
    for stage in (*_ALWAYS_SHOWN, *turns):
        phases.setdefault(stage, Phase(stage.capitalize(), turns[stage][-1].status if stage in turns else "queued"))
        phases[stage].agents = turns.get(stage, ())
    return [phases[stage] for stage in dict.fromkeys([*_STAGES, *phases]) if stage in phases]


def _check(check: model.CheckResult) -> Check:
    word = None if check.status in ("passed", "failed") else check.status
    issue = None if check.environment_issue is None else str(check.environment_issue)
    reason = joined(word, f"exit {check.exit_code}" if check.exit_code else None, issue)
    return Check(check.check_id, _VERDICT.get(check.status), reason, details=check)


def _gate(request: model.Request, stage: str, changes: model.EventData, review: model.EventData) -> Gate:
    branch = request.payload.get("branch")
    return Gate(
        id=request.id,
        what=f"{request.kind} {branch}" if isinstance(branch, str) else request.kind,
        kind=request.kind,
        since=parse_time(request.created_at),
        expires=parse_time(request.expires_at),
        phase=stage.capitalize(),
        request={
            "payload": request.payload,
            "changed files": _changed_files(changes),
            "review verdict": review.verdict,
            "subject hash": request.subject_hash,
        },
    )


def _next(export: model.CohorteEngineExport) -> NextStep | None:
    run = export.run
    ships = [request.id for request in export.requests if request.kind == "ship"]
    answers = {approval.request_id: approval.answer and approval.answer.approved for approval in export.approvals}
    if run.state.status == "waiting_user" and ships and (approved := answers.get(ships[-1])) is not None:
        if approved:
            return NextStep("shipping is approved: ship it, which pushes", ("ship", run.id, "--live"))
        return NextStep("shipping was denied: cancel the run", ("cancel", run.id))
    if text := _BEFORE_RESUMING.get(run.state.status):
        return NextStep(text, ("resume", run.id, "--live"))
    return None


FORMAT = CohorteEngine()
