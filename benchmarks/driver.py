"""Drives a program in a real pty, for the benchmarks and for the tests that need a terminal. Linux and macOS."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

RUNHUD = str(Path(sys.executable).with_name("runhud"))


def environment(home: Path) -> dict[str, str]:
    """A user with no config, cache or history."""
    home.mkdir(parents=True, exist_ok=True)
    return {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", "TERM": "xterm-256color"}


def _adopt_terminal() -> None:
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    os.login_tty(0)


class Program:
    def __init__(self, argv: Sequence[object], env: Mapping[str, str], columns: int = 140, rows: int = 44) -> None:
        self.size = columns, rows
        self.output = bytearray()
        self.terminal, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(list(map(str, argv)), stdin=theirs, env=env, preexec_fn=_adopt_terminal)
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self) -> None:
        if self.terminal >= 0:
            os.close(self.terminal)
            self.terminal = -1

    def type(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def _receive(self, patience: float) -> None:
        if select.select([self.terminal], [], [], patience)[0]:
            try:
                self.output += os.read(self.terminal, 1 << 18)
            except OSError:  # it has exited
                time.sleep(patience)

    def idle(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            self._receive(left)

    def await_output(self, pattern: str, start: int = 0, timeout: float = 30) -> float:
        """The moment at which output matching the pattern has arrived."""
        wanted, until = re.compile(pattern.encode()), time.perf_counter() + timeout
        while not wanted.search(self.output, start):
            if time.perf_counter() > until:
                raise TimeoutError(f"{pattern!r} never appeared; the output ended {bytes(self.output[-600:])!r}")
            start = max(start, len(self.output) - 1_000)
            self._receive(0.002)
        return time.perf_counter()

    def await_exit(self, timeout: float = 10) -> int:
        until = time.perf_counter() + timeout
        while self.terminal >= 0 and self.process.poll() is None and time.perf_counter() < until:
            self._receive(0.02)
        code = self.process.wait(max(until - time.perf_counter(), 0))
        if self.terminal >= 0:
            self._receive(0)
        return code

    def proc(self, field: str) -> int:
        """A number from /proc/PID/status, such as VmHWM or Threads. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0])

    def cpu_seconds(self) -> float:
        """So far. Linux only."""
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(") ", 1)[1].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def cpu_share(self, seconds: float) -> float:
        """Of one core, over the next seconds. Linux only."""
        before = self.cpu_seconds()
        self.idle(seconds)
        return (self.cpu_seconds() - before) / seconds
