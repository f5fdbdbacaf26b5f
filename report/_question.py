"""One gate, from when it is published until it is answered or withdrawn."""

import os
import time
from collections.abc import Iterable
from typing import Self

from ._reporter import STOPPED, Reporter
from ._values import amount, known, label, preview_text, timestamp

POLL = 0.1  # seconds between two looks for the answer
LONGEST_REQUEST = 4_000_000  # characters; runhud reads no document over 64 MiB
_LONGEST_TIMEOUT = 1e9  # seconds


class Answer:
    """What the operator said. It is true only if they approved."""

    __slots__ = ("approved", "choice", "reason")

    def __init__(self, approved: bool, choice: str | None = None, reason: str | None = None) -> None:
        self.approved = approved
        self.choice = choice
        """The option that was picked, if the gate had options and was approved."""
        self.reason = reason
        """The operator's words, if any. If nobody answered, it says why."""

    def __bool__(self) -> bool:
        return self.approved

    def __repr__(self) -> str:
        return f"Answer(approved={self.approved!r}, choice={self.choice!r}, reason={self.reason!r})"


class Question:
    """Entering its block publishes the gate, and leaving it withdraws the gate."""

    def __init__(
        self, reporter: Reporter, what: object, preview: object, options: Iterable[object] | None, timeout: float | None
    ) -> None:
        """Raises ValueError for a request that could not be shown as it is meant."""
        self._reporter, self._id = reporter, f"ask-{os.urandom(4).hex()}"
        self._what, self._preview = label(what, None) or "go on", preview_text(preview)
        offered = [label(option, None) for option in ([options] if isinstance(options, str) else options or ())]
        self._options = list(dict.fromkeys(filter(None, offered)))
        if None in offered:
            raise ValueError("an option cannot be empty")
        if sum(map(len, (self._what, self._preview or "", *self._options))) > LONGEST_REQUEST:
            raise ValueError(f"a request can hold at most {LONGEST_REQUEST:,} characters")
        self._timeout = None if timeout is None or timeout > _LONGEST_TIMEOUT else amount(max(timeout, 0))
        if timeout != timeout:
            raise ValueError("the timeout is not a number")
        self.timed_out = False

    def __enter__(self) -> Self:
        """Raises OSError if the gate cannot be published, and RuntimeError if its run is not under way."""
        reporter, timeout = self._reporter, self._timeout
        if not reporter.is_live:
            raise RuntimeError("a run can ask only inside its `with` block, and not from a forked process")
        request = {"what": self._what, "kind": None, "preview": self._preview, "options": self._options or None}
        self._mailbox = reporter.open_mailbox(self._id, **request)
        self._deadline = None if timeout is None else time.monotonic() + timeout
        expires = None if timeout is None else timestamp(time.time() + timeout)
        try:
            reporter.gates[self._id] = known(id=self._id, **request, since=timestamp(), expires=expires)
            reporter.write()
        except BaseException:
            self._withdraw()
            raise
        return self

    def answer(self) -> Answer | None:
        """None while there is none yet. Raises OSError if none can come any more."""
        if self._reporter.stopped.is_set():
            return Answer(False, reason=STOPPED)
        if not self._reporter.is_live:
            return Answer(False, reason="the run ended before anyone answered")
        if self._deadline is not None and time.monotonic() >= self._deadline:
            self.timed_out = True
            return Answer(False, reason="nobody answered in time")
        if reply := self._mailbox.take():
            approved = reply.action == "approve"
            return Answer(approved, reply.choice if approved else None, reply.reason)
        return None

    def wait(self) -> Answer:
        while (answer := self.answer()) is None:
            time.sleep(POLL)
        return answer

    def __exit__(self, *_: object) -> None:
        self._withdraw()
        if self._reporter.is_live:
            self._reporter.try_to_write()

    def _withdraw(self) -> None:
        self._mailbox.close()
        self._reporter.gates.pop(self._id, None)
