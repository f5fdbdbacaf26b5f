"""`runhud compare`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from ...core.domain.evals.comparison import Change
from ...core.domain.evals.results import Amount, CaseKey
from ...core.domain.evals.series import RunGroup
from ...core.domain.past import ALL_PAST
from ...core.domain.run import Kind, RunKey
from ...core.session.comparing import Compared, earlier_in_series, groups_of_kind, read_and_compare
from ...core.session.run_names import resolve
from ...core.session.session import Session
from ...core.session.setup import Setup
from ...core.system import disk
from ...core.system.files import UnreadableError, is_within
from ...core.text import short_path
from ...view.evals.comparisons import compared_rows, comparison_markdown
from ..options import json_option, make_setup, several, sources
from ..output.printing import page, say, say_json, warn_of
from ..output.progress import read_runs

_KINDS: dict[Kind, str] = {"campaign": "an eval campaign", "dry-run": "a dry run", "run": "a plain run"}


class NoComparison(click.ClickException):
    exit_code = 2  # 1 means a regression


@click.command("compare", short_help="Find what got worse")
@click.argument("name", metavar="RUN")
@sources
@click.option("--base", "base_name", metavar="RUN", help="Compare with this run (default: the one before it).")
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
def command(name: str, base_name: str | None, as_json: bool, markdown: bool, **where: Any) -> int:
    """Compare a run with an earlier one: what got worse, what got better, and the change in tokens, cost and time.

    RUN is an id from `runhud list --all`, or a folder of Paperclip observations.

    Exits 0 if nothing got worse, 1 if something did, and 2 if there is no such run or nothing to compare.

    \b
    Example:
      runhud compare dry-107 runs --base dry-106 --markdown
    """
    if as_json and markdown:
        raise click.UsageError("give --json or --markdown, not both")
    setup = _with_folders(make_setup(**where), name, base_name)
    session = read_runs(setup)
    _include_past(session, name, base_name)
    warn_of([*session.snapshot.warnings, *session.snapshot.problems[:5]])
    unread = session.store.unread_files()
    groups = [group for kind in _KINDS for group in groups_of_kind(kind, session.snapshot, unread)]
    run, base = _sides(name, base_name, groups)
    folders = {group.members[0].series for group in (run, base) if group.is_folder}
    for problem in session.snapshot.problems:
        if os.path.dirname(problem.path) in folders:
            raise NoComparison(f"{short_path(problem.path)} cannot be read, and could hide a regression")
    try:
        compared = read_and_compare(run, base, session.store)
    except UnreadableError as error:
        raise NoComparison(str(error)) from error
    obstacle = compared.comparison.obstacle
    if markdown:
        say([(line, "")] for line in comparison_markdown(compared))
    elif not as_json:
        say(row.draw(session.snapshot.board.at) for row in compared_rows(compared, page(session)))
    elif not obstacle:  # empty lists would read as no regressions
        say_json(_payload(compared))
    if obstacle:
        raise NoComparison(f"nothing to compare between {run.key} and {base.key}: {obstacle}")
    return 1 if compared.comparison.changes["regression"] else 0


def _include_past(session: Session, name: str, base_name: str | None) -> None:
    """Raises NoComparison for a side of which history has only the figures."""
    session.store.include_past("shell", ALL_PAST)
    snapshot = session.snapshot
    for side in filter(None, (name, base_name)):
        keys = () if resolve(side, snapshot.runs) else resolve(side, snapshot.past.runs)
        if len(keys) == 1 and snapshot.past.runs[keys[0]].figures_only:
            raise NoComparison(f"nothing to compare: {keys[0]} has gone, and none of its versions was recorded")


def _with_folders(setup: Setup, name: str, base_name: str | None) -> Setup:
    """Adds the sides that are folders outside its paths. With no base named, that is looked for beside the run."""
    folders = [os.path.abspath(side) for side in (name, base_name) if side and os.path.isdir(side)]
    watched = [disk.real(path) for path in setup.paths]
    outside = [folder for folder in folders if not is_within(disk.real(folder), watched)]
    return replace(setup, paths=[*setup.paths, *(outside if base_name else map(os.path.dirname, outside))])


def _named(name: str, groups: Sequence[RunGroup]) -> tuple[RunKey, RunGroup]:
    """The key that a name means, and its group: a bare execution's is its folder."""
    by_key = {key: group for group in groups for key in (group.key, *(member.key for member in group.members))}
    present = [key for key, group in by_key.items() if not all(member.is_past for member in group.members)]
    keys = resolve(name, present) or resolve(name, by_key)
    if len(keys) != 1 and os.path.isdir(name):
        folders = (group for group in groups if group.is_folder)
        keys = [g.key for g in folders if disk.real(g.members[0].series) == disk.real(name)] or keys
    if len(keys) != 1:
        missing = f"no run has the id {name}; `runhud list --all` prints the ids"
        if os.path.isdir(name):
            missing = f"{name} is a folder with no Paperclip observations in it; give RUN first, and then the folder"
        raise NoComparison(several(name, keys) if keys else missing)
    return keys[0], by_key[keys[0]]


