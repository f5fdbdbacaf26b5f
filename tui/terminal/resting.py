"""Textual wakes ten times a second to look for a lone Esc and for its own end, which is a fifth of the idle CPU."""

import time
from selectors import SelectorKey, SelectSelector

_ALERT_FOR = 5  # seconds after any input, in which that may yet prove a lone Esc, or end the app
_REST = 0.5  # seconds


class RestingSelector(SelectSelector):
    """Waits longer at a time while nobody types. Input still ends the wait at once."""

    def __init__(self) -> None:
        super().__init__()
        self._heard_at = time.monotonic()

    def select(self, timeout: float | None = None) -> list[tuple[SelectorKey, int]]:
        is_alert = time.monotonic() - self._heard_at < _ALERT_FOR or not self.get_map()
        if ready := super().select(timeout if is_alert else _REST):
            self._heard_at = time.monotonic()
        return ready
