"""Measures the installed runhud in a real pty, against floors measured in the same run: `make bench`. Linux only."""

import argparse
import itertools
import json
import os
import platform
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import Process
from pathlib import Path

import corpus
from archives import measure_archives
from driver import RUNHUD, Program
from grids import measure_grids
from growth import measure_evals, measure_gates, measure_versions
from hook import measure_hook
from hosts import measure_hosts
from logs import measure_logs
from measuring import BARE_APP, LOADED, median_ratio, new_user, ratio, report, report_keys, time_command, time_to
from own_loop import measure_report
from pager import measure_pager
from past import measure_past
from transcripts import measure_transcripts

BARE_READER = """
import json, os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), "rb") as file:
            json.loads(file.read())
"""


def measure_list(runs: Path, rounds: int) -> dict[str, str]:
    """Returns a user whose cache is warm."""
    times, user, floor = [], {}, [sys.executable, "-c", BARE_READER, runs]
    for _ in range(rounds):
        user, listing = new_user(runs), [RUNHUD, "list", runs, "--json"]
        before, cold, warm, after = (time_command(argv, user) for argv in (floor, listing, listing, floor))
        times.append(((before + after) / 2, cold, warm))
    floors, colds, warms = zip(*times, strict=True)
    median_ratio("list --json, cold ÷ read and json.loads", colds, floors)
    alone = time_command([RUNHUD, "list", runs, "--json"], new_user(runs), one_core=True)
    ratio("list --json, cold, held to one core", alone, statistics.median(floors))
    median_ratio("list --json, warm ÷ read and json.loads", warms, floors)
    return user


def measure_first_row(runs: Path, warm_user: dict[str, str], toolong: str | None) -> None:
    log = runs.parent / "one.log"
    log.write_text("Anchor\n" * 1_000)
    contestants: dict[str, Callable[[], float]] = {
        "bare": lambda: time_to("Anchor", [sys.executable, "-c", BARE_APP, runs], warm_user),
        "first row, cold ÷ bare app": lambda: time_to("Anchor", [RUNHUD, runs], new_user(runs)),
        "first row, warm ÷ bare app": lambda: time_to("Anchor", [RUNHUD, runs], warm_user),
    }
    if toolong:
        contestants["toolong, one log file ÷ bare app"] = lambda: time_to("Anchor", [toolong, log], warm_user)
    rounds = [[contestant() for contestant in contestants.values()] for _ in range(9)]
    floors, *others = zip(*rounds, strict=True)
    for name, times in zip(list(contestants)[1:], others, strict=True):
        median_ratio(name, times, floors)


def key_delays(program: Program, more: Callable[[int], bool]) -> list[float]:
    """Moves between the two top rows, timing each key until the cursor is painted beside the other title."""
    delays: list[float] = []
    while more(len(delays)) or len(delays) % 2:
        key, title = ("k", "Anchor") if len(delays) % 2 else ("j", "Second")
        start, pressed = len(program.output), time.perf_counter()
        program.type(key)
        delays.append(program.await_output(f"▌.{{0,200}}{title}", start) - pressed)
        program.idle(0.08)
    return delays


def filter_delays(program: Program) -> list[float]:
    """Types filters that keep most runs, few or none, timing each key until the box shows it."""
    delays = []
    for text in ("run 1234", "status:failed,completed", "project:runs has:pnpm", "-model:none since:7d"):
        program.type("/")
        program.idle(0.5)
        for length, key in enumerate(text, 1):
            start, pressed = len(program.output), time.perf_counter()
            program.type(key)
            delays.append(program.await_output(re.escape(text[:length].strip()), start) - pressed)
            program.idle(0.12)
        program.type("\x1b")
        program.idle(1)
    return delays


def write_delay(program: Program, runs: Path) -> float:
    """A watcher looks at fixed intervals. The pauses vary, or every write would meet it at the same point of one."""
    base, delays = corpus.snapshot(finished=False), []
    for number in range(31):
        start, written = len(program.output), time.perf_counter()
        corpus.put(runs / "first.json", corpus.version(base, 1, f"Write{number}x", time.time(), gates=1))
        delays.append(program.await_output(f"Write{number}x", start) - written)
        program.idle(0.6 + 0.2 * number / 31)
    corpus.pin(runs)
    return statistics.median(delays)


@contextmanager
def meanwhile(work: Callable[..., None], *arguments: object) -> Iterator[None]:
    writer = Process(target=work, args=arguments, daemon=True)
    writer.start()
    try:
        yield
        if writer.exitcode:
            sys.exit(f"`{work.__name__}` failed meanwhile, so the figures would not hold.")
    finally:
        writer.kill()
        writer.join()


def churn(folder: Path) -> None:
    """200 writes a second, to 50 running runs."""
    folder.mkdir(exist_ok=True)
    base, started = corpus.snapshot(finished=False), time.monotonic()
    for sequence in itertools.count():
        number = 10**7 + sequence % 50
        corpus.put(folder / f"{number}.json", corpus.version(base, number, f"Busy {number}", time.time(), sequence))
        time.sleep(max(started + sequence / 200 - time.monotonic(), 0))


