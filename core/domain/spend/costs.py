"""Adds up what runs used, and puts a price on it.

Usage is priced as sums, never request by request. A price depends on the model, its mode and region, the day and the
request's length, so `add_up` keeps apart just what differs in those.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ...numbers import bounded, total
from ...times import local
from ..cost import Cost
from ..run import Tokens, Usage

# The lengths of a request's input, in tokens, above which some provider charges more.
TIERS = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)
# What tokens cost where a request is kept to one region, against the usual rates. The price library has no such rate.
_REGIONAL = {"": 1, "us": 1.1}
_HOUR_WRITE = 2  # times the rate for input, where a table has none for a cache write that lasts an hour


class Rates(NamedTuple):
    """Dollars for a million tokens of each kind. None is unknown."""

    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    hour_write: float | None = None
    searches: float | None = None  # for a thousand
    lower_bound: bool = False  # these are the standard rates, in place of higher ones that are unknown
    may_be_higher: bool = False  # these are for short requests, and there may have been long ones


RatesOf = Callable[[Usage], Rates]
# Rows of: the first day on which some rates hold, the request length above which they do, and the rates.
Schedule = list[tuple[str, int, Rates]]


def total_cost(costs: Iterable[Cost]) -> Cost:
    costs = list(costs)
    return Cost(
        total(cost.usd for cost in costs),
        estimated=any(cost.estimated for cost in costs),
        unpriced_tokens=total(cost.unpriced_tokens for cost in costs) or 0,
        incomplete=any(cost.incomplete for cost in costs),
    )


def shared_out(cost: Cost, weights: Sequence[float]) -> tuple[Cost, ...]:
    """Splits a producer's figure for a whole run in proportion to the weights."""
    whole = total(weights) or 1
    return tuple(Cost(bounded((cost.usd or 0) * (weight / whole)), cost.estimated) for weight in weights)


def price_name(model: str, mode: str) -> str:
    """What the config calls a model's rates in a mode."""
    return f"{model} ({mode})" if mode else model


def tier_of(request_length: int) -> int:
    """The highest of `TIERS` that a request is longer than."""
    return TIERS[bisect_left(TIERS, request_length, 1) - 1]


def pricing_of(usage: Usage) -> Hashable:
    """Usage with the same pricing can be priced as one sum: the same model, mode, region, local day and tier."""
    day = local(usage.at, "%F") if usage.at else usage.at
    tier = tier_of(usage.request_length)
    return usage.model, usage.mode, usage.region, day, tier, usage.cost is None, usage.whole, usage.of_no_kind > 0


def add_up(usage: Iterable[Usage]) -> list[Usage]:
    """One sum for each pricing. More can be added to the result later."""
    sums: dict[object, Usage] = {}
    for one in usage:
        key = pricing_of(one)
        if earlier := sums.get(key):
            one = earlier._replace(
                tokens=Tokens(*map(sum, zip(earlier.tokens, one.tokens, strict=True))),
                cost=total((earlier.cost, one.cost)),
                hour_writes=earlier.hour_writes + one.hour_writes,
                searches=earlier.searches + one.searches,
                of_no_kind=earlier.of_no_kind + one.of_no_kind,
                longest_request=0 if one.request_length else max(earlier.longest_possible, one.longest_possible),
            )
        sums[key] = one
    return list(sums.values())


def _token_cost(usage: Usage, rates: Rates) -> Cost:
    hour_rate = rates.hour_write
    if hour_rate is None and rates.input is not None:
        hour_rate = rates.input * _HOUR_WRITE
    tokens, factor = usage.tokens, _REGIONAL.get(usage.region)
    kinds = [
        (tokens.input, rates.input),
        (tokens.output, rates.output),
        (tokens.cache_read, rates.cache_read),
        (tokens.cache_write - usage.hour_writes, rates.cache_write),
        (usage.hour_writes, hour_rate),
        (usage.of_no_kind, None),
    ]
    usd = total(bounded(count) * rate * (factor or 1) / 1e6 for count, rate in kinds if count and rate is not None)
    if rates.lower_bound or factor is None:
        return Cost(usd, usd is not None, usage.all_tokens)
    return Cost(usd, usd is not None, sum(count for count, rate in kinds if rate is None), rates.may_be_higher)


def cost_of(usage: Usage, rates_of: RatesOf) -> Cost:
    """The producer's own figure, else an estimate for each kind of token that has a rate, and for its searches."""
    if usage.cost is not None:
        return Cost(usage.cost)
    has_anything_to_price = usage.searches or (usage.whole and any(usage.tokens))
    rates = rates_of(usage) if usage.model and has_anything_to_price else Rates()
    cost = _token_cost(usage, rates) if usage.whole else Cost(unpriced_tokens=usage.all_tokens, incomplete=True)
    if not usage.searches:
        return cost
    if rates.searches is None:
        return cost._replace(incomplete=True)
    return total_cost([cost, Cost(usage.searches * rates.searches / 1e3, estimated=True)])
