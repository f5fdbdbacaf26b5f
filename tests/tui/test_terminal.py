"""The installed program in a real pty."""

import base64
import json
import os
import shlex
import signal
import sys
import termios

import pytest
from driver import RUNHUD, Program, environment
from synthetic import asking, own, write

LEFT_THE_ALTERNATE_SCREEN, SHOWED_THE_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"


@pytest.fixture
def loading(runs, home):
    """A dashboard that has drawn its first row, and has seconds of reading left."""
    write(runs / "first.json", own("Anchor"))
    for number in range(30):
        (runs / f"{number}.jsonl").write_text((json.dumps(own(str(number), at=1_000)) + "\n") * 4_000)
    (runs / "first.json").touch()
    with Program([RUNHUD, runs], environment(home)) as program:
        program.await_output("Anchor")
        yield program


@pytest.mark.parametrize("how", ["q23", "\x03", signal.SIGTERM, signal.SIGINT], ids=repr)
def test_ending_during_a_load_restores_the_terminal(loading, how):
    loading.type(how) if isinstance(how, str) else loading.process.send_signal(how)
    assert loading.await_exit() == 0
    assert LEFT_THE_ALTERNATE_SCREEN in loading.output and SHOWED_THE_CURSOR in loading.output
    assert termios.tcgetattr(loading.terminal)[3] & termios.ECHO
    assert b"Traceback" not in loading.output


def test_it_exits_when_its_terminal_closes_during_a_load(loading):
    loading.hang_up()
    assert loading.await_exit() == 0


EDITOR = """#!/bin/sh
ls -ld . "$2" > "$1"; echo "$2" >> "$1"; cat "$2" >> "$1"; echo changed > "$2"
trap 'exit 0' INT; echo Editing; while :; do sleep 0.05; done
"""


@pytest.mark.parametrize("key", ["l", "2\r"])
def test_an_editor_gets_a_private_copy_and_what_it_leaves_unread_is_dropped(runs, home, tmp_path, key):
    text, editor, seen = "\tfirst \x1b[2J\nlast\n", tmp_path / "my editor", tmp_path / "seen"
    write(runs / "a.json", own(log="job.log", gates=[{"id": "g", "what": "Patch", "preview": text}]))
    (runs / "job.log").write_text(text)
    editor.write_text(EDITOR)
    editor.chmod(0o755)
    with Program([RUNHUD, runs], environment(home) | {"EDITOR": f"'{editor}' {seen}", "PAGER": "false"}) as program:
        program.await_output("Patch")
        program.type(key)
        program.await_output("editor")
        program.type("e")
        program.await_output("Editing")
        start = len(program.output)
        program.type("\x03qq\n")
        program.await_output("editor", start)
        program.type("/")
        program.await_output("to find", start)
    folder, file, path, *copy = seen.read_text().splitlines()
    assert (folder[:10], file[:10]) == ("drwx------", "-rw-------") and not os.path.exists(os.path.dirname(path))
    assert [line.strip() for line in copy] == ["first ␛[2J", "last"] and (runs / "job.log").read_text() == text


def test_the_dashboard_returns_from_an_editor_that_cannot_be_started(runs, home, tmp_path):
    write(runs / "a.json", own(gates=[{"id": "g", "what": "Patch"}]))
    editor = tmp_path / "editor"
    editor.write_text("#!/no/such/interpreter\n")
    editor.chmod(0o755)
    with Program([RUNHUD, runs], environment(home) | {"EDITOR": str(editor)}) as program:
        program.await_output("Patch")
        program.type("2\r")
        program.await_output("editor")
        program.type("e")
        program.await_output("started")
        program.type("\x03")
        assert program.await_exit() == 0


CARELESS_EDITOR = """
import os, termios, tty
print("found", os.get_blocking(0), bool(termios.tcgetattr(0)[3] & termios.ICANON), flush=True)
tty.setraw(0)
os.set_blocking(0, False)
"""


def test_an_editor_leaves_none_of_its_modes_on_the_terminal(runs, home):
    write(runs / "a.json", own(gates=[{"id": "g", "what": "Patch"}]))
    editor = shlex.join([sys.executable, "-c", CARELESS_EDITOR])
    with Program([RUNHUD, runs], environment(home) | {"EDITOR": editor}) as program:
        program.await_output("Patch")
        program.type("2\r")
        program.await_output("editor")
        for _ in range(2):
            start = len(program.output)
            program.type("e")
            program.await_output("found True True", start)
            program.await_output("editor", program.output.rindex(b"found"))


def test_the_title_the_bell_and_the_clipboard(runs, home):
    remote = environment(home) | {"SSH_CONNECTION": "synthetic"}  # so a Mac's own clipboard is left alone
    with Program([RUNHUD, runs], remote) as program:
        program.await_output("Waiting for runs")
        write(runs / "a.json", asking())
        for sequence in (r"\x1b\]2;\(1\) runhud", "copy", r"\x07"):
            program.await_output(sequence)
        program.type("c")
        program.await_output("Copied")
        assert b"\x1b]52;c;" + base64.b64encode(b"push") in program.output


@pytest.mark.parametrize(("key", "columns", "words"), [("\r", 80, "coder"), ("v", 140, '"phases"')])
def test_a_key_at_the_very_first_row_is_not_lost(runs, home, key, columns, words):
    write(runs / "a.json", own("Anchor", phases=[{"name": "build", "agents": [{"name": "coder"}]}]))
    with Program([RUNHUD, runs], environment(home), columns) as program:
        program.await_output("Anchor")
        program.type(key)
        assert program.await_output(words)


def test_a_paste_that_holds_the_chord_confirms_nothing(runs, home, decider):
    write(runs / "a.json", asking())
    with Program([RUNHUD, runs], environment(home) | {"PATH": os.environ["PATH"]}) as program:
        program.await_output("approve")
        program.type("a")
        program.await_output("confirm")
        program.idle(0.3)
        program.type("\x1b[200~\x19\x1b\x19\x1b[201~y")
        program.await_output("to confirm")
        assert decider.calls == []


def test_the_demo_leaves_nothing(home, tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    with Program([RUNHUD, "demo"], environment(home) | {"TMPDIR": str(scratch)}) as program:
        program.await_output("simulated")
        program.await_output("Add discount codes")
        assert [*scratch.glob("*/runs/agents/claude-story")]
        program.type("q")
        assert program.await_exit() == 0
    assert [*scratch.iterdir(), *home.iterdir()] == []
