"""Lends the terminal to the shell, an editor or a prompt, and always takes it back."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from textual.app import App

from ...core.system.process import handling_signals


@contextmanager
def handed_over(app: App) -> Iterator[None]:
    """As `App.suspend`, which after an exception would leave the dashboard frozen. Raises SuspendNotSupported."""
    suspension = ExitStack()
    suspension.enter_context(app.suspend())
    try:
        yield
    finally:
        suspension.close()  # which tells Textual of no exception


def print_and_wait(app: App, text: str) -> None:
    """Prints on the shell's screen, and returns on Enter, Ctrl+D or Ctrl+C. Raises SuspendNotSupported."""
    as_at_any_prompt = handling_signals({"SIGINT": signal.default_int_handler, "SIGTSTP": signal.SIG_DFL})
    with handed_over(app), suppress(KeyboardInterrupt), as_at_any_prompt:
        print(f"\n{text}\n\nPress Enter to return to runhud. ", end="", flush=True)
        sys.stdin.buffer.readline()
