"""From a summary back to its whole run, by reading its files again."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from .. import formats
from ..domain.run import Run
from ..domain.summary import Source, Summary, summarize
from ..domain.versions import is_outranked
from ..system.json_values import UnreadableError, Value, read_text, values
from .reading import Document, documents, recognise


class Loaded(NamedTuple):
    run: Run
    source: Source
    document: Any
    additions: list[Any]


def rebuild(format: str, document: Any, source: Source, additions: list[Any]) -> Loaded:
    return Loaded(formats.named(format).build(document, source, additions), source, document, additions)


def _at(source: Source, text: str) -> list[Document]:
    value = next(values(text, source.offset))
    found = recognise(value.data, source._replace(element=0)) if isinstance(value, Value) else []
    return [document for document in found if document.source.element == source.element]


def load(summary: Summary) -> Loaded:
    """Raises UnreadableError if its files no longer hold the run."""
    contents = cache(read_text)
    additions = []
    for source in summary.additions:
        found = [d.found.document for d in _at(source, contents(source.path)[0]) if d.found.adds_to]
        if not found:
            raise UnreadableError("a file that adds to this run is being rewritten")
        additions += found
    text, status = contents(summary.source.path)
    source = summary.source._replace(mtime_ns=status.st_mtime_ns)

    def versions(candidates: Any) -> Iterator[Loaded]:
        for document in candidates:
            if isinstance(document, Document) and not document.found.adds_to:
                with suppress(ValueError, RecursionError):
                    loaded = rebuild(document.format.name, document.found.document, document.source, additions)
                    if loaded.run.key == summary.key:
                        yield loaded

    # The rest of the file is searched only if the run has moved within it.
    for candidates in (_at(source, text), documents(text, source)):
        winner = None
        for version in versions(candidates):
            if not (winner and is_outranked(version.run.rank, winner.run.rank)):
                winner = version
        if winner:
            return winner
    raise UnreadableError("its file no longer holds this run")


def combine(summary: Summary) -> Summary | None:
    """The summary of a run together with its additions, or None if one of their files cannot be read."""
    try:
        loaded = load(summary)
    except UnreadableError:
        return None
    return summarize(loaded.run, loaded.source)._replace(additions=summary.additions, number=summary.number)
