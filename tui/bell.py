"""Tells the user of runs that newly need attention: one toast and one bell for a whole burst."""

import time
from collections.abc import Sequence

from textual.widget import Widget

from ..core.ingest.monitor import Monitor
from ..core.session.notices import News
from .bindings import key_map_of
from .jobs import tell

_GATHER, _QUIET = 0.3, 5.0  # seconds before a toast, and between two


class Bell:
    def __init__(self, owner: Widget, monitor: Monitor) -> None:
        self._owner, self._monitor = owner, monitor
        self._news: list[News] = []
        self._rung_at = float("-inf")

    def hear(self, news: Sequence[News]) -> None:
        if not self._news:
            self._owner.set_timer(max(self._rung_at + _QUIET - time.monotonic(), _GATHER), self._ring)
        self._news += news

    def _ring(self) -> None:
        urgent = {summary.key for summary, _ in self._monitor.snapshot.board.urgent}
        news, self._news = [item for item in self._news if item.lasting or item.summary.key in urgent], []
        if not news:
            return
        self._rung_at = time.monotonic()
        lines = [f"{item.summary.title[:60]}: {item.what[:100]}" for item in news[:3]]
        lines = [line.replace("\n", " ") for line in lines] + [f"and {len(news) - 3:,} more"] * (len(news) > 3)
        tell(self._owner, "\n".join(lines), f"Needs you ({key_map_of(self._owner).key_of('next_urgent')} jumps there)")
        self._owner.app.bell()
