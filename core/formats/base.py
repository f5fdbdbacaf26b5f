"""What a format provides."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..domain.run import Run, RunKey, Status
from ..domain.summary import Source

Outcome = Literal["sent", "rejected", "failed", "unconfirmed", "resolved"]


class Found(NamedTuple):
    """A recognised document, trimmed to what may be shown and stored. It is recognised again in this form."""

    document: Any
    adds_to: RunKey | None = None  # set on an addition to a run
    whole_scope: bool = False  # the addition is to every run in that key's scope


class Subject(NamedTuple):
    """A part of a document, and the schema that `validate` holds it to."""

    schema: str
    instance: Any
    path: tuple[str | int, ...] = ()
    member: str | None = None  # where the definition is not the schema's root


class Format(ABC):
    name: str
    schema: str | None = None
    program: Sequence[str] = ()  # the producer's command line
    verbs: Mapping[str, Sequence[str]] = {}  # its arguments to approve and to deny
    project_marker: str | None = None  # a file in the folder where the program must run
    answered_in = "the program that wrote this run"

    @abstractmethod
    def recognise(self, value: dict[str, Any], source: Source) -> Sequence[Found]:
        """The documents in a JSON object, judged on so few keys that a damaged one is still claimed."""

    def recognise_array(self, value: list[Any], source: Source) -> Sequence[Found]:
        """For an array that means something as a whole. Any other is read as its elements."""
        return ()

    @abstractmethod
    def build(self, document: Any, source: Source, additions: Sequence[Any]) -> Run:
        """Raises pydantic's ValidationError if the document is damaged."""

    def check_addition(self, document: Any) -> None:
        """Raises pydantic's ValidationError if the addition is damaged."""
        raise NotImplementedError

    def subjects(self, document: Any) -> Iterable[Subject]:
        return [Subject(self.schema, document)] if self.schema else []

    def outcome(self, code: int, stdout: str) -> tuple[Outcome, str | None]:
        """What a deciding command's exit code means, and its explanation if stdout holds one."""
        return ("sent" if code == 0 else "failed"), None


def shared_keys(value: Any, keys: Collection[str]) -> int:
    return len(value.keys() & keys) if isinstance(value, dict) else 0


def member(value: Any, *path: str) -> Any:
    """The value at a path through objects of unknown shape, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def joined(*parts: str | None, by: str = " · ") -> str | None:
    return by.join(filter(None, parts)) or None


def as_written(word: str | None, status: Status, summary: str | None = None) -> str | None:
    """A summary that leads with the producer's own word when we have no status for it."""
    return joined(word, summary) if status == "unknown" and word != "unknown" else summary
