"""`runhud list`."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ..core.domain.attention import board
from ..core.domain.query import Query
from ..core.domain.summary import Summary
from ..core.session.one_look import OneLook
from ..core.text import plural
from .filtering import filter_option, look_through
from .options import json_option, make_setup, sources
from .output import lack_of_runs, page, page_width, problem_line, say, say_json
from .payloads import problem_payload, run_payload

if TYPE_CHECKING:
    from ..view.lines import Line


@click.command("list", short_help="List the runs, those that need you first.")
@sources
@json_option
@click.option("--oneline", is_flag=True, help="Print only the counts, for a status bar.")
@filter_option
def command(as_json: bool, oneline: bool, text: str, **where: Any) -> None:
    """List the runs, those that need you first, and the files that cannot be read.

    \b
    Example:
      runhud list runs --filter "status:failed since:12h"
    """
    if as_json and oneline:
        raise click.UsageError("--json and --oneline cannot be combined")
    look, query, runs = look_through(make_setup(**where), text)
    if as_json:
        problems = list(map(problem_payload, look.problems))
        say_json({"runs": [run_payload(summary, look) for summary in runs], "problems": problems})
    else:
        say([_counts(runs, look)] if oneline else _table(runs, look, query))


def _counts(runs: Sequence[Summary], look: OneLook) -> "Line":
    from ..view.runs import counts

    matching = board(runs, runs, look.now, look.setup.config.stale_after, look.setup.attention)
    return counts(matching, len(look.problems)) or [(f"{plural(len(runs), 'run')}, none active", "")]


def _plain_lines(runs: Sequence[Summary], look: OneLook) -> "Iterator[Line]":
    """For a pipe: one line to a run, which ends with its whole id."""
    from ..view.lines import width_of
    from ..view.runs import run_line, run_note

    canvas = page(look)
    noted = [(summary, run_note(summary, canvas, look.now)) for summary in runs]
    titles = max((width_of(s.title) + (2 + width_of(note[0]) if note else 0) for s, note in noted), default=0)
    width = max(min(titles + 53, page_width() - 20), 78)
    for summary, note in noted:
        yield [*run_line(summary, width, look.now, canvas.stale_after, note), (f"  {summary.key.id}", "dim")]


def _table(runs: Sequence[Summary], look: OneLook, query: Query) -> "Iterator[Line]":
    if runs and sys.stdout.isatty():
        from ..view.printed_list import printed_list

        yield from printed_list(runs, look.board, page(look))
    elif runs:
        yield from _plain_lines(runs, look)
    elif look.runs:
        yield [(f"No run matches.{query.advice}", "")]
    yield from lack_of_runs(look)
    yield from map(problem_line, look.problems)
