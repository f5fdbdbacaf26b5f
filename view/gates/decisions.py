"""A recorded decision in full: on a sheet, and as Markdown for a ticket."""

from collections.abc import Iterator, Sequence

from ...core.domain.decisions import Decision
from ...core.domain.details import labelled
from ...core.domain.outcomes import outcome_words
from ...core.times import iso
from ..text.facts import fact_rows
from ..text.highlight import highlighted
from ..text.lines import BLANK, LONGEST_TEXT, Canvas, Row, heading, paragraph
from ..text.markdown import code_block, literal


def _verdict(decision: Decision) -> dict[str, object]:
    return {
        "decision": outcome_words(decision),
        "by": f"{decision.user}, automatically" if decision.automatic else decision.user,
        "also allows": decision.always,
        "at": iso(decision.at),
        "answer": decision.answer,
        "reason": decision.reason,
        "message": decision.message,
        "run": decision.title,
        "project": decision.project,
    }


def _delivery(decision: Decision) -> dict[str, object]:
    command = decision.command
    return {"run id": str(decision.key), "gate": decision.gate, "command": command.line, "folder": command.cwd}


def decision_rows(decision: Decision, canvas: Canvas) -> list[Row]:
    """Who decided and why, then the request as they saw it, and ids last."""
    rows = list(fact_rows(_verdict(decision), canvas.width))
    shown = decision.shown
    if decision.gate:
        rows += BLANK, heading("Request"), *paragraph([], decision.what, canvas.width, "bold", limit=LONGEST_TEXT)
    if shown and shown.preview:
        rows += highlighted(shown.preview.text, shown.preview.kind, canvas.width)
    return [*rows, BLANK, *fact_rows({**(shown.facts if shown else {}), **_delivery(decision)}, canvas.width)]


def _items(facts: object) -> Iterator[str]:
    for depth, label, text in labelled(facts):
        yield "  " * depth + f"- {literal(label)}" + (f": {literal(text, LONGEST_TEXT)}" if text else "")


def _markdown(decision: Decision) -> Iterator[str]:
    subject = decision.what if decision.gate else decision.title
    yield f"### {literal(decision.action)} {literal(subject, LONGEST_TEXT)}"
    yield ""
    for label, text in (_verdict(decision) | _delivery(decision)).items():
        if text:
            yield f"- **{label.capitalize()}:** {literal(str(text), LONGEST_TEXT)}"
    shown = decision.shown
    if shown and shown.preview:
        kind, text = shown.preview
        yield from ("", *code_block(text, "diff" if kind == "diff" else "", len(text)))
    if shown and shown.facts:
        yield from ("", *_items(shown.facts))


def decisions_markdown(decisions: Sequence[Decision]) -> list[str]:
    """Its lines. All that comes from a run is in code spans and blocks, with secrets masked."""
    lines = [line for decision in decisions for line in ("", *_markdown(decision))]
    return lines[1:] or ["No decisions."]
