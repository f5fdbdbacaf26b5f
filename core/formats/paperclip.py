"""Paperclip workflow observations, bare or gathered in a report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...models import paperclip as model
from ...models.paperclip_report import PaperclipReport, Scorecard
from ..run import Agent, Budget, Check, Execution, NextStep, Phase, Run, RunKey, Status, tally, total
from ..summary import Source
from ..text import path_text, plural
from ..times import parse_time
from .base import Format, Found, Subject, as_written, joined, member, shared_keys

_SCHEMA = "paperclip-workflow-observation"
_OBSERVATION_KEYS = {"caseId", "candidateId", "traceLineage", "lifecycle", "observedPrpEventTypes"}
_STATUS: dict[str, Status] = {
    "completed": "completed",
    "candidate_failure": "failed",
    "infrastructure_failure": "error",
    "skipped": "skipped",
}


def _declares(value: Any, kind: str) -> bool:
    schema = member(value, "schema")
    return isinstance(schema, str) and schema.startswith(f"paperclip.runner.workflow-{kind}.")


def _is_report(value: Any) -> bool:
    unlabelled = shared_keys(value, ("generatedAt", "source", "bundle", "results")) == 4 and "schema" not in value
    return unlabelled or _declares(value, "eval-report")


class Paperclip(Format):
    name = "paperclip"

    def recognise(self, value: dict[str, Any], source: Source) -> Sequence[Found]:
        # An artifact declares a schema of its own, and holds only a third copy.
        unlabelled = shared_keys(value, _OBSERVATION_KEYS) >= 3 and not isinstance(value.get("schema"), str)
        if unlabelled or _declares(value, "observation") or _is_report(value):
            return [Found(value)]
        return [Found(value["report"])] if _is_report(value.get("report")) else ()

    def subjects(self, document: Any) -> Iterator[Subject]:
        if not _is_report(document):
            yield Subject(_SCHEMA, document)
        elif isinstance(results := document.get("results"), list):
            for index, result in enumerate(results):
                yield Subject(_SCHEMA, member(result, "observation"), ("results", index, "observation"))

    def build(self, document: Any, source: Source, additions: Sequence[Any]) -> Run:
        if _is_report(document):
            return self._report(PaperclipReport.model_validate(document), source)
        return self._observation(model.PaperclipObservation.model_validate(document), source)

    def _observation(self, observation: model.PaperclipObservation, source: Source) -> Run:
        execution = _execution(observation, None)
        name = f"{execution.case}/{execution.candidate}"
        retryable = observation.failure and observation.failure.retryable
        return Run(
            key=RunKey(self.name, f"{path_text(source.path)}#{source.position}.{source.element}", name),
            title=name,
            status=execution.status,
            state=observation.classification,
            stage=as_written(observation.classification, execution.status) or _score([execution]),
            kind="execution",
            series=os.path.dirname(source.path),
            updated=source.mtime,
            tokens=execution.tokens,
            cost=execution.cost,
            why=execution.why,
            next=NextStep("run it again: the failure is retryable") if retryable else None,
            phases=[_case(execution.case, [execution])],
            budgets=_budgets(observation.base) if execution.passed is not None else (),
            checks=execution.checks,
            executions=[execution],
            details=execution.details,
        )

    def _report(self, report: PaperclipReport, source: Source) -> Run:
        executions = [_execution(result.observation, result.scorecard) for result in report.results]
        cases: dict[str, list[Execution]] = {}
        for execution in executions:
            cases.setdefault(execution.case, []).append(execution)
        passed, failed = tally(executions)
        unscored = len(executions) - passed - failed
        status = _verdict(executions)
        why = joined(
            f"{failed} of {plural(passed + failed, 'scored execution')} failed" if failed else None,
            f"{unscored} not scored" if unscored else None,
            None if executions else "the report is empty",
            by="; ",
        )
        return Run(
            key=RunKey(self.name, "", f"{report.bundle.id}@{report.generated_at}"),
            title=f"{report.source} {report.generated_at[:10]}",
            status=status,
            stage=_score(executions),
            kind="campaign",
            series=report.bundle.id,
            updated=parse_time(report.generated_at) or source.mtime,
            tokens=_whole(total(execution.tokens for execution in executions)),
            cost=total(execution.cost for execution in executions),
            why=why,
            next=NextStep("look for regressions in the dashboard's Checks tab") if failed else None,
            phases=sorted((_case(*item) for item in cases.items()), key=lambda phase: phase.status != "failed"),
            checks=[replace(c, group=f"{e.case}/{e.candidate} {c.group}") for e in executions for c in e.checks],
            executions=executions,
            details={"bundle": report.bundle.id, "origin": report.source, "generated": report.generated_at},
        )


def _whole(number: float | None) -> float | None:
    return int(number) if number is not None and number.is_integer() else number


def _verdict(executions: Sequence[Execution]) -> Status:
    passed, failed = tally(executions)
    return "failed" if failed else "completed" if passed else "error"


def _score(executions: Sequence[Execution]) -> str:
    passed, failed = tally(executions)
    return f"{passed}/{passed + failed}" if passed or failed else "unscored"


def _case(name: str, executions: Sequence[Execution]) -> Phase:
    agents = [Agent(e.candidate, e.status, None, e.why, e.tokens, None, e.duration, e.details) for e in executions]
    status = executions[0].status if len(executions) == 1 else _verdict(executions)
    return Phase(name, status, agents=agents, summary=_score(executions))


def _checks(observation: model.PaperclipObservation) -> Iterator[Check]:
    for group in ("lifecycle", "continuation", "presentation"):
        evidence: model.Evidence = getattr(observation, group)
        for check in evidence.checks:
            hard = group == "lifecycle" and not check.passed
            reason = joined("hard gate" if hard else None, check.reason)
            yield Check(check.id, check.passed, reason, group, details={"evidence": check.evidence_ids})


def _dimensions(scorecard: Scorecard | None) -> Iterator[Check]:
    for name, dimension in scorecard.dimensions.items() if scorecard else ():
        reason = joined(
            None if dimension.score is None else f"score {dimension.score:g}",
            None if dimension.weight is None else f"weight {dimension.weight:g}",
            "hard gate" if dimension.gate else None,
            *dimension.reasons,
        )
        yield Check(name, dimension.passed, reason, "scorecard")


def _execution(observation: model.PaperclipObservation, scorecard: Scorecard | None) -> Execution:
    status = _STATUS.get(observation.classification, "unknown")
    failure, metrics = observation.failure, observation.metrics
    overall = scorecard.overall if scorecard else None
    why = failure and f"{failure.code}: {failure.message}"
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
    checks = list(_checks(observation))
    failing = [check.name for check in checks if not check.passed]
    if failing or (overall and overall.passed is False):
        status = "failed"
        why = why or (f"failed {', '.join(failing)}" if failing else "its scorecard did not pass")
    details |= {
        "scorecard": overall,
        "metrics": metrics,
        "trace": observation.trace_lineage,
        "events": ", ".join(observation.observed_prp_event_types),
        "artifacts": observation.artifact_digests,
    }
    seconds = None if metrics.settlement_ms is None else metrics.settlement_ms / 1000
    dimensions, tokens = list(_dimensions(scorecard)), _whole(metrics.total_tokens)
    return Execution(case, candidate, status, checks, dimensions, why, tokens, metrics.cost_usd, seconds, details)


def _budgets(base: model.Base) -> list[Budget]:
    used, limit = base.efficiency or model.Efficiency(), base.budget or model.Limits()
    budgets = [
        Budget("latency", used.latency_ms, limit.max_latency_ms, "ms"),
        Budget("tokens", used.total_tokens, limit.max_total_tokens, "tokens"),
        Budget("cost", used.cost_usd, limit.max_cost_usd, "usd"),
        Budget("attempts", used.attempts, limit.max_attempts),
    ]
    return [budget for budget in budgets if budget.used is not None or budget.limit is not None]


FORMAT = Paperclip()
