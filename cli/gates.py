"""`runhud gates`."""

from collections.abc import Iterator
from typing import Any

import click

from ..core.actions.commands import Refusal
from ..core.session.one_look import Survey
from ..view.gates import command_rows, inbox_rows
from ..view.lines import BLANK, Row, fixed, paragraph
from .options import json_option, make_setup, sources
from .output import page, say, say_json, warn_of
from .payloads import gate_payload


@click.command("gates", short_help="List the pending gates.")
@sources
@json_option
def command(as_json: bool, **where: Any) -> None:
    """List the pending gates, the longest wait first.

    \b
    Example:
      runhud gates runs
    """
    survey = Survey(make_setup(**where))
    warn_of([*survey.warnings, *survey.problems[:5]])
    if as_json:
        say_json({"gates": [gate_payload(summary, gate, survey) for summary, gate in survey.board.gates]})
    else:
        say(row.draw(survey.now) for row in list(_rows(survey))[1:] or [fixed(("No pending gates.", ""))])


def _rows(survey: Survey) -> Iterator[Row]:
    canvas = page(survey)
    for pending in survey.board.gates:
        summary, gate = pending
        yield from (BLANK, *inbox_rows([pending], canvas))
        yield fixed(("  gate ", "dim"), (gate.id, ""), (" of ", "dim"), (str(summary.key), ""))
        offer = survey.setup.commands.offered(summary, gate.id, "approve")
        if isinstance(offer, Refusal):
            yield from paragraph([("  ", "")], str(offer), canvas.width, "dim")
        else:
            yield from command_rows(offer, canvas, indent=2)
