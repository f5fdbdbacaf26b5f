"""The demo's first minute, and its coding agent."""

import pytest
from piloting import piloted
from runhud.core.config import user_folders
from runhud.core.session.session import Session
from runhud.demo.asking_agent import AskingAgent
from telling import empty_stage, told


async def follow(hud, *steps):
    """Takes what the caption must say, and then the keys that it names."""
    for caption, *keys in steps:
        await hud.sees(caption)
        await hud.press(*keys)


async def read_the_diff(demo):
    await demo.hud.sees("Press Tab until")
    for _ in demo.hud.app.screen.focus_chain:  # once around, at most
        await demo.hud.press("tab")
        if demo.hud.app.focused.id == "what-it-did":
            break
    await follow(demo.hud, ("Press Enter for the diff, and Esc to come back.", "enter"))
    await demo.hud.sees("cents -= cents_off(code, cents)")
    await demo.hud.until(lambda: demo.cast.story._has_opened_diff)
    await demo.hud.press("escape")


async def test_the_keys_that_the_captions_name_lead_through_the_story(tmp_path):
    async with told(tmp_path / "demo", (80, 24)) as demo:
        hud = demo.hud
        await hud.sees("1/5", "What needs you comes first.")
        await demo.pass_time(9)
        await follow(hud, ("Press n to go to it.", "n"), ("Press a to approve or d to deny, then Ctrl+Y.", "a"))
        await hud.sees("deletes  rm -rf data/prices")
        await demo.answer()
        await hud.sees("You approved it")
        await demo.pass_time(3)
        await follow(hud, ("Press Enter to open it.", "enter"))
        await hud.sees("I have rebuilt the", "Changed 2 files")
        await read_the_diff(demo)
        await follow(hud, ("press /, type has:voucher, then Enter.", "/"))
        await hud.press(*"has:voucher", "enter")
        await hud.sees("Past 1", "Autumn sale", "a voucher took")
        await follow(hud, ("Esc clears the filter.", "escape"), ("to help.",))
        await demo.pass_time(31)
        await hud.loses("5/5")


async def test_the_story_waits_for_a_user_who_looks_around_and_denies(tmp_path):
    async with told(tmp_path / "demo", (140, 44)) as demo:
        hud = demo.hud
        await hud.sees("Phases & agents", "Budgets")
        await demo.pass_time(45)
        for keys, words in {"3": "atlas", "4": "refunds", "5": "link-check", "6bb": "claude-sonnet"}.items():
            await hud.press(*keys)
            await hud.sees(words, "Press n to go to it.")
        await hud.press("2", "d")
        await demo.answer()
        await hud.sees("You did not approve it")
        await demo.pass_time(3)
        await hud.sees("Press n until it is selected.")
        while hud.app.screen.query_one("RunList").key != demo.agent.key:
            await hud.press("n")
        await hud.sees("left the stored", "Changed 2 files")
        assert "command failed" not in hud.text
        await read_the_diff(demo)
        await follow(hud, ("type has:voucher", "/", *"has:voucher", "enter"), ("Found, though",))


@pytest.mark.parametrize(("key", "written"), [("a", "forced update"), ("d", "The user denied"), ("h", "own prompt")])
async def test_its_coding_agent_is_answered_through_the_hook(tmp_path, key, written):
    setup, runs = empty_stage(tmp_path), tmp_path / "runs"
    agent = AskingAgent(setup, delay=0, seconds_a_call=0)
    async with piloted(Session(setup), (140, 44)) as hud:
        agent.start()
        await hud.sees("Bash: make test", "A always")
        await hud.press("A")
        await hud.confirm()
        await hud.sees("discards: git push --force-with-lease", "h hand back")
        await hud.until(lambda: (gate := hud.app.screen.query_one("RunsTab").gate) and gate.gate.risks)
        await hud.press(key)
        await hud.confirm()
        await hud.until(lambda: written in next(runs.rglob("*.jsonl")).read_text())
    agent.stop()
    assert not user_folders().replies.exists()
