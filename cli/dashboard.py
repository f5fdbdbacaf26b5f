"""`runhud [PATH...]`: the dashboard."""

import gc
from collections.abc import Callable
from typing import Any

import click

from ..core.session import Session
from .options import make_setup, poll_option, require_terminal, sources

NO_TERMINAL = "the dashboard needs a terminal; `runhud list` prints the runs"


def open_dashboard(
    session: Session, *, read_only: bool = False, badge: str = "", leaving: Callable[[], None] = lambda: None
) -> int:
    """`leaving` runs even when the terminal is gone and runhud cannot unwind."""
    gc.disable()  # importing Textual makes no garbage, and searching it for some delays the first row
    from textual.theme import BUILTIN_THEMES

    from ..tui.app import RunhudApp

    gc.freeze()
    gc.set_threshold(10_000, 4, 4)  # each repaint leaves cycles behind, and days of them must not pile up
    gc.enable()
    setup = session.setup
    if setup.config.theme not in BUILTIN_THEMES:
        raise click.UsageError(f"{setup.config_file}: theme: use one of {', '.join(sorted(BUILTIN_THEMES))}")

    def leave() -> None:
        session.stop()
        leaving()

    app = RunhudApp(session, read_only=read_only, badge=badge, on_hang_up=leave)
    try:
        app.run()
    finally:
        leave()
    if app.crash:
        raise app.crash
    return app.return_code or 0


@click.command()
@sources
@poll_option
@click.option("--read-only", is_flag=True)
@click.option("--no-history", is_flag=True)
def command(poll: bool, read_only: bool, no_history: bool, **where: Any) -> int:
    setup = make_setup(**where, patient=True)
    require_terminal(NO_TERMINAL)
    return open_dashboard(Session(setup, poll=poll, record=not no_history), read_only=read_only)
