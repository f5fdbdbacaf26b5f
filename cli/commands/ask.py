"""`runhud ask`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import BinaryIO

import click

from ...core.text import decode
from ...masking import mask
from ...report._files import new_id
from ...report._question import LONGEST_REQUEST, Question
from ...report._reporter import Reporter
from ...report._values import text
from ..enclosing import enclosing_run
from ..output.printing import warn
from .exec import into_option

_TIMED_OUT = 124


@click.command("ask", short_help="Ask for approval, and wait")
@click.argument("what")
@click.option(
    "--preview", type=click.File("rb"), metavar="FILE", help="Show this file with the request. Use - for stdin."
)
@click.option(
    "--option", "options", multiple=True, metavar="TEXT", help="Offer this answer. Repeat it for each choice."
)
@click.option("--timeout", type=click.FloatRange(min=0), metavar="S", help="Give up after this many seconds.")
@into_option
def command(
    what: str, preview: BinaryIO | None, options: Sequence[str], timeout: float | None, folder: str | None
) -> int:
    """Ask a person to approve something, and wait for the answer. The request appears in the dashboard.

    Inside `runhud exec` it belongs to that run. Otherwise it is a run of its own.

    Prints the choice, or the reason for a denial. Exits 0 if approved, 1 if denied, 124 on a timeout, and 2 if it could
    not ask.

    \b
    Example:
      git diff | runhud ask "push to main" --preview - && git push
    """
    shown = _read(preview) if preview else None
    own_run = Reporter(text(mask(what), 80), new_id("ask"), folder=folder)
    try:
        with enclosing_run() as enclosing:
            question = Question(enclosing or own_run, what, shown, options, timeout)
            with nullcontext() if enclosing else own_run:
                with question:
                    answer = question.wait()
                if not (answer or enclosing):
                    own_run.end("cancelled", answer.reason or "denied")
    except (OSError, ValueError) as error:
        raise click.UsageError(f"cannot ask: {error}") from error
    if question.timed_out:
        warn(answer.reason or "")
        return _TIMED_OUT
    if words := answer.choice if answer else answer.reason:
        click.echo(words, color=True)  # for a script to compare, so exactly as it was given
    return 0 if answer else 1


def _read(preview: BinaryIO) -> str:
    try:
        content = preview.read(4 * LONGEST_REQUEST + 1)
    except OSError as error:
        raise click.UsageError(f"{preview.name}: {error.strerror}") from error
    if len(content) > 4 * LONGEST_REQUEST:
        raise click.UsageError(f"{preview.name}: a request can hold at most {LONGEST_REQUEST:,} characters")
    return decode(content)
