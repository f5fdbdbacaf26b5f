"""Lets the cursor move smoothly while runs keep changing, by redrawing them less often meanwhile."""

import time
from collections.abc import Callable

from textual.message_pump import MessagePump

_STILL_MOVING = 0.25  # seconds after a move, in which another is likely
_LONGEST_WAIT = 2.0  # seconds between redraws, however long the moving goes on


class Pacer:
    def __init__(
        self, owner: MessagePump, redraw: Callable[[], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._owner, self._redraw, self._clock = owner, redraw, clock
        self._moved_at = self._drawn_at = float("-inf")
        self._is_waiting = False

    def note_move(self) -> None:
        self._moved_at = self._clock()

    def ask(self) -> None:
        """Redraws now, or else once for all who ask while the cursor is moving."""
        if not self._is_waiting:
            self._redraw_when_due()

    def _redraw_when_due(self) -> None:
        now = self._clock()
        wait = min(self._moved_at + _STILL_MOVING, self._drawn_at + _LONGEST_WAIT) - now
        self._is_waiting = wait > 0
        if self._is_waiting:
            self._owner.set_timer(wait, self._redraw_when_due)
        else:
            self._drawn_at = now
            self._redraw()
