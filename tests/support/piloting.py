"""Drives the dashboard by its keys, and reads what is on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace
from unittest import mock

from runhud.cli.options import make_setup
from runhud.tui.app import RunhudApp
from runhud.tui.keys import keyboard
from textual import events
from textual._compositor import Compositor
from textual._context import visible_screen_stack
from textual._xterm_parser import XTermParser
from waiting import PATIENCE

CHARACTERS = {"slash": "/", "space": " ", "question_mark": "?"}
_frames = SimpleNamespace(drawn=0)


def key_event(key):
    """Takes a key's name, or the character that it types."""
    return next(iter(XTermParser().feed(key))) if len(key) == 1 else events.Key(key, CHARACTERS.get(key))


class Hud:
    def __init__(self, pilot, session):
        self.pilot, self.app, self.session = pilot, pilot.app, session
        self._may_confirm_at = 0

    @property
    def strips(self):
        visible_screen_stack.set(self.app._background_screens)  # what shows around a dialog
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    def line(self, words):
        return next((line for line in self.text.split("\n") if words in line), "")

    async def until(self, condition):
        """Looks less and less often, since reading the screen takes time from the threads that are waited for."""
        deadline, pause = time.monotonic() + PATIENCE, 0.002
        while not condition():
            assert time.monotonic() < deadline and not self.app.crash, self.app.crash or self.text
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.05)

    async def _until_text(self, is_right):
        """Reads the screen again once Textual has drawn a frame, since reading it is a sixth of a test's work."""
        last_look = None

        def look():
            nonlocal last_look
            before, last_look = last_look, (_frames.drawn, time.monotonic() // 0.25)
            return before != last_look and is_right(self.text)

        await self.until(look)

    async def sees(self, *words):
        await self._until_text(lambda text: all(word in text for word in words))

    async def loses(self, words):
        await self._until_text(lambda text: words not in text)

    async def selects(self, title):
        await self.sees(f"Phases & agents · {title} ")

    def send(self, *happenings):
        """Stamps the events with the time, as Textual's input thread does, and waits for nothing."""
        for event in happenings:
            event.time = keyboard.input_time()
            self.app.post_message(event)

    async def settle(self):
        """Waits until the keys have had their effect, and an open confirmation has painted its request."""
        arrived = asyncio.Event()
        if self.app.call_later(arrived.set):
            await asyncio.wait_for(arrived.wait(), PATIENCE)
        await self.until(lambda: not self.app.is_running or not (self.app.keyboard.busy or self._awaits_painting))

    @property
    def _awaits_painting(self):
        return isinstance(self.app.screen, keyboard.Confirmation) and self.app.screen._painted_at is None

    async def press(self, *keys):
        for key in keys:
            await self.burst(key)

    async def confirm(self, key="ctrl+y"):
        """Presses the key once the request is on screen, and not so soon after the last time that it seems held."""
        await self.settle()
        await self.until(lambda: keyboard.input_time() > self._may_confirm_at)
        await self.press(key)
        self._may_confirm_at = keyboard.input_time() + keyboard.REPEAT_GAP

    async def burst(self, *keys):
        """Keys that arrive together, as over a slow link."""
        self.send(*map(key_event, keys))
        await self.settle()

    def mouse_clicks(self, x, y, times=1):
        kinds = (events.MouseDown, events.MouseUp) * times
        return [kind(None, x, y, 0, 0, 1, False, False, False) for kind in kinds]

    def place_of(self, words):
        lines = self.text.split("\n")
        row = next(number for number, line in enumerate(lines) if words in line)
        return lines[row].index(words), row

    async def click(self, words, times=1):
        await self.sees(words)
        self.send(*self.mouse_clicks(*self.place_of(words), times))
        await self.settle()
        await self.pilot.pause()
        await self.settle()

    async def resize(self, width, height):
        """Textual passes a new size on to the screen by a timer, which `resize_terminal` does not wait for."""
        await self.pilot.resize_terminal(width, height)
        await self.until(lambda: self.app.screen._compositor.size == (width, height) and self.text.strip())


def _draw_only_screenshots(compositor, full=False, draw=Compositor.render_update, **options):
    """With no terminal, Textual still draws every frame and throws it away, which is a third of a test's work."""
    if full:
        return draw(compositor, full=True, **options)
    compositor._dirty_regions.clear()
    _frames.drawn += 1
    return None


@asynccontextmanager
async def piloted(session, size, **options):
    app = RunhudApp(session, **options)
    # A busy machine must not use up the time for which a key waits for the one before it.
    patient_keys = mock.patch.multiple(keyboard, PATIENCE=PATIENCE, PATIENCE_FOR_SCREEN=PATIENCE)
    try:
        with mock.patch.object(Compositor, "render_update", _draw_only_screenshots), patient_keys:
            async with app.run_test(size=size, notifications=True) as pilot:
                hud = Hud(pilot, session)
                await hud.until(lambda: session.snapshot.loaded and app.screen.query("PhasesPane"))
                await pilot.pause()
                yield hud
    finally:
        session.stop()


def setup_on(folder, clock):
    setup = make_setup(None, [str(folder)], patient=True)
    setup.clock = clock or setup.clock
    return setup
