"""The fragments that a file yields. A run's summary is flat, small, and independent of the clock and the config."""

import json
import sys
import zlib
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..text import cut, first_few, percent
from .contents import short_contents
from .run import (
    ENDED,
    WARN_AT,
    Agent,
    Budget,
    Flag,
    Gate,
    Kind,
    Launch,
    Rank,
    Run,
    RunKey,
    Status,
    Tokens,
    Usage,
    has_expired,
    tally,
    total_tokens,
)
from .spending import Cost, add_up

TEXT_LIMIT = 2_000
_MOST_LIMITS = 8
_DIP = 0.1  # of a budget: falling this far under a threshold, and no further, is not leaving it
_LONGEST_STRUGGLE = 80


# Each of a run's signs of life that tells anything just now, and whether it shows a live process.
Lives = tuple[tuple[str, bool], ...]


class Source(NamedTuple):
    """Where a document was read."""

    path: str
    mtime_ns: int
    inode: int = 0
    position: int = 0  # of the file's top-level value that holds it, among those values
    element: int = 0  # within that value, if it is an array
    start: int = 0  # of that value, in bytes
    end: int = 0
    ordinal: int = 0  # among the documents in that value
    folded: bytes | None = None  # the document itself, as JSON, if it took all the lines of a log to make it
    local_times: bool = False  # its times with no offset are local, and not UTC
    lives: Lives = ()

    @property
    def mtime(self) -> float:
        return self.mtime_ns / 1e9


class Problem(NamedTuple):
    path: str
    message: str


class Addition(NamedTuple):
    """A document that adds to a run and is no run itself. With no id in its key, it adds to every run of that scope."""

    key: RunKey
    source: Source
    previews: bool  # it only describes gates that the run lists, so it changes nothing else in its summary


class RequestDigest(NamedTuple):
    """Tells one request from another under the same gate id. Stored claims hold it, so its recipe must not change."""

    own: int  # of what the run's own document says
    added: int | None = None  # of the request together with a preview from another document

    def matches(self, other: "RequestDigest") -> bool:
        """A preview that arrives late, or is deleted, does not make another request."""
        return self.own == other.own and (self.added == other.added or None in (self.added, other.added))


class Absence(NamedTuple):
    """The last version in a gate's own file that did not ask it."""

    rank: Rank
    position: int
    element: int
    content: int
    number: int


class GateSummary(NamedTuple):
    id: str
    what: str
    kind: str | None
    since: float | None
    expires: float | None
    hint: str | None
    request: RequestDigest
    absence: Absence | None = None
    unreadable: str | None = None
    asker: str | None = None
    from_hook: bool = False

    @property
    def undecidable(self) -> str | None:
        """Why it can be shown and not decided."""
        return self.unreadable and f"the gate's {self.unreadable} cannot be read, so it cannot be decided"

    def expired(self, now: float) -> bool:
        return has_expired(self.expires, now)


class Limit(NamedTuple):
    """A budget that is near its end, or spent, in a run that has not ended."""

    name: str
    wording: str  # such as "tokens at 85%"
    spent: bool


