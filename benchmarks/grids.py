"""Times keys in the grids of the Checks and Dry runs tabs, at their largest: `make bench ARGS="--only grids"`."""

import json
import time
from collections.abc import Iterable
from pathlib import Path

import corpus
from driver import RUNHUD, Program
from measuring import LOADED, new_user, report_keys
from runhud.core.times import iso
from runhud.demo import rulebase

CASES, CANDIDATES, DRY_RUNS = 10_000, 8, 1_000
_KEYS = 80  # of each kind
_BROKEN_EVERY = 100  # cases
_BROKE_AT = 600  # the version
_PATIENCE = 900  # seconds, for reading


def _observation(case: int, candidate: int, passed: bool) -> corpus.Json:
    """As small as the schema allows, so that 80,000 of them fit in the largest document that runhud reads."""
    return {
        "schema": "paperclip.runner.workflow-observation.v1",
        "caseId": f"case-{case:05}",
        "candidateId": f"model{candidate}",
        "provider": "codex",
        "classification": "completed",
        "base": {},
        "lifecycle": {"checks": [{"id": "attempt-bound", "passed": passed}]},
        "continuation": {"checks": []},
        "presentation": {"checks": []},
        "traceLineage": {
            "capture": "off", "frameCount": 0, "byteCount": 0, "digestVerified": False,
            "ordered": True, "dispositions": [], "lineage": [],
        },
        "metrics": {"attempts": 1, "toolCount": 1, "totalTokens": 9_000},
        "observedPrpEventTypes": [],
        "artifactDigests": [],
    }  # fmt: skip


def write_campaigns(runs: Path, cases: int = CASES) -> None:
    """Two nights. In the second, one case in a hundred has regressed."""
    for night in (1, 2):
        results = [
            {
                "observation": _observation(case, candidate, (night, case % _BROKEN_EVERY, candidate) != (2, 0, 0)),
                "scorecard": {"overall": None, "dimensions": {}},
            }
            for case in range(cases)
            for candidate in range(CANDIDATES)
        ]
        report = {
            "schema": "paperclip.runner.workflow-eval-report.v1",
            "generatedAt": iso(time.time() - (4 - night) * 86_400),
            "source": "nightly",
            "bundle": {"id": "bench"},
            "results": results,
        }
        (runs / f"night-{night}.json").write_text(json.dumps(report, separators=(",", ":")))


def _write_dry_runs(runs: Path) -> None:
    (runs / "refunds").mkdir()
    for version in range(1, DRY_RUNS + 1):
        at, flaw = time.time() - 86_400 - (DRY_RUNS - version) * 3_600, "rule" if version >= _BROKE_AT else None
        document = rulebase.dry_run(f"dry-{version:04}", at, at + 60, version, flaw, stale=version < DRY_RUNS)
        corpus.put(runs / "refunds" / f"{version}.json", document)


def _delays(program: Program, presses: Iterable[tuple[str, str]]) -> list[float]:
    """Times each key until its pattern is painted."""
    delays = []
    for key, pattern in presses:
        start, pressed = len(program.output), time.perf_counter()
        program.type(key)
        delays.append(program.await_output(pattern, start) - pressed)
        program.idle(0.08)
    return delays


def _open(program: Program, tab: str, last_to_appear: str) -> None:
    program.await_output(LOADED, timeout=_PATIENCE)
    program.type(tab)
    program.await_output(last_to_appear, timeout=_PATIENCE)
    while program.cpu_share(1) > 0.1:  # history is storing the dry runs
        pass


def _on_row(name: str) -> str:
    return f"▌.{{0,200}}{name}"


def _measure_campaign(program: Program) -> None:
    _open(program, "3", f"{CASES // _BROKEN_EVERY} regressions")
    size = f"{CASES:,} × {CANDIDATES}"
    down = (("j", _on_row(f"case-{case:05}")) for case in range(1, _KEYS + 1))
    report_keys(f"{size}, scrolling", _delays(program, down))
    program.type("g")
    program.idle(0.5)
    jumps = (("w", _on_row(f"case-{number * _BROKEN_EVERY:05}")) for number in range(1, _KEYS + 1))
    report_keys(f"{size}, next regression", _delays(program, jumps))
    toggles = [("f", f"{CASES:,} cases.{{0,100}}failures only"), ("f", f"{CASES:,} cases")] * (_KEYS // 4)
    report_keys(f"{size}, failures only", _delays(program, toggles))


def _measure_simulation(program: Program) -> None:
    _open(program, "4", "fired twice")
    down = (("j", _on_row(f"dry-{DRY_RUNS - number:04}")) for number in range(1, _KEYS + 1))
    report_keys(f"{DRY_RUNS:,} dry runs, list", _delays(program, down))
    program.type("\t")
    program.idle(0.5)
    left = (("h", f"▏.{{0,200}}dry-{DRY_RUNS - _KEYS - number:04}") for number in range(1, _KEYS + 1))
    report_keys(f"{DRY_RUNS:,} dry runs, grid", _delays(program, left))


def measure_grids(scratch: Path) -> None:
    parts = {"evals": (write_campaigns, _measure_campaign), "dry-runs": (_write_dry_runs, _measure_simulation)}
    for name, (write, measure) in parts.items():
        runs = scratch / name
        runs.mkdir()
        write(runs)
        corpus.pin(runs)
        with Program([RUNHUD, runs], new_user(runs)) as program:
            measure(program)
