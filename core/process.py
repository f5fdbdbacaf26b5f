"""Runs other programs: never through a shell, with no input, a timeout and an output limit."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from .documents import SIZE_LIMIT, decode
from .text import cut

_LONGEST_WAIT = 86400
_children: set[subprocess.Popen[bytes]] = set()


class StartError(Exception):
    """The program did not start, so it did nothing. The message says what to do."""


class Finished(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    interruption: str | None  # why it did not end by itself

    @property
    def words(self) -> str:
        return cut((decode(self.stderr).strip() or decode(self.stdout).strip()).replace("\0", "\ufffd"), 2_000)

    @property
    def failure(self) -> str:
        """Why it failed, in its own words if it had any."""
        return ": ".join(filter(None, (self.interruption or f"exit {self.code}", self.words)))


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(child.pid, signal.SIGKILL)
        else:
            child.kill()


def end_children() -> None:
    for child in list(_children):
        _end(child)


def _collect(pipe: IO[bytes] | None, into: bytearray, limit: int, overflow: Callable[[], None]) -> threading.Thread:
    def collect() -> None:
        assert pipe
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                if len(into) <= limit:
                    into.extend(chunk)
                    if len(into) > limit:
                        overflow()

    thread = threading.Thread(target=collect, name="runhud-output", daemon=True)
    thread.start()
    return thread


def run(argv: Sequence[str], cwd: str, timeout: float, limit: int = SIZE_LIMIT) -> Finished:
    if not os.path.isdir(cwd):
        raise StartError(f"the folder {cwd} does not exist: create it, or set `cwd` in the config")
    try:
        # Its own session keeps it off our terminal, and lets a timeout end its children too.
        child = subprocess.Popen(
            [os.path.expanduser(argv[0]), *argv[1:]],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise StartError(f"{argv[0]} was not found: install it, or give its full path in the config") from error
    except (OSError, ValueError) as error:
        raise StartError(f"{argv[0]} could not be started: {getattr(error, 'strerror', error)}") from error
    _children.add(child)
    stdout, stderr, interruption = bytearray(), bytearray(), None
    readers = [
        _collect(child.stdout, stdout, limit, lambda: _end(child)),
        _collect(child.stderr, stderr, 1 << 16, lambda: None),
    ]
    try:
        child.wait(min(timeout, _LONGEST_WAIT))
    except subprocess.TimeoutExpired:
        interruption = f"timed out after {timeout:g} s"
    finally:
        if child.returncode is None:
            _end(child)
        code = child.wait()
        _children.discard(child)
    for reader in readers:
        reader.join(0.5)  # a daemon that it started may hold the pipe open for ever
    if len(stdout) > limit:
        interruption, stdout = f"it printed more than the limit of {limit:,} bytes", bytearray()
    elif code < 0:
        interruption = interruption or f"killed by signal {-code}"
    return Finished(code, bytes(stdout), bytes(stderr), interruption)
