"""Gives a sample its verdict. Inspect has no pass mark, so only a score that is plainly right or wrong is judged."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ....models import inspect_ai as model
from ....models._base import as_text
from ...domain.run import Check, Exchange, Execution, Locator, Status
from ...numbers import total
from ...text import figure
from ..base import joined, member

_VERDICTS = {"C": True, 1: True, "I": False, "N": False, "P": False, 0: False}  # true and false equal 1 and 0
_MEANINGS = {"C": "correct", "I": "incorrect", "N": "no answer", "P": "partly correct"}


class SampleKey(NamedTuple):
    task_id: str
    id: str
    epoch: int


def _verdict(value: object) -> bool | None:
    return None if isinstance(value, list | dict) else _VERDICTS.get(value)


def _written(value: object) -> str:
    return figure(value) if isinstance(value, float) else as_text(value)


def _worded(value: object) -> str:
    if value is None:
        return "unscored"
    return _MEANINGS[value] if isinstance(value, str) and value in _MEANINGS else f"score {_written(value)}"


def _scores(scores: Mapping[str, model.Score]) -> Iterator[Check]:
    for scorer, score in scores.items():
        parts = score.value if isinstance(score.value, dict) else {"": score.value}
        for key, value in parts.items():
            yield Check(f"{scorer}/{key}" if key else scorer, _verdict(value), _worded(value))


def cost_of(usage: Mapping[str, model.ModelUsage]) -> float | None:
    """Unknown unless every model was priced."""
    costs = [one.total_cost for one in usage.values()]
    return None if None in costs else total(costs)


def execution_of(sample: model.Sample, spec: model.Eval, headline: model.Headline, path: str) -> Execution:
    scores, usage = sample.scores or {}, sample.model_usage or {}
    score = scores.get(headline.scorer or next(iter(scores), ""), model.Score())
    value = score.value
    if isinstance(value, dict):  # until the log has results, nothing names a key
        value = value.get(headline.score or next(iter(value), ""), value)
    error = (sample.error.message or "an error") if isinstance(sample.error, model.Error) else sample.error
    limit = sample.limit.type if isinstance(sample.limit, model.Limit) else sample.limit
    status: Status = "unknown"
    grade = None
    if error:
        status, error = ("cancelled", "interrupted") if error.startswith("CancelledError(") else ("error", error)
    elif (passed := _verdict(value)) is not None:
        status = "completed" if passed else "failed"
    elif value is not None:
        grade = value if isinstance(value, float) else _written(value)
    whole_at = Locator("inspect", path, SampleKey(spec.task_id, str(sample.id), sample.epoch))
    return Execution(
        case=str(sample.id),
        candidate=spec.model,
        status=status,
        checks=() if error else list(_scores(scores)),
        dimensions=(),
        why=joined(error, _worded(value) if status == "failed" else None, limit and f"reached its {limit} limit"),
        tokens=sum(one.total_tokens for one in usage.values()) if usage else None,
        cost=cost_of(usage),
        duration=sample.total_time,
        details={"epoch": sample.epoch} if (spec.config.epochs or 1) > 1 else None,
        grade=grade,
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
