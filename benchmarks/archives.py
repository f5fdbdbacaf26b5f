"""Compares listing Inspect archives with listing ones whose samples are ten times larger."""

import json
import random
import zipfile
from pathlib import Path

from driver import RUNHUD
from measuring import new_user, ratio, time_command
from runhud.demo.eval_tools import inspect_log

_LOGS, _SAMPLES = 20, 200


def _write_logs(runs: Path, sample_bytes: int) -> Path:
    """The transcripts are random, so that larger ones make larger files."""
    runs.mkdir()
    chance = random.Random(0)
    for number in range(_LOGS):
        header = inspect_log(f"launch-{number}", "atlas", {f"case-{n}": "C" for n in range(_SAMPLES)}, 1.7e9 + number)
        samples = header.pop("samples")
        with zipfile.ZipFile(runs / f"{number}.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for sample in samples:
                whole = sample | {"events": chance.randbytes(sample_bytes // 2).hex()}
                archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(whole))
            archive.writestr("summaries.json", json.dumps(samples))
            archive.writestr("header.json", json.dumps(header))
    return runs


def _cold_list(runs: Path) -> float:
    return time_command([RUNHUD, "list", runs, "--json"], new_user(runs))


def measure_archives(scratch: Path) -> None:
    large, small = _write_logs(scratch / "large", 50_000), _write_logs(scratch / "small", 5_000)
    turns = [(_cold_list(large), _cold_list(small)) for _ in range(5)]  # so that other load falls on both alike
    slower, quicker = map(min, zip(*turns, strict=True))
    ratio("cold list, 50 KB ÷ 5 KB samples", slower, quicker)
