"""Collects what a file says from its values, one after another. A collector can be saved, and resumed later."""

import json
import math
import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from ... import formats
from ...domain.attention import SKEW
from ...domain.damage import Mention, latest_time, mentions
from ...domain.run import RunKey
from ...domain.shrinking import shrunk, unshrunk
from ...domain.summary import Addition, Fragment, Location, Summary
from ...domain.versions import fold as fold_versions
from ...formats.base import LogFormat
from ...system.faults import explain
from .documents import Document, documents_in
from .json_values import Flaw, Value

NAMED_FLAWS = 1_000  # in one file; the rest are counted


class Flaws(NamedTuple):
    """What cannot be read in a file."""

    messages: tuple[str, ...] = ()
    unnamed: int = 0
    mentioned: frozenset[Mention] = frozenset()  # the ids in them, unless a sound version came later
    unfinished: bool = False  # the file ends part-way through a value
    dated: float = 0  # the latest time that they give; infinite if one of them gives none

    @property
    def problems(self) -> tuple[str, ...]:
        return (*self.messages, f"and {self.unnamed:,} more bad lines") if self.unnamed else self.messages


class Collector(ABC):
    def __init__(self, file: Location, flaws: Flaws) -> None:
        self.file = file
        self._messages, self._unnamed = list(flaws.messages), flaws.unnamed
        self._mentioned, self._unfinished = set(flaws.mentioned), False
        self._dated = flaws.dated

    @abstractmethod
    def take(self, value: Value) -> Iterator[None]:
        """Takes one value. It yields between the value's documents, so that a long array can be read in slices."""

    @abstractmethod
    def saved(self) -> Any:
        """Returns a copy of the state so far, which the constructor takes."""

    @abstractmethod
    def fragments(self) -> tuple[Fragment, ...]:
        """Returns what the file says. Call it after the last value."""

    def note(self, flaw: Flaw) -> None:
        if len(self._messages) < NAMED_FLAWS or flaw.unfinished:
            self._messages.append(flaw.message)
        else:
            self._unnamed += 1
        self._mentioned.update(mentions(flaw.text))
        self._unfinished |= flaw.unfinished
        self._dated = max(self._dated, latest_time(flaw.text) or math.inf)

    def flaws(self) -> Flaws:
        return Flaws(tuple(self._messages), self._unnamed, frozenset(self._mentioned), self._unfinished, self._dated)


class DocumentCollector(Collector):
    """For a file of JSON documents, of any formats. It keeps each run's best version, and every addition."""

    def __init__(
        self, file: Location, flaws: Flaws, saved: Any = None, end: int = 0, changed: float = math.inf
    ) -> None:
        """`end` is where the file's last value ends, and `changed` is when anything about the file last changed."""
        super().__init__(file, flaws)
        self._end, self._changed = end, changed
        self._versions: dict[RunKey, Summary] = dict(saved[0]) if saved else {}
        self._additions: list[Addition] = list(saved[1]) if saved else []

    def take(self, value: Value) -> Iterator[None]:
        for document in documents_in(value, self.file, value.end >= self._end):
            if document:
                self.add(document if isinstance(document, Flaw) else document.fragment())
            yield

    def add(self, item: Fragment | Flaw) -> None:
        if isinstance(item, Flaw):
            self.note(item)
        elif isinstance(item, Addition):
            self._additions.append(item)
        else:
            by_date = formats.named(item.key.format).ranks_by_date
            if by_date and item.updated > self._changed + SKEW:
                item = item.replace(rank=())  # a date in the future orders nothing
            best = self._versions.get(item.key)
            best = self._versions[item.key] = fold_versions(best, item, by_date) if best else item
            if self._mentioned and best.location is item.location:  # it supersedes the damage before it
                id = item.key.id
                self._mentioned -= {Mention(id), *(Mention(id[:end], whole=False) for end in range(len(id) + 1))}

    def saved(self) -> Any:
        return dict(self._versions), tuple(self._additions)

    def fragments(self) -> tuple[Fragment, ...]:
        return *self._versions.values(), *self._additions


class LogCollector(Collector):
    """For a log that one format owns, whose lines mean something only together."""

    def __init__(self, format: LogFormat, file: Location, flaws: Flaws, saved: Any = None) -> None:
        super().__init__(file, flaws)
        self._format, self._state = format, pickle.loads(unshrunk(saved)) if saved else format.begin(file.path)
        self.parser = format.parser(self._state)

    def take(self, value: Value) -> Iterator[None]:
        """An array stands for the lines that are its elements."""
        for data in value.data if isinstance(value.data, list) else [value.data]:
            try:
                self._format.fold(self._state, self.parser(json.dumps(data).encode()) if self.parser else data)
            except Exception as error:  # it costs only this line
                self.note(Flaw(f"line {value.line}: {explain(error)}"))
            yield

    def note(self, flaw: Flaw) -> None:
        """A bad line is no later version of a run, so the ids in it put none in doubt."""
        super().note(flaw._replace(text=""))

    def take_line(self, line: memoryview, number: int) -> bool:
        """Returns False if its `parser` refuses the line. One at a time, they stay in the processor's cache."""
        assert self.parser
        try:
            parsed = self.parser(line)
        except Exception:
            return False
        try:
            self._format.fold(self._state, parsed)
        except Exception as error:
            self.note(Flaw(f"line {number}: {explain(error)}"))
        return True

    def saved(self) -> Any:
        return shrunk(pickle.dumps(self._state))

    def _encoded(self, document: Any) -> bytes:
        """msgspec is ten times as quick, but it would lose a NaN, which only the standard library's parser lets in."""
        return msgspec.json.encode(document) if self.parser else json.dumps(document, separators=(",", ":")).encode()

    def fragments(self) -> tuple[Fragment, ...]:
        fragments = []
        for found in self._format.documents(self._state, self.file.path):
            location = self.file._replace(folded=shrunk(self._encoded(found.document)))
            if isinstance(fragment := Document(self._format, found, location).fragment(), Flaw):
                self.note(fragment)
            else:
                fragments.append(fragment)
        return tuple(fragments)
