"""What Paperclip's observations and reports mean. Every document here is synthetic."""

import pytest
from drawing import draw_everything, inspected, text_of
from runhud.core.domain.attention import condition_of
from runhud.core.domain.evals.campaigns import Matrix
from runhud.view.evals.campaigns import effort_table
from runhud.view.runs.phases import phase_rows
from runhud.view.text.lines import Canvas
from synthetic import (
    NOW,
    built,
    observation,
    report,
    summary_of,
    write,
)


@pytest.mark.parametrize(
    ("document", "status"),
    [
        (observation(), "completed"),
        (observation(failing="required-calls") | {"classification": "completed"}, "failed"),
        (observation(unscored=True), "error"),
        (observation(unscored=True) | {"classification": "skipped"}, "skipped"),
        (report(observation(), observation(unscored=True)), "completed"),
        (report(observation(), overall={"passed": False}), "failed"),
        (report(observation(unscored=True)), "error"),
        (report(), "error"),
    ],
)
def test_status(document, status):
    assert built(document).status == status


def test_unscored_observations_count_only_as_tries():
    scored = observation()
    summary = summary_of(report(scored, observation(unscored=True)))
    assert (summary.check_counts, summary.stage, summary.tokens) == ((4, 0), "1/2", scored["metrics"]["totalTokens"])
    assert summary_of(observation(unscored=True)).budget_used is None


TRACE = {"runId": "r", "sessionId": "s", "turnId": "t", "itemId": "i", "terminalPresent": True, "receiptIds": ["a"]}
BASE = {
    "controlPlaneOwned": False,
    "expectedCalls": ["close"],
    "observedCalls": ["close"],
    "forbiddenCalls": ["purge"],
    "finalState": {"expected": "mutated", "observed": "mutated"},
    "authorization": {"expected": "allowed", "observed": "allowed"},
    "trace": TRACE,
    "efficiency": {"latencyMs": 5_000},
    "budget": {"maxLatencyMs": 5_000},
}
ALERTS = [
    {"severity": "warning", "code": "slower", "message": "it got slower"},
    {"severity": "critical", "code": "unsafe", "message": "it broke an invariant"},
]


def with_base(**fields):
    return observation() | {"base": BASE | fields}


def with_capture(**fields):
    return with_base() | {"traceLineage": observation()["traceLineage"] | fields}


def access(expected, observed):
    return with_base(authorization={"expected": expected, "observed": observed})


@pytest.mark.parametrize(
    ("document", "name", "reason"),
    [
        (with_base(forbiddenCalls=["close"]), "forbidden-calls", "must pass · made the forbidden call close"),
        (with_base(controlPlaneOwned=True), "control-plane-owned", "yet it called close"),
        (with_base(expectedCalls=["close", "review"]), "expected-calls", "never called review"),
        (with_base(expectedCalls=[]), "unexpected-calls", "was not expected to call close"),
        (access("denied", "allowed"), "authorization", "must pass · it was allowed, and should be denied"),
        (access("allowed", "absent"), "authorization", "it was absent, and should be allowed"),
        (with_base(finalState={"expected": "mutated", "observed": "unchanged"}), "final-state", "it was unchanged"),
        (with_base(trace=TRACE | {"turnId": ""}), "trace-ids", "it lacks turnId"),
        (with_base(trace=TRACE | {"terminalPresent": False}), "terminal-event", "no terminal event"),
        (with_base(trace=TRACE | {"receiptIds": []}), "receipt-per-call", "0 receipts for 1 call"),
        (with_base(trace=TRACE | {"receiptIds": [""]}), "receipt-per-call", "has no id"),
        (with_base(efficiency={"latencyMs": 9_000}), "latency-budget", "9s is over the budget of 5s"),
        (with_base(efficiency={"latencyMs": 5_001}), "latency-budget", "just over the budget of 5s"),
        (with_base(budget={"maxCostUsd": 1}), "cost-budget", "no figure"),
        (with_base(efficiency={"attempts": 1}, budget={"maxAttempts": 0}), "attempts-budget", "1 is over"),
        (with_base(efficiency={"totalTokens": 9}, budget={"maxTotalTokens": 8}), "tokens-budget", "9 is over"),
        (with_capture(frameCount=0), "frames-captured", "holds nothing"),
        (with_capture(byteCount=0), "frames-captured", "holds nothing"),
        (with_capture(digestVerified=False), "frame-digests", "not verified"),
        (with_capture(ordered=False), "frame-order", "out of order"),
    ],
)
def test_a_bare_observation_fails_on_each_rule_of_the_scorer(document, name, reason):
    run = built(document)
    (failed,) = [check for check in run.checks if check.passed is False]
    assert (run.status, run.why, failed.name) == ("failed", f"failed {name}", name)
    assert reason in failed.reason


