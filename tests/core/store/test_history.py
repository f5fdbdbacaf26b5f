"""What is recorded, what is made of it, and a file that cannot be used."""

import json
import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from driver import RUNHUD
from layout import FIXTURES
from runhud.cli.options import make_setup
from runhud.core.config import user_folders
from runhud.core.domain.past import ALL_PAST
from runhud.core.domain.run import RunKey
from runhud.core.domain.spend.forecast import forecast, sample
from runhud.core.session.replay import Replay
from runhud.core.session.session import Session
from runhud.core.sources.base import Loaded
from runhud.core.store import recording
from runhud.core.store.history.database import Database
from runhud.core.store.history.dismissals import DismissalLog
from runhud.core.store.history.earlier_releases import FormerKeys
from runhud.core.store.history.figures import figures_in, pack
from runhud.core.store.history.versions import History, capture
from synthetic import (
    NOW,
    asking,
    built,
    dry_run,
    one_of_each,
    own,
    progress,
    recognise,
    run_id,
    source,
    summary_of,
    write,
)
from waiting import PATIENCE, until

LOOP = RunKey("runhud", "", "loop")
DAY = 86_400


@pytest.fixture(autouse=True)
def trouble_is_reported_at_once(monkeypatch):
    monkeypatch.setattr("runhud.core.store.recording._REPORT_AFTER", 0)


@pytest.fixture
def history():
    return History(Database(user_folders().state))


def keep(history, *documents, at=NOW):
    history.add([capture(Loaded(built(document), source(), document, []), at) for document in documents], 0)


def recorded(history):
    return {run.key.id: run.versions for run in history.runs()}


def test_at_start_it_stores_each_run_once(runs, watch, history):
    write(runs / "a.jsonl", own("going"), own("done", "completed"), dry_run())
    for _twice in range(2):
        watch().stop()
    assert recorded(history) == {"going": 1, "done": 1, "dry-1": 1}


def test_ended_runs_are_stored_without_being_built_again_however_they_are_saved(runs, watch, history, monkeypatch):
    def ended(name):
        return own(name, "completed", title=f"café {name}")

    write(runs / "plain.json", ended("plain"))
    write(runs / "lines.jsonl", ended("first"), ended("second"))
    (runs / "marked.json").write_text(json.dumps(ended("marked"), ensure_ascii=False, indent=2), "utf-8-sig")
    (runs / "wide.json").write_text(json.dumps(ended("wide")), "utf-16")
    (runs / "array.json").write_text(json.dumps([ended("element")]))
    (runs / "half.json").write_text(json.dumps(ended("half") | {"summary": "\ud800"}))
    built_again = []
    monkeypatch.setattr(recording, "capture", lambda *a: built_again.append(a[0].run.key.id) or capture(*a))
    session = watch()
    until(lambda: len(recorded(history)) == 7)
    assert sorted(built_again) == ["element", "half", "wide"]
    for run in history.runs():
        assert history.load(run.latest.id).document == session.store.load(session.snapshot.runs[run.key]).document


def test_a_file_that_was_rewritten_is_not_taken_for_the_version_that_was_summarized(runs):
    write(runs / "a.json", own(status="completed", title="one"), at=NOW)
    session = Session(make_setup(None))
    session.read_once()
    summary = session.snapshot.runs[LOOP]
    assert [json.loads(document)["title"] for _, document in session.store.as_written([summary])] == ["one"]
    write(runs / "a.json", own(status="completed", title="two"), at=NOW + 1)
    assert list(session.store.as_written([summary])) == [(summary, None)]


