"""The fragments that a file yields. A run's summary is flat, small, and independent of the clock and the config."""

import zlib
from typing import NamedTuple

import msgspec

from ..text import short_path
from .cost import Cost
from .gate import has_expired
from .gate_index import index_of
from .risks import Risk
from .run import GONE, Header, Number, Rank, RunKey, Tokens, Usage
from .shrinking import unshrunk

# Each of a run's signs of life that tells anything just now, and whether it shows a live process.
Lives = tuple[tuple[str, bool], ...]


class Location(NamedTuple):
    """Where a document was read."""

    path: str
    mtime_ns: int
    inode: int = 0
    position: int = 0  # of the file's top-level value that holds it, among those values
    element: int = 0  # within that value, if it is an array
    start: int = 0  # of that value, in bytes
    end: int = 0
    ordinal: int = 0  # among the documents in that value
    folded: bytes | None = None  # the document itself, as `shrunk` JSON, if it took all of a log to make it
    local_times: bool = False  # its times with no offset are local, and not UTC
    lives: Lives = ()

    @property
    def mtime(self) -> float:
        return self.mtime_ns / 1e9


class Problem(NamedTuple):
    path: str
    message: str


class Addition(msgspec.Struct, frozen=True, tag="addition"):
    """A document that adds to a run and is no run itself. With no id in its key, it adds to every run of that scope."""

    key: RunKey
    location: Location
    previews: bool  # it only describes or closes gates that the run lists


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
    since: Number | None
    expires: Number | None
    hint: str | None
    request: RequestDigest
    absence: Absence | None = None
    unreadable: str | None = None
    asker: str | None = None
    from_hook: bool = False
    risks: tuple[Risk, ...] = ()
    offers_always: bool = False

    @property
    def undecidable(self) -> str | None:
        """Why it can be shown and not decided."""
        return f"the gate's {self.unreadable} cannot be read, so it cannot be decided" if self.unreadable else None

    def expired(self, now: float) -> bool:
        return has_expired(self.expires, now)


class Limit(NamedTuple):
    """A budget that is near its end, or spent, in a run that has not ended."""

    name: str
    wording: str  # such as "tokens at 85%"
    spent: bool
    resets: Number | None = None


