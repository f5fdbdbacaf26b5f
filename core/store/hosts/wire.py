"""Turns messages into lines of JSON and back, and refuses values that no runhud would send."""

import json
import zlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_origin

import msgspec

from ...domain.decisions import Decision
from ...domain.details import members
from ...domain.run import GONE, YOUR_TURN
from ...domain.summary import Summary
from ...numbers import LARGEST
from .messages import Call, Hello, News, Reply, Request

_LATEST = 250_000_000_000  # seconds, which is shortly before the year 10000
_TIMES = "at updated started ended since expires resets finished waiting_since runs_out start end"
_LIMITS = dict.fromkeys(_TIMES.split(), _LATEST) | {"mtime_ns": _LATEST * 10**9}  # by the name of a field
_ONLY_SHOWN = ("details", "document", "facts", "setting")  # so any JSON will do

REQUESTS: tuple[type[Request[Any]], ...] = tuple(Request.__subclasses__())


class WireError(Exception):
    """A line is no valid message. The message says where."""


def answer_type(kind: type[Request[Any]]) -> Any:
    (base,) = kind.__orig_bases__  # pyright: ignore[reportAttributeAccessIssue]
    return get_args(base)[0]


def _as_plain(value: Any) -> object:
    """For what msgspec does not know: a kind of text, `Run.spending_notes`, and the mappings and models in details."""
    if isinstance(value, str):
        return value[:]
    return list(value()) if callable(value) else dict(members(value))  # pyright: ignore[reportArgumentType]


def encode(message: object) -> bytes:
    try:
        return msgspec.json.encode(message, enc_hook=_as_plain)
    except UnicodeEncodeError:  # half a character, as in a file name that is not UTF-8
        plain = msgspec.to_builtins(message, enc_hook=_as_plain, str_keys=True)
        return json.dumps(plain, ensure_ascii=False).encode(errors="replace")


def _hashable(value: object) -> object:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _from_plain(kind: Any, value: object) -> object:
    if get_origin(kind) is Callable:
        notes = msgspec.convert(value, list[tuple[str, str]])
        return lambda: notes
    if kind is Hashable:
        hash(value := _hashable(value))
    return value


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, dec_hook=_from_plain)


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    if is_dataclass(kind):
        return tuple(field.name for field in fields(kind))
    return getattr(kind, "__struct_fields__", None) or getattr(kind, "_fields", ())


def _check(value: Any, name: str = "") -> None:
    """Checks what a type cannot say: that a time is a date, a number can be summed, and details have parts."""
    if isinstance(value, int | float):
        if abs(value) > _LIMITS.get(name, LARGEST):
            raise WireError(f"`{name}` is out of range")
    elif names := _field_names(type(value)):
        for field in names:
            member = getattr(value, field)
            if field == "details" and not isinstance(member, dict | list | None):
                raise WireError("`details` is neither an object nor a list")
            if member and not isinstance(member, str) and field not in _ONLY_SHOWN:
                _check(member, field)
    elif isinstance(value, list | tuple | dict):
        for member in value.values() if isinstance(value, dict) else value:
            _check(member)


def decode(line: bytes | msgspec.Raw, kind: Any) -> Any:
    """Returns a value of that type. Raises WireError."""
    try:
        value = _decoder(kind).decode(line)
        _check(value)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise WireError(str(error)[:300]) from error
    except RecursionError as error:
        raise WireError("it is nested too deeply") from error
    return value


def _names_in(info: Any, seen: set[type]) -> Iterator[object]:
    """The names of all the fields in one of msgspec's descriptions of a type, and the words that they may hold."""
    if isinstance(info, tuple):
        for member in info:
            yield from _names_in(member, seen)
    elif isinstance(info, msgspec.inspect.Field):
        yield info.name
        yield from _names_in(info.type, seen)
    elif isinstance(info, msgspec.inspect.LiteralType):
        yield from sorted(info.values, key=str)
    elif isinstance(info, msgspec.inspect.Type) and (kind := getattr(info, "cls", None)) not in seen:
        if kind:
            seen.add(kind)
        yield from _names_in(msgspec.structs.astuple(info), seen)


@cache
def protocol() -> int:
    """A digest of the form of every message, so that two releases work together for as long as none has changed."""
    kinds = [Hello, News, Call, Reply, Summary, Decision, *REQUESTS, *map(answer_type, REQUESTS)]
    names = list(_names_in(msgspec.inspect.multi_type_info(kinds), set()))
    return zlib.crc32(json.dumps([names, [kind.__name__ for kind in REQUESTS], GONE, YOUR_TURN]).encode())
