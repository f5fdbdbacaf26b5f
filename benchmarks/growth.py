"""Measures what must grow no faster than its input: `make bench ARGS="--only gates evals versions"`."""

import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import corpus
from driver import RUNHUD, Program, environment
from grids import write_campaigns
from measuring import LOADED, median_ratio, new_user, ratio, report, time_command, time_to
from runhud.core.domain.summary import Location
from runhud.core.sources.files.loading import rebuild
from runhud.core.store.history.database import Database
from runhud.core.store.history.real_paths import RealPaths
from runhud.core.store.history.versions import History, capture
from runhud.core.times import iso

GATES, VERSIONS = 10_000, 100_000
CASES = int(os.environ.get("CASES", 10_000))  # of eight candidates each
_FEW_VERSIONS = 250
_IDLE = 40  # seconds
_PATIENCE = 900

# The least that holds both reports: it parses them, and waits to be measured.
_BARE_PARSE = """
import json, pathlib, sys
reports = [json.loads(path.read_bytes()) for path in pathlib.Path(sys.argv[1]).glob("night-*.json")]
input("parsed")
"""


def _write_gates(runs: Path, count: int) -> Path:
    runs.mkdir()
    gates = [{"id": f"g{number}", "what": f"push {number}"} for number in range(count)]
    corpus.put(runs / "a.json", {"runhud": 1, "id": "loop", "title": "Anchor", "status": "waiting", "gates": gates})
    return runs


def _idle_seconds(many: Program, few: Program) -> tuple[float, float]:
    """The CPU time of two dashboards over the same stretch, once both have settled."""
    while max(many.cpu_share(1), few.cpu_share(1)) > 0.05:
        pass
    before = many.cpu_seconds(), few.cpu_seconds()
    for _ in range(_IDLE):
        many.idle(0.5)
        few.idle(0.5)
    return many.cpu_seconds() - before[0], few.cpu_seconds() - before[1]


def measure_gates(scratch: Path) -> None:
    many, tenth, few = (_write_gates(scratch / str(count), count) for count in (GATES, GATES // 10, 50))
    lists = [
        [time_command([RUNHUD, "gates", runs, "--json"], new_user(runs)) for runs in (many, tenth)] for _ in range(3)
    ]
    median_ratio(f"`gates`, {GATES:,} in one run ÷ a tenth", *zip(*lists, strict=True))
    with Program([RUNHUD, many], new_user(many)) as ours, Program([RUNHUD, few], new_user(few)) as floor:
        for program in (ours, floor):
            program.await_output("Approvals ·|push 1", timeout=_PATIENCE)
        ratio(f"idle CPU, {GATES:,} gates ÷ 50", *_idle_seconds(ours, floor), unit=f"ms in {_IDLE} s")


def measure_evals(scratch: Path) -> None:
    runs = scratch / "runs"
    runs.mkdir()
    write_campaigns(runs, CASES)
    with Program([sys.executable, "-c", _BARE_PARSE, runs], new_user(runs)) as bare:
        parse_time, parse_memory = bare.await_output("parsed", timeout=_PATIENCE) - bare.started, bare.proc("VmHWM")
    with Program([RUNHUD, runs], new_user(runs)) as program:
        program.await_output(LOADED, timeout=_PATIENCE)
        program.type("3")
        seconds = program.await_output("[0-9] regression", timeout=_PATIENCE) - program.started
        while program.cpu_share(1) > 0.1:  # history is storing them
            pass
        ratio(f"opening 2 × {8 * CASES:,} observations ÷ json.loads", seconds, parse_time)
        ratio("peak memory, the same", program.proc("VmHWM"), parse_memory, unit="MB", scale=1e-3)


def _user_with_versions(runs: Path, home: Path, count: int) -> dict[str, str]:
    """The first few versions are stored as the recorder would, and then repeated."""
    user, path = environment(home), runs / "a.json"
    database, captures = Database(home / ".local/state/runhud"), []
    for number in range(_FEW_VERSIONS):
        at = time.time() - _FEW_VERSIONS + number
        phases, budgets = [{"name": f"step-{number}", "status": "running"}], [{"name": "steps", "used": number}]
        fields = {"title": "Anchor", "status": "running", "updated": iso(at), "phases": phases, "budgets": budgets}
        document = {"runhud": 1, "id": "loop", **fields}
        captures.append(capture(rebuild("runhud", document, Location(str(path), 0), []), at))
        path.write_text(json.dumps(document))
    History(database).add(captures, 0, RealPaths([str(runs)]))
    with closing(sqlite3.connect(database.path)) as connection, connection:
        columns = ", ".join(row[1] for row in connection.execute("pragma table_info(versions)") if row[1] != "id")
        for _ in range(count // _FEW_VERSIONS - 1):
            connection.execute(f"insert into versions select null, {columns} from versions limit {_FEW_VERSIONS}")
        connection.execute("update runs set last_version = (select max(id) from versions)")
    return user


def measure_versions(scratch: Path) -> None:
    runs = scratch / "runs"
    runs.mkdir()
    users = [_user_with_versions(runs, scratch / str(count), count) for count in (VERSIONS, _FEW_VERSIONS)]
    report("versions of one run", f"{VERSIONS:,} ÷ {_FEW_VERSIONS}")
    for name, words in (("history RUN", ["history", "loop"]), ("tail", ["tail", "loop", runs])):
        times = [[time_command([RUNHUD, *words], user) for user in users] for _ in range(5)]
        median_ratio(f"`{name}`", *zip(*times, strict=True))
    shown = f"step-{_FEW_VERSIONS - 2} running"
    starts = [[time_to(shown, [RUNHUD, runs], user) for user in users] for _ in range(5)]
    median_ratio("the dashboard, until it shows the activity", *zip(*starts, strict=True))
