"""Adds up the shares of many runs: by day, project, model or format."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar

from ..numbers import total
from .run import Tokens
from .shares import Share, lacks_tokens, shares_of
from .spending import Cost, total_cost
from .summary import Summary

K = TypeVar("K", bound=Hashable)

Grouping = Literal["day", "project", "model", "format"]  # each is also a field of a filter

_NAME_OF: dict[Grouping, Callable[[Share], str]] = {
    "day": attrgetter("day"),
    "project": attrgetter("run.project"),
    "model": attrgetter("model"),
    "format": attrgetter("run.key.format"),
}
_COSTLIEST = 50


class Total(NamedTuple):
    shares: Sequence[Share]
    runs: int
    tokens: float | None
    usage: Tokens | None
    cost: Cost
    lacks_tokens: bool  # one of its runs has a count that could not be read

    @property
    def size(self) -> tuple[float, float]:
        """Orders totals by cost, and those with none by tokens."""
        return self.cost.usd or 0, self.tokens or 0

    @property
    def on_subscription(self) -> bool:
        return self.cost.usd is None and bool(self.shares) and all(share.run.subscription for share in self.shares)


class Spend(NamedTuple):
    by: Grouping
    rows: dict[str, Total]  # the latest day first, or else the costliest
    total: Total
    silent_runs: int  # that tell neither tokens nor cost, and are in no row


class Breakdown(NamedTuple):
    """A closer look at one total."""

    days: dict[str, Total]
    costliest: list[Total]  # each of one run
    unpriced: dict[str, Total]  # by model, the most tokens first
    subscribed: Total


def total_of(shares: Sequence[Share]) -> Total:
    kinds = [share.usage for share in shares if share.usage]
    return Total(
        shares,
        runs=len({share.run.key for share in shares}),
        tokens=total(share.tokens for share in shares),
        usage=Tokens(*map(sum, zip(*kinds, strict=True))) if kinds else None,
        cost=total_cost(share.cost for share in shares),
        lacks_tokens=any(lacks_tokens(share.run) for share in shares if share.run.spent),
    )


def _totals(shares: Iterable[Share], name_of: Callable[[Share], K]) -> dict[K, Total]:
    groups: dict[K, list[Share]] = defaultdict(list)
    for share in shares:
        groups[name_of(share)].append(share)
    return {name: total_of(group) for name, group in groups.items()}


def spend_of(runs: Sequence[Summary], by: Grouping) -> Spend:
    shares = [share for run in runs for share in shares_of(run)]
    rows, everything = _totals(shares, _NAME_OF[by]), total_of(shares)
    names = (
        sorted(rows, reverse=True) if by == "day" else sorted(sorted(rows), key=lambda n: rows[n].size, reverse=True)
    )
    return Spend(by, {name: rows[name] for name in names}, everything, len(runs) - everything.runs)


def break_down(shares: Sequence[Share]) -> Breakdown:
    unpriced = _totals((share for share in shares if share.cost.unpriced_tokens), _NAME_OF["model"])
    return Breakdown(
        days=_totals(shares, _NAME_OF["day"]),
        costliest=nlargest(_COSTLIEST, _totals(shares, attrgetter("run.key")).values(), key=attrgetter("size")),
        unpriced=dict(sorted(unpriced.items(), key=lambda item: -item[1].cost.unpriced_tokens)),
        subscribed=total_of([share for share in shares if share.run.subscription and share.cost.usd is None]),
    )
