"""Makes one run of a report: a campaign of observations, with Paperclip's own scorecards and alerts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ....models import paperclip_report as model
from ...domain.checks import Check, Execution, Note, tally
from ...domain.run import FIND_REGRESSIONS, Run, RunKey, Tokens, Usage, whole_cost
from ...numbers import total
from ...system.json_parsing import parsed
from ...text import plural
from ...times import parse_time
from ..base import joined
from .observations import case_phase, execution_of, int_if_whole, pass_ratio, verdict

_BY_DESIGN = "by design: this report leaves out evidence, to prove that a case without evidence fails"


class _DetailsOnDemand:
    """Makes a result's details anew when they are shown. Their models would be most of a huge report's memory."""

    __slots__ = ("_result",)

    def __init__(self, result: msgspec.Raw) -> None:
        self._result = result

    def __iter__(self) -> Iterator[tuple[str, object]]:
        result = model.Result.model_validate(parsed(self._result))
        details: Any = execution_of(result.observation, result.scorecard).details
        return iter(details.items())


def report_run(live: model.LiveReport, unparsed: Sequence[msgspec.Raw] = ()) -> Run:
    """A huge report's results come `unparsed`, and not in its model. Raises ValidationError if one is faulty."""
    report = live.report
    executions = [_execution(result, report.bundle) for result in report.results]
    for result in unparsed:
        executions.append(_execution(model.Result.model_validate(parsed(result)), report.bundle))
        executions[-1].details = _DetailsOnDemand(result)
    cases: dict[str, list[Execution]] = {}
    for execution in executions:
        cases.setdefault(execution.case, []).append(execution)
    status, usage = verdict(executions), _usage(executions)
    by_design = status == "failed" and report.source == "deterministic"
    alerts = sorted(map(_alert, live.alerts or ()), key=lambda note: not note.failure)
    return Run(
        key=RunKey("paperclip", "", f"{report.bundle.id}@{report.generated_at}"),
        title=f"{report.source} {report.generated_at[:10]}",
        status=status,
        stage=pass_ratio(executions),
        kind="campaign",
        series=report.bundle.id,
        updated=parse_time(report.generated_at) or 0,
        # Copies of a report differ only in the alerts beside it, so the one that has them wins, however old its file.
        rank=(len(alerts),),
        needs_nobody=by_design,
        tokens=int_if_whole(total(execution.tokens for execution in executions)),
        cost=whole_cost(usage),
        usage=usage,
        why=_why(executions, by_design, alerts),
        next=FIND_REGRESSIONS if status == "failed" and not by_design else None,
        notes=alerts,
        phases=sorted((case_phase(*item) for item in cases.items()), key=lambda phase: phase.status != "failed"),
        checks=[_named_in_full(check, execution) for execution in executions for check in execution.checks],
        executions=executions,
        details={
            "bundle": report.bundle.id,
            "origin": report.source,
            "generated": report.generated_at,
            "runner version": report.bundle.runner_version,
            "prompt policy": report.bundle.prompt_policy_id,
            "models": report.bundle.provider_versions,
            "Paperclip's comparison": live.comparison,
            "Paperclip's totals": report.aggregate,
        },
    )


def _execution(result: model.Result, bundle: model.Bundle) -> Execution:
    observation, versions = result.observation, bundle.provider_versions or {}
    execution = execution_of(observation, result.scorecard)
    # A live report names "driver:model" for each candidate, and the deterministic one a version for each provider.
    version = versions.get(observation.candidate_id) or versions.get(observation.provider)
    execution.model = version.split(":", 1)[-1] if version else None
    return execution


def _named_in_full(check: Check, execution: Execution) -> Check:
    group = f"{execution.case}/{execution.candidate} {check.group}"
    return Check(check.name, check.passed, check.reason, group, details=check.details)


def _usage(executions: Sequence[Execution]) -> list[Usage]:
    """Paperclip tells only an execution's total of tokens."""
    if all(execution.tokens is None and execution.cost is None for execution in executions):
        return []
    no_counts = Tokens()
    return [
        Usage(no_counts, one.model, cost=one.cost, whole=one.tokens is not None, of_no_kind=one.tokens or 0)
        for one in executions
        if one.was_assessed
    ]


def _alert(alert: model.Alert | None) -> Note:
    alert = alert or model.Alert()
    text = alert.message or alert.code or "an alert that cannot be read: see the JSON"
    return Note(alert.severity == "critical", text, alert.severity)


def _why(executions: Sequence[Execution], by_design: bool, alerts: Sequence[Note]) -> str | None:
    passed, failed = tally(executions)
    failures = f"{failed} of {plural(passed + failed, 'scored execution')} failed"
    causes = Counter(execution.why for execution in executions if execution.passed is None)
    unscored = f"{causes.total()} not scored"
    if causes:
        commonest, times = causes.most_common(1)[0]
        if commonest:
            unscored += f" ({times} for {commonest})"
    return joined(
        joined(failures, _BY_DESIGN if by_design else None, by=", ") if failed else None,
        unscored if causes else None,
        None if executions else "the report is empty",
        f"Paperclip raised {plural(len(alerts), 'alert')}" if alerts else None,
        by="; ",
    )
