"""The `--filter` option, and the runs that it leaves."""

from collections.abc import Sequence

import click

from ..core.domain.past import ALL_PAST
from ..core.domain.query import Query, QueryError
from ..core.domain.summary import Summary
from ..core.session.session import Session
from ..core.session.setup import Setup
from .output.printing import warn, warn_of
from .output.progress import read_runs
from .output.status_line import status_line

filter_option = click.option(
    "--filter",
    "text",
    default="",
    metavar="QUERY",
    help="Keep only what matches every term: a word of the title, has:WORD for anywhere in the run, or status:, "
    "project:, host:, format:, model:, day:, month: or since: with a value. status:a,b means either, and "
    "-status:a means not.",
)


def parse_filter(setup: Setup, text: str) -> Query:
    """Raises UsageError for a bad filter."""
    try:
        return setup.query(text)
    except QueryError as error:
        raise click.UsageError(f"--filter: {error}") from error


def pick_runs(setup: Setup, query: Query, with_past: bool = False) -> tuple[Session, Sequence[Summary]]:
    """Reads all the runs, and picks those that match."""
    session = read_runs(setup)
    if with_past:
        with status_line.doing("reading the past runs"):
            session.store.include_past("shell", ALL_PAST)
    snapshot = session.snapshot
    urgent = {summary.key for summary, _ in snapshot.board.urgent}
    past = [summary for summary in snapshot.past.newest if summary.key not in urgent]
    with status_line.doing("searching"):
        runs = session.searcher.select(query, [*snapshot.board.ranked, *past], setup.clock(), setup.config.stale_after)
    warn_of(session.snapshot.warnings)
    if not runs and query.field_advice:
        warn(f"--filter: {query.field_advice}")
    return session, runs


def read_matching_runs(setup: Setup, text: str, with_past: bool = False) -> tuple[Session, Query, Sequence[Summary]]:
    """Reads all the runs, and picks those that match. Raises UsageError for a bad filter, before anything is read."""
    query = parse_filter(setup, text)
    session, runs = pick_runs(setup, query, with_past)
    return session, query, runs
