"""Waits until a key has had its effect.

By itself Textual sends each key to the widget in focus before the last one has acted. Keys that arrive together, as
they do over a slow link, would then act on the wrong row or be lost.
"""

import asyncio
from collections.abc import Callable

from textual.app import App
from textual.message_pump import MessagePump

from .timer import Timer


class Settling:
    """Each wait ends by its deadline at the latest."""

    def __init__(self, app: App, timer: Timer) -> None:
        self._app, self._timer = app, timer

    async def until(self, condition: Callable[[], bool], deadline: float) -> None:
        while not condition() and self._timer.now() < deadline:
            await asyncio.sleep(0.002)
            await self.settle(deadline)

    async def settle(self, deadline: float) -> None:
        """Waits for each queue that a key passes through: the app's, the focused widget's, then its parents'."""
        await self.caught_up(self._app, deadline)
        if self._app.screen_stack:
            for node in (self._app.focused or self._app.screen).ancestors_with_self:
                await self.caught_up(node, deadline)

    async def caught_up(self, node: MessagePump, deadline: float) -> None:
        reached = asyncio.get_running_loop().create_future()
        if node.call_later(lambda: reached.set_result(None)):  # Textual takes long to inspect a built-in method
            while not reached.done() and node.is_running and self._timer.now() < deadline:
                await asyncio.wait([reached], timeout=0.01)
