"""The line under the header on which the demo tells its story."""

from collections.abc import Callable
from typing import Protocol

from textual.strip import Strip
from textual.widget import Widget

from ...core.domain.run import RunKey
from ...core.domain.summary import Summary
from ...core.keys.key_map import KeyMap
from ...core.session.scope import Scope
from ...view.screen.on_screen import OnScreen
from ...view.text.lines import Line
from .tones import palette


class Guide(Protocol):
    first_run: RunKey  # which is selected at the start

    def caption(self, on_screen: OnScreen, key_of: Callable[[str], str], /) -> Line | None:
        """Returns what to say now, or None once the story is over."""


class Caption(Widget):
    """It selects the guide's first run once, and removes itself when the story is over."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Caption { height: 1; background: $background; }"

    def __init__(
        self,
        guide: Guide,
        scope: Scope,
        key_map: KeyMap,
        select: Callable[[Summary], None],
        on_screen: Callable[[], OnScreen],
    ) -> None:
        super().__init__()
        self._guide, self._scope, self._key_map = guide, scope, key_map
        self._select, self._on_screen = select, on_screen
        self._has_selected = False
        self._line: Line = ()

    def on_mount(self) -> None:
        self.set_interval(0.1, self._follow)

    def _follow(self) -> None:
        shown = self._scope.shown
        if not self._has_selected and shown.loaded and (summary := shown.runs.get(self._guide.first_run)):
            self._has_selected = True
            self._select(summary)
        line = self._guide.caption(self._on_screen(), self._key_map.key_of)
        if line is None:
            self.remove()
        elif line != self._line:
            self._line = line
            self.refresh()

    def render_line(self, y: int) -> Strip:
        return palette(self.app).strip(self._line, self.size.width, self.rich_style)
