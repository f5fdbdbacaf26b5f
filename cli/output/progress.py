"""Reads the runs for a command, and has the status line say how far a slow first read has come."""

import gc

from ...core.domain.past import PastSelection
from ...core.domain.summary import Summary
from ...core.session.run_names import resolve
from ...core.session.session import Session
from ...core.session.setup import Setup
from ...core.store.snapshot import Snapshot
from ..options import no_such_run, one_run
from .printing import warn_of
from .status_line import status_line


def tell_reading(done: int, total: int, bytes_left: int) -> None:
    left = f", {bytes_left / 1e6:,.0f} MB left" if bytes_left > 1e6 else ""
    status_line.say(f"reading, {done:,} of {total:,} files{left}")


def read_runs(setup: Setup) -> Session:
    gc.set_threshold(500_000)  # summaries hold no cycles, and searching them for some would slow every list
    session = Session(setup)
    with status_line.doing("reading"):
        session.read_once(tell_reading)
    return session


def tell_loading(snapshot: Snapshot) -> None:
    """For a command that watches. Once all is read it only waits, which is no progress."""
    if snapshot.loaded and not snapshot.health.bytes_left:
        status_line.stop()
    else:
        tell_reading(*snapshot.health.progress, snapshot.health.bytes_left)


def find_run(session: Session, name: str) -> Summary | None:
    """The run that the user named: a present one, or else a past one. Raises ClickException if there are several."""
    runs = session.snapshot.runs
    if not resolve(name, runs):
        session.store.include_past("shell", PastSelection("named", name))
        runs = session.snapshot.past.runs
    return runs[one_run(name, runs)] if resolve(name, runs) else None


def read_named_run(setup: Setup, name: str) -> tuple[Session, Summary]:
    """Finds the one run that the user named, and first warns of files that cannot be read: it may be in one."""
    session = read_runs(setup)
    try:
        summary = find_run(session, name)
    finally:
        warn_of([*session.snapshot.warnings, *session.snapshot.problems[:5]])
    if summary is None:
        raise no_such_run(name)
    return session, summary
