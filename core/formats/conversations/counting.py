"""Adds up a conversation's requests to its models, and keeps apart only those that may be priced differently."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple

from ...domain.run import Tokens, Usage
from ...times import parse_time

QUARTER_HOUR = 900  # every time zone's days begin on one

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


def usage_of(spent: Spent) -> list[Usage]:
    """Returns a Usage for each pricing, except those that are known to have used nothing."""
    usage = [
        Usage(Tokens(*tokens), hour_writes=hour_writes, searches=searches, **Pricing(*pricing)._asdict())
        for pricing, (*tokens, hour_writes, searches) in spent
    ]
    return [one for one in usage if any(one.tokens) or one.searches or not one.whole]
