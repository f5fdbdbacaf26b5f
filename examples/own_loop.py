"""An agent loop that reports to runhud, and stops at a gate until you decide it there. It needs only Python.

    python examples/own_loop.py runs                   # in one terminal
    runhud runs --config examples/own_loop.toml        # in another: press a, then y

When you confirm, runhud runs this same file as `own_loop.py approve RUN GATE`, which leaves the answer for the loop.
"""

import json
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

# Outside the runs folder, where an agent that writes its own status could also approve itself.
ANSWERS = Path.home() / ".cache" / "runhud-example"
STEPS = ("plan", "edit", "test")


def report(folder: Path, run: dict[str, Any], **changes: Any) -> None:
    """Writes the whole state under another name first, so that no reader sees half of it."""
    run.update(changes, updated=datetime.now(UTC).isoformat())
    draft = folder / f"{run['id']}.tmp"
    draft.write_text(json.dumps(run))
    draft.replace(draft.with_suffix(".json"))


def answer_file(run_id: str, gate_id: str) -> Path:
    """Ids come from a file that agents write, so they are never used as a path."""
    return ANSWERS / uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([run_id, gate_id])).hex


def ask(folder: Path, run: dict[str, Any], gate_id: str, what: str, preview: str) -> bool:
    gate = {"id": gate_id, "what": what, "preview": preview, "since": datetime.now(UTC).isoformat()}
    report(folder, run, status="waiting", gates=[gate])
    file = answer_file(run["id"], gate_id)
    while not file.exists():
        time.sleep(0.1)
    approved = file.read_text() == "approve"
    file.unlink()
    report(folder, run, status="running", gates=[])
    return approved


def answer(action: str, run_id: str, gate_id: str) -> None:
    ANSWERS.mkdir(parents=True, exist_ok=True)
    file = answer_file(run_id, gate_id)
    file.with_suffix(".tmp").write_text(action)
    file.with_suffix(".tmp").replace(file)


def loop(folder: Path, seconds_a_step: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    phases = [{"name": name, "status": "queued"} for name in STEPS]
    run: dict[str, Any] = {"runhud": 1, "id": f"refactor-{uuid.uuid4().hex[:8]}", "phases": phases}
    for done, phase in enumerate(phases):
        phase["status"] = "running"
        report(folder, run, status="running", budgets=[{"name": "steps", "used": done, "limit": 5}])
        time.sleep(seconds_a_step)  # your agent works here
        phase["status"] = "completed"
    approved = ask(folder, run, "push", "push to main (a pretence: nothing is pushed)", "git push origin main")
    report(folder, run, status="completed" if approved else "cancelled")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["approve" | "deny" as action, run_id, gate_id]:
            answer(action, run_id, gate_id)
        case [folder]:
            loop(Path(folder), 2)
        case [folder, seconds]:
            loop(Path(folder), float(seconds))
        case _:
            sys.exit("usage: own_loop.py FOLDER [SECONDS_A_STEP]")
