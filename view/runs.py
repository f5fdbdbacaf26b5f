"""The run list, and the totals above it."""

from ..core.domain.attention import Board, condition_of, last_heard
from ..core.domain.summary import Summary
from ..core.text import age, count, money, percent, plural
from . import marks
from .lines import Line, Span, cell, separated, width_of


def run_line(summary: Summary, width: int, now: float, stale_after: float) -> Line:
    mark = marks.of_run(condition_of(summary, now, stale_after))
    used, tokens = summary.budget_used, summary.tokens
    columns: list[tuple[int, Span]] = [  # each with the least width at which it is shown
        (78, (" " + cell(summary.key.format, 14), "dim")),
        (30, (" " + cell(mark.word, marks.WORD_WIDTH), mark.tone)),
        (46, (" " + cell(summary.stage, 9 if width >= 54 else 7), "")),
        (68, (f" {'' if tokens is None else count(tokens):>5}", "dim")),
        (38, (" " * 5, "") if used is None else (f"{percent(used):>5}", marks.budget_tone(used, "dim"))),
        (0, (f" {age(now - last_heard(summary, now)):>4}", "dim")),
    ]
    shown = [span for least, span in columns if width >= least]
    room = width - 2 - sum(width_of(text) for text, _ in shown)
    return [mark.lead, (cell(summary.title, room), "dim" if summary.held else ""), *shown]


def counts(board: Board, problems: int = 0) -> list[Span]:
    waiting, failed = board.reasons["gate"], board.reasons["failed"]
    others = len(board.urgent) - waiting - failed
    spans: list[tuple[int, Span]] = [
        (waiting, (f"◆ {waiting:,} waiting", "warn")),
        (failed, (f"✗ {failed:,} failed", "bad")),
        (others, (f"! {others:,} to look at", "warn")),
        (board.running, (f"● {board.running:,} running", "busy")),
        (problems, (f"? {plural(problems, 'problem')}", "bad")),
    ]
    return separated((span for number, span in spans if number), by="  ")


def spending(board: Board) -> str:
    tokens = None if board.tokens is None else f"{count(board.tokens)} tokens"
    cost = None if board.cost is None else f"{money(board.cost)} metered"
    return f"active: {' · '.join(filter(None, (tokens, cost)))}" if tokens or cost else ""
