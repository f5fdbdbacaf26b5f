"""What each producer's documents mean."""

import pytest
from drawing import CANVAS, draw_everything, inspected, text_of
from runhud.core.reading import recognise
from runhud.view.budgets import budget_rows
from synthetic import (
    NOW,
    aisa,
    approval,
    built,
    cohorte,
    confirm_gate,
    dry_run,
    engine_export,
    observation,
    own,
    plan,
    progress,
    report,
    run_id,
    source,
    summary_of,
)


def with_budget(consumed, limit):
    snapshot = cohorte()
    snapshot["budgets"][0] |= {"consumed": consumed, "limit": limit}
    snapshot["phases"][1]["runs"][0]["agents"] = []
    return snapshot


GATE_OPENED = {"stepid": "pay", "ok": False, "summary": "no", "at": 1, "details": {"denied": {"reason": "gate opened"}}}


@pytest.mark.parametrize(
    ("document", "status"),
    [
        (cohorte(status="pending"), "queued"),
        (cohorte(status="waiting-approval"), "waiting"),
        (cohorte(gates=[approval()]), "running"),
        (cohorte(status="hibernating"), "unknown"),
        (aisa(phase="waiting"), "running"),
        (aisa(phase="complete"), "completed"),
        (aisa(phase="complete", pending_gate_ids=["g"]), "waiting"),
        (observation(), "completed"),
        (observation(failing="required-calls") | {"classification": "completed"}, "failed"),
        (observation(unscored=True), "error"),
        (observation(unscored=True) | {"classification": "skipped"}, "skipped"),
        (report(observation(), observation(unscored=True)), "completed"),
        (report(observation(), overall={"passed": False}), "failed"),
        (report(observation(unscored=True)), "error"),
        (report(), "error"),
        (dry_run(), "completed"),
        (dry_run(flaw="policy"), "failed"),
        (dry_run(flaw="error"), "error"),
        (progress(), "running"),
        (progress(gatewaits={"open": {"gateid": "old", "openedat": 1}}), "running"),
        (progress(outcomes=[GATE_OPENED]), "waiting"),
        (progress(outcomes=[GATE_OPENED | {"details": {}}]), "failed"),
        ({"progress": progress(outcomes=[GATE_OPENED]), "confirmgates": []}, "failed"),
        ({"progress": progress(), "plan": plan(completedat=5)}, "completed"),
        ({"progress": progress(), "plan": plan(id="another", completedat=5)}, "running"),
        ({"progress": progress(), "confirmgates": [confirm_gate()]}, "waiting"),
        (
            {"progress": progress(), "confirmgates": [confirm_gate(runid="another"), confirm_gate(state="done")]},
            "running",
        ),
        (engine_export(), "waiting"),
        (engine_export("waiting_quota"), "blocked"),
        (own(status="paused"), "paused"),
        (own(status="FAILED "), "failed"),
        (own(status="done"), "unknown"),
    ],
)
def test_status(document, status):
    assert built(document).status == status


def test_an_unknown_status_is_shown_as_written():
    assert "hibernating" in draw_everything(built(cohorte(status="hibernating")), 100)


@pytest.mark.parametrize(
    ("wrapped", "bare"),
    [
        ({"kind": "snapshot", "document": cohorte()}, cohorte()),
        ({"type": "snapshot", "payload": {"document": cohorte()}}, cohorte()),
        ({"report": report(observation())}, report(observation())),
        ({"data": dry_run()}, dry_run()),
        ({"data": [dry_run()]}, dry_run()),
        ([aisa()], aisa()),
    ],
)
def test_a_wrapped_document_is_trimmed_to_the_bare_one(wrapped, bare):
    assert [document.found.document for document in recognise(wrapped, source())] == [bare]


@pytest.mark.parametrize(
    "neighbour",
    [
        None,
        {"data": None},
        {"name": "shop", "version": "1.0.0"},
        {"documentVersion": 1, "protocolVersion": "1.0", "type": "heartbeat", "runId": run_id()},
        {"schema": "paperclip-runner/workflow-eval-artifact/v1", "observation": observation()},
        {"id": 1, "status": "ok"},
    ],
)
def test_other_json_is_nobodys(neighbour):
    assert recognise(neighbour, source()) == []


