"""The vocabulary that every format is translated into. Times are epoch seconds; None is unknown.

Its other parts are in `status.py`, `gate.py` and `checks.py`.

`details` is whatever else a producer says about a thing: a mapping, a list or a model, which `details.labelled` turns
into labelled lines when someone asks to see it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from ..numbers import LARGEST, Number, total
from .checks import Check, DryRun, Execution, Launch, Note, as_execution
from .cost import Cost
from .gate import Gate, OutsideDecision, has_expired
from .record import Record
from .status import ENDED, Status

Kind = Literal["run", "campaign", "execution", "dry-run"]
Rank = tuple[Number | bool, ...]

WARN_AT = 0.8 - 1e-12  # in floating point, 2.4 / 3 is just under 0.8
QUOTA_ALARM = 95  # percent of a provider's quota


class RunKey(NamedTuple):
    format: str
    scope: str
    id: str
    host: str = ""  # the name of the machine that has the run, unless that is this one

    def __str__(self) -> str:
        there = f"{self.format}:{self.scope}:{self.id}" if self.scope else f"{self.format}:{self.id}"
        return f"{self.host}/{there}" if self.host else there

    @property
    def columns(self) -> tuple[str, str, str]:
        """As history stores it. Each machine keeps the history of its own runs."""
        return self.format, self.scope, self.id

    @classmethod
    def of_topic(cls, format: str, name: str) -> "RunKey":
        """The key of something that is no run, and that several runs may be related to. See `Run.topics`."""
        return cls(format, "\0topic", name)

    @property
    def whole_scope(self) -> "RunKey":
        """The key of an addition to every run in this one's scope."""
        return RunKey(self.format, self.scope, "", self.host)


class Flag(NamedTuple):
    """Something about a run that its status does not say. A format declares its own."""

    name: str  # public: it is in JSON, in filters and in `{reason}`
    wording: str  # for a notice
    urgency: int = 0  # above 0 it needs attention, ahead of a blocked run and the highest first
    voids_success: bool = False  # a run that completed does not count as a success


YOUR_TURN = Flag("your-turn", "it is your turn")  # it has finished what it was asked, and is there to be asked more
LOOPING = Flag("looping", "it repeats one failing call", urgency=9)  # it comes before any other flag
LOOPING_AT = 5  # calls in a row that were the same call, and failed
GONE = Flag("gone", "it is no longer in its file")  # a past run, which only history remembers
UNREACHABLE = Flag("unreachable", "its host cannot be reached")  # so it is shown as it was last seen
THIS_HOST = "local"  # what this machine is called among the hosts


class Tokens(NamedTuple):
    """Token counts that do not overlap: `input` leaves out both kinds of cached token."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Usage(NamedTuple):
    """Tokens that a run used, with their model and time where the producer says."""

    tokens: Tokens
    model: str | None = None
    at: Number | None = None
    cost: Number | None = None  # the producer's own price for these tokens
    whole: bool = True  # else one of its counts could not be read, so it cannot be priced
    request_length: int = 0  # the input of one of its requests, cached tokens too, for the price tier. 0 is unknown
    mode: str = ""  # such as "fast" or "priority", if it is not the standard one
    region: str = ""  # such as "us", if its requests were kept to one
    hour_writes: int = 0  # those of its cache writes that last an hour
    searches: int = 0  # of the web, which have a fee
    of_no_kind: Number = 0  # tokens of which the producer gives only the total, in place of `tokens`
    longest_request: int = 0  # with no `request_length`: no request's input was longer. 0 if all may be one request

    @property
    def all_tokens(self) -> float:
        return sum(self.tokens) + self.of_no_kind

    @property
    def longest_possible(self) -> int:
        """The most input that one of its requests can have had."""
        return self.request_length or self.longest_request or sum(self.tokens) - self.tokens.output


def total_tokens(usage: Sequence[Usage]) -> Tokens | None:
    """None unless each of them tells its kinds of token."""
    if not usage or any(one.of_no_kind for one in usage):
        return None
    if len(usage) == 1:
        return usage[0].tokens
    return Tokens(*map(sum, zip(*(one.tokens for one in usage), strict=True)))


def whole_cost(usage: Sequence[Usage]) -> float | None:
    """The sum of the producer's own prices. None if one is missing: the rest are then only a lower bound."""
    return None if any(one.cost is None for one in usage) else total(one.cost for one in usage)


