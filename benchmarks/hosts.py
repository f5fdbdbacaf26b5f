"""Measures a host over loopback SSH: `make bench ARGS="--only hosts"`."""

import os
import statistics
import time
from pathlib import Path

import corpus
from driver import RUNHUD, Program, environment
from loopback import HOST, SSHD, sshd
from measuring import LOADED, ratio, report

FILES = int(os.environ.get("HOST_FILES", 10_000))
_WRITES = 31


def _write_delay(program: Program, runs: Path, number: int) -> float:
    """A watcher looks at fixed intervals. The pauses vary, or every write would meet it at the same point of one."""
    document = corpus.version(corpus.snapshot(finished=False), 1, f"Write{number}x", time.time(), gates=1)
    start, written = len(program.output), time.perf_counter()
    corpus.put(runs / "first.json", document)
    delay = program.await_output(f"Write{number}x", start) - written
    program.idle(0.6 + 0.2 * number / _WRITES)
    return delay


def _settled(program: Program) -> None:
    program.await_output(LOADED, timeout=600)
    program.idle(15)  # history is storing the runs' figures


def _bytes_moved(pid: int) -> int:
    """All that ssh has read and written: what it encrypts for the network, and the few bytes of its pipes."""
    counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(counts["rchar"]) + int(counts["wchar"])


def measure_hosts(scratch: Path) -> None:
    if not SSHD:
        report("a host over SSH", "not measured: install openssh-server")
        return
    runs, home = scratch / "runs", scratch / "there"
    corpus.fill(runs, FILES)
    with Program([RUNHUD, runs], environment(home)) as program:
        _settled(program)
        local = [_write_delay(program, runs, number) for number in range(_WRITES)]
    corpus.pin(runs)
    user, nothing = environment(scratch / "here"), scratch / "nothing"
    nothing.mkdir()
    with sshd(scratch / "ssh", home) as programs:
        user["PATH"] = f"{programs}{os.pathsep}{user['PATH']}"
        with Program([RUNHUD, nothing, "--host", f"{HOST}:{runs}"], user) as program:
            _settled(program)
            remote = [_write_delay(program, runs, number) for number in range(_WRITES)]
            ratio(f"write to screen, {FILES:,} runs, SSH ÷ local", statistics.median(remote), statistics.median(local))
            ssh = int((scratch / "ssh/ssh.pid").read_text())
            program.idle(10)
            before = _bytes_moved(ssh)
            program.idle(60)
            report("an idle link, both ways, over 60 s", f"{_bytes_moved(ssh) - before:5,} bytes")
            program.type("q")
            program.await_exit()
        time.sleep(3)  # the host's runhud is closing its files, which are about to be deleted
