"""Turns whatever a format attached to a thing into labelled lines, so that no screen needs its field names."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...masking import MASK, mask
from ..text import duration
from ..times import local, parse_time

DEEPEST = 24
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d")


class Detail(NamedTuple):
    depth: int
    label: str
    text: str  # empty for the heading of what follows


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, str) and _TIMESTAMP.match(value) and (moment := parse_time(value)):
        return local(moment)
    return str(value)


def members(value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple):
        yield from ((f"#{number}", item) for number, item in enumerate(value, 1))
    else:
        for field, member in value:  # a model
            if field.endswith("_ms") and isinstance(member, int | float) and member < 1e15:
                field, member = field.removesuffix("_ms"), duration(max(member, 0) / 1000)
            yield field.strip("_").replace("_", " "), member


def labelled(value: object, depth: int = 0) -> Iterator[Detail]:
    """Absent and empty values are left out."""
    if value is None:
        return
    for label, member in members(value):
        if _is_plain(member):
            if member != "":
                yield Detail(depth, label, _text(member))
        elif isinstance(member, list | tuple) and all(map(_is_plain, member)):
            if member:
                yield Detail(depth, label, "\n".join(map(_text, member)))
        elif depth >= DEEPEST:
            yield Detail(depth, label, "nested too deeply to show here: see the JSON")
        elif inner := list(labelled(member, depth + 1)):
            yield Detail(depth, label, "")
            yield from inner


def _masked_text(label: str, text: str) -> str:
    """A label such as "password" says that its whole text is a secret."""
    first_word = "".join(text.split(maxsplit=1)[:1])
    return MASK if mask(f"{label}={first_word}") == f"{label}={MASK}" and mask(first_word) != MASK else mask(text)


def masked(value: object) -> dict[str, Any]:
    """Returns a thing's details as plain JSON. Each value is a text with its secrets masked, or more details."""
    levels: list[dict[str, Any]] = [{}]
    for depth, label, text in labelled(value):
        del levels[depth + 1 :]
        if text:
            levels[depth][mask(label)] = _masked_text(label, text)
        else:
            levels.append(levels[depth].setdefault(mask(label), {}))
    return levels[0]
