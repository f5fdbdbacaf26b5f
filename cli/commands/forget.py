"""`runhud forget`."""

import os
from dataclasses import replace
from typing import Any

import click

from ...core import formats
from ...core.gates.commands import Refusal
from ...core.session.run_names import resolve
from ...core.session.session import Session
from ...core.store.history.database import DatabaseError
from ...core.store.history.remembered import rows_named
from ...core.text import first_few, short_path
from ...view.gates.confirmations import erasure_rows
from ..options import make_setup, require_terminal, sources
from ..output.printing import page, say, warn, warn_of
from ..output.progress import find_run, read_runs
from ..sending import ask_to_confirm, require_whole_key


@click.command("forget", short_help="Erase a past run")
@click.argument("name", metavar="RUN")
@sources
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def command(name: str, yes: bool, **where: Any) -> int:
    """Erase a past run from history, with its spending, versions and decisions. It asks first, unless you pass --yes.

    With no PATH, it looks through all of history. Exits 1 if the run's file still exists: delete that first.

    \b
    Example:
      runhud forget night-7
    """
    setup = make_setup(**where, patient=True)
    if not yes:
        require_terminal("forget asks first, and there is no terminal: add --yes")
    session = read_runs(setup)
    summary = find_run(session, name)
    if summary is None and not where["paths"]:
        session = _read_where_it_was_seen(session, name)
        summary = find_run(session, name)
    if summary is None:
        warn_of(session.snapshot.problems[:5])
        raise click.ClickException(f"no past run has the id {name}; `runhud list --all` prints the ids")
    try:
        require_whole_key(session.snapshot, name, summary.key)
        proposal = session.dispatcher.propose_forgetting(summary)
        if not yes and not ask_to_confirm(proposal, session):
            raise Refusal("cancelled")
        sent = session.dispatcher.decide(proposal)
    except Refusal as refusal:
        warn(f"nothing was erased: {refusal}")
        return 1
    if yes and proposal.erases:
        say(row.draw(session.clock()) for row in erasure_rows(proposal.erases, page(session)))
    say([[("forgotten: ", "good"), (summary.title, ""), (f" {sent.message}", "warn")]])
    return 1 if sent.message else 0


def _read_where_it_was_seen(session: Session, name: str) -> Session:
    """Reads the files in which history saw the run, and its agent's folder, since it may still be there."""
    database, setup = session.history.database, session.setup
    try:
        rows = rows_named(database, name)
    except DatabaseError as error:
        raise click.ClickException(f"{database.path}: {error}") from error
    keys = {row.key for row in rows}
    named = resolve(name, keys) or resolve(name.rpartition("@")[0], keys)
    rows = [row for row in rows if row.key in named]
    if not rows:
        return session
    folders = sorted({short_path(os.path.dirname(row.real_path)) for row in rows})
    is_one_run = len({row.updated for row in rows}) == 1 or formats.generates_ids(rows[0].format)
    if len(folders) > 1 and not is_one_run:
        raise click.ClickException(f"{name} was seen in several folders, so name one: {', '.join(first_few(folders))}")
    paths = list(dict.fromkeys([*setup.paths, *(row.real_path for row in rows)]))
    agents = [row.format for row in rows if row.format in formats.own_folders()]
    return read_runs(replace(setup, paths=paths, follow=[*setup.follow, *agents]))