def test_changes_are_versions_heartbeats_are_not_and_spending_waits_30_seconds(runs, watch, history, monkeypatch):
    monkeypatch.setattr(recording, "_SLIGHT_WITHIN", 0)
    now = [NOW]
    write(runs / "a.json", own(at=NOW, tokens=1))
    session = watch(clock=lambda: now[0])
    until(lambda: recorded(history))

    def step(seconds, **fields):
        """The marker's version shows that the recorder has heard all before it."""
        now[0] += seconds
        write(runs / "a.json", own(at=now[0], **fields))
        until(lambda: session.snapshot.runs[LOOP].updated == now[0])
        write(runs / "marker.json", own(str(now[0])))
        until(lambda: str(now[0]) in recorded(history))
        return recorded(history)["loop"]

    assert step(40, tokens=1) == 1
    assert step(1, tokens=2) == 2
    assert step(1, tokens=3) == 2
    assert step(30, tokens=4) == 3
    assert step(1, tokens=4, status="failed") == 4


def as_last_seen(history):
    return history.load(history.runs()[0].latest.id, as_last_seen=True).document


@pytest.mark.parametrize("status", ["running", "completed"])
@pytest.mark.parametrize("dated", [True, False], ids=["dated", "undated"])
@pytest.mark.parametrize("is_open", [True, False], ids=["while open", "between two starts"])
@pytest.mark.parametrize("change", [{"title": "two"}, {"log": "two.log"}, {"tokens": 2}, {"own field": "two"}], ids=str)
def test_a_change_too_slight_for_a_version_is_still_in_the_past_run(
    runs, watch, history, status, dated, is_open, change
):
    first = own(status=status, title="one", log="one.log", tokens=1) | {"own field": "one"}
    if not dated:
        del first["updated"]
    write(runs / "a.json", first)
    session = watch(clock=lambda: NOW)
    until(lambda: recorded(history))
    if not is_open:
        session.stop()
    write(runs / "a.json", first | change)
    session = session if is_open else watch(clock=lambda: NOW)
    until(lambda: as_last_seen(history) == first | change)
    (runs / "a.json").unlink()
    session.store.include_past("test", ALL_PAST)
    until(lambda: session.snapshot.past.runs)
    past = session.snapshot.past.runs[LOOP]
    assert session.store.load(past).document == first | change
    (version,) = session.store.versions(past)
    assert session.store.load(past.replace(version=version.id)).document == first


def test_a_slight_change_waits_only_for_as_long_as_the_one_before_it_warrants(runs, watch, history, monkeypatch):
    monkeypatch.setattr(recording, "_SLIGHT_WITHIN", 3_600)
    write(runs / "a.json", own(title="first"))
    watch()
    until(lambda: recorded(history))
    for title in ("second", "third"):
        write(runs / "a.json", own(title=title))
        until(lambda title=title: as_last_seen(history)["title"] == title)


def test_only_the_last_version_is_kept_twice_and_only_if_its_document_has_changed(runs, watch, history):
    def amended():
        return history.database.select("select count(amended) from versions")[0][0]

    documents = own(), own("done", "completed")
    write(runs / "a.jsonl", *documents, at=NOW)
    watch().stop()
    write(runs / "a.jsonl", *documents, own("new"), at=NOW + 1)
    watch().stop()
    assert (len(recorded(history)), amended()) == (3, 0)
    watch()
    write(runs / "a.jsonl", own(title="Renamed"))
    until(lambda: amended() == 1)
    write(runs / "a.jsonl", own(status="failed"))
    until(lambda: recorded(history)["loop"] == 2)
    assert amended() == 0


def test_an_earlier_file_that_a_run_falls_back_on_amends_nothing(runs, watch, history):
    write(runs / "early.json", own(at=NOW, title="early"))
    write(runs / "late.json", own(at=NOW + 5, title="late"))
    watch().stop()
    (runs / "late.json").unlink()
    watch().stop()
    assert as_last_seen(history)["title"] == "late"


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


