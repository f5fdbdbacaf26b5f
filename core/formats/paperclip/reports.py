"""Makes one run of a report: a campaign of observations, with Paperclip's own scorecards and alerts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ....models import paperclip_report as model
from ...domain.checks import Execution, Note, tally
from ...domain.run import FIND_REGRESSIONS, Run, RunKey, Tokens, Usage, whole_cost
from ...domain.summary import Location
from ...numbers import total
from ...text import plural
from ...times import parse_time
from ..base import joined
from .observations import case_phase, execution_of, int_if_whole, pass_ratio, verdict

_BY_DESIGN = "by design: this report leaves out evidence, to prove that a case without evidence fails"


def report_run(live: model.LiveReport, location: Location) -> Run:
    report = live.report
    executions = [_execution(result, report.bundle) for result in report.results]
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
        checks=[replace(c, group=f"{e.case}/{e.candidate} {c.group}") for e in executions for c in e.checks],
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


def _usage(executions: Sequence[Execution]) -> list[Usage]:
    """Paperclip tells only an execution's total of tokens."""
    if all(execution.tokens is None and execution.cost is None for execution in executions):
        return []
    return [
        Usage(Tokens(), one.model, cost=one.cost, whole=one.tokens is not None, of_no_kind=one.tokens or 0)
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