# Unlike a dataclass, a Struct may be frozen although its base is not.
class Summary(Header, kw_only=True, frozen=True, omit_defaults=True, tag="summary", gc=False):  # pyright: ignore
    """What is kept in memory of every run: its header, and what a row or a rule needs of the rest."""

    # A run's may be lists. These are tuples, also when they are read from the cache.
    signs: tuple[str, ...] = ()  # pyright: ignore[reportIncompatibleVariableOverride]
    topics: tuple[str, ...] = ()  # pyright: ignore[reportIncompatibleVariableOverride]
    related: tuple[str, ...] = ()  # pyright: ignore[reportIncompatibleVariableOverride]
    skipped: tuple[str, ...] = ()  # pyright: ignore[reportIncompatibleVariableOverride]

    location: Location
    gate_summaries: tuple[GateSummary, ...] = ()
    token_counts: Tokens | None = None
    limits: tuple[Limit, ...] = ()  # the most pressing first
    spent: tuple[Usage, ...] = ()  # by day and by all that a price depends on; empty if `token_counts` says it all
    cases: str = ""  # digests, between spaces, of a dry run's milestones or of an execution's case
    spec_version: str = ""  # a dry run's
    check_counts: tuple[int, int] = (0, 0)  # passed, failed
    execution_counts: tuple[int, int, int] = (0, 0, 0)  # passed, with a verdict, with none
    has_matrix: bool = False
    budget_used: Number | None = None
    cost_limit: Number | None = None  # of a budget that takes the estimate of its cost
    hovering: tuple[tuple[str, bool], ...] = ()  # the `name` and `spent` of each limit that holds, or nearly does
    struggling: int = 0  # agents
    struggle: str = ""  # the first one's last error, or else what is wrong with it. For a run that failed, what failed
    names_logs: bool = False  # its document names a text file, so a search must read the run to find that
    shape: int = 0  # a digest that changes with anything but spending and heartbeats
    spending: int = 0  # a digest that changes with spending
    unpriced_tokens: Number = 0  # that an estimate leaves out
    costs: tuple[Cost, ...] = ()  # one for each of `spent`, if its source could price them
    own_cost: Cost | None = None  # what its producer said, if `cost` is now an estimate of runhud's
    project_is_folder: bool = False  # its document names no project
    checksum: int = 0  # of its document, if that has no date to tell it from another version
    fingerprint: int = 0  # a digest that changes with anything in its documents
    number: int = 1  # among the versions of this run in its file
    additions: tuple[Location, ...] = ()
    losers: tuple["Summary", ...] = ()  # the best version in each other file, the earliest first
    may_be_later: bool = False  # than the version that it lost to, since it was only taken for a copy
    held: bool = False  # its file is broken, and this is the last good version
    version: int | None = None  # set on the summary of one recorded version
    figures_only: bool = False  # it is a past run of which history has no version
    clock_ahead: Number = 0  # seconds by which its host's clock is ahead of this machine's
    folder_identity: str = ""  # of its file's folder, as its host gives it

    def own_time(self, now: float) -> float:
        """This moment by the clock that dated the run. Every rule and view of one run takes that as its `now`."""
        return now + self.clock_ahead

    @property
    def updated_here(self) -> float:
        """`updated` by this machine's clock, for comparing the runs of several machines."""
        return self.updated - self.clock_ahead

    @property
    def is_past(self) -> bool:
        return GONE in self.flags

    def unpriced(self) -> "Summary":
        """As its producer gave it."""
        if own := self.own_cost:
            return self.replace(cost=own.usd, cost_estimated=own.estimated, unpriced_tokens=0, costs=(), own_cost=None)
        return self.replace(costs=()) if self.costs else self

    def gate(self, gate_id: str) -> GateSummary | None:
        return next(iter(index_of(self.gate_summaries).with_id(gate_id)), None)

    def asks(self, gate_id: str, request: RequestDigest) -> GateSummary | None:
        namesakes = index_of(self.gate_summaries).with_id(gate_id)
        return next((gate for gate in namesakes if gate.request.matches(request)), None)

    @property
    def path(self) -> str:
        """Where its source found it, for telling the user or a script. Only that source may open it."""
        return self.location.path

    @property
    def where(self) -> str:
        """Its path, shortened for the screen."""
        return short_path(self.location.path)

    @property
    def size(self) -> int:
        """Of its document, in bytes."""
        location = self.location
        return location.end - location.start if location.folded is None else len(unshrunk(location.folded))

    @property
    def price(self) -> Cost:
        """What it has cost. Tokens that nothing has priced count as unpriced, unless a subscription covers them."""
        if self.cost is None:
            return Cost(unpriced_tokens=0 if self.subscription else self.tokens or 0)
        return Cost(self.cost, self.cost_estimated, self.unpriced_tokens, any(cost.incomplete for cost in self.costs))

    def limits_at(self, now: float) -> list[Limit]:
        """Leaves out those that have reset since its document was written."""
        return [limit for limit in self.limits if not has_expired(limit.resets, now)]

    @property
    def versions(self) -> tuple["Summary", ...]:
        """The best version in each file, this one first."""
        return self, *self.losers

    @property
    def content(self) -> int:
        """A digest of its shape and its requests."""
        if not self.gate_summaries:
            return self.shape
        known = index_of(self.gate_summaries).contents
        if self.shape not in known:
            known[self.shape] = digest_of((self.shape, [tuple(gate.request) for gate in self.gate_summaries]))
        return known[self.shape]

    @property
    def version_id(self) -> int:
        """A digest that is the same for every copy of this version, however its file is dated."""
        return digest_of((self.checksum or self.content, None if self.dated_by_file else self.updated, self.number))

    @property
    def order(self) -> Rank:
        """Its place among the run's versions, as its file is dated now."""
        return self.order_of(None)

    def order_of(self, absence: Absence | None) -> Rank:
        """The order of an earlier version in this one's file, or with None of this one."""
        location = self.location
        written = max(one.mtime_ns for one in (location, *self.additions))  # an addition may open or close a gate
        rank, line = (absence.rank, absence) if absence else (self.rank, location)
        return *(rank or (location.mtime,)), written, line.position, line.element


Fragment = Summary | Addition  # what one file says about one run


def digest_of(value: object) -> int:
    return zlib.crc32(repr(value).encode())
