"""What people expect of any terminal program: a theme that stays, Ctrl+Z, and text that can be selected."""

import os
import re
import sys
import termios

import pytest
from driver import RUNHUD, Program, environment
from runhud.core.config import user_folders
from runhud.core.session.setup import Setup
from runhud.core.session.theme import remember_theme, remembered_theme
from runhud.tui.terminal.modes import Terminal
from synthetic import asking, own, write
from textual import events
from waiting import until

BACK_ON_SCREEN = r"\x1b\[\?1049h"


async def pick_theme(hud, name):
    await hud.press("ctrl+p", *"theme")
    await hud.sees("change the colours")
    await hud.loses("Go to Checks")
    await hud.press("enter", *name)
    await hud.until(lambda: hud.text.count(name) == 2 and "dracula" not in hud.text)
    await hud.press("enter")
    await hud.until(lambda: hud.app.theme == name)


async def test_a_picked_theme_stays_until_the_config_names_another(dashboard, configure):
    file = user_folders().state / "theme.json"
    async with dashboard() as hud:
        assert not file.exists()
        await pick_theme(hud, "gruvbox")
        await hud.until(file.exists)
    async with dashboard() as hud:
        assert hud.app.theme == "gruvbox"
    configure('theme = "nord"')
    async with dashboard() as hud:
        assert hud.app.theme == "nord"


@pytest.mark.parametrize("content", [b"\xff{", b"[]"])
def test_a_damaged_memory_of_the_theme_is_ignored(content):
    user_folders().state.mkdir(parents=True)
    (user_folders().state / "theme.json").write_bytes(content)
    assert remembered_theme(Setup([])) is None


async def test_a_remembered_theme_that_no_longer_exists_is_ignored(dashboard):
    remember_theme(Setup([]), "gone")
    async with dashboard() as hud:
        assert hud.app.theme == "runhud-dark"


async def test_a_theme_that_cannot_be_remembered_still_applies(dashboard):
    (user_folders().state / "theme.json").mkdir(parents=True)
    async with dashboard() as hud:
        await pick_theme(hud, "gruvbox")
        await hud.sees("cannot be remembered")


async def drag(hud, start, end):
    steps = [(events.MouseDown, start), (events.MouseMove, end), (events.MouseUp, end)]
    hud.send(*(kind(None, x, y, 0, 0, 1, False, False, False) for kind, (x, y) in steps))
    await hud.settle()


def reversed_text(hud):
    """Below the header, which reverses the current tab."""
    return "".join(part.text for strip in hud.strips[2:] for part in strip if part.style and part.style.reverse)


async def test_dragged_text_is_marked_and_copied_and_only_then_does_the_key_quit(runs, dashboard):
    write(runs / "a.json", own(gates=[{"id": "g", "preview": "first 日本 [b]line\nsecond\x1b line"}]))
    async with dashboard() as hud:
        await hud.press("2")
        await hud.sees("second")
        (x, y), end = hud.place_of("first"), hud.place_of("d␛ line")
        await drag(hud, (end[0] + 1, end[1]), (x + 6, y))
        await hud.sees("Ctrl+C copies the selection")
        assert re.fullmatch(r"日本 \[b\]line +second␛", reversed_text(hud))
        await hud.press("ctrl+c")
        await hud.sees("Copied")
        assert (hud.app.clipboard, reversed_text(hud)) == ("日本 [b]line\nsecond␛", "")
        await hud.press("ctrl+c")
        await hud.until(lambda: hud.app.return_code == 0)


async def test_a_drag_between_the_halves_of_wide_characters_takes_them_whole(runs, dashboard):
    write(runs / "a.json", own(gates=[{"id": "g", "preview": "first 日本語 line"}]))
    async with dashboard() as hud:
        await hud.press("2")
        await hud.sees("日本語")
        x, y = hud.place_of("first 日")
        await drag(hud, (x + 7, y), (x + 10, y))
        await hud.until(lambda: reversed_text(hud) == "日本語")


async def test_a_drag_stays_in_its_pane_and_moves_no_cursor(runs, dashboard):
    write(runs / "a.jsonl", own("alpha", phases=[{"name": "build"}]), own("beta", phases=[{"name": "build"}]))
    async with dashboard() as hud:
        await hud.sees("alpha", "beta")
        runs_pane = hud.app.focused
        cursor = runs_pane.key
        await drag(hud, (2, 3), (30, 4))
        await hud.sees("copies the selection")
        await hud.press("z", "z")
        assert (reversed_text(hud), runs_pane.key) == ("", cursor)
        await drag(hud, (2, 3), (139, 43))
        await hud.press("ctrl+c")
        await hud.sees("Copied")
        assert all(title in hud.app.clipboard for title in ("alpha", "beta")) and "Phases" not in hud.app.clipboard


