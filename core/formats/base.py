"""What a format provides. It is of one of three kinds, by how its producer writes: see the classes that end in Format.

Whatever the kind, a format finds *documents* in a file, and builds a Run from a document and its additions. An
exception from any of its methods costs one document, line or file, which Problems then names.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from ..domain.checks import Exchange
from ..domain.decisions import Outcome
from ..domain.run import Run, RunAction, RunKey
from ..domain.status import Status
from ..domain.summary import Location
from .events import EventSource, JsonLines, TextLog
from .feed import ProducerFeed

if TYPE_CHECKING:
    from .conversations.hook import Hook


class Found(NamedTuple):
    """A document: JSON data, trimmed to what may be shown and stored."""

    document: Any
    adds_to: RunKey | None = None  # set on an addition to a run, or to a whole scope
    previews: bool = False  # the addition only describes or closes gates that the run lists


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
    actions: Sequence[RunAction] = ()  # all that its program can do to a run
    checks_state: bool = True  # its program refuses an action that does not suit the run as it is now
    project_marker: str | None = None  # a file in the folder where the program must run
    answered_in = "the program that wrote this run"
    ranks_by_date: bool = False  # its runs' `rank` is only the producer's clock, which may have been wrong
    may_hold_secrets: bool = True  # its documents keep unknown members, so history masks those with a secret's name
    feed: ProducerFeed | None = None  # how to ask its program for its runs

    @abstractmethod
    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        """Raises an exception, such as pydantic's ValidationError, if the document is damaged."""

    def check_addition(self, document: Any) -> None:  # noqa: B027 (optional)
        """Raises an exception if the addition is damaged."""

    def events(self, run: Run, document: Any, location: Location) -> Iterable[EventSource]:
        """Where the run's events are. With none, they are what changed between its recorded versions."""
        return self.logs_by_id(run.key.id)

    def logs_by_id(self, run_id: str) -> Iterable[JsonLines | TextLog]:
        """The logs that no document names. A search looks in them without reading the run."""
        return ()

    def remains(self, document: Any, additions: Sequence[Any]) -> Any:
        """For a run with `topics`: a document with no text, which others get in place of its own once it has gone."""
        raise NotImplementedError

    def hook(self) -> "type[Hook]":
        """For `runhud hook` and `connect`. A format that has a home in the registry provides it."""
        raise NotImplementedError

    def has_local_times(self, document: Any, written: float) -> bool | None:
        """Whether the document's times with no offset are local, given when it was written. None if it cannot tell."""
        return False

    def check_strictly(self, document: Any) -> None:  # noqa: B027 (optional)
        """For `validate`: raises an exception for a fault that `build` forgives and the schema cannot express."""

    def warnings(self, document: Any, location: Location) -> Sequence[str]:
        """For `validate`: what may be a slip in a document, although it is allowed."""
        return ()

    def subjects(self, document: Any) -> Iterable[Subject]:
        return [Subject(self.schema, document)] if self.schema else []

    def suitable_actions(self, status: Status, state: str | None) -> Collection[str]:
        """The names of those of its actions that are legal and safe for a run in this state."""
        return ()

    def outcome(self, code: int, stdout: str) -> tuple[Outcome, str | None]:
        """What a deciding command's exit code means, and its explanation if stdout holds one."""
        return ("sent" if code == 0 else "failed"), None


class DocumentFormat(Format):
    """Its producer writes JSON documents that each stand alone, so several formats can share a file or a feed."""

    keys: Sequence[str]  # each of its documents has a string that starts with one of these

    @abstractmethod
    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        """The documents in a JSON object, judged on so few keys that a damaged one is still claimed.

        A trimmed document must be recognised again.
        """

    def recognise_array(self, value: list[Any], path: str) -> Sequence[Found]:
        """For an array that means something as a whole. Any other is read as its elements."""
        return ()

    def outline(self, text: str) -> dict[str, Any] | None:
        """Parses a huge document of its own, but leaves its many parts as `msgspec.Raw`, to be `parsed` in turn.

        Parsed all at once, they take six times the memory of their text. Returns None for any other text.
        """
        return None

    def means_no_runs(self, value: Any) -> bool:
        """Whether this is how its producer says that it has nothing yet."""
        return False

    def exchanges(self, value: dict[str, Any]) -> Mapping[Hashable, Exchange]:
        """The whole texts in an object that it recognises, before any trimming, by their `Locator.key`."""
        return {}


class FileFormat(Format):
    """It owns whole files. Its line in the registry gives their suffixes."""

    @abstractmethod
    def claims(self, path: str, head: bytes) -> bool:
        """Whether the file is its own, by its path and its first bytes."""


class LogFormat(FileFormat):
    """Its producer appends JSON lines that mean something only together. Only new lines are read."""

    @abstractmethod
    def begin(self, path: str) -> Any:
        """The state before the first line. It is pickled between reads, so keep it small."""

    def parser(self, state: Any) -> Callable[[bytes | memoryview], Any] | None:
        """What parses one line for `fold`, if not the standard library. One that skips unused fields is far quicker.

        Where it raises an exception, it gets that line once more, written as plain JSON.
        """
        return None

    @abstractmethod
    def fold(self, state: Any, line: Any) -> None:
        """Changes the state by one parsed line."""

    @abstractmethod
    def documents(self, state: Any, path: str) -> Sequence[Found]:
        """What the lines so far amount to. These stay in memory, so keep them small."""


class WholeFileFormat(FileFormat):
    """Its producer writes files of another kind, such as archives, which are read anew when they change."""

    @abstractmethod
    def read(self, file: BinaryIO, path: str) -> Sequence[Found]: ...

    def exchange(self, file: BinaryIO, key: Any) -> Exchange | None:
        """The whole texts that a `Locator.key` stands for, if the file still has them."""
        return None


def shared_keys(value: Any, keys: Collection[str]) -> int:
    """Returns how many of these keys a value has. One that is no object has none."""
    return len(value.keys() & keys) if isinstance(value, dict) else 0


def member(value: Any, *path: str) -> Any:
    """The value at a path through objects of unknown shape, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def joined(*parts: str | None, by: str = " · ") -> str | None:
    """Joins the parts that are not empty. Returns None if all are."""
    return by.join(filter(None, parts)) or None


def as_written(word: str | None, status: Status, summary: str | None = None) -> str | None:
    """Returns the summary, led by the producer's own `word` if runhud has no status for that word."""
    return joined(word, summary) if status == "unknown" and word != "unknown" else summary
