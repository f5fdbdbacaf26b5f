"""Splits logs into lines, backwards or forwards from a byte offset, in memory that does not grow with the file."""

import codecs
import errno
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from .sieve import Sieve

WINDOW = 128 << 10  # bytes that are read at a time
_CHECKED = 4_096  # bytes by which a place in a file is known again
_HEAD = 4_096  # bytes by which a file is judged to be text


def unit_of(encoding: str) -> int:
    """The fewest bytes that a character takes."""
    if "32" in encoding:
        return 4
    return 2 if "16" in encoding else 1


def _first_byte_after_nuls(file: BinaryIO, size: int) -> int:
    """Returns the offset of the first byte that is not NUL, or the size if there is none.

    A log that is truncated under its writer starts with as many NULs as it had bytes.
    """
    offset = file.seek(0)
    while offset < size and (block := file.read(min(WINDOW, size - offset))):
        if block.count(0) < len(block):
            return offset + len(block) - len(block.lstrip(b"\0"))
        offset += len(block)
        with suppress(AttributeError, ValueError):  # only a real file has holes, and only some systems say where
            try:
                offset = file.seek(offset, os.SEEK_DATA)
            except OSError as error:
                offset = size if error.errno == errno.ENXIO else offset
    return size


def start_of_text(file: BinaryIO, size: int) -> tuple[str, int]:
    """Returns a file's encoding, under a name that can decode any part of it, and the offset where its text starts."""

    def detect(offset: int) -> tuple[str, bytes]:
        file.seek(offset)
        head = file.read(min(4, size - offset))
        return json.detect_encoding(head), head

    offset = 0
    encoding, head = detect(offset)
    if head.startswith(b"\0"):
        first = _first_byte_after_nuls(file, size)
        unit = unit_of(detect(first)[0])
        offset = 0 if first < 4 and unit > 1 else first - first % unit
        encoding, head = detect(offset)
    if encoding in ("utf-16", "utf-32"):  # only the first window has the BOM
        encoding += "-le" if head.startswith(b"\xff") else "-be"
    return encoding.removesuffix("-sig"), offset


def line_ends(block: bytes, newline: bytes = b"\n", start: int = 0) -> Iterator[int]:
    """Yields the index behind each line end in a block, from `start` on."""
    found = block.find(newline, start)
    while found >= 0:
        yield found + len(newline)
        found = block.find(newline, found + 1)


class Line(NamedTuple):
    start: int  # in bytes
    end: int  # behind its line end
    text: str  # without its line end
    cut: bool  # `text` is only its start


class Lines:
    """The lines of an open text file. Bytes that are not text read as U+FFFD."""

    def __init__(self, file: BinaryIO, size: int, longest: int) -> None:
        """Of a longer line, only the first `longest` bytes are read."""
        self._file, self.size, self._longest = file, size, longest
        self._encoding, self.start = start_of_text(file, size)
        if self._read(0, 2) not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # a guess would make text of any bytes
            self._encoding = "utf-8"
        self._newline = "\n".encode(self._encoding)

    def _read(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(max(min(length, self.size - offset), 0))

    def checksum_before(self, offset: int) -> int:
        """Of the last few thousand bytes before an offset."""
        start = max(offset - _CHECKED, 0)
        return zlib.crc32(self._read(start, offset - start))

    def is_binary(self) -> bool:
        """Whether it is all NULs, or its start has too many NULs and bad bytes to be text."""
        head = self._read(self.start, _HEAD).decode(self._encoding, "replace")
        return self.start >= self.size > 0 or 20 * head.count("\0") + 4 * head.count("\ufffd") > len(head)

    def _line_ends(self, start: int, end: int) -> list[int]:
        """The offsets behind the line ends between two offsets."""
        ends = (start + index for index in line_ends(self._read(start, end - start), self._newline))
        return [offset for offset in ends if offset % len(self._newline) == 0]  # in UTF-16, not across two characters

    def _starts_before(self, offset: int) -> Iterator[int]:
        for end in range(offset, self.start, -WINDOW):
            yield from reversed(self._line_ends(max(end - WINDOW, self.start), end))
        yield self.start

    def _line(self, start: int, end: int) -> Line:
        text = self._read(start, min(end - start, self._longest)).decode(self._encoding, "replace")
        return Line(start, end, text.lstrip("\ufeff").rstrip("\r\n"), end - start > self._longest)

    def finished(self) -> int:
        """The offset behind the last line end."""
        return next(self._starts_before(self.size))

    def block(self, offset: int, step: int) -> tuple[str, int]:
        """Many whole lines after an offset, or with a negative step before it, and the offset at their far side."""
        near, far = sorted((offset, min(max(offset + step * WINDOW, self.start), self.size)))
        ends = self._line_ends(near, far)
        far = ends[-1 if step > 0 else 0] if ends else offset
        return self._read(min(offset, far), abs(far - offset)).decode(self._encoding, "replace"), far

    def before(self, offset: int) -> Iterator[Line]:
        """Yields the lines before an offset, the last first."""
        for start in self._starts_before(offset):
            if start < offset:
                yield self._line(start, offset)
            offset = start

    def between(self, offset: int, limit: int) -> Iterator[Line]:
        """Yields the lines from one offset to another, in order."""
        offset = max(offset, self.start)
        for start in range(offset, limit, WINDOW):
            for end in self._line_ends(start, min(start + WINDOW, limit)):
                yield self._line(offset, end)
                offset = end
        if offset < limit:
            yield self._line(offset, limit)

    def sifted(self, sieve: Sieve, is_json: bool) -> Iterator[Line]:
        """Yields the lines that may hold a phrase, in order. The others are not decoded."""
        if self._encoding == "utf-8":
            yield from (self._line(*line) for line in sieve.lines(self._file, self.start, self.size, is_json))
        else:
            yield from self.between(self.start, self.size)

    def containing(self, text: str) -> Iterator[Line]:
        """Yields the finished lines that hold a short text, the last first. The others are not decoded."""
        sought, end = text.encode(self._encoding), self.finished()
        while end > self.start:
            start = max(end - WINDOW, self.start)
            found = self._read(start, end - start).rfind(sought)
            if found >= 0:
                end = next(self._starts_before(start + found))
                yield next(self.between(end, self.size))
            elif start > self.start:
                end = start + len(sought)  # the text may lie across the edge of the block
            else:
                return
