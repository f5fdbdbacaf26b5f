"""Splits what a run spent into shares, one for each day and model. It needs only the run's summary."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..numbers import bounded, total
from ..times import local
from .run import Tokens, Usage
from .spending import Cost
from .summary import Summary

UNKNOWN_MODEL = "unknown"


class Share(NamedTuple):
    run: Summary
    day: str  # local, as YYYY-MM-DD
    model: str
    tokens: float | None
    usage: Tokens | None
    cost: Cost


def _counts(parts: Sequence[Usage], tokens: float | None) -> list[float]:
    """Each part's tokens. Some producers leave cached tokens out of a run's, and the parts then shrink to fit."""
    counts = [bounded(sum(part.tokens)) for part in parts]
    listed = total(counts) or 0
    if tokens is None or tokens >= listed or not listed:
        return counts
    ends = [round(bounded(end) / listed * tokens) for end in accumulate(counts, initial=0)]
    return [end - start for start, end in pairwise(ends)]


def _costs(run: Summary, parts: Sequence[Usage], counts: Sequence[float]) -> list[Cost]:
    """A producer's own figure is shared by tokens, unless it put a price on each part too."""
    if run.cost is None:
        return [Cost(unpriced_tokens=0 if run.subscription else count) for count in counts]
    if run.estimates:
        return [*run.estimates, *(Cost(unpriced_tokens=count) for count in counts[len(run.estimates) :])]
    own = [part.cost for part in parts if part.cost is not None]
    weights = next((weights for weights in (own, counts) if len(weights) == len(parts) and any(weights)), None)
    weights = weights or [1] * len(parts)
    whole = total(weights) or 1
    return [Cost(bounded(run.cost * (weight / whole)), run.cost_estimated) for weight in weights]


def shares_of(run: Summary) -> Iterator[Share]:
    """Yields nothing for a run that tells neither tokens nor cost. What has no time falls on its last update."""
    tokens = None if run.tokens is None else bounded(run.tokens)
    parts = list(run.spent or ([Usage(run.usage)] if run.usage else []))
    if not parts:
        if tokens is not None or run.cost is not None:
            yield Share(run, local(run.updated, "%F"), UNKNOWN_MODEL, tokens, None, run.price)
        return
    counts, kinds = _counts(parts, tokens), list[Tokens | None](part.tokens for part in parts)
    if (unlisted := (tokens or 0) - sum(counts)) >= 1:
        parts, counts, kinds = [*parts, Usage(Tokens())], [*counts, unlisted], [*kinds, None]
    for part, count, usage, cost in zip(parts, counts, kinds, _costs(run, parts, counts), strict=True):
        yield Share(run, local(part.at or run.updated, "%F"), part.model or UNKNOWN_MODEL, count, usage, cost)


def lacks_tokens(run: Summary) -> bool:
    """Whether its total is a sum of counts of which one could not be read, and so is only a lower bound."""
    return not all(part.whole for part in run.spent) and (run.tokens or 0) <= sum(run.usage or ())
