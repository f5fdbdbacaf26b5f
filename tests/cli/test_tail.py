"""`runhud tail`, and the events behind it. Every document and log here is synthetic."""

import os
import random
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest
from piloting import setup_on
from runhud.core.config import user_folders
from runhud.core.session.session import Session
from runhud.core.sources.files.loading import rebuild
from runhud.core.store.history.database import Database
from runhud.core.store.history.versions import History, capture
from runhud.core.system import lines
from runhud.core.times import iso
from synthetic import NOW, append, asking, cohorte, engine_export, own, progress, run_id, source, write
from waiting import until

CODER = {"phases": [{"name": "build", "agents": [{"name": "coder", "log": "coder.log"}, {"name": "a [b]"}]}]}


@pytest.fixture
def log(runs):
    write(runs / "a.json", own(log="job.log"))
    return runs / "job.log"


def events(cli, *arguments, run="loop"):
    done = cli("tail", run, "--json", *arguments)
    assert done.code == 0
    return done.json["events"]


def texts(cli, *arguments, run="loop"):
    return [event["text"] for event in events(cli, *arguments, run=run)]


def activity(runs, following=False):
    session = Session(setup_on(runs, None))
    session.read_once()
    (summary,) = session.snapshot.runs.values()
    return session.store.events(summary, session.store.load(summary), following)


def test_a_runs_log_and_its_agents_are_merged_by_time(cli, runs, log):
    write(runs / "a.json", own(log="job.log") | CODER)
    log.write_text(f"{iso(NOW)} [1/3] begun\n{iso(NOW + 2)} [a [b]] failed:\n  a traceback\n{iso(NOW + 4)} over")
    (runs / "coder.log").write_text(f"{iso(NOW + 1)} editing\n{iso(NOW + 3)} [coder] testing\n")
    assert [(event["at"], event["agent"], event["text"]) for event in events(cli)] == [
        (iso(NOW), None, "[1/3] begun"),
        (iso(NOW + 1), "coder", "editing"),
        (iso(NOW + 2), "a [b]", "failed:"),
        (None, None, "  a traceback"),
        (iso(NOW + 3), "coder", "testing"),
        (iso(NOW + 4), None, "over"),
    ]
    assert (texts(cli, "-n", 2), texts(cli, "-n", 0)) == (["testing", "over"], [])
    assert "[coder] testing" in cli("tail", "loop").out


def test_colours_are_dropped_and_other_escapes_made_visible(cli, log):
    log.write_text("\x1b[1;31mFAILED\x1b[0m \x1b]52;c;aGk=\x07\x1b[2J\u202e\n")
    assert texts(cli) == ["FAILED ␛]52;c;aGk=␇␛[2J<U+202E>"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_as_windows_saves_it(cli, log, encoding):
    log.write_bytes("café\r\n\u0a41\u4e00\r\n".encode(encoding))
    assert texts(cli) == ["café", "\u0a41\u4e00"]


@pytest.mark.parametrize("path", ["../secret.log", "link.log", "linked/secret.log", "../runs-2/secret.log", "a\0b"])
def test_a_log_outside_the_watched_folders_is_not_opened(cli, runs, tmp_path, path):
    (tmp_path / "runs-2").mkdir()
    for folder in (tmp_path, tmp_path / "runs-2"):
        (folder / "secret.log").write_text("hunter2\n")
    (runs / "link.log").symlink_to(tmp_path / "secret.log")
    (runs / "linked").symlink_to(tmp_path / "runs-2")
    write(runs / "a.json", own(log=path))
    (text,) = texts(cli)
    assert text.endswith("it lies outside the watched folders")


def test_a_watched_folder_may_be_a_link(cli, runs, log, tmp_path):
    log.write_text("hello\n")
    (tmp_path / "link").symlink_to(runs)
    assert texts(cli, tmp_path / "link") == ["hello"]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda path: None, "it does not exist"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "Is a directory"),
        (lambda path: path.write_bytes(random.Random(1).randbytes(9_000)), "it is binary"),
        (lambda path: path.write_bytes(bytes(9_000)), "it is binary"),
        (lambda path: path.write_text("x" * 3_000_000), "cut: this line has 3,000,000 bytes"),
    ],
)
def test_a_bad_log_gets_a_line_that_says_so(cli, log, make, said):
    make(log)
    (text,) = texts(cli)
    assert said in text and len(text) < 9_000


