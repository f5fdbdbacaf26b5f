"""`runhud wait`."""

import time
from typing import Any, NamedTuple

import click

from ...core.domain.attention import Condition, condition_of
from ...core.domain.status import ENDED
from ...core.domain.summary import Summary
from ...core.session.run_names import resolve
from ...core.session.session import Session
from ...core.sources.base import RefreshError
from ...core.sources.namesakes import namesakes_of
from ...core.store.snapshot import Snapshot
from ...core.text import short_path
from ..options import make_setup, poll_option, several, sources
from ..output.printing import say, warn, warn_of
from ..output.progress import tell_loading

TIMED_OUT = 124


class Verdict(NamedTuple):
    summary: Summary
    condition: Condition
    code: int


def exit_code(condition: Condition) -> int | None:
    """Returns the exit code for a run in this condition, or None if `wait` should go on waiting."""
    if condition.attention == "gate" or condition.status in ("waiting", "paused", "blocked"):
        return 3
    if condition.status in ENDED:
        return 0 if condition.succeeded else 1
    return None


def _judge(name: str, snapshot: Snapshot, session: Session) -> Verdict | None:
    keys = resolve(name, snapshot.runs)
    if len(keys) > 1:
        raise click.ClickException(several(name, keys))
    summary = snapshot.runs[keys[0]] if keys else None
    if summary is None or snapshot.doubt_about(summary) or snapshot.is_left_over(summary):
        return None

    def condition_now(run: Summary) -> Condition:
        return condition_of(run, run.own_time(session.clock()), session.setup.config.stale_after)

    for one in (summary, *namesakes_of(summary)):  # any of them may be the run that is meant, so all must succeed
        condition = condition_now(one)
        if (code := exit_code(condition)) != 0:
            return None if code is None else Verdict(one, condition, code)
    return Verdict(summary, condition_now(summary), 0)


def _verdict(name: str, snapshot: Snapshot, session: Session) -> int | None:
    """Prints the verdict and returns its exit code, if there is one and it stands once the run is read afresh."""
    first = _judge(name, snapshot, session)
    if first is None:
        return None
    try:
        verdict = _judge(name, session.store.refresh(first.summary.key, ask_again=False), session)
    except RefreshError:  # its feed has failed since, and the next snapshot says so
        return None
    if verdict is None:
        return None
    summary, condition, code = verdict
    if summary.project != snapshot.runs[summary.key].project:
        warn(f"several files have this id, and this is the run in {summary.where}")
    asks = [f"asks: {gate.what}" for gate in summary.gate_summaries[:1] if condition.attention == "gate"]
    say([[(f"{summary.title}: {', '.join([condition.status, *condition.flag_names, *asks])}", "")]])
    return code


def _awaits_answers(name: str, snapshot: Snapshot) -> bool:
    """A host that has not answered holds up only a name that is not the whole key of some other machine's run."""
    awaited = set(snapshot.health.unanswered)
    if awaited and any(str(key) == name for key in resolve(name, snapshot.runs)):
        awaited -= {f"{host}:" for host in snapshot.health.hosts}
    return bool(awaited)


def _obstacle(name: str, snapshot: Snapshot) -> str:
    keys = resolve(name, snapshot.runs)
    if not keys:
        return ", which never appeared"
    problem = snapshot.doubt_about(snapshot.runs[keys[0]])
    return f": {short_path(problem.path)} may hold a later version: {problem.message}" if problem else ""


@click.command("wait", short_help="Wait for a run to end")
@click.argument("name", metavar="RUN")
@sources
@poll_option
@click.option("--timeout", type=click.FloatRange(min=0), metavar="S", help="Give up after this many seconds.")
def command(name: str, timeout: float | None, poll: bool, **where: Any) -> int:
    """Wait until a run ends or needs a person. The run does not have to exist yet.

    Exits 0 if it completed, 1 if it ended otherwise, 3 if it needs a person, and 124 on timeout.

    \b
    Example:
      runhud wait claim-2288 runs --timeout 3600
    """
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    session = Session(make_setup(**where, patient=True), poll=poll, record=False, announce=False)
    session.start()
    try:
        judged, told = None, set()
        while True:
            snapshot = session.snapshot
            tell_loading(snapshot)
            # A long read, or the first answer of a feed or a host, may yet bring a newer version or a namesake.
            is_whole = snapshot.loaded and not snapshot.health.bytes_left and not _awaits_answers(name, snapshot)
            if is_whole and snapshot is not judged:
                judged = snapshot
                if (code := _verdict(name, snapshot, session)) is not None:
                    return code
            warn_of(sorted(set(snapshot.problems[:5]) - told))
            told.update(snapshot.problems[:5])
            if snapshot.loaded and time.monotonic() >= deadline:
                warn(f"timed out waiting for {name}{_obstacle(name, snapshot)}")
                return TIMED_OUT
            time.sleep(0.05)
    finally:
        session.stop()