def test_a_member_that_is_named_like_a_secret_is_masked_in_recorded_versions(runs, history, watch):
    documents = one_of_each()
    kinds = ["rulebase", "aisa", "cohorte", "engine", "observation", "runhud"]
    for kind in kinds:
        write(runs / f"{kind}.json", documents[kind] | {"api_key": "hunter2", "login": {"password": "hunter2"}})
    watch()
    until(lambda: len(history.runs()) == len(kinds))
    for run in history.runs():
        stored = history.load(run.latest.id).document
        assert (stored["api_key"], stored["login"]) == ("***", {"password": "***"})


def test_the_variables_that_tell_test_cases_apart_are_recorded_as_they_are(history):
    document = one_of_each()["promptfoo"]
    for row in document["results"]["results"]:
        row["vars"] = {"sort_key": "price"}
    (found,) = recognise(document, source())
    history.add([capture(Loaded(built(document), source(), found.found.document, []), NOW)], 0)
    executions = history.load(history.runs()[0].latest.id).run.executions
    assert executions and all("sort_key=price" in str(execution.cell) for execution in executions)


def test_no_history(runs, history):
    write(runs / "a.json", own())
    session = Session(make_setup(None, no_history=True))
    session.store.note_dashboard()
    session.start()
    session.store.include_past("test", ALL_PAST, wait=True)
    session.stop()
    assert not history.database.path.exists()


def test_only_earlier_versions_age_out_and_size_takes_the_oldest_but_no_dry_run(history):
    for age, ids in ((12, ["ancient"]), (6, ["older"]), (1, ["newer"])):
        at = NOW - age * DAY
        keep(history, *(own(id, status, at) for id in ids for status in ("running", "failed")), at=at)
        keep(history, dry_run(at=NOW - 20 * DAY), at=at)
    keep(history, own("recorded late", "failed", NOW - 15 * DAY))
    history.prune(NOW, 10, 1e9)
    assert recorded(history) == {"dry-1": 1, "ancient": 1, "older": 2, "newer": 2, "recorded late": 1}
    history.prune(NOW, 10, history.database.select("select sum(length(document)) from versions")[0][0] - 1)
    assert recorded(history) == {"dry-1": 1, "ancient": 1, "older": 2, "newer": 2}
    history.prune(NOW, 10, 0)
    assert recorded(history) == {"dry-1": 1}
    assert len(history.database.select("select figures from runs")) == 5


@pytest.mark.parametrize("wrong", [0, NOW + 3_650 * DAY], ids=["back", "ahead"])
def test_a_wrong_date_prunes_nothing_while_it_lasts_or_afterwards(history, wrong):
    keep(history, own("before"), at=NOW)
    keep(history, own("during"), at=wrong)
    history.prune(wrong, 30, 1e9)
    keep(history, own("after"), at=NOW + 60)
    history.prune(NOW + 60, 30, 1e9)
    assert set(recorded(history)) == {"before", "during", "after"}


def test_a_clock_that_jumps_while_recording_ages_nothing(runs, watch, history, configure, monkeypatch):
    monkeypatch.setattr("runhud.core.store.recording._PRUNE_EVERY", 0)
    configure("history_days = 2")
    keep(history, own("too old"), own("too old", "failed"), at=NOW - 3 * DAY)
    keep(history, own("recent"), own("recent", "failed"), at=NOW - DAY)
    now = [NOW]
    session = watch(clock=lambda: now[0])
    until(lambda: recorded(history) == {"too old": 1, "recent": 2})
    now[0] += 5 * DAY
    write(runs / "a.json", own())
    until(lambda: "loop" in recorded(history))
    session.stop()
    assert recorded(history) == {"too old": 1, "recent": 2, "loop": 1}


def test_replay_says_what_changed_at_each_step(history):
    live = own(status="completed")
    keep(history, own(tokens=1_000), asking() | {"tokens": 3_000}, live)
    replay = Replay(Session(make_setup(None)).store, summary_of(live))
    assert replay.frame(1).changes == ["running → waiting", "gate opened: push to main", "+2k tokens"]
    assert (replay.frame(9).number, replay.frame(9).changes) == (1, ["first seen"])


