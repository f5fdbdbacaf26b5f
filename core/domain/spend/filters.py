"""Applies a filter to spending. `since:`, `day:`, `month:` and `model:` then pick a part of what a run spent."""

from typing import NamedTuple

from ...times import local
from ..query import Query, Term, seconds_in
from .shares import month_of

_FIELDS = ("since", "day", "month", "model")


class SpendFilter(NamedTuple):
    terms: tuple[Term, ...] = ()  # the value of a `since` is its first local day, since spending is kept by the day

    @property
    def since(self) -> str | None:
        """The first day that counts."""
        return max((term.values[0] for term in self.terms if term.field == "since" and not term.negated), default=None)

    def counts(self, day: str, model: str) -> bool:
        return not self.terms or all(_matches(term, day, model) is not term.negated for term in self.terms)

    def splits(self, first_day: str, last_day: str, model: str) -> bool:
        """Whether it counts some of the days from the first to the last, and leaves out others."""
        named = [day for term in self.terms if term.field in ("since", "day") for day in term.values]
        named += [f"{month}-01" for term in self.terms if term.field == "month" for month in term.values]
        days = {first_day, last_day, *(day for day in named if first_day < day < last_day)}
        return len({self.counts(day, model) for day in days}) > 1


def _matches(term: Term, day: str, model: str) -> bool:
    if term.field == "since":
        return day >= term.values[0]
    if term.field == "month":
        return month_of(day) in term.values
    return (day if term.field == "day" else model.casefold()) in term.values


def _in_days(term: Term, now: float) -> Term:
    if term.field != "since":
        return term
    start = max(now - max(map(seconds_in, term.values)), 0)
    return term._replace(values=(local(start, "%F"),))


def for_spending(query: Query, now: float) -> tuple[Query, SpendFilter]:
    """Splits a filter into the part that picks runs, and the part that picks among what they spent."""
    of_runs = tuple(term for term in query.terms if term.field not in _FIELDS)
    of_spending = tuple(_in_days(term, now) for term in query.terms if term.field in _FIELDS)
    return query._replace(terms=of_runs), SpendFilter(of_spending)
