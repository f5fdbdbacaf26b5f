"""The two lines above every tab."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from ..core.ingest.monitor import Snapshot
from ..core.session.setup import Setup
from ..view.header import top_line
from ..view.lines import Line, Span
from .tones import palette


class Header(Widget):
    """Textual's Tabs would do for the second line, but mounting its ten widgets delays the first row."""

    ALLOW_SELECT = False

    def __init__(self, setup: Setup, badge: str, read_only: bool, tab_keys: Sequence[str]) -> None:
        super().__init__()
        self.auto_links = False
        self._setup, self._badge, self._read_only = setup, badge, read_only
        self._tab_keys = tab_keys
        self._snapshot = Snapshot()
        self._tabs: Sequence[Span] = ()
        self._current = 0
        self._top: Line = ()

    def update(self, snapshot: Snapshot, tabs: Sequence[Span], current: int) -> None:
        self._snapshot = snapshot
        if (self._top_line(), tabs, current) != (self._top, self._tabs, self._current):
            self._tabs, self._current = tabs, current
            self.refresh()

    def _top_line(self) -> Line:
        return top_line(self._snapshot, self._setup, self.size.width, self._badge, self._read_only)

    def render_line(self, y: int) -> Strip:
        colours, base, width = palette(self.app), self.rich_style, self.size.width
        if y == 0:
            self._top = self._top_line()
            return colours.strip(self._top, width, base)
        segments = []
        spare = width - sum(
            len(key) + len(label) + 3 for key, (label, _) in zip(self._tab_keys, self._tabs, strict=False)
        )
        gap, pad = " " * (spare >= len(self._tabs)), " " * (spare >= 0)  # they go when the counts need their room
        for index, (label, tone) in enumerate(self._tabs):
            style = base + colours.styles[tone] + Style(meta={"@click": f"screen.tab({index})"})
            if index == self._current:
                style = base + colours.styles["busy"] + Style(reverse=True, bold=True)
            segments += [Segment(gap, base), Segment(f" {self._tab_keys[index]} {label}{pad}", style)]
        return Strip(segments).adjust_cell_length(width, base)
