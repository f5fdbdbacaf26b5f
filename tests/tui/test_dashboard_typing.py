"""Typing never decides, and a person who reads and confirms is never stopped."""

import os
import pty
import random
import time
import tty
from functools import partial

import pytest
from hooked import Agent
from piloting import key_event
from runhud.core.actions.table import ACTIONS
from runhud.tui import deciding
from runhud.tui.dialogs.paged import PagedDialog
from runhud.tui.silence import input_is_unread
from runhud.tui.tabs.base import Tab
from runhud.tui.tabs.runs import RunsTab
from synthetic import approval, asking, cohorte, cohorte_request, dry_run, observation, own, report, write
from textual import events
from textual._compositor import Compositor

OPEN, AGAIN = "this gate?", "press it again"
WORDS = "a yes day say okay ready deploy today Yay anyway payday study body maybe already am dm m d y Y 1 2 and my"
WORDS += " x X p fix else None {a} e /"


@pytest.fixture
def dashboard(dashboard, monkeypatch):
    """The screen is small, and is drawn only when a test reads it. Painting after each key would take minutes."""
    monkeypatch.setattr(Compositor, "render_update", lambda compositor, **_: compositor._dirty_regions.clear())
    return partial(dashboard, (80, 24))


@pytest.fixture
def confirmed(runs, decider, monkeypatch):
    """One gate waits. The list gets each decision at the moment at which it is confirmed, and none is sent."""
    write(runs / "a.json", asking())
    gates = []
    monkeypatch.setattr(deciding, "run_in_background", lambda _, work, __: gates.append(work.args[1]))
    return gates


@pytest.fixture(autouse=True)
def edited(monkeypatch):
    """The list gets each dialog that would have opened an editor."""
    dialogs = []
    monkeypatch.setattr(PagedDialog, "action_edit", lambda dialog: dialogs.append(dialog))
    return dialogs


@pytest.fixture
def terminal_input():
    """Makes a terminal that nobody reads the standard input, and gives its keyboard."""
    keyboard, theirs = pty.openpty()
    tty.setraw(theirs)
    saved = os.dup(0)
    os.dup2(theirs, 0)
    yield keyboard
    os.dup2(saved, 0)
    for descriptor in (keyboard, theirs, saved):
        os.close(descriptor)


def arrive(hud, key):
    """Puts a key in the keyboard's queue, where it has not been handled yet."""
    event = key_event(key)
    event.time = hud.timer.now()
    assert hud.app.keyboard.holds_back(event)


def prose(generator, words):
    """It starts with a word whose letters all have a meaning, so that only its speed gives it away."""
    chosen = [generator.choice(["ay", "jay", "nay", "andy"]), *generator.choices(WORDS.split(), k=words)]
    return "".join(word + generator.choice("     .\t\r") for word in chosen)


@pytest.mark.parametrize(
    "place",
    [*"12345", "2 enter", "a", "d", "a c", "d m", "d m enter", "?", "v", "l", "l /", "2 enter /", "/", "ctrl+p"],
)
async def test_random_prose_decides_nothing(runs, dashboard, confirmed, edited, place):
    write(runs / "b.jsonl", cohorte(gates=[approval()]), cohorte_request(options=["redis", "memory"]))
    write(runs / "c.jsonl", report(observation()), dry_run())
    generator = random.Random(place)
    async with dashboard() as hud:
        for manner in ("typed", "pasted", "bracketed"):
            await hud.press(*place.split())
            text = prose(generator, 3)
            await hud.wait(generator.choice([0.2, 5]) if manner != "typed" else 0.2)
            if manner == "typed":
                for character in text:
                    await hud.type(character, generator.uniform(0.02, 0.48))
            elif manner == "pasted":
                await hud.burst(*text)
            else:
                hud.send(events.Paste(text))
            await hud.wait(1)
            assert confirmed == edited == [], (manner, text)
            await hud.press("escape", "escape", "escape")


