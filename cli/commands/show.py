"""`runhud show`."""

from collections.abc import Iterator
from typing import Any

import click

from ...core.domain.attention import condition_of, last_heard
from ...core.domain.past import PastSelection
from ...core.domain.work import Work
from ...core.session.inspection import Inspection
from ...core.session.session import Session
from ...core.text import age
from ...view.gates.requests import gate_rows
from ...view.runs.advice import waited_seconds
from ...view.runs.budgets import budget_rows, budgets_title
from ...view.runs.checks import check_rows
from ...view.runs.hand_off import run_markdown
from ...view.runs.phases import phase_rows
from ...view.runs.sheets import run_facts
from ...view.runs.work import answer_rows, answer_title, change_rows
from ...view.text import marks
from ...view.text.facts import fact_rows
from ...view.text.lines import BLANK, Canvas, Row, fixed, heading
from ..options import json_option, make_setup, sources
from ..output import payloads
from ..output.printing import page, say, say_json
from ..output.progress import read_named_run


@click.command("show", short_help="Show what one run did")
@click.argument("name", metavar="RUN")
@sources
@json_option
@click.option("--markdown", is_flag=True, help="Print a report in Markdown.")
def command(name: str, as_json: bool, markdown: bool, **where: Any) -> None:
    """Show one run: what it did, its phases, gates, budgets and checks, and what to do next.

    RUN is an id from `runhud list`.

    \b
    Example:
      runhud show claim-2291 runs
    """
    if as_json and markdown:
        raise click.UsageError("give --json or --markdown, not both")
    setup = make_setup(**where)
    session, summary = read_named_run(setup, name)
    inspection = session.inspect(summary)
    if inspection.loaded is None:
        raise click.ClickException(f"{summary.path}: {inspection.trouble}")
    session.store.include_past("usual", PastSelection("titled", summary.title))
    inspection = session.review(inspection)
    if as_json:
        say_json(_payload(inspection, session))
    elif markdown:
        say([(line, "")] for line in run_markdown(inspection, page(session, summary)))
    else:
        canvas = page(session, summary)
        say(row.draw(canvas.now) for row in _rows(inspection, canvas))


def _payload(inspection: Inspection, session: Session) -> payloads.Payload:
    summary, run, step = inspection.summary, inspection.run, inspection.next_command
    work, usual = inspection.work or Work(), inspection.usual
    whole = {gate.id: gate for gate in reversed(run.gates)}
    return {
        "run": payloads.run_payloads([summary], session)[0],
        "phases": list(map(payloads.phase_payload, run.phases)),
        "budgets": list(map(payloads.budget_payload, run.budgets)),
        "gates": [payloads.gate_payload(summary, gate, whole.get(gate.id), session) for gate in summary.gate_summaries],
        "checks": list(map(payloads.check_payload, run.checks)),
        "why": run.why,
        "next": run.next.text + (f": {step.line}" if step else "") if run.next else None,
        "answer": work.answer,
        "files": [{"path": file.path, "added": file.added, "removed": file.removed} for file in work.files],
        "failed_commands": [{"command": one.command, "output": one.output} for one in work.failed_commands],
        "waited_seconds": waited_seconds(inspection, page(session, summary)),
        "usual": {"runs": usual.runs, "cost_usd": usual.cost, "seconds": usual.seconds} if usual else None,
    }


def _rows(inspection: Inspection, canvas: Canvas) -> Iterator[Row]:
    run = inspection.run
    mark = marks.of_run(condition_of(inspection.summary, canvas.now, canvas.stale_after))
    yield fixed(
        mark.lead,
        (inspection.summary.title, "bold"),
        (f" · {mark.word} · updated {age(canvas.now - last_heard(inspection.summary, canvas.now))} ago", ""),
    )
    yield from fact_rows(run_facts(inspection, canvas), 1_000)
    if work := inspection.work:
        if work.answer:
            yield from (BLANK, heading(answer_title(run)), *answer_rows(work.answer, canvas.width))
        yield from (BLANK, *change_rows(work, run.folder, canvas))
    sections = {
        "Phases & agents": phase_rows(inspection, canvas),
        "Approvals": gate_rows(inspection, canvas),
        budgets_title(inspection): budget_rows(inspection, canvas),
        "Checks": check_rows(run.checks, canvas),
    }
    for title, rows in sections.items():
        if rows:
            yield from (BLANK, heading(title), *rows)
