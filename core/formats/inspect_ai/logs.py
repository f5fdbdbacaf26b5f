"""Makes one run of an Inspect log: one task with one model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....models import inspect_ai as model
from ...domain.checks import Execution, Launch, score
from ...domain.evals.campaigns import case_checks, case_phases
from ...domain.run import Budget, NextStep, Run, RunKey, Tokens, Usage
from ...domain.status import Status
from ...domain.summary import Location
from ...text import figure, plural
from ...times import parse_time
from ..base import as_written, joined
from .samples import INTERRUPTED, cost_of, error_of, execution_of
from .scores import ScoreName, find_possible_scales, find_scales

_STATUS: dict[str, Status] = {"started": "running", "success": "completed", "error": "error", "cancelled": "cancelled"}


def _headline(log: model.InspectLog) -> model.Headline:
    """The score that judges a sample. Where the log names none, it is the first."""
    results = log.results or model.Results()
    if results.headline:
        return results.headline
    if results.scores:
        return model.Headline(scorer=results.scores[0].scorer, score=results.scores[0].name)
    # The header gives a scorer's name with its package, and a sample without.
    return model.Headline(scorer=log.eval.scorers[0].name.rpartition("/")[2] if log.eval.scorers else None)


def _planned(log: model.InspectLog) -> int | None:
    """Samples times epochs. `--limit` leaves the dataset's size as it is, and shortens its list of ids."""
    dataset, results = log.eval.dataset, log.results or model.Results()
    samples = len(dataset.sample_ids) if dataset.sample_ids else dataset.samples
    planned = results.total_samples
    if not planned:
        planned = None if samples is None else samples * (log.eval.config.epochs or 1)
    if planned and results.early_stopping:
        return planned - len(results.early_stopping.early_stops)
    return planned


def _metrics(totals: Sequence[model.Totals]) -> Iterator[tuple[str, str]]:
    several = len({one.name for one in totals}) > 1
    for one in totals:
        scorer = one.name if one.name == one.scorer else f"{one.scorer}/{one.name}"
        for name, metric in one.metrics.items():
            label = joined(scorer if several else None, name, f"({one.reducer})" if one.reducer else None, by=" ")
            yield label or "", "unknown" if metric.value is None else figure(metric.value)


def _usage(name: str, used: model.ModelUsage) -> Usage:
    cached = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
    return Usage(Tokens(used.input_tokens, used.output_tokens, *cached), name, cost=used.total_cost)


def _with_longest_request(usage: Usage, samples: Sequence[model.Sample]) -> Usage:
    """No request was longer than all that one sample used, or than all that no sample accounts for."""
    of_samples = (one.model_usage.get(usage.model or "") for one in samples if one.model_usage)
    inputs = [_usage("", used).longest_possible for used in of_samples if used]
    return usage._replace(longest_request=max([*inputs, usage.longest_possible - sum(inputs)]))


def _score_phrases(executions: Sequence[Execution], errors: int) -> Iterator[str]:
    passes = score(executions)
    numbers = [one.grade for one in executions if isinstance(one.grade, float)]
    if passes.scored:
        yield f"{passes.passed:,} of {passes.scored:,} passed"
    if graded := sum(one.grade is not None for one in executions):
        spread = f" ({figure(min(numbers))} to {figure(max(numbers))})" if len(set(numbers)) > 1 else ""
        yield f"{plural(graded, 'score')} with no verdict{spread}"
    if errors:
        yield plural(errors, "error")


def _all_erred(log: model.InspectLog, samples: int, errors: int) -> bool:
    """Whether every sample erred. With `fail_on_error` off, Inspect calls even that a success."""
    if samples:
        return errors == samples
    return log.results is None or log.results.completed_samples == 0


def _stage(executions: Sequence[Execution], metrics: Mapping[str, str]) -> str:
    """Of an eval that has ended."""
    passes = score(executions)
    if not passes.scored:
        return next(iter(metrics.values()), "")
    return str(passes)


def _scale_topic(spec: model.Eval, name: ScoreName) -> str:
    """What the logs of one task tell each other: that this score is a scale."""
    return f"scale {(spec.task, *name)}"


def _measures_accuracy(log: model.InspectLog, name: ScoreName) -> bool:
    """Whether the score has an accuracy metric, so that 1 means right. Any score may have a mean."""
    totals = log.results.scores if log.results else ()
    own = (one for one in totals if (one.scorer, one.name) == (name.scorer, name.key or name.scorer))
    return any("accuracy" in one.metrics for one in own)


def _latest_samples(log: model.InspectLog) -> list[model.Sample]:
    """Returns them by epoch. Of a sample that is in the log twice, the later counts."""
    by_id = {(str(sample.id), sample.epoch): sample for sample in log.samples or ()}
    return sorted(by_id.values(), key=lambda sample: sample.epoch)


class _Progress(NamedTuple):
    """How far a log has got through its samples."""

    done: int
    planned: int | None
    lost: int  # that its header lists, and its archive lacks
    is_unfinished: bool

    def __str__(self) -> str:
        return f"{self.done:,}/{self.planned:,}" if self.planned else f"{self.done:,}"


