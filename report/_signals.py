"""Lets runs say that they were cancelled when SIGTERM or a hang-up ends the process. It ends just as it would have."""

import contextlib
import os
import signal
from collections.abc import Callable

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_last_words: list[Callable[[str], None]] = []


def _end(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)
    try:
        for say in _last_words.copy():
            say(signal.Signals(number).name)
    finally:
        os.kill(os.getpid(), number)


def _swap_handlers(old: object, new: Callable[[int, object], None] | signal.Handlers) -> None:
    """A handler of the program's own is left alone."""
    with contextlib.suppress(ValueError):  # only the main thread may
        for number in _ENDING:
            if signal.getsignal(number) == old:
                signal.signal(number, new)


def call_before_dying(say: Callable[[str], None]) -> None:
    """`say` will be given the signal's name."""
    _last_words.append(say)
    _swap_handlers(signal.SIG_DFL, _end)


def forget(say: Callable[[str], None]) -> None:
    with contextlib.suppress(ValueError):
        _last_words.remove(say)
    if not _last_words:
        _swap_handlers(_end, signal.SIG_DFL)


def _forget_all() -> None:
    _last_words.clear()
    _swap_handlers(_end, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
