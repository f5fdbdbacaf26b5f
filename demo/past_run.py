"""The run that the demo's story finds at its end. Its file is gone, and only history has it."""

import json
from pathlib import Path

from ..core.domain.run import RunKey
from ..core.session.setup import Setup
from ..core.sources.files.indexer import Indexer
from ..core.sources.files.loading import load
from ..core.store.history.database import Database
from ..core.store.history.versions import History, capture
from ..core.times import iso
from .documents import Json

KEY = RunKey("runhud", "shop", "autumn-sale")
WORD = "voucher"  # no other run has it, and neither has this one's title
_AGE = 23 * 86_400  # seconds
_PHASES = (  # each with its agent, what that did, and its seconds
    ("Plan", "planner", "planned 3 changes", 60),
    ("Build", "coder", "added the sale's banner and its prices", 420),
    ("Test", "tester", "1 of 28 tests failed", 90),
)


def _document(started: float) -> Json:
    phases, at = list[Json](), started
    for name, agent, summary, seconds in _PHASES:
        state = {"status": "failed" if name == "Test" else "completed", "started": iso(at), "ended": iso(at + seconds)}
        phases.append({"name": name, **state, "agents": [{"name": agent, "summary": summary, **state}]})
        at += seconds
    return {
        "runhud": 1,
        "id": KEY.id,
        "project": KEY.scope,
        "title": "Autumn sale",
        "status": "failed",
        "started": iso(started),
        "updated": iso(at),
        "tokens": 412_000,
        "cost_usd": 1.64,
        "phases": phases,
        "budgets": [{"name": "cost", "used": 1.64, "limit": 5, "unit": "usd"}],
        "checks": [
            {"name": "lint", "passed": True},
            {"name": "totals", "passed": False, "reason": f"a {WORD} took the total below zero"},
        ],
    }


def record_and_delete(setup: Setup) -> None:
    started = setup.clock() - _AGE
    file = Path(setup.paths[0], KEY.scope, f"{KEY.id}.json")
    file.write_text(json.dumps(_document(started)))
    indexer = Indexer([str(file)])
    indexer.refresh()
    captures = [capture(load(summary), summary.updated) for _, summary in indexer.commit() if summary]
    History(Database(setup.folders.state)).add(captures, spending_every=0)
    file.unlink()
