"""The clock that the keyboard uses to tell a deliberate key from typing."""

import asyncio

from textual.message import Message


class Timer:
    """Real time. Tests put one in its place that they move by hand."""

    def now(self) -> float:
        return Message().time  # the clock that stamps each key as it is read

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
