"""Compares opening a 500 MB log with opening a 1 MB one, searches it and a transcript, and scrolls a long diff."""

import json
import time
from pathlib import Path

from driver import RUNHUD, Program
from measuring import new_user, ratio, report, report_keys
from runhud.demo.transcripts import ClaudeTranscript, conversation_id

_LINE = "2030-01-01T00:00:00Z compiling src/billing/totals.py, with the usual flags and none of the unusual ones\n"
_DOWN, _UP, _PAGE_DOWN, _ESCAPE = "j", "k", "\x1b[6~", "\x1b"


def _write_run(runs: Path, **fields: object) -> Path:
    runs.mkdir()
    (runs / "job.json").write_text(json.dumps({"runhud": 1, "id": "job", "status": "running", **fields}))
    return runs


def _write_log(runs: Path, megabytes: int) -> Path:
    with (_write_run(runs, log="job.log") / "job.log").open("w") as log:
        for _ in range(megabytes):
            log.write(_LINE * (1_000_000 // len(_LINE)))
        log.writelines(f"Late{number}x\n" for number in range(150))
    return runs


def _write_transcript(runs: Path, megabytes: int) -> Path:
    talk = ClaudeTranscript(runs, conversation_id(1), time.time() - 86_400, "shop")
    talk.prompt("Compile it")
    for _ in range(megabytes * 40):
        call, output = talk.reply(_LINE, "Bash", {"command": "make"}), _LINE * 110
        talk.result(call, output, toolUseResult={"stdout": output})
    for number in range(150):
        talk.reply(f"Late{number}x")
    return runs


def _delay(program: Program, keys: str, pattern: str, timeout: float = 30) -> float:
    start, pressed = len(program.output), time.perf_counter()
    program.type(keys)
    delay = program.await_output(pattern, start, timeout) - pressed
    program.idle(0.08)
    return delay


def _open(runs: Path) -> tuple[float, int]:
    """The best time from the key to the last line, and the peak memory."""
    with Program([RUNHUD, runs], new_user(runs)) as program:
        program.await_output("Late149x")
        delays = []
        for _ in range(7):
            program.idle(0.5)
            delays.append(_delay(program, "l", "Late110x"))  # the pane does not reach so far back
            program.type("q")
        return min(delays), program.proc("VmHWM")


def _search(runs: Path, what: str) -> None:
    with Program([RUNHUD, runs], new_user(runs)) as program:
        program.await_output("Late149x")
        _delay(program, "l", "Late110x")
        _delay(program, "/flags usual\r", r"searching \d+%")  # every line has both words, so none is passed over
        report_keys(f"searching {what}", [_delay(program, _UP, f"Late{108 - n}x") for n in range(60)])
        program.type(_ESCAPE)
        program.idle(1)
        report("CPU a second after cancelling it", f"{program.cpu_share(2):5.0%}")
        whole = _delay(program, "/needle\r", "no match", timeout=600)
        report("a search of it all, for a word that it lacks", f"{whole:5.1f} s")
        report("peak memory after it", f"{program.proc('VmHWM') / 1_024:5.0f} MB")


def _scroll_a_diff(runs: Path) -> None:
    hunk = "".join(f"-total = price * count  # Row{n}x\n+total = cents * count  # Row{n}x\n" for n in range(10_000))
    gate = {"id": "patch", "what": "PatchIt", "preview": f"--- a/x.py\n+++ b/x.py\n@@ -1,10000 +1,10000 @@\n{hunk}"}
    with Program([RUNHUD, _write_run(runs, gates=[gate])], new_user(runs)) as program:
        program.await_output("PatchIt")
        _delay(program, "2", "How to answer")
        report("a 20,000-line diff opens in", f"{_delay(program, chr(13), 'editor') * 1_000:5.0f} ms")
        program.idle(1)
        report_keys("a line of that diff", [_delay(program, _DOWN, r"Row\d+x") for _ in range(60)])
        report_keys("a page of that diff", [_delay(program, _PAGE_DOWN, r"Row\d+x") for _ in range(60)])
        _delay(program, "G", "Row9999x")


def measure_pager(scratch: Path) -> None:
    long, short = _write_log(scratch / "long", 500), _write_log(scratch / "short", 1)
    (long_delay, long_peak), (short_delay, short_peak) = _open(long), _open(short)
    ratio("l to the last line, 500 MB ÷ 1 MB", long_delay, short_delay)
    ratio("peak memory with it open, 500 MB ÷ 1 MB", long_peak, short_peak, "MB", 1 / 1_024)
    _search(long, "500 MB of log")
    _search(_write_transcript(scratch / "talk", 500), "a transcript")
    _scroll_a_diff(scratch / "diff")
