"""Hands keys to Textual one at a time.

By itself it sends each key to the widget in focus before the last one has had its effect. Keys that arrive together,
as they do over a slow link, would then act on the wrong row or be lost.
"""

import asyncio
import time
from collections import deque

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

from .errand import Errand

_PATIENCE = 0.5  # seconds that a key waits for the one before it
_MOVES = {"j", "k", "up", "down", "pageup", "pagedown"}


def _depends(key: str, previous: str) -> bool:
    """Whether a key must wait for what the one before had read. A held key or a run of moves would fall behind."""
    return key != previous and not {key, previous} <= _MOVES


async def _caught_up(node: MessagePump, deadline: float) -> None:
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        while not reached.done() and node.is_running and time.monotonic() < deadline:
            await asyncio.wait([reached], timeout=0.01)


class Keyboard:
    def __init__(self, app: App) -> None:
        self._app = app
        self._keys: deque[events.Key] = deque()  # the first is being handled
        self._feeding: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return bool(self._keys)

    def holds_back(self, key: events.Key) -> bool:
        """Whether the key must wait its turn, at which it is posted to the app again."""
        if key.is_forwarded or (self._keys and key is self._keys[0]):
            return False
        self._keys.append(key)
        if len(self._keys) == 1:
            self._feeding = asyncio.create_task(self._feed(), name="keyboard")
        return len(self._keys) > 1

    async def _feed(self) -> None:
        keys = self._keys
        while keys:
            deadline = time.monotonic() + _PATIENCE
            for _ in ("the key", "what it posted"):
                await self._settle(deadline)
            while (
                len(keys) > 1
                and _depends(keys[1].key, keys[0].key)
                and Errand.any_busy()
                and time.monotonic() < deadline
            ):
                await asyncio.sleep(0.002)
                await self._settle(deadline)
            keys.popleft()
            if keys:
                self._app.post_message(keys[0])

    async def _settle(self, deadline: float) -> None:
        """Follows a key's own way: from the app to the focus, and back up."""
        await _caught_up(self._app, deadline)
        if self._app.screen_stack:
            for node in (self._app.focused or self._app.screen).ancestors_with_self:
                await _caught_up(node, deadline)
