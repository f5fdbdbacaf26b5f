"""Adds up a conversation's requests to its models, and keeps apart only those that may be priced differently."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import add
from typing import Any, NamedTuple, TypeVar

from ...domain.run import Tokens, Usage
from ...times import local, parse_time

QUARTER_HOUR = 900  # every time zone's days begin on one
_RECENT = 4 * QUARTER_HOUR  # for so long, usage tells the pace. After that only its day matters
_MERGED_EVERY = 100  # pricings

# The four kinds of Tokens, the cache writes among those that last an hour, and web searches. Plain tuples are quicker.
Counts = tuple[int, int, int, int, int, int]
NOTHING: Counts = (0, 0, 0, 0, 0, 0)


class Pricing(NamedTuple):
    """What the price of a request depends on, apart from its counts. See `Usage`."""

    model: str | None
    at: float | None  # the start of a quarter of an hour
    request_length: int = 0  # the shortest in its price tier
    mode: str = ""
    region: str = ""
    whole: bool = True


Spent = Sequence[tuple[Pricing, Counts]]  # in a document that has been through JSON, these are lists
Key = TypeVar("Key", bound=tuple[Any, ...])  # a Pricing, or a tuple that begins as one


def tokens_in(counts: Sequence[int]) -> int:
    """All four kinds of tokens together: input, output, cache reads and cache writes."""
    return sum(counts[:4])


def input_of(counts: Sequence[int]) -> int:
    """The length of a request, with its cached tokens."""
    return counts[0] + counts[2] + counts[3]


def added(counts: Sequence[int], more: Sequence[int]) -> Counts:
    return tuple(map(add, counts, more))  # pyright: ignore[reportReturnType]


def summed(counts: Iterable[Sequence[int]]) -> Counts:
    return reduce(added, counts, NOTHING)


def less(counts: Sequence[int], others: Sequence[int]) -> Counts:
    """Subtracts `others` from `counts`. A count may come out negative."""
    return added(counts, [-count for count in others])


@lru_cache(256)
def _start_of_quarter(timestamp: str | None) -> float | None:
    at = parse_time(timestamp)
    return None if at is None else at - at % QUARTER_HOUR


def quarter_hour(timestamp: str | None) -> float | None:
    """The start of the quarter of an hour that a timestamp is in. Its seconds are cut off, so that few are parsed."""
    return _start_of_quarter(timestamp[:16] + "Z" if timestamp and timestamp[-1] == "Z" else timestamp)


def first_of_each_day(pricings: Sequence[Key]) -> dict[Key, Key]:
    """Maps each pricing to the first one that is like it on the same local day. A recent one stands for itself.

    Without this, a conversation that never ends would keep a few more sums every quarter of an hour.
    """
    recent_from = max((pricing[1] or 0 for pricing in pricings), default=0) - _RECENT
    firsts: dict[object, Key] = {}
    stand_ins = {}
    for pricing in pricings:
        model, at, *terms = pricing
        period = local(at, "%F") if at and at < recent_from else at
        stand_ins[pricing] = firsts.setdefault((model, period, *terms), pricing)
    return stand_ins


def add_spending(spent: dict[Pricing, Counts], pricing: Pricing, counts: Counts) -> None:
    """Adds to one of these sums. Now and then it merges the old ones by day."""
    is_new = pricing not in spent
    spent[pricing] = counts if is_new else added(spent[pricing], counts)
    if is_new and len(spent) % _MERGED_EVERY == 0:
        for one, first in first_of_each_day(list(spent)).items():
            if one != first:
                spent[first] = added(spent[first], spent.pop(one))


def usage_of(spent: Spent) -> list[Usage]:
    """Returns a Usage for each pricing, except those that are known to have used nothing."""
    usage = []
    for (model, at, length, mode, region, whole), (*tokens, hour_writes, searches) in spent:
        if any(tokens) or searches or not whole:
            usage.append(
                Usage(
                    Tokens(*tokens),
                    model,
                    at,
                    whole=whole,
                    request_length=length,
                    mode=mode,
                    region=region,
                    hour_writes=hour_writes,
                    searches=searches,
                )
            )
    return usage
