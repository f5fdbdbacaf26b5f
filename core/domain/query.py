"""Filters runs, and sorts them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from .attention import STALE, condition_of
from .contents import Hits, searchable
from .run import GONE, THIS_HOST, UNREACHABLE
from .spend.shares import UNKNOWN_MODEL, shares_of
from .status import STATUSES
from .summary import Summary

Sort = Literal["attention", "newest", "budget", "cost", "duration"]
HitsOf = Callable[[Sequence[str], Summary], Hits | None]  # takes all of a filter's phrases

FIELDS = ("has", "status", "project", "host", "format", "model", "since", "day", "month")
_TERM = re.compile(
    rf'(?P<minus>-?)(?P<field>{"|".join(FIELDS)}):(?P<values>(?:(?<=[:,])"(?:[^"]|"")*"|\S)*)'
    r'|"(?P<quoted>[^"]+)"(?!\S)|\S+'
)
_LIKE_A_FIELD = re.compile(r"-?([a-z]{2,20}):[^/:\s]")  # as neither a URL nor "KeyError:" is
_VALUE = re.compile(r'"((?:[^"]|"")*)"|([^,]+)')
_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?)([smhdw])")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MONTH = re.compile(r"\d{4}-\d\d")
_OWN_STATUSES = (*STATUSES, STALE.name, GONE.name, UNREACHABLE.name)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


class QueryError(ValueError):
    """The message says what to write instead."""


class Term(NamedTuple):
    """A run matches when it has any of the values, or with `negated` when it has none."""

    field: str
    values: tuple[str, ...]
    negated: bool = False


class Query(NamedTuple):
    words: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()

    @property
    def depends_on_time(self) -> bool:
        return any(term.field == "since" for term in self.terms)

    @property
    def phrases(self) -> tuple[str, ...]:
        """All that `has:` and `-has:` name."""
        return tuple(dict.fromkeys(value for term in self.terms if term.field == "has" for value in term.values))

    @property
    def sought(self) -> tuple[str, ...]:
        """Those of its phrases for which a run is listed."""
        return Query(terms=tuple(term for term in self.terms if not term.negated)).phrases

    @property
    def advice(self) -> str:
        """What to try when nothing matches."""
        words = (word.strip('"') for word in self.words if word.lstrip("-") != "has")  # on the way to typing `has:`
        inside = " ".join(term_for("has", word) for word in words if word)
        return f" Words match a title or an id: {inside} looks inside the runs." if inside else ""

    @property
    def field_advice(self) -> str:
        """For when nothing matches, and a word looks as if it was meant for a field."""
        names = [found[1] for word in self.words if (found := _LIKE_A_FIELD.match(word)) and found[1] not in FIELDS]
        return f"{names[0]}: is not a field. The fields are {', '.join(FIELDS)}." if names else ""

    def mentions(self, text: str) -> bool:
        """Whether a text that is no run has all the plain words."""
        return all(word in text.casefold() for word in self.words)

    def select(
        self, summaries: Sequence[Summary], now: float, stale_after: float, hits_of: HitsOf = lambda *_: None
    ) -> Sequence[Summary]:
        """`hits_of` answers `has:`. A run that it cannot answer for is left out."""
        hits_in = partial(hits_of, self.phrases)
        for word in self.words:
            summaries = [s for s in summaries if word in s.title.casefold() or word in s.key.id.casefold()]
        for term in sorted(self.terms, key=lambda term: term.field == "has"):  # last, since it searches files
            test, wanted = _test(term, now, stale_after, hits_in), not term.negated
            summaries = [summary for summary in summaries if test(summary) is wanted]
        return summaries


def _test(
    term: Term, now: float, stale_after: float, hits_in: Callable[[Summary], Hits | None]
) -> Callable[[Summary], bool | None]:
    values = term.values

    def has_status(summary: Summary) -> bool:
        is_running = summary.status == "running"
        condition = condition_of(summary, summary.own_time(now), stale_after) if is_running else summary
        return condition.status in values or any(flag.name in values for flag in condition.flags)

    def has_inside(summary: Summary) -> bool | None:
        hits = hits_in(summary)
        return None if hits is None else any(value in hits for value in values)

    match term.field:
        case "since":
            within = max(map(seconds_in, values))
            return lambda summary: now - summary.updated_here <= within
        case "format":
            return lambda summary: summary.key.format in values
        case "model" if UNKNOWN_MODEL not in values:  # ten times as quick as making its shares
            return lambda summary: any(part.model and part.model.casefold() in values for part in summary.spent)
        case "model":
            return lambda summary: any(share.model.casefold() in values for share in shares_of(summary))
        case "day":
            return lambda summary: any(share.day in values for share in shares_of(summary))
        case "month":
            return lambda summary: any(share.month in values for share in shares_of(summary))
        case "host":
            return lambda summary: (summary.key.host.casefold() or THIS_HOST) in values
        case "project":
            return lambda summary: summary.project.casefold() in values
    return has_status if term.field == "status" else has_inside


def seconds_in(text: str) -> float:
    if not (span := _SPAN.fullmatch(text)):
        raise QueryError("since: takes a span such as 30m, 12h or 7d")
    return float(span[1]) * _SECONDS[span[2]]


def _check(field: str, value: str, formats: Sequence[str], flags: Sequence[str]) -> None:
    if field == "since":
        seconds_in(value)
    elif field == "day" and not _DAY.fullmatch(value):
        raise QueryError("day: takes a date such as 2026-03-14")
    elif field == "month" and not _MONTH.fullmatch(value):
        raise QueryError("month: takes a month such as 2026-03")
    elif field == "format" and value not in formats:
        raise QueryError(f"format: takes one of {', '.join(formats)}")
    elif field == "status" and value not in _OWN_STATUSES and value not in flags:
        raise QueryError(f"status: takes one of {', '.join([*_OWN_STATUSES, *flags])}")
    elif not value.strip():
        raise QueryError("has: takes a word" if field == "has" else f"{field}: takes a {field}'s name")


def _check_word(word: str) -> None:
    """Raises QueryError for a mistyped field. One that is like no field may be from a title, as test:unit is."""
    if not (found := _LIKE_A_FIELD.match(word)):
        return
    from difflib import get_close_matches  # few filters get this far, and `list` must start quickly

    name = found[1]
    jumbled = [field for field in FIELDS if sorted(field) == sorted(name)]
    if near := jumbled or get_close_matches(name, FIELDS, n=1, cutoff=0.7):
        raise QueryError(f"{name}: is not a field. Did you mean {near[0]}:? If not, put it in quotes")


def parse_query(text: str, formats: Iterable[str], flags: Sequence[str]) -> Query:
    """Takes the names of the formats and of their flags.

    A comma or a minus means something only with a field, since a title may have either.
    """
    words, terms, known = [], [], sorted(formats)
    for found in _TERM.finditer(text.casefold()):
        if not (field := found["field"]):
            _check_word(found[0])
            words.append(found["quoted"] or found[0])
            continue
        values = tuple(quoted.replace('""', '"') or plain for quoted, plain in _VALUE.findall(found["values"]))
        for value in values or [""]:
            _check(field, value, known, flags)
        if field == "has":
            values = tuple(map(searchable, values))
        terms.append(Term(field, values, bool(found["minus"])))
    return Query(tuple(words), tuple(terms))


def term_for(field: str, value: str) -> str:
    """The filter that matches this one value. Inside quotes, a quote is doubled."""
    return f"{field}:" + ('"' + value.replace('"', '""') + '"' if re.search(r'[\s,"]', value) else value)


def highest_first(summaries: Sequence[Summary], figure_of: Callable[[Summary], float | None]) -> list[Summary]:
    """Those whose figure is unknown come last."""

    def order(summary: Summary) -> float:
        figure = figure_of(summary)
        return -math.inf if figure is None else figure

    return sorted(summaries, key=order, reverse=True)
