"""Splits a file of any length into its top-level JSON values, and says why any part of it is not JSON.

A file may hold one document, one to a line, or several appended. An item is *settled* when no further bytes could
change how it reads, so a reader can keep the cursor behind the settled items and go on from there after an append.
"""

import codecs
import json
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any, BinaryIO, NamedTuple

from ... import formats
from ...system.files import SIZE_LIMIT
from ...system.json_parsing import parse
from ...system.lines import WINDOW, line_ends, start_of_text, unit_of

_LONGEST_QUICK_LINE = 4 << 20  # bytes; a longer line goes the long way
OUTLINED_FROM = 1 << 20  # characters
BAD_RUN_LIMIT = 100_000  # bad lines in a row, after which the file is taken for something other than JSON

_CUT = "the JSON is cut short"
_SPACE = re.compile(r"[\s\ufeff]*")  # appended files bring their own BOMs
# A line that starts a value of its own. The inner lines of a pretty-printed document are indented, or close it.
_VALUE_LINE = re.compile(r'[\r\n](?=[^\s\]},"])')
_OR_INDENTED_OBJECT = re.compile(r'[\r\n](?=[^\s\]},"]|[ \t]+\{")')
_OVERLAP = 8  # bytes; enough for a line end and the character after it

TakeLine = Callable[[memoryview, int], bool]  # is given a line and its number, and returns whether it could read it


class Cursor(NamedTuple):
    """A place between two items of a file."""

    encoding: str
    offset: int  # in bytes
    line: int = 1
    position: int = 0  # the number of items before it
    bad_in_a_row: int = 0
    skipping: bool = False  # it is inside a line that is too long


class Value(NamedTuple):
    data: Any
    start: int  # in bytes
    end: int
    line: int
    position: int


