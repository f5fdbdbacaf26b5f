"""The screenshots, from the demo on a fixed clock. `make screenshots` writes them, and the tests compare with them."""

import asyncio
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from layout import ROOT
from piloting import piloted
from runhud.core.session.live import Session
from runhud.demo.stage import Stage
from synthetic import NOW

FOLDER = ROOT / "screenshots"
FORECASTS = 5  # they arrive after the first rows, and reorder them


class Scene(NamedTuple):
    keys: str
    shows: str  # once all of it has been read
    size: tuple[int, int] = (140, 44)
    theme: str = "runhud-dark"


SCENES = {
    "runs": Scene("j", "Budgets 81%"),
    "runs-light": Scene("j j j j j j j j j j", "/min", (120, 40), "runhud-light"),
    "runs-80x24": Scene("j enter", "Budgets 81%", (80, 24)),
    "approvals": Scene("2 j", "To approve", (120, 36)),
    "diff": Scene("2 G enter } } / r o u n d enter", "“round”: "),
    "activity": Scene("/ s w e e p enter l / f a i l e d enter", "found · 100%", (120, 30)),
    "confirm": Scene("j a", "y confirm", (120, 40)),
    "checks": Scene("3", "Execution 1", (140, 36)),
    "dry-runs": Scene("4", "refunds across versions"),
    "dry-runs-80x24": Scene("4", "refunds across versions", (80, 24)),
    "spend": Scene("6", "Costliest runs"),
    "spend-80x24": Scene("6 b", "Costliest runs", (80, 24)),
    "replay": Scene("j [ [ [", "REPLAY"),
}


async def shoot(scene, home):
    with mock.patch.dict(os.environ, HOME=str(home), TZ="UTC"):
        time.tzset()
        os.environ.pop("NO_COLOR", None)
        stage = Stage(home / "demo", lambda: NOW, scene.theme, program=["cohorte"])
        async with piloted(Session(stage.setup), scene.size, badge="simulated") as hud:
            await hud.until(lambda: hud.app.screen.query_one("RunsTab").inspection)
            await hud.until(lambda: len(hud.session.forecaster.outlooks) == FORECASTS)
            await hud.sees("left: tokens")
            await hud.press(*scene.keys.split())
            await hud.sees(scene.shows)
            await hud.until(lambda: hud.app.screen_stack[0].query_one("ActivityPane").is_read)
            pictures = []
            while len(pictures) < 3 or len(set(pictures[-3:])) > 1:
                await hud.pilot.pause(0.1)
                pictures.append(hud.app.export_screenshot(title="runhud demo", simplify=True))
    time.tzset()
    return pictures[-1]


if __name__ == "__main__":
    for name, scene in SCENES.items():
        with tempfile.TemporaryDirectory() as scratch:
            (FOLDER / f"{name}.svg").write_text(asyncio.run(shoot(scene, Path(scratch))), encoding="utf-8")
