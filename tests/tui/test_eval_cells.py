"""Launches, grades and a cell's texts in the Checks tab. Every document here is synthetic."""

import json

import pytest
from eval_logs import write_eval
from runhud.demo.eval_tools import inspect_log
from synthetic import NOW, dry_run, own, write


@pytest.mark.parametrize("size", [(80, 24), (140, 44)])
async def test_a_launch_opens_on_its_regression_with_the_baselines_output(runs, dashboard, size):
    for launch, ago, shipping in (("one", 900, "C"), ("two", 300, "I")):
        for model, scores in (("atlas", {"shipping": shipping}), ("birch", {"shipping": [0.93]})):
            write_eval(runs / f"{launch}-{model}.eval", inspect_log(launch, model, scores, NOW - ago))
    async with dashboard(size, lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("1 regression", "= 0.93", "accuracy")
        await hud.press("enter")
        await hud.sees("What is your shipping policy?", "The answer does not state the policy.")
        await hud.sees("I am not sure.", "Our shipping policy: free over $50.")
        await hud.press("escape", "l", "enter")
        await hud.sees("score 0.93")
        await hud.loses("Our shipping policy")


async def test_long_names_take_two_rows_so_that_more_models_fit(runs, dashboard):
    for model in ("a-long-router/first-model", "a-long-router/second-model", "a-long-router/third-model"):
        write_eval(runs / f"{model[14:]}.eval", inspect_log("one", model, {"refund": "C"}, NOW))
    async with dashboard((80, 24), lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("first-model", "second-model", "third-model")


async def test_a_launch_that_is_still_going_does_not_look_passed(runs, dashboard):
    log = inspect_log("one", "atlas", {"refund": "C", "hours": "C"}, NOW)
    write_eval(runs / "a.eval", log | {"status": "started", "samples": log["samples"][:1]})
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("… 1/1", "done")
        assert "1/2" in hud.line("done")


async def test_a_users_own_checks_make_a_matrix_and_each_can_regress(runs, dashboard):
    for id, ago, polite in (("old", 900, True), ("new", 300, False)):
        verdicts = {"exact": False, "polite": polite, "short": True}
        checks = [{"name": name, "passed": ok, "case": "refund", "candidate": "small"} for name, ok in verdicts.items()]
        write(runs / f"{id}.json", own(id, "completed", NOW - ago, title="Mine", checks=[*checks, {"name": "lint"}]))
    write(runs / "plain.json", own("plain", title="No cases", checks=[{"name": "unit", "passed": True}]))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("✗ 1/3 ▼", "1 regression", "small · polite", "1 case", "failing since 2026-01-15 07:45")
        assert "No cases" not in hud.text


async def test_a_matrix_names_the_log_that_it_lacks(runs, dashboard):
    for model in ("atlas", "birch"):
        write_eval(runs / f"{model}.eval", inspect_log("one", model, {"refund": "C"}, NOW))
    (runs / "cut.eval").write_bytes((runs / "birch.eval").read_bytes()[:200])
    async with dashboard((140, 44), lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("Not compared", "cut.eval", "… 2/2")
        (runs / "cut.eval").unlink()
        await hud.loses("Not compared")


async def test_a_simulation_is_not_fit_while_a_later_dry_run_cannot_be_read(runs, dashboard):
    write(runs / "refunds/1.json", dry_run("dry-1"))
    async with dashboard((140, 44), lambda: NOW) as hud:
        await hud.press("4")
        await hud.sees("fit to publish")
        (runs / "refunds/2.json").write_text(json.dumps(dry_run("dry-2", "rule", at=NOW + 60))[:-9])
        await hud.sees("2.json")
        await hud.loses("fit to publish")


async def test_a_pass_that_fell_to_a_fraction_is_a_regression_with_no_failing_check(runs, dashboard):
    for launch, ago, value in (("one", 900, 1), ("two", 300, 0.1)):
        write_eval(runs / f"{launch}.eval", inspect_log(launch, "atlas", {"a": [1], "b": [value]}, NOW - ago))
    async with dashboard((140, 44), lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("1 regression", "its score fell to 0.1", "! 1/2")
