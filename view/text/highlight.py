"""Draws a preview by its kind: a diff, a shell command, JSON, a tool's input or Markdown."""

import json
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

from ...core.text import visible
from .diffs import diff_rows
from .inputs import input_rows
from .lines import Line, Row, Tone, fixed
from .prose import prose_lines
from .wrapping import FoldedText, SourceLine, folded, marked

_LEXERS = {"command": "bash", "json": "json"}
_TONES: dict[str, Tone] = {
    "Token.Name": "busy",
    "Token.Literal.String": "good",
    "Token.Literal": "warn",
    "Token.Keyword": "warn",
    "Token.Operator": "warn",
    "Token.Comment": "dim",
}
_LONGEST_LEXED = 2_000  # some lexers take quadratic time on a long line
_MOST_LINES = 500_000  # a document could hold thirty million empty ones, and each costs a row


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name)


@cache
def _tone(token: str) -> Tone:
    return _TONES.get(next((prefix for prefix in _TONES if token.startswith(prefix)), ""), "")


def _coloured(kind: str, line: str) -> Line:
    if kind not in _LEXERS or len(line) > _LONGEST_LEXED:
        return [(line, "")]
    tokens = _lexer(_LEXERS[kind]).get_tokens_unprocessed(line + "\n")
    plain: Tone = "code" if kind == "command" else ""
    return [(text.removesuffix("\n"), _tone(str(token)) or plain) for _, token, text in tokens]


def _with_risky_parts(kind: str, risky: re.Pattern[str] | None, line: str) -> Line:
    spans = _coloured(kind, line)
    return marked(spans, (found.span() for found in risky.finditer(line)), "removed") if risky else spans


def _pattern_of(parts: Sequence[str]) -> re.Pattern[str] | None:
    """Finds any line of these parts, the longest first."""
    lines = {visible(line.strip()) for part in parts for line in re.split("[\n\t]", part) if line.strip()}
    return re.compile("|".join(map(re.escape, sorted(lines, key=len, reverse=True)))) if lines else None


def _object_in(text: str) -> dict[str, object] | None:
    with suppress(ValueError, RecursionError):
        return value if isinstance(value := json.loads(text), dict) else None
    return None


class _Lines:
    """The lines of a text that are shown, and `notes` that say if there are more.

    Each is cut out when it is asked for. Python seldom gives back the memory that many short strings took.
    """

    def __init__(self, text: str) -> None:
        self._text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
        self._starts = array("Q", [0])
        self._starts.extend(found.end() for found in islice(re.finditer("\n", self._text), _MOST_LINES))
        self.notes: list[Row] = []
        if left_out := self._text.count("\n", self._starts[-1]):
            self.notes.append(fixed((f"! Its last {left_out:,} lines are not shown or counted.", "warn")))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        return self._text[self._starts[number] : self._starts[number + 1] - 1]


def _source_line(lines: _Lines, colour: Callable[[str], Line], number: int) -> SourceLine:
    return SourceLine(number, visible(lines[number].expandtabs(4)), colour)


def _rows(text: str, kind: str, width: int, risky: Sequence[str]) -> Iterator[Row]:
    colour = partial(_with_risky_parts, kind, _pattern_of(risky))
    if kind == "input" and (given := _object_in(text)) is not None:
        yield from input_rows(given, width, colour)
        return
    lines = _Lines(text)
    yield from lines.notes
    if kind == "diff":
        yield from diff_rows([lines[number] for number in range(len(lines))], width)
    elif kind == "markdown":
        yield from (fixed(*line) for line in prose_lines(text, width))
    else:
        for number in range(len(lines)):
            yield from folded(_source_line(lines, colour, number), width)


def json_rows(text: str, width: int) -> FoldedText:
    """For a run's whole document, which grows for as long as a conversation lasts."""
    lines = _Lines(text)
    return FoldedText(lines.notes, len(lines), partial(_source_line, lines, partial(_coloured, "json")), width)


@lru_cache(2)  # a dialog asks again each time that it is laid out or checked
def highlighted(
    text: str, kind: str, width: int, most: int | None = None, risky: tuple[str, ...] = ()
) -> Sequence[Row]:
    """With `most`, only so many rows are made, though a diff's counts are of the whole. `risky` parts stand out."""
    return list(islice(_rows(text, kind, width, risky), most))