def _progress(log: model.InspectLog, executions: Sequence[Execution]) -> _Progress:
    done, planned = sum(execution.status != "cancelled" for execution in executions), _planned(log)
    if log.eval.config.log_samples is False:  # so their number says nothing
        return _Progress(done, planned, lost=0, is_unfinished=False)
    lost = 0 if log.samples_in_archive is None else max(len(executions) - log.samples_in_archive, 0)
    return _Progress(done, planned, lost, is_unfinished=log.status != "success" or done < (planned or 0))


def _status_and_cause(
    log: model.InspectLog, progress: _Progress, samples: int, errors: Sequence[str]
) -> tuple[Status, str | None]:
    """Inspect's "success" is not believed if samples are missing, or if all of them ended in an error."""
    if log.status == "success" and (progress.is_unfinished or progress.lost):
        return "error", "Inspect says that it finished, but samples are missing from the log"
    if log.status == "success" and _all_erred(log, samples, len(errors)):
        return "error", joined("every sample ended in an error", *errors[:1], by=": ")
    return _STATUS.get(log.status, "unknown"), log.error.message if log.error else None


class _Spending(NamedTuple):
    tokens: int | None
    cost: float | None
    usage: Sequence[Usage]


def _spending(stats: model.Stats, samples: Sequence[model.Sample]) -> _Spending:
    """Takes the log's own totals. Where it has none, as while it runs, it adds up its samples."""
    spent = [stats.model_usage] if stats.model_usage else [one.model_usage for one in samples if one.model_usage]
    if not spent:
        return _Spending(None, None, [])
    tokens = sum(used.total_tokens for by_model in spent for used in by_model.values())
    costs = list(map(cost_of, spent))
    usage = [_usage(name, used) for by_model in spent for name, used in by_model.items()]
    if stats.model_usage:
        usage = [_with_longest_request(one, samples) for one in usage]
    return _Spending(tokens, None if None in costs else sum(filter(None, costs)), usage)


def run_of_log(log: model.InspectLog, location: Location, topics_of_others: Collection[str] = ()) -> Run:
    """Returns the log's run. `topics_of_others` names the scores that other logs of its task show to be scales."""
    spec, stats, headline, samples = log.eval, log.stats or model.Stats(), _headline(log), _latest_samples(log)
    own_scales = find_scales(samples)
    possible_scales = {name for name in find_possible_scales(samples) if not _measures_accuracy(log, name)}
    scales = own_scales | {name for name in possible_scales if _scale_topic(spec, name) in topics_of_others}
    executions = [execution_of(sample, spec, headline, scales, location.path) for sample in samples]
    errors = [error for error in map(error_of, samples) if error and error != INTERRUPTED]
    progress, spending = _progress(log, executions), _spending(stats, samples)
    done, planned, lost, unfinished = progress
    status, cause = _status_and_cause(log, progress, len(samples), errors)
    created = parse_time(spec.created)
    ends = [parse_time(one.completed_at) for one in (stats, *samples) if one.completed_at]
    updated = max(filter(None, [created, *ends]), default=0)
    metrics = dict(_metrics(log.results.scores if log.results else ()))
    # One launch can run a task with different arguments, whose samples have the same ids and are other cases.
    arguments = ", ".join(f"{name}={value}" for name, value in sorted((spec.task_args_passed or {}).items()))
    task = f"{spec.task}({arguments})" if arguments else spec.task
    stage = f"{progress} done" if unfinished else _stage(executions, metrics)
    return Run(
        key=RunKey("inspect", "", spec.task_id),
        title=f"{task} · {spec.model}",
        status=status,
        state=log.status,
        stage=as_written(log.status, status) or stage,
        kind="campaign",
        series=task,
        topics=sorted(_scale_topic(spec, name) for name in own_scales),
        related=sorted(_scale_topic(spec, name) for name in possible_scales),
        launch=Launch(spec.eval_set_id or spec.run_id or spec.task_id, spec.model, created or location.mtime),
        may_idle=True,  # a log that was killed looks the same as one that is being written
        started=created,
        updated=updated,
        rank=(created or 0, log.status != "started", len(samples)),  # a retry has the same id, and is created later
        tokens=spending.tokens,
        cost=spending.cost,
        usage=spending.usage,
        why=joined(
            cause,
            f"{progress} samples done" if unfinished else None,
            "its samples are not logged" if spec.config.log_samples is False else None,
            *_score_phrases(executions, len(errors)),
            ", ".join(map(" ".join, metrics.items())),
            by="; ",
        ),
        next=NextStep("run the rest with `inspect eval-retry`") if log.status in ("error", "cancelled") else None,
        phases=case_phases(executions),
        budgets=[Budget("samples", done, planned, counted=False)] if unfinished and planned else (),
        checks=case_checks(executions),
        executions=executions,
        stopped_short=status != "completed",
        skipped=[f"the archive lacks {lost:,} of its {plural(len(samples), 'sample')}"] if lost else (),
        metrics=({"done": str(progress)} if unfinished else {}) | metrics,
        details={
            "metrics": metrics,
            "judged by": headline.scorer,
            "task file": spec.task_file,
            "dataset": spec.dataset.name,
            "launch": spec.run_id,
            "eval set": spec.eval_set_id,
            "config": spec.config,
        },
    )
