"""`runhud gates`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from ..core.actions.commands import Refusal
from ..core.domain.run import Gate, RunKey
from ..core.ingest.loading import Loader
from ..core.session.one_look import OneLook
from ..core.system.files import UnreadableError
from ..view.gates import command_rows
from ..view.inbox import inbox_rows
from ..view.lines import BLANK, Row, fixed, paragraph
from .options import json_option, make_setup, sources
from .output import lack_of_runs, page, say, say_json, warn_of
from .payloads import Payload, gate_payload
from .progress import take_a_look


@click.command("gates", short_help="List the pending gates.")
@sources
@json_option
def command(as_json: bool, **where: Any) -> None:
    """List the pending gates, those that expire soon first, and then the longest wait.

    \b
    Example:
      runhud gates runs
    """
    look = take_a_look(make_setup(**where))
    warn_of([*look.warnings, *look.problems[:5]])
    if as_json:
        say_json({"gates": _payloads(look)})
    else:
        say(row.draw(look.now) for row in list(_rows(look))[1:] or [fixed(("No pending gates.", ""))])
        say(lack_of_runs(look))


def _payloads(look: OneLook) -> list[Payload]:
    """A summary has no previews, so each run with a gate is read again, once."""
    loader, whole = Loader(), dict[tuple[RunKey, str], Gate]()
    for summary in {summary.key: summary for summary, _ in look.board.gates}.values():
        with suppress(UnreadableError):
            whole |= {(summary.key, gate.id): gate for gate in reversed(loader.load(summary).run.gates)}
    return [gate_payload(summary, gate, whole.get((summary.key, gate.id)), look) for summary, gate in look.board.gates]


def _rows(look: OneLook) -> Iterator[Row]:
    canvas = page(look)
    for pending in look.board.gates:
        summary, gate = pending
        yield from (BLANK, *inbox_rows([pending], canvas))
        yield fixed(("  gate ", "dim"), (gate.id, ""), (" of ", "dim"), (str(summary.key), ""))
        offer = look.setup.commands.offered(summary, gate.id, "approve")
        if isinstance(offer, Refusal):
            yield from paragraph([("  ", "")], str(offer), canvas.width, "dim")
        else:
            yield from command_rows(offer, canvas, indent=2)
