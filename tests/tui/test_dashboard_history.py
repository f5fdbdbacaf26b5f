"""The Checks and Dry runs tabs, and replay."""

from synthetic import (
    NOW,
    asking,
    dry_run,
    observation,
    own,
    report,
    write,
)

FAILS = "required-calls"


def stored(hud):
    return sum(run.versions for run in hud.session.history.runs())


async def test_the_matrix_opens_on_last_nights_regression(runs, dashboard):
    write(runs / "1.json", report(*[observation("restart")] * 3, observation("calm", "birch"), at=NOW - 86_400))
    repeats = [observation("restart", failing=failing) for failing in (None, FAILS, FAILS)]
    write(runs / "2.json", report(*repeats, observation("calm", "birch")))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("3/3 → 1/3", f"continuation/{FAILS}", "not run", "100% → 50%", "median time")
        await hud.press("f")
        await hud.loses("calm")
        await hud.press("enter")
        await hud.sees("never called request_review", "evidence", "frame-", "digest verified")


async def test_another_baseline_can_be_picked(runs, dashboard):
    write(runs / "1.json", report(observation(), at=NOW - 86_400, bundle="other"))
    write(runs / "2.json", report(observation(failing=FAILS)))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.press("3")
        await hud.sees("no earlier campaign")
        await hud.press("b", "enter")
        await hud.sees("another eval", "1/1 → 0/1")


async def test_an_overwritten_dry_run_stays_and_the_new_one_says_what_changed(runs, dashboard):
    file = write(runs / "refunds/latest.json", dry_run("dry-1", at=NOW - 900))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.until(lambda: stored(hud))
        write(file, dry_run("dry-2", flaw="policy"))
        await hud.sees("dry-2")
        await hud.press("4")
        await hud.sees("not fit to publish", "flaky", "▼ Explain the policy", "it counts as met even if")
        await hud.press("j")
        await hud.sees("dry-1 (v1) · ", "from history", "No earlier dry run")


async def test_replay_steps_back_decides_nothing_and_returns_to_live(runs, dashboard, decider):
    async with dashboard() as hud:
        for number, document in enumerate([own(), asking(), asking(gate="g2", what="the live one")], 1):
            write(runs / "a.json", document)
            await hud.until(lambda number=number: stored(hud) == number)
        await hud.press("left_square_bracket")
        await hud.sees("REPLAY", "version 2 of 3", "running → waiting", "◆ push to main")
        await hud.press("a")
        assert "this gate?" not in hud.text
        await hud.press("left_square_bracket")
        await hud.sees("first seen")
        await hud.press("right_square_bracket")
        await hud.sees("version 2 of 3")
        await hud.press("escape")
        await hud.loses("REPLAY")
        await hud.sees("◆ the live one")
