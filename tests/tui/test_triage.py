"""The questions that a run's row, its panes and the shell must answer."""

import time

import pytest
from piloting import piloted
from runhud.core.session.session import Session
from runhud.demo.stage import Stage
from runhud.view.runs.rows import shortened
from scenes import quick_forecasts
from synthetic import NOW, aisa, approval, approval_id, asking, cohorte, observation, own, run_id, summary_of, write


def running(**fields):
    return cohorte(at=time.time(), **fields)


def agent_of(snapshot):
    return snapshot["phases"][1]["runs"][0]["agents"][0]


async def test_the_demo_says_in_its_rows_what_needs_you(tmp_path):
    stage = Stage(tmp_path / "demo", lambda: NOW, "textual-dark")
    titles = ["Checkout flow", "Translations", "Search index", "Typing sweep"]
    with quick_forecasts():
        async with piloted(Session(stage.setup), (140, 50)) as hud:
            for size in ((140, 50), (80, 24)):
                await hud.resize(*size)
                await hud.sees("tokens limit in 2m", "expires in 3m", "1 agent struggling", "cost limit in", *titles)
                await hud.until(lambda: sorted(titles, key=hud.text.index) == titles)


@pytest.mark.parametrize(
    ("level", "scope", "used"),
    [
        ("phase", "phs_PREFLIGHT_0", 0.08),
        ("phase", "PREFLIGHT", 0.08),
        ("phase", "BUILD", 0.96),
        ("agent", "agt_implementer_web", 0.96),
        ("provider", "unheard-of", 0.96),
    ],
)
def test_only_live_limits_count(runs, cli, level, scope, used):
    snapshot = running()
    budget = {"scope": {"level": level, "id": scope}, "consumed": {"tokens": 96}, "limit": {"tokens": 100}}
    write(runs / "a.json", snapshot | {"budgets": [*snapshot["budgets"], budget]})
    (run,) = cli("list", "--json").json["runs"]
    assert (round(run["budget_used"], 2), run["attention"]) == (used, "budget" if used > 0.8 else None)
    assert (f"{scope}: tokens at 96%" in cli("list").out) == (used > 0.8)
    assert ("96/100, ended" in cli("show", run_id()).out) == (used < 0.8)


@pytest.mark.parametrize(
    ("rounds", "most", "quota", "note"),
    [(3, 3, 1, "last fix round"), (0, 3, 95, "plan 5h quota at 95%"), (2, 3, 94, None), (0, 0, 1, None)],
)
def test_limits_that_need_attention_and_are_not_counted(runs, cli, rounds, most, quota, note):
    snapshot = running(iteration={"fixRounds": rounds, "maxFixRounds": most, "reviewRounds": 0})
    snapshot["usage"]["byProvider"][0]["quota"]["windows"][0]["usedPercent"] = quota
    write(runs / "a.json", snapshot, at=NOW)
    (run,) = cli("list", "--json").json["runs"]
    assert (round(run["budget_used"], 2), run["attention"]) == (0.08, note and "budget")
    assert (note or "running") in cli("list").out


def struggling():
    snapshot = running()
    error = {"code": "a/b", "class": "x", "message": "no database", "impact": "", "retryable": True, "remediation": ""}
    agent_of(snapshot).update(lifecycle="escalated", attempt=3, lastError=error)
    agent_of(snapshot)["model"]["effective"] = {"provider": "simulated", "model": "coder-l-mini"}
    return snapshot


async def test_a_struggling_agents_error_is_in_its_runs_row_and_in_why(runs, dashboard):
    write(runs / "a.json", struggling())
    async with dashboard((80, 24)) as hud:
        await hud.sees("1 agent struggling: no database")
        await hud.press("enter")
        await hud.sees("Why   implementer · web is escalated: attempt 3")


@pytest.mark.parametrize(("width", "shown"), [(40, "coder · web api"), (29, "coder · web")])
def test_a_rows_note_keeps_the_name_of_its_budget(width, shown):
    note = shortened("coder · web api: tokens at 90%", width)
    assert (len(note) <= width, shown in note, note.endswith(": tokens at 90%")) == (True, True, True)


async def test_a_small_inbox_shows_the_requests_preview(runs, dashboard):
    write(runs / "a.json", asking(preview="git push --force"))
    async with dashboard((80, 24)) as hud:
        await hud.press("2")
        await hud.sees("git push --force", "gate  ")


