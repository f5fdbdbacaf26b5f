"""The terminal around the app: its title, the bytes that it sends, and handing it back to the shell."""

import codecs
import os
import select
import selectors
import signal
import sys
import time
import unicodedata
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import lru_cache, partial
from types import SimpleNamespace

from rich import cells, segment
from textual.app import App, SuspendNotSupported

from ...core.system.process import handling_signals
from ...core.text import visible
from ..keys.pasting import WholePasteParser
from .handing_over import handed_over
from .resting import RestingSelector
from .strips import free_old_lines_at_once
from .timers import fire_late_timers

_SAVE_TITLE, _SET_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b]2;{}\x1b\\", "\x1b[23;2t"


def _mend_input() -> None:
    """Textual has no setting for how input is awaited, decoded or parsed. A Latin-1 `é` would end the app."""
    if os.name == "posix":
        from textual.drivers import linux_driver

        lenient = partial(codecs.getincrementaldecoder("utf-8"), errors="replace")
        linux_driver.getincrementaldecoder = lambda _: lenient  # pyright: ignore[reportPrivateImportUsage]
        resting = SimpleNamespace(SelectSelector=RestingSelector, EVENT_READ=selectors.EVENT_READ)
        linux_driver.selectors = resting  # pyright: ignore[reportPrivateImportUsage]
        linux_driver.XTermParser = WholePasteParser  # pyright: ignore[reportPrivateImportUsage]


_rich_cell_size = cells.get_character_cell_size


@lru_cache(4096)
def _cell_size(character: str, unicode_version: str = "auto") -> int:
    """Rich gives no room to a spacing mark, such as a vowel sign in Hindi. tmux and the C library give it a cell."""
    return 1 if unicodedata.category(character) == "Mc" else _rich_cell_size(character, unicode_version)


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
        _mend_input()
        free_old_lines_at_once()
        fire_late_timers()
        cells.get_character_cell_size = segment.get_character_cell_size = _cell_size  # pyright: ignore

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
