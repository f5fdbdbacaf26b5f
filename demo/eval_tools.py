"""Simulated Inspect AI logs and promptfoo evals of a shop's support bot. The newer of each has a regression."""

from collections.abc import Iterator, Mapping, Sequence

from ..core.times import iso
from .documents import Json

_POLICIES = {"refund": "30 days", "shipping": "free over $50", "warranty": "2 years", "hours": "9 to 5"}
_USAGE = {"input_tokens": 900, "output_tokens": 80, "total_tokens": 980, "total_cost": 0.004}
_DAY = 86_400


def _answer(case: str, right: bool) -> str:
    return f"Our {case} policy: {_POLICIES.get(case, 'ask us')}." if right else "I am not sure. Please call the shop."


def inspect_sample(case: str, value: object, epoch: int = 1) -> Json:
    explanation = "The answer states the policy." if value == "C" else "The answer does not state the policy."
    return {
        "id": case,
        "epoch": epoch,
        "input": f"What is your {case} policy?",
        "target": _POLICIES.get(case, "ask us"),
        "output": {"completion": _answer(case, value == "C")},
        "scores": {"graded": {"value": value, "explanation": explanation}},
        "model_usage": {"simulated": _USAGE},
        "total_time": 2.5,
    }


def inspect_log(launch: str, model: str, scores: Mapping[str, Sequence[object]], at: float) -> Json:
    """`scores` has each case's value in each epoch."""
    samples = [
        inspect_sample(case, value, epoch) for case, values in scores.items() for epoch, value in enumerate(values, 1)
    ]
    accuracy = sum(value == "C" for values in scores.values() for value in values) / len(samples)
    return {
        "version": 2,
        "status": "success",
        "eval": {
            "run_id": launch,
            "task_id": f"{launch}-{model}",
            "created": iso(at),
            "task": "support",
            "task_version": 0,
            "model": model,
            "dataset": {"samples": len(scores)},
            "config": {"epochs": len(samples) // len(scores)},
        },
        "results": {"scores": [{"name": "graded", "scorer": "graded", "metrics": {"accuracy": {"value": accuracy}}}]},
        "stats": {"completed_at": iso(at + 40)},
        "samples": samples,
    }


def promptfoo_row(test: int, column: int, case: str, passed: bool) -> Json:
    policy = _POLICIES.get(case, "ask us")
    reason = "Assertion passed" if passed else f'Expected output to contain "{policy}"'
    grading = {"pass": passed, "reason": reason}
    return {
        "testIdx": test,
        "promptIdx": column,
        "success": passed,
        "failureReason": int(not passed),
        "error": None if passed else reason,
        "vars": {"topic": case},
        "prompt": {"raw": f"Answer a customer who asks about {case}."},
        "response": {"output": _answer(case, passed), "cost": 0.002},
        "tokenUsage": {"prompt": 100, "completion": 20, "total": 120},
        "latencyMs": 900,
        "gradingResult": grading
        | {"componentResults": [grading | {"assertion": {"type": "contains", "value": policy}}]},
    }


def promptfoo_eval(id: str, verdicts: Mapping[str, Sequence[bool]], at: float) -> Json:
    """`verdicts` has each case's with the terse prompt and with the warm one."""
    rows = [
        promptfoo_row(test, column, case, passed)
        for test, (case, cells) in enumerate(verdicts.items())
        for column, passed in enumerate(cells)
    ]
    passes = sum(row["success"] for row in rows)
    return {
        "evalId": id,
        "results": {
            "version": 3,
            "timestamp": iso(at),
            "prompts": [{"label": label, "provider": "atlas"} for label in ("terse", "warm")],
            "results": rows,
            "stats": {"successes": passes, "failures": len(rows) - passes, "errors": 0, "durationMs": 8_000},
        },
        "config": {"description": "Support prompts", "tests": [{"vars": {"topic": case}} for case in verdicts]},
    }


def support_evals(now: float) -> Iterator[tuple[str, Json, float]]:
    """Each file's name, its document and its time."""
    right = dict.fromkeys(_POLICIES, "CCC")
    launches = {
        "launch-1": (4.3, {"atlas": right, "birch": right | {"warranty": "ICI"}}),
        "launch-2": (1.3, {"atlas": right | {"shipping": "ICI"}, "birch": right}),
    }
    for launch, (days_ago, models) in launches.items():
        for model, scores in models.items():
            at = now - days_ago * _DAY
            yield f"logs/{launch}-{model}.json", inspect_log(launch, model, scores, at), at
    for number, days_ago in ((1, 4.4), (2, 1.4)):
        verdicts = {case: (True, (number, case) != (2, "refund")) for case in _POLICIES}
        at = now - days_ago * _DAY
        yield f"prompts/eval-{number}.json", promptfoo_eval(f"eval-{number}", verdicts, at), at
