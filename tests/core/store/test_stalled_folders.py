"""A folder that does not answer, as a dead mount does not, costs only its own runs."""

import ctypes
import gc
import os
import threading
import time
import weakref
from contextlib import suppress

import pytest
from runhud.cli.options import make_setup
from runhud.core.session.session import Session
from runhud.core.system import disk
from synthetic import asking, own, write
from waiting import until


class Mount:
    """While it is dead, the system calls that are named hang on any path in its folder."""

    def __init__(self, monkeypatch, folder):
        self.folder, self._monkeypatch = folder, monkeypatch
        self._is_alive = threading.Event()

    def die(self, calls=("stat", "lstat", "scandir", "open")):
        self._is_alive.clear()
        for name in calls:
            self._monkeypatch.setattr(os, name, self._hanging(getattr(os, name)))

    def _hanging(self, call):
        def hanging(path, *arguments, **options):
            if str(path).startswith(str(self.folder)):
                self._is_alive.wait()
            return call(path, *arguments, **options)

        return hanging

    def revive(self):
        self._is_alive.set()
        until(lambda: not disk.stalled_folders())


@pytest.fixture(params=["beside", "inside"])
def mount(request, runs, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "PATIENCE", 0.9)
    folder = (tmp_path if request.param == "beside" else runs) / "mount"
    write(folder / "deep/far.json", own("far"))
    write(runs / "near.json", asking())
    mount = Mount(monkeypatch, folder)
    mount.watched = [str(runs), str(folder)] if request.param == "beside" else [str(runs)]
    yield mount
    mount.revive()


def ids(session):
    return sorted(key.id for key in session.snapshot.runs)


def test_gates_elsewhere_are_decided_and_the_folder_is_named_until_it_answers(mount, decider):
    session = Session(make_setup(None, mount.watched))
    session.start()
    try:
        until(lambda: ids(session) == ["far", "loop"])
        mount.die()
        proposal = session.dispatcher.propose(*session.snapshot.board.gates[0], "approve")
        assert session.dispatcher.decide(proposal).outcome == "sent"
        (problem,) = until(lambda: session.snapshot.problems)
        assert problem.path == str(mount.folder) and "does not answer" in problem.message
        mount.revive()
        until(lambda: ids(session) == ["far", "loop"] and not session.snapshot.problems)
    finally:
        session.stop()


@pytest.mark.parametrize("calls", [("stat", "lstat", "scandir", "open"), ("open",)])
def test_a_command_lists_the_other_runs_and_names_what_does_not_answer(mount, cli, calls):
    mount.die(calls)
    listed = cli("list", "--json", *mount.watched).json
    assert [run["id"] for run in listed["runs"]] == ["loop"]
    (problem,) = listed["problems"]
    assert problem["path"].startswith(str(mount.folder)) and "does not answer" in problem["message"]


@pytest.mark.parametrize("mount", ["inside"], indirect=True)
def test_a_pause_of_the_whole_process_does_not_make_a_healthy_folder_count_as_stalled(mount, runs, monkeypatch):
    stat = os.stat

    def pausing(path, *arguments, **options):
        if path == str(runs):
            time.sleep(0.01)
            ctypes.PyDLL(None).usleep(500_000)  # it keeps Python's lock, so no thread runs, as after Ctrl+Z
            time.sleep(0.01)
        return stat(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", pausing)
    mount.die()
    with pytest.raises(disk.StalledError):
        disk.stat(str(runs / "mount/deep/far.json"))
    assert disk.stalled_folders() == [str(mount.folder)]


def test_a_call_that_fails_keeps_nothing_of_its_caller_until_the_collector_comes(runs):
    def look():
        in_use = set()
        with suppress(FileNotFoundError):
            disk.stat(str(runs / "gone.json"))
        return weakref.ref(in_use)

    gc.disable()
    try:
        assert look()() is None
    finally:
        gc.enable()
