"""Launches the real Inspect on two mock models, and prints its own results. It runs in the frameworks' venv.

Its one argument is JSON: the log format, and for each model the cases that it gets wrong.
"""

import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

POLICIES = {"refund": "30 days", "shipping": "free", "warranty": "2 years"}


def mock(name, wrong):
    def answer(messages, *_):
        case = messages[-1].text
        output = ModelOutput.from_content(name, "no idea" if case in wrong else POLICIES[case])
        output.usage = ModelUsage(input_tokens=100, output_tokens=20, total_tokens=120)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=answer)


log_format, mistakes = json.loads(sys.argv[-1])
samples = [Sample(case, target=policy, id=case) for case, policy in POLICIES.items()]
logs = eval(
    Task(samples, scorer=match(), epochs=2, name="support"),
    model=[mock(name, wrong) for name, wrong in mistakes.items()],
    log_dir="runs",
    log_format=log_format,
    display="none",
)
results = {
    log.eval.model: {
        "id": log.eval.task_id,
        "accuracy": log.results.scores[0].metrics["accuracy"].value,
        "samples": log.results.completed_samples,
        "tokens": sum(usage.total_tokens for usage in log.stats.model_usage.values()),
        "cases": {score.sample_id: score.value for score in log.reductions[0].samples},
    }
    for log in logs
}
print(json.dumps(results))
