"""The demo's real loop."""

import time

from piloting import piloted
from runhud.core.config import user_folders
from runhud.core.session.session import Session
from runhud.demo.stage import Stage
from runhud.demo.upgrade_loop import UpgradeLoop


async def test_its_gate_is_answered_and_nothing_is_left_in_the_users_state(tmp_path):
    stage = Stage(tmp_path / "demo", time.time, "textual-dark")
    stage.setup.paths = [str(tmp_path / "loops")]
    loop = UpgradeLoop(tmp_path / "loops", stage.setup.folders.replies)
    loop.start()
    try:
        async with piloted(Session(stage.setup), (140, 44)) as hud:
            await hud.sees("commit the upgrade to httpx")
            await hud.press("d", "m", *"no", "enter")
            await hud.confirm()
            await hud.sees("Deny sent", "Upgrade rich")
    finally:
        loop.stop()
    assert "left at 0.27.2: no" in (tmp_path / "loops/shop.upgrades.log").read_text()
    assert not user_folders().replies.exists()
