"""Past runs in the dashboard."""

import gc

from runhud.core.domain.summary import Summary
from synthetic import NOW, observation, own, report, write

PHASES = [{"name": "Reindex", "status": "completed"}]


async def test_a_run_passes_into_the_folded_past_and_can_be_forgotten_there(runs, dashboard):
    write(runs / "b.json", own("here"))
    path = write(runs / "a.json", own("night", "completed", title="Search ranking", phases=PHASES, cost_usd=4))
    async with dashboard() as hud:
        await hud.until(lambda: len(hud.session.history.runs()) == 2)
        path.unlink()
        await hud.sees("▸ Past 1")
        assert "Search ranking" not in hud.text
        await hud.until(lambda: not hud.session.snapshot.past.runs)
        await hud.press("6")
        await hud.sees("$4.00", "1 of them past")
        await hud.press("1", "G", "space")
        await hud.sees("▾ Past 1", "Search ranking")
        await hud.press("G")
        await hud.sees("Reindex", "as last recorded")
        await hud.press("[")
        await hud.sees("REPLAY")
        await hud.press("escape", "x")
        await hud.sees("erases it from history")
        await hud.press("enter")
        await hud.sees("Forget this run?", "1 version")
        await hud.confirm()
        await hud.sees("Forgotten")
        await hud.loses("Past 1")
        assert [run.key.id for run in hud.session.history.runs()] == ["here"]


async def test_a_filter_unfolds_the_past_and_the_store_lets_it_go_afterwards(runs, dashboard, cli):
    path = write(runs / "a.jsonl", own("a", "completed", title="Search ranking"), own("b", title="Billing"))
    cli("list")
    path.unlink()
    async with dashboard(size=(80, 24)) as hud:
        await hud.sees("▸ Past 2")
        await hud.press("/", *"bill")
        await hud.sees("▾ Past 1", "Billing")
        await hud.press("escape")
        await hud.sees("▾ Past 2", "Search ranking")  # what the filter found stays selected
        await hud.press("space")
        await hud.until(lambda: not hud.session.snapshot.past.runs)


async def test_tabs_that_were_left_keep_no_past_runs_in_memory(runs, dashboard, cli):
    write(runs / "b.json", own("here"))
    path = write(runs / "a.jsonl", *(own(f"erstwhile-{n}", "completed", title=str(n), cost_usd=1) for n in range(200)))
    cli("list")
    path.unlink()

    def only_the_costliest_are_left():
        gc.collect()
        summaries = [one for held in gc.get_objects() for one in gc.get_referents(held) if type(one) is Summary]
        return len({one.key for one in summaries if one.is_past and one.key.id.startswith("erstwhile")}) <= 50

    async with dashboard() as hud:
        await hud.press("6")
        await hud.sees("$200", "200 of them past")
        assert not only_the_costliest_are_left()
        await hud.press("2")
        await hud.until(lambda: not hud.session.snapshot.past.runs)
        await hud.press("6")
        await hud.sees("$200", "200 of them past")
        await hud.loses("Incomplete")
        await hud.press("5", "1")
        await hud.until(only_the_costliest_are_left)


async def test_checks_compares_with_a_night_whose_file_has_gone(runs, dashboard, watch):
    write(runs / "latest.json", report(observation(), at=NOW - 86_400))
    watch().stop()
    write(runs / "latest.json", report(observation(failing="required-calls")))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("1/1 → 0/1")


async def test_a_missed_failure_needs_you_although_its_file_has_gone(runs, dashboard, cli):
    write(runs / "b.json", own("here", "completed", NOW))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.until(lambda: hud.session.history.database.select("select * from dashboards"))
    path = write(runs / "a.json", own("weekend", "failed", NOW + 60))
    cli("list")
    path.unlink()
    async with dashboard(clock=lambda: NOW + 3 * 86_400) as hud:
        await hud.sees("Needs you 1", "weekend")
        assert "Past 1" not in hud.text
        await hud.press("g")
        await hud.selects("weekend")
        await hud.press("X")
        await hud.sees("▸ Past 1")
