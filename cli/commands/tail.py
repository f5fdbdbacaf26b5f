"""`runhud tail`."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from ...core.domain.changes import change_events
from ...core.domain.run import Event
from ...core.domain.summary import Summary
from ...core.session.session import Session
from ...core.session.setup import Setup
from ...core.sources.base import Loaded
from ...core.sources.logs.event_log import EventLog, Page, made_safe, notice
from ...core.system.files import UnreadableError
from ...core.times import iso
from ...view.logs.events import event_lines
from ..options import json_option, make_setup, poll_option, sources
from ..output.printing import say, say_json, warn
from ..output.progress import read_named_run
from ..output.status_line import status_line
from ..output.streams import has_reader

_AT_ONCE = 1_000  # lines, while following


@click.command("tail", short_help="Print or follow a run's log")
@click.argument("name", metavar="RUN")
@sources
@click.option(
    "-n",
    "most",
    type=click.IntRange(0, 1_000_000),
    default=50,
    metavar="N",
    help="Print this many events (default: 50).",
)
@click.option("-f", "follow", is_flag=True, help="Keep printing new events, until Ctrl+C.")
@json_option
@poll_option
def command(name: str, most: int, follow: bool, as_json: bool, poll: bool, **where: Any) -> None:
    """Print the end of a run's log. For a run with no log, print the changes that runhud saw in it.

    RUN is an id from `runhud list`.

    \b
    Example:
      runhud tail typing-sweep runs -n 20 -f
    """
    if follow and as_json:
        raise click.UsageError("-f and --json cannot be combined")
    setup = make_setup(**where)
    session, summary = read_named_run(setup, name)
    try:
        loaded = session.store.load(summary)
        log = session.store.events(summary, loaded, follow)
    except UnreadableError as error:
        raise click.ClickException(f"{summary.path}: {error}") from error
    page = log.before(None, most)
    events = [*page.events[-most:], *map(notice, page.troubles)]
    if as_json:
        say_json({"events": [event._asdict() | {"at": iso(event.at)} for event in events]})
        return
    _print(events, setup)
    if follow:
        status_line.stop()
        _follow(summary, loaded, log, page, setup, poll)
    elif most and not events:
        unrecorded = ": it has no log, and runhud has seen no change in it"
        warn("it has no events" + (unrecorded if log.from_history else " yet"))


def _print(events: Sequence[Event], setup: Setup) -> None:
    now = setup.clock()
    say(line for event in events for line in event_lines(event, now))


def _follow(summary: Summary, loaded: Loaded, log: EventLog, page: Page, setup: Setup, poll: bool) -> None:
    session = Session(setup, poll=poll, record=False, announce=False)
    session.start()
    try:
        while has_reader():
            snapshot, earlier = session.snapshot, loaded
            if snapshot.loaded and (latest := snapshot.runs.get(summary.key)) and latest is not summary:
                with suppress(UnreadableError):  # it is being rewritten
                    loaded = session.store.load(latest)
                    log, summary = session.store.events(latest, loaded, following=True), latest
            if log.from_history:
                events = list(map(made_safe, change_events(earlier.run, loaded.run, setup.clock())))
            else:
                told, page = page.troubles, log.after(page.end, _AT_ONCE)
                events = [*page.events, *(notice(trouble) for trouble in page.troubles if trouble not in told)]
            _print(events, setup)
            if len(events) < _AT_ONCE:
                time.sleep(0.1)
    finally:
        session.stop()