async def test_only_a_key_that_stands_alone_opens_an_editor(dashboard, confirmed, edited):
    async with dashboard() as hud:
        await hud.type("level", 0.45)
        await hud.sees("Too quick. Pause, then press e")
        await hud.wait(5)
        await hud.type("else", 0.15)
        assert edited == []
        await hud.confirm("e")
        assert len(edited) == 1


async def test_keys_that_were_waiting_when_an_editor_ended_do_nothing(dashboard, confirmed):
    async with dashboard() as hud:
        arrive(hud, "a")
        hud.timer.stall(5)
        hud.app.keyboard.drop_typed_keys()
        await hud.confirm()
        assert confirmed == [] and OPEN not in hud.text


@pytest.mark.parametrize("text", ["say so", "okay", "day", "it may", "body", "ready", "hay"])
async def test_a_slow_typist_decides_nothing(dashboard, confirmed, text):
    async with dashboard() as hud:
        for character in text:
            await hud.wait(5 if character == "y" else 0)
            await hud.type(character, 0.9)
        assert confirmed == []


@pytest.mark.parametrize("place", ["1", "2", "2 enter", "h"])
async def test_typing_hands_nothing_back(runs, loops, dashboard, confirmed, place):
    (runs / "a.json").unlink()
    Agent(loops, runs).ask("--wait")
    async with dashboard() as hud:
        await hud.sees("h hand back")
        for text, gap in (("hy hyphen", 0.45), ("why shy hey", 0.9), ("hy", 0)):
            await hud.press(*place.split())
            await hud.type(text, gap)
            await hud.wait(2)
            assert confirmed == [], text
            await hud.press("escape", "escape")
        await hud.press("h")
        await hud.confirm()
        assert [proposal.action for proposal in confirmed] == ["hand_back"]


@pytest.mark.parametrize("before", ["", "j", "n", "2", "a x", "w escape", "/ l o enter", "v escape"])
async def test_a_person_who_reads_confirms_with_one_press(dashboard, confirmed, before):
    async with dashboard() as hud:
        await hud.press(*before.split(), "a")
        await hud.wait(0.26)
        await hud.press("y", "2")
        await hud.sees("Waiting 1")
        assert len(confirmed) == 1


@pytest.mark.parametrize("keys", ["a y", "a tab enter", "w a y"])
async def test_a_press_that_is_too_quick_is_asked_for_again(dashboard, confirmed, keys):
    async with dashboard() as hud:
        await hud.type(keys.split(), 0.45)
        await hud.sees(OPEN, AGAIN)
        assert confirmed == []
        await hud.confirm(keys.split()[-1])
        assert len(confirmed) == 1


@pytest.mark.parametrize("key", ["x", "a", "é", " "])
async def test_a_character_with_no_meaning_closes_the_confirmation(dashboard, confirmed, key):
    async with dashboard() as hud:
        await hud.press("a", "j", "Y", "3")
        await hud.sees(OPEN)
        await hud.press(key)
        assert OPEN not in hud.text


@pytest.mark.parametrize("other", [key_event("j"), events.Paste("x")], ids=["key", "paste"])
async def test_other_input_starts_the_half_second_anew(dashboard, confirmed, other):
    async with dashboard() as hud:
        await hud.press("a")
        await hud.wait(5)
        hud.send(other)
        await hud.wait(0.45)
        await hud.press("y")
        await hud.sees(AGAIN)


