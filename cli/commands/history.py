"""`runhud history`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import click

from ...core.domain.changes import changes
from ...core.domain.decisions import Decision
from ...core.domain.query import Query
from ...core.session.audit import all_decisions, matching_keys
from ...core.session.run_names import resolve
from ...core.session.session import Session
from ...core.store.history.database import DatabaseError
from ...core.store.history.earlier_releases import FormerKeys
from ...core.store.history.real_paths import RealPaths
from ...core.store.history.run_versions import RunVersions
from ...core.store.history.versions import History, RecordedRun, Version
from ...core.text import plural
from ...core.times import iso, local
from ...view.gates.decisions import decisions_markdown
from ...view.gates.inbox import decision_line
from ...view.text import marks
from ...view.text.lines import Line, cell, width_of
from ..filtering import filter_option, parse_filter
from ..options import config_option, json_option, make_setup, several
from ..output.payloads import DECISION_COLUMNS, action_payload, decision_payload
from ..output.printing import say, say_json
from ..output.spreadsheet import say_csv

_VERSIONS_SHOWN = 200


@click.command("history", short_help="List past runs, decisions")
@click.argument("name", metavar="[RUN]", required=False)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the decisions as CSV, for a spreadsheet.")
@click.option("--markdown", is_flag=True, help="Print the decisions as Markdown, for a ticket.")
@filter_option
@config_option
def command(name: str | None, as_json: bool, as_csv: bool, markdown: bool, text: str, config_file: Path | None) -> None:
    """List the runs that runhud remembers, and who decided what. With RUN, list how that run changed.

    \b
    Example:
      runhud history claim-2291
      runhud history --csv --filter project:shop
    """
    if as_json + as_csv + markdown > 1:
        raise click.UsageError("give only one of --json, --csv and --markdown")
    setup = make_setup(config_file)
    query, session = parse_filter(setup, text), Session(setup)
    history, decision_log, versions = session.history, session.ledger.decision_log, None
    try:
        history.fill_in_figures(RealPaths())
        runs, decisions = history.runs(), all_decisions(session)
        if name is not None:
            stored = {recorded.key for recorded in (*runs, *decisions)}
            found = FormerKeys(history).runs_named(name, stored, partial(resolve, name))
            if len(found) > 1:
                raise click.ClickException(several(name, [run.keys[0] for run in found]))
            keys, versions = found[0] if found else ((), RunVersions(history.database, ()))
            runs, decisions = [run for run in runs if run.key in keys], [made for made in decisions if made.key in keys]
        if query != Query():
            keys = matching_keys(session, query, runs, decisions)
            runs, decisions = [run for run in runs if run.key in keys], [made for made in decisions if made.key in keys]
        if as_json:
            say_json(_payload(runs, decision_log.whole(decisions), versions))
        elif as_csv:
            say_csv(DECISION_COLUMNS, (decision_payload(made) for made in decision_log.whole(decisions) if made.gate))
        elif markdown:
            say([(line, "")] for line in decisions_markdown(decision_log.whole(decisions)))
        elif lines := [*_run_lines(runs), *_version_lines(history, versions), *_decision_lines(decisions)]:
            say(lines)
        elif text:
            say([[("Nothing that is recorded matches.", "")]])
        else:
            say([[("Nothing is recorded" + (f" for {name}." if name else " yet."), "")]])
    except DatabaseError as error:
        raise click.ClickException(f"{history.database.path}: {error}") from error


def _payload(runs: Sequence[RecordedRun], decisions: Sequence[Decision], versions: Iterable[Version] | None) -> object:
    payload: dict[str, object] = {
        "runs": [
            {
                "key": str(key),
                "format": key.format,
                "id": key.id,
                "title": title,
                "status": latest.status,
                "versions": number,
            }
            for key, number, latest, title in runs
        ],
        "decisions": [decision_payload(made) for made in decisions if not made.run_state],
        "actions": [action_payload(made) for made in decisions if made.run_state],
    }
    if versions is not None:
        payload["versions"] = [{"at": iso(version.at), "status": version.status} for version in versions]
    return payload


def _version_line(version: Version) -> Line:
    mark = marks.of_status(version.status)
    return [(f"{local(version.at)}  ", "dim"), mark.lead, (f"{mark.word:<{marks.WORD_WIDTH}}  ", mark.tone)]


def _run_lines(runs: Sequence[RecordedRun]) -> Iterator[Line]:
    titles = min(max((width_of(run.title or "") for run in runs), default=0), 40)
    for run in runs:
        title = cell(run.title or "", titles) + "  "
        versions = f"{plural(run.versions, 'version'):>12}  "
        yield [*_version_line(run.latest), (versions, "dim"), (title, ""), (str(run.key), "dim")]


def _version_lines(history: History, versions: RunVersions | None) -> Iterator[Line]:
    """Of the latest ones, since each must be read to say what changed."""
    shown = sorted(islice(versions.before(), _VERSIONS_SHOWN + 1)) if versions else []
    before = history.load(shown.pop(0).id).run if len(shown) > _VERSIONS_SHOWN else None
    if shown:
        yield []
        note = f"  the last {len(shown)}; `runhud tail RUN -n N` goes further back" if before else ""
        yield [("Versions", "bold"), (note, "dim")]
    for version in shown:
        run = history.load(version.id).run
        yield [*_version_line(version), (" · ".join(list(changes(before, run))[:6]) if before else "first seen", "")]
        before = run


def _decision_lines(decisions: Sequence[Decision]) -> Iterator[Line]:
    if decisions:
        yield []
        yield [("Decisions", "bold")]
    yield from (decision_line(decision, time.time()) for decision in decisions)
