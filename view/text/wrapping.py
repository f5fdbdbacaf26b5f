"""Folds a long line of a diff, a log or JSON into rows, and marks parts of it. Rows are coloured as they are drawn."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from .characters import drawable
from .lines import LazyRows, Line, Row, Span, Tone

_CONTINUED: Span = ("↪ ", "dim")  # or the second half of a line could pose as a line of its own
NEXT_LINE: Span = ("│ ", "faint")  # or a line within an event could pose as an event


class SourceLine(NamedTuple):
    """One line of a text, or one event with its line breaks, before it is folded."""

    number: int  # higher for a later line
    text: str  # with its control characters made visible
    colour: Callable[[str], Line]  # splits the text into spans
    margin: Line = ()  # what runhud puts before it, in characters that are one cell wide
    later_margin: Line = ()  # the same on its other rows, and as wide


class Piece(NamedTuple):
    """The part of a line that is on one row. It is that row's subject."""

    line: SourceLine
    start: int
    end: int

    @property
    def lead(self) -> Line:
        if not self.start:
            return self.line.margin
        return [*self.line.later_margin, NEXT_LINE if self.line.text[self.start - 1] == "\n" else _CONTINUED]

    def draw(self, _now: float) -> Line:
        end = self.end - 1 if self.line.text.endswith("\n", self.start, self.end) else self.end
        return [*self.lead, *_between(self.line.colour(self.line.text), self.start, end)]


def _between(line: Line, start: int, end: int) -> Iterator[Span]:
    for text, tone in line:
        if part := text[max(start, 0) : max(end, 0)]:
            yield part, tone
        start, end = start - len(text), end - len(text)


def _length(line: Line) -> int:
    return sum(len(text) for text, _ in line)


def _row_end(text: str, start: int, width: int) -> int:
    """Breaks behind a line break, or else behind a space if there is one in the second half of the row."""
    line_break = text.find("\n", start, start + width + 1)
    end = min(start + width, len(text)) if line_break < 0 else line_break
    while not (part := text[start:end]).isascii() and (excess := cell_len(drawable(part)) - width) > 0:
        end -= (excess + 1) // 2
    if end == line_break:
        return end + 1
    return end if end == len(text) else text.rfind(" ", (start + end) // 2, end) + 1 or end


def _pieces(line: SourceLine, width: int) -> Iterator[Piece]:
    room, start = max(width - _length(line.margin), 4), 0
    while True:
        piece = Piece(line, start, _row_end(line.text, start, room - 2 if start else room))
        yield piece
        if (start := piece.end) >= len(line.text):
            return


def folded(line: SourceLine, width: int) -> Iterator[Row]:
    return (Row(piece.draw, None, piece) for piece in _pieces(line, width))


class FoldedText(LazyRows[int]):
    """The rows of a long text, under some `notes`. Until it is asked for, each is only three numbers."""

    def __init__(self, notes: Sequence[Row], length: int, line_at: Callable[[int], SourceLine], width: int) -> None:
        line_at = lru_cache(1)(line_at)  # a long line has many rows
        numbers, starts, ends = array("I"), array("I"), array("I")
        for number in range(length):
            for piece in _pieces(line_at(number), width):
                numbers.append(number)
                starts.append(piece.start)
                ends.append(piece.end)

        def row_at(index: int) -> Row:
            if index < len(notes):
                return notes[index]
            index -= len(notes)
            piece = Piece(line_at(numbers[index]), starts[index], ends[index])
            return Row(piece.draw, None, piece)

        super().__init__(range(len(notes) + len(numbers)), row_at, lambda _: None)


def marked(line: Line, ranges: Iterable[tuple[int, int]], tone: Tone) -> Line:
    """Gives a tone to some ranges of characters, which must be in order."""
    whole, spans, done = "".join(text for text, _ in line), list[Span](), 0
    for start, end in ranges:
        spans += [*_between(line, done, start), (whole[start:end], tone)]
        done = end
    return [*spans, *_between(line, done, len(whole))]


def pattern_of(words: str) -> re.Pattern[str]:
    """A search is for the very characters that were typed, in any letter case."""
    return re.compile(re.escape(words), re.IGNORECASE)


def starts_a_match(row: Row, pattern: re.Pattern[str]) -> bool:
    if isinstance(piece := row.subject, Piece):
        match = pattern.search(piece.line.text, piece.start, piece.end + len(pattern.pattern))
        return match is not None and match.start() < piece.end
    return pattern.search("".join(text for text, _ in row.draw(0))) is not None


def with_matches(row: Row, line: Line, pattern: re.Pattern[str], tone: Tone) -> Line:
    """Marks the matches in a row's drawn line, and its share of any that a fold has cut."""
    if not isinstance(piece := row.subject, Piece):
        return marked(line, (match.span() for match in pattern.finditer("".join(text for text, _ in line))), tone)
    reach, shift = len(pattern.pattern), _length(piece.lead) - piece.start
    matches = pattern.finditer(piece.line.text, max(piece.start - reach, 0), piece.end + reach)
    ranges = ((max(match.start(), piece.start), min(match.end(), piece.end)) for match in matches)
    return marked(line, ((start + shift, end + shift) for start, end in ranges if start < end), tone)
