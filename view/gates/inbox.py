"""Draws the lists of the Approvals tab: the gates that wait, and the decisions that were made."""

from collections.abc import Callable, Sequence
from functools import partial

from ...core.domain.attention import GateKey, Pending
from ...core.domain.decisions import Decision, is_answered
from ...core.domain.run import THIS_HOST
from ...core.domain.summary import Summary
from ...core.text import age
from ...core.times import clock_time
from ..text.columns import AGE, GAP, Column, Headed, header_row, host_column, in_columns, room_left
from ..text.lines import Canvas, Line, Row, Span, cell, fixed, separated, width_of
from .requests import expiry_span, gate_mark, outcome_span
from .risks import what_spans

_WIDEST_WHAT = 60  # columns in a list of decisions, so that who and why have room
_USUAL_OUTCOME = 18  # cells
_SAMPLED = 100  # gates, whose texts decide how wide the inbox's columns are
_WAITED = Column("waited", 6, right=True)


def _notes(pending: Pending, canvas: Canvas, now: float) -> list[Span | None]:
    summary, gate = pending
    return [outcome_span(canvas.state_of(summary, gate.id), now), expiry_span(gate, now)]


def printed_gate_rows(pending: Pending, canvas: Canvas) -> list[Row]:
    """Two rows, for the shell."""
    summary, gate = pending
    now, waited = summary.own_time(canvas.now), Column("", 4, right=True)
    asked: Line = [gate_mark(summary, gate, canvas, now), *what_spans(gate, "bold")]
    columns = Column("", canvas.width - GAP - waited.width), waited
    about = separated([*_notes(pending, canvas, now), (summary.title, ""), (gate.kind or "", "dim")])
    return [fixed(*in_columns(columns, [asked, [(age(now - pending.since), "dim")]])), fixed(("  ", ""), *about)]


def _with_note(asked: Line, note: Line, width: int) -> Line:
    """Puts a note at the right of a request's cell. It may take half of that."""
    if not note:
        return asked
    note_width = min(sum(width_of(text) for text, _ in note), width // 2)
    return in_columns([Column("", width - GAP - note_width), Column("", note_width)], [asked, note])


def _row_line(columns: Sequence[Column], request: Line, summary: Summary, waited: float) -> Line:
    cells: dict[str, Span] = {
        "run": (summary.title, ""),
        "host": (summary.key.host or THIS_HOST, "dim"),
        "project": (summary.project, "dim"),
    }
    return in_columns(columns, [request, *([cells[column.title]] for column in columns[1:-1]), [(age(waited), "dim")]])


def _gate_line(
    pending: Pending, columns: Sequence[Column], is_marked: Callable[[GateKey], bool], canvas: Canvas, now: float
) -> Line:
    summary, gate = pending
    now = summary.own_time(now)
    mark: Span = ("[x] " if is_marked(pending.key) else "", "busy")
    if is_answered(canvas.state_of(summary, gate.id), now):
        asked: Line = [("◇ ", "dim"), mark, (gate.what, "dim")]
    else:
        asked = [gate_mark(summary, gate, canvas, now), mark, *what_spans(gate, "bold")]
    request = _with_note(asked, separated(_notes(pending, canvas, now)), columns[0].width)
    return _row_line(columns, request, summary, now - pending.since)


def _own_terminal_line(summary: Summary, columns: Sequence[Column], now: float) -> Line:
    asked: Line = [("◇ ", "warn"), ("waiting in its own terminal", "warn"), (f" · {summary.stage}", "dim")]
    return _row_line(columns, asked, summary, now - summary.updated_here)


def inbox_table(
    items: Sequence[Pending | Summary], canvas: Canvas, is_marked: Callable[[GateKey], bool]
) -> Sequence[Row]:
    """One row for each gate, and for each run that waits in its own terminal."""
    if not items:
        return ()
    runs = [item.summary if isinstance(item, Pending) else item for item in items[:_SAMPLED]]
    run = Column("run", min(max(3, *(width_of(one.title) for one in runs)), canvas.width // 5))
    project = Column("project", min(max(7, *(width_of(one.project) for one in runs)), canvas.width // 8))
    waited = AGE if canvas.short else _WAITED
    others = [run, *([host_column(canvas.hosts, canvas.width)] if canvas.hosts else []), project, waited]
    columns = Column("  request", room_left(canvas.width - 1, others)), *others
    rows = [
        Row(partial(_gate_line, item, columns, is_marked, canvas), item.key, item)
        if isinstance(item, Pending)
        else Row(partial(_own_terminal_line, item, columns), item.key, item)
        for item in items
    ]
    return rows if canvas.short else Headed([header_row(columns)], rows)


def decided_table(decisions: Sequence[Decision], canvas: Canvas) -> Sequence[Row]:
    """The latest first. Times and outcomes are padded to the longest, so that what follows them lines up."""
    now = canvas.now
    times = max((len(clock_time(decision.at, now)) for decision in decisions), default=0)
    outcomes = max((len((outcome_span(decision, now) or ("", ""))[0]) for decision in decisions), default=0)
    widths = times, max(outcomes, _USUAL_OUTCOME)
    rows = [
        Row(partial(decision_line, one, widths=widths), (one.key.host, one.ticket or one.id), one)
        for one in reversed(decisions)
    ]
    header = fixed((f"{'TIME':{widths[0]}}  {'OUTCOME':{widths[1]}}  REQUEST · BY", "dim"))
    return rows if canvas.short or not rows else Headed([header], rows)


def decision_line(decision: Decision, now: float, widths: tuple[int, int] = (0, _USUAL_OUTCOME)) -> Line:
    outcome = outcome_span(decision, now) or ("", "")
    what = decision.title if decision.run_state else decision.what
    return [
        (f"{clock_time(decision.at, now):{widths[0]}}  ", "dim"),
        (f"{outcome[0]:{widths[1]}}  ", outcome[1]),
        (cell(what, min(width_of(what), _WIDEST_WHAT)), ""),
        (" · automatic" if decision.automatic else f" · {decision.user}", "dim"),
        (" · always" if decision.always else "", "warn"),
        *((f" · {words}", "") for words in (decision.answer, decision.reason) if words),
        (f" · {decision.message}" if decision.message else "", "bad"),
        ("" if decision.run_state else f" · {decision.title}", "dim"),
        (f" · on {decision.key.host}" if decision.key.host else "", "dim"),
    ]
