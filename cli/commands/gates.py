"""`runhud gates`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from ...core.domain.gate import Gate
from ...core.domain.run import RunKey
from ...core.gates.commands import Refusal
from ...core.session.session import Session
from ...core.system.files import UnreadableError
from ...view.gates.inbox import printed_gate_rows
from ...view.gates.requests import command_rows
from ...view.text.lines import BLANK, Row, fixed, paragraph
from ..options import json_option, make_setup, sources
from ..output.payloads import Payload, gate_payload
from ..output.printing import lack_of_runs, page, say, say_json, warn_of
from ..output.progress import read_runs


@click.command("gates", short_help="List the requests that wait")
@sources
@json_option
def command(as_json: bool, **where: Any) -> None:
    """List the gates: the requests that wait for your answer. Those about to expire come first, then the oldest.

    \b
    Example:
      runhud gates runs
    """
    session = read_runs(make_setup(**where))
    warn_of([*session.snapshot.warnings, *session.snapshot.problems[:5]])
    if as_json:
        say_json({"gates": _payloads(session)})
    else:
        say(
            row.draw(session.snapshot.board.at)
            for row in list(_rows(session))[1:] or [fixed(("No pending gates.", ""))]
        )
        say(lack_of_runs(session))


def _whole_gates(session: Session) -> dict[tuple[RunKey, str], Gate]:
    """A summary has no previews, so each run with a gate is read again, once."""
    load, whole = session.store.loader(), dict[tuple[RunKey, str], Gate]()
    for summary in {summary.key: summary for summary, _ in session.snapshot.board.gates}.values():
        with suppress(UnreadableError):
            whole |= {(summary.key, gate.id): gate for gate in reversed(load(summary).run.gates)}
    return whole


def _payloads(session: Session) -> list[Payload]:
    whole = _whole_gates(session)
    return [
        gate_payload(summary, gate, whole.get((summary.key, gate.id)), session, for_running=True)
        for summary, gate in session.snapshot.board.gates
    ]


def _rows(session: Session) -> Iterator[Row]:
    canvas = page(session)
    whole = _whole_gates(session) if any(gate.offers_always for _, gate in session.snapshot.board.gates) else {}
    for pending in session.snapshot.board.gates:
        summary, gate = pending
        yield from (BLANK, *printed_gate_rows(pending, canvas))
        yield fixed(("  gate ", "dim"), (gate.id, ""), (" of ", "dim"), (str(summary.key), ""))
        offer = session.commands.offered(summary, gate.id, "approve")
        if isinstance(offer, Refusal):
            yield from paragraph([("  ", "")], str(offer), canvas.width, "dim")
        else:
            yield from command_rows(offer, canvas, indent=2)
        for scope, allows, _ in whole[pending.key].always if pending.key in whole else ():
            yield from paragraph([(f"    --always {scope}  ", "code")], f"allows {allows}", canvas.width, "dim")
