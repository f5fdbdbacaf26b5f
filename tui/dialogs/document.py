"""A run's document, as JSON."""

from ...core.sources.base import Loaded
from ...view.runs.sheets import json_text
from ...view.text.highlight import json_rows
from ..terminal.editor import Original
from ..widgets.kit import WidgetKit
from ..widgets.pager import Pager
from .paged import PagedDialog


class DocumentDialog(PagedDialog):
    def __init__(self, kit: WidgetKit, loaded: Loaded) -> None:
        text, title = json_text(loaded), loaded.where
        original = Original.of("document.json", text)
        super().__init__(Pager(kit), title, lambda canvas: json_rows(text, canvas.width), original)
