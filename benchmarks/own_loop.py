"""Measures what reporting costs a user's own loop: `make bench ARGS="--only report"`."""

import json
import statistics
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import psutil
from driver import RUNHUD, environment
from measuring import report, time_command

CALLING = """
import time
from runhud import report

with report.Run("Calls", id="calls") as run, run.phase("build") as phase, phase.agent("coder", model="m") as agent:
    for call in (lambda: agent.log("editing totals.py"), lambda: agent.spend(input=9000, output=400, cost_usd=0.03)):
        began = time.perf_counter()
        for _ in range(100_000):
            call()
        print((time.perf_counter() - began) / 100_000)
"""
ASKING = """
import time
from runhud import report

with report.Run("Asks", id="asks") as run:
    while True:
        run.ask("go on")
        print(time.time(), flush=True)
"""
_IDLE = 20  # seconds
_GIGABYTE = 10**9


def _measure_import(user: dict[str, str]) -> None:
    programs = [[sys.executable, "-c", code] for code in ("pass", "from runhud import report")]
    bare, importing = map(min, zip(*([time_command(argv, user) for argv in programs] for _ in range(15)), strict=True))
    report("import report, beyond a bare start", f"{(importing - bare) * 1000:.0f} ms (bare {bare * 1000:.0f} ms)")


def _measure_calls(user: dict[str, str], runs: Path) -> None:
    log, spend = map(float, subprocess.check_output([sys.executable, "-c", CALLING], env=user).split())
    report("log, spend: a call", f"{log * 1e6:.1f} µs, {spend * 1e6:.1f} µs")
    report("the document after 100,000 of each", f"{(runs / 'calls.json').stat().st_size:,} bytes")


def _measure_asking(user: dict[str, str], runs: Path) -> None:
    def printed(*arguments: object) -> dict:
        return json.loads(subprocess.check_output([RUNHUD, *map(str, arguments), "--json"], env=user))

    with subprocess.Popen([sys.executable, "-c", ASKING], env=user, stdout=subprocess.PIPE) as loop:
        try:
            assert loop.stdout
            heard = []
            while len(heard) < 15:
                for gate in printed("gates", runs)["gates"]:
                    subprocess.check_output([RUNHUD, "approve", gate["id"], runs, "--yes"], env=user)
                    heard.append(float(loop.stdout.readline()))
            asker = psutil.Process(loop.pid)
            before = asker.cpu_times()
            time.sleep(_IDLE)
            after = asker.cpu_times()
        finally:
            loop.terminate()
    claimed = [datetime.fromisoformat(decision["at"]).timestamp() for decision in printed("history")["decisions"]]
    delays = [(at - since) * 1000 for since, at in zip(claimed, heard, strict=True)]
    report("from the claim to the asker: median, worst", f"{statistics.median(delays):.0f} ms, {max(delays):.0f} ms")
    report("CPU of a waiting asker", f"{(after.user + after.system - before.user - before.system) / _IDLE:.2%}")


def _measure_exec(user: dict[str, str], runs: Path) -> None:
    for size in (_GIGABYTE // 100, _GIGABYTE):
        script = f"yes {'x' * 79} | head -c {size}; grep VmHWM /proc/$PPID/status >&2"
        argv = [RUNHUD, "exec", "--id", "loud", "sh", "-c", script]
        began = time.perf_counter()
        done = subprocess.run(argv, env=user, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        took, peak, log = time.perf_counter() - began, int(done.stderr.split()[1]), (runs / "loud.log").stat().st_size
        report(f"exec passes {size // 10**6:,} MB", f"{took:.1f} s, peak {peak / 1000:.0f} MB, log {log / 1e6:.0f} MB")


def measure_report(scratch: Path) -> None:
    runs = scratch / "runs"
    user = environment(scratch / "home") | {"RUNHUD_RUNS": str(runs)}
    _measure_import(user)
    _measure_calls(user, runs)
    _measure_asking(user, runs)
    _measure_exec(user, runs)
