"""Gives an observation its verdict, and makes a run of a bare one."""

import os
from collections.abc import Iterator, Sequence

from ....models import paperclip as model
from ....models.paperclip_report import Scorecard
from ...domain.checks import Check, Execution, Note, tally
from ...domain.run import Agent, NextStep, Phase, Run, RunKey
from ...domain.status import Status
from ...domain.summary import Location
from ...text import path_text
from ..base import as_written, joined
from . import rules

_STATUS: dict[str, Status] = {
    "completed": "completed",
    "candidate_failure": "failed",
    "infrastructure_failure": "error",
    "skipped": "skipped",
}


def observation_run(observation: model.PaperclipObservation, location: Location) -> Run:
    execution = execution_of(observation, None)
    # With no scorecard to stand apart from, the scorer's rules are checks like the observation's own.
    execution.checks, execution.dimensions = [*execution.checks, *execution.dimensions], ()
    if execution.passed:
        execution.checks = [*execution.checks, rules.NOT_JUDGED]
    name = f"{execution.case}/{execution.candidate}"
    retryable = observation.failure.retryable if observation.failure else None
    return Run(
        key=RunKey("paperclip", f"{path_text(location.path)}#{location.position}.{location.element}", name),
        title=name,
        status=execution.status,
        state=observation.classification,
        stage=as_written(observation.classification, execution.status) or pass_ratio([execution]),
        kind="execution",
        series=os.path.dirname(location.path),
        updated=0,
        tokens=execution.tokens,
        cost=execution.cost,
        why=execution.why,
        next=NextStep("run it again: this kind of failure can be temporary") if retryable else None,
        notes=[Note(False, rules.OUT_OF_REACH, "not judged")] if execution.passed else (),
        phases=[case_phase(execution.case, [execution])],
        budgets=rules.budgets(observation.base) if execution.passed is not None else (),
        checks=execution.checks,
        executions=[execution],
        details=execution.details,
    )


def int_if_whole(number: float | None) -> float | None:
    return int(number) if number is not None and number.is_integer() else number


def verdict(executions: Sequence[Execution]) -> Status:
    passed, failed = tally(executions)
    return "failed" if failed else "completed" if passed else "error"


def pass_ratio(executions: Sequence[Execution]) -> str:
    passed, failed = tally(executions)
    return f"{passed}/{len(executions)}" if passed or failed else "unscored"


def case_phase(name: str, executions: Sequence[Execution]) -> Phase:
    agents = [Agent(e.candidate, e.status, e.model, e.why, e.tokens, None, e.duration, e.details) for e in executions]
    status = executions[0].status if len(executions) == 1 else verdict(executions)
    return Phase(name, status, agents=agents, summary=pass_ratio(executions))


def _checks(observation: model.PaperclipObservation) -> Iterator[Check]:
    for group in ("lifecycle", "continuation", "presentation"):
        evidence: model.Evidence = getattr(observation, group)
        for check in evidence.checks:
            hard = group == "lifecycle" and not check.passed
            reason = joined("must pass" if hard else None, check.reason)
            details = {"evidence": check.evidence_ids} if check.evidence_ids else None
            yield Check(check.id, check.passed, reason, group, details=details)


def _dimensions(scorecard: Scorecard) -> Iterator[Check]:
    for name, dimension in scorecard.dimensions.items():
        reason = joined(
            None if dimension.score is None else f"score {dimension.score:g}",
            None if dimension.weight is None else f"weight {dimension.weight:g}",
            "must pass" if dimension.gate else None,
            *dimension.reasons,
        )
        yield Check(name, dimension.passed, reason, "scorecard")


def _failing(checks: Sequence[Check]) -> str | None:
    names = [check.name for check in checks if check.passed is False]
    return f"failed {', '.join(names)}" if names else None


def execution_of(observation: model.PaperclipObservation, scorecard: Scorecard | None) -> Execution:
    """Without a scorecard, the scorer's rules take the place of its dimensions."""
    status = _STATUS.get(observation.classification, "unknown")
    failure, metrics = observation.failure, observation.metrics
    overall = scorecard.overall if scorecard else None
    why = f"{failure.code}: {failure.message}" if failure else None
    case, candidate = observation.case_id, observation.candidate_id
    details: dict[str, object] = {
        "classification": observation.classification,
        "provider": observation.provider,
        "failure": failure,
    }
    if status not in ("completed", "failed"):
        # Unscored: its failed checks and zero metrics are placeholders.
        why = as_written(observation.classification, status, why)
        return Execution(case, candidate, status, (), (), why, None, None, None, details)
    checks = tuple(_checks(observation))
    dimensions = tuple(_dimensions(scorecard) if scorecard else rules.judged(observation))
    fault = _failing(checks if scorecard else [*checks, *dimensions])
    if overall and overall.passed is False:
        fault = fault or _failing(dimensions) or "its scorecard did not pass"
    if fault or status == "failed":
        status, why = "failed", why or fault or "Paperclip blames the candidate, not the test harness"
    details |= {
        "scorecard": overall,
        "metrics": metrics,
        "figures and limits": observation.base,
        "trace": observation.trace_lineage,
        "events": ", ".join(observation.observed_prp_event_types),
        "artifacts": observation.artifact_digests,
    }
    seconds = None if metrics.settlement_ms is None else metrics.settlement_ms / 1000
    tokens = int_if_whole(metrics.total_tokens)
    return Execution(case, candidate, status, checks, dimensions, why, tokens, metrics.cost_usd, seconds, details)
