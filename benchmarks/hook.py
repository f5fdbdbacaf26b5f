"""Measures what the hook costs an agent when no dashboard is open: `make bench ARGS="--only hook"`."""

import subprocess
import sys
import time
from pathlib import Path

from driver import RUNHUD, environment
from measuring import ratio


def measure_hook(scratch: Path) -> None:
    user = environment(scratch / "home")

    def seconds(*argv: object) -> float:
        started = time.perf_counter()
        subprocess.run(list(map(str, argv)), input=b"{}", env=user, check=True)
        return time.perf_counter() - started

    pairs = [(seconds(RUNHUD, "hook", "claude-code"), seconds(sys.executable, "-c", "pass")) for _ in range(30)]
    ratio("hook with no dashboard ÷ a bare start", *map(min, zip(*pairs, strict=True)))