@pytest.fixture
def shell(runs, home, decider):
    """A shell with job control, in which a wrapper has started the dashboard, as `make` or `uv run` would."""
    write(runs / "a.json", asking())
    variables = environment(home) | {"PS1": "ready> ", "PATH": os.environ["PATH"]}
    with Program(["bash", "--norc", "--noediting", "-i"], variables) as program:
        program.type(f"sh -c '{RUNHUD} {runs}; echo ended $?'\n")
        program.await_output("approve")
        yield program


def answer(program, keys, pattern):
    """Types the keys, waits for the pattern, and returns all that was printed since."""
    start = len(program.output)
    program.type(keys)
    program.await_output(pattern, start)
    return bytes(program.output[start:])


def test_suspending_gives_the_shell_its_terminal_and_typing_ahead_confirms_nothing(shell, decider):
    answer(shell, "a", "confirm")
    shell.idle(0.8)
    left = answer(shell, "\x1a", "Stopped")
    assert b"\x1b[?1049l" in left and b"\x1b[23;2t" in left
    assert termios.tcgetattr(shell.terminal)[3] & termios.ECHO
    assert b"\x1b[?1049h" not in answer(shell, "bg; sleep 0.3; echo still $((1 + 1))\n", "still 2")
    back = answer(shell, "fg\n\x19", "to confirm")
    assert b"(1) runhud" in back and decider.calls == []
    answer(shell, "\x03", "ended 0")


@pytest.mark.parametrize("typed", [b"\n", b"\x04", b"\x03", b"\x1c", b"caf\xe9\n"])
def test_the_dashboard_returns_however_its_printed_text_is_left(runs, home, typed):
    write(runs / "a.json", own("the-id"))
    with Program([RUNHUD, runs], environment(home)) as program:
        program.await_output("copy")
        answer(program, "c", "Copied")
        assert b"\r\nthe-id\r\n" in answer(program, "p", "Press Enter to return")
        os.write(program.terminal, typed)
        answer(program, "", BACK_ON_SCREEN)
        answer(program, "?", "Help")


def living_states(group):
    """The state of each process of a job, as `ps` gives it: T if it is stopped."""
    listed = os.popen("ps -A -o pgid= -o stat=").read()
    return set(re.findall(rf"^ *{group} +([^Z ])", listed, re.MULTILINE))


def test_the_printed_text_can_be_suspended(shell):
    group = os.tcgetpgrp(shell.terminal)
    answer(shell, "c", "Copied")
    answer(shell, "p", "Press Enter to return")
    answer(shell, "\x1a", "Stopped")
    until(lambda: living_states(group) == {"T"})  # the shell has seen only its wrapper stop
    answer(shell, "fg\n\n", BACK_ON_SCREEN)
    answer(shell, "q", "ended 0")


def test_a_stop_signal_during_a_hand_over_is_no_second_hand_over(runs, home):
    stopped_meanwhile = """
import os, signal
from textual.drivers.linux_driver import LinuxDriver
from runhud.cli.main import main
close = LinuxDriver.close
LinuxDriver.close = lambda driver: (close(driver), os.kill(os.getpid(), signal.SIGTSTP))
main()
"""
    with Program([sys.executable, "-c", stopped_meanwhile, runs], environment(home)) as program:
        program.await_output("Waiting for runs")
        answer(program, "\x1a", BACK_ON_SCREEN)
        answer(program, "?", "Help")


def test_a_suspended_dashboard_can_be_killed(shell):
    group = os.tcgetpgrp(shell.terminal)
    answer(shell, "\x1a", "Stopped")
    shell.type("kill %1\n")

    def is_gone():
        shell.idle(0.1)
        return not living_states(group)

    until(is_gone)


def test_without_a_shell_to_return_to_the_dashboard_goes_on(runs, home):
    with Program([RUNHUD, runs], environment(home)) as program:
        program.await_output("Waiting for runs")
        answer(program, "\x1a", BACK_ON_SCREEN)
        program.await_output("Waiting for runs", program.output.rindex(b"\x1b[?1049h"))
        program.type("q")
        assert program.await_exit() == 0


async def test_suspending_waits_for_a_decision(runs, dashboard, decider, monkeypatch):
    write(runs / "a.json", asking())
    suspended = []
    async with dashboard() as hud:
        monkeypatch.setattr(Terminal, "suspend", lambda *_: suspended.append(True))
        await hud.press("ctrl+z")
        with monkeypatch.context() as patch:
            patch.setattr(hud.session.dispatcher, "longest_wait", lambda: 60)
            await hud.press("ctrl+z")
            await hud.sees("A decision is under way")
        assert suspended == [True]
