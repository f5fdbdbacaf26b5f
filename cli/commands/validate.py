"""`runhud validate`."""

from dataclasses import replace
from typing import Any

import click

from ...core.sources.feeds.feed_set import FeedSet
from ...core.text import plural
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
    from ...core.sources.files.validation import validate

    if not where["paths"] and not where["engine"] and not where["agents"]:
        raise click.UsageError("validate needs a PATH")
    setup = make_setup(**where)
    # The config's feeds are no part of the named paths, so they have no say in the verdict on them.
    setup.config = replace(
        setup.config, feed=[], formats={n: replace(t, follow=False) for n, t in setup.config.formats.items()}
    )
    feeds = FeedSet(setup.feeds)
    feeds.call_once()
    valid, problems, warnings = validate(setup.roots)
    problems += feeds.problems()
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
