"""Steps through a run's recorded versions, and shows a banner that says which one is on screen."""

from collections.abc import Callable

from textual.widgets import Static

from ...core.domain.summary import Summary
from ...core.session.inspection import Inspection
from ...core.session.replay import Frame, Replay
from ...core.store.history.database import DatabaseError
from ...core.store.store import Store
from ...core.system.files import UnreadableError
from ...core.text import age
from ...core.times import Clock, local
from ..jobs import Job
from ..toasts import tell
from ..widgets.tones import palette


class ReplayBanner(Static):
    def __init__(
        self, clock: Clock, store: Store, is_recording: bool, show: Callable[[Inspection | None], None]
    ) -> None:
        """`show` is given each version, and None on the return to live."""
        super().__init__()
        self._clock, self._store, self._is_recording, self._show = clock, store, is_recording, show
        self._job = Job(self)
        self._replay: Replay | None = None
        self._back = 0

    @property
    def active(self) -> bool:
        return self._replay is not None

    def step(self, live: Summary, back: int) -> None:
        """Goes so many versions back, or with a negative number forward. After the newest comes the live run."""
        self._back = max(self._back + back, 0)
        if not self._back:
            self.end()
            return
        replay = self._replay = self._replay or Replay(self._store, live)
        wanted = self._back

        def read() -> Frame | str:
            try:
                off = "" if self._is_recording else ", and --no-history is on"
                return replay.frame(wanted) or f"No version of this run is recorded{off}."
            except DatabaseError as error:
                return f"History cannot be read: {error}"
            except UnreadableError as error:
                return str(error)

        self._job.ask((replay, wanted), read, self._arrive)

    def _arrive(self, frame: Frame | str) -> None:
        if isinstance(frame, str):
            tell(self, frame)
            self.end()
            return
        self._back, at = frame.back, frame.inspection.recorded_at or 0
        now = frame.inspection.summary.own_time(self._clock())
        when = f"{local(at, '%b %d %H:%M:%S')}, {age(now - at)} ago"
        colours = palette(self.app)
        text = colours.text([(f"◀◀ REPLAY, not live · version {frame.number} of {frame.of} · {when}", "bold")])
        text.append("\n")
        text.append_text(colours.text([(" · ".join(frame.changes[:12]) or "only its spending changed", "")], 400))
        self.update(text)
        self.display = True
        self._show(frame.inspection)

    def end(self) -> None:
        if self.active:
            self._job.cancel()
            self._replay, self._back, self.display = None, 0, False
            self._show(None)