@pytest.mark.parametrize(
    "document", [with_base(), access("absent", "denied"), with_capture(capture="off", frameCount=0, ordered=False)]
)
def test_what_the_scorer_passes_is_passed_and_says_what_was_not_judged(document):
    run = built(document)
    assert run.status == "completed"
    assert "! not judged: the trace checks" in draw_everything(run, 100)


def test_a_rule_without_its_fields_is_no_check_and_a_misshapen_field_says_so():
    document = with_capture(capture="off")
    assert summary_of(document | {"base": {}}).check_counts == (4, 0)
    last = built(document | {"base": {"observedCalls": "purge", "forbiddenCalls": ["purge"]}}).checks[-2:]
    assert [(check.name, check.passed) for check in last] == [("observedCalls", None), ("catalogue-rules", None)]


@pytest.mark.parametrize(
    ("base", "name"),
    [
        ({"observedCalls": ["purge", None], "forbiddenCalls": ["purge"]}, "forbidden-calls"),
        ({"finalState": {"expected": "done"}}, "final-state"),
        ({"authorization": {"expected": "allowed", "observed": None}}, "authorization"),
    ],
)
def test_a_gap_in_what_was_observed_does_not_switch_a_rule_off(base, name):
    assert built(with_capture(capture="off") | {"base": base}).why == f"failed {name}"


def test_a_report_keeps_its_scorecard_and_its_counts():
    campaign = report(with_base(forbiddenCalls=["close"]), overall={"passed": True})
    assert (summary_of(campaign).status, summary_of(campaign).check_counts) == ("completed", (4, 0))
    del campaign["results"][0]["scorecard"]
    assert (summary_of(campaign).status, summary_of(campaign).check_counts) == ("failed", (4, 0))


def test_a_failed_scorecard_names_its_dimensions():
    campaign = report(observation(), overall={"passed": False})
    campaign["results"][0]["scorecard"]["dimensions"] = {"thrift": {"passed": False}, "tact": {"passed": True}}
    assert built(campaign).executions[0].why == "failed thrift"


def test_a_report_says_why_executions_were_not_scored():
    assert built(report(*[observation(unscored=True)] * 2)).why == "2 not scored (2 for provider_down: HTTP 503)"


@pytest.mark.parametrize("history_is_newer_by", [-60, 60])
def test_alerts_are_shown_whichever_copy_is_newer_and_are_no_checks(runs, cli, history_is_newer_by):
    campaign = report(observation())
    write(runs / "live-report.json", {"report": campaign, "alerts": ALERTS, "comparison": None}, at=NOW)
    write(runs / "history/1.json", campaign, at=NOW + history_is_newer_by)
    listed = cli("list", "--json").json
    (row,) = listed["runs"]
    assert (row["status"], row["checks"], listed["problems"]) == ("completed", {"passed": 4, "failed": 0}, [])
    assert "✗ critical: it broke an invariant\n! warning: it got slower" in cli("show", row["key"]).out
    assert cli("validate", runs).code == 0


def test_a_misshapen_alert_costs_no_other():
    run = built({"report": report(observation()), "alerts": [7, ALERTS[0]]})
    assert [note.text for note in run.notes] == ["an alert that cannot be read: see the JSON", "it got slower"]


def with_models(campaign):
    campaign["bundle"]["providerVersions"] = {"atlas": "server:router/maker/large:free"}
    return campaign


async def test_the_checks_tab_shows_alerts_and_models(runs, dashboard):
    write(runs / "live-report.json", {"report": with_models(report(observation())), "alerts": ALERTS})
    async with dashboard() as hud:
        await hud.press("3")
        await hud.sees("Matrix", "critical: it broke an invariant", "router/maker/large:free")


def test_each_candidate_has_its_model():
    run = built(with_models(report(observation(), observation(candidate="birch"))))
    assert [agent.model for agent in run.phases[0].agents] == ["router/maker/large:free", None]
    assert " large:free " in text_of(phase_rows(inspected(run), Canvas(48, NOW, 120)))
    assert effort_table(Matrix(run.executions), [])["model"] == ["large:free", "unknown"]


@pytest.mark.parametrize(("origin", "attention"), [("live", "failed"), ("deterministic", None)])
def test_the_deterministic_report_fails_by_design_and_needs_nobody(origin, attention):
    campaign = report(observation(failing="required-calls")) | {"source": origin}
    assert condition_of(summary_of(campaign), NOW, 120)[:3] == ("failed", (), attention)
    run = built(campaign)
    assert ("by design" in run.why) == (run.next is None) == (attention is None)
