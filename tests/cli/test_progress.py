"""A slow command shows that it is at work, on a terminal's stderr alone, and never within its output or a prompt."""

import subprocess
import sys

import pyte
import pytest
from driver import Program, environment
from synthetic import asking, own, write
from waiting import PATIENCE, until

# runhud, with no patience, in which whoever prints lines goes on only once a file has appeared.
HELD_UP = """
import os, time
from runhud.cli.main import main
from runhud.cli.output import printing, status_line

status_line.PATIENCE, status_line._EVERY, say = 0.01, 0.01, printing.say

def say_later(lines):
    while not os.path.exists(os.path.expanduser("~/go")):
        time.sleep(0.01)
    say(lines)

printing.say = say_later
main()
"""


def held_up(*arguments):
    return [sys.executable, "-c", HELD_UP, *map(str, arguments)]


def screen_of(program):
    screen = pyte.Screen(*program.size)
    pyte.ByteStream(screen).feed(bytes(program.output))
    return "\n".join(line.rstrip() for line in screen.display).strip()


def test_it_is_shown_meanwhile_and_wiped_before_the_output(home):
    with Program(held_up("history"), environment(home)) as program:
        program.await_output(r"runhud: working \(\d+ s\)", timeout=PATIENCE)
        (home / "go").touch()
        assert program.await_exit(PATIENCE) == 0
    assert screen_of(program).startswith("Nothing") and "working" not in screen_of(program)


def test_nothing_is_written_where_stderr_is_no_terminal(home):
    (home / "go").touch()
    finished = subprocess.run(held_up("history"), env=environment(home), capture_output=True, timeout=PATIENCE)
    assert (finished.returncode, finished.stderr) == (0, b"")


def test_it_stays_away_from_a_prompt_and_comes_back_for_the_sending(runs, home, configure, tmp_path):
    sent = tmp_path / "sent"
    configure(f'[formats.runhud]\napprove = ["sh", "-c", "until [ -e {sent} ]; do sleep 0.02; done"]')
    write(runs / "a.json", asking())
    (home / "go").touch()
    with Program(held_up("approve", "push", runs), environment(home)) as program:
        program.await_output(r"\[y/N\]: ", timeout=PATIENCE)
        program.idle(0.2)
        assert program.output.endswith(b"[y/N]: ")
        program.type("y\n")
        program.await_output("runhud: sending", len(program.output), timeout=PATIENCE)
        sent.touch()
        assert program.await_exit(PATIENCE) == 0
    assert "[y/N]: y\nsent: " in screen_of(program)


@pytest.mark.parametrize("command", [("wait", "loop"), ("tail", "loop", "-f"), ("record",)], ids=lambda words: words[0])
def test_a_command_that_waits_shows_none_once_it_has_loaded(runs, home, command):
    write(runs / "a.json", own())
    (home / "go").touch()
    with Program(held_up(*command, runs), environment(home)) as program:
        program.await_output("runhud: (working|reading)", timeout=PATIENCE)

        def has_fallen_silent():
            written = len(program.output)
            program.idle(0.3)
            return len(program.output) == written and "runhud: " not in screen_of(program)

        until(has_fallen_silent)
        assert program.process.poll() is None


def test_it_leaves_what_a_script_has_put_on_the_line(home):
    script = ["sh", "-c", 'printf "past: "; "$@" | cat', "sh", *held_up("history")]
    with Program(script, environment(home)) as program:
        program.await_output("runhud: working", timeout=PATIENCE)
        (home / "go").touch()
        assert program.await_exit(PATIENCE) == 0
    assert screen_of(program).startswith("past: Nothing") and "working" not in screen_of(program)


def test_it_stays_away_while_a_pager_or_a_prompt_for_a_password_has_the_terminal(home):
    script = ["sh", "-c", 'stty -echo; printf Password:; "$@" | cat', "sh", *held_up("history")]
    with Program(script, environment(home)) as program:
        program.await_output("Password:", timeout=PATIENCE)
        program.idle(1)
        (home / "go").touch()
        assert program.await_exit(PATIENCE) == 0
    assert b"runhud: " not in program.output


FORBIDDING_IMPORTS = """
import builtins, time
from runhud.cli.output import status_line

status_line.PATIENCE, builtins.__import__ = 0.01, None
status_line.status_line.start()
time.sleep(600)
"""


def test_drawing_it_imports_nothing_since_its_signal_may_come_in_the_middle_of_an_import(home):
    with Program([sys.executable, "-c", FORBIDDING_IMPORTS], environment(home)) as program:
        program.await_output("runhud: working", timeout=PATIENCE)
