"""Commands whose output is a document, and the engine's built-in feed."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from runhud.core.config import FeedConfig
from runhud.core.gates.commands import Refusal
from runhud.core.sources.feeds.calling import CommandFeed
from runhud.core.sources.feeds.feed_set import FeedLoop
from runhud.core.sources.files import feed_output
from runhud.core.system import process
from synthetic import (
    asking,
    dry_run,
    engine_export,
    own,
    progress,
    write,
)
from waiting import is_running, until


@pytest.fixture
def output(producer, configure, tmp_path):
    """The file that a configured feed prints."""
    configure(f'[[feed]]\nname = "api"\ncommand = ["{producer.path}"]\nevery = 0.05')
    producer.then(f"cat '{tmp_path}/output'")
    return tmp_path / "output"


def test_a_one_shot_command_runs_a_feed_once_and_keeps_it_trimmed(output, producer, cli, home):
    write(output, {"progress": progress(), "auths": "hunter2"})
    assert [run["id"] for run in cli("list", "--json").json["runs"]] == ["plan-1"]
    assert len(producer.calls) == 1
    assert not [file for file in home.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize(
    ("shell", "words"),
    [("echo 'HTTP 503' >&2; exit 1", "HTTP 503"), ("echo '<html>'", "not valid JSON"), ("echo {}", "no format")],
)
def test_a_failing_feed_is_a_problem_and_its_last_run_stays(output, producer, cli, shell, words):
    write(output, dry_run())
    cli("list")
    producer.then(shell)
    listed = cli("list", "--json").json
    assert ([run["id"] for run in listed["runs"]], listed["problems"][0]["path"]) == (["dry-1"], "feed api")
    assert words in listed["problems"][0]["message"]


def test_wait_takes_no_verdict_from_a_failing_feeds_old_output(output, cli):
    write(output, own(status="completed"))
    assert cli("wait", "loop", "--timeout", 30).code == 0
    output.unlink()
    assert cli("wait", "loop", "--timeout", 0.5).code == 124


def test_no_dry_run_yet_is_no_problem(output, cli):
    write(output, {"data": None})
    assert cli("list", "--json").json == {"runs": [], "problems": []}


def test_a_feed_is_followed_and_runs_again_before_a_decision(decider, configure, watch, tmp_path):
    output = write(tmp_path / "output", asking())
    configure(f'[[feed]]\nname = "api"\ncommand = ["cat", "{output}"]\nevery = 999')
    session = watch()
    (pending,) = until(lambda: session.snapshot.board.gates)
    shown = session.dispatcher.propose(*pending, "approve")
    write(output, own())
    with pytest.raises(Refusal, match="no longer waiting"):
        session.dispatcher.decide(shown, again=False)
    assert decider.calls == []


def test_a_failing_feed_backs_off_until_it_works(producer, tmp_path):
    loop = FeedLoop(CommandFeed(FeedConfig("api", [str(producer.path)]), tmp_path, feed_output.keep), lambda _: None)
    assert [loop.step() for _ in range(6)] == [20, 40, 80, 160, 300, 300]
    producer.then("echo null")
    assert loop.step() == 10


def test_calls_never_overlap(producer, tmp_path):
    producer.then(f"mkdir '{tmp_path}/calling' || exit 1; sleep 0.2; rmdir '{tmp_path}/calling'; echo null")
    feed = CommandFeed(FeedConfig("api", [str(producer.path)]), tmp_path, feed_output.keep)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(feed.refresh, [None] * 4)) == [None] * 4


@pytest.mark.parametrize(
    "shell",
    [
        "sleep 60 & echo $! >> PIDS; wait",
        "sleep 60 >/dev/null 2>&1 & echo $! >> PIDS; echo null",
        pytest.param(
            "timeout 60 sleep 60 >/dev/null 2>&1 & echo $! >> PIDS; echo null",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="other process groups are found in /proc"),
        ),
    ],
    ids=["still running", "left behind", "left in a group of its own"],
)
def test_a_feeds_children_end_with_the_session(output, producer, watch, tmp_path, shell):
    pids = tmp_path / "pids"
    pids.touch()
    producer.then(shell.replace("PIDS", f"'{pids}'"))
    session = watch()
    until(lambda: len(pids.read_text().split()) >= (1 if "wait" in shell else 3))
    assert is_running(int(pids.read_text().split()[0]))
    session.stop()
    until(lambda: not any(is_running(int(pid)) for pid in pids.read_text().split()))


def test_endless_output_is_cut_off(tmp_path):
    assert "more than the limit" in process.run(["yes"], str(tmp_path), timeout=30, limit=10_000).failure


def test_the_engine_feed_exports_what_is_waiting_or_changed(producer, configure, cli, tmp_path):
    configure(f'[formats.cohorte-engine]\ncommand = ["{producer.path}"]')
    producer.then(f'case $2 in status) cat "{tmp_path}/status";; export) cp "{tmp_path}/$3" "$5";; esac')

    def exported_when(**runs):
        listed = [{"id": id, "status": status, "state_version": version} for id, (status, version) in runs.items()]
        write(tmp_path / "status", {"ok": True, "data": {"runs": listed}})
        for id, (status, version) in runs.items():
            write(tmp_path / id, engine_export(status, id=id, version=version))
        before = len(producer.calls)
        assert {run["id"] for run in cli("list", "--cohorte-engine", "--json").json["runs"]} == set(runs)
        return [call[2] for call in producer.calls[before:] if call[1] == "export"]

    assert exported_when(done=("completed", 1), open=("waiting_user", 1)) == ["open", "done"]
    assert exported_when(done=("completed", 1), open=("waiting_user", 1)) == ["open"]
    assert cli("approve", "req-1", "--cohorte-engine", "--yes").code == 0
    assert ["--json", "approve", "req-1"] in producer.calls
    assert exported_when(done=("completed", 2)) == ["done"]
