"""Notices when a run newly needs attention, and runs the user's `on_attention` command for it."""

import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..domain.asking import has_ended
from ..domain.attention import Attention
from ..domain.run import RunKey
from ..domain.summary import Summary
from ..ingest.catalog import Change
from ..ingest.monitor import Snapshot
from ..system import process
from ..system.files import is_within
from ..system.placeholders import fill
from ..system.threads import Background, Report
from ..text import visible

_REMEMBERED_FOR = 60  # seconds, so that a file which is deleted and written again is not news
_TIMEOUT = 10


class News(NamedTuple):
    summary: Summary
    reason: Attention
    what: str


def _argument(text: str) -> str:
    """A notice is worth sending even with an odd title, so this disarms what a decision would refuse."""
    text = visible(text)
    return f" {text}" if not text or text.startswith("-") else text


class Announcer(Background):
    def __init__(self, command: Sequence[str], report: Report) -> None:
        super().__init__("announcer", report)
        self.listeners: list[Callable[[Sequence[News]], object]] = []
        self.unread = frozenset[str]()  # folders whose first contents are still to come, and are no news
        self._command = command
        self._known: dict[tuple[RunKey, str, object], float] | None = None
        self._queue: deque[News] = deque()

    def hear(self, snapshot: Snapshot, changes: Sequence[Change]) -> None:
        if not snapshot.loaded:
            return
        board, now = snapshot.board, time.monotonic()
        live = board.gates[: board.live_gates]
        current = {(s.key, "gate", (g.id, g.request.own)): News(s, "gate", g.what) for s, g in live}
        current |= {(s.key, reason, None): News(s, reason, reason) for s, reason in board.urgent if reason != "gate"}
        known = self._known
        self._known = dict.fromkeys(current, now)
        if known is None:
            return
        absent = {mark: seen for mark, seen in known.items() if mark[0] not in snapshot.runs}
        just_gone = {change.before.key for change in changes if change.before and not change.after}
        self._known |= {
            m: now if m[0] in just_gone else seen
            for m, seen in absent.items()
            if m[0] in just_gone or now - seen < _REMEMBERED_FOR
        }
        for before, after in changes:
            if before and after:
                for gate in set(after.gates) if after.losers else set(after.gates) - set(before.gates):
                    if has_ended(before, gate.id, after):  # between two looks, so its words may be the same
                        known.pop((after.key, "gate", (gate.id, gate.request.own)), None)
        news = [
            n for mark, n in current.items() if mark not in known and not is_within(n.summary.source.path, self.unread)
        ]
        if news:
            for listener in self.listeners:
                listener(news)
            if self._command:
                self._queue.extend(news)
                self.wake()

    def step(self) -> float | None:
        if not self._queue:
            return None
        summary, reason, what = self._queue.popleft()
        values = {"title": summary.title, "what": what, "run": summary.key.id, "reason": reason}
        argv = fill(self._command, {name: _argument(text) for name, text in values.items()})
        try:
            finished = process.run(argv, os.path.expanduser("~"), _TIMEOUT)
            self.report("on_attention", finished.failure if finished.code else None)
        except process.StartError as error:
            self.report("on_attention", str(error))
        return 0
