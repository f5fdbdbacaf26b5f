"""Bytes to JSON values, or to the reasons why not."""

import codecs
import json
import os
import re
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple

SIZE_LIMIT = 64 << 20
BAD_VALUE_LIMIT = 1_000

_CUT = "the JSON is cut short"
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s\ufeff]*")  # appended files bring their own BOMs
# A line that starts a value of its own. The inner lines of a pretty-printed document are indented, or close it.
_VALUE_LINE = re.compile(r'[\r\n](?=[^\s\]},"])')
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class UnreadableError(Exception):
    """A whole file cannot be read. The message says why."""


class Value(NamedTuple):
    offset: int
    data: Any


class Flaw(NamedTuple):
    """A stretch of a file that is not JSON."""

    message: str
    unfinished: bool = False  # it runs to the end of the file, as a write in progress does
    text: str = ""  # what could not be read


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    """Half a surrogate pair costs one character. Other bad bytes become NUL, which spoils only the value around it."""
    assert isinstance(error, UnicodeDecodeError)
    try:
        return "\ufffd", codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeDecodeError:
        return "\0", error.end


codecs.register_error("runhud", _mark_bad_bytes)


def decode(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), "runhud")


def read_text(path: str) -> tuple[str, os.stat_result]:
    try:
        # Without O_NONBLOCK, a file swapped for a pipe since the scan would hang the reader.
        with open(
            path, "rb", 0, opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0))
        ) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a regular file")
            if status.st_size > SIZE_LIMIT:
                raise UnreadableError(f"too large: {status.st_size:,} bytes, and the limit is {SIZE_LIMIT >> 20} MiB")
            return decode(file.read(status.st_size)), status
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from error


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _parse(text: str, position: int) -> tuple[Any, int]:
    data, end = _DECODER.raw_decode(text, position)
    if _ESCAPED_SURROGATE.search(text, position, end):
        data = json.loads(_SURROGATE.sub("\ufffd", json.dumps(data, ensure_ascii=False)))
    return data, _skip_space(text, end)


def _explain(error: Exception, stretch: str, line: int) -> str:
    if isinstance(error, RecursionError):
        return f"line {line}: nested too deeply"
    if not isinstance(error, json.JSONDecodeError):
        return f"line {line}: a number has too many digits"
    where = f"line {line + error.lineno - 1}, column {error.colno}"
    if stretch[error.pos : error.pos + 1] == "\0":
        return f"{where}: not UTF-8 or UTF-16 text; save the file as UTF-8"
    if error.pos >= len(stretch.rstrip()) or error.msg.startswith("Unterminated"):
        return f"{where}: {_CUT}"
    return f"{where}: not valid JSON: {error.msg.removesuffix(' at').lower()}"


def _salvage(text: str, start: int) -> Iterator[Value | Flaw]:
    """Parses each stretch between two value lines on its own, so that a bad one cannot swallow the next."""
    line, flaws = text.count("\n", 0, start) + 1, 0
    while start < len(text):
        boundary = _VALUE_LINE.search(text, start)
        stretch = text[start : boundary.end() if boundary else len(text)]
        position = _skip_space(stretch, 0)
        try:
            while position < len(stretch):
                data, end = _parse(stretch, position)
                yield Value(start + position, data)
                position = end
        except (ValueError, RecursionError) as error:
            message = _explain(error, stretch, line)
            unfinished = not boundary and (message.endswith(_CUT) or not stretch.endswith(("\n", "\r")))
            yield Flaw(message, unfinished, stretch[position:])
            if (flaws := flaws + 1) >= BAD_VALUE_LIMIT:
                yield Flaw(f"gave up after {BAD_VALUE_LIMIT:,} bad lines", unfinished=True)
                return
        line += stretch.count("\n")
        start += len(stretch)


def values(text: str, start: int = 0) -> Iterator[Value | Flaw]:
    """The top-level values from `start` on: one document, one to a line, or several appended."""
    position = _skip_space(text, start)
    if position >= len(text):
        yield Flaw("the file is empty", unfinished=True)
    while position < len(text):
        try:
            data, end = _parse(text, position)
        except (ValueError, RecursionError):
            yield from _salvage(text, position)
            return
        yield Value(position, data)
        position = end
