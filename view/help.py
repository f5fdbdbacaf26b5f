"""The help page."""

from ..core.domain.run import STATUSES
from . import marks
from .facts import fact_rows
from .lines import BLANK, Canvas, Row, Span, fixed, heading, paragraph, wrap

_KEYS = {
    "Move": {
        "1 … 5": "tabs",
        "j k ↑ ↓": "move; also g, G, PgUp, PgDn and the mouse",
        "Tab": "next pane",
        "n": "next run that needs attention",
        "Enter, Esc": "inspect, back",
        "z, Space": "zoom the pane, fold a phase",
    },
    "Decide": {
        "a, d": "approve or deny the gate in focus; asks first",
        "y, Esc": "in the confirmation: do it, cancel",
        "c": "copy the command, or the id",
    },
    "Find": {
        "/": "filter: words, status:failed, format:NAME, since:12h",
        "s": "sort by attention, newest or budget",
        "v": "the document's JSON",
        "[ ]": "replay: older, newer",
        "f, b": "in Checks: failures only, pick a baseline",
    },
    "Other": {"r": "rescan", "Ctrl+P": "command palette, and themes", "q": "quit"},
}
_NOTES = (
    "• marks a run that changed since you last selected it. Stale is running, but silent. Idle is silent, "
    "in a format that cannot say whether it ended. Error means the harness broke, not the work. "
    "The percentage is the run's tightest budget."
)


def help_rows(canvas: Canvas) -> list[Row]:
    legend: list[Span] = [(f"{m.glyph}\xa0{m.word} ", m.tone) for m in map(marks.of_status, STATUSES.values())]
    statuses = (fixed(*line) for line in wrap(legend, canvas.width))
    return [
        *fact_rows(_KEYS, canvas.width),
        BLANK,
        heading("Marks"),
        *statuses,
        *paragraph([], _NOTES, canvas.width, "dim"),
    ]
