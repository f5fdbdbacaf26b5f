"""Puts the simulated world in a folder, with a config, a past and a record of its own."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..core import formats
from ..core.config import Config, Folders, FormatConfig
from ..core.domain.summary import Summary
from ..core.session.setup import Setup
from ..core.sources.files.indexer import Indexer
from ..core.sources.files.loading import load
from ..core.store.history.database import Database
from ..core.store.history.real_paths import RealPaths
from ..core.store.history.versions import History, capture
from ..core.system.worker import Worker
from ..core.times import Clock
from .cohorte import run_id_of
from .cohorte_scripts import FAILED_OVERNIGHT, ITS_HOST_LOG
from .world import World

_RECORDED_AT = (-25 * 3_600, -6.5 * 3_600, -4.5 * 3_600, -2 * 3_600, -1_400, *range(-880, 0, 55), 0)  # seconds from now
_CALM = 320  # seconds. The world's first gate then opens just after the story has ended
_DAILY_BUDGET = 50  # dollars
# For the Problems tab. They are no part of the samples, which are all valid.
_FLAWED = {
    "shop/loops/link-check.json": '{"runhud": 1, "id": "link-check", "state": "running"}',
    "shop/package.json": '{"name": "shop", "private": true}',
}


def write_samples(folder: Path, now: float) -> Path:
    """Writes into a subfolder, so that no file of the user's can be overwritten."""
    world = World(folder / "simulated", now)
    world.advance(now)
    for status_file in world.folder.glob("agents/claude*/sessions/*.json"):
        status_file.unlink()  # it names this process, whose end would read as the agent's crash
    return world.folder


def _is_recorded(summary: Summary) -> bool:
    return summary.kind != "campaign" and summary.key.format not in formats.with_history("nothing")


class Stage(Worker):
    """Builds the demo's folder and its `setup`. Once started, it advances the world every second."""

    def __init__(
        self,
        folder: Path,
        clock: Clock,
        theme: str,
        program: Sequence[str] = (sys.executable, "answer.py"),
        keys: Mapping[str, object] | None = None,
        calm: bool = False,
    ) -> None:
        """It opens at the world's busiest moment, or with `calm` some minutes before, while no run waits at a gate."""
        super().__init__("demo", lambda *_: None)
        self._answers, self._clock = folder / "answers", clock
        self._answers.mkdir(parents=True)
        (folder / "answer.py").write_bytes(Path(__file__).with_name("answer.py").read_bytes())
        verbs = {action: [*program, action, "{run}", "{gate}"] for action in ("approve", "deny")}
        tables = {
            "cohorte": FormatConfig(command=list(program), cwd=str(folder)),
            "aisa": FormatConfig(approve=verbs["approve"], deny=verbs["deny"], cwd=str(folder)),
        }
        now = clock()
        self._world = World(folder / "runs", now + _CALM if calm else now, self._answer_to, opened=now)
        own = Folders(folder / "state", folder / "cache", folder / "state" / "replies")
        config = Config(theme=theme, daily_budget_usd=_DAILY_BUDGET, formats=tables, keys=dict(keys or {}))
        self.setup = Setup([str(self._world.folder)], config, folders=own, clock=clock)
        self._record_the_past(now)
        for name, text in _FLAWED.items():
            (self._world.folder / name).write_text(text)
        host_log = folder / ".cohorte" / "runs" / run_id_of(FAILED_OVERNIGHT) / "host.log"
        host_log.parent.mkdir(parents=True)
        host_log.write_text(ITS_HOST_LOG)

    def _answer_to(self, subject: str) -> str | None:
        file = self._answers / f"{subject}.answer"
        if not file.exists():
            return None
        answer = file.read_text()
        if answer not in ("approve", "deny"):  # an action, which is obeyed once
            file.unlink()
        return answer

    def _record_the_past(self, now: float) -> None:
        """Records what a runhud left open would have, so that replay and forecasts have something to show."""
        indexer, captures = Indexer(self.setup.paths), []
        for moment in (now + offset for offset in _RECORDED_AT):
            self._world.advance(moment)
            indexer.refresh()
            changed = sorted((after for _, after in indexer.commit() if after), key=lambda summary: summary.key)
            captures += [capture(load(summary), moment) for summary in changed if _is_recorded(summary)]
        History(Database(self.setup.folders.state)).add(
            captures, spending_every=0, real_paths=RealPaths(self.setup.paths)
        )

    def step(self) -> float:
        self._world.advance(self._clock())
        return 1
