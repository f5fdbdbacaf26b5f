"""Drives the dashboard by its keys, and reads what is on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from runhud.tui.app import RunhudApp
from textual import events
from waiting import PATIENCE


class Hud:
    def __init__(self, pilot, session):
        self.pilot, self.app, self.session = pilot, pilot.app, session

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    def line(self, words):
        return next((line for line in self.text.split("\n") if words in line), "")

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline and not self.app.crash, self.app.crash or self.text
            await asyncio.sleep(0.02)

    async def sees(self, *words):
        await self.until(lambda: all(word in text for text in [self.text] for word in words))

    async def loses(self, words):
        await self.until(lambda: words not in self.text)

    async def selects(self, title):
        await self.sees(f"Phases & agents · {title} ")

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.until(lambda: not self.app.keyboard.busy)

    async def burst(self, *keys):
        """Keys that arrive together, as over a slow link."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.pilot.pause()
        await self.until(lambda: not self.app.keyboard.busy)

    async def click(self, words, times=1):
        lines = self.text.split("\n")
        row = next(number for number, line in enumerate(lines) if words in line)
        await self.pilot.click(offset=(lines[row].index(words), row), times=times)


@asynccontextmanager
async def piloted(session, size, **options):
    app = RunhudApp(session, **options)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            hud = Hud(pilot, session)
            await hud.until(lambda: session.monitor.snapshot.loaded and app.screen.query("PhasesPane"))
            await pilot.pause()
            yield hud
    finally:
        session.stop()
