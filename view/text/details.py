"""Draws what a producer says about a thing as a page: names as words, times as times, and sections with headings.

A request is never drawn this way, since it must be shown exactly.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ...core.domain.details import Detail, labelled
from ...core.text import duration, money
from ...core.times import local
from .facts import MOST_FACTS, laid_out, more_row
from .lines import BLANK, LONGEST_TEXT, Row

_CODE_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+|[A-Z][a-z0-9]+)+")  # snake_case or camelCase
_NUMBER = re.compile(r"[0-9]{1,15}(\.[0-9]+)?")
_MOMENT = re.compile(r"(at|time|timestamp|created|updated|started|ended|finished|expires)$")
_EPOCH_SECONDS = 1e9, 4e9  # the years 2001 to 2096
_NAMING = ("name", "title", "step", "plan", "id")  # the first of these that an item of a list has is its heading
_ONE_LINE = 64  # characters, in which a small group is put beside its label


class _Node(NamedTuple):
    label: str
    text: str
    members: list["_Node"]


def _words(label: str) -> str:
    if len(label) > 100 or not _CODE_NAME.fullmatch(label):
        return label
    return re.sub(r"_|(?=[A-Z])", " ", label).lower()


def _number_fact(label: str, text: str) -> tuple[str, str]:
    """The label's last word gives the unit."""
    number, (name, _, unit) = float(text), label.rpartition(" ")
    if _MOMENT.search(label):
        for seconds in (number, number / 1000):
            if _EPOCH_SECONDS[0] <= seconds < _EPOCH_SECONDS[1]:
                return label.removesuffix(" at"), local(seconds)
    if name and unit == "usd":
        return name, money(number)
    if name and unit in ("ms", "seconds") and number < _EPOCH_SECONDS[0]:
        return name, duration(number / 1000 if unit == "ms" else number)
    if unit in ("tokens", "bytes", "count") and text.isdigit():
        return label, f"{int(text):,}"
    return label, text


def _fact(label: str, text: str) -> tuple[str, str]:
    label = _words(label)
    if _NUMBER.fullmatch(text):
        return _number_fact(label, text)
    if label == "argv":
        return "command", text.replace("\n", " ")
    return label, text


def _tree(details: Sequence[Detail]) -> list[_Node]:
    levels: list[list[_Node]] = [[]]
    for depth, label, text in details:
        node = _Node(*_fact(label, text), [])
        levels[depth].append(node)
        levels[depth + 1 :] = [node.members]
    return levels[0]


def _tidied(node: _Node) -> _Node:
    """Names an item of a list, and puts a small group on one line."""
    label, members = node.label, [_tidied(member) for member in node.members]
    if label.startswith("#") and len(members) > 1:
        names = (one for word in _NAMING for one in members if one.label == word and 0 < len(one.text) < 30)
        if name := next(names, None):
            label, members = name.text, [one for one in members if one is not name]
    if len(members) == 1 and members[0].label == "#1":
        return members[0]._replace(label=label)
    if members and all(one.text for one in node.members):
        line = " · ".join(f"{one.label}: {one.text}" for one in members)
        if len(line) <= _ONE_LINE and "\n" not in line:
            return _Node(label, line, [])
    return _Node(label, node.text, members)


def _flat(nodes: Sequence[_Node], depth: int) -> Iterator[Detail]:
    for node in nodes:
        yield Detail(depth, node.label, node.text)
        yield from _flat(node.members, depth + 1)


def detail_rows(
    details: object,
    width: int,
    said: Collection[tuple[str, object]] = (),
    limit: int = LONGEST_TEXT,
    most: int = MOST_FACTS,
    subject: Any = None,
) -> Iterator[Row]:
    """Single facts come first, and then a section for each group. The labelled texts in `said` are not repeated."""
    found = list(islice(labelled(details), most + 1))
    nodes = [_tidied(node) for node in _tree(found[:most]) if (node.label, node.text) not in said]
    yield from laid_out(list(_flat([node for node in nodes if not node.members], 0)), width, limit, subject)
    for number, group in enumerate(node for node in nodes if node.members):
        if number or any(node.text for node in nodes):
            yield BLANK
        titled = group._replace(label=group.label[:1].upper() + group.label[1:])
        for row in laid_out(list(_flat([titled], 0)), width, limit, subject):
            yield row._replace(key=(number, row.key)) if row.key else row
    if len(found) > most:
        yield more_row()
