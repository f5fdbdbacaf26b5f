"""Exports of the Cohorte engine."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ....models import cohorte_engine as model
from ...domain.checks import Check
from ...domain.gate import Gate, OutsideDecision
from ...domain.run import ANSWER_ITS_REQUEST, Run, RunAction, RunKey, whole_cost
from ...domain.status import ENDED, Status
from ...domain.summary import Location
from ...times import parse_time
from ..base import DocumentFormat, Found, Outcome, as_written, joined, member, shared_keys
from ..cohorte_replies import explanation
from ..events import EventSource
from . import turns
from .activity import events_in
from .delivery import ci_check
from .feed import EngineFeed
from .next_steps import next_step
from .phases import changed_files, phases_of
from .state import STATUS, last_heard, pending_requests

_VERDICT = {"passed": True, "failed": False, "errored": False}
# Some providers report nothing until a turn ends, and the engine reports nothing until its checks have all run.
_SILENT_WORK = 30 * 60


def _is_export(value: Any) -> bool:
    marked = shared_keys(value, ("database_schema_version", "exported_at"))
    return marked == 2 or (marked == 1 and member(value, "run", "feature_id") is not None)


class CohorteEngine(DocumentFormat):
    name = "cohorte-engine"
    ranks_by_date = True
    keys = ("database_schema_version", "exported_at")
    program = ("cohorte",)
    feed = EngineFeed()
    checks_state = False
    verbs = {"approve": ("--json", "approve", "{gate}"), "deny": ("--json", "deny", "{gate}")}
    actions = (
        RunAction("pause", "pauses it, until you resume it in a shell", ("--json", "pause", "{run}")),
        RunAction("cancel", "ends it", ("--json", "cancel", "{run}"), destroys="leaves its work unfinished for good"),
    )

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        # Without --output, the export is printed inside the usual reply.
        return [Found(export) for export in (value, value.get("data")) if _is_export(export)]

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        export = model.CohorteEngineExport.model_validate(document)
        run, state = export.run, export.run.state
        status = STATUS.get(state.status, "unknown")
        latest = {event.type: event.data for event in export.events}
        nothing = model.EventData()
        review, context = latest.get("phase.review.completed", nothing), latest.get("run.context", nothing)
        changes = next((e.data for e in reversed(export.events) if e.data.changed_files is not None), nothing)
        spent = [event.data for event in export.events if event.type == "agent.usage"]
        usage = turns.usage(export.events)
        stop = next((e.data for e in reversed(export.events) if e.type.startswith("run.")), nothing)
        pending, ci, taken = pending_requests(export), ci_check(export), turns.turns_in(export.events)
        checks = [_check(check) for check in latest.get("phase.checks.completed", nothing).checks or ()]
        stage, why = state.stage.capitalize(), None
        if status in ("failed", "blocked", "paused"):
            why = joined(state.status.replace("_", " "), stop.message, stop.remediation, by=": ")
        elif ci and ci.passed is False:
            stage, why = "CI failed", ci.reason
        works_silently = state.stage == "checks" or any(turn.open for turn in taken)
        return Run(
            key=RunKey(self.name, run.project_id, run.id),
            title=run.feature_id,
            project=run.project_id,
            status=status,
            state=state.status,
            stage=as_written(state.status, status) or stage,
            updated=last_heard(export) or 0,
            silence_allowed=_SILENT_WORK if works_silently else 0,
            rank=(parse_time(export.exported_at) or 0,),
            started=parse_time(run.created_at),
            tokens=turns.tokens(spent),
            usage=usage,
            cost=whole_cost(usage),
            cost_estimated=turns.cost(spent) is not None,
            why=why,
            next=ANSWER_ITS_REQUEST if pending else next_step(export, ci),
            notes=turns.denial_notes(taken),
            phases=phases_of(export, status, taken, ci),
            spending_notes=lambda: turns.spending_notes(spent),
            gates=[_gate(request, state.stage, changes, review) for request in pending],
            outside_decisions=tuple(_outside_decisions(export)),
            checks=[*checks, ci] if ci else checks,
            details={
                "project": run.project_id,
                "delivery": ci.details if ci else None,
                "review verdict": review.verdict,
                "changed files": changed_files(changes),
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
                "side effects": export.effects,
            },
        )

    def events(self, run: Run, document: Any, location: Location) -> Iterable[EventSource]:
        return [events_in(document)]

    def suitable_actions(self, status: Status, state: str | None) -> Collection[str]:
        # The engine checks no state. A pause would revive a cancelled run, and would let a blocked one be resumed.
        if status in (*ENDED, "unknown"):
            return ()
        return ("cancel",) if state in ("paused", "blocked", "blocked_uncertain") else ("pause", "cancel")

    def outcome(self, code: int, stdout: str) -> tuple[Outcome, str | None]:
        outcomes: dict[int, Outcome] = {0: "sent", 3: "rejected"}
        return outcomes.get(code, "failed"), explanation(stdout)


def _check(check: model.CheckResult) -> Check:
    word = None if check.status in ("passed", "failed") else check.status
    issue = None if check.environment_issue is None else str(check.environment_issue)
    reason = joined(word, f"exit {check.exit_code}" if check.exit_code else None, issue)
    return Check(check.check_id, _VERDICT.get(check.status), reason, details=check)


def _what(request: model.Request) -> str:
    branch = request.payload.get("branch")
    return f"{request.kind} {branch}" if isinstance(branch, str) else request.kind


def _outside_decisions(export: model.CohorteEngineExport) -> Iterator[OutsideDecision]:
    requests = {request.id: request for request in export.requests}
    for approval in export.approvals:
        request = requests.get(approval.request_id)
        approved = approval.answer.approved if approval.answer else None
        if request and approval.actor and approved is not None:
            action = "approve" if approved else "deny"
            yield OutsideDecision(request.id, _what(request), action, approval.actor, parse_time(approval.created_at))


def _gate(request: model.Request, stage: str, changes: model.EventData, review: model.EventData) -> Gate:
    return Gate(
        id=request.id,
        what=_what(request),
        kind=request.kind,
        since=parse_time(request.created_at),
        expires=parse_time(request.expires_at),
        phase=stage.capitalize(),
        request={"payload": request.payload, "subject hash": request.subject_hash},
        setting={"changed files": changed_files(changes), "review verdict": review.verdict},
    )


FORMAT = CohorteEngine()
