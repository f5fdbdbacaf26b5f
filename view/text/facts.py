"""Labelled details, in two columns."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ...core.domain.details import Detail, labelled
from .lines import LONGEST_TEXT, Row, cell, fixed, paragraph, width_of

MOST_FACTS = 3_000


def laid_out(facts: Sequence[Detail], width: int, limit: int, subject: Any) -> Iterator[Row]:
    column = min(max((width_of(fact.label) + 2 * fact.depth for fact in facts if fact.text), default=0), width // 3)
    for index, (depth, label, text) in enumerate(facts):
        indent, key = "  " * min(depth, width // 8), (label, index) if subject else None
        if not text or width_of(indent + label) > column:
            yield fixed((indent + label, "dim" if text else "bold"), key=key, subject=subject)
            label, key = "", None
        if text:
            yield from paragraph(
                [(cell(indent + label, column) + "  ", "dim")], text, width, limit=limit, key=key, subject=subject
            )


def more_row() -> Row:
    return fixed(("… and more: see the JSON", "dim"))


def fact_rows(
    details: object, width: int, limit: int = LONGEST_TEXT, most: int = MOST_FACTS, subject: Any = None
) -> Iterator[Row]:
    """Lays out details as labels and values, as they are. If a subject is given, the cursor can rest on each."""
    facts = list(islice(labelled(details), most + 1))
    yield from laid_out(facts[:most], width, limit, subject)
    if len(facts) > most:
        yield more_row()