def spending(*used, status="running"):
    runs = [
        built(own(status=status, at=NOW + 60 * minute, budgets=[{"name": "cost", "used": amount, "limit": 15}]))
        for minute, amount in enumerate(used)
    ]
    return forecast(runs[-1], list(map(sample, runs[:-1])))


def test_a_forecast():
    assert spending(1, 2, 3)["cost"] == (pytest.approx(1), [1, 1], pytest.approx(NOW + 120 + 12 * 60))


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
    spoil(history.database.path)
    before = history.database.path.read_bytes()
    write(runs / "a.json", own())
    session = watch()
    until(lambda: any(words in problem.message for problem in session.snapshot.problems))
    write(runs / "b.json", own("b"))
    until(lambda: len(session.snapshot.runs) == 2)
    session.stop()
    assert words in cli("history").err
    assert history.database.path.read_bytes() == before


@contextmanager
def locked(history, mode="normal"):
    """In exclusive mode, even reading is refused."""
    keep(history, own("earlier"))
    with closing(sqlite3.connect(history.database.path, check_same_thread=False)) as other:
        other.executescript(f"pragma locking_mode = {mode}; begin immediate")
        yield other


def overwrite(runs, session, document):
    """Returns once the recorder holds this version in memory."""
    held = len(session._recorder._captures)
    write(runs / "latest.json", document)
    until(lambda: len(session._recorder._captures) > held)


@pytest.mark.parametrize("mode", ["normal", "exclusive"])
def test_versions_are_captured_while_the_file_is_locked(runs, watch, history, monkeypatch, mode):
    monkeypatch.setattr(Database.__init__, "__defaults__", (2 * PATIENCE,))  # waiting as others do would fail the test
    with locked(history, mode):
        write(runs / "a.json", own())
        session = watch()
        until(lambda: session._recorder._captures)
        (runs / "a.json").unlink()
        for number in range(3):
            overwrite(runs, session, dry_run(f"dry-{number}"))
        until(lambda: any("not being recorded" in problem.message for problem in session.snapshot.problems))
    until(lambda: set(recorded(history)) == {"earlier", "loop", "dry-0", "dry-1", "dry-2"})
    until(lambda: not any("not being recorded" in problem.message for problem in session.snapshot.problems))


def test_stopping_waits_for_a_lock_and_says_so(runs, watch, history):
    with locked(history) as other:
        session = watch()
        overwrite(runs, session, own())
        told = []
        session.stop(lambda line: (told.append(line), other.rollback()))
    assert "loop" in recorded(history)
    assert len(told) == 1 and "waiting" in told[0]


def test_versions_that_a_lock_outlasts_are_reported_lost(runs, watch, history, monkeypatch):
    monkeypatch.setattr("runhud.core.store.recording._LAST_WRITE", 0.1)
    with locked(history):
        session, told = watch(), []
        overwrite(runs, session, own())
        session.stop(told.append)
    assert "1 version could not be written" in told[-1]


@pytest.mark.parametrize("how", ["deleted", "damaged", "replaced"])
def test_a_new_database_gets_what_is_on_disk(runs, watch, history, tmp_path, monkeypatch, how):
    monkeypatch.setattr("runhud.core.gates.ledger._EVERY", 0.05)
    write(runs / "a.jsonl", dry_run(), own())
    session, path = watch(), history.database.path
    until(lambda: len(recorded(history)) == 2)
    until(lambda: len(history.database.select("select id from runs where digest")) == 2)
    until(lambda: not Path(f"{path}-wal").exists())
    if how == "damaged":
        (tmp_path / "junk").write_text("junk" * 999)
        (tmp_path / "junk").replace(path)  # in one step, or the recorder may fill the emptied file anew
        until(lambda: any("move it aside" in problem.message for problem in session.snapshot.problems))
    if how == "replaced":  # by one that another runhud has already filled further
        other = History(Database(tmp_path / "other"))
        keep(other, own("a"), own("b"), own("c"))
        other.database.path.replace(path)
    else:
        path.rename(tmp_path / "aside")
    until(lambda: recorded(history).items() >= {"dry-1": 1, "loop": 1}.items())


