"""Measures how long no key has arrived."""

import asyncio
import os
import select

from .timer import Timer

BEAT = 0.1  # seconds
_LONGEST = 10  # beats; no rule needs a longer silence, and an idle dashboard should not wake up for it


def input_is_unread() -> bool:
    """Whether the terminal holds input that Textual's thread has not read yet. Windows cannot be asked."""
    return os.name == "posix" and os.isatty(0) and bool(select.select([0], [], [], 0)[0])


class Silence:
    """Counts the beats at which runhud was awake and nothing had been typed.

    The gap between two keys' timestamps would not do. A key is stamped when it is read, so a stall of the process or
    of its input thread would look like a pause by the user.
    """

    def __init__(self, timer: Timer) -> None:
        self._timer = timer
        self._beats: list[float] = []
        self._listening: asyncio.Task[None] | None = None

    def restart(self) -> None:
        if self._listening:
            self._listening.cancel()
        self._beats = []
        self._listening = asyncio.create_task(self._listen(), name="silence")

    def beats_before(self, moment: float) -> list[float]:
        """When each beat fell. Those that passed while a key was waiting to be handled do not count for that key."""
        return [beat for beat in self._beats if beat <= moment]

    async def _listen(self) -> None:
        while len(self._beats) < _LONGEST:
            await self._timer.sleep(BEAT)
            if not input_is_unread():
                self._beats.append(self._timer.now())
