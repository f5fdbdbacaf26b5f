"""Ends the dashboard when its terminal has gone or stalled.

Textual's loop blocks on a terminal that takes no output, and so does its shutdown. So this runs in a thread.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from textual.app import App

from .handing_over import mode_restorer
from .modes import is_in_background

_LOOK_EVERY = 0.5
_GRACE = 3  # seconds for the app to quit by itself
# Turns off key reports, mouse reports, focus reports and bracketed paste; restores wrapping, the screen and the cursor.
_RESET = b"\x1b[<u\x1b[?1000;1003;1006;1015;1004;2004;2048l\x1b[?7h\x1b[?1049l\x1b[?25h"


class Watchdog:
    def __init__(self, app: App, leave: Callable[[bool], NoReturn]) -> None:
        """`leave` must end the process without the app's help. It is told whether the app had crashed."""
        self._app, self._leave = app, leave
        self._restore_modes = mode_restorer()
        self._asked = False
        self._returned = threading.Event()

    def ask_to_quit(self) -> None:
        """Safe in a signal handler."""
        self._asked = True

    def run_app(self) -> None:
        """Returns once the app has ended by itself. Otherwise `leave` is called, and it never returns."""
        thread = threading.Thread(target=self._watch, name="runhud-watchdog", daemon=True)
        thread.start()
        try:
            self._app.run()
        finally:
            self._returned.set()
            thread.join()

    def _watch(self) -> None:
        deadline, crashed = None, False
        while True:
            returned = self._returned.wait(_LOOK_EVERY)
            # SIGHUP goes only to a session's leader and its foreground, so it may never come.
            if not os.isatty(2):
                self._leave(crashed)  # a failure since the last look is the hang-up's doing
            if returned:
                return
            crashed = bool(self._app.return_code)
            if self._asked and deadline is None:
                deadline = time.monotonic() + _GRACE
                self._app.call_later(self._app.exit)
            elif deadline and time.monotonic() > deadline:
                restoring = threading.Thread(target=self._restore_terminal, name="runhud-restore", daemon=True)
                restoring.start()
                restoring.join(0.5)  # it blocks on a terminal that takes no output
                self._leave(crashed)

    def _restore_terminal(self) -> None:
        if os.name == "posix" and not is_in_background():  # or else suspending has restored it, and it is the shell's
            self._restore_modes()
            with suppress(OSError):
                os.write(2, _RESET)