def _default_base(run: RunGroup, groups: Sequence[RunGroup]) -> RunGroup:
    """Raises NoComparison, rather than pass over a file that may hold the right base."""
    base = next(iter(earlier_in_series(run, [group for group in groups if group.kind == run.kind])), None)
    unread = run.unread_since(base) if base else next((damage.problem for damage in run.unread_in_series), None)
    if unread and unread not in (*run.lacks, *(base.lacks if base else ())):  # reading that side will name it
        raise NoComparison(
            f"{short_path(unread.path)} cannot be read, and may hold the run before {run.key}; "
            "mend or remove it, or name a base with --base"
        )
    if base is None:
        raise NoComparison(f"nothing to compare: there is no earlier run like {run.key}; name one with --base")
    return base


def _sides(name: str, base_name: str | None, groups: Sequence[RunGroup]) -> tuple[RunGroup, RunGroup]:
    key, run = _named(name, groups)
    if base_name is None:
        return run, _default_base(run, groups)
    base_key, base = _named(base_name, groups)
    if base.kind != run.kind:
        raise NoComparison(
            f"nothing to compare: {run.key} is {_KINDS[run.kind]}, and {base.key} is {_KINDS[base.kind]}"
        )
    members = {member.key: member for member in run.members}
    if key != base_key and key in members and base_key in members:  # two executions in one folder
        return RunGroup.of(members[key]), RunGroup.of(members[base_key])
    if run.key == base.key:
        raise NoComparison(f"nothing to compare: {run.key} is both the run and the base")
    return run, base


def _case_at(key: CaseKey, name: str) -> dict[str, object]:
    return {"case": name, "candidate": key.candidate, **({"group": key.group} if key.group else {})}


def _case(change: Change) -> dict[str, object]:
    return _case_at(change.case_key, change.name)


def _amounts(base: Amount, run: Amount) -> dict[str, float | None]:
    """A sum with parts missing is unknown."""
    return {"base": None if base.partial else base.value, "run": None if run.partial else run.value}


def _payload(compared: Compared) -> dict[str, object]:
    before, after, changes = compared.comparison.before, compared.comparison.after, compared.comparison.changes
    return {
        "run": str(compared.run.key),
        "base": str(compared.base.key),
        "regressions": list(map(_case, changes["regression"])),
        "fixes": list(map(_case, changes["fix"])),
        "added": list(map(_case, changes["came"])),
        "removed": list(map(_case, changes["went"])),
        "changed": list(map(_case, changes["changed"])),
        "failing": [_case_at(key, after.cases[key].name) for key in compared.comparison.failing],
        "unscored": [_case_at(key, after.cases[key].name) for key in compared.comparison.unscored],
        "tokens": _amounts(before.tokens, after.tokens),
        "cost_usd": _amounts(before.cost, after.cost),
        "cost_estimated": {
            side: cost.estimated and not cost.partial for side, cost in (("base", before.cost), ("run", after.cost))
        },
        "seconds": _amounts(before.seconds, after.seconds),
    }
