"""`runhud validate`."""

from dataclasses import replace
from typing import Any

import click

from ...core.text import plural
from ..hosts import choose_hosts
from ..options import json_option, make_setup, sources
from ..output.payloads import problem_payload
from ..output.printing import problem_line, say, say_json


@click.command("validate", short_help="Check files for mistakes")
@sources
@json_option
def command(as_json: bool, **where: Any) -> int:
    """Check run files for mistakes, strictly, against the JSON Schema of their format.

    Exits 1 if a file is invalid or unreadable, or if none is in a known format. Warnings do not count.

    \b
    Example:
      runhud validate runs
    """
    from ...core.session.validating import validate_setup

    here = where["paths"] or where["engine"] or where["agents"]
    if not here and not where["hosts"]:
        raise click.UsageError("validate needs a PATH")
    setup = make_setup(**where)
    # Only what was named has a say in the verdict.
    named = [host.name for host in choose_hosts(where["hosts"], (), agents=False)]
    hosts = [host for host in setup.hosts if host.name in named]
    valid, problems, warnings = validate_setup(replace(setup, paths=setup.paths if here else [], hosts=hosts))
    if as_json:
        say_json(
            {
                "valid": valid,
                "problems": list(map(problem_payload, problems)),
                "warnings": list(map(problem_payload, warnings)),
            }
        )
    else:
        verdict = f"{valid:,} valid, {plural(len(problems), 'problem')}"
        if not (valid or problems):
            verdict = "No file is in a format that runhud knows."
        elif warnings:
            verdict += f", {plural(len(warnings), 'warning')}"
        warning_lines = [problem_line(warning, ("! ", "warn")) for warning in warnings]
        say([*map(problem_line, problems), *warning_lines, [(verdict, "")]])
    return 0 if valid and not problems else 1
