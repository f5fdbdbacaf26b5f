"""Checks each recognised document strictly, against its JSON Schema and then its model, for `runhud validate`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from ..domain.summary import Problem, Source, Summary
from ..system.faults import explain, json_path
from ..system.files import UnreadableError, open_regular
from ..system.json_values import Flaw, values
from ..text import cut
from ..times import parse_time
from .documents import Document, documents_in
from .reading import owner_of, read
from .scan import scan

_FAULTS_SHOWN = 10
_FORMATS = FormatChecker(())
_FORMATS.checks("date-time")(lambda value: not isinstance(value, str) or parse_time(value) is not None)


@cache
def _validator(name: str, member: str | None) -> Any:
    schema = json.loads(files("runhud.schemas").joinpath(f"{name}.schema.json").read_bytes())
    return Draft202012Validator(schema[member] if member else schema, format_checker=_FORMATS)


def _causes(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """An optional field is "this or null", and what is wrong with it is what is wrong with the first."""
    for error in errors:
        inner = [cause for cause in error.context if cause.schema != {"type": "null"}]
        yield from _causes(inner) if len({cause.schema_path[0] for cause in inner}) == 1 else [error]


def _schema_faults(document: Document) -> Iterator[str]:
    for subject in document.format.subjects(document.found.document):
        for error in _causes(_validator(subject.schema, subject.member).iter_errors(subject.instance)):
            where = json_path([*subject.path, *error.absolute_path]) or "the document"
            yield f"{where}: {cut(error.message, 300)}"


def _faults(document: Document) -> list[str]:
    try:
        faults = list(_schema_faults(document))
    except Exception as error:
        faults = [explain(error)]
    if not faults:  # JSON Schema lets NaN through, and some formats have no schema
        return [fragment.message] if isinstance(fragment := document.fragment(), Flaw) else []
    faults = faults[:_FAULTS_SHOWN] + [f"and {len(faults) - _FAULTS_SHOWN} more"] * (len(faults) > _FAULTS_SHOWN)
    return [document.place + fault for fault in faults]


def _verdicts(path: str) -> Iterator[str | None]:
    """Yields None for each valid run in a file, and a message for each fault."""
    reading = read(path)
    if not reading.fragments and not reading.problems:
        return
    file, status = open_regular(path)
    with file:
        if owner_of(path, file):  # such a format has no schema, so its own reading is the verdict
            yield from reading.problems
            yield from (None for fragment in reading.fragments if isinstance(fragment, Summary))
            return
        source = Source(path, status.st_mtime_ns)
        for value in values(file, status.st_size):
            for document in [value] if isinstance(value, Flaw) else filter(None, documents_in(value, source)):
                if isinstance(document, Flaw):
                    yield document.message
                else:
                    yield from _faults(document) or [None] * (not document.found.adds_to)


def validate(roots: Sequence[str]) -> tuple[int, list[Problem]]:
    """How many documents are valid, and what is wrong with the others."""
    tree = scan(roots)
    valid, problems = 0, [Problem(*item) for item in tree.problems.items()]
    for path in sorted(tree.files):
        try:
            verdicts = list(_verdicts(path))
        except OSError as error:
            verdicts = [f"cannot be read: {error.strerror}"]
        except Exception as error:
            verdicts = [str(error) if isinstance(error, UnreadableError) else explain(error)]
        valid += sum(verdict is None for verdict in verdicts)
        problems += [Problem(path, message) for message in verdicts if message]
    return valid, problems
