"""The line on a terminal's stderr that shows that a slow command is at work. It is wiped before any other output.

A timer's signal draws it, so no work has to report to it. A thread would make it unsafe to fork the readers.
The terminal is shared with the rest of a pipeline or a script, so it is drawn after the cursor and leaves that there.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

if sys.platform != "win32":
    import termios  # now: an import in a signal's handler can crash the import that it interrupts

PATIENCE = 1.0  # seconds with no output before it appears
_EVERY = 0.2
_WIPE = "\x1b[K"
_BEGIN = "\x1b7\x1b[?7l  "  # saves the cursor, stops wrapping, and leaves room for the echo of ^C or ^Z
_END = "\x1b[?7h\x1b8"
_HAS_TIMER = hasattr(signal, "setitimer")  # without one, it is drawn only when it is given new words


def _is_in_foreground() -> bool:
    return os.name != "posix" or os.tcgetpgrp(2) == os.getpgrp()


def _is_taken() -> bool:
    """Whether another program, such as a pager or a password's prompt, is using the terminal. Raises OSError."""
    if sys.platform == "win32":
        return False
    try:
        return not termios.tcgetattr(2)[3] & termios.ECHO
    except termios.error as error:
        raise OSError from error


class StatusLine:
    def __init__(self) -> None:
        self._started: float | None = None
        self._due = 0.0
        self._words = "working"
        self._is_shown = False
        self._writers = 0  # of other output, which may be held up
        self._is_mid_line = False  # as at a prompt

    def start(self) -> None:
        """Does nothing unless stderr is a terminal. Call it in the main thread."""
        if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
            return
        self._started = time.monotonic()
        self._due = self._started + PATIENCE
        if _HAS_TIMER:
            signal.signal(signal.SIGALRM, lambda *_: self._draw())
            signal.setitimer(signal.ITIMER_REAL, PATIENCE, _EVERY)

    def stop(self) -> None:
        """For good: the command has ended, or from now on only waits."""
        if self._started is not None and _HAS_TIMER:
            signal.setitimer(signal.ITIMER_REAL, 0)
        self._started = None
        self._wipe()

    def say(self, words: str) -> None:
        """Says how far the work has come."""
        self._words = words
        if not _HAS_TIMER:
            self._draw()

    @contextmanager
    def doing(self, words: str) -> Iterator[None]:
        """Names a step. Inside it, `say` may be called."""
        self._words = words
        try:
            yield
        finally:
            self._words = "working"
            if not _HAS_TIMER:  # there, other output does not pass through `making_way`
                self._wipe()

    @contextmanager
    def making_way(self, ends_line: bool) -> Iterator[None]:
        """For other output. The line stays away for a while, and for as long as that output's last line is open."""
        self._writers += 1
        try:
            self._wipe()
            yield
        finally:
            self._is_mid_line, self._due = not ends_line, time.monotonic() + PATIENCE
            self._writers -= 1

    def _wipe(self) -> None:
        if self._is_shown:
            self._is_shown = False
            with suppress(OSError):
                os.write(2, _WIPE.encode())

    def _draw(self) -> None:
        now = time.monotonic()
        if self._started is None or now < self._due or self._writers or self._is_mid_line:
            return
        self._due = now + _EVERY / 2
        with suppress(OSError):  # the terminal has gone
            if not _is_in_foreground():
                self._is_shown = False  # the shell has gone on below it
            elif _is_taken():
                self._wipe()
            else:
                self._is_shown = True
                os.write(2, f"{_WIPE}{_BEGIN}runhud: {self._words} ({now - self._started:.0f} s){_END}".encode())


status_line = StatusLine()
