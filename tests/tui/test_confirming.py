"""No text confirms, and the chord confirms the request that was on screen when it was pressed."""

import asyncio
import random
import string
from functools import partial

import pytest
from piloting import key_event
from runhud.tui.dialogs import confirm
from runhud.tui.dialogs.confirm import ConfirmDialog
from runhud.tui.dialogs.paged import PagedDialog
from runhud.tui.flows import deciding
from runhud.tui.keys import keyboard
from runhud.tui.keys.pasting import WholePasteParser
from synthetic import asking, own, write
from textual import events

CHORD, OPEN, OFFERED, HINT = "ctrl+y", "this gate?", "Ctrl+Y confirm", "Press Ctrl+Y to confirm"
MOVING = ["tab", "shift+tab", "enter", "up", "down", "left", "right"]
TEXT = [*string.ascii_letters, *string.digits, *string.punctuation, " ", "é"]
WITH_OPTIONS = asking(options=["merge", "squash"])


@pytest.fixture
def dashboard(dashboard):
    return partial(dashboard, (80, 24))


@pytest.fixture
def confirmed(runs, decider, monkeypatch):
    """One gate waits. The list gets each decision at the moment at which it is confirmed, and none is sent."""
    write(runs / "a.json", asking())
    proposals = []
    monkeypatch.setattr(deciding.Deciding, "_send", lambda self, owner, proposal, report: proposals.append(proposal))
    return proposals


def arrive(hud, key, at):
    """A key that the terminal was seen to send at that time."""
    event = key_event(key)
    event.time = at
    hud.app.post_message(event)


async def close_dialogs(hud):
    while len(hud.app.screen_stack) > 1:
        await hud.press("escape")


async def test_no_text_confirms_in_any_order_or_at_any_speed(runs, dashboard, confirmed, monkeypatch):
    write(runs / "b.json", WITH_OPTIONS | {"id": "other"})
    monkeypatch.setattr(PagedDialog, "action_edit", lambda _: None)
    chance, chances_to_confirm = random.Random(0), 0
    likely = [*"yYadm12 ", *MOVING] * 8
    async with dashboard() as hud:
        with monkeypatch.context() as patch:
            patch.setattr(hud.app, "exit", lambda: None)
            for _ in range(12):
                await hud.press(*chance.choice(["2 g a 1", "2 G a 1", "2 g d", "2 G d m", "1 d tab"]).split())
                for _ in range(6):
                    screen = hud.app.screen
                    chances_to_confirm += isinstance(screen, ConfirmDialog) and screen._can_confirm
                    await hud.burst(*chance.choices([*TEXT, *likely], k=chance.choice([1, 1, 1, 2, 6])))
                await close_dialogs(hud)
                await hud.press("escape", "escape")
    assert confirmed == [] and chances_to_confirm > 20


async def test_no_single_key_confirms_wherever_the_focus_is(runs, dashboard, confirmed):
    write(runs / "a.json", WITH_OPTIONS)
    async with dashboard() as hud:
        for widget in ("#cancel", "#confirm", "RadioSet"):
            for key in [*MOVING, *TEXT]:
                if not isinstance(hud.app.screen, ConfirmDialog) or key in "mn":
                    await close_dialogs(hud)
                    await hud.press("a", "1")
                hud.app.screen.set_focus(hud.app.screen.query_one(widget))
                await hud.press(key)
        assert confirmed == []
        await hud.confirm()
        assert len(confirmed) == 1


async def test_y_and_enter_on_the_button_only_say_which_key_to_press(dashboard, confirmed):
    async with dashboard() as hud:
        for keys in (["y"], ["tab", "enter"]):
            await hud.press("a")
            assert HINT not in hud.text
            await hud.press(*keys)
            await hud.sees(HINT)
            await hud.press("escape")
        await hud.press("a")
        await hud.click(OFFERED)
        await hud.sees(HINT)
    assert confirmed == []


async def test_the_chord_counts_from_the_moment_at_which_the_request_is_painted(dashboard, confirmed, monkeypatch):
    monkeypatch.setattr(keyboard, "REPEAT_GAP", -1)
    async with dashboard() as hud:
        await hud.burst("a", CHORD)
        await hud.sees(HINT)
        painted_at = hud.app.screen._painted_at
        arrive(hud, CHORD, painted_at - 0.001)
        await hud.settle()
        assert confirmed == []
        arrive(hud, CHORD, painted_at)
        await hud.until(lambda: confirmed)


async def test_the_request_is_laid_out_by_the_time_that_it_counts_as_painted(dashboard, confirmed, monkeypatch):
    screens = []
    async with dashboard() as hud:
        monkeypatch.setattr(confirm, "input_time", lambda: screens.append(hud.text) or keyboard.input_time())
        await hud.press("a")
    assert "push to main" in screens[0] and "$ producer approve" in screens[0]


async def test_a_request_is_not_taken_as_painted_while_earlier_input_is_unread(dashboard, confirmed, monkeypatch):
    asked = []
    monkeypatch.setattr(confirm, "input_is_unread", lambda: asked.append(True) or True)
    async with dashboard() as hud:
        hud.send(key_event("a"))
        await hud.until(lambda: asked)
        hud.send(key_event(CHORD))
        await hud.sees(HINT)
        monkeypatch.setattr(confirm, "input_is_unread", lambda: False)
        await hud.settle()
    assert confirmed == []


