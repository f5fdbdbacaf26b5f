"""The objects that `--json` prints. Their fields are a contract: add to them, and never change one."""

from collections.abc import Iterable

from ...core.domain.attention import Condition, condition_of
from ...core.domain.checks import Check
from ...core.domain.command import Command
from ...core.domain.decisions import Decision
from ...core.domain.details import labelled
from ...core.domain.gate import Gate
from ...core.domain.run import Agent, Budget, Phase
from ...core.domain.summary import GateSummary, Problem, Summary
from ...core.domain.usual import seconds_so_far
from ...core.gates.commands import Refusal
from ...core.session.session import Session
from ...core.store.snapshot import Snapshot
from ...core.text import path_text
from ...core.times import iso
from ...masking import mask_arguments

Payload = dict[str, object]


def run_payloads(summaries: Iterable[Summary], session: Session) -> list[Payload]:
    snapshot, stale_after = session.snapshot, session.setup.config.stale_after
    now, rules = snapshot.board.at, snapshot.attention_rules
    return [_run_payload(run, condition_of(run, run.own_time(now), stale_after, rules), snapshot) for run in summaries]


def _run_payload(summary: Summary, condition: Condition, snapshot: Snapshot) -> Payload:
    match, price = snapshot.matches.get(summary.key), summary.price
    return {
        "key": str(summary.key),
        "host": summary.key.host or None,
        "format": summary.key.format,
        "id": summary.key.id,
        "title": summary.title,
        "project": summary.project,
        "status": condition.status,
        "state": summary.state,
        "flags": condition.flag_names,
        "attention": condition.attention,
        "updated": iso(summary.updated),
        "seconds": seconds_so_far(summary, condition, summary.own_time(snapshot.board.at)),
        "path": path_text(summary.path),
        "gates": [gate.id for gate in summary.gate_summaries],
        "checks": {"passed": summary.check_counts[0], "failed": summary.check_counts[1]},
        "tokens": summary.tokens,
        "usage": summary.token_counts._asdict() if summary.token_counts else None,
        "cost_usd": price.whole,
        "cost_estimated": summary.cost_estimated and not price.is_lower_bound,
        "budget_used": summary.budget_used,
        "match": match.text if match else None,
    }


def problem_payload(problem: Problem) -> Payload:
    return {"path": path_text(problem.path), "message": path_text(problem.message)}


def _runnable(offer: Command | Refusal) -> Command | None:
    return offer if isinstance(offer, Command) else None


def gate_payload(
    summary: Summary, gate: GateSummary, whole: Gate | None, session: Session, *, for_running: bool = False
) -> Payload:
    """`whole` is None if the gate's file can no longer be read. Only commands `for_running` keep their secrets."""
    shown = list if for_running else mask_arguments
    approve = _runnable(session.commands.offered(summary, gate.id, "approve"))
    deny = _runnable(session.commands.offered(summary, gate.id, "deny"))
    decision, command = session.snapshot.decisions.latest(summary, gate.id), approve or deny
    return {
        "id": gate.id,
        "run": summary.key.id,
        "key": str(summary.key),
        "host": summary.key.host or None,
        "format": summary.key.format,
        "kind": gate.kind,
        "what": gate.what,
        "since": iso(gate.since),
        "expires": iso(gate.expires),
        "expired": gate.expired(summary.own_time(session.snapshot.board.at)),
        "hint": gate.hint,
        "preview": whole.preview.text if whole and whole.preview else None,
        "options": list(whole.options) if whole else [],
        "risks": [risk._asdict() for risk in gate.risks],
        "always": [{"scope": offer.scope, "allows": offer.allows} for offer in whole.always] if whole else [],
        "approve": shown(approve.argv) if approve else None,
        "deny": shown(deny.argv) if deny else None,
        "cwd": path_text(command.cwd) if command and command.cwd else None,
        "decision": decision.outcome if decision else None,
    }


def _agent_payload(agent: Agent) -> Payload:
    return {
        "name": agent.name,
        "status": agent.status,
        "model": agent.model,
        "summary": agent.summary,
        "tokens": agent.tokens,
    }


def phase_payload(phase: Phase) -> Payload:
    return {
        "name": phase.name,
        "status": phase.status,
        "started": iso(phase.started),
        "ended": iso(phase.ended),
        "agents": list(map(_agent_payload, phase.agents)),
        "iterations": list(map(phase_payload, phase.iterations)),
    }


def budget_payload(budget: Budget) -> Payload:
    return {"name": budget.name, "used": budget.used, "limit": budget.limit, "unit": budget.unit}


def check_payload(check: Check) -> Payload:
    return {"name": check.name, "passed": check.passed, "reason": check.reason, "group": check.group or None}


def action_payload(decision: Decision) -> Payload:
    return {
        "run": decision.key.id,
        "key": str(decision.key),
        "host": decision.key.host or None,
        "title": decision.title,
        "action": decision.action,
        "outcome": decision.outcome,
        "at": iso(decision.at),
        "user": decision.user,
        "command": mask_arguments(decision.command.argv),
        "cwd": path_text(decision.command.cwd) if decision.command.cwd else None,
        "message": decision.message or None,
    }


def decision_payload(decision: Decision) -> Payload:
    """Takes a decision from `DecisionLog.whole`. Add a new field to `DECISION_COLUMNS` too."""
    shown, preview, details = decision.shown, None, None
    if shown:
        preview = shown.preview.text if shown.preview else ""
        details = "\n".join(f"{'  ' * depth}{label}: {text}".rstrip() for depth, label, text in labelled(shown.facts))
    own: Payload = {"gate": decision.gate, "what": decision.what, "answer": decision.answer, "reason": decision.reason}
    own |= {"always": decision.always, "automatic": decision.automatic}
    return own | action_payload(decision) | {"preview": preview, "details": details}


# The same fields, in the order of `history --csv`.
DECISION_COLUMNS = (
    "at", "user", "action", "outcome", "title", "what", "answer", "reason", "message", "preview", "details",
    "run", "key", "gate", "command", "cwd", "always", "automatic", "host",
)  # fmt: skip
