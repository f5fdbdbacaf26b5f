"""The bottom line, which lists the keys that work where the focus is."""

from dataclasses import replace

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from ..core.actions.table import ACTIONS
from .tones import palette

_FIRST = {action.id for action in ACTIONS.values() if action.changes}
# These actions are left out, in this order, while there are too many or the line is too short. The help lists them all.
_LEAST_NEEDED = ("view_json", "next_urgent", "project", "baseline", "replay_older", "copy", "edit", "filter")
_MOST = 10
_ON_THE_RIGHT = ("help", "quit")


def _length(keys: dict[Binding, str]) -> int:
    return sum(len(shown) + len(binding.description) + 3 for binding, shown in keys.items())


class Footer(Widget):
    """Textual's own footer remounts every key when one changes, which takes 50 ms and keeps the old ones in memory."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._keys: list[Binding] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)
        self._update(self.screen)

    def _update(self, screen: Screen) -> None:
        offered = (active.binding for active in screen.active_bindings.values() if active.enabled)
        keys = [binding for binding in offered if binding.show]
        if isinstance(screen.focused, Input):  # there, cancelling closes only the box
            keys = [replace(key, description="leave the box") if key.id == "cancel" else key for key in keys]
        keys.sort(key=lambda binding: (binding.id not in _FIRST, binding.id in _ON_THE_RIGHT))
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def render_line(self, y: int) -> Strip:
        base, width, tones = self.rich_style, self.size.width, palette(self.app).styles
        keys, segments = {binding: self.app.get_key_display(binding) for binding in self._keys}, [Segment(" ", base)]
        for spare in _LEAST_NEEDED:
            if len(keys) > _MOST or _length(keys) > width + 1:
                keys = {binding: shown for binding, shown in keys.items() if binding.id != spare}
        gap = " " * (width - _length(keys))
        for binding, shown in keys.items():
            if binding.id in _ON_THE_RIGHT:
                segments.append(Segment(gap, base))
                gap = ""
            style = base + Style(meta={"@click": f"app.simulate_key({binding.key!r})"})
            segments.append(Segment(shown, style + tones["key"]))
            segments.append(Segment(f" {binding.description}  ", style + tones["dim"]))
        return Strip(segments).adjust_cell_length(width, base)
