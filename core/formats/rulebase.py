"""Rulebase dry runs. They carry no simulation id, so their folder and their milestones stand in for one."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from ...models import rulebase as model
from ..domain.checks import Check, DryRun, Note
from ..domain.run import Agent, Flag, NextStep, Phase, Run, RunKey
from ..domain.status import VERDICTS, Status
from ..domain.summary import Location
from ..numbers import bounded
from ..text import path_text, plural
from ..times import parse_time
from .base import DocumentFormat, Found, as_written, joined, shared_keys

_STATUS: dict[str, Status] = {
    "queued": "queued",
    "running": "running",
    "passed": "completed",
    "failed": "failed",
    "error": "error",
}
_STEP_STATUS: dict[str, Status] = {"done": "completed", "failed": "failed", "skipped": "skipped"}
_OUTDATED = Flag("outdated", "the spec has changed since", voids_success=True)
_FUMBLE_WORDS = {"passed": "skipped on purpose, and caught", "failed": "skipped on purpose, and not caught"}
_FUMBLE_CAUGHT = {"passed": True, "failed": False, "error": False}
_NEXT = {"failed": NextStep("fix the simulation, then run it again"), "error": NextStep("run it again")}


def _is_dry_run(value: Any) -> bool:
    return shared_keys(value, ("good_path", "fumbles")) > 0 and shared_keys(value, ("id", "spec_sha256")) > 0


class Rulebase(DocumentFormat):
    name = "rulebase"
    keys = ("good_path", "fumbles")
    schema = "rulebase-dry-run"

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        if _is_dry_run(value):
            return [Found(value)]
        data = value.get("data")
        return [Found(item) for item in (data if isinstance(data, list) else [data]) if _is_dry_run(item)]

    def means_no_runs(self, value: Any) -> bool:
        return value in ({"data": None}, {"data": []})

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        run = model.RulebaseDryRun.model_validate(document)
        status = _STATUS.get(run.status, "unknown")
        created, started, finished = map(parse_time, (run.created_at, run.started_at, run.finished_at))
        folder = os.path.dirname(location.path)
        checks, other_rows = _rows(run, status)
        progress = run.progress if status in ("queued", "running") else None
        stage = f"{progress.done}/{progress.total}" if progress else _score(status, checks)
        outdated = "the spec has changed since, so it no longer counts for publishing" if run.stale else None
        return Run(
            key=RunKey(self.name, "", run.id),
            title=f"{path_text(os.path.basename(folder))} {run.id}",
            status=status,
            state=run.status,
            stage=as_written(run.status, status) or stage,
            flags=(_OUTDATED,) if run.stale else (),
            kind="dry-run",
            series=folder,
            updated=max(filter(None, (created, started, finished)), default=0),
            rank=({"queued": 0, "running": 1}.get(run.status, 2),),
            started=started,
            why=joined(run.error, *map(_issue_words, run.failures), outdated, by="; "),
            next=_NEXT.get(status) or (NextStep("run it again on the current spec") if run.stale else None),
            phases=list(_phases(run, status, started)),
            checks=checks,
            dry_run=DryRun(
                spec=run.spec_sha256,
                progress=(progress.phase, progress.done, progress.total) if progress else None,
                version=f"v{run.version}",
                duration=None if run.duration_ms is None else max(bounded(run.duration_ms), 0) / 1000,
                milestones=_milestone_ids(run),
                other_rows=other_rows,
            ),
            details={
                "spec": run.spec_sha256,
                "version": run.version,
                "created": run.created_at,
                "started": None if started else run.started_at,
                "finished": run.finished_at,
                "duration_ms": run.duration_ms,
                "failures": [_issue_words(issue) for issue in run.failures],
                "warnings": [_issue_words(issue) for issue in run.warnings],
                "rules fired": {rule.id: rule.fired for rule in run.good_path.rules} if run.good_path else None,
            },
        )


def _rows(run: model.RulebaseDryRun, status: Status) -> tuple[list[Check], list[Check]]:
    """Its checks, and its other rows. Whatever failed is a check, so that no count of checks hides it."""
    checks, rules = list(_checks(run)), list(_rules(run))
    others = [*rules, *_pin_notes(run, [*checks, *rules]), *_steps(run)]
    checks += [row for row in others if row.failed]
    missed_fumbles = {check.id for check in checks if check.group == "fumble" and check.passed is False}
    for check in checks:
        is_counted_by_its_fumble = check.group == "milestone" and check.id in missed_fumbles
        if check.failed and check.passed is not False and not is_counted_by_its_fumble:
            check.passed, check.reason = False, None  # its notes say why
    if status == "failed" and not any(check.failed for check in checks):
        checks.append(Check("verdict", False, "Rulebase gives no reason"))
    return checks, [row for row in others if not row.failed]


def _milestone_ids(run: model.RulebaseDryRun) -> list[str]:
    played = run.good_path.milestones if run.good_path else ()
    return [*(milestone.id for milestone in played), *(fumble.milestone_id for fumble in run.fumbles)]


def _score(status: Status, checks: Sequence[Check]) -> str:
    """Returns passes out of verdicts, such as "7/8". A milestone with a failure counts, even beside its fumble."""
    judged = [check for check in checks if check.passed is not None or check.failed]
    passed = sum(not check.failed for check in judged)
    return f"{passed}/{len(judged)}" if status in VERDICTS and judged else ""


def _phases(run: model.RulebaseDryRun, status: Status, started: float | None) -> Iterator[Phase]:
    if path := run.good_path:
        # Only the offsets between steps are known to be meaningful, so any start will do for the timeline.
        start = previous = started or 0
        steps = []
        for step in path.steps:
            step_status = _STEP_STATUS.get(step.status, "unknown")
            agent = Agent(
                step.name, step_status, summary=as_written(step.status, step_status, step.error), details=step
            )
            if step.at_seconds is not None and 0 <= step.at_seconds < 1e8:
                agent.ended = start + step.at_seconds
                agent.started, previous = min(previous, agent.ended), agent.ended
            steps.append(agent)
        good = all(step.status != "failed" for step in steps) and all(m.met for m in path.milestones)
        good = good and not any(action.happened for action in path.prohibited_actions)
        ended = start + min(max(bounded(path.duration_ms) / 1000, 0), 1e8)
        yield Phase("Good path", "completed" if good else "failed", start, ended, steps)
    if run.progress and status in ("queued", "running"):
        yield Phase(run.progress.phase.capitalize(), status, summary=f"{run.progress.done} of {run.progress.total}")


def _issue_words(issue: model.Issue) -> str:
    kind, index = issue.target.kind.replace("_", " "), issue.target.index
    target = joined(kind, issue.target.id, None if index is None else f"step {index}", by=" ")
    return f"{target}: {issue.message}"


def _checks(run: model.RulebaseDryRun) -> Iterator[Check]:
    if path := run.good_path:
        for milestone in path.milestones:
            reason = None if milestone.met else "not met"
            yield Check(milestone.title, milestone.met, reason, "milestone", details=milestone, id=milestone.id)
        for action in path.prohibited_actions:
            reason = "it happened" if action.happened else "did not happen"
            yield Check(action.title, not action.happened, reason, "prohibited action", details=action, id=action.id)
    for fumble in run.fumbles:
        word = _FUMBLE_WORDS.get(fumble.status, fumble.status)
        reason, caught = (
            joined(word, f"seen as: {fumble.observed}" if fumble.observed else None),
            _FUMBLE_CAUGHT.get(fumble.status),
        )
        yield Check(fumble.title, caught, reason, "fumble", details=fumble, id=fumble.milestone_id)


def _rules(run: model.RulebaseDryRun) -> Iterator[Check]:
    for rule in run.good_path.rules if run.good_path else ():
        reason = f"fired {plural(rule.fired, 'time')}" if rule.fired else "never fired"
        yield Check(rule.id, True if rule.fired else None, reason, "rule", details=rule, figure=bounded(rule.fired))


def _steps(run: model.RulebaseDryRun) -> Iterator[Check]:
    for step in run.good_path.steps if run.good_path else ():
        passed = VERDICTS.get(_STEP_STATUS.get(step.status))
        yield Check(step.name, passed, step.error or step.status, "step", details=step, id=step.id)


def _pin_notes(run: model.RulebaseDryRun, rows: Sequence[Check]) -> list[Check]:
    """Puts each failure and warning on the row that it targets, and returns the rows made for those that have none."""
    by_identity, made = {row.identity: row for row in rows}, []
    for failure, issues in ((True, run.failures), (False, run.warnings)):
        for issue in issues:
            target = issue.target
            kind = target.kind.replace("_", " ")
            if target.id and kind in ("milestone", "prohibited action", "rule"):
                name = target.id  # even if this dry run did not get as far as that row, another did
            else:
                where = joined(target.id, None if target.index is None else f"step {target.index}", by=" ")
                name = joined(where, issue.message, by=": ") or kind
            if not (row := by_identity.get((kind, name))):
                row = by_identity[kind, name] = Check(name, None, group=kind, details=target)
                made.append(row)
            row.notes = [*row.notes, Note(failure, issue.message)]
    return made


FORMAT = Rulebase()
