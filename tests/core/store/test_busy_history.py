"""What waits for history's thread while that is busy."""

import gc
import threading

from runhud.cli.options import make_setup
from runhud.core.session.session import Session
from runhud.core.store.snapshot import Snapshot
from synthetic import own, write
from waiting import PATIENCE, until


def snapshots_in_memory():
    gc.collect()
    return sum(type(one) is Snapshot for one in gc.get_objects())


def test_no_snapshots_pile_up_and_each_run_that_came_and_went_is_remembered(runs, cli):
    session, is_busy, go_on = Session(make_setup(None, [str(runs)]), record=False), threading.Event(), threading.Event()
    session.start()
    try:
        until(lambda: session.snapshot.loaded)
        session._past.keeper.post(lambda: (is_busy.set(), go_on.wait(PATIENCE)))
        assert is_busy.wait(PATIENCE)
        before = snapshots_in_memory()
        for number in range(8):
            path = write(runs / f"{number}.json", own(str(number), "completed"))
            until(lambda: session.snapshot.runs)
            path.unlink()
            until(lambda: not session.snapshot.runs)
        assert snapshots_in_memory() < before + 8
    finally:
        go_on.set()
        session.stop()
    assert sorted(run["id"] for run in cli("list", "--all", "--json", runs).json["runs"]) == list("01234567")
