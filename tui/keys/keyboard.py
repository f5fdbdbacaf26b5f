"""Every key passes through here, so that keys take effect one at a time and in order.

The key that confirms is handed to the confirmation with the time at which it was pressed, which a binding would lose.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from textual import events
from textual.app import App
from textual.message import Message
from textual.widget import Widget

from ...core.keys.key_map import KeyMap
from ...core.keys.table import MOVES
from ..jobs import Job
from .bindings import actions_on
from .settling import settle, settle_until

PATIENCE = 0.5  # seconds that a key waits for the one before it
PATIENCE_FOR_SCREEN = 2.0  # seconds that a key waits for what its action needs
REPEAT_GAP = 0.12  # seconds. Terminals do not report a key's release, but a held key repeats faster than this

Input = events.Key | events.Paste


def input_time() -> float:
    """Now, on the clock with which Textual stamps each key and click as it reads them."""
    return Message().time


class KeyListener:
    """A screen that hears of each key before the key acts."""

    def expect(self, actions: set[str]) -> Callable[[], bool]:
        """Takes the ids of the actions that the key is bound to. Returns a test of whether they can run yet."""
        raise NotImplementedError


class Confirmation:
    """A screen that asks before something is done."""

    def confirm(self, pressed_at: float) -> None:
        """Goes ahead, if its request was on screen by then."""
        raise NotImplementedError


class Keyboard:
    def __init__(self, app: App, key_map: KeyMap) -> None:
        self._app, self._key_map = app, key_map
        self._queue: deque[Input] = deque()  # the first is being handled
        self._feeding: asyncio.Task[None] | None = None  # held here, since asyncio holds a task only weakly
        self._released: deque[Input] = deque()  # posted to the app again, and on their way back here
        self._dropped_before = float("-inf")
        self._last_arrival: dict[str, float] = {}  # by key
        self._held_since: dict[str, float] = {}  # by key
        self.mouse_down_at = float("-inf")  # Textual stamps a click only when it gets round to handling it

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def holds_back(self, event: events.Event) -> bool:
        """Whether the event must wait its turn, at which it is posted to the app again."""
        if event.is_forwarded:
            return False
        if isinstance(event, events.MouseDown):
            self.mouse_down_at = event.time
        if not isinstance(event, Input):
            return False
        if self._released and event is self._released[0]:
            self._released.popleft()
            return False
        self._queue.append(event)
        if len(self._queue) == 1:
            self._feeding = asyncio.create_task(self._feed())
        return True

    def drop_typed_keys(self) -> None:
        """Forgets the keys that have not acted yet, after another program has had the terminal."""
        self._dropped_before = input_time()

    async def _feed(self) -> None:
        while self._queue and self._app.screen_stack:
            try:
                await self._handle(self._queue[0])
            except Exception as error:  # unreported, it would leave a dashboard that ignores every key
                self._app.call_later(_raise, error)
            self._queue.popleft()

    async def _handle(self, event: Input) -> None:
        if event.time < self._dropped_before:
            return
        screen, actions = self._app.screen, self._actions(event)
        pressed_at = self._pressed_at(event)
        if isinstance(screen, KeyListener):
            await settle_until(self._app, screen.expect(actions), time.monotonic() + PATIENCE_FOR_SCREEN)
        if isinstance(screen, Confirmation) and "confirm" in actions:
            screen.confirm(pressed_at)
        elif box := self._box_that_takes(event):
            box.post_message(event)  # through the app, a priority binding that the user has put on a letter would win
        else:
            self._released.append(event)
            self._app.post_message(event)
        await self._let_it_act(actions)

    def _pressed_at(self, event: Input) -> float:
        """When the key went down. For the repeats of a held key, that is when the first of them arrived."""
        if not isinstance(event, events.Key):
            return event.time
        if event.time - self._last_arrival.get(event.key, float("-inf")) > REPEAT_GAP:
            self._held_since[event.key] = event.time
        self._last_arrival[event.key] = event.time
        return self._held_since[event.key]

    def _box_that_takes(self, event: Input) -> Widget | None:
        """The text box into which the key would be typed, if there is one."""
        focused = self._app.focused
        if isinstance(event, events.Key) and focused and focused.check_consume_key(event.key, event.character):
            return focused
        return None

    def _actions(self, event: Input) -> set[str]:
        if isinstance(event, events.Paste) or self._box_that_takes(event):
            return set()
        return actions_on(self._key_map, self._app.focused or self._app.screen, event.key)

    async def _let_it_act(self, actions: set[str]) -> None:
        """Waits for the effect of the key in hand, and for what it has started to read if the next key may need it."""
        deadline = time.monotonic() + PATIENCE
        await settle(self._app, deadline)  # the key
        await settle(self._app, deadline)  # what it posted
        if self._must_wait_for_reading(actions):
            await settle_until(self._app, lambda: not self._must_wait_for_reading(actions), deadline)
            await settle(self._app, deadline)  # the reading may have opened a dialog

    def _must_wait_for_reading(self, actions: set[str]) -> bool:
        """The next key may be yet to come. Repeats and moves do not wait, or scrolling would lag behind the keys."""
        if not (self._app.screen_stack and Job.any_holds_keys()):
            return False
        is_move = bool(actions & MOVES)
        if len(self._queue) == 1:
            return not is_move
        current, following = self._queue[0], self._queue[1]
        if isinstance(current, events.Key) and isinstance(following, events.Key) and current.key == following.key:
            return False
        return not (is_move and self._actions(following) & MOVES)


def _raise(error: Exception) -> None:
    raise error