def test_the_end_of_a_long_log_is_read_in_little_memory(runs, log):
    log.write_text("a line\n" * 3_000_000 + "x" * 9_000_000 + "\nlast\n")
    events = activity(runs)
    tracemalloc.start()
    page = events.before(None, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [event.text[:6] for event in page.events] == ["a line", "xxxxxx", "last"]
    assert peak < 2 << 20


@pytest.mark.parametrize("most", [1, 3, 50])
def test_pages_in_either_direction_give_each_event_once(runs, log, monkeypatch, most):
    monkeypatch.setattr(lines, "WINDOW", 16)
    write(runs / "a.json", own(log="job.log") | CODER)
    chance, expected = random.Random(most), [str(number) for number in range(20)]
    for text in expected:
        with chance.choice([log, runs / "coder.log"]).open("a") as file:
            print(iso(NOW + int(text)), text, file=file)
    events, back, forth, position = activity(runs), [], [], None
    while (page := events.before(position, most)).events:
        back, position = page.events + back, page.start
    while (page := events.after(position, most)).events:
        forth, position = forth + page.events, page.end
    assert [event.text for event in back] == [event.text for event in forth] == expected


def test_following_waits_for_a_lines_end_and_starts_a_truncated_log_over(runs, log, monkeypatch):
    monkeypatch.setattr("runhud.core.sources.logs.tracks._QUIET", 3_600)
    log.write_text("one\ntw")
    events = activity(runs, following=True)
    first = events.before(None, 9)
    log.write_text("one\ntwo\n")
    second = events.after(first.end, 9)
    log.write_text("new\n")
    pages = first, second, events.after(second.end, 9)
    assert [[event.text for event in page.events] for page in pages] == [["one"], ["two"], ["new"]]


def cohorte_event(summary, at, type="tool.started", number=1):
    agent = {"agentId": "agt_coder_web"}
    return {"type": type, "runId": run_id(number), "timestamp": iso(at), "summary": summary, "agent": agent}


def test_cohortes_events_come_from_its_streams_and_its_hosts_log(cli, runs, tmp_path, decider):
    snapshot = {"type": "snapshot", "runId": run_id(), "payload": {"document": cohorte()}}
    append(runs / "a.ndjson", snapshot, cohorte_event("read", NOW), cohorte_event("alive", NOW, "heartbeat"))
    append(runs / "b.ndjson", cohorte_event("wrote", NOW + 1), cohorte_event(f"not {run_id()}", NOW, number=2))
    host = tmp_path / ".cohorte/runs" / run_id() / "host.log"
    host.parent.mkdir(parents=True)
    host.write_text("listening\n")
    found = [(event["agent"], event["kind"], event["text"]) for event in events(cli, run=run_id())]
    assert found == [("coder_web", "tool", "read"), ("coder_web", "tool", "wrote"), ("host", "log", "listening")]
    host.unlink()
    host.symlink_to(tmp_path / ".cohorte/project.yaml")
    assert "outside" in texts(cli, run=run_id())[-1]


def test_the_engines_events_and_devthinks_outcomes(cli, runs):
    write(runs / "a.json", engine_export(), progress())
    assert texts(cli, run="job-1")[:3] == ["build turn started", "900 in, 100 out, 50 cached", "build turn completed"]
    assert events(cli, run="plan-1") == [{"at": iso(NOW), "agent": "open", "kind": "outcome", "text": "opened it"}]


def test_a_run_with_no_events_gives_what_changed_between_its_versions(cli, runs):
    write(runs / "a.json", asking())
    assert "no events" in cli("tail", "loop").err
    versions = [capture(rebuild("runhud", document, source(), []), time.time()) for document in (own(), asking())]
    History(Database(user_folders().state)).add(versions, 0)
    assert texts(cli) == ["first seen: running", "running → waiting", "gate opened: push to main"]


def test_follow_prints_changes_and_then_a_log_that_appears(runs, tmp_path):
    write(runs / "a.json", own())
    output = tmp_path / "output"
    versions = [capture(rebuild("runhud", own(), source(), []), time.time())]
    History(Database(user_folders().state)).add(versions, 0)
    with output.open("w") as file:
        tail = subprocess.Popen([sys.executable, "-m", "runhud", "tail", "loop", "-f"], stdout=file)
    try:
        until(lambda: "first seen" in output.read_text())
        write(runs / "a.json", asking())
        until(lambda: "gate opened" in output.read_text())
        write(runs / "a.json", own(log="job.log"))
        until(lambda: "does not exist" in output.read_text())
        (runs / "job.log").write_text("hello\n")
        until(lambda: "hello" in output.read_text())
    finally:
        tail.send_signal(signal.SIGTERM)
        tail.wait()
    assert len(output.read_text().splitlines()) == 5


def test_follow_ends_when_its_reader_does(log):
    log.write_text("hello\n")
    with subprocess.Popen([sys.executable, "-m", "runhud", "tail", "loop", "-f"], stdout=subprocess.PIPE) as tail:
        try:
            assert tail.stdout.readline() == b"hello\n"
            tail.stdout.close()
            until(lambda: tail.poll() is not None)
        finally:
            tail.kill()
    assert tail.returncode == 0
