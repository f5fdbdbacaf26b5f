"""Adds up what runs used, and puts a price on it.

Usage is priced as sums, never request by request. A price depends on the model, the day and the request's length, so
`add_up` keeps apart just what differs in those.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..numbers import bounded, total
from ..text import money
from ..times import local
from .run import Tokens, Usage

# The lengths of a request's input, in tokens, above which some provider charges more.
TIERS = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)


class Rates(NamedTuple):
    """Dollars for a million tokens of each kind. None is unknown."""

    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None


RatesOf = Callable[[Usage], Rates]


class Cost(NamedTuple):
    usd: float | None = None  # of all that has a price; None if nothing has
    estimated: bool = False
    unpriced_tokens: float = 0

    @property
    def whole(self) -> float | None:
        """The cost, unless it leaves something out."""
        return None if self.unpriced_tokens else self.usd

    @property
    def text(self) -> str | None:
        if self.usd is None:
            return None
        return "≥ " * bool(self.unpriced_tokens) + "≈" * self.estimated + money(self.usd)


def total_cost(costs: Iterable[Cost]) -> Cost:
    costs = list(costs)
    unpriced = total(cost.unpriced_tokens for cost in costs) or 0
    return Cost(total(cost.usd for cost in costs), any(cost.estimated for cost in costs), unpriced)


def tier_of(request_length: int) -> int:
    """The highest of `TIERS` that a request is longer than."""
    return TIERS[max(bisect_left(TIERS, request_length) - 1, 0)]


def add_up(usage: Iterable[Usage]) -> list[Usage]:
    """One sum for each model, local day and tier. A log can keep the result, and add more to it later."""
    sums: dict[object, Usage] = {}
    for one in usage:
        key = one.model, one.at and local(one.at, "%F"), tier_of(one.request_length), one.cost is None, one.whole
        if earlier := sums.get(key):
            tokens = Tokens(*map(sum, zip(earlier.tokens, one.tokens, strict=True)))
            one = earlier._replace(tokens=tokens, cost=total((earlier.cost, one.cost)))
        sums[key] = one
    return list(sums.values())


def cost_of(usage: Usage, rates_of: RatesOf) -> Cost:
    """The producer's own figure, else an estimate for each kind of token that has a rate."""
    if usage.cost is not None:
        return Cost(usage.cost)
    rates = rates_of(usage) if usage.model and usage.whole and any(usage.tokens) else Rates()
    kinds = [(count, rate) for count, rate in zip(usage.tokens, rates, strict=True) if count]
    usd = total(bounded(count) * rate / 1e6 for count, rate in kinds if rate is not None)
    return Cost(usd, usd is not None, sum(count for count, rate in kinds if rate is None))
