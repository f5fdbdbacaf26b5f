"""What to do next with a run that has no gate to decide. `make test-engine` tries each command on the engine."""

from ....models import cohorte_engine as model
from ...domain.checks import Check
from ...domain.run import NextStep

_RESUMABLE = {"paused": "resume it", "failed": "fix the cause, then resume it"}
# The engine's own hint is to resume these, which it then refuses. It does resume a paused run.
_RESUMABLE_ONCE_PAUSED = {"waiting_auth": "log in to the provider", "waiting_quota": "wait for the quota to reset"}
_NOT_RESUMABLE = {
    "blocked": "make sure that its agent has stopped",
    "blocked_uncertain": "find out whether its last side effect happened",
}


def next_step(export: model.CohorteEngineExport, ci: Check | None) -> NextStep | None:
    run, status = export.run, export.run.state.status
    resume = ("resume", run.id, "--live")
    if text := _RESUMABLE.get(status):
        return NextStep(text, resume)
    if text := _RESUMABLE_ONCE_PAUSED.get(status):
        return NextStep(f"{text}, then pause it and resume it", resume, first=("pause", run.id))
    if text := _NOT_RESUMABLE.get(status):
        return NextStep(f"{text}; the engine will not resume it, so then cancel it", ("cancel", run.id))
    if status == "waiting_user":
        return _after_ship_request(export)
    if status == "completed" and ci and not ci.passed:
        text = (
            "see why CI failed; if you run it again, ask for its result"
            if ci.passed is False
            else "ask for CI's result"
        )
        return NextStep(text, ("delivery-status", run.id, "--live"))
    return None


def _after_ship_request(export: model.CohorteEngineExport) -> NextStep | None:
    run = export.run
    request = next((request for request in reversed(export.requests) if request.kind == "ship"), None)
    answers = {
        approval.request_id: approval.answer.approved if approval.answer else None for approval in export.approvals
    }
    if request is None or (approved := answers.get(request.id)) is None:
        return None
    if not approved:
        return NextStep("shipping was denied: cancel the run", ("cancel", run.id))
    if run.state.candidate_tree_hash not in (None, request.subject_hash):
        return NextStep("the approval is for an earlier version of the work, so the engine will not ship this one")
    return NextStep("shipping is approved: ship it, which pushes its branch", ("ship", run.id, "--live"))
