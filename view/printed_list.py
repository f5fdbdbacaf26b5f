"""What `runhud list` prints on a terminal: the dashboard's table, with a name to type for each run."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from os.path import commonprefix

from ..core.domain.attention import Board
from ..core.domain.summary import Summary
from .columns import GAP
from .lines import Canvas, Line, fit, width_of
from .run_list import GROUPS, RunTable, group_heading

_WHOLE, _START = 16, 12  # characters: an id is kept whole up to the first, and any other keeps at least the second


def id_starts(ids: Iterable[str]) -> dict[str, str]:
    """For each id, a start of it that no other has, which commands take in its place."""
    lengths = dict.fromkeys(sorted(ids), _START)
    for pair in pairwise(list(lengths)):
        differ_by = len(commonprefix(pair)) + 1  # noqa: RUF071 (they are no paths)
        for id in pair:
            lengths[id] = max(lengths[id], differ_by)
    return {id: id if len(id) <= _WHOLE else id[:length] for id, length in lengths.items()}


def printed_list(runs: Sequence[Summary], board: Board, canvas: Canvas) -> Iterator[Line]:
    """`runs` are some of the board's, in its order. A name too long for its column takes the end of its row."""
    names = id_starts(summary.key.id for summary in board.ranked)
    column = min(max(map(width_of, ["ID", *(names[summary.key.id] for summary in runs)])), _WHOLE)
    needs_you, running, others = GROUPS
    groups = {summary.key: running for summary in board.active} | {s.key: needs_you for s, _ in board.urgent}
    narrower = canvas._replace(width=canvas.width - column - GAP + 1)  # the table keeps a cell for a scrollbar
    table = RunTable(runs, narrower, lambda summary: groups.get(summary.key) == needs_you)
    yield [*table.header.draw(canvas.now), (" " * GAP + "ID", "dim")]
    for group, grouped in groupby(runs, lambda summary: groups.get(summary.key, others)):
        members = list(grouped)
        yield group_heading(group, len(members), canvas.width + 1).draw(canvas.now)
        for summary in members:
            name = " " * GAP + names[summary.key.id]
            room = max(canvas.width - width_of(name), canvas.width // 2)
            yield [*fit(table.line(summary, canvas.now), room), (name, "dim")]
