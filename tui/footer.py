"""The keys that work here."""

from rich.segment import Segment
from rich.style import Style
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from .tones import palette

_LEAST_NEEDED = "vnc[/"  # left out in this order when the line is too short


class Footer(Widget):
    """Textual's own remounts every key when one changes, which takes 50 ms and keeps the old ones in memory."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._keys: list[tuple[str, str, str]] = []  # its name, how it is written, and what it does

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)
        self._update(self.screen)

    def _update(self, screen: Screen) -> None:
        offered = (active.binding for active in screen.active_bindings.values() if active.enabled)
        keys = [(key.key, self.app.get_key_display(key), key.description) for key in offered if key.show]
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def render_line(self, y: int) -> Strip:
        base, width = self.rich_style, self.size.width
        keys, segments = self._keys, [Segment(" ", base)]
        for spare in _LEAST_NEEDED:
            if sum(len(shown) + len(action) + 3 for _, shown, action in keys) > width + 1:
                keys = [key for key in keys if key[1] != spare]
        for name, shown, action in keys:
            style = base + Style(meta={"@click": f"app.simulate_key({name!r})"})
            segments.append(Segment(shown, style + palette(self.app).styles["warn"] + Style(bold=True)))
            segments.append(Segment(f" {action}  ", style))
        return Strip(segments).adjust_cell_length(width, base)
