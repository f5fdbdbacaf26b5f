"""The strict verdict: each recognised document against its JSON Schema, and then its model."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from ..domain.summary import Problem, Source
from ..system.faults import explain, json_path
from ..system.json_values import Flaw, UnreadableError, read_text
from ..text import cut
from ..times import parse_time
from .reading import Document, documents, locate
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
        if not faults:
            document.part()  # JSON Schema lets NaN through, and some formats have no schema
    except Exception as error:
        return [explain(error)]
    return faults[:_FAULTS_SHOWN] + [f"and {len(faults) - _FAULTS_SHOWN} more"] * (len(faults) > _FAULTS_SHOWN)


def validate(roots: Sequence[str]) -> tuple[int, list[Problem]]:
    """How many documents are valid, and what is wrong with the others."""
    tree = scan(roots)
    valid, problems = 0, [Problem(*item) for item in tree.problems.items()]
    for path in sorted(tree.files):
        try:
            text, status = read_text(path)
        except UnreadableError as error:
            problems.append(Problem(path, str(error)))
            continue
        for document in documents(text, Source(path, status.st_mtime_ns)):
            if isinstance(document, Flaw):
                problems.append(Problem(path, document.message))
            elif faults := _faults(document):
                problems += [Problem(path, locate(document.source, text) + fault) for fault in faults]
            elif not document.found.adds_to:
                valid += 1
    return valid, problems