def test_a_full_disk_is_reported_and_loses_nothing(runs, watch, history, monkeypatch):
    keep(history, own("earlier"))
    connect, full = sqlite3.connect, [True]

    def cramped(path, **options):
        database = connect(path, **options)
        if full and path == history.database.path:
            database.execute("pragma max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    monkeypatch.setattr("runhud.core.store.recording._RETRY_AFTER", 0.02)
    write(runs / "a.json", own(title=os.urandom(20_000).hex()))
    session = watch(clock=lambda: NOW)
    until(lambda: any("free some space" in problem.message for problem in session.snapshot.problems))
    full.clear()
    until(lambda: recorded(history) == {"earlier": 1, "loop": 1})


def test_a_format_1_file_opens_whole(history, cli):
    """The fixture is what users have stored: it is never regenerated."""
    history.database.path.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "synthetic-history-v1.sqlite", history.database.path)
    statuses = {
        run.key.id: [history.load(version.id).run.status for version in FormerKeys(history).versions(run.key)]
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
        history.load(next(iter(FormerKeys(history).versions(RunKey("cohorte", "", run_id())))).id)
        .run.gates[0]
        .preview.text
        == "+new line"
    )
    (decision,) = Session(make_setup(None)).ledger.decision_log.all()
    assert (decision.key, decision.outcome, decision.command.argv) == (LOOP, "resolved", ("ctl", "approve", "push"))
    assert "waiting → completed" in cli("history", "loop").out


def test_a_format_2_file_opens_whole(history, cli):
    """The fixture is what users have stored: it is never regenerated."""
    history.database.path.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "synthetic-history-v2.sqlite", history.database.path)
    loaded = {
        run.key.id: [history.load(one.id).run for one in FormerKeys(history).versions(run.key)]
        for run in history.runs()
    }
    assert {id: [run.status for run in versions] for id, versions in loaded.items()} == {
        "loop": ["waiting", "completed"],
        "nightly": ["running", "failed"],
        run_id(): ["running", "failed"],
    }
    assert loaded["nightly"][0].usage[0].model == "house"
    session = Session(make_setup(None))
    decision, action = session.ledger.decision_log.all()
    assert (decision.key, decision.outcome, decision.answer, decision.reason) == (LOOP, "resolved", "squash", "agreed")
    assert decision.request and decision.dropped.existing and decision.site.file == "/srv/shop/runs/loop.json"
    assert (action.action, action.outcome, action.run_state) == ("retry", "sent", ("failed", "FAILED", None))
    assert "waiting → completed" in cli("history", "loop").out
    failed = summary_of(own("nightly", "failed", NOW), "/srv/shop/runs/nightly.json")
    assert DismissalLog(history.database, 0).read().covers(failed, "failed")


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_file_is_copied_aside_before_it_is_converted(history, version):
    def dump(path):
        with closing(sqlite3.connect(path)) as database:
            return database.execute("pragma user_version").fetchone(), list(database.iterdump())

    folder = history.database.path.parent
    folder.mkdir(parents=True)
    shutil.copy(FIXTURES / f"synthetic-history-v{version}.sqlite", history.database.path)
    before = dump(history.database.path)
    assert history.runs()
    copy = folder / f"history.format-{version}.sqlite"
    assert dump(copy) == before != dump(history.database.path)
    assert copy.stat().st_mode & 0o077 == 0


def test_figures_are_the_same_from_a_worker_process_so_they_are_not_written_again():
    for summary in map(summary_of, one_of_each().values()):
        from_worker = pickle.loads(pickle.dumps(summary))
        assert pack(figures_in(from_worker, "")) == pack(figures_in(summary, ""))
