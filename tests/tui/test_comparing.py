"""The grid, baselines and folded campaigns, on the screen. Every document here is synthetic."""

import pytest
from runhud.tui.panes import failure
from synthetic import NOW, dry_run, observation, own, report, write

FAILS = "required-calls"


def write_versions(runs, *flaws):
    documents = (dry_run(f"dry-{n}", flaw, spec=n, at=NOW - 9_000 + n) for n, flaw in enumerate(flaws, 1))
    write(runs / "refunds/all.jsonl", *documents)


@pytest.mark.parametrize("size", [(80, 24), (140, 44)])
async def test_one_key_opens_what_broke_a_simulation(runs, dashboard, size):
    write_versions(runs, None, None, "error", "rule", "rule")
    async with dashboard(size, lambda: NOW) as hud:
        await hud.press("4")
        await hud.sees("failing since v4, last passed v2", "it never fires", "✓2 ", "then dry-4 (v4) failed")
        await hud.until(lambda: "✓2 · ✗0 ✗0" in " ".join(hud.text.split()))
        await hud.press("w")
        await hud.sees("What broke refunds", "against dry-2 (v2)", "2× → 0×", "+ Ask for the email address")


async def test_the_grid_and_the_list_of_dry_runs_follow_each_other(runs, dashboard):
    write_versions(runs, *[None] * 60)
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("4")
        await hud.sees("✓v60")
        await hud.press("G")
        await hud.sees("✓v1 ", "dry-1 (v1) · ")
        await hud.loses("✓v60")
        await hud.press("tab", "l", "l")
        await hud.sees("dry-3 (v3) · ", "Changes since dry-2 (v2)")
        await hud.click("✓v5 ")
        await hud.sees("dry-5 (v5) · ")


async def test_a_dry_runs_base_can_be_picked(runs, dashboard):
    write_versions(runs, "rule", None, None)
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("4")
        await hud.sees("Changes since dry-2 (v2)")
        await hud.press("b", "j", "enter")
        await hud.sees("Changes since dry-1 (v1)", "1 fix")


async def test_any_two_runs_can_be_compared_from_the_run_list(runs, dashboard):
    for id, passed in (("old", True), ("new", False)):
        write(runs / f"{id}.json", own(id, "completed", NOW - passed, checks=[{"name": "unit", "passed": passed}]))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.sees("Checks 1 failed")
        await hud.press("b")
        await hud.sees("Compare new with")
        await hud.press("enter")
        await hud.sees("1 regression", "▼ unit", "passed → failed")


async def test_every_case_can_be_reached_under_a_header_that_stays(runs, dashboard):
    def night(at, *failing):
        return report(
            *(observation(f"case-{n:03}", failing=FAILS if n in failing else None) for n in range(400)), at=at
        )

    write(runs / "1.json", night(NOW - 9, 7))
    write(runs / "2.json", night(NOW, 7, 399))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("▌case-399", "400 cases")
        assert "atlas" in hud.line(" case  ")
        await hud.press("w")
        await hud.sees("▌case-007", "case-007 · atlas")
        await hud.press("G")
        await hud.sees("all cases · atlas", "▌median time")


async def test_a_folder_of_observations_is_one_row_that_unfolds(runs, dashboard):
    write(runs / "night-1/a.jsonl", observation("calm"), observation("rough", failing=FAILS), at=NOW)
    async with dashboard(clock=lambda: NOW) as hud:

        def listed():
            return [row.subject.title for row in hud.app.screen.query_one("RunList").rows if row.key]

        await hud.sees("▸ night-1", "failed: 1 of 2 passed", "1 of 2 scored executions failed")
        assert listed() == ["night-1"]
        await hud.press("space")
        await hud.sees("▾ night-1")
        assert listed() == ["night-1", "rough/atlas", "calm/atlas"]
        await hud.press("j", "space")
        await hud.selects("night-1")
        assert listed() == ["night-1"]
        await hud.press("n")
        await hud.selects("rough/atlas")


@pytest.mark.parametrize("size", [(80, 24), (140, 44)])
async def test_a_cell_that_was_already_failing_says_which_check_and_since_when(runs, dashboard, size):
    nights = [
        {"failing": FAILS},
        {},
        {"unscored": True},
        {"failing": FAILS},
        {"unscored": True},
        *[{"failing": FAILS}] * 2,
    ]
    for number, outcome in enumerate(nights, 1):
        others = (observation(f"case-{n:02}", failing=FAILS if n == 29 else None) for n in range(30))
        write(runs / f"n{number}/a.jsonl", observation("a", **outcome), *others, at=NOW - 99 + number)
    async with dashboard(size, lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees(f"✗ {FAILS}", "failing since n4, last passed n2")
        await hud.press("w")
        await hud.sees("▌case-29", "failing since n1, no pass on record")
        await hud.press("k")
        await hud.loses("failing since")


async def test_a_passing_simulation_is_fit_to_publish_and_a_small_grid_has_its_legend(runs, dashboard):
    write_versions(runs, "rule", None)
    async with dashboard((80, 24), lambda: NOW) as hud:
        await hud.press("4")
        await hud.sees("fit to publish", "! warning  · not run")
        assert "not fit" not in hud.text


async def test_the_baseline_is_read_once_for_both_the_changes_and_a_cells_past(runs, dashboard, monkeypatch):
    for number, outcome in enumerate([{}, {"failing": FAILS}], 1):
        write(runs / f"n{number}/a.jsonl", observation("a", **outcome), at=NOW - 99 + number)
    monkeypatch.setattr(failure, "read_results", lambda *_: pytest.fail("it was read again"))
    async with dashboard((140, 44), lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("1 regression", "last passed n1")
