"""Against the real Cohorte engine, with its offline commands only: `make test-engine`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine


@pytest.fixture
def read_back(tmp_path, configure):
    """Parks a run at its ship gate. Returns a way to ask the engine itself for the answers."""
    programs = Path(os.environ["COHORTE_VENV"], "bin")
    subprocess.run([programs / "python", Path(__file__).with_name("engine_run.py"), tmp_path], check=True)
    command = [str(programs / "cohorte"), "--data-dir", str(tmp_path / "data")]
    configure(f"[formats.cohorte-engine]\ncommand = {json.dumps(command)}\nfollow = true")

    def answers():
        subprocess.run([*command, "--json", "export", "parked", "--output", tmp_path / "export.json"], check=True)
        return [
            approval["answer"]["approved"]
            for approval in json.loads((tmp_path / "export.json").read_text())["approvals"]
        ]

    return answers


async def test_a_ship_gate_is_approved_from_the_dashboard(read_back, dashboard):
    async with dashboard((200, 50)) as hud:
        await hud.sees("greeting", "pages/greeting.txt", "verdict: ready", "has-greeting", "a approve")
        await hud.press("a")
        await hud.sees("y confirm")
        await hud.press("y")
        await hud.sees("ship parked --live")
    assert read_back() == [True]


def test_a_ship_gate_is_denied_from_the_shell(read_back, cli):
    (gate,) = cli("gates", "--json").json["gates"]
    assert cli("deny", gate["id"], "--yes").code == 0
    assert read_back() == [False]
    assert cli("gates", "--json").json["gates"] == []
