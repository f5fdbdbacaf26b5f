"""Textual skips a tick that is already late, even if it is the timer's only one.

Such a timer never fires. If its delay is negative, as that of a toast which expired while it was being made, the
skipping never ends, and the dashboard freezes.
"""

from textual.timer import Timer

_start = Timer._start


def _start_with_no_skipping_of_an_only_tick(self: Timer) -> None:
    if self._repeat == 0:
        self._skip = False
    _start(self)


def fire_late_timers() -> None:
    Timer._start = _start_with_no_skipping_of_an_only_tick
