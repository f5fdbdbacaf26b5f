"""What every part of the benchmark uses to time a program and to print a figure."""

import itertools
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from driver import Program, environment

_homes = itertools.count()

LOADED = "[0-9]m(live|polling)"  # in the header, straight after a colour code
BARE_APP = """
import json, pathlib, sys
from textual.app import App
from textual.widgets import Label

class Bare(App):
    def compose(self):
        yield Label("Anchor live")

    def on_ready(self):
        self.set_timer(0.3, lambda: self.run_worker(self.track()))

    async def track(self):
        import watchfiles
        async for _ in watchfiles.awatch(sys.argv[1]):
            snapshot = json.loads(pathlib.Path(sys.argv[1], "first.json").read_text())
            self.query_one(Label).update(snapshot["run"]["title"])

Bare().run()
"""


def new_user(runs: Path) -> dict[str, str]:
    return environment(runs.parent / f"home-{next(_homes)}")


def report(name: str, figure: str) -> None:
    print(f"  {name:<46}{figure}", flush=True)


def ratio(name: str, ours: float, floor: float, unit: str = "ms", scale: float = 1_000) -> None:
    report(name, f"{ours / floor:5.2f}   ({ours * scale:,.0f} / {floor * scale:,.0f} {unit})")


def median_ratio(name: str, ours: Sequence[float], floors: Sequence[float]) -> None:
    """Of times taken in turn. The best of each would favour the shorter, which more often fits in a quiet moment."""
    pairs = sorted(zip(ours, floors, strict=True), key=lambda pair: pair[0] / pair[1])
    ratio(name, *pairs[len(pairs) // 2])


def time_to(pattern: str, argv: Sequence[object], env: dict[str, str]) -> float:
    with Program(argv, env) as program:
        return program.await_output(pattern) - program.started


def time_command(argv: Sequence[object], env: dict[str, str], one_core: bool = False) -> float:
    confine = partial(os.sched_setaffinity, 0, [min(os.sched_getaffinity(0))]) if one_core else None
    started = time.perf_counter()
    subprocess.run(list(map(str, argv)), env=env, check=True, stdout=subprocess.DEVNULL, preexec_fn=confine)
    return time.perf_counter() - started


def report_keys(name: str, delays: Sequence[float]) -> None:
    if len(delays) < 2:  # as when a small folder has loaded before the first key
        report(f"key to paint, {name}", "too few keys to tell")
        return
    p95 = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    report(f"key to paint, {name}", f"{p95 * 1_000:5.0f} ms p95, {max(delays) * 1_000:.0f} worst, of {len(delays)}")
