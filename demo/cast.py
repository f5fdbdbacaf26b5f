"""Starts and stops all that acts in `runhud demo`: the stage's world, the story, and two more runs that ask."""

from pathlib import Path

from ..core.system.worker import Report
from . import past_run
from .asking_agent import AskingAgent
from .stage import Stage
from .story import Story
from .story_agent import StoryAgent
from .upgrade_loop import UpgradeLoop

_STORY_LASTS = 60  # seconds, for which the story's request is the only one


class Cast:
    def __init__(self, stage: Stage) -> None:
        setup = stage.setup
        past_run.record_and_delete(setup)
        self.agent = StoryAgent(setup)
        self.story = Story(self.agent, setup.clock)
        self._workers = [stage, self.agent, AskingAgent(setup, delay=_STORY_LASTS + 30)]
        self._loop = UpgradeLoop(Path(setup.paths[0], "loops"), setup.folders.replies, delay=_STORY_LASTS)

    def start(self, report: Report) -> None:
        """`report` is told of any error in their threads."""
        for worker in self._workers:
            worker.report = report
            worker.start()
        self._loop.start()

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._loop.stop()
        for worker in self._workers:
            worker.join(1)
