"""What `runhud list` prints: the dashboard's table, with a name to type for each run."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...core.domain.attention import Board
from ...core.domain.summary import Summary
from ...core.session.run_names import short_names
from ..text.columns import GAP
from ..text.lines import Canvas, Line, fit, width_of
from .run_list import GROUPS, PAST, RunTable, group_heading

_WIDEST_NAME = 16  # cells


def printed_list(runs: Sequence[Summary], board: Board, canvas: Canvas) -> Iterator[Line]:
    """`runs` are in the board's order, with past ones last. A name too long for its column takes its row's end."""
    names = short_names({summary.key for summary in (*board.ranked, *runs)})
    column = min(max(map(width_of, ["ID", *(names[summary.key] for summary in runs)])), _WIDEST_NAME)
    needs_you, running, others = GROUPS
    groups = {summary.key: running for summary in board.active} | {s.key: needs_you for s, _ in board.urgent}
    narrower = canvas._replace(width=canvas.width - column - GAP + 1)  # the table keeps a cell for a scrollbar
    table = RunTable(runs, narrower, lambda summary: groups.get(summary.key) == needs_you)
    yield [*table.header.draw(canvas.now), (" " * GAP + "ID", "dim")]
    for group, grouped in groupby(runs, lambda summary: groups.get(summary.key, PAST if summary.is_past else others)):
        members = list(grouped)
        yield group_heading(group, len(members), canvas.width + 1).draw(canvas.now)
        for summary in members:
            name = " " * GAP + names[summary.key]
            room = max(canvas.width - width_of(name), canvas.width // 4)
            yield [*fit(table.line(summary, canvas.now), room), (name, "dim")]


def piped_list(runs: Sequence[Summary], board: Board, canvas: Canvas) -> Iterator[Line]:
    """For a pipe: no headings, and one line for each run, which ends with its whole id."""
    urgent = {summary.key for summary, _ in board.urgent}
    table = RunTable(runs, canvas, lambda summary: summary.key in urgent)
    for summary in runs:
        yield [
            *table.line(summary, canvas.now),
            (" " * GAP + "/".join(filter(None, (summary.key.host, summary.key.id))), "dim"),
        ]