class Stint(NamedTuple):
    """The latest minutes of a running conversation's work, which give its cost a minute."""

    since: Number
    usage: tuple[Usage, ...]
    cost: Number | None = None  # its source fills this in


class OwnProcess(NamedTuple):
    """The living process that works on a run and on nothing else, so that ending it stops the run."""

    sign: str
    named_in: str  # the path of the file that says so


class Event(NamedTuple):
    """One thing that happened in a run. Events are read when someone asks, and are no part of a Run."""

    at: float | None
    agent: str | None
    kind: str
    text: str


class Agent(Record):
    """An agent, or a step where the format has no agents."""

    name: str
    status: Status
    model: str | None = None
    summary: str | None = None
    tokens: float | None = None
    token_limit: float | None = None
    duration: float | None = None
    details: object = None
    started: float | None = None
    ended: float | None = None
    cost: float | None = None
    log: str | None = None  # as for a run
    name_in_events: str | None = None  # if that is not its name
    struggle: str | None = None  # a word that says more than its status, such as "retrying"
    trouble: str | None = None  # what has gone wrong so far: its attempts, its last error, a change of model
    error: str | None = None  # that last error alone
    usage: Sequence[Usage] = ()  # if it has no `cost`, and that can be estimated
    estimate: Cost | None = None  # of its usage; see `with_estimates`


class Phase(Record):
    name: str
    status: Status
    started: float | None = None
    ended: float | None = None
    agents: Sequence[Agent] = ()
    summary: str | None = None
    details: object = None
    iterations: Sequence["Phase"] = ()  # when it ran more than once; `agents` are then the last one's
    trouble: str | None = None  # why it is no success, although it completed
    usage: Sequence[Usage] = ()  # its own, without its agents'
    estimate: Cost | None = None  # as for an agent


class Budget(Record):
    name: str
    used: float | None
    limit: float | None  # None is unlimited
    unit: str | None = None
    accumulates: bool = True  # False for a level, which falls as well as rises
    counted: bool = True  # toward the run's `budget_used`
    resets: float | None = None
    details: object = None
    limit_unknown: bool = False  # it has a limit, which cannot be read
    takes_estimate: bool = False  # it limits the run's cost, which the producer does not know
    ended: bool = False  # it limited a phase or an agent that is over
    alarm: str | None = None  # set on one that is not counted, and needs attention all the same: says why

    @property
    def fraction(self) -> float | None:
        if self.used is None or self.limit is None:
            return None
        if self.limit <= 0:
            return 1.0 if self.used > 0 else None
        try:
            fraction = self.used / self.limit
        except OverflowError:
            return LARGEST
        return fraction if fraction < LARGEST else LARGEST

    def as_of(self, now: float) -> "Budget":
        """Once it has reset, how much of it is used is unknown."""
        return self.replace(used=None, alarm=None) if has_expired(self.resets, now) else self


class RunAction(NamedTuple):
    """Something that the operator can have a run's producer do."""

    name: str  # public: `runhud do` takes it
    does: str
    arguments: Sequence[str] = ()  # for the producer's own program
    destroys: str | None = None  # says what work is lost, such as "discards its files"


class NextStep(NamedTuple):
    text: str
    arguments: Sequence[str] = ()  # for the producer's own program
    first: Sequence[str] = ()  # the arguments of a call that must come before that one


ANSWER_ITS_REQUEST = NextStep("answer its request")
FIND_REGRESSIONS = NextStep("see which cases got worse")


