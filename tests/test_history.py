"""What is recorded, what is made of it, and a file that cannot be used."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from driver import RUNHUD
from runhud.cli.options import make_setup
from runhud.core.config import user_folders
from runhud.core.forecast import forecast, sample
from runhud.core.history import History, capture
from runhud.core.loading import Loaded
from runhud.core.replay import Replay
from runhud.core.run import RunKey
from runhud.core.store import Store
from synthetic import (
    NOW,
    asking,
    built,
    dry_run,
    own,
    progress,
    run_id,
    source,
    summary_of,
    write,
)
from waiting import until

LOOP = RunKey("runhud", "", "loop")
DAY = 86_400


@pytest.fixture
def history():
    return History(Store(user_folders().state))


def keep(history, *documents, at=NOW):
    history.add([capture(Loaded(built(document), source(), document, []), at) for document in documents], 0)


def recorded(history):
    return {run.key.id: run.versions for run in history.runs()}


def test_at_start_it_stores_dry_runs_and_unfinished_runs_only(runs, watch, history):
    write(runs / "a.jsonl", own("going"), own("done", "completed"), dry_run())
    for _twice in range(2):
        watch().stop()
    assert recorded(history) == {"going": 1, "dry-1": 1}


def test_changes_are_versions_heartbeats_are_not_and_spending_waits_30_seconds(runs, watch, history):
    now = [NOW]
    write(runs / "a.json", own(at=NOW, tokens=1))
    session = watch(clock=lambda: now[0])
    until(lambda: recorded(history))

    def step(seconds, **fields):
        """The marker's version shows that the recorder has heard all before it."""
        now[0] += seconds
        write(runs / "a.json", own(at=now[0], **fields))
        until(lambda: session.monitor.snapshot.runs[LOOP].updated == now[0])
        write(runs / "marker.json", own(str(now[0])))
        until(lambda: str(now[0]) in recorded(history))
        return recorded(history)["loop"]

    assert step(40, tokens=1) == 1
    assert step(1, tokens=2) == 2
    assert step(1, tokens=3) == 2
    assert step(30, tokens=4) == 3
    assert step(1, tokens=4, status="failed") == 4


