"""Replies and reasons, from the dashboard."""

from synthetic import asking, write
from textual import events


async def test_a_loop_gets_its_choice_and_its_reason_with_no_config(loops, dashboard):
    loop, gate = loops.asking('options=["merge", "squash"]')
    async with dashboard() as hud:
        await hud.sees(f"$ runhud approve {gate}")
        await hud.press("a", "m")
        hud.send(events.Paste("- one [/b]\ncommit"))
        await hud.press("enter", "2")
        await hud.sees("reason  - one [/b] commit", "Your answer goes straight")
        assert "will not get it" not in hud.text
        await hud.confirm()
        await hud.sees("Approval sent")
    assert loop.finish() == ("True squash - one [/b] commit\n", "", 0)


async def test_the_dialog_says_when_a_reason_cannot_be_delivered(runs, dashboard, decider, cli):
    write(runs / "a.json", asking())
    async with dashboard((80, 24)) as hud:
        await hud.press("d", "m", *"no", "enter")
        await hud.sees("the run will not get it")
        await hud.confirm()
        await hud.sees("Denial sent")
    assert "no" not in decider.calls[0]
    assert cli("history", "--json").json["decisions"][0]["reason"] == "no"


async def test_a_reason_that_a_command_cannot_take_can_be_mended(runs, dashboard, producer, configure):
    configure(f'[formats.runhud]\ndeny = ["{producer.path}", "{{reason}}"]')
    write(runs / "a.json", asking())
    async with dashboard((80, 24)) as hud:
        await hud.press("d", "m", *"-f", "enter")
        await hud.sees("Nothing will run: the reason '-f'")
        await hud.confirm()
        await hud.press("m", "home", "delete", "enter")
        await hud.confirm()
        await hud.sees("Denial sent")
    assert producer.calls == [["f"]]


async def test_the_footer_says_what_escape_does_in_the_reason_box(runs, dashboard, decider):
    write(runs / "a.json", asking())
    async with dashboard((80, 24)) as hud:
        await hud.press("d", "m", *"no")
        await hud.sees("esc leave the box")
        assert "esc cancel" not in hud.text
        await hud.press("escape")
        await hud.sees("esc cancel", "reason  no")


async def test_the_gate_of_a_killed_loop_leaves_the_inbox(loops, dashboard):
    loop, _ = loops.asking()
    async with dashboard((80, 24)) as hud:
        await hud.press("2")
        await hud.sees("Waiting 1", "◆ push to main")
        loop.kill()
        await hud.sees("Waiting 0", "1 failed")
        await hud.loses("◆ push to main")
        await hud.press("1")
        await hud.until(lambda: "error" in hud.line("Release  "))
