"""Makes an execution of each sample, and reads its texts."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ....models import inspect_ai as model
from ....models._base import as_text
from ...domain.checks import Check, Exchange, Execution, Locator
from ...domain.status import Status
from ...numbers import total
from ..base import joined, member
from .scores import UNSCORED, Grading, ScoreName, grading_of, named_values

INTERRUPTED = "interrupted"


class SampleKey(NamedTuple):
    task_id: str
    id: str
    epoch: int


def error_of(sample: model.Sample) -> str | None:
    error = (sample.error.message or "an error") if isinstance(sample.error, model.Error) else sample.error
    return INTERRUPTED if error and error.startswith("CancelledError(") else error


def cost_of(usage: Mapping[str, model.ModelUsage]) -> float | None:
    """Unknown unless every model was priced."""
    costs = [one.total_cost for one in usage.values()]
    return None if None in costs else total(costs)


def _headline_grading(gradings: Mapping[ScoreName, Grading], scorer: str, key: str | None) -> Grading:
    """The grading that judges a sample. Until the log names a score's key, a verdict needs all keys to agree."""
    if grading := gradings.get(ScoreName(scorer)):
        return grading
    if key:
        return gradings.get(ScoreName(scorer, key), UNSCORED)
    of_keys = {name.key: grading for name, grading in gradings.items() if name.scorer == scorer}
    verdicts = {grading.passed for grading in of_keys.values()}
    if len(of_keys) < 2 or verdicts in ({True}, {False}):
        return next(iter(of_keys.values()), UNSCORED)
    if all(grading == UNSCORED for grading in of_keys.values()):
        return UNSCORED
    return Grading(None, "mixed", "its scores do not agree on pass or fail")


def _status(passed: bool | None, error: str | None) -> Status:
    """A sample that was scored in spite of its error counts, as it does in Inspect's own metrics."""
    if passed is not None:
        return "completed" if passed else "failed"
    if error:
        return "cancelled" if error == INTERRUPTED else "error"
    return "unknown"


def execution_of(
    sample: model.Sample, spec: model.Eval, headline: model.Headline, scales: Collection[ScoreName], path: str
) -> Execution:
    scores, usage, error = sample.scores or {}, sample.model_usage or {}, error_of(sample)
    gradings = {name: grading_of(value, name in scales) for name, value in named_values(scores)}
    scorer = headline.scorer or next(iter(scores), "")
    grading, score = _headline_grading(gradings, scorer, headline.score), scores.get(scorer, model.Score())
    limit = sample.limit.type if isinstance(sample.limit, model.Limit) else sample.limit
    whole_at = Locator("inspect", path, SampleKey(spec.task_id, str(sample.id), sample.epoch))
    return Execution(
        case=str(sample.id),
        candidate=spec.model,
        status=_status(grading.passed, error),
        checks=[Check(str(name), one.passed, one.wording) for name, one in gradings.items()],
        dimensions=(),
        why=joined(
            error, grading.wording if grading.passed is False else None, f"reached its {limit} limit" if limit else None
        ),
        tokens=sum(one.total_tokens for one in usage.values()) if usage else None,
        cost=cost_of(usage),
        duration=sample.total_time,
        details={"epoch": sample.epoch} if (spec.config.epochs or 1) > 1 else None,
        grade=grading.grade,
        credit=grading.credit,
        exchange=Exchange(output=score.answer, explanation=score.explanation, whole_at=whole_at),
    )


def _content(content: Any) -> str:
    """A message's content is text, or a list of parts, of which those that are no text are only named."""
    if not isinstance(content, list):
        return "" if content is None else as_text(content)
    return "\n".join(as_text(member(part, "text") or f"[{member(part, 'type')}]") for part in content)


def whole_exchange(sample: dict[str, Any]) -> Exchange:
    asked, target = sample.get("input"), sample.get("target")
    if isinstance(asked, list):
        asked = "\n".join(f"{member(one, 'role')}: {_content(member(one, 'content'))}" for one in asked)
    choices = member(sample, "output", "choices") or [None]
    explained = {
        name: text for name, score in (sample.get("scores") or {}).items() if (text := score.get("explanation"))
    }
    return Exchange(
        input=_content(asked),
        output=_content(member(sample, "output", "completion") or member(choices[0], "message", "content")),
        target="\n".join(map(as_text, target)) if isinstance(target, list) else _content(target),
        explanation="\n".join(f"{name}: {text}" for name, text in explained.items()),
    )