async def test_shift_reported_by_itself_is_no_other_key(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("a")
        await hud.wait(5)
        await hud.burst("left_shift", "y")
        assert len(confirmed) == 1


async def test_a_key_held_from_too_early_never_counts(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("a")
        await hud.type("y", 0.66)
        await hud.press("y")
        await hud.type("y" * 30, 0.04)
        assert confirmed == []


@pytest.mark.parametrize(("keys", "gap", "count"), [("ye", 0.15, 0), ("y\r", 0, 0), ("y\r", 0.1, 1)])
async def test_a_word_or_a_paste_that_starts_with_the_key_is_not_the_key(dashboard, confirmed, keys, gap, count):
    async with dashboard() as hud:
        await hud.press("a")
        await hud.wait(5)
        await hud.type(keys, gap)
        await hud.wait(1)
        assert len(confirmed) == count


async def test_a_key_that_is_handled_late_is_judged_by_its_arrival(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("a")
        early = key_event("y")
        early.time = hud.timer.now()
        await hud.wait(5)
        hud.app.post_message(early)
        await hud.wait(1)
        await hud.sees(AGAIN)


async def test_a_stall_of_the_process_is_no_pause(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("a")
        hud.timer.stall(5)
        await hud.wait(0)
        await hud.press("y")
        await hud.sees(AGAIN)


async def test_a_stall_of_the_input_thread_is_no_pause(dashboard, confirmed, terminal_input):
    async with dashboard() as hud:
        await hud.press("a")
        os.write(terminal_input, b"y")
        await hud.until(input_is_unread)
        await hud.wait(5)
        await hud.press(os.read(0, 1).decode())
        await hud.sees(AGAIN)
        await hud.wait(5)
        os.write(terminal_input, b"es")
        await hud.until(input_is_unread)
        await hud.press("y")
        assert confirmed == []


@pytest.mark.parametrize("in_hand", [False, True])
async def test_a_key_does_not_count_for_a_request_that_is_painted_after_it(dashboard, confirmed, in_hand):
    async with dashboard() as hud:
        await hud.press("a")
        await hud.wait(5)
        arrive(hud, "y")
        if in_hand:
            await hud.settle()
        hud.app.keyboard.watch(hud.app.screen)
        await hud.wait(1)
        await hud.sees(AGAIN)


async def test_a_key_that_was_pressed_in_another_dialog_does_not_count(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("a", "c")
        await hud.wait(5)
        arrive(hud, "y")
        hud.app.screen.dismiss()
        await hud.wait(1)
        await hud.sees(AGAIN)


@pytest.mark.parametrize("cover", ["c", "ctrl+p"])
async def test_time_under_another_dialog_does_not_count(dashboard, confirmed, cover):
    async with dashboard() as hud:
        await hud.press("a", cover)
        await hud.wait(5)
        hud.app.screen.dismiss()  # as a click does, with no key
        await hud.sees("y confirm")
        await hud.wait(0.2)
        await hud.press("y")
        await hud.sees(AGAIN)


async def test_an_option_picked_by_the_mouse_must_be_on_screen_too(runs, dashboard, confirmed):
    write(runs / "a.json", cohorte(gates=[approval()]), cohorte_request(options=["redis", "memory"]))
    async with dashboard() as hud:
        await hud.press("a")
        await hud.wait(5)
        await hud.click("2  memory")
        await hud.sees("y confirm")
        await hud.press("y")
        await hud.sees(AGAIN)
        await hud.confirm()
        assert [proposal.answer for proposal in confirmed] == ["memory"]


@pytest.mark.parametrize("target", ["y confirm", "  Approve  "])
async def test_a_click_is_judged_like_a_key(dashboard, confirmed, target):
    async with dashboard() as hud:
        await hud.press("a")
        await hud.sees(target)
        clicks = hud.mouse_clicks(*hud.place_of(target))
        for event in clicks:
            event.time = hud.timer.now()
        await hud.wait(5)
        for event in clicks:
            hud.app.post_message(event)
        await hud.sees(AGAIN)
        await hud.until(lambda: not hud.app.screen.query(".-active"))
        hud.send(*hud.mouse_clicks(*hud.place_of(target.strip() + " ◀" * ("▶ Approve" in hud.text))))
        await hud.until(lambda: hud.timer.holds_a_key)
        await hud.wait(1)
        assert len(confirmed) == 1


async def test_the_rules_follow_the_key_map(dashboard, confirmed, configure):
    configure('[keys]\nconfirm = "o"')
    async with dashboard() as hud:
        await hud.press("a", "o")
        await hud.sees(AGAIN)
        await hud.confirm("y")
        assert OPEN not in hud.text and confirmed == []
        await hud.press("a")
        await hud.confirm("o")
        assert len(confirmed) == 1


@pytest.mark.parametrize(
    "keys",
    [
        {"approve": "y", "confirm": "e", "activate": "s"},
        {"confirm": "a"},
        {"approve": "space", "fold": "F", "mark": "M", "confirm": "space"},
        {"approve": "e", "edit": "E", "focus_next": "t", "activate": "a"},
        {"approve": "enter", "inspect": "i", "activate": "f2", "confirm": "enter"},
    ],
    ids=str,
)
async def test_typing_decides_nothing_under_any_key_map(dashboard, confirmed, configure, keys):
    configure("[keys]\n" + "\n".join(f'{action} = "{key}"' for action, key in keys.items()))
    text = "yes  aa eta\r\r"
    async with dashboard() as hud:
        await hud.type(text, 0.45)
        await hud.wait(2)
        await hud.burst(*text)
        await hud.wait(2)
        assert confirmed == []
        await hud.press("escape", keys.get("approve", "a"))
        await hud.confirm(keys.get("confirm", "y"))
        assert len(confirmed) == 1


async def test_a_long_paste_is_dropped_and_not_acted_out(dashboard, confirmed, monkeypatch):
    opened = []
    for action in ("approve", "deny"):
        monkeypatch.setattr(Tab, f"action_{action}", lambda _, action=action: opened.append(action))
    async with dashboard() as hud:
        await hud.burst(*"it is already so; " * 100)
        assert 0 < len(opened) < 20


@pytest.fixture
def dismissed(runs, monkeypatch):
    """A Cohorte run has failed, and can be retried. The list gets each press that would dismiss it."""
    write(runs / "b.json", cohorte(state="FAILED", status="failed", at=time.time()))
    presses = []
    monkeypatch.setattr(RunsTab, "action_dismiss", lambda _: presses.append("X"))
    return presses


@pytest.mark.parametrize("place", ["j", "j x", "j x enter", "p", "2 space j space", "2 space j space a"])
async def test_prose_sends_no_action_decides_no_marked_gate_and_dismisses_nothing(
    runs, dashboard, confirmed, dismissed, place
):
    write(runs / "c.json", asking("other"))
    generator = random.Random(place)
    async with dashboard() as hud:
        for manner in ("typed", "pasted"):
            await hud.press("1", "g", *["j"] * place.startswith("j"), *place.split())
            text = "XML yes x\ry fix\ryes UX p\r a y "
            if manner == "typed":
                for character in text:
                    await hud.type(character, generator.uniform(0.02, 0.19))
            else:
                await hud.burst(*text)
            await hud.wait(1)
            assert confirmed == dismissed == [], manner
            await hud.press("escape", "escape", "escape")


# The keys that lead to each place from the first run, which has a gate. The second can be retried and dismissed.
WAY_TO = {
    "everywhere": "a",
    "dashboard": "",
    "tab": "",
    "runs": "j",
    "approvals": "2",
    "checks": "3",
    "dry_runs": "4",
    "problems": "5",
    "spend": "6",
    "list": "2 space",
    "phases": "tab",
    "run_list": "j",
    "matrix": "3",
    "sheet": "?",
    "pager": "2 enter",
    "request": "2 enter",
    "picker": "j x",
    "confirmation": "j x enter",
    "button": "a tab",
    "copied": "a c",
}


def is_bound(app, action):
    chain = [*app.screen._modal_binding_chain, (app, app._bindings)]
    return any(binding.id == action.id for _, bindings in chain for _, binding in bindings)


@pytest.mark.parametrize("place", sorted({place for action in ACTIONS.values() for place in action.places}))
async def test_no_key_in_the_table_lets_prose_send_anything(runs, dashboard, confirmed, dismissed, edited, place):
    """Each key starts a text that goes on with what would pick a row and confirm."""
    write(runs / "c.jsonl", report(observation()), dry_run())
    keys = [(action, key) for action in ACTIONS.values() if place in action.places for key in action.keys.split()]
    async with dashboard() as hud:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(hud.app, "exit", lambda: None)
            patch.setattr(hud.app._terminal, "suspend", lambda: None)
            for action, key in keys:
                await hud.press(*WAY_TO[place].split())
                await hud.until(partial(is_bound, hud.app, action))
                await hud.wait(1.2)
                await hud.type([key, "y", "enter", "y"], 0.15)
                await hud.wait(1.2)
                assert confirmed == dismissed == edited == [], (action.id, key)
                while len(hud.app.screen_stack) > 1:
                    await hud.press("escape")
                await hud.press("escape", "1", "g")


@pytest.mark.parametrize("text", ["fix\ry", "fox\r\t\r", "UX", "so X"])
async def test_a_slow_typist_sends_no_action_and_dismisses_nothing(dashboard, confirmed, dismissed, text):
    async with dashboard() as hud:
        await hud.press("j")
        await hud.sees("x actions", "X dismiss")
        await hud.type(text, 0.9)
        assert confirmed == dismissed == []
        await hud.press("escape", "escape", "X")
        await hud.wait(0.5)
        assert dismissed == ["X"]


@pytest.mark.parametrize("gap", [0.25, 0.45])
@pytest.mark.parametrize(("text", "is_meant"), [("Xavier", False), ("XML", False), ("Xk", True), ("X2", True)])
async def test_only_a_move_may_follow_a_dismissal_closely(dashboard, dismissed, text, is_meant, gap):
    async with dashboard() as hud:
        await hud.press("j")
        await hud.sees("X dismiss")
        await hud.type(text, gap)
        await hud.wait(1)
        assert bool(dismissed) == is_meant


async def test_nothing_in_the_reason_box_confirms_however_slowly_it_is_typed(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("d", "m")
        await hud.type(["y", "Y", "n", "1", "c", "enter"], 2)
        await hud.sees(OPEN, "reason  yYn1c")
        await hud.type(["m", "y", "tab"], 2)
        await hud.type(["m", "y", "escape"], 2)
        await hud.sees(OPEN, "reason  yYn1cyy")
        assert confirmed == []
        await hud.confirm()
        assert [proposal.reason for proposal in confirmed] == ["yYn1cyy"]


async def test_a_text_that_runs_on_past_the_reason_box_confirms_nothing(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.press("d")
        await hud.wait(2)
        await hud.type([*"mno", "enter", "y"], 0.2)
        await hud.sees(AGAIN)
        await hud.press("m")
        await hud.burst("enter", "y", "enter")
        await hud.wait(1)
        assert confirmed == []


@pytest.mark.parametrize("gap", [0, 0.15])
@pytest.mark.parametrize("line", ["amazing, thanks\r", "dmesg\r", "am i\t", "account\r"])
async def test_a_line_that_leaves_a_confirmation_open_is_not_confirmed_by_the_next(dashboard, confirmed, line, gap):
    async with dashboard() as hud:
        await hud.type(line, gap)
        await hud.wait(5)
        await hud.confirm()
        assert confirmed == []
        await hud.sees(OPEN, AGAIN)
        await hud.confirm()
        assert len(confirmed) == 1


async def test_scrolling_at_once_costs_no_second_press(dashboard, confirmed):
    async with dashboard() as hud:
        await hud.type("ajj", 0.1)
        await hud.confirm()
        assert len(confirmed) == 1


async def test_the_reason_box_keeps_the_keys_when_its_gate_goes(runs, dashboard, confirmed):
    write(runs / "a.json", asking(gates=[{"id": "push", "options": ["merge", "squash"]}]))
    async with dashboard() as hud:
        await hud.press("a", "m", "o")
        write(runs / "a.json", own())
        await hud.sees("no longer pending")
        await hud.press("k", "q", "a")
        await hud.sees(OPEN, "okqa")


async def test_a_confirming_key_that_types_nothing_does_not_count_in_the_reason_box(dashboard, confirmed, configure):
    configure('[keys]\nconfirm = "f2"')
    async with dashboard() as hud:
        await hud.press("d", "m", "o")
        await hud.confirm("f2")
        assert confirmed == []
        await hud.press("enter")
        await hud.confirm("f2")
        assert [proposal.reason for proposal in confirmed] == ["o"]