class Summary(NamedTuple):
    key: RunKey
    source: Source
    gates: tuple[GateSummary, ...]
    flags: tuple[Flag, ...]
    usage: Tokens | None
    limits: tuple[Limit, ...]  # the most pressing first
    spent: tuple[Usage, ...]  # by model, day and tier; empty if `usage` says it all
    launch: Launch | None
    rank: Rank  # by the format's own order; empty if this version has no place in it
    title: str
    project: str  # empty until the indexer fills it in, if the document names none
    status: Status
    state: str | None
    stage: str
    may_idle: bool
    silence_allowed: float
    needs_nobody: bool
    kind: Kind
    series: str
    cases: str  # digests, between spaces, of what ties it to others: a dry run's milestones, or an execution's case
    spec_version: str  # a dry run's
    updated: float
    dated_by_file: bool
    checks: tuple[int, int]  # passed, failed
    executions: tuple[int, int]  # passed, failed
    tokens: float | None
    cost: float | None  # the producer's own figure, until the indexer fills in an estimate
    cost_estimated: bool
    subscription: bool
    budget_used: float | None
    hovering: tuple[tuple[str, bool], ...]  # the `name` and `spent` of each limit that holds, or nearly does
    struggling: int  # agents
    struggle: str  # the first one's last error, or else what is wrong with it. For a run that failed, what failed
    contents: str | None  # the words for `has:`; None if the run must be read for them
    shape: int  # a digest that changes with anything but spending and heartbeats
    spending: int
    asker: str | None = None
    cost_limit: float | None = None  # of a budget that takes the estimate of its cost
    skipped: tuple[str, ...] = ()
    has_matrix: bool = False
    stopped_short: bool = False
    unpriced_tokens: float = 0  # that an estimate leaves out
    signs: tuple[str, ...] = ()
    forked_from: str = ""
    estimates: tuple[Cost, ...] = ()  # one for each of `spent`, if the indexer filled in the cost
    number: int = 1  # among the versions of this run in its file
    additions: tuple[Source, ...] = ()
    losers: tuple["Summary", ...] = ()  # the best version in each other file, the earliest first
    held: bool = False  # its file is broken, and this is the last good version
    version: int | None = None  # set when it comes from history, not from disk

    def gate(self, gate_id: str) -> GateSummary | None:
        return next((gate for gate in self.gates if gate.id == gate_id), None)

    def asks(self, gate_id: str, request: RequestDigest) -> GateSummary | None:
        return next((gate for gate in self.gates if gate.id == gate_id and gate.request.matches(request)), None)

    @property
    def price(self) -> Cost:
        """What it has cost. Tokens that nothing has priced count as unpriced, unless a subscription covers them."""
        if self.cost is None:
            return Cost(unpriced_tokens=0 if self.subscription else self.tokens or 0)
        return Cost(self.cost, self.cost_estimated, self.unpriced_tokens)

    @property
    def versions(self) -> tuple["Summary", ...]:
        """The best version in each file, this one first."""
        return self, *self.losers

    @property
    def content(self) -> int:
        """A digest of its shape and its requests."""
        return _digest((self.shape, [tuple(gate.request) for gate in self.gates])) if self.gates else self.shape

    @property
    def order(self) -> Rank:
        """Between files, the version with the highest order wins."""
        return self.order_of(None)

    def order_of(self, absence: Absence | None) -> Rank:
        """The order of an earlier version in this one's file, or with None of this one."""
        source = self.source
        written = max(one.mtime_ns for one in (source, *self.additions))  # an addition may open or close a gate
        rank, line = (absence.rank, absence) if absence else (self.rank, source)
        return *(rank or (source.mtime,)), written, line.position, line.element


Fragment = Summary | Addition  # what one file says about one run


@lru_cache(1_024)
def _shared(counts: tuple[int, int]) -> tuple[int, int]:
    """One tuple for all the runs that have these counts."""
    return counts


def _digest(value: object) -> int:
    return zlib.crc32(repr(value).encode())


def _short(text: str | None) -> str | None:
    return text and cut(text, TEXT_LIMIT)


def _cases(run: Run) -> str:
    """One interned string, which all the runs with the same cases share."""
    if not run.dry_run and run.kind != "execution":
        return ""
    ids = run.dry_run.milestones if run.dry_run else [execution.case for execution in run.executions]
    return sys.intern(" ".join(sorted({f"{_digest(id):x}" for id in ids})))


def summarize_gate(gate: Gate) -> GateSummary:
    terms = {label: value for label, value in gate.request.items() if value}
    asked = [gate.what, gate.kind, gate.preview and gate.preview.text, list(gate.options), terms]
    request = RequestDigest(zlib.crc32(json.dumps(asked, sort_keys=True, default=dict).encode()))
    what = cut(gate.what, TEXT_LIMIT)
    return GateSummary(
        gate.id,
        what,
        _short(gate.kind),
        gate.since,
        gate.expires,
        _short(gate.hint),
        request,
        unreadable=gate.unreadable,
        asker=_short(gate.asker),
        from_hook=gate.from_hook,
    )


def _limits(run: Run) -> tuple[Limit, ...]:
    if run.status in ENDED:
        return ()
    limits = []
    for budget in sorted(run.budgets, key=lambda budget: (not budget.counted, -(budget.fraction or 0))):
        name, used = cut(budget.name, 100), budget.fraction or 0
        if budget.counted and used >= WARN_AT:
            limits.append(Limit(name, f"{name} at {percent(used)}", used >= 1))
        elif budget.alarm and run.status == "running":
            limits.append(Limit(name, cut(budget.alarm, 100), False))
    return tuple(limits[:_MOST_LIMITS])


def with_estimate_counted(summary: Summary) -> Summary:
    """Counts a run's estimated cost against its limit, where its producer could give only the limit."""
    used = Budget("cost", summary.cost, summary.cost_limit).fraction
    if used is None or not summary.cost_estimated:
        return summary
    is_tightest, limits = used >= (summary.budget_used or 0), summary.limits
    if summary.status not in ENDED and used >= WARN_AT:
        limit = Limit("cost", f"cost at ≈{percent(used)}", used >= 1)
        limits = (limit, *limits) if is_tightest else (*limits, limit)
    return summary._replace(budget_used=used if is_tightest else summary.budget_used, limits=limits)


