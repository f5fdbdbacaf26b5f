"""`runhud list`."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ...core.domain.attention import board
from ...core.domain.query import Query
from ...core.domain.summary import Summary
from ...core.session.session import Session
from ...core.text import plural
from ..filtering import filter_option, read_matching_runs
from ..options import json_option, make_setup, sources
from ..output.payloads import problem_payload, run_payloads
from ..output.printing import lack_of_runs, page, page_width, problem_line, say, say_json

if TYPE_CHECKING:
    from ...view.text.lines import Line

_WIDEST_TABLE, _PIPED_TABLE = 200, 140  # cells


@click.command("list", short_help="List runs, urgent first")
@sources
@json_option
@click.option("--oneline", is_flag=True, help="Print only the counts, for a status bar.")
@click.option("--all", "with_past", is_flag=True, help="List past runs too, whose files have gone.")
@filter_option
def command(as_json: bool, oneline: bool, with_past: bool, text: str, **where: Any) -> None:
    """List the runs, starting with those that need you, and any files that cannot be read.

    \b
    Example:
      runhud list runs --filter "status:failed since:12h"
    """
    if as_json and oneline:
        raise click.UsageError("--json and --oneline cannot be combined")
    session, query, runs = read_matching_runs(make_setup(**where), text, with_past)
    if as_json:
        problems = list(map(problem_payload, session.snapshot.problems))
        say_json({"runs": run_payloads(runs, session), "problems": problems})
    else:
        say([_counts(runs, session)] if oneline else _table(runs, session, query))


def _counts(runs: Sequence[Summary], session: Session) -> "Line":
    from ...view.runs.rows import counts

    matching = board(
        runs, runs, session.snapshot.board.at, session.setup.config.stale_after, session.snapshot.attention_rules
    )
    return counts(matching, len(session.snapshot.problems)) or [(f"{plural(len(runs), 'run')}, none active", "")]


def _table(runs: Sequence[Summary], session: Session, query: Query) -> "Iterator[Line]":
    if runs:
        from ...view.runs.printed_list import piped_list, printed_list

        layout, width = (printed_list, page_width(_WIDEST_TABLE)) if sys.stdout.isatty() else (piped_list, _PIPED_TABLE)
        yield from layout(runs, session.snapshot.board, page(session)._replace(width=width))
    elif session.snapshot.has_runs:
        yield [(f"No run matches.{query.advice}", "")]
    yield from lack_of_runs(session)
    yield from map(problem_line, session.snapshot.problems)
