"""What says whether a run worked: its checks, an eval's executions, a dry run's rows, and their score."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from ..numbers import Number
from .record import Record
from .status import VERDICTS, Status


class Note(NamedTuple):
    failure: bool  # else a warning
    text: str
    severity: str | None = None  # the producer's own word for how much it matters


class Check(Record, gc=False):  # a report may have very many, and none is part of a cycle
    name: str
    passed: bool | None
    reason: str | None = None
    group: str = ""
    duration: float | None = None
    notes: Sequence[Note] = ()
    details: object = None
    id: str | None = None  # where the name may change or repeat
    case: str | None = None  # of an eval
    candidate: str | None = None
    figure: float | None = None  # a number that is no verdict, such as how often a rule fired

    @property
    def failed(self) -> bool:
        """By its own verdict, or by a failure that is pinned to it."""
        return self.passed is False or any(note.failure for note in self.notes)

    @property
    def identity(self) -> tuple[str, str]:
        return self.group, self.id or self.name


class Locator(NamedTuple):
    """Where the whole of an exchange can be read."""

    format: str
    path: str
    key: Hashable  # which only its format understands
    host: str = ""  # whose path it is, unless this machine's


class Exchange(NamedTuple):
    """What a candidate was asked and what it answered. A run holds only an excerpt, and the rest is read on demand."""

    input: str | None = None
    output: str | None = None
    target: str | None = None
    explanation: str | None = None  # the grader's
    whole_at: Locator | None = None  # set on an excerpt
    trouble: str | None = None  # why the whole could not be read


class Launch(NamedTuple):
    """Ties together runs that were started at once, each with one candidate. They share a matrix."""

    id: str
    candidate: str
    at: Number


class Execution(Record, gc=False):
    """One candidate's attempt at one eval case."""

    case: str
    candidate: str
    status: Status
    checks: Sequence[Check]
    dimensions: Sequence[Check]
    why: str | None
    tokens: float | None
    cost: float | None
    duration: float | None
    details: object
    model: str | None = None  # that the candidate used
    grade: float | str | None = None  # a score that is neither a pass nor a failure, and is never judged
    credit: float | None = None  # that grade, if it lies between a failure, 0, and a pass, 1
    exchange: Exchange | None = None
    family: Hashable = None  # from one run to the next, a cell may take the place of another of its family

    @property
    def cell(self) -> tuple[str, str]:
        return self.case, self.candidate

    @property
    def was_assessed(self) -> bool:
        """Whether it has a verdict or a grade. What any other execution used is left out of totals."""
        return self.passed is not None or self.grade is not None

    @property
    def passed(self) -> bool | None:
        """None when it was not scored."""
        return VERDICTS.get(self.status)


class DryRun(Record):
    spec: str
    progress: tuple[str, int, int] | None  # stage, done, total
    version: str
    duration: float | None
    milestones: Sequence[str]  # their ids, which tell one simulation from another
    other_rows: Sequence[Check]  # that did not fail: rules, steps, and each warning that targets no row


def as_execution(check: Check) -> Execution:
    """Turns a check that names a case or a candidate into a cell of the matrix."""
    status: Status = "unknown" if check.passed is None else "completed" if check.passed else "failed"
    case, candidate = check.case or check.name, check.candidate or ""
    return Execution(case, candidate, status, [check], (), None, None, None, check.duration, None)


def tally(verdicts: Iterable[Check | Execution]) -> tuple[int, int]:
    """How many passed, and how many failed."""
    passed = [verdict.passed for verdict in verdicts]
    return passed.count(True), passed.count(False)


class Score(NamedTuple):
    passed: int
    scored: int
    unscored: int = 0

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None

    def __str__(self) -> str:
        """Those that passed, out of all. One with no score is among those that did not pass."""
        return f"{self.passed}/{self.scored + self.unscored}"


def score(verdicts: Sequence[Check | Execution]) -> Score:
    passed, failed = tally(verdicts)
    return Score(passed, passed + failed, len(verdicts) - passed - failed)