def measure_running(runs: Path) -> None:
    with Program([sys.executable, "-c", BARE_APP, runs], new_user(runs)) as bare:
        bare.await_output("Anchor")
        bare.idle(3)
        floor_delay, floor_peak = write_delay(bare, runs), bare.proc("VmHWM")
    with Program([RUNHUD, runs], new_user(runs)) as program:
        program.await_output("Second", timeout=600)
        program.await_output("Phases")
        is_loaded = re.compile(LOADED.encode()).search
        report_keys("loading", key_delays(program, lambda keys: keys < 200 and not is_loaded(program.output)))
        program.await_output(LOADED, timeout=600)
        while program.cpu_share(1) > 0.1:  # history is storing the dry runs
            pass
        report("idle CPU, over 60 s", f"{program.cpu_share(60):5.1%}")
        ratio("write to screen, median ÷ bare app", write_delay(program, runs), floor_delay)
        with meanwhile(churn, runs / "churn"):
            program.idle(2)
            report_keys("200 writes/s", key_delays(program, lambda keys: keys < 100))
        ratio("peak memory ÷ bare app", program.proc("VmHWM"), floor_peak, "MB", 1 / 1_024)
        report_keys("typing a filter", filter_delays(program))
    shutil.rmtree(runs / "churn")


def rewrite(path: Path, document: corpus.Json) -> None:
    for sequence in itertools.count(2):
        corpus.put(path, document | {"lastSequence": sequence, "generatedAt": corpus.iso(time.time())})
        time.sleep(1)


def append_events(path: Path) -> None:
    event = json.dumps(
        {"protocolVersion": "1.0", "type": "heartbeat", "runId": "run_2", "payload": {"note": "x" * 400}}
    )
    first = {"type": "snapshot", "payload": {"document": json.loads((path.parent / "second.json").read_text())}}
    with path.open("w") as log:
        print(json.dumps(first), *[event] * (50_000_000 // len(event)), sep="\n", file=log)
        while True:
            print(event, file=log, flush=True)
            time.sleep(0.05)


def delete_batches(runs: Path) -> None:
    time.sleep(3)
    for folder in runs.glob("batch-*"):
        shutil.rmtree(folder)


def measure_extremes(runs: Path) -> None:
    """Each extreme run is the second row, so every other key selects it."""
    second, now = runs / "second.json", time.time()
    usual = corpus.version(corpus.snapshot(finished=False), 2, "Second", now, gates=1)
    huge = corpus.version(corpus.snapshot(finished=False), 2, "Second", now, gates=1)
    huge["phases"][1]["runs"][0]["agents"][0]["summary"] = huge["approvals"]["pending"][0]["what"] = "word " * 1_000_000
    cases = {
        "2,000 agents": (rewrite, second, corpus.version(corpus.snapshot(2_000, False), 2, "Second", now, gates=1)),
        "1,000 gates": (rewrite, second, corpus.version(usual, 2, "Second", now, gates=1_000)),
        "5 MB strings": (rewrite, second, huge),
        "50 MB log growing": (append_events, runs / "events.ndjson"),
        "every file deleted": (delete_batches, runs),
    }
    with Program([RUNHUD, runs], new_user(runs)) as program:
        program.await_output(LOADED, timeout=600)
        for name, case in cases.items():
            with meanwhile(*case):
                program.idle(2)
                report_keys(name, key_delays(program, lambda keys: keys < 60))
            (runs / "events.ndjson").unlink(missing_ok=True)
            corpus.put(second, usual)


_ON_MANY_FILES = ("start", "running", "extremes")
_ON_THEIR_OWN: dict[str, Callable[[Path], None]] = {  # each is given an empty folder
    "archives": measure_archives,
    "evals": measure_evals,
    "gates": measure_gates,
    "grids": measure_grids,
    "hook": measure_hook,
    "hosts": measure_hosts,
    "logs": measure_logs,
    "past": measure_past,
    "report": measure_report,
    "transcripts": measure_transcripts,
    "pager": measure_pager,
    "versions": measure_versions,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[10_000, 100_000])
    parts = [*_ON_MANY_FILES, *_ON_THEIR_OWN]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--toolong", help="the path of toolong's `tl`, to time beside runhud")
    options = parser.parse_args()
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for files in options.files if set(options.only) & set(_ON_MANY_FILES) else ():
        print(f"{files:,} files", flush=True)
        with tempfile.TemporaryDirectory(prefix="runhud-bench-") as scratch:
            runs = Path(scratch, "runs")
            corpus.fill(runs, files)
            os.sync()
            if "start" in options.only:
                measure_first_row(runs, measure_list(runs, 3), options.toolong)
            if "running" in options.only:
                measure_running(runs)
            if "extremes" in options.only and files == min(options.files):
                measure_extremes(runs)
    for name, measure in _ON_THEIR_OWN.items():
        if name in options.only:
            print(name, flush=True)
            with tempfile.TemporaryDirectory(prefix="runhud-bench-") as scratch:
                measure(Path(scratch))


if __name__ == "__main__":
    main()
