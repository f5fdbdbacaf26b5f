"""Lets work that must not be cut short finish, although the user has asked runhud to end."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from ..core.system.process import handling_signals
from .output.printing import warn


def tell(message: str) -> None:
    """Like `warn`, but a terminal that has stalled holds it up for a second at most."""
    writer = threading.Thread(target=warn, args=[message], name="runhud-shutdown", daemon=True)
    writer.start()
    writer.join(1)


def signals_diverted(to: Callable[[], object] = lambda: None) -> AbstractContextManager[None]:
    """Inside the block, Ctrl+C, SIGTERM and a hang-up call `to`, in the main thread, and interrupt nothing."""
    return handling_signals(dict.fromkeys(("SIGINT", "SIGTERM", "SIGHUP"), lambda *_: to()))
