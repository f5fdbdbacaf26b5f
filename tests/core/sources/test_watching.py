"""A running store, with a watcher that works, fails, dies or falls silent."""

import shutil
import threading

import pytest
import watchfiles
from runhud.core.store import publisher
from synthetic import NOW, append, asking, own, write
from waiting import until


def titles(session):
    return sorted(summary.title for summary in session.snapshot.newest)


@pytest.fixture
def listen(watch, monkeypatch):
    """Starts a session that learns of changes from file events alone: no routine scan covers for them."""
    monkeypatch.setattr("runhud.core.sources.files.watch._RECONCILING_SHARE", 1e-15)

    def start():
        session, settled = watch(), threading.Event()
        until(
            lambda: session.store._sources[0]._schedule._covered
        )  # the scan that follows the watcher's start has begun
        session.store._publisher.post(settled.set)
        until(settled.is_set)
        return session

    return start


def test_file_events_bring_each_new_version_and_a_deletion(runs, listen):
    session = listen()
    for title in map(str, range(3)):
        write(runs / "a.json", own(title=title))
        until(lambda title=title: titles(session) == [title])
    (runs / "a.json").unlink()
    until(lambda: titles(session) == [])
    assert not session.snapshot.health.polling


@pytest.mark.parametrize("poll", [False, True])
def test_it_follows_files_folders_and_a_recreated_root(runs, watch, listen, tmp_path, poll):
    session = watch(poll=True) if poll else listen()
    write(runs / "a.json", own("a"))
    write(tmp_path / "outside/deep/b.json", own("b"))
    (tmp_path / "outside").rename(runs / "moved")
    until(lambda: titles(session) == ["a", "b"])
    shutil.rmtree(runs)
    until(lambda: titles(session) == [] and str(runs) in session.snapshot.health.missing)
    write(runs / "c.json", own("c"))
    until(lambda: titles(session) == ["c"])


def test_the_store_keeps_giving_freed_memory_back(watch, monkeypatch):
    calls, give_back = [], publisher.return_freed_memory
    monkeypatch.setattr(publisher, "_TIDY_EVERY", 0)
    monkeypatch.setattr(publisher, "return_freed_memory", lambda: calls.append(give_back()))
    session = watch()
    until(lambda: len(calls) > 3)
    assert not session.snapshot.problems


def test_an_unfinished_run_is_followed_with_no_events(runs, listen, monkeypatch):
    """As on macOS, which reports no append to a file that is held open."""

    def silent(*_, stop_event, **__):
        while not stop_event.wait(0.05):
            yield set()

    monkeypatch.setattr(watchfiles, "watch", silent)
    for name, status in (("going", "running"), ("ended", "completed")):
        write(runs / f"{name}.jsonl", own(name, status), at=NOW)
    session = listen()
    for name in ("ended", "going"):
        append(runs / f"{name}.jsonl", own(name, title=f"{name}, later"))
    until(lambda: "going, later" in titles(session))
    assert titles(session) == ["ended", "going, later"]


def test_a_renamed_ignored_file_is_named_anew(runs, listen):
    file = write(runs / "old.json", {"name": "shop"})
    session = listen()
    file.rename(runs / "new.json")
    until(lambda: session.snapshot.health.ignored == [str(runs / "new.json")])


def failing_at_start(*_, **__):
    raise OSError("inotify watch limit reached")


def dying(*_, **__):
    yield set()
    raise RuntimeError("the watcher broke")


def silent(*_, stop_event, **__):
    yield set()
    stop_event.wait()


@pytest.mark.parametrize(
    ("watcher", "why"), [(failing_at_start, "inotify"), (dying, "broke"), (silent, "does not report")]
)
def test_it_polls_and_says_why_when_watching_fails(runs, watch, monkeypatch, watcher, why):
    monkeypatch.setattr(watchfiles, "watch", watcher)
    monkeypatch.setattr("runhud.core.sources.files.watch.TICK", 0.02)
    session = watch()
    for title in map(str, range(5)):
        write(runs / "a.json", own(status="completed", title=title))  # an unfinished run is also checked between scans
        until(lambda title=title: titles(session) == [title])
    assert why in until(lambda: session.snapshot.health.watch_trouble)
    assert session.snapshot.health.polling


def test_it_goes_back_to_file_events_when_watching_works_again(runs, watch, monkeypatch):
    working = watchfiles.watch
    monkeypatch.setattr(watchfiles, "watch", failing_at_start)
    monkeypatch.setattr("runhud.core.sources.files.watch._RETRY_AFTER", 0.05)
    monkeypatch.setattr("runhud.core.sources.files.watch._RECONCILING_SHARE", 1e-15)
    session = watch()
    until(lambda: session.snapshot.health.polling)
    monkeypatch.setattr(watchfiles, "watch", working)
    until(lambda: not session.snapshot.health.polling)
    for title in map(str, range(3)):
        write(runs / "a.json", own(title=title))
        until(lambda title=title: titles(session) == [title])


def test_on_attention_runs_once_for_each_new_gate_and_never_for_the_first_scan(runs, listen, configure, producer):
    configure(f'on_attention = ["{producer.path}", "{{title}}: {{what}}", "{{run}}", "{{reason}}"]')
    write(runs / "old.json", asking("old"))
    session = listen()
    write(runs / "a.json", asking("-a", what="$(reboot) {run}"))
    until(lambda: producer.calls)
    write(runs / "a.json", asking("-a", what="$(reboot) {run}") | {"tokens": 5})
    until(lambda: any(summary.tokens for summary in session.snapshot.newest))
    write(runs / "b.json", own("b", "failed"))
    until(lambda: len(producer.calls) > 1)
    assert producer.calls == [[" -a: $(reboot) {run}", " -a", "gate"], ["b: failed", "b", "failed"]]


def test_stopping_ends_every_thread(listen):
    before = set(threading.enumerate())
    listen().stop()
    until(lambda: set(threading.enumerate()) <= before)


def test_a_link_that_is_pointed_elsewhere_or_removed_loses_no_events(runs, listen):
    write(runs / "monday/a.json", own(title="first"))
    (runs / "tuesday").mkdir()
    links = [runs / name for name in ("a", "latest", "z")]  # the watcher knows a folder by the last name that it met
    for link in links:
        link.symlink_to("monday")
    session = listen()
    for title in ("linked", "moved", "unlinked"):
        write(runs / "monday/a.json", own(title=title))
        until(lambda title=title: titles(session) == [title])
        for link in links:
            link.unlink(missing_ok=True)
            if title == "linked":
                link.symlink_to("tuesday")
        schedule, files = session.store._sources[0]._schedule, session.store._sources[0]._indexer.files
        until(lambda s=schedule, f=files, n=3 * (title == "linked"): len(f.links) == n and s._covered and not s._unsure)


@pytest.mark.parametrize(("took", "pause"), [(0.001, 0.1), (0.05, 0.5), (30, 1)])
def test_a_snapshot_that_was_slow_to_make_puts_off_the_next_by_up_to_a_second(took, pause):
    assert publisher._pause_after(publisher.Snapshot(), took) == pytest.approx(pause)