def test_host_dead_only_while_running():
    assert built(cohorte(host={"alive": False})).flags == ("host-dead",)
    assert built(cohorte(host={"alive": False}, status="paused")).flags == ()
    assert built(cohorte() | {"inDoubtEffects": ["eff_1"]}).flags == ("in-doubt",)


def test_only_the_last_iteration_of_a_phase_counts_its_checks():
    snapshot = cohorte()
    (first,) = iterations = snapshot["phases"][0]["runs"]
    verdicts = [first["checks"][0] | {"status": status} for status in ("passed", "errored", "skipped")]
    iterations.insert(0, first | {"iteration": 1, "checks": verdicts})
    first["checks"] *= 5
    assert summary_of(snapshot).checks == (1, 1)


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
    for words in ("use unknown", "none allowed", "subscription, not metered", "resets"):
        assert words in text_of(rows)


def test_a_subscription_has_no_cost_and_an_estimate_says_so():
    snapshot = cohorte()
    assert built(snapshot).cost is None
    snapshot["usage"]["monetaryCost"] = {
        "currency": "USD",
        "amount": 4.1,
        "basis": "estimate",
        "priceCatalogVersion": "1",
    }
    assert (built(snapshot).cost, dict(built(snapshot).usage)["cost"]) == (4.1, "about $4.10 (estimate)")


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


def test_unscored_observations_count_nowhere():
    scored = observation()
    summary = summary_of(report(scored, observation(unscored=True)))
    assert (summary.checks, summary.stage, summary.tokens) == ((4, 0), "1/1", scored["metrics"]["totalTokens"])
    assert summary_of(observation(unscored=True)).budget_used is None


def test_a_dry_run_pins_each_note_beside_its_target():
    run = built(dry_run(flaw="policy", stale=True))
    notes = {row.identity: [note.text for note in row.notes] for row in [*run.checks, *run.dry_run.rules] if row.notes}
    assert notes == {
        ("milestone", "policy"): ["it gives credit without the work"],
        ("rule", "caller-gets-angry"): ["no step of the good path triggers it"],
    }
    assert [note.text for note in run.dry_run.notes] == ["persona caller: the persona has no closing line"]
    assert run.flags == ("outdated",)
    assert "never fired" in draw_everything(run, 100)


def test_a_dry_run_keeps_a_time_that_does_not_parse_as_text():
    run = built(dry_run(finished_at="after lunch"))
    assert run.updated == NOW - 40
    assert "after lunch" in draw_everything(run, 100)


def test_devthink_has_a_total_only_with_its_plan():
    assert built(progress()).stage == "1 done"
    run = built({"progress": progress(), "plan": plan()})
    assert (run.title, run.stage) == ("Pay the invoices", "1/2")


def test_devthinks_other_keys_get_no_further_than_recognition():
    (document,) = recognise({"progress": progress(), "auths": {"bank": "hunter2"}, "plan": plan()}, source())
    assert document.found.document == {"progress": progress(), "plan": plan()}


def test_an_engine_export():
    run = built(engine_export())
    assert (str(run.key), run.title, run.tokens) == ("cohorte-engine:shop:job-1", "cart", 1_000)
    assert [(phase.name, phase.status) for phase in run.phases] == [
        ("Build", "completed"),
        ("Checks", "completed"),
        ("Review", "completed"),
        ("Ship", "waiting"),
    ]
    shown = draw_everything(run, 100)
    assert "src/cart.py" in shown and "verdict: ready" in shown and "codex" in shown


def test_the_engine_offers_no_gate_on_a_cancelled_run_and_says_how_to_ship():
    assert built(engine_export("cancelled")).gates == []
    assert built(engine_export(request="answered", approved=True)).next.arguments == ("ship", "job-1", "--live")