class Flaw(NamedTuple):
    """A stretch of a file that cannot be read."""

    message: str
    unfinished: bool = False  # nothing is known of what follows it, as when a write is in progress
    text: str = ""


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    """Half a surrogate pair costs one character. Other bad bytes become NULs, which spoil only the value around them.

    Either stand-in encodes to as many bytes as it replaces, so that a place in the text gives a place in the file.
    """
    assert isinstance(error, UnicodeDecodeError)
    try:
        return "\ufffd", codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeDecodeError:
        return "\0" * max((error.end - error.start) // unit_of(error.encoding), 1), error.end


codecs.register_error("runhud", _mark_bad_bytes)


def beginning(file: BinaryIO, size: int) -> Cursor:
    """The cursor before a file's first item."""
    return Cursor(*start_of_text(file, size))


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _describe(error: Exception, stretch: str, line: int) -> str:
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


class Splitter:
    """Reads a file from a cursor up to a size: first its `settled` items, and then the `rest`."""

    def __init__(self, file: BinaryIO, size: int, cursor: Cursor) -> None:
        self.cursor = cursor  # behind the last item that was yielded
        self._file, self._size = file, size
        self._rest = ""

    def settled(self) -> Iterator[Value | Flaw | None]:
        """Yields None now and then while it passes over a long line, so that its caller can attend to other files."""
        window = WINDOW
        while (before := self.cursor).offset < self._size and before.bad_in_a_row < BAD_RUN_LIMIT:
            if before.skipping:
                if not self._skip_some():
                    return
                yield None
                continue
            text, is_last = self._text(before.offset, window)
            # A character that the window cuts in two reads as NULs.
            used = yield from self._items(text.rstrip("\0"), final=False)
            if is_last:
                self._rest = text[used:]
                return
            if self.cursor.offset > before.offset:
                window = WINDOW
            elif window <= SIZE_LIMIT and (length := self._length_to_next_line(window)):
                window = min(max(length, 4 * window), SIZE_LIMIT) + _OVERLAP
            else:
                self.cursor = before._replace(position=before.position + 1, bad_in_a_row=1, skipping=True)
                window, limit = WINDOW, f"the limit is {SIZE_LIMIT >> 20} MiB for one document or line"
                yield Flaw(f"line {before.line}: too large: {limit}", text=text[:WINDOW])

    def settled_lines(self, take: TakeLine) -> Iterator[Value | Flaw | None]:
        """As `settled`, but quick: only what `take` refuses goes the long way, and comes as a Value or a Flaw."""
        while self.cursor.encoding == "utf-8":
            while not self.cursor.bad_in_a_row and self._offer_lines(take):
                yield None
            for item in self.settled():
                yield item
                if isinstance(item, Value):
                    break
            else:
                return
        yield from self.settled()

    def _block_with_a_line(self) -> bytes:
        """One window from the cursor on, or more if its first line is longer."""
        left = min(self._size - self.cursor.offset, _LONGEST_QUICK_LINE)
        self._file.seek(self.cursor.offset)
        block = self._file.read(min(WINDOW, left))
        while b"\n" not in block.lstrip() and (more := self._file.read(min(len(block), left - len(block)))):
            block += more
        return block

    def _offer_lines(self, take: TakeLine) -> int:
        """Offers the lines of one block, up to one that is refused or unfinished. Returns how many were taken."""
        cursor, block = self.cursor, self._block_with_a_line()
        view, start = memoryview(block), len(block) - len(block.lstrip())
        number = first = cursor.line + block.count(b"\n", 0, start)
        for end in line_ends(block, start=start):
            if not take(view[start : end - 1], number):
                break
            start, number = end, number + 1
        if taken := number - first:
            self.cursor = Cursor(cursor.encoding, cursor.offset + start, number, cursor.position + taken)
        return taken

    def rest(self) -> Iterator[Value | Flaw]:
        """What follows the settled items, read as if nothing more will be written."""
        if self.cursor.bad_in_a_row >= BAD_RUN_LIMIT:
            yield Flaw(f"gave up after {BAD_RUN_LIMIT:,} bad lines in a row", unfinished=True)
        elif self._rest:
            yield from self._items(self._rest, final=True)
        elif not self.cursor.position:
            yield Flaw("the file is empty", unfinished=True)

    def _text(self, offset: int, length: int) -> tuple[str, bool]:
        """Returns some text, and whether the file ends with it."""
        self._file.seek(offset)
        content = self._file.read(min(length, self._size - offset))
        return content.decode(self.cursor.encoding, "runhud"), len(content) < length or offset + length == self._size

    def _bytes_in(self, text: str) -> int:
        encoding = self.cursor.encoding
        return len(text) if encoding == "utf-8" and text.isascii() else len(text.encode(encoding))

    def _next_value_line(self, offset: int) -> tuple[str, bool]:
        """Looks in one window. Returns the text that may be passed over, and whether a value's line follows it."""
        text = self._text(offset, WINDOW)[0]
        found = ("\n" in text or "\r" in text) and _VALUE_LINE.search(text.rstrip("\0"))
        return (text[: found.end()], True) if found else (text[:-_OVERLAP], False)

    def _length_to_next_line(self, at_least: int) -> int | None:
        """Measures a long value without holding it. None if it is past the limit."""
        length = at_least
        while length <= SIZE_LIMIT:
            passed, found = self._next_value_line(self.cursor.offset + length)
            length += self._bytes_in(passed)
            if found or not passed:
                return length + 4 * _OVERLAP if length <= SIZE_LIMIT else None
        return None

    def _skip_some(self) -> bool:
        """Returns whether it got any further."""
        cursor = self.cursor
        passed, found = self._next_value_line(cursor.offset)
        offset, line = cursor.offset + self._bytes_in(passed), cursor.line + passed.count("\n")
        self.cursor = cursor._replace(offset=offset, line=line, skipping=not found)
        return bool(passed)

    def _items(self, text: str, final: bool) -> Generator[Value | Flaw, None, int]:
        """Yields items from the start of some text, moving the cursor. Returns how many characters they took."""
        encoding, offset, line, position, bad_in_a_row, _ = self.cursor
        # No token of JSON spans lines, so what is found before the last line end stays true whatever follows.
        decided_before = len(text) + 1 if final else max(text.rfind("\n"), text.rfind("\r")) + 1
        used = 0
        while bad_in_a_row < BAD_RUN_LIMIT:
            start = _skip_space(text, used)
            if start > used:
                offset, line = offset + self._bytes_in(text[used:start]), line + text.count("\n", used, start)
                used, self.cursor = start, Cursor(encoding, offset, line, position, bad_in_a_row)
            found = used < len(text) and _item_at(text, start, line, decided_before, final, alone=bad_in_a_row > 0)
            if not found:
                break
            item, used = found
            taken = text[start:used]
            end = offset + self._bytes_in(taken)
            bad_in_a_row = bad_in_a_row + 1 if isinstance(item, Flaw) else 0
            item = item if isinstance(item, Flaw) else Value(item, offset, end, line, position)
            offset, line, position = end, line + taken.count("\n"), position + 1
            self.cursor = Cursor(encoding, offset, line, position, bad_in_a_row)
            yield item
        return used


def _end_of_bad_value(text: str, start: int) -> re.Match[str] | None:
    """An indented object starts a value too, unless what comes before it would make it a part of the bad one."""
    found = _OR_INDENTED_OBJECT.search(text, start)
    before = text[start : found.start()].rstrip() if found else ""
    is_inside = before.startswith(("[", "{")) and before.endswith(("[", "{", ",", ":"))
    return _VALUE_LINE.search(text, start) if is_inside else found


def outline_of(text: str) -> dict[str, Any] | None:
    """See `DocumentFormat.outline`. None unless all of the text is one document, of a format that has that."""
    return next((outline for format in formats.of_documents() if (outline := format.outline(text))), None)


def parse_value(text: str, start: int = 0) -> tuple[Any, int]:
    """As `parse`, but a huge document may be only outlined."""
    if len(text) >= OUTLINED_FROM and not start and (outline := outline_of(text)):
        return outline, len(text.rstrip())
    return parse(text, start)


def _item_at(text: str, start: int, line: int, decided_before: int, final: bool, alone: bool) -> tuple[Any, int] | None:
    """Returns the data or the Flaw that starts here, and where it ends. None if that depends on text still to come.

    A bad value is read `alone`, up to the next line that starts a value, so that it cannot swallow that one.
    """
    if not alone:
        try:
            data, end = parse_value(text, start)
        except (ValueError, RecursionError) as error:
            if getattr(error, "pos", start) >= decided_before:
                return None
        else:
            return (data, end) if isinstance(data, dict | list) or end < decided_before else None
    boundary = _end_of_bad_value(text, start)
    stretch = text[start : boundary.end() if boundary else len(text)]
    try:
        data, end = parse_value(stretch)
    except (ValueError, RecursionError) as error:
        if not boundary and not final:
            return None
        message = _describe(error, stretch, line)
        unfinished = not boundary and (message.endswith(_CUT) or not stretch.endswith(("\n", "\r")))
        return Flaw(message, unfinished, stretch), start + len(stretch)
    return (data, start + end) if isinstance(data, dict | list) or start + end < decided_before else None


def values(file: BinaryIO, size: int) -> Iterator[Value | Flaw]:
    """All of a file, for a reader that will not come back to it."""
    splitter = Splitter(file, size, beginning(file, size))
    yield from filter(None, splitter.settled())
    yield from splitter.rest()
