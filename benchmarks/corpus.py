"""Synthetic runs folders, built from the demo's producers."""

import json
import os
import time
from pathlib import Path
from typing import Any

from runhud.core.times import iso
from runhud.demo import aisa, devthink, paperclip, rulebase, typing_sweep
from runhud.demo.cohorte import Agent, Feature, Step

Json = dict[str, Any]


def snapshot(agents: int = 16, finished: bool = True) -> Json:
    """A Cohorte snapshot, of 10 KB with the default number of agents."""
    workers = [Agent("implementer", f"part{n}", "coder-l", "editing its part", "done") for n in range(agents)]
    steps = [Step("PREFLIGHT", 20, checks=[("typecheck", True)]), Step("BUILD", 300, workers), Step("SHIP", 10)]
    feature = Feature("@title", steps, time.time() - (400 if finished else 100), 100, 10**9)
    feature.advance(time.time())
    return feature.snapshot()


def version(base: Json, number: int, title: str, at: float, sequence: int = 1, gates: int = 0) -> Json:
    pending = [
        {"approvalId": f"apr_{n:032x}", "kind": "command", "what": f"step {n}", "since": iso(number + n + 1), "cli": ""}
        for n in range(gates)
    ]
    return base | {
        "generatedAt": iso(at),
        "lastSequence": sequence,
        "run": base["run"] | {"runId": f"run_{number:032x}", "title": title},
        "approvals": {"pending": pending, "resolved": 0},
    }


def put(path: Path, document: object) -> None:
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(document))
    draft.replace(path)


def _other(number: int, at: float) -> Json:
    kind = number // 10 % 5
    if kind == 0:
        return aisa.claim(f"claim-{number}", 7, complete=True)
    if kind == 1:
        return paperclip.observation("final-response", "atlas", seed=number)
    if kind == 2:
        return rulebase.dry_run(f"dry-{number}", at - 100, at, 1)
    if kind == 3:
        return devthink.browser_plan(at - 100, at)[0] | {"planid": f"plan-{number}"}
    return typing_sweep.own_loop(at - 100, at) | {"id": f"loop-{number}", "status": "completed"}


def fill(runs: Path, files: int) -> None:
    """Finished runs, a minute apart. One file in ten is of another format."""
    base, now = snapshot(), time.time()
    for number in range(10, files + 8):
        at = now - 600 - 60 * number
        path = runs / f"batch-{number // 200}" / f"{number}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(version(base, number, f"Run {number}", at) if number % 10 else _other(number, at)))
        os.utime(path, (at, at))
    pin(runs)


def pin(runs: Path) -> None:
    """The two newest files, whose gates keep them at the top of the list."""
    base = snapshot(finished=False)
    put(runs / "second.json", version(base, 2, "Second", time.time(), gates=1))
    put(runs / "first.json", version(base, 1, "Anchor", time.time(), gates=1))
