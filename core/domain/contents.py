"""Says what is inside a run, as far as the `has:` filter looks."""

import sys
from collections.abc import Iterable, Iterator

from .run import Check, Run

_KEPT = 200  # characters that a summary may hold


def _of_failed(checks: Iterable[Check]) -> Iterator[str | None]:
    for check in checks:
        if check.failed:
            yield from (check.name, check.id, check.reason)
        yield from (note.text for note in check.notes if note.failure)


def _texts(run: Run) -> Iterator[str | None]:
    yield run.why
    yield from run.ids
    yield from _of_failed(run.checks)
    yield from (note.text for note in run.notes if note.failure)
    yield from (agent.trouble for agent in run.struggling)
    for execution in run.executions:
        if execution.passed is False:
            yield from (execution.case, execution.candidate, execution.why, *_of_failed(execution.dimensions))
    if run.dry_run:
        yield from _of_failed(run.dry_run.other_rows)
    for gate in run.gates:
        yield from (gate.id, gate.what, gate.kind, gate.preview and gate.preview.text, *gate.options)


def searchable(text: str) -> str:
    """In lower case, on one line, with single spaces."""
    return " ".join(text.casefold().split())


def contents(run: Run) -> str:
    """Each of its texts once, on a line of its own, so that a phrase matches only within one of them."""
    return "\n".join(dict.fromkeys(searchable(text) for text in _texts(run) if text))


def short_contents(run: Run) -> str | None:
    """The contents if a summary can hold them all, or else None, and a search then has to read the run."""
    if run.gates:  # their previews may be in other files
        return None
    lines: dict[str, None] = {}
    for text in filter(None, _texts(run)):
        lines[searchable(text)] = None
        if len(lines) + sum(map(len, lines)) > _KEPT:
            return None
    return sys.intern("\n".join(lines))
