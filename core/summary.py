"""What is kept in memory about a run: flat, small, and independent of the clock and the config."""

import sys
import zlib
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from .run import Gate, Kind, Rank, Run, RunKey, Status, has_expired, tally
from .text import cut

TEXT_LIMIT = 2_000


class Source(NamedTuple):
    """Where a document was read."""

    path: str
    mtime_ns: int
    offset: int = 0  # of the file's top-level value that holds it, in characters
    position: int = 0  # of that value among the file's
    element: int = 0  # within that value, if it is an array

    @property
    def mtime(self) -> float:
        return self.mtime_ns / 1e9


class Problem(NamedTuple):
    path: str
    message: str


class Addition(NamedTuple):
    """A document that adds to a run, or to every run of its scope, and is no run itself."""

    key: RunKey
    source: Source
    whole_scope: bool


class GateSummary(NamedTuple):
    id: str
    what: str
    kind: str | None
    since: float | None
    expires: float | None
    hint: str | None
    absent_at: Rank | None = None  # the best version of the run that did not have this gate

    def expired(self, now: float) -> bool:
        return has_expired(self.expires, now)


class Summary(NamedTuple):
    key: RunKey
    source: Source
    gates: tuple[GateSummary, ...]
    rank: Rank
    title: str
    status: Status
    state: str | None
    stage: str
    flags: tuple[str, ...]
    may_idle: bool
    silence_allowed: float
    needs_nobody: bool
    kind: Kind
    series: str
    updated: float
    checks: tuple[int, int]  # passed, failed
    executions: tuple[int, int]  # passed, failed
    tokens: float | None
    cost: float | None
    budget_used: float | None
    shape: int  # a digest that changes with anything but spending and heartbeats
    spending: int
    additions: tuple[Source, ...] = ()
    held: bool = False  # its file is broken, and this is the last good version
    version: int | None = None  # set when it comes from history, not from disk

    def gate(self, gate_id: str) -> GateSummary | None:
        return next((gate for gate in self.gates if gate.id == gate_id), None)


Part = Summary | Addition

_NONE = (0, 0)


def _digest(value: object) -> int:
    return zlib.crc32(repr(value).encode())


def _short(text: str | None) -> str | None:
    return text and cut(text, TEXT_LIMIT)


def summarize_gate(gate: Gate) -> GateSummary:
    what = cut(gate.what, TEXT_LIMIT)
    return GateSummary(gate.id, what, _short(gate.kind), gate.since, gate.expires, _short(gate.hint))


def summarize(run: Run, source: Source) -> Summary:
    rounds = [part for phase in run.phases for part in (phase, *phase.iterations)]
    shape = (
        run.status,
        run.state,
        run.stage,
        run.flags,
        [(part.name, part.status, "".join([a.name + a.status for a in part.agents])) for part in rounds],
        [(gate.id, gate.what) for gate in run.gates],
        [(check.name, check.passed) for check in run.checks],
        *[note.text for note in run.notes],
    )
    tightest = run.tightest
    return Summary(
        key=run.key,
        source=source,
        gates=tuple(map(summarize_gate, run.gates)),
        rank=(*run.rank, source.mtime_ns, source.position, source.element),
        title=cut(run.title if run.title.strip() else run.key.id, TEXT_LIMIT),
        status=run.status,
        state=run.state and sys.intern(cut(run.state, 100)),
        stage=sys.intern(cut(run.stage, 100)),
        flags=run.flags,
        may_idle=run.may_idle,
        silence_allowed=run.silence_allowed,
        needs_nobody=run.needs_nobody,
        kind=run.kind,
        series=sys.intern(run.series),
        updated=run.updated,
        checks=tally(run.checks) if run.checks else _NONE,
        executions=tally(run.executions) if run.executions else _NONE,
        tokens=run.tokens,
        cost=run.cost,
        budget_used=tightest.fraction if tightest else None,
        shape=_digest(shape),
        spending=_digest((run.tokens, run.cost, [budget.used for budget in run.budgets])),
    )


_precedence = attrgetter("rank", "source.path")


def best(versions: Sequence[Summary]) -> Summary:
    """The version that wins. Each of its gates notes the last version without it, which tells a gate asked anew."""
    if len(versions) == 1:
        return versions[0]
    winner = max(versions, key=_precedence)
    if not winner.gates:
        return winner
    others = [(version.rank, {gate.id: gate.absent_at for gate in version.gates}) for version in versions]

    def absent_at(gate: GateSummary) -> Rank | None:
        return max(filter(None, (gates.get(gate.id, rank) for rank, gates in others)), default=None)

    return winner._replace(gates=tuple(gate._replace(absent_at=absent_at(gate)) for gate in winner.gates))


def outline(summary: Summary) -> Run:
    """As much of a run as its summary tells, for when its document cannot be read."""
    return Run(
        key=summary.key,
        title=summary.title,
        status=summary.status,
        state=summary.state,
        updated=summary.updated,
        gates=[Gate(*gate[:-1]) for gate in summary.gates],
    )
