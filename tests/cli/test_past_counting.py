"""What is remembered counts once, however the files are forked, moved or restored."""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest
from runhud.core.config import user_folders
from runhud.core.domain.run import Tokens
from runhud.core.times import iso
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from synthetic import NOW, observation, own, write
from waiting import until

ONE, TWO = map(conversation_id, (1, 2))


@pytest.fixture
def spent(cli):
    return lambda *where: cli("spend", "--json", *where).json["total"]


@pytest.fixture
def orphaned_fork(home, spent):
    """It has copies of the 50,000 tokens of an origin that has gone, and 7 of its own."""
    origin = ClaudeTranscript(home / ".claude", ONE, time.time() - 600)
    origin.prompt("Fix the totals")
    origin.reply("The ledger is wrong.", tokens=Tokens(50_000))
    fork = ClaudeTranscript(origin.home, TWO, origin.now + 60)
    for line in origin.path.read_text().splitlines():
        fork.append(json.loads(line) | {"sessionId": TWO})
    fork.prompt("Another way")
    fork.reply("Done.", tokens=Tokens(7))
    spent("--agents")
    origin.path.unlink()
    return fork


@pytest.mark.parametrize("command", ["list", "spend", "gates"])
def test_a_command_remembers_only_a_forks_own_share(cli, spent, orphaned_fork, command):
    cli(command, "--agents")
    orphaned_fork.path.unlink()
    assert spent("--agents")["tokens"] == 50_007


def test_a_dashboard_soon_remembers_only_a_forks_own_share(orphaned_fork, watch, configure):
    def remembered_tokens():
        with closing(sqlite3.connect(user_folders().state / "history.sqlite")) as database:
            return database.execute("select sum(json_extract(figures, '$.tokens')) from runs").fetchone()[0]

    configure("[formats.claude-code]\nfollow = true")
    orphaned_fork.reply("And more.", tokens=Tokens(3))
    watch()
    until(lambda: remembered_tokens() == 50_010)


def test_restoring_an_earlier_run_of_an_id_keeps_the_later_one(runs, cli, spent):
    def run_again(start, cost, written):
        path = write(runs / "a.json", own(status="completed", started=iso(start), cost_usd=cost))
        os.utime(path, (written, written))
        return spent()["cost_usd"]

    assert [run_again(NOW, 2, NOW + 9), run_again(NOW + 60, 3, NOW + 69), run_again(NOW, 2, NOW + 99)] == [2, 5, 5]
    (runs / "a.json").unlink()
    assert spent()["cost_usd"] == 5
    assert cli("forget", f"loop@{iso(NOW + 60)}", "--yes").code == 0
    assert spent()["cost_usd"] == 2


@pytest.mark.parametrize(("first", "second"), [("a", "b"), ("b", "a")])
def test_a_moved_run_is_not_past_while_its_new_file_cannot_be_read(runs, cli, first, second):
    write(runs / first / "x.json", own(status="completed", at=NOW))
    cli("list")
    moved = (runs / first).rename(runs / second) / "x.json"
    cli("list")
    moved.write_text('{"runhud": 1, "stat')
    assert cli("list", "--all", "--json").json["runs"] == []
    assert cli("forget", "loop", "--yes").code != 0
    moved.unlink()
    assert [run["flags"] for run in cli("list", "--all", "--json").json["runs"]] == [["gone"]]


def test_a_run_that_is_known_by_its_path_counts_once_when_it_moves(runs, cli, spent):
    path = write(runs / "a/x.json", observation())
    before = spent()
    assert before["cost_usd"]
    for old, new in ("ab", "bc", "ca"):
        (runs / old).rename(runs / new)
        assert spent("--no-history") == spent() == before
    path.unlink()
    assert spent() == before | {"past_runs": 1}
    (run,) = cli("list", "--all", "--json").json["runs"]
    assert cli("forget", run["key"], "--yes").code == 0
    assert cli("list", "--all", "--json").json["runs"] == []


def test_repeats_of_a_case_in_one_file_are_not_taken_for_a_move(runs, spent):
    path = write(runs / "x.jsonl", observation(), observation())
    before = spent()
    path.unlink()
    assert spent() == before | {"past_runs": 2}


def test_a_conversation_that_starts_its_deleted_transcript_again_keeps_what_it_spent(home, spent):
    for age, count, total in ((200_000, 50_000, 50_000), (100_000, 7, 50_007), (600, 3, 50_010)):
        talk = ClaudeTranscript(home / ".claude", ONE, time.time() - age)
        talk.prompt("Fix the totals")
        talk.reply("Done.", tokens=Tokens(count))
        assert spent("--agents")["tokens"] == spent("--agents")["tokens"] == total
        talk.path.unlink()
        assert spent("--agents")["tokens"] == total


@pytest.mark.parametrize("correction", [{"model": "claude-sonnet-4-0"}, {"input": 1_000, "output": 9_000}])
def test_a_correction_that_keeps_the_files_time_and_size_is_remembered(cli, runs, correction):
    usage = {"model": "claude-sonnet-4-5", "input": 9_000, "output": 1_000}
    file, written = runs / "a.json", time.time() - 60
    for version in (usage, usage | correction):
        file.write_text(json.dumps(own(status="completed", at=written, usage=[version])))
        os.utime(file, (written, written))
        (row,) = cli("spend", runs, "--by", "model", "--json").json["rows"]
    file.unlink()
    assert cli("spend", runs, "--by", "model", "--json").json["rows"] == [row | {"past_runs": 1}]