class Header(Record, kw_only=True):
    """What a whole run and its summary both have. A field that is added here reaches every summary by itself."""

    key: RunKey
    title: str
    status: Status
    updated: Number  # a format gives 0 if the document has no time, and the file's is filled in
    dated_by_file: bool = False
    started: Number | None = None
    project: str = ""  # the document's own, or its working folder's name. If empty, its source fills in the summary's
    folder: str | None = None  # where its program was started
    rank: Rank = ()  # among documents about this run, the highest wins; with none, the file's time stands in
    state: str | None = None
    stage: str = ""  # a word or two for its row
    flags: tuple[Flag, ...] = ()
    remark: str = ""  # for its row: the closing sentence of a conversation's answer
    last_command_failed: bool = False  # so its last turn is no success
    open_ended: bool = False  # it is a conversation: its phases are turns that go on being added
    may_idle: bool = False  # the format cannot say whether a silent run has ended
    silence_allowed: Number = 0  # seconds of silence that are normal just now, if more than `stale_after`
    needs_nobody: bool = False  # its failure is intended, so it asks for no attention
    kind: Kind = "run"
    series: str = ""  # what it is compared within: an eval bundle, or a folder
    launch: Launch | None = None
    stopped_short: bool = False  # it is an eval that lacks some of its cases, or may
    tokens: Number | None = None
    cost: Number | None = None  # the producer's own figure. Where there is none, a summary may get an estimate
    cost_estimated: bool = False
    stint: Stint | None = None
    subscription: bool = False  # its tokens are not billed, so they get no estimate
    asker: str | None = None  # names its program, if that keeps a heartbeat and takes a reply that stops it
    signs: Sequence[str] = ()  # of its process's life. It is built anew, with `Location.lives`, when they change
    process: OwnProcess | None = None
    in_parts: bool = False  # its files are no rival versions: `build` gets the others' documents among the additions
    parts: int = 1  # how many of those files hold some of its spending
    topics: Sequence[str] = ()  # names under which other runs of its format can ask for its document
    # Others' topics. A run in parts gets their documents among its additions, and any other only `{"topic": NAME}`.
    related: Sequence[str] = ()
    outside_decisions: tuple[OutsideDecision, ...] = ()
    skipped: Sequence[str] = ()  # for Problems: each field that could not be read. The run stands without them


class Run(Header, kw_only=True, weakref=True):
    """All that a producer says about a run. Only the selected run is held in memory like this."""

    why: str | None = None
    next: NextStep | None = None
    notes: Sequence[Note] = ()  # alerts about the whole run, which count in no verdict
    sandbox: str | None = None
    headlines: Sequence[tuple[str, str]] = ()  # labelled lines for above its phases, such as what it is doing now
    plan: Sequence[Agent] = ()  # the steps that it has set itself
    tmux_pane: str | None = None  # where its program runs now, as the document gives it
    resumed_by: Sequence[str] = ()  # the format's own command that, followed by the run's id, takes it up again
    phases: Sequence[Phase] = ()
    budgets: Sequence[Budget] = ()
    usage: Sequence[Usage] = ()
    # Labelled lines in the producer's own terms. They are worded only when shown: a list builds very many runs.
    spending_notes: Callable[[], Sequence[tuple[str, str]]] = tuple
    gates: Sequence[Gate] = ()
    checks: Sequence[Check] = ()
    executions: Sequence[Execution] = ()
    metrics: Mapping[str, str] = {}  # the producer's own figures for its launch's candidate
    dry_run: DryRun | None = None
    log: str | None = None  # the path of a text file, as the document gives it
    ids: Sequence[str | None] = ()  # of things that it is about, such as a case, for the `has:` filter
    details: object = None

    @property
    def rows(self) -> Sequence[Check]:
        """Its checks, and whatever else of a dry run can pass, fail or change."""
        return [*self.checks, *self.dry_run.other_rows] if self.dry_run else self.checks

    @property
    def matrix_executions(self) -> Sequence[Execution]:
        """Its executions, or else one for each check that names a case or a candidate."""
        return self.executions or [as_execution(check) for check in self.checks if check.case or check.candidate]

    @property
    def tightest(self) -> Budget | None:
        """The budget behind `budget_used`."""
        best, highest = None, float("-inf")
        for budget in self.budgets:
            if budget.counted and (fraction := budget.fraction) is not None and fraction > highest:
                best, highest = budget, fraction
        return best

    @property
    def struggling(self) -> list[Agent]:
        """The agents that are still at work, and in trouble."""
        agents = (agent for phase in self.phases for agent in phase.agents)
        return [agent for agent in agents if (agent.struggle or agent.trouble) and agent.status not in ENDED]

    def gate(self, gate_id: str) -> Gate | None:
        return next((gate for gate in self.gates if gate.id == gate_id), None)
