"""A run's checks, failures first."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from ..core.domain.run import Check, Note, tally
from ..core.text import duration
from .columns import Headed
from .lines import LONGEST_NOTE, Canvas, Line, Row, cell, fixed, paragraph, separated, width_of
from .marks import of_verdict

_ORDER = {False: 0, None: 1, True: 2}
_EXPLAINED = 100  # only this many checks may take more than one line
_WIDEST_SEVERITY = 12


def note_rows(notes: Sequence[Note], width: int, indent: int = 0) -> Iterator[Row]:
    for note in notes:
        glyph, word, tone = ("✗", "failure", "bad") if note.failure else ("!", "warning", "warn")
        lead = f"{' ' * indent}{glyph} {cell(note.severity or word, _WIDEST_SEVERITY).rstrip()}: "
        yield from paragraph([(lead, tone)], note.text, width, tone, limit=LONGEST_NOTE)


def _line(check: Check, widths: tuple[int, int, int], reason: str, _: float) -> Line:
    name, group, room = widths
    mark = of_verdict(check.passed)
    return [
        mark.lead,
        (cell(check.name, name) + "  ", ""),
        (cell(check.group, group) + "  " * bool(group), "dim"),
        (cell(reason, room), "bad" if check.passed is False else "dim"),
        ("" if check.duration is None else f"{duration(check.duration):>8}", "dim"),
    ]


def _widths(checks: Sequence[Check], width: int, grouped: bool) -> tuple[int, int, int]:
    """Of the name, the group and the reason."""
    sampled = checks[:_EXPLAINED]
    name = min(max([len("check"), *(width_of(check.name) for check in sampled)]), width // 2)
    group = min(max((width_of(check.group) for check in sampled), default=0), width - name - 14) if grouped else 0
    group = max(group, 0)
    room = width - name - group - 4 - 2 * bool(group) - 8 * any(check.duration is not None for check in sampled)
    return name, group, room


def listed(checks: Sequence[Check], width: int, grouped: bool = True, scope: Hashable = None) -> Iterator[Row]:
    """Lists checks in the order given. A failure's reason that does not fit in its row goes under it."""
    name, group, room = _widths(checks, width, grouped)
    for index, check in enumerate(checks):
        reason = check.reason or ""
        below = index < _EXPLAINED and check.passed is False and width_of(reason) > max(room, 0)
        yield Row(
            partial(_line, check, (name, group, room), "" if below else reason), (scope, check.identity, index), check
        )
        if below:
            yield from paragraph([("  ↳ ", "faint")], reason, width, "bad", limit=LONGEST_NOTE, subject=check)
        yield from note_rows(check.notes, width, indent=2)


def _failures_first(checks: Sequence[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: _ORDER[check.passed])


def check_rows(checks: Sequence[Check], canvas: Canvas) -> list[Row]:
    return list(listed(_failures_first(checks), canvas.width))


def check_table(checks: Sequence[Check], canvas: Canvas) -> Sequence[Row]:
    """The checks under a header, unless the terminal has no row to spare for one."""
    rows, sampled = check_rows(checks, canvas), _failures_first(checks)[:_EXPLAINED]
    if canvas.short or not rows:
        return rows
    name, group, room = _widths(sampled, canvas.width, grouped=True)
    titles = [
        f"  {cell('CHECK', name)}  ",
        cell("GROUP" * (group >= 5), group + 2 * bool(group)),
        cell("DETAIL" * (room >= 6 and any(check.reason for check in sampled)), room),
        "    TIME" * any(check.duration is not None for check in sampled),
    ]
    return Headed([fixed(("".join(titles), "dim"))], rows)


def check_totals(checks: Sequence[Check]) -> Line:
    passed, failed = tally(checks)
    return separated(
        [(f"{failed:,} failed", "bad") if failed else None, (f"{passed:,} passed", "good") if passed else None]
    )
