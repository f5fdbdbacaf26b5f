"""`runhud demo`."""

import shlex
import tempfile
import time
from pathlib import Path

import click

from ...core.session.session import Session
from ...core.text import short_path
from ...demo.cast import Cast
from ...demo.stage import Stage, write_samples
from ..options import config_option, make_setup, require_screen
from ..output.printing import say
from .dashboard import open_dashboard


@click.command("demo", short_help="Try it on simulated runs")
@click.option("--write", "folder", type=click.Path(path_type=Path), metavar="DIR", help="Write sample files and exit.")
@config_option
def command(folder: Path | None, config_file: Path | None) -> int:
    """Open the dashboard on simulated runs, which advance, spend, fail and stop at gates that you can decide.

    In its first minute, a line under the tabs tells you what to press: you answer a risky request, read a diff and find
    a past run. Then more runs arrive and ask. It works in a temporary folder, and leaves nothing in your own history.

    \b
    Example:
      runhud demo
      runhud demo --write samples
    """
    config = make_setup(config_file).config
    if folder:
        try:
            written = write_samples(folder.absolute(), time.time())
        except OSError as error:
            raise click.UsageError(f"{error.filename or folder}: {error.strerror}") from error
        opening = shlex.join(["runhud", str(folder)])
        say([[(f"Wrote simulated runs to {short_path(str(written))}. To see them: ", ""), (opening, "code")]])
        return 0
    require_screen()
    temporary = tempfile.TemporaryDirectory(prefix="runhud-demo-", ignore_cleanup_errors=True)
    with temporary:
        stage = Stage(Path(temporary.name), time.time, config.theme, keys=config.keys, calm=True)
        cast, session = Cast(stage), Session(stage.setup)
        cast.start(session.store.report)

        def leaving() -> None:
            cast.stop()
            temporary.cleanup()

        return open_dashboard(session, badge="simulated", guide=cast.story, leaving=leaving)