def test_a_struggling_agent(runs, cli):
    write(runs / "a.json", struggling())
    shown = " ".join(cli("show", run_id()).out.split())
    assert "↻ implementer · web escalated" in shown
    assert "attempt 3 · fell back from coder-l to coder-l-mini · last error: no database" in shown
    assert "no database" in cli("list", "--filter", "has:database").out


def test_a_dated_release_of_a_model_is_no_fall_back():
    snapshot = cohorte()
    agent_of(snapshot)["model"]["effective"] = {"provider": "simulated", "model": "coder-l-2026-08"}
    assert summary_of(snapshot).struggling == 0


async def test_a_decision_that_later_versions_pass_over(runs, cli, decider, dashboard):
    write(runs / "a.json", running(gates=[approval()]))
    assert cli("approve", approval_id(), "--yes").code == 0
    ahead = [0]
    async with dashboard((80, 24), clock=lambda: time.time() + ahead[0]) as hud:
        await hud.sees("approval sent")
        assert not hud.session.snapshot.decisions.all[0].is_ignored(time.time() + 90)  # no later version yet
        write(runs / "a.json", running(gates=[approval()], sequence=2))
        await hud.until(lambda: hud.session.snapshot.decisions.all[0].passed_over)
        assert not hud.session.snapshot.decisions.all[0].is_ignored(hud.session.snapshot.decisions.all[0].at + 29)
        ahead[0] = 90
        await hud.sees("not applied yet")
        await hud.press("2")
        await hud.sees("not applied yet: approval sent 1m ago")
    assert (cli("gates", "--json").json["gates"][0]["decision"], len(decider.calls)) == ("sent", 1)


async def test_an_aisa_gate_comes_with_its_case_and_the_config_that_it_needs(runs, cli, dashboard):
    task = aisa(pending_gate_ids=["pay"], handle_scope_case_id="case-7")
    write(runs / "a.json", task)
    hint = " ".join(cli("approve", "pay", "--yes").err.split())
    assert all(words in hint for words in ("runhud/config.toml", "restart", 'approve = ["', 'deny = ["'))
    async with dashboard((80, 24)) as hud:
        await hud.sees("claim-1")
        await hud.press("2")
        await hud.sees("case-7", "water-damage", "read-policy", "assessment: paper-1")
    later = task | {"completed_step_ids": ["another"]}
    assert summary_of(later).gate_summaries[0].request == summary_of(task).gate_summaries[0].request


def checked(id, failed):
    checks = [{"name": f"Check-{number}", "passed": False} for number in range(failed)]
    return own(id, "failed", checks=[*checks, {"name": "lint", "passed": True}])


@pytest.mark.parametrize(
    ("word", "found"),
    [
        ("check-0", ["large", "small"]),
        ("CHECK-4999", ["large"]),
        ("lint", []),
        ("--force", ["loop"]),
        ("required-calls", ["final-response/atlas"]),
    ],
)
def test_has_finds_words_however_many_a_run_holds(runs, cli, word, found):
    observations = observation(failing="required-calls"), observation("other")
    write(runs / "a.json", checked("small", 1), checked("large", 5_000), asking(preview="push --force"), *observations)
    assert sorted(run["id"] for run in cli("list", "--json", "--filter", f"has:{word}").json["runs"]) == found


@pytest.mark.parametrize("padding", ["", "x" * 300])
def test_has_finds_a_phrase_within_one_text(runs, cli, padding):
    def failing(id, *names):
        return own(id, "failed", checks=[{"name": name, "passed": False, "reason": padding} for name in names])

    write(runs / "a.json", failing("whole", "Slow tests", "Unit  tests"), failing("apart", "Unit", "Tests"))
    assert [run["id"] for run in cli("list", "--json", "--filter", 'has:"unit tests"').json["runs"]] == ["whole"]


def test_has_is_not_offered_for_itself(runs, cli):
    write(runs / "a.json", own())
    assert cli("list", "--filter", "has").out.strip() == "No run matches."


async def test_words_that_match_nothing_offer_has(runs, cli, dashboard):
    write(runs / "a.json", checked("small", 1), checked("large", 50))
    assert "has:check-49" in cli("list", "--filter", "check-49").out
    async with dashboard() as hud:
        await hud.sees("small")
        await hud.press("/", *"check-49")
        await hud.sees("has:check-49")
        await hud.press("home", *"has:")
        await hud.sees("Runs 1 of 2", "✗ large")