def with_estimate_shown(run: Run, summary: Summary) -> Run:
    """Fills in the gauge that `with_estimate_counted` counts."""
    if summary.cost_limit is None or not summary.cost_estimated:
        return run
    return replace(run, budgets=[replace(one, used=summary.cost) if one.takes_estimate else one for one in run.budgets])


def _hovering(run: Run) -> tuple[tuple[str, bool], ...]:
    found = [
        (cut(budget.name, 100), spent)
        for budget in (() if run.status in ENDED else run.budgets)
        for spent, threshold in ((False, WARN_AT), (True, 1))
        if (budget.fraction or 0) >= threshold - _DIP
    ]
    return tuple(found[: 2 * _MOST_LIMITS])


def _struggle(agent: Agent) -> str:
    return cut(" ".join((agent.error or agent.trouble or agent.struggle or "").split()), _LONGEST_STRUGGLE)


def _says_more_than_counts(usage: Usage) -> bool:
    return bool(usage.model or usage.at) or usage.cost is not None or not usage.whole


def _failure(run: Run) -> str:
    """The name of its first failed check, or else why it stopped."""
    if run.status not in ("failed", "error", "blocked"):
        return ""
    checks = run.rows if run.status == "failed" else ()
    words = next((check.name for check in checks if check.failed), run.why or "")
    return sys.intern(" ".join(words[:_LONGEST_STRUGGLE].split()))


def summarize(run: Run, source: Source) -> Summary:
    rounds = [part for phase in run.phases for part in (phase, *phase.iterations)]
    struggling = () if run.status in ENDED else run.struggling
    shape = (
        run.status,
        run.state,
        run.stage,
        tuple([flag.name for flag in run.flags]),
        [(part.name, part.status, "".join([a.name + a.status for a in part.agents])) for part in rounds],
        [(gate.id, gate.what) for gate in run.gates],
        [(check.name, check.passed) for check in run.checks],
        *[note.text for note in run.notes],
        *[(agent.struggle, agent.trouble) for agent in struggling],
    )
    tightest, executions = run.tightest, run.matrix_executions
    return Summary(
        key=run.key,
        source=source,
        gates=tuple(map(summarize_gate, run.gates)),
        rank=run.rank,
        stopped_short=run.stopped_short,
        title=cut(run.title if run.title.strip() else run.key.id, TEXT_LIMIT),
        status=run.status,
        state=run.state and sys.intern(cut(run.state, 100)),
        stage=sys.intern(cut(run.stage, 100)),
        flags=run.flags,
        usage=total_tokens(run.usage),
        spent=tuple(add_up(run.usage)) if any(map(_says_more_than_counts, run.usage)) else (),
        project=sys.intern(cut(run.project or "", 200)),
        dated_by_file=run.dated_by_file,
        may_idle=run.may_idle,
        silence_allowed=run.silence_allowed,
        needs_nobody=run.needs_nobody,
        kind=run.kind,
        series=sys.intern(run.series),
        cases=_cases(run),
        spec_version=sys.intern(run.dry_run.version[:12]) if run.dry_run else "",
        updated=run.updated,
        checks=_shared(tally(run.checks)),
        executions=_shared(tally(executions)) if executions else (0, 0),
        has_matrix=run.kind == "campaign" or (run.kind == "run" and bool(executions)),
        launch=run.launch,
        tokens=run.tokens,
        cost=run.cost,
        cost_estimated=run.cost_estimated,
        subscription=run.subscription,
        budget_used=tightest.fraction if tightest else None,
        skipped=tuple(first_few(run.skipped)),
        limits=_limits(run),
        cost_limit=next((budget.limit for budget in run.budgets if budget.takes_estimate), None),
        hovering=_hovering(run),
        struggling=len(struggling),
        struggle=_struggle(struggling[0]) if struggling else _failure(run),
        contents=short_contents(run),
        signs=tuple(run.signs),
        forked_from=run.forked_from,
        asker=_short(run.asker),
        shape=_digest(shape),
        spending=_digest((run.tokens, run.cost, [budget.used for budget in run.budgets])),
    )


def outline(summary: Summary) -> Run:
    """As much of a run as its summary tells, for when its document cannot be read."""
    return Run(
        key=summary.key,
        title=summary.title,
        status=summary.status,
        state=summary.state,
        updated=summary.updated,
        gates=[Gate(gate.id, gate.what, gate.kind, gate.since, gate.expires, gate.hint) for gate in summary.gates],
    )
