"""All that two runhuds say to each other. The near one is the user's, and the far one is on a host.

The far one greets, the near one says `Hello`, and from then on the far one sends `News` and answers each `Call`.
Every key and path in a message is as the host knows it.
"""

from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar

from msgspec import Meta, Raw, Struct

from ...domain.checks import Exchange, Locator
from ...domain.damage import Mention
from ...domain.decisions import Decision, Origin, Outcome, Shown, Subject
from ...domain.past import PastSelection, Traces
from ...domain.run import Event, Run, RunAction, RunKey
from ...domain.spend.forecast import Forecast
from ...domain.summary import GateSummary, Location, Problem, Summary
from ...domain.waits import Wait
from ...domain.work import Work
from ...sources.logs.tracks import Anchor
from ..history.versions import Version

COMMAND = "serve-link"  # the hidden command that is the far side

Answer = TypeVar("Answer")
Mode = Literal["follow", "read once", "validate"]
Position = dict[str, Anchor]


class Greeting(Struct):
    """Its form never changes, so that any two releases can tell whether they match."""

    runhud: str  # the release
    protocol: int
    at: Annotated[float, Meta(ge=0)] | None = None  # the time by its clock


class Hello(Struct, kw_only=True):
    """What the far side is to watch, and how."""

    mode: Mode = "read once"
    paths: list[str] = []
    agents: bool = False
    poll: bool = False
    read_only: bool = False
    records: bool = True
    remembers: bool = True
    stale_after: float  # these two are the near side's, so that both agree on which runs need attention
    attention_hours: float


# What the far side sends by itself


class Unread(Struct):
    """An `UnreadFile`. JSON has no infinity, so None stands for that."""

    problem: Problem
    mtime_ns: float | None
    mentioned: list[Mention]
    runs: list[RunKey]
    unknown: bool
    dated: float | None
    formats: list[str]


class State(Struct):
    """All that a host says besides its runs and its decisions."""

    loaded: bool = False
    problems: list[Problem] = []
    unread: list[Unread] = []
    ignored: list[str] = []
    unanswered: list[str] = []
    left_over: list[str] = []
    past_runs: int = 0
    past_included: list[PastSelection] = []
    missed: list[tuple[RunKey, float]] = []
    dismissed: list[RunKey] = []
    sending: list[Subject] = []
    unheard: list[tuple[RunKey, str]] = []
    on_gates: list[tuple[RunKey, str, int, int]] = []  # a key of `Decisions.on_gates`, and the decision's id
    on_runs: list[tuple[RunKey, int]] = []


class News(Struct, tag=True, omit_defaults=True):
    """What has changed since the last."""

    runs: list[Raw] = []  # each is a Summary, present or past, and is checked by itself
    gone: list[RunKey] = []
    decisions: list[Raw] = []
    erased: list[int] = []  # the ids of decisions
    state: State | None = None


# Calls and their answers


class Ref(NamedTuple):
    """Names a run, or one of its recorded versions."""

    key: RunKey
    version: int | None = None

    @classmethod
    def to(cls, summary: Summary) -> "Ref":
        return cls(summary.key._replace(host=""), summary.version)


class Request(Struct, Generic[Answer], tag=True):
    """A subclass names the type of its answer. Most stand for the method of the same name, on the host."""


class Call(Struct):
    id: int
    request: Raw


class Reply(Struct, tag=True):
    id: int
    answer: Raw = Raw(b"null")
    error: str | None = None


class Wish(Request[None]):
    """All that the near side wants for the time being."""

    past: list[PastSelection] = []
    is_dashboard: bool = False
    can_decide: bool = False  # so the host's hooks may wait for it


class Leave(Request[list[str]]):
    """Its answer says what becomes of the requests that the host's hooks were holding."""


class Rescan(Request[None]):
    pass


class Refresh(Request[None]):
    key: RunKey
    ask_again: bool


class WholeRun(Struct):
    run: Run
    location: Location
    document: Any
    additions: list[Any]


class LoadRun(Request[WholeRun]):
    run: Ref


class LastGood(Request[WholeRun | None]):
    run: Ref


class Versions(Request[list[Version]]):
    run: Ref


class Forecasts(Request[dict[str, Forecast]]):
    run: Ref


class Waits(Request[list[Wait]]):
    run: Ref


class ReadWork(Request[Work | None]):
    run: Ref
    patience: float


class ReadExchange(Request[Exchange]):
    whole_at: Locator


class Search(Request[dict[int, dict[str, str]]]):
    """Its answer has the hits of as many runs as half a second allows, by their place in `among`."""

    phrases: list[str]
    among: list[Ref]


class Log(NamedTuple):
    run: Ref
    following: bool
    phrase: str


class OpenLog(Request[bool]):
    """Its answer says whether the log is `from_history`."""

    log: Log


class LogPage(Struct):
    events: list[Event]
    start: Position
    end: Position
    troubles: list[str]


class ReadLog(Request[LogPage]):
    log: Log
    position: Position | None
    step: int
    most: int


class AwaitLog(Request[None]):
    """It is answered once this reading would give another page, so that a quiet log need not be asked for again."""

    reading: ReadLog
    page: LogPage


class FindPhrase(Request[Position | None]):
    log: Log


class PassOver(Request[Position]):
    log: Log
    position: Position
    step: int
    sought: str


class Validate(Request[tuple[int, list[Problem], list[Problem]]]):
    pass


class CheckOffer(Request[None]):
    """It fails unless the host could deliver such a decision."""

    run: Ref
    gate: str
    action: str


class NextCommand(Request[tuple[tuple[str, ...], str | None, tuple[str, ...]] | None]):
    """Its answer has the first three fields of a Command."""

    run: Ref


class Actions(Request[list[RunAction]]):
    run: Ref


class Proposed(Struct):
    """A Proposal, without its command. The host keeps the whole for as long as the link lasts."""

    handle: int
    summary: Summary
    run: Run
    timeout: float  # of its command
    delivers_reason: bool
    destroys: str | None
    erases: Traces | None
    earlier: Decision | None
    revokes: list[str]
    ends_process: bool


class Propose(Request[Proposed]):
    """With no gate, it is an action on the run."""

    run: Ref
    action: str
    gate: GateSummary | None = None
    answer: str | None = None
    reason: str | None = None
    forgets: bool = False


class Decide(Request[tuple[Outcome | Literal["refused"], str]]):
    handle: int
    answer: str | None
    reason: str | None
    scope: str | None
    again: bool
    origin: Origin | None


class ShownOf(Request[Shown | None]):
    decision: int


class Dismiss(Request[None]):
    runs: list[tuple[Ref, int, str]]  # each with its shape as it was shown, and the reason


class Undismiss(Request[None]):
    runs: list[Ref]
