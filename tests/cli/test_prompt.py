"""The shell's `[y/N]`, in a real pty."""

import os
import pty
import select
import sys
import termios
from types import SimpleNamespace

import pytest
from driver import RUNHUD, Program
from runhud.cli import prompt
from synthetic import asking, write
from waiting import until

ASKED, AGAIN = r"\[y/N\]", b"Type it again"


@pytest.fixture
def program(runs, decider):
    write(runs / "a.json", asking(preview="git push origin"))
    with Program([RUNHUD, "approve", "push", runs], os.environ) as program:
        yield program


def answer(program, reply):
    """Answers as a person does: after a pause, and once more if told to."""
    while program.process.poll() is None:
        program.idle(0.8)
        asked = program.output.count(AGAIN)
        program.type(reply)
        until(
            lambda n=asked: program.idle(0.02) or program.process.poll() is not None or program.output.count(AGAIN) > n
        )
    return program.await_exit()


@pytest.mark.parametrize(("reply", "code"), [("\n", 1), ("yak\n", 1), ("\x04", 1), ("y\n", 0), ("Yes\n", 0)])
def test_the_shell_asks_before_it_decides(program, decider, reply, code):
    program.await_output(ASKED)
    assert answer(program, reply) == code
    assert b"origin" in program.output and len(decider.calls) == 1 - code
    assert termios.tcgetattr(program.terminal)[3] & termios.ICANON and b"\x1b[?2004l" in program.output


@pytest.mark.parametrize("early", ["y\n", "y"])
def test_what_was_typed_before_the_question_is_dropped(program, decider, early):
    program.type(early)
    program.await_output(ASKED)
    program.idle(1)
    assert AGAIN not in program.output
    assert (answer(program, "\n"), decider.calls) == (1, [])


@pytest.mark.parametrize("pasted", ["\x1b[200~y\n\x1b[201~", "y\nand more"])
def test_a_pasted_answer_is_asked_for_again(program, decider, pasted):
    program.await_output(ASKED)
    program.idle(0.8)
    program.type(pasted)
    program.await_output(AGAIN.decode())
    assert decider.calls == [] and b"\x1b[?2004h" in program.output
    assert answer(program, "y\n") == 0


def test_an_answer_within_half_a_second_is_asked_for_again(monkeypatch, capsys):
    keyboard, theirs = pty.openpty()
    beats = []

    def sleep(seconds):
        """A `y` comes after 0.4 s, and is the answer unless it is dropped."""
        beats.append(seconds)
        if len(beats) == 5:
            os.write(keyboard, b"y\n")
            select.select([theirs], [], [])

    with open(theirs) as terminal, open(keyboard):
        buffer = SimpleNamespace(readline=lambda: b"y\n" if len(beats) < 6 else b"\n")
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(fileno=terminal.fileno, buffer=buffer))
        monkeypatch.setattr(prompt, "time", SimpleNamespace(sleep=sleep))
        assert not prompt.confirmed("Sure?")
    assert "Type it again" in capsys.readouterr().out