def test_record_keeps_no_secrets_and_ends_cleanly(runs, history, home, cli):
    write(runs / "dump.json", {"progress": progress(), "auths": {"bank": "hunter2"}})
    with subprocess.Popen([RUNHUD, "record"]) as recorder:
        try:
            until(lambda: recorded(history))
        finally:
            recorder.send_signal(signal.SIGTERM)
    assert recorder.returncode == 0
    assert list(history.load(history.runs()[0].latest.id).document) == ["progress"]
    assert not [file for file in home.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    assert [version["status"] for version in cli("history", "plan-1", "--json").json["versions"]] == ["running"]


def test_no_history(runs, watch, history):
    write(runs / "a.json", own())
    watch(record=False).stop()
    assert not history.store.path.exists()


def test_pruning_goes_oldest_first_and_spares_a_dry_runs_last_version(history):
    keep(history, own("ancient"), dry_run(status="running"), dry_run(), at=NOW - 40 * DAY)
    keep(history, own("older"), at=NOW - 2 * DAY)
    keep(history, own("newer"), at=NOW - DAY)
    history.prune(NOW - 30 * DAY, 1e9)
    assert recorded(history) == {"dry-1": 1, "older": 1, "newer": 1}
    history.prune(0, history.store.select("select sum(length(document)) from versions")[0][0] - 1)
    assert recorded(history) == {"dry-1": 1, "newer": 1}


def test_replay_says_what_changed_at_each_step(history):
    live = own(status="completed")
    keep(history, own(tokens=1_000), asking() | {"tokens": 3_000}, live)
    replay = Replay(history, summary_of(live))
    assert replay.frame(1).changes == ["running → waiting", "gate opened: push to main", "+2k tokens"]
    assert (replay.frame(9).number, replay.frame(9).changes) == (1, ["first seen"])


def spending(*used, status="running"):
    runs = [
        built(own(status=status, at=NOW + 60 * minute, budgets=[{"name": "cost", "used": amount, "limit": 15}]))
        for minute, amount in enumerate(used)
    ]
    return forecast(runs[-1], list(map(sample, runs[:-1])))


def test_a_forecast():
    assert spending(1, 2, 3)["cost"] == (pytest.approx(1), [1, 2, 3], pytest.approx(NOW + 120 + 12 * 60))


def test_no_forecast_when_stopped_spent_flat_restarted_or_too_new():
    none = [
        spending(1, 2, 3, status="paused"),
        spending(1, 9, 15),
        spending(2, 2, 2),
        spending(5, 9, 1),
        spending(1, 2),
    ]
    assert none == [{}] * 5


def from_a_newer_runhud(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("pragma user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "words"), [(from_a_newer_runhud, "newer runhud"), (lambda path: path.write_text("junk" * 999), "damaged")]
)
def test_an_unusable_file_is_left_untouched_and_monitoring_goes_on(runs, watch, history, cli, spoil, words):
    keep(history, own())
    spoil(history.store.path)
    before = history.store.path.read_bytes()
    write(runs / "a.json", own())
    session = watch()
    until(lambda: any(words in problem.message for problem in session.monitor.snapshot.problems))
    write(runs / "b.json", own("b"))
    until(lambda: len(session.monitor.snapshot.runs) == 2)
    session.stop()
    assert words in cli("history").err
    assert history.store.path.read_bytes() == before


def test_versions_wait_out_a_lock(runs, watch, history, monkeypatch):
    monkeypatch.setattr(Store.__init__, "__defaults__", (0.01,))
    monkeypatch.setattr("runhud.core.recorder._RETRY_AFTER", 0.02)
    keep(history, own("earlier"))
    with closing(sqlite3.connect(history.store.path)) as other:
        other.execute("begin immediate")
        write(runs / "a.json", own())
        session = watch()
        until(lambda: any("locked" in problem.message for problem in session.monitor.snapshot.problems))
        (runs / "a.json").unlink()
    until(lambda: "loop" in recorded(history) and not session.monitor.snapshot.problems)


def test_a_full_disk_is_reported_and_loses_nothing(runs, watch, history, monkeypatch):
    keep(history, own("earlier"))
    connect, full = sqlite3.connect, [True]

    def cramped(path, **options):
        database = connect(path, **options)
        if full and path == history.store.path:
            database.execute("pragma max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    monkeypatch.setattr("runhud.core.recorder._RETRY_AFTER", 0.02)
    write(runs / "a.json", own(title=os.urandom(20_000).hex()))
    session = watch(clock=lambda: NOW)
    until(lambda: any("free some space" in problem.message for problem in session.monitor.snapshot.problems))
    full.clear()
    until(lambda: recorded(history) == {"earlier": 1, "loop": 1})


def test_a_format_1_file_opens_whole(history, cli):
    """The fixture is what users have stored: it is never regenerated."""
    history.store.path.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("fixtures") / "synthetic-history-v1.sqlite", history.store.path)
    statuses = {
        run.key.id: [history.load(version.id).run.status for version in history.versions(run.key)]
        for run in history.runs()
    }
    assert statuses == {
        "loop": ["waiting", "completed"],
        run_id(): ["running"],
        "claim-1": ["waiting"],
        "final-response/atlas": ["failed"],
        "bundle@2026-01-15T08:00:00.000Z": ["completed"],
        "dry-1": ["failed"],
        "plan-1": ["waiting"],
        "job-1": ["waiting"],
    }
    assert (
        history.load(history.versions(RunKey("cohorte", "", run_id()))[0].id).run.gates[0].preview.text == "+new line"
    )
    (decision,) = make_setup(None).ledger.all()
    assert (decision.key, decision.outcome, decision.command.argv) == (LOOP, "resolved", ("ctl", "approve", "push"))
    assert "waiting → completed" in cli("history", "loop").out