async def test_a_chord_does_not_count_for_what_was_painted_after_it(runs, dashboard, confirmed):
    write(runs / "a.json", WITH_OPTIONS)
    async with dashboard() as hud:
        await hud.press("a", "1")
        await hud.burst("2", CHORD)
        assert confirmed == []
        await hud.press("c")
        await hud.burst("escape", CHORD)
        assert confirmed == []
        before_the_shell = keyboard.input_time()
        hud.app.app_resume_signal.publish(hud.app)
        await hud.settle()
        hud.app.screen.confirm(before_the_shell)
        await hud.settle()
        assert OPEN in hud.text
        await asyncio.sleep(keyboard.REPEAT_GAP)
        await hud.confirm()
    assert [proposal.answer for proposal in confirmed] == ["squash"]


async def test_a_held_chord_confirms_once_and_not_the_next_request(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("a")
        pressed = keyboard.input_time()
        repeats = (pressed + 0.09 * number for number in range(10_000))
        for _ in range(3):
            arrive(hud, CHORD, next(repeats))
        await hud.settle()
        await hud.press("a")
        for at in repeats:
            arrive(hud, CHORD, at)
            if at > keyboard.input_time() + 0.5:
                break
        await hud.settle()
        assert len(confirmed) == 1 and OPEN in hud.text
        arrive(hud, CHORD, at + 0.2)
        await hud.until(lambda: len(confirmed) == 2)


async def test_the_chord_sends_the_whole_reason_from_inside_its_box(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("d", "m", *"yYn1c")
        await hud.sees("reason  yYn1c", "will not get it", OFFERED)
        await hud.burst(*"ooo", CHORD)
        await hud.until(lambda: confirmed)
        await hud.press("d", "m", "a")
        await asyncio.sleep(keyboard.REPEAT_GAP)
        hud.app.screen.query_one("ReasonBox").value = "ab"  # the chord comes before the dialog has heard of it
        hud.app.screen.confirm(keyboard.input_time())
        await hud.until(lambda: len(confirmed) == 2)
    assert [proposal.reason for proposal in confirmed] == ["yYn1cooo", "ab"]


async def test_a_click_on_the_button_confirms_unless_it_was_aimed_at_something_else(dashboard, confirmed):
    async with dashboard() as hud:
        before = keyboard.input_time()
        await hud.press("d")
        for event in hud.mouse_clicks(*hud.place_of("  Deny  ")):
            event.time = before
            hud.app.post_message(event)
        await hud.sees(HINT)
        button = hud.app.screen.query_one("#confirm")
        hud.app.keyboard.mouse_down_at = keyboard.input_time()
        for mouse_button, chain in ((1, 2), (2, 1), (3, 1)):  # a double click, the middle button and the right one
            button.post_message(events.Click(button, 1, 0, 0, 0, mouse_button, False, False, False, chain=chain))
        await hud.pilot.pause()
        assert confirmed == []
        await hud.click("Deny  ")
        await hud.until(lambda: confirmed)


async def test_a_click_on_the_button_sends_the_reason_that_is_being_typed(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("d", "m", "o")
        await hud.sees("reason  o")
        await hud.until(lambda: hud.app.screen._shown_reason == "o")
        await hud.pilot.pause()
        await hud.click("Deny  ")
        await hud.until(lambda: confirmed)
    assert [proposal.reason for proposal in confirmed] == ["o"]


@pytest.mark.parametrize("text", ["y\x19", "\x1b\x19\x1b", "\x1b[31m\x19" + "long " * 9, "\x1b[121;5u"])
@pytest.mark.parametrize("size", [1, 4096])
def test_a_paste_is_only_text_whatever_it_holds(text, size):
    parser, sent = WholePasteParser(), f"a\x1b[200~{text}\x1b[201~\x19"
    before, paste, after = (event for at in range(0, len(sent), size) for event in parser.feed(sent[at : at + size]))
    assert (before.key, paste.text, after.key) == ("a", text, CHORD)


async def test_a_paste_confirms_nothing(dashboard, confirmed):
    async with dashboard() as hud:
        for key in ("a", "tab", "m"):
            await hud.press(key)
            hud.send(events.Paste("y\x19\r"))
            await hud.settle()
        assert confirmed == [] and OPEN in hud.text


async def test_a_letter_that_the_user_gives_to_confirm_does_so_outside_the_reason_box(dashboard, confirmed, configure):
    configure('[keys]\nconfirm = "y"\ncommand_palette = ":"')
    async with dashboard() as hud:
        await hud.press("d", CHORD, "m", "y", ":")
        await hud.sees("reason  y:")
        assert confirmed == [] and "y confirm" not in hud.text
        await hud.press("enter")
        await hud.sees("y confirm")
        await hud.confirm("y")
    assert [proposal.reason for proposal in confirmed] == ["y:"]


async def test_the_button_still_confirms_once_the_chord_is_given_to_another_action(dashboard, confirmed, configure):
    configure('[keys]\nmove_up = "ctrl+y"')
    async with dashboard() as hud:
        await hud.press("a", CHORD, "y")
        await hud.sees("Click the button to confirm")
        assert confirmed == [] and "Ctrl+Y" not in hud.text
        await hud.click("  Approve  ")
        await hud.until(lambda: confirmed)


async def test_keys_that_were_waiting_when_an_editor_ended_do_nothing(dashboard, confirmed):
    async with dashboard() as hud:
        hud.send(key_event("a"))
        hud.app.keyboard.drop_typed_keys()
        await hud.settle()
        assert OPEN not in hud.text


async def test_the_reason_box_keeps_the_keys_when_its_gate_goes(runs, dashboard, confirmed):
    write(runs / "a.json", WITH_OPTIONS)
    async with dashboard() as hud:
        await hud.press("a", "m", "o")
        write(runs / "a.json", own())
        await hud.sees("no longer waiting")
        await hud.press("k", "q", "a")
        await hud.sees(OPEN, "okqa")
