"""Lists with columns: their cells, the header that stays above them, and headings between their rows."""

from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from ...core.domain.run import THIS_HOST
from .lines import LazyRows, Line, Row, Span, cell, fit, fixed, position_in, width_of

GAP = 2  # cells before each column but the first


class Column(NamedTuple):
    title: str
    width: int
    right: bool = False  # aligned to the right, as numbers are


AGE = Column("age", 4, right=True)


def room_left(width: int, others: Iterable[Column]) -> int:
    """The width of the one column that takes what the others leave."""
    return max(width - sum(GAP + column.width for column in others), 0)


def in_columns(columns: Sequence[Column], cells: Iterable[Line]) -> list[Span]:
    """Pads or cuts each cell to the width of its column."""
    line: list[Span] = []
    for column, spans in zip(columns, cells, strict=True):
        gap = " " * GAP if line else ""
        if len(spans) == 1 and not column.right:  # the usual cell, at half the cost
            line.append((gap + cell(spans[0][0], column.width), spans[0][1]))
            continue
        shown = fit(spans, column.width)
        padding = " " * (column.width - sum(width_of(text) for text, _ in shown))
        line += [(gap + padding, ""), *shown] if column.right else [(gap, ""), *shown, (padding, "")]
    return line


def header_row(columns: Sequence[Column]) -> Row:
    return fixed(*in_columns(columns, ([(column.title.upper(), "dim")] for column in columns)))


class Headed(LazyRows[int]):
    """Rows under headers, which stay in view as the rows scroll. It makes no row until that is asked for.

    Each of `headings` goes before the row whose index it names. They must be in order.
    """

    def __init__(self, headers: Sequence[Row], rows: Sequence[Row], headings: Sequence[tuple[int, Row]] = ()) -> None:
        self.pinned = len(headers)
        added = [*((0, header) for header in headers), *headings]
        self._rows, self._before = rows, [index for index, _ in added]
        by_position = {index + earlier: row for earlier, (index, row) in enumerate(added)}
        positions = list(by_position)
        self._headings = {row.key: position for position, row in by_position.items() if row.key is not None}

        def row_at(index: int) -> Row:  # a method would make a cycle, and keep every old list of runs in memory
            return by_position.get(index) or rows[index - bisect_left(positions, index)]

        super().__init__(range(len(rows) + len(added)), row_at, lambda _: None)

    def position(self, key: Hashable) -> int | None:
        if key in self._headings:
            return self._headings[key]
        index = position_in(self._rows, key)
        return None if index is None else index + sum(before <= index for before in self._before)


def host_column(hosts: Collection[str], width: int) -> Column:
    """For a table of this width, whose rows may be of these hosts or of this machine."""
    return Column("host", min(max(map(len, [THIS_HOST, *hosts])), max(width // 8, len(THIS_HOST))))
