"""The few things that every pane and dialog needs. A widget that needs more takes that by name."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.domain.attention import Attention, condition_of
from ...core.domain.decisions import GateState
from ...core.domain.summary import Summary
from ...core.keys.key_map import KeyMap
from ...core.store.snapshot import Snapshot
from ...core.times import Clock
from ...view.text.lines import Canvas
from ..keys.keyboard import Keyboard


@dataclass(frozen=True)
class WidgetKit:
    clock: Clock
    stale_after: float  # seconds
    snapshot: Callable[[], Snapshot]  # the latest, whatever the project and the filter
    key_map: KeyMap
    keyboard: Keyboard

    def canvas(self, width: int, now: float, short: bool) -> Canvas:
        return Canvas(
            width,
            now,
            self.stale_after,
            self._state_of,
            short,
            key_of=self.key_map.key_of,
            dismissed=self.snapshot().board.dismissed,
            read_only=self.key_map.read_only,
            usual_of=lambda summary: self.snapshot().usual(summary),
            pace_of=lambda key: self.snapshot().paces.get(key),
            hosts=self.snapshot().health.hosts,
            matches=self.snapshot().matches,
        )

    def _state_of(self, summary: Summary, gate_id: str | None) -> GateState:
        return self.snapshot().state_of(summary, gate_id)

    def attention_of(self, summary: Summary) -> Attention | None:
        now = summary.own_time(self.clock())
        return condition_of(summary, now, self.stale_after, self.snapshot().attention_rules).attention
