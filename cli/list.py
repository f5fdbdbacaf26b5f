"""`runhud list`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ..core.domain.attention import board
from ..core.domain.query import QueryError
from ..core.domain.summary import Summary
from ..core.session.one_look import OneLook
from ..core.text import plural, short_path
from .options import json_option, make_setup, sources
from .output import page_width, problem_line, say, say_json, warn_of
from .payloads import problem_payload, run_payload

if TYPE_CHECKING:
    from ..view.lines import Line


@click.command("list", short_help="List the runs, those that need you first.")
@sources
@json_option
@click.option("--oneline", is_flag=True, help="Print only the counts, for a status bar.")
@click.option(
    "--filter", "text", default="", metavar="QUERY", help="Words, status:, format: and since:; all must match."
)
def command(as_json: bool, oneline: bool, text: str, **where: Any) -> None:
    """List the runs, those that need you first, and the files that cannot be read.

    \b
    Example:
      runhud list runs --filter "status:failed since:12h"
    """
    if as_json and oneline:
        raise click.UsageError("--json and --oneline cannot be combined")
    setup = make_setup(**where)
    try:
        query = setup.query(text)
    except QueryError as error:
        raise click.UsageError(f"--filter: {error}") from error
    look = OneLook(setup)
    runs = query.select(look.board.ranked, look.now, look.setup.config.stale_after)
    warn_of(look.warnings)
    if as_json:
        problems = list(map(problem_payload, look.problems))
        say_json({"runs": [run_payload(summary, look) for summary in runs], "problems": problems})
    else:
        say([_counts(runs, look)] if oneline else _table(runs, look))


def _counts(runs: Sequence[Summary], look: OneLook) -> "Line":
    from ..view.runs import counts

    matching = board(runs, runs, look.now, look.setup.config.stale_after)
    return counts(matching, len(look.problems)) or [(f"{plural(len(runs), 'run')}, none active", "")]


def _table(runs: Sequence[Summary], look: OneLook) -> "Iterator[Line]":
    from ..view.lines import width_of
    from ..view.runs import run_line

    titles = max((width_of(summary.title) for summary in runs), default=0)
    width = max(min(titles + 53, page_width() - 20), 78)
    for summary in runs:
        yield [*run_line(summary, width, look.now, look.setup.config.stale_after), (f"  {summary.key.id}", "dim")]
    if not runs:
        places = ", ".join(map(short_path, look.setup.paths))
        yield [
            (
                "No run matches." if look.runs else f"No runs in {places} ({plural(look.ignored, 'file')} ignored).",
                "",
            )
        ]
    yield from map(problem_line, look.problems)
