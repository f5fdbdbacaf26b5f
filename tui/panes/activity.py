"""The Activity pane, with the selected run's latest events."""

from functools import partial

from ...core.domain.summary import Summary
from ...core.session.event_window import EventReader, Window
from ...core.session.inspection import Inspection
from ...core.store.store import Store
from ...view.logs.events import latest_event_rows
from ..jobs import Job
from ..widgets.kit import WidgetKit
from ..widgets.rows import Rows

_LATEST = 20  # events
_SETTLED = 0.12  # seconds for which a run is selected before they are read, so that moving past it costs nothing
_QUIET_TICKS = 3  # that pass after a look which found nothing new, since looking is much of an idle dashboard's work


class ActivityPane(Rows):
    def __init__(self, kit: WidgetKit, store: Store) -> None:
        super().__init__(kit, "Activity", id="activity")
        self._store = store
        self._job = Job(self, holds_keys=False)
        self._followed: Summary | None = None
        self._reader: EventReader | None = None
        self._window = Window()
        self._ticks_to_skip = 0
        # These two stay as they were until the next run's events are read, or the other panes would jump at each move.
        self.wanted_rows = 0
        self.from_history = False

    @property
    def is_read(self) -> bool:
        return self._reader is None or bool(self._window.pages)

    def follow(self, inspection: Inspection | None) -> None:
        before, self._followed = self._followed, inspection.summary if inspection else None
        if inspection and self._reader and before and before.key == inspection.summary.key:
            if inspection.summary is not before:
                self._ticks_to_skip = 0
            self._reader.offer(inspection)
            return
        if self._reader:
            self._reader.close()
        self._reader = EventReader(self._store, inspection) if inspection else None
        self._window = Window()
        self._job.cancel()
        self.show(lambda _: (), anew=True)
        if self._reader:
            self.set_timer(_SETTLED, partial(self._read, self._reader))
        else:
            self.wanted_rows = 0

    def _read(self, reader: EventReader) -> None:
        if reader is self._reader:
            self._job.ask(reader, partial(reader.latest, self._window, _LATEST), partial(self._arrive, reader))

    def look_for_more(self) -> None:
        if self._ticks_to_skip:
            self._ticks_to_skip -= 1
        elif self._reader and self._window.pages and self.screen.is_active and not self._job.busy:
            self._read(self._reader)

    def _arrive(self, reader: EventReader, window: Window) -> None:
        before, self._window = self._window, window
        events = window.events[-_LATEST:]
        has_news = (events, window.troubles) != (before.events[-_LATEST:], before.troubles)
        self._ticks_to_skip = 0 if has_news else _QUIET_TICKS
        if has_news:
            scrolled_up = self.has_focus and self.scroll_offset.y < self.max_scroll_y
            self.show(partial(latest_event_rows, events, window.troubles))
            if not scrolled_up:
                self._scroll(len(self.rows))
        if (len(self.rows), reader.from_history) != (self.wanted_rows, self.from_history):
            self.wanted_rows, self.from_history = len(self.rows), reader.from_history
            self.post_message(self.Rebuilt())

    def on_resize(self) -> None:
        self.call_after_refresh(self.action_end, 1)
