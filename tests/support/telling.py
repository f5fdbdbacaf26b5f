"""The demo as `runhud demo` opens it, on a clock that moves only when it is told to."""

import asyncio
from contextlib import asynccontextmanager

from piloting import piloted
from runhud.core.config import Config, Folders
from runhud.core.session.session import Session
from runhud.core.session.setup import Setup
from runhud.demo.cast import Cast
from runhud.demo.stage import Stage
from runhud.demo.story import Story
from synthetic import NOW


class Telling:
    def __init__(self, folder, theme):
        self.now = NOW
        self.stage = Stage(folder, lambda: self.now, theme, program=["cohorte"], calm=True)
        self.cast, self.session = Cast(self.stage), Session(self.stage.setup)
        self.agent = self.cast.agent

    @property
    def run(self):
        """The story's own."""
        return self.session.snapshot.runs[self.agent.key]

    async def pass_time(self, seconds):
        """Moves the clock, and waits until runhud has read what was written by then."""
        self.now += seconds
        self.stage.step()
        self.agent.step()
        for key in (Story.first_run, self.agent.key):
            await asyncio.to_thread(self.session.store.refresh, key)
        await self.hud.until(lambda: self.session.snapshot.runs[Story.first_run].updated == self.now)
        is_waiting = self.agent.has_asked and self.agent.is_approved is None
        status = "waiting" if is_waiting else "idle" if self.agent.has_finished else "running"
        await self.hud.until(lambda: self.run.status == status)

    async def answer(self):
        """Confirms the open request, and lets the agent take the reply."""
        await self.hud.confirm()
        await self.hud.until(lambda: self.agent.step() and self.agent.is_approved is not None)
        await self.pass_time(0)


@asynccontextmanager
async def told(folder, size, theme="runhud-dark"):
    telling = Telling(folder, theme)
    try:
        async with piloted(telling.session, size, badge="simulated", guide=telling.cast.story) as telling.hud:
            await telling.hud.until(lambda: telling.hud.app.screen.query_one("RunList").key == Story.first_run)
            yield telling
    finally:
        telling.agent.finish()


def empty_stage(folder):
    """Like the demo, it has folders of its own. It has none of its runs, which take half a second to make."""
    (folder / "runs").mkdir()
    own = Folders(folder / "state", folder / "cache", folder / "state" / "replies")
    return Setup([str(folder / "runs")], Config(), folders=own)
