"""The one way to keep work that reads the disk, or waits, off the UI loop.

Textual's own thread workers are not used: it waits for them at exit, so a hung one would keep runhud alive.
"""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakSet

from textual.widget import Widget

from ..core.system.worker import is_wanted
from .toasts import tell

T = TypeVar("T")
ReportShare = Callable[[float], None]  # takes how much of the work is done, from 0 to 1


@dataclass
class JobStatus:
    """What to tell the user about work that may take minutes."""

    label: str
    share_done: float = 0


@dataclass
class _Work:
    subject: Hashable
    do: Callable[[], Any]
    then: Callable[[Any], object]
    delay: float
    status: JobStatus | None
    unwanted: threading.Event = field(default_factory=threading.Event)


class _UnwantedError(Exception):
    """Unwinds work that was cancelled."""


class Job:
    """Does a widget's work in a thread, one piece at a time, and hands each result back on the UI loop.

    Of the pieces that are asked for while one runs, only the latest runs next. For work that must neither wait nor be
    dropped, such as sending a decision, make a job for that piece alone.
    """

    _holding_keys: "WeakSet[Job]" = WeakSet()

    @classmethod
    def any_holds_keys(cls) -> bool:
        return any(job.busy and job._owner.is_running for job in cls._holding_keys)

    def __init__(self, owner: Widget, *, holds_keys: bool = True) -> None:
        """A key that was typed ahead waits a little for a job that `holds_keys`, since it may need the result."""
        if holds_keys:
            self._holding_keys.add(self)
        self._owner = owner
        self._latest: _Work | None = None  # None once it is cancelled or has ended
        self._running: _Work | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def status(self) -> JobStatus | None:
        """Of work that was given a label, until it ends or is cancelled."""
        return self._latest.status if self._latest else None

    def ask(
        self,
        subject: Hashable,
        work: Callable[[], T],
        then: Callable[[T], object] = lambda _: None,
        *,
        after: float = 0,
        label: str = "",
    ) -> None:
        """Runs `work` once `after` seconds have passed, and gives its result to `then`. If it raises, a toast says so.

        `subject` is what the work is about. Asking about another one cancels it; `object()` is always another one.
        """
        if self._running and self._running.subject != subject:
            self._running.unwanted.set()
        self._latest = _Work(subject, work, then, after, JobStatus(label) if label else None)
        if not self.busy:
            self._start_latest()

    def cancel(self) -> None:
        """Drops the result. The work itself stops only if it has not begun, or calls `give_way`."""
        self._latest = None
        if self._running:
            self._running.unwanted.set()

    def give_way(self) -> None:
        """Long work calls this often, from its thread. If the work was cancelled, this is where it is stopped."""
        work = self._running
        if work is None or work.unwanted.is_set() or not self._owner.is_running:
            raise _UnwantedError
        time.sleep(0)  # or each of the many steps from a key to its paint would wait 5 ms for the interpreter

    def report(self, share_done: float) -> None:
        """As `give_way`, with a longer rest, for work that can say how far it is."""
        self.give_way()
        if self._running and self._running.status:
            self._running.status.share_done = share_done
        time.sleep(0.001)

    def _start_latest(self) -> None:
        self._running = self._latest
        if self._running:
            threading.Thread(target=self._run, args=[self._running], name="runhud-job", daemon=True).start()

    def _run(self, work: _Work) -> None:
        owner = self._owner
        is_wanted.set(lambda: not work.unwanted.is_set())
        try:
            if not (work.delay and work.unwanted.wait(work.delay)):
                owner.call_later(self._deliver, work, work.do())
        except _UnwantedError:
            pass
        except Exception as error:
            owner.call_later(tell, owner, f"internal error: {type(error).__name__}: {error}", trouble=True)
        owner.call_later(self._finish)

    def _deliver(self, work: _Work, result: object) -> object:
        """Returns what `then` returns, which Textual awaits if it is a coroutine."""
        if self._latest is None or self._latest.subject != work.subject:
            return None
        work.status = None
        return work.then(result)

    def _finish(self) -> None:
        """It is not given the work, since a widget keeps its last message, and would keep all that the work used."""
        if self._latest is self._running:
            self._latest = None
        self._start_latest()
