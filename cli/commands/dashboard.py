"""`runhud [PATH...]`: the dashboard."""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import click

from ...core.session.session import Session
from ...core.system.memory import keep_one_heap
from ...core.system.process import end_children_for_good
from ..exit_codes import CRASHED
from ..options import make_setup, poll_option, require_screen, sources
from ..shutdown import signals_diverted, tell

if TYPE_CHECKING:
    from ...tui.widgets.caption import Guide


def _reopen_with_agents() -> NoReturn:
    """A session's sources are fixed when it is made, so runhud starts afresh, as if `--agents` had been typed."""
    arguments = sys.argv[1:]
    program = sys.orig_argv[1 : len(sys.orig_argv) - len(arguments)]
    os.execv(sys.executable, [sys.executable, *program, "--agents", *arguments])


def open_dashboard(
    session: Session,
    *,
    badge: str = "",
    guide: "Guide | None" = None,
    leaving: Callable[[], None] = lambda: None,
) -> int:
    """Runs the dashboard until it ends, and returns the exit code.

    `leaving` is called on the way out, even when the terminal is gone and the process must exit without unwinding.
    """
    gc.disable()  # importing Textual makes no garbage, and searching it for some delays the first row
    from ...tui.app import RunhudApp
    from ...tui.tabs.runs import REOPEN_WITH_AGENTS
    from ...tui.terminal.watchdog import Watchdog
    from ...tui.theme import THEME_NAMES

    gc.freeze()
    gc.set_threshold(10_000, 4, 4)  # each repaint leaves cycles behind, and days of them must not pile up
    gc.enable()
    setup = session.setup
    if setup.config.theme not in THEME_NAMES:
        raise click.UsageError(f"{setup.config_file}: theme: use one of {', '.join(THEME_NAMES)}")

    def leave() -> None:
        session.stop(tell)
        leaving()

    def leave_without_the_app(crashed: bool) -> NoReturn:
        code = CRASHED
        try:
            leave()
            code = CRASHED if crashed else 0
        finally:
            end_children_for_good()
            os._exit(code)

    app = RunhudApp(session, badge=badge, guide=guide)
    watchdog = Watchdog(app, leave_without_the_app)
    with signals_diverted(watchdog.ask_to_quit):
        try:
            watchdog.run_app()
        finally:
            leave()
    if app.crash:
        raise app.crash
    if app.return_code == REOPEN_WITH_AGENTS:
        _reopen_with_agents()
    return 0 if app.return_code == 0 else CRASHED  # it has no code when Textual itself gave up


@click.command()
@sources
@poll_option
@click.option("--read-only", is_flag=True, help="Only look: turn off every key that decides or changes something.")
def command(poll: bool, read_only: bool, **where: Any) -> int:
    """Open the dashboard on the runs in each PATH (default: the config's paths, or else ./runs).

    \b
    Example:
      runhud --agents
      runhud ~/shop/runs ~/evals --read-only
    """
    keep_one_heap()  # the store does so too, but by then several threads have been started
    setup = make_setup(**where, patient=True)
    require_screen()
    session = Session(setup, poll=poll, read_only=read_only)
    session.read_ahead()
    return open_dashboard(session)
