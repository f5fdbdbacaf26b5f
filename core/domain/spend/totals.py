"""Adds up the shares of many runs: by day, project, model, format or month."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar

from ...numbers import total
from ...times import local
from ..cost import Cost
from ..run import Tokens
from ..summary import Summary
from .costs import price_name, total_cost
from .filters import SpendFilter
from .shares import UNKNOWN_MODEL, Share, shares_of

K = TypeVar("K", bound=Hashable)

Grouping = Literal["day", "project", "model", "format", "month"]  # each is also a field of a filter

_NAME_OF: dict[Grouping, Callable[[Share], str]] = {
    "day": attrgetter("day"),
    "project": attrgetter("run.project"),
    "model": attrgetter("model"),
    "format": attrgetter("run.key.format"),
    "month": attrgetter("month"),
}
_COSTLIEST = 50
_EVERYTHING = SpendFilter()


class Total(NamedTuple):
    shares: Sequence[Share]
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

    def without_shares(self) -> "Total":
        """The figures alone, which keep no run in memory."""
        return self._replace(shares=())


def _without_shares(totals: dict[str, Total]) -> dict[str, Total]:
    return {name: one.without_shares() for name, one in totals.items()}


class Spend(NamedTuple):
    by: Grouping
    rows: dict[str, Total]  # the latest day or month first, or else the costliest
    total: Total
    silent_runs: int  # that tell neither tokens nor cost, and are in no row
    since: str | None = None  # the first day that its filter lets it count
    undated_runs: int = 0  # that ran on days which the filter counts and on others, and do not say when they spent

    def without_shares(self) -> "Spend":
        return self._replace(rows=_without_shares(self.rows), total=self.total.without_shares())


class Breakdown(NamedTuple):
    """A closer look at one total."""

    days: dict[str, Total]
    costliest: list[Total]  # each of one run
    unpriced: dict[str, Total]  # by model and mode, the most tokens first
    subscribed: Total
    incomplete: Total  # whose cost leaves out requests or searches
    from_transcripts: int  # conversations whose cost is added up from files, which lack some small requests

    def without_shares(self) -> "Breakdown":
        """Only the few costliest keep theirs, which name their runs."""
        return self._replace(
            days=_without_shares(self.days),
            unpriced=_without_shares(self.unpriced),
            subscribed=self.subscribed.without_shares(),
            incomplete=self.incomplete.without_shares(),
        )


def total_of(shares: Sequence[Share]) -> Total:
    kinds = [share.usage for share in shares if share.usage]
    cost = total_cost(share.cost for share in shares)
    return Total(
        shares,
        runs=len({share.run.key for share in shares}),
        tokens=total(share.tokens for share in shares),
        usage=Tokens(*map(sum, zip(*kinds, strict=True))) if kinds else None,
        cost=cost,
        lacks_tokens=not all(share.whole for share in shares),
        past_runs=len({share.run.key for share in shares if share.run.is_past}),
        on_subscription=cost.usd is None and bool(shares) and all(share.run.subscription for share in shares),
    )


def _totals(shares: Iterable[Share], name_of: Callable[[Share], K]) -> dict[K, Total]:
    groups: dict[K, list[Share]] = defaultdict(list)
    for share in shares:
        groups[name_of(share)].append(share)
    return {name: total_of(group) for name, group in groups.items()}


def spend_of(runs: Sequence[Summary], by: Grouping, wanted: SpendFilter = _EVERYTHING) -> Spend:
    shares, silent_runs, undated_runs = list[Share](), 0, 0
    for run in runs:
        if of_run := list(shares_of(run)):
            shares += [share for share in of_run if wanted.counts(share.day, share.model)]
            if wanted.terms and any(
                one.first_day and wanted.splits(one.first_day, one.day, one.model) for one in of_run
            ):
                undated_runs += 1
        elif wanted.counts(local(run.updated, "%F"), UNKNOWN_MODEL):
            silent_runs += 1
    rows, everything = _totals(shares, _NAME_OF[by]), total_of(shares)
    names = sorted(rows, reverse=True)
    if by not in ("day", "month"):
        names = sorted(sorted(rows), key=lambda name: rows[name].size, reverse=True)
    return Spend(by, {name: rows[name] for name in names}, everything, silent_runs, wanted.since, undated_runs)


def break_down(shares: Sequence[Share]) -> Breakdown:
    lacking = (share for share in shares if share.cost.unpriced_tokens)
    unpriced = _totals(lacking, lambda share: price_name(share.model, share.mode))
    return Breakdown(
        days=_totals(shares, _NAME_OF["day"]),
        costliest=nlargest(_COSTLIEST, _totals(shares, attrgetter("run.key")).values(), key=attrgetter("size")),
        unpriced=dict(sorted(unpriced.items(), key=lambda item: -item[1].cost.unpriced_tokens)),
        subscribed=total_of([share for share in shares if share.run.subscription and share.cost.usd is None]),
        incomplete=total_of([share for share in shares if share.cost.incomplete and not share.cost.unpriced_tokens]),
        from_transcripts=len({share.run.key for share in shares if share.run.open_ended and share.cost.estimated}),
    )
