"""What a run's row must say, and the totals of all runs."""

from collections import Counter

from ...core.domain.attention import EXPIRES_SOON, Attention, Board, condition_of
from ...core.domain.decisions import Decision, GateState, is_answered
from ...core.domain.outcomes import outcome_words
from ...core.domain.spend.forecast import Outlook
from ...core.domain.spend.pace import RECENT, TRIFLING, average_pace
from ...core.domain.spend.shares import lacks_tokens
from ...core.domain.summary import GateSummary, Summary
from ...core.domain.usual import Excess
from ...core.text import age, count, plural
from ..text.lines import Canvas, Span, cell, separated, width_of

RUNS_OUT_SOON = 900  # seconds
EXPIRED: Span = "expired", "bad"  # the note of a run that has stopped at gates which nobody can decide any more
_ACTION_NOTED = 3_600  # seconds


def _gate_note(summary: Summary, canvas: Canvas, now: float) -> Span | None:
    live: list[tuple[GateSummary, GateState]]
    live = [(gate, canvas.state_of(summary, gate.id)) for gate in summary.gate_summaries if not gate.expired(now)]
    if not live:
        return EXPIRED if summary.status in ("waiting", "blocked", "paused") else None
    if all(state == "unheard" for _, state in live):
        return "its program has ended", "bad"
    if any(state == "sending" for _, state in live) and all(is_answered(state, now) for _, state in live):
        return "sending…", "dim"
    claims = {gate.id: made for gate, made in live if isinstance(made, Decision) and made.claims}
    left = min((gate.expires - now for gate, _ in live if gate.expires and gate.id not in claims), default=None)
    if left is not None and left <= EXPIRES_SOON:
        return f"expires in {age(left)}", "bad"
    if any(made.is_ignored(now) for made in claims.values()):
        return "not applied yet", "warn"
    if len(claims) == len(live):
        made = max(claims.values(), key=lambda made: made.at)
        return outcome_words(made), "dim"
    return None


def _budget_note(summary: Summary, now: float, outlook: Outlook | None) -> Span | None:
    limit = next(iter(summary.limits_at(now)), None)
    if limit and (limit.spent or not outlook):
        return limit.wording, "bad" if limit.spent else "warn"
    if not outlook:
        return None
    left = outlook.runs_out - now
    whose, _, what = outlook.budget.rpartition(": ")
    text = f"{what} limit in {age(left) if left >= 60 else '<1m'}"
    if whose:
        text += f" · {whose}"
    if limit and limit.name != outlook.budget:
        text = f"{limit.wording} · {text}"
    return text, "warn" if limit or left < RUNS_OUT_SOON else "dim"


def run_note(summary: Summary, canvas: Canvas, now: float, outlook: Outlook | None = None) -> Span | None:
    """The one thing about a run's gates, limits or agents that its row must say."""
    if summary.key in canvas.dismissed:
        return "dismissed", "dim"
    if summary.is_past:
        return "gone", "dim"
    if isinstance(action := canvas.state_of(summary, None), Decision) and now - action.at < _ACTION_NOTED:
        return outcome_words(action), "dim" if action.outcome == "sent" else "warn"
    if summary.gate_summaries and (note := _gate_note(summary, canvas, now)):
        return note
    if summary.status != "running" or not condition_of(summary, now, canvas.stale_after).active:
        return None
    note = _budget_note(summary, now, outlook)
    if summary.struggling and (not note or note[1] == "dim"):
        return f"{plural(summary.struggling, 'agent')} struggling: {summary.struggle}", "warn"
    return note


def excess_words(excess: Excess) -> str:
    times = f"{int(excess.times * 10) / 10:g}" if excess.times < 10 else count(excess.times // 1)
    return f"{times}× the usual {excess.of}"


def pace_words(summary: Summary, recent_pace: float | None, now: float) -> str:
    """What a running run costs a minute, unless that is unknown, trifling, or no longer news."""
    pace = average_pace(summary) if recent_pace is None else recent_pace
    if summary.status != "running" or pace is None or pace < TRIFLING or now - summary.updated > RECENT:
        return ""
    return f"{summary.price._replace(usd=pace).text}/min"


def tokens_used(summary: Summary) -> str:
    if summary.tokens is None:
        return ""
    return ("≥" if lacks_tokens(summary) else "") + count(summary.tokens)


def shortened(note: str, width: int) -> str:
    """Where the note ends with a few words after a colon, such as a budget's name, what comes before them is cut."""
    start, colon, end = note.rpartition(": ")
    room = width - width_of(colon + end)
    return cell(start, room) + colon + end if width_of(start) > room >= width // 2 else note


def attention_counts(reasons: Counter[Attention]) -> list[Span]:
    waiting, failed = reasons["gate"], reasons["failed"]
    others = reasons.total() - waiting - failed
    more = " more" if waiting or failed else ""
    spans: list[tuple[int, Span]] = [
        (waiting, (f"◆ {waiting:,} waiting", "warn")),
        (failed, (f"✗ {failed:,} failed", "bad")),
        (others, (f"! {others:,}{more} {'needs' if others == 1 else 'need'} you", "warn")),
    ]
    return [span for number, span in spans if number]


def counts(board: Board, problems: int = 0) -> list[Span]:
    spans: list[tuple[int, Span]] = [
        (board.running, (f"● {board.running:,} running", "busy")),
        (problems, (f"? {plural(problems, 'problem')}", "bad")),
    ]
    return separated([*attention_counts(board.reasons), *(span for number, span in spans if number)], by="  ")


def spending(board: Board) -> str:
    parts = []
    if board.tokens is not None:
        parts.append(f"{'≥' if board.lacks_tokens else ''}{count(board.tokens)} tokens")
    if board.cost.text:
        parts.append(board.cost.text)
    return f"active runs: {' · '.join(parts)}" if parts else ""
