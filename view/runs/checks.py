"""A run's checks, failures first."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from ...core.domain.checks import Check, Note, tally
from ...core.text import duration
from ..text.columns import Headed
from ..text.lines import LONGEST_NOTE, Canvas, LazyRows, Line, Row, cell, fixed, paragraph, separated, width_of
from ..text.marks import of_verdict

_ORDER = {False: 0, None: 1, True: 2}
_EXPLAINED = 100  # only this many checks may take more than one line
_WIDEST_SEVERITY = 12
_LEAST_REASON = 12  # cells
_TIME_TITLE = "    TIME"


def note_rows(notes: Sequence[Note], width: int, indent: int = 0) -> Iterator[Row]:
    for note in notes:
        glyph, word, tone = ("✗", "failure", "bad") if note.failure else ("!", "warning", "warn")
        lead = f"{' ' * indent}{glyph} {cell(note.severity or word, _WIDEST_SEVERITY).rstrip()}: "
        yield from paragraph([(lead, tone)], note.text, width, tone, limit=LONGEST_NOTE)


def _line(check: Check, widths: tuple[int, int, int], reason: str, _: float) -> Line:
    name, group, room = widths
    mark = of_verdict(check.passed)
    grouping = check.group if room else " · ".join(filter(None, (check.group, reason)))
    return [
        mark.lead,
        (cell(check.name, name) + "  ", ""),
        (cell(grouping, group) + ("  " if group else ""), "dim"),
        (cell(reason, room), "bad" if check.passed is False else "dim"),
        ("" if check.duration is None else f" {duration(check.duration):>7}", "dim"),
    ]


def _has_times(checks: Sequence[Check]) -> bool:
    return any(check.duration is not None for check in checks)


def _with_gap(width: int) -> int:
    """The room that a column takes. An empty one takes none."""
    return width + 2 if width else 0


def _widths(checks: Sequence[Check], width: int, grouped: bool) -> tuple[int, int, int]:
    """Of the name, the group and the reason."""
    sampled = checks[:_EXPLAINED]
    name = min(max([len("check"), *(width_of(check.name) for check in sampled)]), width // 2)
    room = width - name - 4
    if _has_times(sampled):
        room -= len(_TIME_TITLE)
    group = max((width_of(check.group) for check in sampled), default=0) if grouped else 0
    if group and room - group - 2 < _LEAST_REASON:  # the reasons then have no column, and follow their groups
        return name, max(room - 2, 0), 0
    return name, group, room - _with_gap(group)


def _rows_under(checks: Sequence[Check], width: int, room: int) -> Iterator[tuple[int, Row]]:
    """The notes, and the reasons that need more than `room`. Each comes with the index of the check after it."""
    for index, check in enumerate(checks):
        if _is_explained_below(check, index, room):
            lead: Line = [("  ↳ ", "faint")]
            for row in paragraph(lead, check.reason or "", width, "bad", limit=LONGEST_NOTE, subject=check):
                yield index + 1, row
        if check.notes:
            for row in note_rows(check.notes, width, indent=2):
                yield index + 1, row


def _is_explained_below(check: Check, index: int, room: int) -> bool:
    return index < _EXPLAINED and check.passed is False and width_of(check.reason or "") > max(room, 0)


def listed(
    checks: Sequence[Check], width: int, grouped: bool = True, scope: Hashable = None, headers: Sequence[Row] = ()
) -> Sequence[Row]:
    """Lists checks in the order given. A failure's reason that does not fit in its row goes under it."""
    name, group, room = _widths(checks, width, grouped)

    def key_at(index: int) -> Hashable:
        return scope, checks[index].identity, index

    def row_at(index: int) -> Row:
        check = checks[index]
        reason = "" if _is_explained_below(check, index, room) else check.reason or ""
        return Row(partial(_line, check, (name, group, room), reason), key_at(index), check)

    def index_of(key: Hashable) -> int | None:
        match key:
            case (_, _, int(index)) if index < len(checks) and key == key_at(index):
                return index
        return None

    return Headed(headers, LazyRows(range(len(checks)), row_at, index_of), list(_rows_under(checks, width, room)))


def _failures_first(checks: Sequence[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: _ORDER[check.passed])


def check_rows(checks: Sequence[Check], canvas: Canvas) -> list[Row]:
    return list(listed(_failures_first(checks), canvas.width))


def check_table(checks: Sequence[Check], canvas: Canvas) -> Sequence[Row]:
    """The checks under a header, unless the terminal has no row to spare for one."""
    ordered = _failures_first(checks)
    return listed(ordered, canvas.width, headers=() if canvas.short else _header(ordered[:_EXPLAINED], canvas))


def _header(sampled: Sequence[Check], canvas: Canvas) -> list[Row]:
    name, group, room = _widths(sampled, canvas.width, grouped=True)
    next_title = "GROUP" if room else "DETAIL"
    titles = [
        f"  {cell('CHECK', name)}  ",
        cell(next_title if group >= len(next_title) else "", _with_gap(group)),
        cell("DETAIL" if any(check.reason for check in sampled) else "", room),
        _TIME_TITLE if _has_times(sampled) else "",
    ]
    if not sampled or not "".join(titles[1:]).strip():  # a lone column needs no title
        return []
    return [fixed(("".join(titles), "dim"))]


def check_totals(checks: Sequence[Check]) -> Line:
    passed, failed = tally(checks)
    return separated(
        [(f"{failed:,} failed", "bad") if failed else None, (f"{passed:,} passed", "good") if passed else None]
    )
