"""`runhud record`."""

import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from ...core.domain.summary import Problem
from ...core.session.notices import News
from ...core.session.session import Session
from ...core.text import short_path
from ...core.times import local
from ..options import make_setup, poll_option, sources
from ..output.printing import say, warn_of
from ..output.progress import tell_loading
from ..shutdown import signals_diverted, tell


@click.command("record", short_help="Keep history with no screen")
@sources
@poll_option
def command(poll: bool, **where: Any) -> None:
    """Watch runs with no screen, until you stop it. It keeps history, and runs the config's on_attention command
    when a run needs you.

    \b
    Example:
      runhud record runs
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        session = Session(make_setup(**where, patient=True), poll=poll)
        session.announcer.announces_waiting_gates = True  # there is no screen to show them
        news: list[News] = []
        session.announcer.listeners.append(news.extend)
        try:
            session.start()
            watched = [*map(short_path, session.setup.watched), *(f"host {host.name}" for host in session.setup.hosts)]
            say([[(f"Recording {', '.join(watched)}", "")]])
            _report(session, news)
        finally:
            with signals_diverted():
                session.stop(tell)


def _report(session: Session, news: list[News]) -> None:
    told: Sequence[Problem] = ()
    while True:
        time.sleep(0.5)
        tell_loading(session.snapshot)
        problems = session.snapshot.problems
        if problems != told:
            warn_of(sorted(set(problems) - set(told)))
            told = problems
        fresh = [news.pop(0) for _ in range(len(news))]
        say([(f"{local(session.clock())} ", "dim"), (f"{item.summary.title}: {item.what}", "")] for item in fresh)
