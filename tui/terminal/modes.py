"""The terminal around the app: its title, and handing it back to the shell."""

import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from textual.app import App, SuspendNotSupported

from ...core.system.process import handling_signals
from ...core.text import visible
from .handing_over import handed_over

_SAVE_TITLE, _SET_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b]2;{}\x1b\\", "\x1b[23;2t"


def input_is_unread() -> bool:
    """Whether the terminal holds input that Textual's thread has not read yet. Windows cannot be asked."""
    return os.name == "posix" and os.isatty(0) and bool(select.select([0], [], [], 0)[0])


def is_in_background() -> bool:
    """Whether the shell has given the terminal to another job."""
    try:
        return os.name == "posix" and os.tcgetpgrp(0) != os.getpgrp()
    except OSError:
        return False


def _stop_until_foreground() -> None:
    """Stops the whole job, as the terminal's own Ctrl+Z would, and returns once it has the terminal again.

    Textual's way stops this process alone, which hangs the shell if `make` or `uv run` started it. It also stops when
    there is no shell to resume it, whereas the system drops this signal then.
    """
    with handling_signals({"SIGTSTP": signal.SIG_DFL}):
        os.killpg(os.getpgrp(), signal.SIGTSTP)
        while is_in_background():  # after `bg`, or a `kill`, for which the watchdog must be left running
            time.sleep(0.1)


def _print_for_the_shell(message: str) -> None:
    print(f"runhud: {visible(message)}", file=sys.stderr, flush=True)


class Terminal:
    def __init__(self, app: App) -> None:
        self._app = app
        self._title: str | None = None
        self._needing_attention = 0

    def _write(self, sequence: str) -> None:
        if self._app._driver:  # Textual has no public way to set the title
            self._app._driver.write(sequence)

    def entitle(self, needing_attention: int) -> None:
        self._needing_attention = needing_attention
        title = f"({needing_attention}) runhud" if needing_attention else "runhud"
        if title != self._title:
            if self._title is None:
                self._write(_SAVE_TITLE)
            self._write(_SET_TITLE.format(title))
            self._title = title

    def restore(self) -> None:
        if self._title is not None:
            self._write(_SET_TITLE.format("") + _RESTORE_TITLE)
            self._title = None

    def suspend(self, meanwhile: Callable[[Callable[[str], None]], AbstractContextManager[None]]) -> None:
        """Returns when the user brings runhud back. It does nothing where there is no job control, as on Windows.

        `meanwhile` is entered once the shell's screen is back, and is given a function that prints there.
        """
        if os.name == "posix":
            self.restore()
            with suppress(SuspendNotSupported), handed_over(self._app), meanwhile(_print_for_the_shell):
                _stop_until_foreground()
            self.entitle(self._needing_attention)
