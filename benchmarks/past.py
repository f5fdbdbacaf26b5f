"""Measures what a long past costs the dashboard and the shell: `make bench ARGS="--only past"`."""

import json
import os
import statistics
import time
from pathlib import Path

from driver import RUNHUD, Program, environment
from measuring import median_ratio, ratio, report, time_command, time_to
from runhud.core.domain.summary import Location
from runhud.core.sources.files.loading import rebuild
from runhud.core.store.history.database import Database
from runhud.core.store.history.real_paths import RealPaths
from runhud.core.store.history.versions import History, capture

PAST_RUNS = int(os.environ.get("PAST_RUNS", 100_000))
_PRESENT, _AT_ONCE = 100, 5_000


def _document(id: str, title: str, age: float) -> str:
    usage = [{"model": "claude-sonnet-4-5", "input": 1_000 + len(id), "output": 200}]
    updated = time.strftime("%FT%TZ", time.gmtime(time.time() - age))
    phases = [{"name": name, "status": "completed"} for name in ("Plan", "Build", "Test")]
    fields = {"title": title, "status": "completed", "updated": updated, "usage": usage, "phases": phases}
    return json.dumps({"runhud": 1, "id": id, **fields}) + "\n"


def _make_past(runs: Path, user: dict[str, str]) -> None:
    """Stores each run's figures and last version as the recorder would, which takes its time over so many."""
    history, real_paths = History(Database(Path(user["HOME"], ".local/state/runhud"))), RealPaths([str(runs)])
    for start in range(0, PAST_RUNS, _AT_ONCE):
        captures = []
        for number in range(start, min(start + _AT_ONCE, PAST_RUNS)):
            document = json.loads(_document(f"old-{number}", f"Nightly {number}", 86_400 + 300 * number))
            captures.append(
                capture(rebuild("runhud", document, Location(f"{runs}/old/{number}.json", 0), []), time.time())
            )
        history.add(captures, 0, real_paths)
    time_command([RUNHUD, "spend", runs], user)  # the first look notes that they have gone


def _peak_memory(runs: Path, user: dict[str, str], settled: str) -> int:
    with Program([RUNHUD, runs], user, rows=3 * _PRESENT) as program:
        program.await_output(settled, timeout=120)
        program.idle(5)
        return program.proc("VmHWM")


def _unfold(runs: Path, user: dict[str, str]) -> None:
    with Program([RUNHUD, runs], user, rows=3 * _PRESENT) as program:
        program.await_output(f"{PAST_RUNS:,}", timeout=120)
        program.type("G ")
        pressed = time.perf_counter()
        program.await_output("(?<!un)folds them", len(program.output), timeout=300)
        seconds, megabytes = time.perf_counter() - pressed, program.proc("VmHWM") / 1e3
        report("unfolding them; peak memory then", f"{seconds:5.1f} s; {megabytes:.0f} MB")


def measure_past(scratch: Path) -> None:
    runs, without, long_past = scratch / "runs", environment(scratch / "new"), environment(scratch / "old")
    runs.mkdir()
    for number in range(_PRESENT):
        (runs / f"{number}.json").write_text(_document(f"run-{number}", f"Anchor {number}", number))
    time_command([RUNHUD, "list", runs], without)
    _make_past(runs, long_past)
    users = long_past, without
    starts = [[time_to("Anchor", [RUNHUD, runs], user) for user in users] for _ in range(21)]
    median_ratio(f"first row, {PAST_RUNS:,} past runs ÷ none", *zip(*starts, strict=True))
    peaks = [(_peak_memory(runs, long_past, f"{PAST_RUNS:,}"), _peak_memory(runs, without, "Anchor")) for _ in range(3)]
    ratio("peak memory, the same", *map(statistics.median, zip(*peaks, strict=True)), unit="MB", scale=1e-3)
    lists = [[time_command([RUNHUD, "list", runs, "--json"], user) for user in users] for _ in range(5)]
    median_ratio("a warm list, the same", *zip(*lists, strict=True))
    report("spend over them all", f"{time_command([RUNHUD, 'spend', runs, '--json'], long_past):5.1f} s")
    _unfold(runs, long_past)
