"""Runs other programs: never through a shell, and as a rule with no input, a timeout and an output limit."""

import atexit
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import IO, Any, NamedTuple

from ...masking import mask
from ..text import cut, decode
from .files import SIZE_LIMIT

_LONGEST_WAIT = 86400

# Each child leads a session of its own, whose id is the child's process id.
_running: set[int] = set()
_left_behind: set[int] = set()  # sessions whose leader has exited, while something that it started goes on
_lock = threading.RLock()  # held while a child starts, so that `end_children` cannot miss it
_exiting = threading.Event()
_spared = ContextVar("spared", default=False)


class StartError(Exception):
    """The program did not start, so it did nothing. The message says what to do."""


class Finished(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    interruption: str | None  # why it did not end by itself

    @property
    def words(self) -> str:
        """What it said, with secrets masked: a program that fails often repeats its arguments."""
        said = decode(self.stderr).strip() or decode(self.stdout).strip()
        return cut(mask(said[:20_000]).replace("\0", "\ufffd"), 2_000)

    @property
    def failure(self) -> str:
        """Why it failed, in its own words if it had any."""
        return ": ".join(filter(None, (self.interruption or f"exit {self.code}", self.words)))


def _groups_in(sessions: Collection[int]) -> set[int]:
    """The process groups in these sessions. Programs such as `timeout` start a group of their own."""
    groups = set()
    for name in os.listdir("/proc") if sessions and os.path.isdir("/proc") else ():
        with suppress(ValueError, OSError):
            if os.getsid(int(name)) in sessions:
                groups.add(os.getpgid(int(name)))
    return groups


def _end(sessions: Collection[int]) -> None:
    for group in {*sessions, *_groups_in(sessions)}:
        with suppress(OSError):
            if os.name == "posix":
                os.killpg(group, signal.SIGKILL)
            else:
                os.kill(group, signal.SIGTERM)


def _exists(target: int) -> bool:
    """Whether there is such a process or, for a negative number, such a group."""
    try:
        os.kill(target, 0)
    except OSError:
        return False
    return True


def _forget_empty_sessions() -> None:
    """Drops the sessions that have no process left, since the system may give their ids to strangers."""
    _left_behind.intersection_update(
        [session for session in _left_behind if not _exists(session) and (_exists(-session) or _groups_in([session]))]
    )


def end_children() -> None:
    """Kills the programs that are running, unless they are `spared`, and whatever feeds have left behind."""
    with _lock:
        _forget_empty_sessions()
        _end(_running | _left_behind)
        _left_behind.clear()


@atexit.register
def end_children_for_good() -> None:
    """Calls `end_children`, and keeps any thread that is still running from starting another program."""
    _exiting.set()
    end_children()


@contextmanager
def spared() -> Iterator[None]:
    """Programs that this thread runs inside the block are ended by their timeout alone, not by `end_children`."""
    token = _spared.set(True)
    try:
        yield
    finally:
        _spared.reset(token)


def _collect(pipe: IO[bytes] | None, into: bytearray, limit: int, overflow: Callable[[], None]) -> threading.Thread:
    """Starts a thread that reads a pipe to its end. It keeps a little over `limit` bytes, then calls `overflow`."""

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


def _start(
    argv: Sequence[str], cwd: str, stdin: int = subprocess.DEVNULL, variables: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    if _exiting.is_set():
        raise StartError("runhud is exiting")
    if not os.path.isdir(cwd):
        raise StartError(f"the folder {cwd} does not exist: create it, or set `cwd` in the config")
    try:
        # Its own session keeps it off our terminal, and lets a timeout end its children too.
        return subprocess.Popen(
            [os.path.expanduser(argv[0]), *argv[1:]],
            cwd=cwd,
            env={**os.environ, **variables} if variables else None,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise StartError(f"{argv[0]} was not found: install it, or give its full path in the config") from error
    except (OSError, ValueError) as error:
        raise StartError(f"{argv[0]} could not be started: {getattr(error, 'strerror', error)}") from error


def run(
    argv: Sequence[str], cwd: str, timeout: float, limit: int = SIZE_LIMIT, *, may_leave_daemons: bool = True
) -> Finished:
    """Blocks until the program exits. Raises StartError if it did not start.

    Unless it `may_leave_daemons`, what it leaves running in the background is ended when runhud ends.
    """
    with _lock:
        child = _start(argv, cwd)
        if not _spared.get():
            _running.add(child.pid)
    stdout, stderr, interruption = bytearray(), bytearray(), None
    readers = [
        _collect(child.stdout, stdout, limit, lambda: _end([child.pid])),
        _collect(child.stderr, stderr, 1 << 16, lambda: None),
    ]
    try:
        child.wait(min(timeout, _LONGEST_WAIT))
    except subprocess.TimeoutExpired:
        interruption = f"timed out after {timeout:g} s"
    finally:
        if child.returncode is None:
            _end([child.pid])
        code = child.wait()
        with _lock:
            _running.discard(child.pid)
            if not may_leave_daemons and os.name == "posix":
                _left_behind.add(child.pid)
                _forget_empty_sessions()
    for reader in readers:
        reader.join(0.5)  # a daemon that it started may hold the pipe open for ever
    if len(stdout) > limit:
        interruption, stdout = f"it printed more than the limit of {limit:,} bytes", bytearray()
    elif code < 0:
        interruption = interruption or f"killed by signal {-code}"
    return Finished(code, bytes(stdout), bytes(stderr), interruption)


class Peer:
    """A program that runhud talks with, through its input and output. It has no terminal, so it cannot prompt."""

    def __init__(self, argv: Sequence[str]) -> None:
        """Raises StartError. `end_children` leaves it alone: it is meant to end when its input does."""
        self._child = child = _start(argv, os.path.expanduser("~"), subprocess.PIPE, {"SSH_ASKPASS_REQUIRE": "never"})
        assert child.stdin and child.stdout
        self.stdin, self.stdout = child.stdin, child.stdout
        self._stderr = bytearray()
        self._reader = _collect(child.stderr, self._stderr, 1 << 16, lambda: None)

    def end(self, patience: float, *, may_finish: bool) -> Finished:
        """Waits so many seconds for it to end by itself. Then it is killed, or only asked to end if it `may_finish`."""
        child = self._child
        with suppress(subprocess.TimeoutExpired):
            child.wait(patience)
        if child.returncode is None and may_finish and os.name == "posix":
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGTERM)
                os.killpg(child.pid, signal.SIGCONT)
            threading.Thread(target=child.wait, name="runhud-output", daemon=True).start()
        elif child.returncode is None:
            _end([child.pid])
            child.wait()
        self._reader.join(0.2)  # SSH's shared connection may hold the pipe open
        return Finished(child.returncode or 0, b"", bytes(self._stderr[-2_000:]), None)


def offer_input(argv: Sequence[str], content: bytes, variables: Mapping[str, str], timeout: float) -> None:
    """Runs a program that only reads, with these added to its environment. Its failure is of no consequence."""
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(argv, input=content, env={**os.environ, **variables}, capture_output=True, timeout=timeout)


@contextmanager
def handling_signals(handlers: Mapping[str, Any]) -> Iterator[None]:
    """Sets signals' handlers, by the signals' names, for the length of a block."""
    known = {getattr(signal, name): handler for name, handler in handlers.items() if hasattr(signal, name)}
    earlier = {number: signal.signal(number, handler) for number, handler in known.items()}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def run_on_the_terminal(argv: Sequence[str], cwd: str) -> int:
    """Waits for a program that the user works in, such as an editor, and returns its exit code. Raises OSError.

    Ctrl+C and Ctrl+Z are meant for it. A signal that ends runhud ends it first. Only the main thread may call this.
    """
    endings: list[int] = []

    def end(number: int, _: object) -> None:
        endings.append(number)
        child.terminate()

    with handling_signals({"SIGINT": lambda *_: None, "SIGQUIT": lambda *_: None, "SIGTSTP": signal.SIG_DFL}):
        child = subprocess.Popen(argv, cwd=cwd, stdout=2)  # the dashboard's terminal, even if stdout is a pipe
        with handling_signals({"SIGTERM": end, "SIGHUP": end}):
            while child.returncode is None and not endings:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.25)
    if endings:
        signal.raise_signal(endings[0])
    return child.returncode or 0
