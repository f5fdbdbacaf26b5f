"""Simulated conversations of Claude Code and Codex. Each is a script, which yields the seconds until its next step."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from ..core.domain.run import Tokens
from .transcripts import ClaudeTranscript, CodexRollout, Plan, conversation_id

Script = Iterator[float]

_ROUNDING = ("Find where totals are rounded", "Round once, per invoice", "Cover it with tests", "Update the changelog")
_INDEXES = ("Find the slow queries", "Add the indexes", "Measure again")
_COMMITS = (2, 5, 3, 6, 4, 0, 0, 5, 7, 9, 4, 6, 1, 0, 8, 11, 7, 5, 10, 2)  # on each day before today
_DAY = 86_400
_VAT_EDIT = """\
 def vat(cents, country):
-    return round(cents * 0.19)
+    rate = RATES.get(country, RATES["DE"])
+    return round(cents * rate)"""
_VAT_RATES = 'RATES = {\n    "DE": 0.19,\n    "FR": 0.20,\n    "IE": 0.23,\n}\n'
_VAT_FAILURE = "tests/test_export.py:31: KeyError: 'vat_19'\n1 failed, 41 passed in 2.4s"
_VAT_ANSWER = """\
VAT now follows the customer's country:

- `vat()` looks up its rate in the new `rates.py`.
- An unknown country pays the German rate, as before.

| Country | Before | Now |
|---|---|---|
| France | 19% | 20% |
| Ireland | 19% | 23% |

**One test still fails:** the export reads the column `vat_19`.
Shall I rename that column?"""
_MIGRATION_FAILURE = 'connecting to db:5432\nOperationalError: could not translate host name "db"'


def _plan(steps: tuple[str, ...], done: int) -> Plan:
    """Returns the steps with their statuses, when the first `done` of them are completed."""
    completed = [(step, "completed") for step in steps[:done]]
    current = [(step, "in_progress") for step in steps[done : done + 1]]
    return [*completed, *current, *((step, "pending") for step in steps[done + 1 :])]


def _tokens(step: int) -> Tokens:
    return Tokens(input=12, output=180 + step % 5 * 90, cache_read=24_000 + step % 90 * 1_300, cache_write=1_300)


def _fixing(transcript: ClaudeTranscript) -> Script:
    """It goes on for as long as the demo does."""
    transcript.branch = "fix-rounding"
    transcript.append({"type": "custom-title", "customTitle": "Fix invoice rounding", "sessionId": transcript.id})
    transcript.prompt("Why is invoice 1042 a cent off?")
    transcript.say_status(os.getpid(), "busy")
    yield 25
    transcript.reply("Each line is rounded before the sum.", tokens=_tokens(0))
    yield 70
    transcript.prompt("Fix that, and add tests")
    transcript.plan(_plan(_ROUNDING, 0))
    call = transcript.reply("Looking for them.", "Agent", {"description": "Find the rounding"}, _tokens(1))
    helper = transcript.helper("a1", "Find the rounding")
    yield 48
    helper.now = transcript.now
    helper.reply("Three places, all in totals.py.", tokens=_tokens(2))
    transcript.result(call, "Three places, all in totals.py.")
    transcript.plan(_plan(_ROUNDING, 1))
    for step in itertools.count(3, 2):
        if step == 13:
            transcript.plan(_plan(_ROUNDING, 2))
        transcript.edit(
            "tests/test_totals.py", 20 + step // 2, f"+    Case(lines={step}, rounds_once=True),", _tokens(step)
        )
        yield 23
        call = transcript.reply(
            "Trying the next case.", "Bash", {"command": "pytest tests/test_totals.py -q"}, _tokens(step)
        )
        yield 23
        transcript.result(call, "14 passed")


def _reviewing(transcript: ClaudeTranscript) -> Script:
    """It has been resumed on most days of the last weeks, which gives the Spend tab days to draw."""
    transcript.append({"type": "custom-title", "customTitle": "Review the checkout branch", "sessionId": transcript.id})
    for day, commits in enumerate(_COMMITS):
        if commits:
            transcript.model = "claude-sonnet-4-5" if day % 4 else "claude-opus-4-5"
            transcript.prompt("Review today's commits")
            transcript.reply("Nothing stands out.", tokens=Tokens(*(commits * 6 * count for count in _tokens(day))))
        yield _DAY
    transcript.prompt("Review the checkout branch")
    call = transcript.reply("Reading the diff.", "Bash", {"command": "git diff main"}, _tokens(4))
    yield 95
    transcript.result(call)
    transcript.reply("Two things to change: a missing null check, and a test that sleeps.", tokens=_tokens(9))
    transcript.say_status(os.getpid(), "idle")


def _charging_vat(transcript: ClaudeTranscript) -> Script:
    """It ends with a diff, a test that still fails, and a question."""
    transcript.branch = "vat-by-country"
    transcript.prompt("Charge VAT by country")
    yield 40
    transcript.create("billing/rates.py", _VAT_RATES, _tokens(1))
    yield 35
    transcript.edit("billing/vat.py", 8, _VAT_EDIT, _tokens(2))
    yield 50
    transcript.run("make test", _VAT_FAILURE, 2, _tokens(3))
    yield 20
    transcript.reply(_VAT_ANSWER, tokens=_tokens(4))
    transcript.say_status(os.getpid(), "idle")


def _looping(transcript: ClaudeTranscript) -> Script:
    """It tries the same command for as long as the demo goes on."""
    transcript.model = "claude-opus-4-5"
    transcript.prompt("Migrate the staging database")
    transcript.say_status(os.getpid(), "busy")
    while True:
        transcript.run("make migrate", _MIGRATION_FAILURE, 1, Tokens(input=12, output=2_400, cache_write=60_000))
        yield 45


def _indexing(transcript: CodexRollout) -> Script:
    transcript.prompt("The orders page is slow. Find out why")
    transcript.name("Speed up order search")
    for step, command in enumerate(("rg 'FROM orders' src", "make migrate", "make bench-orders") * 2):
        transcript.plan(_plan(_INDEXES, step // 2))
        call = transcript.run(command)
        transcript.spend(_tokens(8 * step)._replace(cache_write=0), quota=38 + step)
        yield 55
        transcript.result(call)
    transcript.plan(_plan(_INDEXES, 3))
    transcript.finish("Two indexes take the page from 2.1 s to 90 ms.")


class Conversations:
    """Their homes are the demo's own. Each status file names this process, so no two can share a home."""

    def __init__(self, folder: Path, start: float) -> None:
        fixing = ClaudeTranscript(folder / "claude", conversation_id(0xC1A0DE01), start - 330, "claims")
        reviewing = ClaudeTranscript(
            folder / "claude-reviews", conversation_id(0xC1A0DE02), start - 400 - len(_COMMITS) * _DAY
        )
        indexing = CodexRollout(folder / "codex", conversation_id(0xC0DE0001), start - 240)
        charging_vat = ClaudeTranscript(folder / "claude-vat", conversation_id(0xC1A0DE03), start - 520)
        looping = ClaudeTranscript(folder / "claude-migration", conversation_id(0xC1A0DE04), start - 530, "claims")
        self._scripts = {
            fixing: _fixing(fixing),
            reviewing: _reviewing(reviewing),
            indexing: _indexing(indexing),
            charging_vat: _charging_vat(charging_vat),
            looping: _looping(looping),
        }

    def advance(self, now: float) -> None:
        for transcript, script in self._scripts.items():
            while transcript.now <= now and (pause := next(script, None)):
                transcript.now += pause
