"""A module or folder for each producer, and the registry of them. Nothing else knows a producer's field names."""

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple, TypeVar

from ..domain.run import LOOPING, YOUR_TURN, RunKey
from ..text import path_text
from .base import DocumentFormat, FileFormat, Format
from .homes import CLAUDE_CODE, CODEX, Home

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_LOGS = (*JSON_SUFFIXES, ".jsonl.zst")
_OF_CONVERSATIONS = YOUR_TURN.name, LOOPING.name

Kind = TypeVar("Kind", bound=Format)


class Entry(NamedTuple):
    """What runhud must know of a format before it imports it, which takes longer than showing a list from the cache."""

    name: str
    module: str  # which has the Format as `FORMAT`
    suffixes: tuple[str, ...] = ()  # it is asked whether it `claims` a file that ends so
    # The versions that history keeps, besides figures: none; a run's changes; or those, and its last for good.
    history: Literal["nothing", "changes", "every run"] = "changes"
    siblings: tuple[str, ...] = ()  # names of files that add to all its runs in their folder, which is their scope
    # A run's scope is the `project` that its document names, if any.
    keyed_by_project: bool = False
    reuses_ids: bool = False  # a later `started` under the same id is another run
    generates_ids: bool = False  # no person can choose a run's id
    flags: tuple[str, ...] = ()  # the names of all that its runs may have
    home: Home | None = None  # the producer's own folder, which `--agents` follows


REGISTRY = [
    Entry("cohorte", ".cohorte", generates_ids=True, flags=("host-dead", "in-doubt")),
    Entry("runhud", ".runhud", keyed_by_project=True, reuses_ids=True),
    Entry("paperclip", ".paperclip"),
    Entry("rulebase", ".rulebase", history="every run", flags=("outdated",)),  # its API gives only the latest dry run
    Entry("aisa", ".aisa"),
    Entry("cohorte-engine", ".cohorte_engine"),
    Entry("devthink", ".devthink", siblings=("plan.json", "confirmgates.json")),
    Entry(
        "claude-code",
        ".claude_code",
        (*_LOGS, ".jsonl.record"),
        history="nothing",
        generates_ids=True,
        flags=_OF_CONVERSATIONS,
        home=CLAUDE_CODE,
    ),
    Entry("codex", ".codex", _LOGS, history="nothing", generates_ids=True, flags=_OF_CONVERSATIONS, home=CODEX),
    Entry("inspect", ".inspect_ai", suffixes=(".eval",), generates_ids=True),
    # Each eval usually overwrites the last one's file.
    Entry("promptfoo", ".promptfoo", history="every run", generates_ids=True),
]


def names() -> list[str]:
    return [entry.name for entry in REGISTRY]


def own_folders() -> dict[str, Home]:
    """By the format's name."""
    return {entry.name: entry.home for entry in REGISTRY if entry.home}


def suffixes() -> tuple[str, ...]:
    """The endings of the files that are worth opening."""
    return *JSON_SUFFIXES, *(suffix for entry in REGISTRY for suffix in entry.suffixes)


def is_only_claimed(path: str) -> bool:
    """Whether a file is none of our business unless a format claims it. Any other is read as JSON documents."""
    name = path.lower()
    return not name.endswith(JSON_SUFFIXES) and name.endswith(suffixes())


def has_siblings(name: str) -> bool:
    return any(entry.siblings for entry in REGISTRY if entry.name == name)


def scopes_added_to(path: str) -> list[RunKey]:
    """What a file adds to by its name alone, for when it cannot be read."""
    folder, name = os.path.split(path)
    return [RunKey(entry.name, path_text(folder), "") for entry in REGISTRY if name.lower() in entry.siblings]


def with_history(kept: str) -> list[str]:
    return [entry.name for entry in REGISTRY if entry.history == kept]


def that_reuse_ids() -> list[str]:
    return [entry.name for entry in REGISTRY if entry.reuses_ids]


def is_keyed_by_project(name: str) -> bool:
    return any(entry.keyed_by_project for entry in REGISTRY if entry.name == name)


def generates_ids(name: str) -> bool:
    return any(entry.generates_ids for entry in REGISTRY if entry.name == name)


@cache
def _imported(module: str) -> Format:
    return import_module(module, __name__).FORMAT


@cache
def named(name: str) -> Format:
    """Raises KeyError if there is no such format."""
    return _imported({entry.name: entry.module for entry in REGISTRY}[name])


@cache
def _imported_as(module: str, kind: type[Kind]) -> Kind | None:
    """Remembered, since it is asked for every file and document."""
    return format if isinstance(format := _imported(module), kind) else None


def that_may_claim(path: str) -> list[FileFormat]:
    name = path.lower()
    modules = [entry.module for entry in REGISTRY if entry.suffixes and name.endswith(entry.suffixes)]
    return [format for module in modules if (format := _imported_as(module, FileFormat))]


def of_documents() -> Iterator[DocumentFormat]:
    """Each is imported only when the ones before it were not enough."""
    for entry in REGISTRY:
        if format := _imported_as(entry.module, DocumentFormat):
            yield format


def flag_names() -> list[str]:
    return list(dict.fromkeys(name for entry in REGISTRY for name in entry.flags))
