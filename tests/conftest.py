import json
import os
import signal
import sys
from contextlib import ExitStack
from typing import NamedTuple

import pytest
from loops import Loops
from piloting import piloted, setup_on
from runhud.cli.main import main
from runhud.core.config import default_file
from runhud.core.session.session import Session
from textual.css.stylesheet import Stylesheet
from waiting import until

# Or each of the hundreds of programs that the tests start would compile runhud anew, which doubles its start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A shell ignores these for a job in the background, which the tests may be, and their programs would inherit that.
# A handler is not inherited. To reset them in each program would take a `preexec_fn`, and so a slow fork.
for number in (signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True, scope="session")
def parse_each_stylesheet_once():
    """Textual would parse the same styles twice for each of the hundreds of dashboards that the tests open."""
    parse, parsed = Stylesheet._parse_rules, {}

    def parse_once(sheet, css, **options):
        key = css, frozenset(options.items()), frozenset(sheet._variables.items())
        if key not in parsed:
            parsed[key] = parse(sheet, css, **options)
        return parsed[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stylesheet, "_parse_rules", parse_once)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A user with no config, cache or history."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "NO_COLOR", "TMUX", "RUNHUD_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):  # or a test would read the user's own conversations
        monkeypatch.delenv(name, raising=False)
    for name in ("RUNHUD_RUNS", "RUNHUD_REPLIES", "RUNHUD_EXEC", "CLAUDE_PID"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def runs(tmp_path):
    """The default folder to watch."""
    (tmp_path / "runs").mkdir()
    return tmp_path / "runs"


@pytest.fixture
def loops(runs):
    """Starts programs that report into the runs folder, and ends them after the test."""
    yield (loops := Loops(runs))
    loops.end()


@pytest.fixture
def configure():
    """Adds to the user's config file."""

    def add(text):
        default_file().parent.mkdir(parents=True, exist_ok=True)
        with default_file().open("a") as file:
            print(text, file=file)

    return add


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["runhud", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Result(ending.value.code, *capsys.readouterr())

    return run


class Producer:
    """A real program that stands in for a producer's command line, and logs its calls."""

    def __init__(self, folder):
        folder.mkdir()
        self.path, self._log = folder / "producer", folder / "calls"
        self.then("exit 0")

    def then(self, shell):
        log = f"printf '%s\\037' \"$PWD\" \"$@\" >> '{self._log}'; echo >> '{self._log}'"
        self.path.write_text(f"#!/bin/sh\n{log}\n{shell}\n")
        self.path.chmod(0o755)

    def _entries(self):
        return (
            [line.split("\x1f")[:-1] for line in self._log.read_text().split("\n")[:-1]] if self._log.exists() else []
        )

    @property
    def calls(self):
        return [entry[1:] for entry in self._entries()]

    @property
    def folders(self):
        return [entry[0] for entry in self._entries()]


@pytest.fixture
def producer(tmp_path):
    return Producer(tmp_path / "bin")


@pytest.fixture
def decider(producer, configure, tmp_path, monkeypatch):
    """The producer, set up to take the gates of the runhud and Cohorte formats. It runs in the project root."""
    (tmp_path / ".cohorte").mkdir()
    (tmp_path / ".cohorte/project.yaml").touch()
    monkeypatch.setenv("PATH", str(producer.path.parent), prepend=os.pathsep)
    configure("""
        [formats.cohorte]
        command = ["producer"]
        [formats.runhud]
        approve = ["producer", "approve", "{run}", "{gate}", "{answer}"]
        deny = ["producer", "deny", "{run}", "{gate}"]
    """)
    return producer


@pytest.fixture
def dashboard(runs):
    """Opens the dashboard on the runs folder: `async with dashboard() as hud`."""

    def open(size=(140, 44), clock=None, read_only=False):
        return piloted(Session(setup_on(runs, clock), read_only=read_only), size)

    return open


@pytest.fixture
def watch(runs):
    """Starts a session on the runs folder, and waits for its first load."""
    with ExitStack() as stack:

        def start(clock=None, **options):
            session = Session(setup_on(runs, clock), **options)
            stack.callback(session.stop)
            session.start()
            until(lambda: session.snapshot.loaded)
            return session

        yield start
