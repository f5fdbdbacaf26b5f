"""A thread that owns some state, and works on it in steps until it is stopped."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar

Report = Callable[[str, str | None], None]  # takes a subject, and its trouble or None once that is over

_LONGEST_SLEEP = 3600  # seconds

# A thread sets this if its work may be called off, so that a wait for another machine holds up no later work.
is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


def still_wanted() -> bool:
    return is_wanted.get()()


class Worker(ABC):
    """Other threads reach its state only by posting an action, which it runs before its next step."""

    def __init__(self, name: str, report: Report) -> None:
        self.report = report
        self._name = name
        self._posted: deque[Callable[[], object]] = deque()
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"runhud-{name}", daemon=True)

    @abstractmethod
    def step(self) -> float | None:
        """Does some work. Returns the seconds until there is more, or None to sleep until woken."""

    def finish(self) -> None:  # noqa: B027 (optional)
        """Runs in the thread, after the last step."""

    @property
    def is_started(self) -> bool:
        """Until it is, its state belongs to the thread that made it. A one-off command starts no worker."""
        return self._thread.ident is not None

    def post(self, action: Callable[[], object]) -> None:
        self._posted.append(action)
        self.wake()

    def run_posted(self) -> None:
        while self._posted:
            self._posted.popleft()()

    def _run(self) -> None:
        while not self.stopped():
            self._woken.clear()
            try:
                self.run_posted()
                delay = self.step()
            except Exception as error:  # a thread that died unseen would leave old data looking live
                self.report(f"runhud's {self._name}", f"internal error: {type(error).__name__}: {error}")
                self._stopping.wait(1)
                continue
            if delay != 0 and not self.stopped():
                self._woken.wait(None if delay is None else min(delay, _LONGEST_SLEEP))
        self.finish()

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stopped(self) -> bool:
        return self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def join(self, timeout: float) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout)
