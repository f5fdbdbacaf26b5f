"""Works out whether something that cannot be read may be a later version of a run."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from .run import RunKey
from .summary import Problem, Summary

# The value of any key that ends in "id". It may have lost its closing quote, or be quoted as Python prints it.
_ID = re.compile(r"""id["']?\s*:\s*(?:"((?:[^"\\\0\r\n]|\\.){1,999})("?)|'([^'\0\r\n]{1,999})('?)|(\d{1,99}))""", re.I)


class Mention(NamedTuple):
    """An id that was found in unreadable text."""

    id: str
    whole: bool = True  # else the text breaks off inside it

    def names(self, run_id: str) -> bool:
        return run_id == self.id if self.whole else run_id.startswith(self.id)


def mentions(text: str) -> Iterator[Mention]:
    for escaped, closed, plain, plain_closed, number in set(_ID.findall(text)):
        try:
            id = json.loads(f'"{escaped}"', strict=False) or plain or number
        except ValueError:
            yield Mention(escaped.partition("\\")[0], whole=False)
        else:
            yield Mention(id, whole=bool(closed or plain_closed or number))


class Damage(NamedTuple):
    """A file that cannot be read whole, and the runs that its unreadable part may be about."""

    problem: Problem
    mtime_ns: float
    mentioned: Collection[Mention] = ()
    runs: Collection[RunKey] = ()  # those that it holds before a cut, or held when it could last be read
    unknown: bool = False  # nothing of it has ever been read, so it may be about any run in its folder

    def may_supersede(self, summary: Summary) -> bool:
        key, source, path = summary.key, summary.source, self.problem.path
        if path != source.path and self.mtime_ns < source.mtime_ns:
            return False
        if self.unknown:
            return os.path.dirname(path) == os.path.dirname(source.path)
        if key in self.runs or key.whole_scope in self.runs:
            return True
        return any(mention.names(key.id) for mention in self.mentioned)


def doubt(summary: Summary, damage: Iterable[Damage]) -> Problem | None:
    """The unreadable file, if any, that may hold a later version than this one."""
    found = next((one.problem for one in damage if one.may_supersede(summary)), None)
    return found or (Problem(summary.source.path, "one of its files is being rewritten") if summary.held else None)
