"""The terminal around the app: its title, its signals, and its going away."""

import asyncio
import os
import signal
from collections.abc import Callable

from textual.app import App


class Terminal:
    def __init__(self, app: App, on_hang_up: Callable[[], None]) -> None:
        self._app, self._on_hang_up = app, on_hang_up
        self._title: str | None = None

    def attach(self) -> None:
        if self._app.is_headless or os.name != "posix":
            return
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGHUP, self._hang_up)
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._app.exit)

    def check(self) -> None:
        """SIGHUP goes only to a session's leader and its foreground, so it may never come."""
        if not self._app.is_headless and not os.isatty(1):
            self._hang_up()

    def _hang_up(self) -> None:
        # Textual's shutdown writes to the terminal, and can wait for ever on one that is gone.
        try:
            self._on_hang_up()
        finally:
            os._exit(0)

    def _write(self, sequence: str) -> None:
        if self._app._driver:  # Textual has no public way to set the title
            self._app._driver.write(sequence)

    def entitle(self, needing_attention: int) -> None:
        title = f"({needing_attention}) runhud" if needing_attention else "runhud"
        if title != self._title:
            self._write("\x1b[22;2t" * (self._title is None) + f"\x1b]2;{title}\x1b\\")
            self._title = title

    def restore(self) -> None:
        if self._title is not None:
            self._write("\x1b]2;\x1b\\\x1b[23;2t")
