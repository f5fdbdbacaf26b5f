"""Adds up the shares of many runs: by day, project, model, format or month."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Literal, NamedTuple

from ...numbers import total
from ...times import local
from ..cost import Cost
from ..run import Tokens
from ..summary import Summary
from .costs import price_name, total_cost
from .filters import SpendFilter
from .shares import UNKNOWN_MODEL, Share, shares_of

Grouping = Literal["day", "project", "model", "format", "month"]  # each is also a field of a filter

_NAME_OF: dict[Grouping, Callable[[Share], str]] = {
    "day": attrgetter("day"),
    "project": attrgetter("run.project"),
    "model": attrgetter("model"),
    "format": attrgetter("run.key.format"),
    "month": attrgetter("month"),
}
_KINDS = [attrgetter(kind) for kind in Tokens._fields]
_COSTLIEST = 50  # runs that a breakdown lists
_CONTENDERS = 1_000  # runs that may pile up before all but the costliest are dropped
_EVERYTHING = SpendFilter()


class Total(NamedTuple):
    members: Sequence[Summary]  # the runs that have a share in it
    runs: int
    tokens: float | None
    usage: Tokens | None
    cost: Cost
    lacks_tokens: bool  # some of its tokens are unknown
    past_runs: int  # among its runs
    on_subscription: bool

    @property
    def size(self) -> tuple[float, float]:
        """Orders totals by cost, and those with none by tokens."""
        return self.cost.usd or 0, self.tokens or 0

    def without_members(self) -> "Total":
        """The figures alone, which keep no run in memory."""
        return self._replace(members=())


def _without_members(totals: dict[str, Total]) -> dict[str, Total]:
    return {name: one.without_members() for name, one in totals.items()}


class Spend(NamedTuple):
    by: Grouping
    rows: dict[str, Total]  # the latest day or month first, or else the costliest
    total: Total
    silent_runs: int  # that tell neither tokens nor cost, and are in no row
    wanted: SpendFilter = _EVERYTHING
    undated_runs: int = 0  # that ran on days which the filter counts and on others, and do not say when they spent

    @property
    def since(self) -> str | None:
        """The first day that its filter lets it count."""
        return self.wanted.since

    def without_members(self) -> "Spend":
        return self._replace(rows=_without_members(self.rows), total=self.total.without_members())


class Breakdown(NamedTuple):
    """A closer look at one total. Only the few costliest have their members."""

    days: dict[str, Total]
    costliest: list[Total]  # each of one run
    unpriced: dict[str, Total]  # by model and mode, the most tokens first
    subscribed: Total
    incomplete: Total  # whose cost leaves out requests or searches
    from_transcripts: int  # conversations whose cost is added up from files, which lack some small requests


class _Sum:
    """Adds up shares, which must come run by run. It keeps only their figures, to save memory."""

    def __init__(self) -> None:
        self._members: list[Summary] = []
        self._tokens: list[float | None] = []
        self._kinds: list[Tokens] = []
        self._costs: list[Cost] = []
        self._lacks_tokens = False

    def add(self, share: Share) -> None:
        if not self._members or self._members[-1] is not share.run:
            self._members.append(share.run)
        self._tokens.append(share.tokens)
        self._costs.append(share.cost)
        if share.usage:
            self._kinds.append(share.usage)
        if not share.whole:
            self._lacks_tokens = True

    def total(self) -> Total:
        members, kinds, cost = self._members, self._kinds, total_cost(self._costs)
        return Total(
            members,
            runs=len(members),
            tokens=total(self._tokens),
            usage=Tokens(*[sum(map(kind, kinds)) for kind in _KINDS]) if kinds else None,
            cost=cost,
            lacks_tokens=self._lacks_tokens,
            past_runs=sum(run.is_past for run in members),
            on_subscription=cost.usd is None and bool(members) and all(run.subscription for run in members),
        )


def _totals(sums: dict[str, _Sum]) -> dict[str, Total]:
    return {name: one.total() for name, one in sums.items()}


def spend_of(runs: Sequence[Summary], by: Grouping, wanted: SpendFilter = _EVERYTHING) -> Spend:
    sums, everything, name_of = defaultdict[str, _Sum](_Sum), _Sum(), _NAME_OF[by]
    silent_runs = undated_runs = 0
    for run in runs:
        shares = list(shares_of(run))
        for share in shares:
            if wanted.counts(share.day, share.model):
                sums[name_of(share)].add(share)
                everything.add(share)
        if wanted.terms and any(one.first_day and wanted.splits(one.first_day, one.day, one.model) for one in shares):
            undated_runs += 1
        if not shares and wanted.counts(local(run.updated, "%F"), UNKNOWN_MODEL):
            silent_runs += 1
    rows = _totals(sums)
    names = sorted(rows, reverse=True)
    if by not in ("day", "month"):
        names = sorted(sorted(rows), key=lambda name: rows[name].size, reverse=True)
    return Spend(by, {name: rows[name] for name in names}, everything.total(), silent_runs, wanted, undated_runs)


def _shares_in(spend: Spend, name: str | None, run: Summary) -> list[Share]:
    counted = (share for share in shares_of(run) if spend.wanted.counts(share.day, share.model))
    return [share for share in counted if name is None or _NAME_OF[spend.by](share) == name]


def _size_of(shares: Sequence[Share]) -> tuple[float, float]:
    """The `size` that their total would have."""
    return total(share.cost.usd for share in shares) or 0, total(share.tokens for share in shares) or 0


def _total_of(shares: Sequence[Share]) -> Total:
    added = _Sum()
    for share in shares:
        added.add(share)
    return added.total()


def break_down(spend: Spend, name: str | None = None) -> Breakdown:
    """Breaks down the row that has this name. With no name, it breaks down the grand total."""
    days, unpriced = defaultdict[str, _Sum](_Sum), defaultdict[str, _Sum](_Sum)
    subscribed, incomplete, from_transcripts = _Sum(), _Sum(), 0
    costliest: list[list[Share]] = []
    for run in (spend.total if name is None else spend.rows[name]).members:
        shares = _shares_in(spend, name, run)
        for share in shares:
            days[share.day].add(share)
            if share.cost.unpriced_tokens:
                unpriced[price_name(share.model, share.mode)].add(share)
            elif share.cost.incomplete:
                incomplete.add(share)
            if run.subscription and share.cost.usd is None:
                subscribed.add(share)
        if run.open_ended and any(share.cost.estimated for share in shares):
            from_transcripts += 1
        costliest.append(shares)
        if len(costliest) >= _CONTENDERS:
            costliest = nlargest(_COSTLIEST, costliest, key=_size_of)
    most_unpriced_first = sorted(_totals(unpriced).items(), key=lambda item: -item[1].cost.unpriced_tokens)
    return Breakdown(
        days=_without_members(_totals(days)),
        costliest=list(map(_total_of, nlargest(_COSTLIEST, costliest, key=_size_of))),
        unpriced=_without_members(dict(most_unpriced_first)),
        subscribed=subscribed.total().without_members(),
        incomplete=incomplete.total().without_members(),
        from_transcripts=from_transcripts,
    )
