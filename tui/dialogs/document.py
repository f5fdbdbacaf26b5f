"""A run's document, as JSON."""

from ...core.ingest.loading import Loaded
from ...core.session.live import Session
from ...core.text import short_path
from ...view.highlight import highlighted
from ...view.sheets import json_text
from ..editor import Original
from ..pager import Pager
from .paged import PagedDialog


class DocumentDialog(PagedDialog):
    def __init__(self, session: Session, loaded: Loaded) -> None:
        text, title = json_text(loaded), short_path(loaded.source.path)
        original = Original.of("document.json", text)
        super().__init__(Pager(session), title, lambda canvas: highlighted(text, "json", canvas.width), original)
