"""Reads the runs for a command, and shows on a terminal how far a slow first read has come."""

import gc
import sys
import time

import click

from ..core.domain.summary import Summary
from ..core.session.one_look import OneLook
from ..core.session.setup import Setup
from .options import one_run
from .output import warn_of

PATIENCE = 0.5  # seconds before it appears
_EVERY = 0.1
_WIPE = "\r\x1b[K"


def take_a_look(setup: Setup) -> OneLook:
    """Reads all the runs. The line goes to stderr, and is wiped at the end."""
    due, shown = time.monotonic() + PATIENCE, False

    def tell(done: int, total: int, bytes_left: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due and sys.stderr and sys.stderr.isatty():
            due, shown = time.monotonic() + _EVERY, True
            left = f", {bytes_left / 1e6:,.0f} MB left" * (bytes_left > 1e6)
            click.echo(f"{_WIPE}runhud: reading, {done:,} of {total:,} files{left}", nl=False, err=True)

    gc.set_threshold(500_000)  # summaries hold no cycles, and searching them for some would slow every list
    try:
        return OneLook(setup, tell)
    finally:
        if shown:
            click.echo(_WIPE, nl=False, err=True)


def look_for_run(setup: Setup, name: str) -> tuple[OneLook, Summary]:
    """Finds the one run that the user named, and first warns of files that cannot be read: it may be in one."""
    look = take_a_look(setup)
    warn_of([*look.warnings, *look.problems[:5]])
    return look, look.runs[one_run(name, look.runs)]
