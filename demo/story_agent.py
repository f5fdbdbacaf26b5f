"""The coding agent of the demo's story. It edits two files, asks to run a risky command, and acts on the answer."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ..core import formats
from ..core.agents import hook
from ..core.domain.run import RunKey
from ..core.session.setup import Setup
from ..core.system.worker import Worker
from .asking_agent import request_for
from .transcripts import ClaudeTranscript, conversation_id

TITLE = "Add discount codes"
_COMMAND = "rm -rf data/prices && make prices"
_DISCOUNTS = """\
def cents_off(code, cents):
    discount = Discount.find(code.strip().upper())
    if discount is None or discount.has_expired:
        return 0
    return cents * discount.percent // 100
"""
_CHECKOUT_EDIT = """\
 def total(cart, code=None):
     cents = sum(line.cents for line in cart.lines)
-    return cents
+    if code:
+        cents -= cents_off(code, cents)
+    return max(cents, 0)"""
_DONE = "Checkout now takes a discount code, and all 31 tests pass."
_POLL = 0.1  # seconds


class StoryAgent(Worker):
    """Its request is a real gate, which waits for as long as the user takes."""

    key = RunKey("claude-code", "", conversation_id(0xC1A0DE06))

    def __init__(self, setup: Setup) -> None:
        super().__init__("demo-story", lambda *_: None)
        self.has_asked = self.has_finished = False
        self.is_approved: bool | None = None  # None until it is answered
        self._clock, self._replies_folder = setup.clock, str(setup.folders.replies)
        began = self._clock() - 40  # so it asks in the demo's ninth second
        self._transcript = ClaudeTranscript(Path(setup.paths[0], "agents", "claude-story"), self.key.id, began)
        self._script = self._converse()
        self._open_gate = ExitStack()
        self.step()

    def step(self) -> float | None:
        now = self._clock()
        while not self.has_finished and self._transcript.now <= now:
            if (pause := next(self._script, 0)) is None:
                break
            self._transcript.now += pause
        return None if self.has_finished else _POLL

    def finish(self) -> None:
        self._open_gate.close()

    def _converse(self) -> Iterator[float | None]:
        """Yields the seconds until its next step, or None while it waits for the user."""
        transcript = self._transcript
        transcript.branch = "discount-codes"
        transcript.prompt(TITLE)
        transcript.say_status(os.getpid(), "busy")
        yield 43
        transcript.create("checkout/discounts.py", _DISCOUNTS)
        yield 2
        transcript.edit("checkout/totals.py", 14, _CHECKOUT_EDIT)
        yield 2
        transcript.run("make test", "31 passed")
        yield 2
        call = transcript.reply(
            "The stored prices are now out of date. I'll rebuild them.", "Bash", {"command": _COMMAND}
        )
        yield from self._ask()
        transcript.now = self._clock()
        if self.is_approved:
            transcript.result(call, "Wrote 412 prices.")
        else:
            transcript.denial(call, "The user denied this.")
        yield 3
        prices = "I have rebuilt the stored prices." if self.is_approved else "I have left the stored prices alone."
        transcript.reply(f"{_DONE} {prices}")
        transcript.say_status(os.getpid(), "idle")
        self.has_finished = True

    def _ask(self) -> Iterator[None]:
        """Does what its hook would, but without blocking, so that a recording can set the clock."""
        payload = request_for(self._transcript, "Bash", {"command": _COMMAND})
        request = hook.request_of(formats.named(self.key.format).hook()(payload, self._transcript.now), waits=False)
        request["gate"] = "hook-0000d15c"  # the same in each recording
        with self._open_gate:
            mailbox = self._open_gate.enter_context(hook.published(self._replies_folder, self.key.format, request))
            self.has_asked = True
            while not (reply := mailbox.take()):
                yield None
        self.is_approved = reply.action == "approve"
