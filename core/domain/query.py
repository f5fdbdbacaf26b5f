"""Filters runs, sorts them, and finds the one that the user named."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from .attention import STALE, condition_of
from .run import STATUSES, RunKey
from .summary import Summary

Sort = Literal["attention", "newest", "budget"]

_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?)([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


class QueryError(ValueError):
    """The message says what to write instead."""


class Query(NamedTuple):
    words: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()
    within: float | None = None

    @property
    def depends_on_time(self) -> bool:
        return self.within is not None

    def select(self, summaries: Sequence[Summary], now: float, stale_after: float) -> Sequence[Summary]:
        if self.within is not None:
            summaries = [summary for summary in summaries if now - summary.updated <= self.within]
        for name in self.formats:
            summaries = [summary for summary in summaries if summary.key.format == name]
        for word in self.words:
            summaries = [s for s in summaries if word in s.title.casefold() or word in s.key.id.casefold()]
        for status in self.statuses:
            summaries = [summary for summary in summaries if _has_status(status, summary, now, stale_after)]
        return summaries


def _has_status(word: str, summary: Summary, now: float, stale_after: float) -> bool:
    condition = condition_of(summary, now, stale_after) if summary.status == "running" else summary
    return word == condition.status or any(word == flag.name for flag in condition.flags)


def _one_of(field: str, value: str, known: Sequence[str]) -> str:
    if value not in known:
        raise QueryError(f"{field}: takes one of {', '.join(known)}")
    return value


def parse_query(text: str, formats: Iterable[str], flags: Callable[[], Iterable[str]]) -> Query:
    """Takes the names of the formats and of their flags. Those are asked for only if needed, since it is slow."""
    words, statuses, names, spans = [], [], [], []
    for term in text.casefold().split():
        field, colon, value = term.partition(":")
        if colon and field == "status":
            ours = [*STATUSES, STALE.name]
            statuses.append(value if value in ours else _one_of(field, value, [*ours, *flags()]))
        elif colon and field == "format":
            names.append(_one_of(field, value, sorted(formats)))
        elif colon and field == "since":
            if not (span := _SPAN.fullmatch(value)):
                raise QueryError("since: takes a span such as 30m, 12h or 7d")
            spans.append(float(span[1]) * _SECONDS[span[2]])
        else:
            words.append(term)
    return Query(tuple(words), tuple(statuses), tuple(names), min(spans, default=None))


def by_budget(summaries: Sequence[Summary]) -> list[Summary]:
    """The closest to its limit first, and unknown last."""
    known = sorted((s for s in summaries if s.budget_used is not None), key=lambda s: s.budget_used or 0, reverse=True)
    return known + [summary for summary in summaries if summary.budget_used is None]


def resolve(name: str, keys: Iterable[RunKey]) -> list[RunKey]:
    """The runs that a name means: by key, else by id, else by the start of an id."""
    near = [key for key in keys if key.id.startswith(name) or name.endswith(key.id)]
    return sorted(
        [key for key in near if str(key) == name]
        or [key for key in near if key.id == name]
        or [key for key in near if name and key.id.startswith(name)]
    )
