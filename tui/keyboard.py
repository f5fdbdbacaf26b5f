"""Every key passes through here. Keys take effect one at a time, and only a deliberate one confirms anything.

A confirmation never sees its confirming key: the keyboard judges the key, and tells the confirmation what to do. All
rules go by the action that a key is bound to, so they hold under any key map.

`settling.py` waits for a key's effect, `stray_typing.py` tells text from commands, and `silence.py` measures pauses.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from textual import events
from textual._keyboard_protocol import MODIFIER_FUNCTIONAL_KEYS
from textual.app import App

from ..core.actions.table import ACTIONS, MOVES
from .jobs import Job, tell
from .settling import Settling
from .silence import Silence, input_is_unread
from .stray_typing import SAME_WORD, StrayTyping
from .timer import Timer

_SILENT_BEFORE = 5  # beats before a confirming key: half a second
_SILENT_BEFORE_REPEAT = 7  # beats after the same key, since a held key first repeats after up to 0.66 s
_SAME_SLOW_WORD = 0.5  # as SAME_WORD, for a letter after a key that acts with no confirmation
_SAME_PASTE = 0.03  # seconds within which any key after the confirming key shows that both were pasted
_FLOOD = 50  # keys in the queue; acting on each letter of a long paste would take minutes
_PATIENCE = 0.5  # seconds that a key waits for the one before it
_PATIENCE_FOR_SCREEN = 2.0  # seconds that a key waits for what its action needs

_LEAVING = {action.id for action in ACTIONS.values() if action.leaves}


class KeyListener:
    """A screen that hears of each key before the key acts."""

    def expect(self, actions: set[str]) -> Callable[[], bool]:
        """Takes the ids of the actions that the key is bound to. Returns a test of whether they can run yet."""
        raise NotImplementedError


class Confirmation:
    """A screen that asks before something is done. It calls `Keyboard.watch` each time it has painted its request."""

    shown_at: float | None = None  # None while what would be confirmed is not on screen

    def would_confirm(self, actions: set[str]) -> bool:
        """Whether a key that is bound to these actions asks to confirm."""
        raise NotImplementedError

    def accept(self) -> None:
        raise NotImplementedError

    def ask_again(self) -> None:
        raise NotImplementedError

    def abandon(self) -> None:
        raise NotImplementedError


class _Stroke(NamedTuple):
    """A key, a bracketed paste, or a click that stands for a key."""

    event: events.Key | events.Paste
    arrived: float
    silence: list[float]  # the beats since the key before it
    repeats: bool = False  # it is the same key as that one

    @property
    def key(self) -> str:
        return self.event.key if isinstance(self.event, events.Key) else ""

    @property
    def character(self) -> str:
        """What it would type, if anything."""
        return (self.event.character or "") if isinstance(self.event, events.Key) and self.event.is_printable else ""


class Keyboard:
    def __init__(self, app: App, timer: Timer) -> None:
        self._app, self._timer = app, timer
        self._silence, self._settling, self._typing = Silence(timer), Settling(app, timer), StrayTyping()
        self._strokes: deque[_Stroke] = deque()  # the first is being handled
        self._feeding: asyncio.Task[None] | None = None
        self._released: deque[events.Event] = deque()  # posted to the app again, and on their way back here
        self._last_key = ""
        self._dropped_before = float("-inf")
        self._silence_before_click: list[float] = []

    @property
    def follows_text(self) -> bool:
        """Whether the key in hand came straight after stray typing."""
        return self._typing.just_before

    @property
    def busy(self) -> bool:
        return bool(self._strokes)

    def holds_back(self, event: events.Event) -> bool:
        """Whether the event must wait its turn, at which it is posted to the app again."""
        if event.is_forwarded:
            return False
        if isinstance(event, events.MouseDown):
            self._silence_before_click = self._silence.beats_before(event.time)
        if not isinstance(event, events.Key | events.Paste):
            return False
        if self._released and event is self._released[0]:
            self._released.popleft()
            return False
        stroke = _Stroke(event, event.time, self._silence.beats_before(event.time))
        if stroke.key in MODIFIER_FUNCTIONAL_KEYS:  # some terminals report Shift as a key of its own
            return False
        self._enqueue(stroke._replace(repeats=stroke.key == self._last_key))
        self._last_key, self._silence_before_click = stroke.key, []
        self._silence.restart()
        return True

    def click(self, key: str) -> None:
        """Presses a key for the latest click, which is judged by when the mouse button went down."""
        silence, self._silence_before_click = self._silence_before_click, []
        self._enqueue(_Stroke(events.Key(key, None), self._timer.now(), silence))

    def watch(self, confirmation: Confirmation) -> None:
        """Starts the half second for which a request must be on screen."""
        confirmation.shown_at = self._timer.now()
        self._silence.restart()

    def drop_typed_keys(self) -> None:
        """Forgets the keys that have not acted yet, after another program has had the terminal."""
        self._dropped_before = self._timer.now()
        self._silence.restart()

    def _enqueue(self, stroke: _Stroke) -> None:
        self._strokes.append(stroke)
        if len(self._strokes) == 1:
            self._feeding = asyncio.create_task(self._feed(), name="keyboard")

    async def _feed(self) -> None:
        while self._strokes and self._app.screen_stack:
            try:
                await self._handle(self._strokes[0])
            except Exception as error:  # unreported, it would leave a dashboard that ignores every key
                self._app._handle_exception(error)
            self._strokes.popleft()

    async def _handle(self, stroke: _Stroke) -> None:
        if stroke.arrived < self._dropped_before:
            return
        screen, focused = self._app.screen, self._app.focused
        actions = self._actions(stroke)
        in_a_box = focused is not None and focused.check_consume_key(stroke.key, stroke.character or None)
        is_loose = bool(stroke.character) and not in_a_box
        confirming = any(isinstance(one, Confirmation) for one in self._app.screen_stack)
        loose_character = stroke.character if is_loose else ""
        is_typing = self._typing.follow(loose_character, stroke.arrived, actions, stroke.repeats, confirming)
        if is_typing and len(self._strokes) > _FLOOD and not isinstance(screen, Confirmation):
            return
        if isinstance(screen, Confirmation) and screen.would_confirm(actions):
            await self._judge(stroke, screen)
        elif isinstance(screen, Confirmation) and is_loose and not actions:
            screen.abandon()
        elif is_loose and await self._must_be_ignored(stroke, actions, is_typing):
            self._typing.start(stroke.arrived)
        elif is_loose and actions & _LEAVING and not await self._stands_alone(stroke):
            if len(self._strokes) == 1:
                self._app.clear_notifications()
                tell(screen, f"Too quick. Pause, then press {stroke.character} again.")
        else:
            if isinstance(screen, KeyListener):
                await self._settling.until(screen.expect(actions), self._timer.now() + _PATIENCE_FOR_SCREEN)
            self._released.append(stroke.event)
            self._app.post_message(stroke.event)
        await self._let_it_act(actions)

    async def _must_be_ignored(self, stroke: _Stroke, actions: set[str], is_typing: bool) -> bool:
        """Whether the key is part of a text, and its action is one that a text must not start."""
        guarded = [action for name in actions if (action := ACTIONS.get(name)) and action.ignores_text]
        if not guarded:
            return False
        return is_typing or (any(action.unasked for action in guarded) and await self._starts_a_word(stroke))

    async def _starts_a_word(self, stroke: _Stroke) -> bool:
        """Whether a letter follows at a slow typist's pace. One that moves on to the next run is meant, though."""
        if await self._is_followed(stroke):
            return True
        if len(self._strokes) == 1:
            await self._timer.sleep(_SAME_SLOW_WORD - SAME_WORD)
        if len(self._strokes) == 1:
            return input_is_unread()
        later = self._strokes[1]
        is_meant = later.repeats or not later.character.isalpha() or bool(self._actions(later) & MOVES)
        return not is_meant and later.arrived - stroke.arrived < _SAME_SLOW_WORD

    def _actions(self, stroke: _Stroke) -> set[str]:
        """The ids of the actions that the key is bound to here, whether or not they can run now."""
        return {
            binding.id or binding.action
            for _, bindings in self._app.screen._modal_binding_chain
            for binding in bindings.key_to_bindings.get(stroke.key, ())
        }

    async def _judge(self, stroke: _Stroke, confirmation: Confirmation) -> None:
        shown_at = confirmation.shown_at
        beats = sum(beat > shown_at for beat in stroke.silence) if shown_at is not None else 0
        deliberate = (
            beats >= (_SILENT_BEFORE_REPEAT if stroke.repeats else _SILENT_BEFORE)
            and not self._typing.opened_confirmation
            and not await self._is_followed(stroke)
            and confirmation.shown_at == shown_at
        )
        self._typing.opened_confirmation = False  # whoever is told to press it again may do so
        if deliberate:
            self._typing.end()
            confirmation.accept()
        else:
            confirmation.ask_again()

    async def _stands_alone(self, stroke: _Stroke) -> bool:
        """Whether there is a pause on both sides of the key. If not, the rest of a text would go to an editor."""
        return len(stroke.silence) >= _SILENT_BEFORE and not await self._is_followed(stroke)

    async def _is_followed(self, stroke: _Stroke) -> bool:
        """Whether the key was only the start of a word or of a paste."""
        await self._timer.sleep(SAME_WORD)
        if input_is_unread():
            return True
        await self._settling.caught_up(self._app, float("inf"))
        return any(
            later.arrived - stroke.arrived < (SAME_WORD if later.character else _SAME_PASTE)
            for later in list(self._strokes)[1:]
        )

    async def _let_it_act(self, actions: set[str]) -> None:
        """Waits for the effect of the key in hand, and for what it has started to read if the next key may need it."""
        deadline = self._timer.now() + _PATIENCE
        for _ in ("the key", "what it posted"):
            await self._settling.settle(deadline)
        if self._must_wait_for_reading(actions):
            await self._settling.until(lambda: not self._must_wait_for_reading(actions), deadline)
            await self._settling.settle(deadline)  # the reading may have opened a dialog

    def _must_wait_for_reading(self, actions: set[str]) -> bool:
        """The next key may be yet to come. Repeats and moves do not wait, or scrolling would lag behind the keys."""
        if not (self._app.screen_stack and Job.any_busy()):
            return False
        if len(self._strokes) == 1:
            return not actions & MOVES
        following = self._strokes[1]
        return not (following.repeats or (actions & MOVES and self._actions(following) & MOVES))
