"""Compares following a 500 MB log with following a 1 MB one."""

import json
import statistics
import time
from pathlib import Path

from driver import RUNHUD, Program
from measuring import new_user, ratio, report, time_command

_AGENT = {"name": "coder", "status": "running", "summary": "editing " * 500}


def _line(title: str, id: str = "job", **fields: object) -> str:
    phases = [{"name": "build", "status": "running", "agents": [_AGENT]}]
    return json.dumps({"runhud": 1, "id": id, "status": "running", "title": title, "phases": phases, **fields}) + "\n"


def _append(log: Path, text: str) -> None:
    with log.open("a") as file:
        file.write(text)


def _write_log(runs: Path, megabytes: int) -> Path:
    runs.mkdir()
    line, log = _line("Earlier"), runs / "job.jsonl"
    for _ in range(megabytes):
        _append(log, line * (1_000_000 // len(line)))
    _append(log, _line("CaughtUp"))
    return log


def _follow(log: Path) -> tuple[float, int]:
    """The median time from an append to the screen, and the peak memory."""
    with Program([RUNHUD, log.parent], new_user(log.parent)) as program:
        program.await_output("CaughtUp", timeout=600)
        program.idle(3)
        delays = []
        for number in range(15):
            start, written = len(program.output), time.perf_counter()
            _append(log, _line(f"Append{number}x"))
            delays.append(program.await_output(f"Append{number}x", start) - written)
            program.idle(0.6)
        return statistics.median(delays), program.proc("VmHWM")


def _list_after_an_append(log: Path) -> float:
    user, listing, times = new_user(log.parent), [RUNHUD, "list", log.parent, "--json"], []
    time_command(listing, user)
    for _ in range(5):
        _append(log, _line("Later"))
        times.append(time_command(listing, user))
    return min(times)


def _gate_during_the_first_read(log: Path) -> float:
    with Program([RUNHUD, log.parent], new_user(log.parent)) as program:
        program.await_output("Runs")
        program.idle(1)
        written = time.perf_counter()
        _append(log.with_name("gate.json"), _line("NewGate", "another", gates=[{"id": "push"}]))
        shown = program.await_output("NewGate") - written
        assert b"Later" not in program.output, "the log was read before the gate was written"
        return shown


def measure_logs(scratch: Path) -> None:
    long, short = _write_log(scratch / "long", 500), _write_log(scratch / "short", 1)
    (long_delay, long_peak), (short_delay, short_peak) = _follow(long), _follow(short)
    ratio("append to screen, 500 MB ÷ 1 MB", long_delay, short_delay)
    ratio("peak memory, 500 MB ÷ 1 MB", long_peak, short_peak, "MB", 1 / 1_024)
    ratio("warm list after an append, 500 MB ÷ 1 MB", _list_after_an_append(long), _list_after_an_append(short))
    report("a new gate while 500 MB are first read", f"{_gate_during_the_first_read(long):5.2f} s")
