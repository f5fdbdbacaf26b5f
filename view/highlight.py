"""Diffs, shell commands and JSON, coloured a line at a time."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from .lines import Line, Row, Tone, fixed, text_lines, wrap

_LEXERS = {"diff": "diff", "command": "bash", "json": "json"}
_TONES: dict[str, Tone] = {
    "Token.Generic.Inserted": "good",
    "Token.Generic.Deleted": "bad",
    "Token.Generic": "busy",
    "Token.Name": "busy",
    "Token.Literal.String": "good",
    "Token.Literal": "warn",
    "Token.Keyword": "warn",
    "Token.Operator": "warn",
    "Token.Comment": "dim",
}
_LONGEST_LEXED = 2_000  # some lexers take quadratic time on a long line


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name)


@cache
def _tone(token: str) -> Tone:
    return _TONES.get(next((prefix for prefix in _TONES if token.startswith(prefix)), ""), "")


def _coloured(line: str, kind: str, _: float = 0) -> Line:
    if kind not in _LEXERS or len(line) > _LONGEST_LEXED:
        return [(line, "")]
    tokens = _lexer(_LEXERS[kind]).get_tokens_unprocessed(line + "\n")
    plain: Tone = "code" if kind == "command" else ""
    return [(text.removesuffix("\n"), _tone(str(token)) or plain) for _, token, text in tokens]


def highlighted(text: str, kind: str, width: int, limit: int) -> Iterator[Row]:
    for line in text_lines(text, limit):
        if len(line) <= width and line.isascii() and line.isprintable():
            yield Row(partial(_coloured, line, kind))
        else:
            # A folded line is marked, or its second half could pose as a line of the diff.
            first, *rest = wrap(_coloured(line, kind), width - 2)
            yield fixed(*first)
            yield from (fixed(("↪ ", "faint"), *piece) for piece in rest)
