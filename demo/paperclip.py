"""Simulated Paperclip campaigns. The newest has a regression and a fix."""

import random
from collections.abc import Iterator

from ..core.times import iso
from .documents import Json

_CASES = (
    "final-response", "rich-activity", "verification-policy", "governed-interaction",
    "steering-causality", "review-lifecycle", "delegation-return", "restart-recovery",
)  # fmt: skip
_CANDIDATES = {"atlas": "codex", "birch": "opencode", "comet": "acpx", "delta": "codex"}
_GROUPS = {
    "lifecycle": ("attempt-bound", "single-owner"),
    "continuation": ("required-calls",),
    "presentation": ("substantive-response",),
}
_REASONS = {
    "attempt-bound": "retried 4 times after the restart; the limit is 2",
    "required-calls": "never called request_review",
    "substantive-response": "the final message was empty",
}
# By cell: the check that fails, and in how many of three repeats, from the newest night back.
_FAILURES = {
    ("restart-recovery", "atlas"): ("attempt-bound", (2, 0, 0, 0, 0, 1)),
    ("review-lifecycle", "birch"): ("required-calls", (1, 0, 0, 1, 2, 2)),
    ("final-response", "comet"): ("substantive-response", (0, 1, 1, 2, 3, 3)),
    ("steering-causality", "delta"): ("required-calls", (3, 3, 3, 3, 3, 3)),
}
NIGHTS = 6


def observation(
    case: str, candidate: str, failing: str | None = None, unscored: bool = False, seed: object = 0
) -> Json:
    chance = random.Random(f"{case}{candidate}{seed}")
    tokens, milliseconds = chance.randrange(9_000, 30_000), chance.randrange(8_000, 20_000) * (1 + len(candidate) % 2)
    cost = round(tokens * 3e-6, 3)

    def check(name: str) -> Json:
        failure = (
            {"reason": _REASONS[name], "evidenceIds": [f"frame-{chance.randrange(99)}"]} if name == failing else {}
        )
        return {"id": name, "passed": name != failing and not unscored, **failure}

    document: Json = {
        "schema": "paperclip.runner.workflow-observation.v1",
        "caseId": case,
        "candidateId": candidate,
        "provider": _CANDIDATES[candidate],
        "classification": "infrastructure_failure" if unscored else "candidate_failure" if failing else "completed",
        "base": {
            "efficiency": {"latencyMs": milliseconds, "totalTokens": tokens, "costUsd": cost},
            "budget": {"maxLatencyMs": 60_000, "maxTotalTokens": 40_000, "maxCostUsd": 0.25},
        },
        **{group: {"checks": list(map(check, names))} for group, names in _GROUPS.items()},
        "traceLineage": {
            "capture": "on", "frameCount": 99, "byteCount": tokens * 4, "digestVerified": True,
            "ordered": True, "dispositions": [], "lineage": [],
        },
        "metrics": {
            "attempts": 1, "toolCount": 6, "totalTokens": tokens, "costUsd": cost, "settlementMs": milliseconds,
        },
        "observedPrpEventTypes": ["run.started", "run.finished"],
        "artifactDigests": [],
    }  # fmt: skip
    if unscored:
        document["failure"] = {
            "code": "provider_down",
            "category": "provider",
            "retryable": True,
            "message": "HTTP 503",
        }
    return document


def smoke_tests() -> Iterator[tuple[str, Json, float]]:
    """Two folders of bare observations: each file's name, its document and its age in days. The second regressed."""
    for folder, days_ago in (("smoke-1", 2.1), ("smoke-2", 1.1)):
        for case in _CASES[:3]:
            for candidate in ("atlas", "birch"):
                broken = (folder, case, candidate) == ("smoke-2", "rich-activity", "birch")
                document = observation(case, candidate, "required-calls" if broken else None, seed=folder)
                yield f"{folder}/{case}-{candidate}", document, days_ago


def report(nights_ago: int, now: float) -> Json:
    results = []
    for row, case in enumerate(_CASES):
        for column, candidate in enumerate(_CANDIDATES):
            check, counts = _FAILURES.get((case, candidate), (None, (0,) * NIGHTS))
            unscored = (case, candidate, nights_ago) == ("delegation-return", "comet", 0)
            for repeat in range(3 if check else (1, 2, 0, 1, 2)[(row + 2 * column) % 5]):
                failing = check if repeat < counts[nights_ago] else None
                passed = None if unscored else not failing
                outcome = {
                    "dimension": "outcome",
                    "score": float(not failing),
                    "passed": passed,
                    "gate": True,
                    "weight": 3,
                }
                overall = {"score": None if unscored else float(not failing), "gatePassed": passed, "passed": passed}
                results.append(
                    {
                        "scenarioId": case,
                        "candidateId": candidate,
                        "observation": observation(case, candidate, failing, unscored, (nights_ago, repeat)),
                        "scorecard": {"overall": overall, "dimensions": {} if unscored else {"outcome": outcome}},
                    }
                )
    return {
        "schema": "paperclip.runner.workflow-eval-report.v1",
        "generatedAt": iso(now - 7_500 - nights_ago * 86_400),
        "source": "nightly",
        "bundle": {"id": "simulated-bundle"},
        "results": results,
    }
