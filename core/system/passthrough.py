"""Runs a command as if runhud were not there, while a copy of its output is taken.

The command stays in our process group, so the terminal treats it as it would have: its input, Ctrl+C and Ctrl+Z.
"""

import errno
import os
import select
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

_PIECE = 1 << 20  # bytes; no pipe holds more
_LONGEST_LINE = 1 << 16  # bytes; the copy of a longer one is cut into several
_LINGER = 1.0  # seconds for which output is still passed on from what the command left running
_GRACE = 5.0  # seconds between SIGTERM and SIGKILL
_SHELL = "/bin/sh"
_ENDING = ("SIGINT", "SIGTERM", "SIGHUP")
_PASSED_ON = (*_ENDING, "SIGQUIT", "SIGUSR1", "SIGUSR2")


def _awaited_signals() -> set[int]:
    return {signal.SIGCHLD, *(getattr(signal, name) for name in _PASSED_ON)}


@contextmanager
def signals_held() -> Iterator[None]:
    """Keeps signals for `Child.wait`. Enter it before starting any thread, which could otherwise receive them."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, _awaited_signals())
    signal.signal(signal.SIGCHLD, lambda *_: None)  # if it is ignored, there is no exit code to wait for
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _next_signal() -> tuple[int, bool]:
    """Waits for a signal. Also returns whether the terminal sent it, in which case the command has it already."""
    typed = (signal.SIGINT, signal.SIGQUIT)
    if sys.platform == "darwin":  # it does not say who sent one
        return (number := signal.sigwait(_awaited_signals())), number in typed and os.isatty(0)
    received = signal.sigwaitinfo(_awaited_signals())
    return received.si_signo, received.si_signo in typed and received.si_code > 0  # above 0 is the kernel


def _write_all(descriptor: int, data: bytes) -> None:
    """Raises OSError."""
    left = memoryview(data)
    while left:
        try:
            left = left[os.write(descriptor, left) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


def _spawn(argv: Sequence[str], environment: Mapping[str, str], outputs: Mapping[int, int]) -> int:
    """Returns the process's id. `outputs` has the descriptor to put in the place of each standard one."""
    try:
        return os.posix_spawnp(
            argv[0],
            list(argv),
            environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, inlet, descriptor) for descriptor, inlet in outputs.items()],
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these
        )
    except OSError as error:
        if error.errno != errno.ENOEXEC or argv[0] == _SHELL:
            raise
    # A file with no #! line is a shell script, as it is to `env`.
    return _spawn([_SHELL, "--", shutil.which(argv[0]) or argv[0], *argv[1:]], environment, outputs)


class Child:
    def __init__(self, argv: Sequence[str], mark: Mapping[str, str], copy: Callable[[bytes], None]) -> None:
        """Starts the command, inside `signals_held`. Raises OSError if it cannot be started.

        `mark` is added to its environment, and must be unique to it. `copy` is given its output, in whole lines.
        """
        self._mark, self._copy = mark, copy
        self._exited_at: float | None = None
        self.interrupted = False  # by Ctrl+C, SIGTERM or a hang-up
        self.output_error: OSError | None = None  # why some of its output could not be passed on
        pipes = {descriptor: os.pipe() for descriptor in (1, 2)}
        try:
            inlets = {descriptor: inlet for descriptor, (_, inlet) in pipes.items()}
            self._pid = _spawn(argv, {**os.environ, **mark}, inlets)
        finally:
            for _, inlet in pipes.values():
                os.close(inlet)
        self._pumps = [
            threading.Thread(target=self._pump, args=(outlet, descriptor), name="runhud-output", daemon=True)
            for descriptor, (outlet, _) in pipes.items()
        ]
        for pump in self._pumps:
            pump.start()

    def _pump(self, pipe: int, descriptor: int) -> None:
        unfinished = b""
        try:
            for piece in self._pieces(pipe):
                lines, newline, unfinished = (unfinished + piece).rpartition(b"\n")
                if newline:
                    self._copy(lines + newline)
                if len(unfinished) >= _LONGEST_LINE:
                    self._copy(unfinished)
                    unfinished = b""
                _write_all(descriptor, piece)
        except OSError as error:  # closing our end then tells the command, as `| head` would have
            self.output_error = error
        os.close(pipe)
        if unfinished:
            self._copy(unfinished)

    def _pieces(self, pipe: int) -> Iterator[bytes]:
        is_last = False
        while not is_last:
            is_last = self._exited_at is not None and time.monotonic() > self._exited_at + _LINGER
            if select.select([pipe], [], [], 0 if is_last else _LINGER / 2)[0]:
                if not (piece := os.read(pipe, _PIECE)):
                    return
                yield piece

    def wait(self) -> int:
        """Passes signals on until the command exits. Returns its exit code, or minus the signal that killed it."""
        while True:
            number, from_terminal = _next_signal()
            if number != signal.SIGCHLD:
                self.interrupted |= signal.Signals(number).name in _ENDING
                if not from_terminal:
                    with suppress(OSError):
                        os.kill(self._pid, number)
            elif (ended := os.waitpid(self._pid, os.WNOHANG)) != (0, 0):
                self._exited_at = time.monotonic()
                return os.waitstatus_to_exitcode(ended[1])

    def finish_output(self) -> None:
        """Lets signals through again first, since whoever reads our output may have stalled."""
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _awaited_signals())
        for pump in self._pumps:
            pump.join()

    def terminate(self) -> None:
        """Ends the command and all that it started, by force if need be. It may be called from any thread."""
        import psutil  # it takes 30 ms

        def has_the_mark(process: psutil.Process) -> bool:
            """An orphan is no longer our descendant. It is known by its session, and the environment it inherited."""
            with suppress(psutil.Error, OSError):
                return os.getsid(process.pid) == os.getsid(0) and self._mark.items() <= process.environ().items()
            return False

        def family() -> set[psutil.Process]:
            return {*psutil.Process().children(recursive=True), *filter(has_the_mark, psutil.process_iter())}

        def is_alive(process: psutil.Process) -> bool:
            with suppress(psutil.Error):
                return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
            return False

        def send(number: int, processes: set[psutil.Process]) -> None:
            for process in sorted(processes, key=lambda one: one.pid != self._pid):  # or a script runs its next line
                with suppress(psutil.Error):
                    process.send_signal(number)

        send(signal.SIGTERM, told := family())
        deadline = time.monotonic() + _GRACE
        while any(map(is_alive, told)) and time.monotonic() < deadline:
            time.sleep(0.05)
        send(signal.SIGKILL, told | family())
