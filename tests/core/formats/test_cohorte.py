"""What Cohorte 3.0's snapshots mean. Every document here is synthetic."""

import pytest
from drawing import CANVAS, inspected, text_of
from runhud.view.runs.budgets import budget_rows
from synthetic import (
    NOW,
    approval,
    built,
    cohorte,
    run_id,
    summary_of,
)


def with_budget(consumed, limit):
    snapshot = cohorte()
    snapshot["budgets"][0] |= {"consumed": consumed, "limit": limit}
    snapshot["phases"][1]["runs"][0]["agents"] = []
    return snapshot


@pytest.mark.parametrize(
    ("document", "status"),
    [
        (cohorte(status="pending"), "queued"),
        (cohorte(status="waiting-approval"), "waiting"),
        (cohorte(gates=[approval()]), "running"),
        (cohorte(status="hibernating"), "unknown"),
    ],
)
def test_status(document, status):
    assert built(document).status == status


def test_host_dead_only_while_running():
    assert [flag.name for flag in built(cohorte(host={"alive": False})).flags] == ["host-dead"]
    assert built(cohorte(host={"alive": False}, status="paused")).flags == ()
    assert [flag.name for flag in built(cohorte() | {"inDoubtEffects": ["eff_1"]}).flags] == ["in-doubt"]


def test_only_the_last_iteration_of_a_phase_counts_its_checks():
    snapshot = cohorte()
    (first,) = iterations = snapshot["phases"][0]["runs"]
    verdicts = [first["checks"][0] | {"status": status} for status in ("passed", "errored", "skipped")]
    iterations.insert(0, first | {"iteration": 1, "checks": verdicts})
    first["checks"] *= 5
    assert summary_of(snapshot).check_counts == (1, 1)


@pytest.mark.parametrize(
    ("consumed", "limit", "used"),
    [
        ({"tokens": 50, "toolCalls": 9}, {"tokens": 100, "toolCalls": 10}, 0.9),
        ({"tokens": 150}, {"tokens": 100}, 1.5),
        ({}, {"tokens": 100}, None),
        ({"tokens": 50}, {}, None),
        ({"retries": 0}, {"retries": 0}, None),
        ({"retries": 2}, {"retries": 0}, 1.0),
        ({"contextTokens": 99, "tokens": 1}, {"contextTokens": 100, "tokens": 100}, 0.01),
    ],
)
def test_budget_used(consumed, limit, used):
    assert summary_of(with_budget(consumed, limit)).budget_used == used


def test_an_agent_counts_toward_budget_used_until_it_ends():
    snapshot = cohorte()
    snapshot["run"]["plan"]["budgets"]["perAgent"] = {"tokens": 10_000}
    assert (built(snapshot).tightest.name, summary_of(snapshot).budget_used) == ("implementer · web: tokens", 0.8)
    snapshot["phases"][1]["runs"][0]["agents"][0]["status"] = "completed"
    assert summary_of(snapshot).budget_used == 0.08


def test_gauges_come_tightest_first_and_never_show_unknown_as_zero():
    limits = {"tokens": 100, "toolCalls": 10, "modelRequests": 5, "retries": 0}
    rows = budget_rows(inspected(built(with_budget({"tokens": 100, "toolCalls": 8}, limits))), CANVAS)
    assert [(row.subject.name, row.draw(NOW)[1][1]) for row in rows[:2]] == [("tokens", "bad"), ("tool calls", "warn")]
    for words in ("use unknown", "none allowed", "covered by a subscription", "resets"):
        assert words in text_of(rows)


def test_a_subscription_has_no_cost_and_an_estimate_says_so():
    snapshot = cohorte()
    assert (built(snapshot).cost, built(snapshot).subscription) == (None, True)
    snapshot["usage"]["monetaryCost"] = {
        "currency": "USD",
        "amount": 4.1,
        "basis": "estimate",
        "priceCatalogVersion": "1",
    }
    assert (built(snapshot).cost, dict(built(snapshot).spending_notes())["cost"]) == (4.1, "about $4.10 (estimate)")
    assert built(snapshot).cost_estimated


@pytest.mark.parametrize(
    ("state", "verb"),
    [
        ("PAUSED", "resume"),
        ("AUTH_REQUIRED", "resume"),
        ("QUOTA_EXCEEDED", "resume"),
        ("FAILED", "retry"),
        ("BLOCKED", "cancel"),
    ],
)
def test_the_next_step_is_legal_in_its_state(state, verb):
    assert built(cohorte(state=state, status="paused")).next.arguments == (verb, run_id())


def test_a_failure_gives_its_cause_chain_and_remedy():
    error = {"code": "a/b", "class": "x", "impact": "", "retryable": True, "remediation": "Free the port."}
    error |= {"message": "no checks", "cause": error | {"message": "port in use"}}
    run = built(cohorte(state="FAILED", status="failed", lastError=error))
    assert (run.why, run.next.text) == ("no checks, because port in use", "Free the port, then retry")


@pytest.mark.parametrize("state", ["BLOCKED", "IDLE"])
def test_cancel_is_never_suggested_without_its_cost(state):
    step = built(cohorte(state=state, status="blocked")).next
    assert step.arguments[0] == "cancel" and "discards the run's worktrees" in step.text


def test_iterations_carry_their_own_numbers():
    snapshot = cohorte()
    (first,) = snapshot["phases"][0]["runs"]
    snapshot["phases"][0]["runs"] = [first | {"iteration": number} for number in (5, 2)]
    assert [one.name for one in built(snapshot).phases[0].iterations] == ["iteration 2", "iteration 5"]


def test_a_stop_says_what_going_on_requires():
    stop = {
        "reason": "check-environment",
        "detail": "no disk",
        "resumable": True,
        "resumeRequires": "environment-repair",
    }
    run = built(cohorte(state="PAUSED", status="paused", stop=stop))
    assert run.why == "check environment: no disk; to go on, it needs its environment repaired"
