"""`runhud demo`."""

import tempfile
import time
from pathlib import Path

import click

from ...core.session.session import Session
from ...core.text import short_path
from ...demo.loop import UpgradeLoop
from ...demo.permission import PermissionRequest
from ...demo.stage import Stage, write_samples
from ...demo.story import Story
from ..options import config_option, make_setup, require_screen
from ..output.printing import say
from .dashboard import open_dashboard

_AGENT_ASKS_AFTER = 42  # seconds, by when the story is over


@click.command("demo", short_help="Try it on simulated runs")
@click.option("--write", "folder", type=click.Path(path_type=Path), metavar="DIR", help="Write sample files and exit.")
@config_option
def command(folder: Path | None, config_file: Path | None) -> int:
    """Open the dashboard on simulated runs, which advance, spend, fail and stop at gates that you can decide.

    In its first half minute one run works, asks, is answered and finishes. Then more runs arrive and ask, a coding
    agent among them. It works in a temporary folder, and leaves nothing in your own history.

    \b
    Example:
      runhud demo
      runhud demo --write runs
    """
    config = make_setup(config_file).config
    if folder:
        try:
            written = write_samples(folder.absolute(), time.time())
        except OSError as error:
            raise click.UsageError(f"{error.filename or folder}: {error.strerror}") from error
        say([[(f"Wrote simulated runs to {short_path(str(written))}", "")]])
        return 0
    require_screen()
    temporary = tempfile.TemporaryDirectory(prefix="runhud-demo-", ignore_cleanup_errors=True)
    with temporary:
        stage = Stage(Path(temporary.name), time.time, config.theme, keys=config.keys, calm=True)
        session, story = Session(stage.setup), Story(stage.setup)
        workers = [stage, story, PermissionRequest(stage.setup, _AGENT_ASKS_AFTER)]
        for worker in workers:
            worker.report = session.store.report
            worker.start()
        loop = UpgradeLoop(Path(stage.setup.paths[0], "loops"), stage.setup.folders.replies)
        loop.start()

        def leaving() -> None:
            for worker in workers:
                worker.stop()
            loop.stop()
            for worker in workers:
                worker.join(1)
            temporary.cleanup()

        return open_dashboard(session, badge="simulated", guide=story, leaving=leaving)
