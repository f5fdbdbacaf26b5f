"""`runhud wait`."""

import time
from typing import Any

import click

from ..core.monitor import Snapshot
from ..core.query import resolve
from ..core.run import ENDED
from ..core.session import Session
from ..core.standing import Standing, standing
from .options import make_setup, poll_option, several, sources
from .output import say, warn, warn_of

TIMED_OUT = 124


def exit_code(stands: Standing) -> int | None:
    """None while there is reason to wait on."""
    if stands.attention == "gate" or stands.status in ("waiting", "paused", "blocked"):
        return 3
    if stands.status in ENDED:
        return 0 if stands.status == "completed" and "outdated" not in stands.flags else 1
    return None


def _verdict(name: str, snapshot: Snapshot, session: Session) -> int | None:
    keys = resolve(name, snapshot.runs)
    if len(keys) > 1:
        raise click.ClickException(several(name, keys))
    for summary in (snapshot.runs[key] for key in keys if not snapshot.runs[key].held):
        stands = standing(summary, session.clock(), session.setup.config.stale_after)
        if (code := exit_code(stands)) is not None:
            asks = [f"asks: {gate.what}" for gate in summary.gates[:1] if stands.attention == "gate"]
            say([[(f"{summary.title}: {', '.join([stands.status, *stands.flags, *asks])}", "")]])
            return code
    return None


@click.command("wait", short_help="Block until a run ends or needs a person.")
@click.argument("name", metavar="RUN")
@sources
@poll_option
@click.option("--timeout", type=click.FloatRange(min=0), metavar="S", help="Give up after this many seconds.")
def command(name: str, timeout: float | None, poll: bool, **where: Any) -> int:
    """Block until a run ends or needs a person. Waits for a run that is not there yet.

    Exits 0 if it completed, 1 if it ended otherwise, 3 if it needs a person, and 124 on timeout.

    \b
    Example:
      runhud wait nightly-refactor runs --timeout 3600
    """
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    session = Session(make_setup(**where, patient=True), poll=poll, record=False, announce=False)
    session.start()
    try:
        judged = None
        while True:
            unread = bool(session.announcer.unread)  # until a feed has run, its folder holds old output
            snapshot = session.monitor.snapshot
            if snapshot.loaded and not unread and snapshot is not judged:
                judged = snapshot
                if (code := _verdict(name, snapshot, session)) is not None:
                    return code
            if snapshot.loaded and time.monotonic() >= deadline:
                warn_of(snapshot.problems[:5])
                warn(
                    f"timed out waiting for {name}" + ("" if resolve(name, snapshot.runs) else ", which never appeared")
                )
                return TIMED_OUT
            time.sleep(0.05)
    finally:
        session.stop()
