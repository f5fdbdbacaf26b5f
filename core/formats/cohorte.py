"""Cohorte 3.0 run snapshots, and the documents that preview or close their gates."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ...models import cohorte as model
from ..domain.checks import Check
from ..domain.gate import Gate, Preview
from ..domain.risks import Risk
from ..domain.run import ANSWER_ITS_REQUEST, Agent, Flag, NextStep, Phase, Run, RunAction, RunKey
from ..domain.status import Status
from ..domain.summary import Location
from ..numbers import bounded
from ..times import parse_time
from . import cohorte_budgets, cohorte_events
from .base import DocumentFormat, Found, Outcome, as_written, joined, member, shared_keys
from .cohorte_replies import explanation
from .events import JsonLines, TextLog

_KEYS = {"run", "phases", "approvals", "inDoubtEffects", "lastSequence", "cohorteVersion", "locks"}
_STATUS: dict[str, Status] = {
    "pending": "queued",
    "running": "running",
    "completed": "completed",
    "failed": "failed",
    "paused": "paused",
    "waiting-approval": "waiting",
    "cancelled": "cancelled",
    "skipped": "skipped",
    "blocked": "blocked",
}
_HOST_DEAD = Flag("host-dead", "its host is gone", urgency=1)
_IN_DOUBT = Flag("in-doubt", "side effects in doubt", urgency=2)
_RELEASE = re.compile(r"[-@](\d{4}(-?\d\d){0,2}|latest)$")  # a model's name resolves to a dated release of itself
_VERDICT = {"passed": True, "failed": False, "errored": False}
_SAID_BY_NEXT = ("approval", "auth-login", "quota-reset")  # of the things that resuming can require
_UNANSWERED = {"deny": "it is denied", "wait": "the run goes on waiting"}
_KINDS = {"unowned-path": "the file is not among those that this agent may change"}  # of request, and what each means
_ISOLATION = {"L0-process": "only a separate process", "L1-os": "by the operating system"}
_NETWORK = {"enforced-off": "blocked", "partial": "partly blocked", "unenforced": "not blocked"}
_TO_RESUME = {
    "budget-raise": "a higher budget",
    "human-ack": "a person to confirm that it may",
    "repo-repair": "its repository repaired",
    "reinstall-pinned-version": "its pinned version of Cohorte reinstalled",
    "environment-repair": "its environment repaired",
}
_CANCEL = "cancel it, which discards the run's worktrees"
_SUSPENDED = ("WAITING_APPROVAL", "PAUSED", "AUTH_REQUIRED", "QUOTA_EXCEEDED")
_LEGAL = {
    **dict.fromkeys(_SUSPENDED, ("resume", "cancel")),
    **dict.fromkeys(("BLOCKED", "IDLE"), ("cancel",)),
    "FAILED": ("retry", "cancel"),
}


def _is_snapshot(value: Any) -> bool:
    if shared_keys(value, _KEYS) >= 4:
        return True
    return member(value, "run", "runId") is not None and "documentVersion" in value


class Cohorte(DocumentFormat):
    name = "cohorte"
    keys = ("documentVersion", "lastSequence", "approvalId")
    schema = "cohorte-run-state"
    program = ("cohorte",)
    # A snapshot's own hint leaves out the run id, and the CLI refuses it. Any flag would be taken as the answer.
    verbs = {"approve": ("approve", "{run}", "{gate}", "{answer}"), "deny": ("deny", "{run}", "{gate}")}
    actions = (
        RunAction("pause", "asks Cohorte to pause the run", ("pause", "{run}")),
        RunAction("resume", "asks Cohorte to carry on with the run", ("resume", "{run}")),
        RunAction("retry", "asks Cohorte to try the run again", ("retry", "{run}")),
        RunAction("cancel", "ends it", ("cancel", "{run}"), destroys="discards the run's worktrees"),
    )
    project_marker = ".cohorte/project.yaml"  # anywhere else, the CLI creates a stray database

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        kind = value.get("kind") or value.get("type")
        if kind == "snapshot":
            value = value.get("document") or member(value, "payload", "document")
        elif kind in ("approval", "approval.requested", "approval.resolved"):
            run_id, request = value.get("runId"), value.get("request") or value.get("payload")
            if isinstance(run_id, str) and isinstance(member(request, "approvalId"), str):
                trimmed = {"kind": "approval", "runId": run_id, "request": request}
                if kind == "approval.resolved" or value.get("status") == "resolved":
                    sequence = value.get("sequence", value.get("lastSequence"))
                    trimmed |= {"kind": kind, "status": "resolved", "sequence": sequence}
                    trimmed["timestamp"] = value.get("timestamp")
                return [Found(trimmed, RunKey(self.name, "", run_id), previews=True)]
        return [Found(value)] if _is_snapshot(value) else ()

    def check_addition(self, document: Any) -> None:
        model.ApprovalRequest.model_validate(document["request"])

    def subjects(self, document: Any) -> Any:
        return super().subjects(document) if _is_snapshot(document) else ()

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        snapshot = model.CohorteSnapshot.model_validate(document)
        run, cost, tokens = snapshot.run, snapshot.usage.monetary_cost, snapshot.usage.tokens
        status, gates = _STATUS.get(run.status, "unknown"), list(_gates(snapshot, additions))
        generated = parse_time(snapshot.generated_at)
        # A suspended run's host exits normally.
        flags: tuple[Flag, ...] = (_HOST_DEAD,) if status == "running" and not run.host.alive else ()
        if snapshot.in_doubt_effects:
            flags += (_IN_DOUBT,)
        phases = [_phase(phase, run.plan.budgets.per_agent.tokens) for phase in snapshot.phases]
        return Run(
            key=RunKey(self.name, "", run.run_id),
            title=run.title,
            status=status,
            state=run.state,
            stage=as_written(run.status, status) or _stage(snapshot),
            flags=flags,
            updated=generated or 0,
            rank=(snapshot.last_sequence, generated or 0),
            started=parse_time(run.started_at),
            tokens=tokens.total,
            cost=cost.amount if isinstance(cost, model.Cost) and cost.currency == "USD" else None,
            cost_estimated=isinstance(cost, model.Cost) and cost.currency == "USD" and cost.basis == "estimate",
            subscription=cost == "not_applicable",
            why=_why(snapshot, status, flags),
            next=_next(snapshot, flags, gates),
            sandbox=_sandbox(run.plan.sandbox),
            phases=phases,
            budgets=cohorte_budgets.gauges(snapshot),
            usage=cohorte_budgets.usage(snapshot),
            spending_notes=lambda: cohorte_budgets.spending_notes(snapshot.usage),
            gates=gates,
            outside_decisions=cohorte_events.outside_decisions(additions),
            checks=[_check(c, phase.label) for phase in snapshot.phases if phase.runs for c in _last(phase).checks],
            ids=(run.spec.id, run.git.integration_branch),
            details=_details(snapshot),
        )

    def logs_by_id(self, run_id: str) -> Iterable[JsonLines | TextLog]:
        return cohorte_events.sources(run_id)

    def suitable_actions(self, status: Status, state: str | None) -> Collection[str]:
        if status in ("completed", "cancelled"):
            return ()
        return _LEGAL.get(state or "", ("pause", "cancel") if status == "running" else ())

    def outcome(self, code: int, stdout: str) -> tuple[Outcome, str | None]:
        outcomes: dict[int, Outcome] = {0: "sent", 4: "sent", 3: "rejected"}  # 4 is "queued", the normal result
        return outcomes.get(code, "failed"), explanation(stdout)


def _last(phase: model.PhaseInfo) -> model.PhaseRun:
    return max(reversed(phase.runs), key=lambda run: run.iteration)


def _stage(snapshot: model.CohorteSnapshot) -> str:
    labels = {phase.state: phase.label for phase in snapshot.phases}
    reached = [phase.label for phase in snapshot.phases if phase.status not in ("pending", "skipped")]
    run = snapshot.run
    if run.status == "running":
        return labels.get(run.state, run.state)
    return labels.get(run.resume_to or run.state) or (reached[-1] if reached else "")


def _agent(agent: model.AgentInfo, token_limit: int | None) -> Agent:
    status, usage, models = _STATUS.get(agent.status, "unknown"), agent.usage, agent.model
    error = agent.last_error.message if agent.last_error else None
    failure = error if status == "failed" else None
    name = (models.effective or models.requested).model
    summary = as_written(agent.status, status, failure or agent.summary)
    seconds = None if usage.wall_clock_ms is None else usage.wall_clock_ms / 1000
    built = Agent(agent.label, status, name, summary, usage.tokens, token_limit, seconds, agent)
    built.name_in_events = cohorte_events.short_id(agent.agent_id)
    if agent.lifecycle in ("retrying", "escalated"):
        built.struggle = agent.lifecycle
    if agent.attempt > 1 or models.effective or agent.last_error:  # few do, and a list builds very many agents
        attempt = f"attempt {agent.attempt}" if agent.attempt > 1 else None
        last_error = f"last error: {error}" if agent.last_error and not failure else None
        built.trouble, built.error = joined(attempt, _fall_back(models), last_error), error
    return built


def _fall_back(models: model.AgentModel) -> str | None:
    """Returns words for an agent that got another model or provider than it asked for, or None."""
    asked, got = models.requested, models.effective or models.requested
    if _RELEASE.sub("", asked.model) != _RELEASE.sub("", got.model):
        return f"fell back from {asked.model} to {got.model}"
    return f"fell back from {asked.provider} to {got.provider}" if asked.provider != got.provider else None


def _iteration(run: model.PhaseRun, token_limit: int | None) -> Phase:
    status = _STATUS.get(run.status, "unknown")
    return Phase(
        name=f"iteration {run.iteration}",
        status=status,
        started=parse_time(run.started_at),
        ended=parse_time(run.ended_at),
        agents=[_agent(agent, token_limit) for agent in run.agents],
        summary=as_written(run.status, status, run.outcome),
        details={"id": run.phase_run_id, "iteration": run.iteration, "status": run.status, "checks": run.checks},
    )


def _phase(phase: model.PhaseInfo, token_limit: int | None) -> Phase:
    status = _STATUS.get(phase.status, "unknown")
    runs = sorted(phase.runs, key=lambda run: run.iteration)
    iterations = [_iteration(run, token_limit) for run in runs]
    if not iterations:
        return Phase(phase.label, status, summary=as_written(phase.status, status), details={"state": phase.state})
    first, last = iterations[0], iterations[-1]
    summary = as_written(phase.status, status, runs[-1].outcome)
    repeats = iterations if len(iterations) > 1 else ()
    details = {"state": phase.state, "last iteration": last.details}
    return Phase(phase.label, status, first.started, last.ended, last.agents, summary, details, repeats)


def _check(check: model.CheckResult, phase: str) -> Check:
    word = None if check.status in ("passed", "failed") else check.status
    reason = joined(word, shlex.join(check.argv), f"exit {check.exit_code}" if check.exit_code else None)
    seconds = bounded(check.duration_ms) / 1000
    return Check(check.name, _VERDICT.get(check.status), reason, phase, seconds, details=check)


def _sandbox(sandbox: model.Sandbox) -> str:
    """In plain words, apart from values that runhud does not know."""
    backend = "" if sandbox.backend == "none" else f" ({sandbox.backend})"
    network = _NETWORK.get(sandbox.network, sandbox.network)
    return f"{_ISOLATION.get(sandbox.level, sandbox.level)}{backend}, network {network}"


def _resolves_since(addition: dict[str, Any], snapshot: model.CohorteSnapshot) -> bool:
    """Whether an event or an inspect document says that its request was resolved, and the snapshot is no later."""
    sequence = addition.get("sequence")
    is_older = isinstance(sequence, int) and sequence <= snapshot.last_sequence
    return addition.get("status") == "resolved" and not is_older


def _gates(snapshot: model.CohorteSnapshot, additions: Sequence[Any]) -> Iterator[Gate]:
    if not snapshot.approvals.pending:
        return
    requests: dict[str, list[model.ApprovalRequest]] = {}
    resolved = set[str]()
    for addition in additions:
        request = model.ApprovalRequest.model_validate(addition["request"])
        if addition["kind"] == "approval":
            requests.setdefault(request.approval_id, []).append(request)
        if _resolves_since(addition, snapshot):
            resolved.add(request.approval_id)
    phase_and_agent_by_id = {
        a.agent_id: (p.label, a.label) for p in snapshot.phases for run in p.runs for a in run.agents
    }
    worktrees = {a.agent_id: a.worktree for p in snapshot.phases for run in p.runs for a in run.agents}
    plan = snapshot.run.plan
    relaxed = ", ".join(plan.trust.loosened_keys)
    for pending in snapshot.approvals.pending:
        if pending.approval_id in resolved:
            continue
        phase, agent = phase_and_agent_by_id.get(pending.agent_id or "", (None, pending.agent_id))
        since, expires = parse_time(pending.since), parse_time(pending.expires_at)
        gate = Gate(pending.approval_id, pending.what, pending.kind, since, expires, pending.cli, phase, agent)
        gate.setting = {
            "safety rules": f"relaxed: {relaxed}" if relaxed else "none relaxed",
            "run unattended": plan.unattended,
        }
        if pending.kind in _KINDS:
            gate.setting = {pending.kind: _KINDS[pending.kind], **gate.setting}
        if pending.approval_id in requests:
            _add_request(gate, requests[pending.approval_id])
            gate.risks = _risks(requests[pending.approval_id][-1], worktrees.get(pending.agent_id or ""))
        if pending.expires_at and expires is None:
            gate.unanswered = f"it expires at “{pending.expires_at}”"
        yield gate


def _add_request(gate: Gate, copies: Sequence[model.ApprovalRequest]) -> None:
    """Puts on a gate what its approval request says. Several files may have `copies`, and the last counts."""
    request = copies[-1]
    gate.disputed = any(copy.preview != request.preview for copy in copies)
    gate.preview = Preview(request.preview.kind, request.preview.text) if request.preview else None
    gate.options = request.options or ()
    if request.unattended:
        gate.unanswered = _UNANSWERED.get(request.unattended, f"Cohorte does “{request.unattended}”")
    gate.request = {
        "reason": request.reason,
        "rule": request.rule_id,
        "paths": request.affected_paths,
        "tool": request.tool,
        "arguments": request.args,
        "asks": request.asks,
        "decisions": ", ".join(request.allowed_decisions) if request.allowed_decisions else None,
        "subject hash": request.pre_state_sha256,
    }


def _risks(request: model.ApprovalRequest, worktree: str | None) -> Sequence[Risk]:
    from ..domain.risks import judging, paths  # few runs have a request, and a list builds very many

    folders = paths.Folders([worktree], worktree) if worktree and worktree.startswith("/") else paths.Folders()
    tool, preview = request.tool or "", request.preview
    is_write = judging.is_writing(tool) or bool(preview and preview.kind == "diff")
    risks = [*judging.risks_of_command(preview.text, folders)] if preview and preview.kind == "command" else []
    risks += judging.risks_of_call(tool, request.args, folders)
    risks += judging.risks_of_paths(request.affected_paths or (), folders, are_written=is_write)
    return judging.in_order(risks)


def _why(snapshot: model.CohorteSnapshot, status: Status, flags: Sequence[Flag]) -> str | None:
    run = snapshot.run
    reasons = []
    if _IN_DOUBT in flags:
        reasons.append(f"it is unknown whether these side effects happened: {', '.join(snapshot.in_doubt_effects)}")
    if _HOST_DEAD in flags:
        reasons.append("its host process is gone")
    if status != "running":
        if run.stop:
            reasons.append(joined(run.stop.reason.replace("-", " "), run.stop.detail, by=": "))
            if run.stop.resume_requires not in (None, *_SAID_BY_NEXT):
                needed = run.stop.resume_requires
                reasons.append(f"to go on, it needs {_TO_RESUME.get(needed, needed)}")
        error = run.last_error if status != "completed" else None
        chain = []
        while error:
            chain.append(error.message)
            error = error.cause
        reasons.append(joined(*chain, by=", because "))
    return joined(*reasons, by="; ")


def _next(snapshot: model.CohorteSnapshot, flags: Sequence[Flag], gates: Sequence[Gate]) -> NextStep | None:
    run = snapshot.run
    if _IN_DOUBT in flags:
        return NextStep("find out whether those side effects happened, before the run goes on")
    if gates and run.status in ("running", "waiting-approval"):
        at_limit = run.stop and run.stop.reason != "approval-required"
        return NextStep("answer its request; approving grants more than its limit") if at_limit else ANSWER_ITS_REQUEST
    if _HOST_DEAD in flags:
        return NextStep("check the machine that hosted it")
    if run.state not in _LEGAL:
        return None
    resume, retry, cancel = ((verb, run.run_id) for verb in ("resume", "retry", "cancel"))
    remedy = run.last_error.remediation.rstrip(". ") if run.last_error else None
    return {
        "WAITING_APPROVAL": NextStep("its request has been answered: resume it", resume),
        "PAUSED": NextStep("resume it", resume),
        "AUTH_REQUIRED": NextStep("run `cohorte auth login`, then resume it", resume),
        "QUOTA_EXCEEDED": NextStep("wait for the quota to reset, then resume it", resume),
        "FAILED": NextStep(f"{remedy}, then retry" if remedy else "retry it", retry),
        "BLOCKED": NextStep(f"it needs a repair, which Cohorte's command line cannot make; or {_CANCEL}", cancel),
        "IDLE": NextStep(f"it has not started; wait, or {_CANCEL}", cancel),
    }.get(run.state)


def _details(snapshot: model.CohorteSnapshot) -> dict[str, object]:
    run, plan = snapshot.run, snapshot.run.plan
    return {
        "profile": run.profile,
        "branch": run.git.integration_branch,
        "last error": run.last_error,
        "effects in doubt": snapshot.in_doubt_effects,
        "stop": run.stop,
        "resumes to": run.resume_to,
        "in this state since": run.since,
        "ended": run.ended_at,
        "host": run.host,
        "git": run.git,
        "rounds": run.iteration,
        "spec": run.spec,
        "locks": snapshot.locks,
        "approvals answered": snapshot.approvals.resolved,
        "plan": plan,
        "usage": snapshot.usage,
        "Cohorte version": snapshot.cohorte_version,
        "last event number": snapshot.last_sequence,
        "snapshot digest": run.snapshot_digest,
    }


FORMAT = Cohorte()
