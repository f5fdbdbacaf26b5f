"""Lines of styled text. They are never parsed as markup, so a document's text cannot be mistaken for any."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, Generic, Literal, NamedTuple, TypeVar, overload

from rich.cells import cell_len, chop_cells, set_cell_size

from ...core.domain.contents import Match
from ...core.domain.decisions import GateState
from ...core.domain.run import RunKey
from ...core.domain.summary import Summary
from ...core.domain.usual import Usual
from ...core.text import cut
from .characters import drawable

T = TypeVar("T")

# "faint" is too pale for text: it is for rules and the empty part of a gauge. "key" is a key to press.
Tone = Literal[
    "", "bold", "dim", "faint", "good", "bad", "warn", "busy", "code", "key",
    "cursor", "added", "removed", "match", "found",
]  # fmt: skip
Span = tuple[str, Tone]
Line = Sequence[Span]

LONGEST_TEXT = 100_000  # characters of one field in a detail view
LONGEST_NOTE = 600  # characters of one field in a pane

_WORDS = re.compile(r" +|[^ ]+")
_SPARKS = "▁▂▃▄▅▆▇█"


class Row(NamedTuple):
    """One row of a pane. `draw` takes the time and returns its line; it is called only while the row is in view."""

    draw: Callable[[float], Line]
    key: Hashable | None = None  # a row with a key can be selected, and stays selected when rows move
    subject: Any = None


class Canvas(NamedTuple):
    """What a view needs to know beside its data."""

    width: int
    now: float
    stale_after: float
    state_of: Callable[[Summary, str | None], GateState] = lambda *_: None
    short: bool = False  # the terminal has few rows
    printed: bool = False  # for the shell: a command stays on one line, and less is left out
    key_of: Callable[[str], str] = str  # from an action's id to its key, for hints. The shell has no keys
    dismissed: Collection[RunKey] = ()
    read_only: bool = False  # so no hint may name a key that changes something
    matches: Mapping[RunKey, Match] = {}  # under a `has:` filter
    usual_of: Callable[[Summary], Usual | None] = lambda _: None
    pace_of: Callable[[RunKey], float | None] = lambda _: None  # dollars a minute, lately
    hosts: Collection[str] = ()  # the other machines. With any, each row names its own


class LazyRows(Sequence[Row], Generic[T]):
    """A row for each of any number of items, made when it is asked for."""

    def __init__(self, items: Sequence[T], row: Callable[[T], Row], find: Callable[[Hashable], T | None]) -> None:
        self._items, self._row, self._find = items, row, find

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | Sequence[Row]:
        return list(map(self._row, self._items[index])) if isinstance(index, slice) else self._row(self._items[index])

    def position(self, key: Hashable) -> int | None:
        item = self._find(key)
        try:
            return None if item is None else self._items.index(item)
        except ValueError:
            return None


def position_in(rows: Sequence[Row], key: Hashable) -> int | None:
    if isinstance(rows, LazyRows):
        return rows.position(key)
    return next((index for index, row in enumerate(rows) if row.key == key), None)


def fixed(*spans: Span, key: Hashable | None = None, subject: Any = None) -> Row:
    """A row that looks the same at any time."""
    return Row(lambda _: spans, key, subject)


BLANK = fixed()


def _cells(shown: str) -> int:
    return len(shown) if shown.isascii() else cell_len(shown)


def width_of(text: str) -> int:
    return _cells(drawable(text[:500]))


def cell(text: str, width: int) -> str:
    """Pads or cuts the text to exactly this width. A cut ends in an ellipsis."""
    if width <= 0:
        return ""
    shown = drawable(text[: width * 8])
    spare = width - _cells(shown)
    return shown + " " * spare if spare >= 0 and len(text) <= width * 8 else set_cell_size(shown, width - 1) + "…"


def tail(path: str, width: int) -> str:
    """Shortens a path from its start, since its end says more."""
    return path if len(path) <= width else "…" + path[len(path) - max(width - 1, 1) :]


def fit(line: Line, width: int) -> list[Span]:
    """Makes control characters visible, and cuts the line to this width."""
    spans: list[Span] = []
    for index, (text, tone) in enumerate(line):
        shown = drawable(text[: width * 8 + 8])
        size = _cells(shown)
        if size > width or (size == width and any(rest.strip() for rest, _ in line[index + 1 :])):
            return [*spans, (cell(shown + " ", width), tone)]
        spans.append((shown, tone))
        width -= size
    return spans


def wrap(line: Line, width: int) -> list[list[Span]]:
    """Breaks between words, and inside one only if it is wider than the line."""
    width = max(width, 2)
    lines: list[list[Span]] = [[]]
    room = width
    for text, tone in line:
        for word in _WORDS.findall(drawable(text)):
            size = cell_len(word)
            if size > room and word == " ":
                room = 0
                continue
            pieces = [word]
            if size > width:
                first = chop_cells(word[: room * 2], room)[0] if room > 1 else ""
                pieces = [first, *chop_cells(word[len(first) :], width)]
            for piece in pieces:
                if cell_len(piece) > room:
                    lines.append([])
                    room = width
                lines[-1].append((piece, tone))
                room -= cell_len(piece)
    return [_joined(words) for words in lines]


def _joined(words: Line) -> list[Span]:
    """Each span costs a colour code in the terminal, so neighbours of one tone become one."""
    groups = (list(same) for _, same in groupby(words, lambda span: span[1]))
    return [("".join(text for text, _ in same), same[0][1]) for same in groups]


def text_lines(text: str, limit: int = LONGEST_TEXT) -> list[str]:
    return cut(text, limit).replace("\r\n", "\n").expandtabs(4).split("\n")


def paragraph(
    lead: Line,
    text: str,
    width: int,
    tone: Tone = "",
    *,
    limit: int = LONGEST_TEXT,
    key: Hashable | None = None,
    subject: Any = None,
) -> Iterator[Row]:
    """Wraps text after a lead, such as a bullet, and indents its other rows to match. The first row gets the key."""
    indent = sum(width_of(span) for span, _ in lead)
    for source in text_lines(text, limit):
        for line in wrap([(source, tone)], width - indent):
            yield fixed(*lead, *line, key=key, subject=subject)
            lead, key = [(" " * indent, "")], None


def heading(text: str) -> Row:
    return fixed((text, "bold"))


def separated(spans: Iterable[Span | None], by: str = " · ") -> list[Span]:
    """Puts a separator between the spans, and leaves out those that are None or empty."""
    separator: Span = (by, "dim")
    return [span for item in spans if item and item[0] for span in (separator, item)][1:]


def gauge(fraction: float, width: int, tone: Tone) -> list[Span]:
    filled = int(min(max(fraction, 0), 1) * width)
    if fraction > 0:  # a little is never drawn as nothing
        filled = min(max(filled, 1), width)
    return [("━" * filled, tone), ("─" * (width - filled), "faint")]


def sparkline(values: Sequence[float | None], low: float, high: float) -> str:
    def spark(value: float | None) -> str:
        share = 0.5 if value is None or high <= low else (value / 2 - low / 2) / (high / 2 - low / 2)
        return "·" if value is None else _SPARKS[round(share * (len(_SPARKS) - 1))]

    return "".join(map(spark, values))
