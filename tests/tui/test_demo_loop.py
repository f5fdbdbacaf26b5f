"""The demo's real loop."""

from piloting import piloted
from runhud.core.config import user_folders
from runhud.core.session.session import Session
from runhud.demo.upgrade_loop import UpgradeLoop
from telling import empty_stage


async def test_its_gate_is_answered_and_nothing_is_left_in_the_users_state(tmp_path):
    setup = empty_stage(tmp_path)
    loop = UpgradeLoop(tmp_path / "runs", setup.folders.replies)
    loop.start()
    try:
        async with piloted(Session(setup), (140, 44)) as hud:
            await hud.sees("commit the upgrade to httpx")
            await hud.press("d", "m", *"no", "enter")
            await hud.confirm()
            await hud.sees("Upgrade rich")
    finally:
        loop.stop()
    assert "left at 0.27.2: no" in (tmp_path / "runs/shop.upgrades.log").read_text()
    assert not user_folders().replies.exists()
