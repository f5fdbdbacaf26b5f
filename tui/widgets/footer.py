"""The bottom line, which lists the keys that work where the focus is."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from ...core.keys.key_map import KeyMap
from ...core.keys.key_names import show_key
from ...core.keys.table import ACTIONS
from ..keys.bindings import actions_around, textual_name
from .tones import palette

_FIRST = {action.id for action in ACTIONS.values() if action.changes}
# These actions are left out, in this order, while there are too many or the line is too short. The help lists them all.
_LEAST_NEEDED = (
    "view_json", "next_urgent", "project", "baseline", "replay_older", "copy", "edit", "filter",
    "activity", "inspect", "hand_back", "actions",
)  # fmt: skip
_MOST = 10
_ON_THE_RIGHT = ("help", "quit")


class _Entry(NamedTuple):
    action_id: str
    key: str  # as it is shown
    word: str
    on_click: str  # a Textual action


def _length(entries: list[_Entry]) -> int:
    return sum(len(entry.key) + len(entry.word) + 3 for entry in entries)


class Footer(Widget):
    """Textual's own footer remounts every key when one changes, which takes 50 ms and keeps the old ones in memory."""

    ALLOW_SELECT = False

    def __init__(self, key_map: KeyMap) -> None:
        super().__init__()
        self._key_map = key_map
        self.auto_links = False
        self._entries: list[_Entry] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)
        self._update(self.screen)

    def _update(self, screen: Screen) -> None:
        offered = {
            active.binding.id: active.binding
            for active in screen.active_bindings.values()
            if active.enabled and active.binding.id not in getattr(active.node, "unlisted_actions", ())
        }
        in_order = dict.fromkeys(actions_around(screen.focused or screen))  # a keymap reorders Textual's bindings
        bindings = [offered[action_id] for action_id in in_order if action_id in offered]
        entries = [entry for binding in bindings if (entry := self._entry(binding, screen.focused))]
        entries.sort(key=lambda entry: (entry.action_id not in _FIRST, entry.action_id in _ON_THE_RIGHT))
        if entries != self._entries:
            self._entries = entries
            self.refresh()

    def _entry(self, binding: Binding, focused: Widget | None) -> _Entry | None:
        """None for an action that is not listed, or that has no key here."""
        action_id, word = binding.id, binding.description
        if not (action_id and word):
            return None
        keys = self._key_map.working_keys(action_id)
        if isinstance(focused, Input):
            keys = [key for key in keys if len(key) > 1 and key != "space"]  # the others are typed
            word = "leave the box" if action_id == "cancel" else word
        if not keys:
            return None
        key, name = keys[0], textual_name(keys[0])
        is_chord = key.isupper() or key.startswith("ctrl+")
        shown = show_key(key) if is_chord else self.app.get_key_display(binding.with_key(name))
        # Only the button confirms by a click. Here, the second half of a double click on "approve" would land.
        on_click = "screen.confirm_hint" if action_id == "confirm" else f"app.simulate_key({name!r})"
        return _Entry(action_id, shown, word, on_click)

    def render_line(self, y: int) -> Strip:
        base, width, tones = self.rich_style, self.size.width, palette(self.app).styles
        entries, segments = self._entries, [Segment(" ", base)]
        for spare in _LEAST_NEEDED:
            if len(entries) > _MOST or _length(entries) > width + 1:
                entries = [entry for entry in entries if entry.action_id != spare]
        gap = " " * (width - _length(entries))
        for entry in entries:
            if entry.action_id in _ON_THE_RIGHT:
                segments.append(Segment(gap, base))
                gap = ""
            style = base + Style(meta={"@click": entry.on_click})
            segments.append(Segment(entry.key, style + tones["key"]))
            segments.append(Segment(f" {entry.word}  ", style + tones["dim"]))
        return Strip(segments).adjust_cell_length(width, base)
