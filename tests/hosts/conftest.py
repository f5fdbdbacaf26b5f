import atexit
import json
import os
import signal
import subprocess
import sys

import pytest
from driver import RUNHUD
from runhud.core.store.hosts import source
from runhud.core.store.hosts.wire import protocol
from waiting import is_running, until


class Box:
    """Another machine: a second home, reached by a plain command that stands for `ssh box runhud`."""

    def __init__(self, folder):
        self.home, self.link, self._pids, self._down = (folder / name for name in ("box", "link", "pids", "down"))
        self.runs = self.home / "runs"
        self.runs.mkdir(parents=True)
        self._pids.touch()
        self.reach_by(f'cd {self.home}; HOME={self.home} exec {RUNHUD} "$@"')

    def reach_by(self, shell):
        refuse = f"[ -e {self._down} ] && {{ echo 'No route to host' >&2; exit 255; }}"
        self.link.write_text(f"#!/bin/sh\n{refuse}\necho $$ >> {self._pids}\n{shell}\n")
        self.link.chmod(0o755)

    def patch(self, code):
        """Runs this in the box's runhud, before it starts."""
        script = self.link.with_suffix(".py")
        script.write_text(f"import runpy, time\n{code}\nrunpy.run_path({str(RUNHUD)!r}, run_name='__main__')")
        self.reach_by(f'cd {self.home}; HOME={self.home} exec {sys.executable} {script} "$@"')

    def play(self, *messages, then="input()"):
        """Has a script greet as runhud would, and send these lines."""
        lines = [{"runhud": "1", "protocol": protocol()}, *messages]
        script = self.link.with_suffix(".py")
        script.write_text("".join(f"print({json.dumps(line)!r}, flush=True)\n" for line in lines) + then)
        self.reach_by(f"exec {sys.executable} {script}")

    def configure(self, text):
        (self.home / ".config/runhud").mkdir(parents=True, exist_ok=True)
        (self.home / ".config/runhud/config.toml").write_text(text)

    def runhud(self, *arguments):
        """As a colleague would, on the box itself."""
        env = {**os.environ, "HOME": str(self.home)}
        return subprocess.run([RUNHUD, *arguments], cwd=self.home, env=env, capture_output=True, text=True)

    @property
    def pids(self):
        return list(map(int, self._pids.read_text().split()))

    def go_down(self, by=signal.SIGKILL):
        self._down.touch()
        os.kill(self.pids[-1], by)

    def come_back(self):
        self._down.unlink()


@pytest.fixture(autouse=True)
def links_end_with_the_test(monkeypatch):
    """A one-off command closes its links when its process exits."""
    closers, register = [], atexit.register

    def note(close):
        return (
            closers.append(close) if isinstance(getattr(close, "__self__", 0), source.HostSource) else register(close)
        )

    monkeypatch.setattr(atexit, "register", note)
    yield closers
    for close in closers:
        close()


@pytest.fixture
def box(tmp_path, configure, links_end_with_the_test):
    box = Box(tmp_path)
    configure(f'[[host]]\nname = "box"\ncommand = ["{box.link}"]\nagents = true')
    yield box
    for close in links_end_with_the_test:
        close()
    until(lambda: not any(map(is_running, box.pids)))


@pytest.fixture
def ctl(box, producer):
    """The producer, which takes the gates of the box alone."""
    verbs = (
        f'{verb} = ["{producer.path}", "{verb}", "{{run}}", "{{gate}}", "{{reason}}"]' for verb in ("approve", "deny")
    )
    box.configure("\n".join(["[formats.runhud]", *verbs, f'actions.retry = ["{producer.path}", "retry", "{{run}}"]']))
    return producer


@pytest.fixture
def linked(watch, box):
    """Starts a session, and waits until the box has answered."""

    def start(**options):
        session = watch(**options)
        until(lambda: not session.snapshot.silent_hosts and not session.snapshot.health.unanswered)
        return session

    return start
