"""Works out whether something that cannot be read, or was taken for a copy, may be a later version of a run."""

import json
import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..times import from_ms, parse_time
from .run import RunKey
from .summary import Problem, Summary
from .versions import repetition

# The value of any key that ends in "id". It may have lost its closing quote, or be quoted as Python prints it.
_ID = re.compile(r"""id["']?\s*:\s*(?:"((?:[^"\\\0\r\n]|\\.){1,999})("?)|'([^'\0\r\n]{1,999})('?)|(\d{1,99}))""", re.I)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:[+-]\d\d:?\d\d)?|\b1\d{12}\b")


class Mention(NamedTuple):
    """An id that was found in unreadable text."""

    id: str
    whole: bool = True  # else the text breaks off inside it

    def names(self, run_id: str) -> bool:
        return run_id == self.id if self.whole else run_id.startswith(self.id)


def mentions(text: str) -> Iterator[Mention]:
    """Finds the ids in some unreadable text."""
    for escaped, closed, plain, plain_closed, number in set(_ID.findall(text)):
        try:
            id = json.loads(f'"{escaped}"', strict=False) or plain or number
        except ValueError:
            yield Mention(escaped.partition("\\")[0], whole=False)
        else:
            yield Mention(id, whole=bool(closed or plain_closed or number))


def latest_time(text: str) -> float | None:
    """Returns the latest of the times that can be found in some unreadable text."""
    times = (from_ms(int(found)) if found.isdigit() else parse_time(found) for found in set(_TIME.findall(text)))
    return max(filter(None, times), default=None)


class Damage(NamedTuple):
    """A file that cannot be read whole, and the runs that its unreadable part may be about."""

    problem: Problem
    mtime_ns: float
    mentioned: Collection[Mention] = ()
    runs: Collection[RunKey] = ()  # those that it holds before a cut, or held when it could last be read
    unknown: bool = False  # nothing of it has ever been read, so it may be about any run in its folder
    dated: float = math.inf  # the latest time that its unreadable text gives
    host: str = ""  # that has the file, unless it is this machine

    def may_supersede(self, summary: Summary) -> bool:
        key, location, path = summary.key, summary.location, self.problem.path
        if key.host != self.host:
            return False
        if key.whole_scope in self.runs:  # no later version of the run makes up for a sibling file
            return True
        # An append or a touch moves a file's time, so a version's own time counts too.
        dated_earlier = not summary.dated_by_file and summary.updated < min(self.dated, self.mtime_ns / 1e9)
        if path != location.path and self.mtime_ns < location.mtime_ns and not dated_earlier:
            return False
        if self.unknown:
            return os.path.dirname(path) == os.path.dirname(location.path)
        if key in self.runs:
            return True
        return any(mention.names(key.id) for mention in self.mentioned)


def doubt(summary: Summary, damage: Iterable[Damage]) -> Problem | None:
    """The file, if any, that may hold a later version than this one."""
    for one in damage:
        if one.may_supersede(summary):
            return one.problem
    if summary.held:
        return Problem(summary.location.path, "one of its files is being rewritten")
    return doubt_about_copy(summary)


def doubt_about_copy(summary: Summary) -> Problem | None:
    if repeated := repetition(summary):
        message = (
            f"it repeats an undated version from before {summary.where}, so the run may be {repeated.status} by now. "
            "If it is a copy, remove it. If it is not, give the run's documents a date"
        )
        return Problem(repeated.path, message)
    return None
