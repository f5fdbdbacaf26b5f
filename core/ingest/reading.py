"""A file's text to the documents in it, and those to parts and problems."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import formats
from ..domain.damage import Mention, mentions
from ..domain.run import RunKey
from ..domain.summary import Addition, Fragment, Source, Summary, summarize
from ..domain.versions import fold
from ..formats.base import Format, Found
from ..system.faults import explain
from ..system.json_values import BAD_VALUE_LIMIT, Flaw, UnreadableError, read_text, values


class Document(NamedTuple):
    format: Format
    found: Found
    source: Source

    def part(self) -> Fragment:
        """Raises whatever the format does, for `explain`."""
        if self.found.adds_to:
            self.format.check_addition(self.found.document)
            return Addition(self.found.adds_to, self.source, self.found.whole_scope)
        return summarize(self.format.build(self.found.document, self.source, ()), self.source)


class Reading(NamedTuple):
    parts: tuple[Fragment, ...]
    problems: tuple[str, ...] = ()
    unfinished: bool = False  # the file ends part-way through a value
    mentioned: frozenset[Mention] | None = frozenset()  # the ids in its unreadable parts; None if it was not opened


def _claim(value: Any, source: Source) -> list[Document]:
    for name in formats.NAMES if isinstance(value, dict | list) else ():
        format = formats.named(name)
        found = format.recognise(value, source) if isinstance(value, dict) else format.recognise_array(value, source)
        if found:
            return [Document(format, one, source) for one in found]
    return []


def recognise(value: Any, source: Source) -> list[Document]:
    """The documents in one top-level value."""
    documents = _claim(value, source)
    if not documents and isinstance(value, list):
        for index, element in enumerate(value):
            if isinstance(element, dict):
                documents += _claim(element, source._replace(element=index))
    return documents


def documents(text: str, file: Source) -> Iterator[Document | Flaw]:
    for position, value in enumerate(values(text)):
        if isinstance(value, Flaw):
            yield value
        else:
            yield from recognise(value.data, Source(file.path, file.mtime_ns, value.offset, position, 0, file.inode))


def locate(source: Source, text: str) -> str:
    """A prefix that tells a document from the others in its file."""
    line = f"line {text.count(chr(10), 0, source.offset) + 1}: " if source.position else ""
    return line + (f"[{source.element}] " if text.startswith("[", source.offset) else "")


def _as_text(document: Any) -> str:
    try:
        return json.dumps(document)
    except RecursionError:
        return json.dumps({key: value for key, value in document.items() if isinstance(value, str)})


def sift(text: str, file: Source) -> Iterator[tuple[Document, Fragment] | Flaw]:
    """Each sound document with its part, and a flaw for each of the others."""
    damaged = 0
    for document in documents(text, file):
        if isinstance(document, Flaw):
            yield document
            continue
        try:
            yield document, document.part()
        except Exception as error:  # whatever one document does, it costs only that document
            damaged += 1
            if damaged <= BAD_VALUE_LIMIT:
                yield Flaw(locate(document.source, text) + explain(error), text=_as_text(document.found.document))


def read(path: str) -> Reading:
    """Raises FileNotFoundError if the file is gone."""
    try:
        text, status = read_text(path)
    except UnreadableError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise error.__cause__ from None
        return Reading((), (str(error),), unfinished=True, mentioned=None)
    versions: dict[RunKey, Summary] = {}
    additions: list[Addition] = []
    flaws: list[Flaw] = []
    mentioned: set[Mention] = set()
    for item in sift(text, Source(path, status.st_mtime_ns, inode=status.st_ino)):
        if isinstance(item, Flaw):
            flaws.append(item)
            mentioned.update(mentions(item.text))
        elif isinstance(part := item[1], Addition):
            additions.append(part)
        else:
            # A changed file is read again whole, so its losing versions can never be needed.
            versions[part.key] = fold(versions[part.key], part) if part.key in versions else part
            if mentioned and versions[part.key].source == part.source:  # this version supersedes the damage before it
                mentioned -= {Mention(part.key.id[:end], False) for end in range(len(part.key.id) + 1)}
                mentioned.discard(Mention(part.key.id))
    problems = tuple(flaw.message for flaw in flaws)
    return Reading((*versions.values(), *additions), problems, any(f.unfinished for f in flaws), frozenset(mentioned))
