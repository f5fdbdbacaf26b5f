"""Parses JSON text into data that can be shown and stored."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

_SMALL = 128 << 10  # characters
_DECODER = json.JSONDecoder()
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str, position: int = 0) -> tuple[Any, int]:
    """Returns the value at a position, and where it ends. Raises ValueError or RecursionError.

    Half a surrogate pair, which could be neither printed nor stored, becomes U+FFFD.
    """
    if not position and len(text) < _SMALL and text.startswith("{"):  # as most files are: one small document
        with suppress(ValueError):  # it takes half the time, but refuses more, and does not say where a value ends
            return msgspec.json.decode(text), len(text.rstrip())
    data, end = _DECODER.raw_decode(text, position)
    if text.find("\\", position, end) >= 0 and _ESCAPED_SURROGATE.search(text, position, end):
        data = json.loads(_SURROGATE.sub("\ufffd", json.dumps(data, ensure_ascii=False)))
    return data, end


def decoded(content: bytes) -> Any:
    """Parses JSON that runhud has written itself. Raises ValueError."""
    try:
        return msgspec.json.decode(content)
    except ValueError:  # it has a NaN, or half a surrogate pair
        return json.loads(content)


def parsed(part: Any) -> Any:
    """Parses a part that `DocumentFormat.outline` has left as text. It suits `json.dumps` as its `default`."""
    if not isinstance(part, msgspec.Raw):
        return part
    from pydantic_core import from_json

    try:
        return from_json(bytes(part), cache_strings=True)  # the parts repeat their words
    except ValueError:  # it is nested more deeply than that parser allows
        return parse(str(part, "utf-8"))[0]


def encoded(value: Any) -> bytes:
    """As compact JSON. Parts that were left as text are copied as they are."""
    try:
        return json.dumps(value, separators=(",", ":")).encode()
    except TypeError:
        return msgspec.json.encode(value)
