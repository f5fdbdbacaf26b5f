"""Lends the terminal to the shell, an editor or a prompt, and always takes it back as it was."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from textual.app import App

from ...core.system.process import handling_signals


def mode_restorer() -> Callable[[], None]:
    """Returns a function that gives the terminal back the modes that it has now."""
    if os.name != "posix" or not os.isatty(0):
        return lambda: None
    import termios

    modes = termios.tcgetattr(0)

    def restore() -> None:
        with suppress(termios.error, OSError):  # the terminal has gone
            termios.tcsetattr(0, termios.TCSANOW, modes)
            os.set_blocking(0, True)

    return restore


@contextmanager
def handed_over(app: App) -> Iterator[None]:
    """As `App.suspend`, which after an exception would leave the dashboard frozen. Raises SuspendNotSupported.

    Ctrl+Z is ignored, unless the block has a use for it: Textual would hand over a second time, and wait for ever.
    """
    with handling_signals({"SIGTSTP": signal.SIG_IGN}):
        suspension = ExitStack()
        suspension.enter_context(app.suspend())
        try:
            # A killed editor leaves its modes behind. Textual would adopt them, and a non-blocking one freezes it.
            suspension.callback(mode_restorer())
            yield
        finally:
            suspension.close()  # which tells Textual of no exception


def print_and_wait(app: App, text: str) -> None:
    """Prints on the shell's screen, and returns on Enter, Ctrl+D or Ctrl+C. Raises SuspendNotSupported."""
    interrupt = signal.default_int_handler
    as_at_any_prompt = handling_signals({"SIGINT": interrupt, "SIGQUIT": interrupt, "SIGTSTP": signal.SIG_DFL})
    with handed_over(app), suppress(KeyboardInterrupt), as_at_any_prompt:
        print(f"\n{text}\n\nPress Enter to return to runhud. ", end="", flush=True)
        sys.stdin.buffer.readline()
