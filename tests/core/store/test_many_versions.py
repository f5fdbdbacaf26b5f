"""Of a run with many recorded versions, only those that are shown are read."""

import time

import pytest
from runhud.core.domain.summary import Location
from runhud.core.session.session import Session
from runhud.core.session.setup import Setup
from runhud.core.sources.files.loading import rebuild
from runhud.core.store.history import recorded, run_versions, versions
from runhud.core.store.history.database import Database
from runhud.core.store.history.real_paths import RealPaths
from synthetic import own, write

VERSIONS = 500


def version(number):
    """Only its budget changes, for which a log has no words. It waited at a gate early on."""
    gates = [{"id": "push", "what": "push to main"}] if number == 5 else []
    budgets = [{"name": "steps", "used": number, "limit": 1e6}]
    at = time.time() - VERSIONS + number
    return own(status="waiting" if gates else "running", at=at, project="shop", gates=gates, budgets=budgets)


@pytest.fixture(params=["under its key", "under its former key"])
def work(request, runs, home, monkeypatch):
    """Counts the versions that are unpacked, and those that are listed."""
    database, location = Database(home / ".local/state/runhud"), Location(str(runs / "a.json"), 0)
    write(runs / "a.json", version(VERSIONS - 1))
    loaded = (rebuild("runhud", version(number), location, []) for number in range(VERSIONS))
    captures = [versions.capture(one, one.run.updated) for one in loaded]
    versions.History(database).add(captures, 0, RealPaths([str(runs)]))
    if request.param == "under its former key":
        with database.writing() as connection:
            connection.execute("update versions set scope = ''")
    done, unpack, listed = {"unpacked": [], "listed": []}, versions.unpack, run_versions.Listed
    monkeypatch.setattr(versions, "unpack", lambda *stored: done["unpacked"].append(1) or unpack(*stored))
    monkeypatch.setattr(run_versions, "Listed", lambda *row: done["listed"].append(1) or listed(*row))
    return done


def test_the_shell_reads_what_it_prints(cli, runs, work):
    assert cli("tail", "loop", runs, "-n", 20).out.count("spending only") == 20
    assert len(work["unpacked"]) == 21 and len(work["listed"]) < 30
    printed = cli("history", "loop").out
    assert "500 versions" in printed and "the last 200" in printed and "first seen" not in printed
    assert len(work["unpacked"]) == 21 + 201 and len(work["listed"]) < 300
    assert len(cli("history", "loop", "--json").json["versions"]) == VERSIONS
    assert "gate opened: push to main" in cli("tail", "loop", runs, "-n", VERSIONS).out


def test_the_panes_read_the_latest_versions_and_those_around_a_wait(watch, work):
    session = watch(record=False)
    (summary,) = session.snapshot.newest
    reviewed = session.review(session.inspect(summary))
    assert len(reviewed.waits) == 1 and "steps" in reviewed.forecasts
    assert len(work["unpacked"]) < 40 and len(work["listed"]) < 100


def test_samples_are_kept_only_for_the_runs_that_were_lately_forecast(runs, work):
    session = Session(Setup([str(runs)]))
    session.read_once()  # a started one has a thread that makes forecasts too
    (summary,) = session.snapshot.newest
    run = session.store.load(summary).run

    def versions_read():
        work["unpacked"].clear()
        session.store.forecasts(summary, run)
        return len(work["unpacked"])

    assert versions_read() and not versions_read()
    for number in range(recorded._SAMPLED_RUNS):
        session.store.forecasts(summary.replace(key=summary.key._replace(id=str(number))), run)
    assert versions_read()
