"""The main screens against their screenshots."""

import pytest
from scenes import FOLDER, SCENES, shoot


@pytest.mark.parametrize("name", ["runs", "runs-80x24", "confirm", "checks", "dry-runs"])
async def test_a_screen_looks_as_its_screenshot_does(name, home, tmp_path):
    picture = await shoot(SCENES[name], home)
    (tmp_path / "now.svg").write_text(picture, encoding="utf-8")
    same = picture == (FOLDER / f"{name}.svg").read_text(encoding="utf-8")
    assert same, f"look at {tmp_path}/now.svg; if it is right, run `make screenshots`"
