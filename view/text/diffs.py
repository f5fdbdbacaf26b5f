"""Draws a diff: its files with their counts, its line numbers, and the words that changed.

Each character of the diff's own lines stands behind the margin's bar, and a file's name behind its counts. So no text
can pose as a header, a count or a line number.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from ...core.domain.diffs import DiffFile, DiffLine, Kind, parse_diff
from ...core.text import plural, visible
from .lines import BLANK, Line, Row, Span, Tone, fixed, tail, width_of
from .wrapping import SourceLine, folded, marked

_TONES: dict[Kind, Tone] = {
    "added": "good",
    "removed": "bad",
    "kept": "",
    "hunk": "busy",
    "name": "dim",
    "other": "dim",
}
_WORD_TONES: dict[Kind, Tone] = {"added": "added", "removed": "removed"}
_WORDS = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED = 400  # characters; comparing words takes quadratic time
_NEARBY = 3  # lines on either side, among which a changed line's counterpart is looked for
_ALIKE = 0.5  # the share of words that two lines must have in common for the others to be marked
_LISTED = 30  # files, above the diff


class FileHeader(NamedTuple):
    """The subject of the row with which a file begins."""

    name: str
    number: int  # from 1
    total: int


def _shown(text: str) -> str:
    return visible(text[:1] + text[1:].expandtabs(4))


@lru_cache(512)
def _with_changed_words(text: str, kind: Kind, candidates: tuple[str, ...]) -> Line:
    words = _WORDS.findall(text, 1)
    others = [_WORDS.findall(_shown(candidate), 1) for candidate in candidates]
    other = max(others, key=lambda other: len({*words} & {*other}) / max(len({*words, *other}), 1))
    blocks = SequenceMatcher(str.isspace, words, other, autojunk=False).get_opcodes()
    kept = sum(not word.isspace() for tag, start, end, *_ in blocks if tag == "equal" for word in words[start:end])
    plain: Line = [(text, _TONES[kind])]
    if 2 * kept < _ALIKE * sum(not word.isspace() for word in (*words, *other)):
        return plain
    changed = ((start, end) for tag, start, end, *_ in blocks if tag != "equal")
    ranges = ((1 + len("".join(words[:start])), 1 + len("".join(words[:end]))) for start, end in changed)
    return marked(plain, ranges, _WORD_TONES[kind])


def _coloured(kind: Kind, opposite: Sequence[DiffLine], index: int, text: str) -> Line:
    """`opposite` has the lines that this one's block replaces, or is replaced by."""
    nearby = sorted(
        range(max(index - _NEARBY, 0), min(index + _NEARBY + 1, len(opposite))), key=lambda n: abs(n - index)
    )
    candidates = tuple(opposite[n].text for n in nearby if len(opposite[n].text) <= _LONGEST_COMPARED)
    if candidates and len(text) <= _LONGEST_COMPARED:
        return _with_changed_words(text, kind, candidates)
    return [(text, _TONES[kind])]


def _line_rows(file: DiffFile, first_number: int, digits: int, width: int, is_named: bool) -> Iterator[Row]:
    """The lines that only repeat the file's name are left out, if its heading has all of that name."""
    blocks = [list(block) for _, block in groupby(file.lines, lambda line: line.kind)]
    blank: Line = [(" " * (2 * (digits + 1) if digits else 0) + "│", "faint")]
    number = first_number
    for before, block, after in zip([[], *blocks], blocks, [*blocks[1:], []], strict=False):
        kind = block[0].kind
        opposite = {"added": before, "removed": after}.get(kind, [])
        opposite = opposite if opposite and opposite[0].kind in _WORD_TONES else []
        for index, (_, text, old, new) in enumerate(block):
            numbers = f"{old or '':>{digits}} {new or '':>{digits}} "
            margin: Line = [(numbers, "dim"), ("│", "faint")] if old or new else blank
            line = SourceLine(number, _shown(text), partial(_coloured, kind, opposite, index), margin, blank)
            if not (is_named and kind == "name"):
                yield from folded(line, width)
            number += 1


def change_counts(added: int, removed: int, digits: int = 0) -> list[Span]:
    return [(f"+{added:,}".rjust(digits), "good"), (" ", ""), (f"−{removed:,}".rjust(digits), "bad")]


def _named(lead: Line, name: str, width: int, tone: Tone) -> list[Span]:
    return [*lead, ("  ", ""), (tail(name, width - 2 - sum(width_of(text) for text, _ in lead)), tone)]


def diff_rows(lines: Sequence[str], width: int) -> Iterator[Row]:
    files = parse_diff(lines)
    names = [visible(file.name or "(no file is named)") for file in files]
    counts = [(file.count("added"), file.count("removed")) for file in files]
    if len(files) > 1:
        added, removed = map(sum, zip(*counts, strict=True))
        column = len(f"+{max(added, removed):,}")
        yield fixed(*change_counts(added, removed, column), (f"  in {plural(len(files), 'file')}", "bold"))
        for name, count in zip(names[:_LISTED], counts, strict=False):
            yield fixed(*_named(change_counts(*count, column), name, width, ""))
        if len(files) > _LISTED:
            yield fixed((f"and {len(files) - _LISTED:,} more, below", "dim"))
    highest = max((max(line.old or 0, line.new or 0) for file in files for line in file.lines), default=0)
    first_number = 0
    for number, (file, name, count) in enumerate(zip(files, names, counts, strict=True), 1):
        if len(files) > 1:
            yield BLANK
        header = _named([("━━ ", "busy"), *change_counts(*count)], name, width, "bold")
        is_named = sum(width_of(text) for text, _ in header) <= width and header[-1][0] == name
        yield fixed(*header, subject=FileHeader(name, number, len(files)))
        yield from _line_rows(file, first_number, len(str(highest or "")), width, is_named)
        first_number += len(file.lines)
