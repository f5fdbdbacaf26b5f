"""Draws a gate: briefly in its run's pane, and in full as a request."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...core.domain.attention import EXPIRES_SOON, gate_order
from ...core.domain.command import Command
from ...core.domain.decisions import Decision, GateState
from ...core.domain.gate import Gate, has_expired
from ...core.domain.outcomes import outcome_words, sending_words
from ...core.domain.run import UNREACHABLE, Run
from ...core.domain.summary import GateSummary, Summary
from ...core.gates.commands import Refusal
from ...core.session.inspection import Inspection
from ...core.text import age, percent
from ...core.times import clock_time
from ..text.amounts import used_and_limit
from ..text.facts import fact_rows
from ..text.highlight import highlighted
from ..text.hints import hint_rows
from ..text.ids import short_ids
from ..text.lines import (
    BLANK,
    LONGEST_NOTE,
    LONGEST_TEXT,
    Canvas,
    Line,
    Row,
    Span,
    Tone,
    fixed,
    heading,
    paragraph,
    separated,
    wrap,
)
from .risks import risk_rows

_WITH_COMMANDS = 20  # a pane shows the commands of this many gates; inspecting any other gate shows its own
_GLANCE = 4_000  # characters of what is asked; inspecting the gate shows it whole
_GLANCE_ROWS = 100  # of a preview, likewise
_ASKER_ROWS = 2
_DISPUTED = "Two files show this request differently, so it cannot be decided. Remove the wrong one."
_OUTCOME_TONES: dict[str, Tone] = {"sent": "good", "resolved": "good", "unconfirmed": "warn"}


def command_rows(command: Command, canvas: Canvas, indent: int = 0, subject: object = None) -> Iterator[Row]:
    """On screen its ids are shortened, so that it takes one line."""
    lead: Span = (" " * indent + "$ ", "dim")
    if canvas.printed:
        yield fixed(lead, (command.to_print, "code"))
    else:
        line = short_ids(command.line, canvas.width - indent - 2)
        yield from paragraph([lead], line, canvas.width, "code", subject=subject)


def outcome_span(state: GateState, now: float) -> Span | None:
    if isinstance(state, Decision):
        if state.is_ignored(now):
            return f"not applied yet: {sending_words(state.action, 'sent')} {age(now - state.at)} ago", "warn"
        return outcome_words(state), _OUTCOME_TONES.get(state.outcome, "bad")
    if state == "unreachable":
        return "unreachable: it cannot be decided", "bad"
    if state == "unheard":
        return "cannot be decided: its program has ended", "bad"
    return ("sending…", "busy") if state else None


def expiry_span(gate: Gate | GateSummary, now: float) -> Span | None:
    if gate.expires is None:
        return None
    left = gate.expires - now
    return (
        (f"expired {age(-left)} ago", "bad")
        if left <= 0
        else (f"expires in {age(left)}", "warn" if left <= EXPIRES_SOON else "dim")
    )


def gate_mark(summary: Summary, gate: Gate | GateSummary, canvas: Canvas, now: float) -> Span:
    is_over = has_expired(gate.expires, now) or canvas.state_of(summary, gate.id) in ("unheard", "unreachable")
    return ("◇ ", "dim") if is_over else ("◆ ", "warn")


def _state(summary: Summary, gate: Gate | GateSummary, canvas: Canvas, now: float) -> Line:
    waited: Span | None = None if gate.since is None else (f"asked {age(now - gate.since)} ago", "dim")
    outcome = outcome_span(canvas.state_of(summary, gate.id), now)
    return [("  ", ""), *separated([outcome, waited, expiry_span(gate, now), (gate.kind or "", "dim")])]


def _state_rows(summary: Summary, gate: Gate, canvas: Canvas) -> Iterator[Row]:
    if gate.kind or gate.since or gate.expires or canvas.state_of(summary, gate.id):
        yield Row(partial(_state, summary, gate, canvas), None, gate)


def _how_to_answer(inspection: Inspection, gate: Gate, canvas: Canvas, whole: bool) -> Iterator[Row]:
    offer, width = inspection.approving.get(gate.id), canvas.width
    state = canvas.state_of(inspection.summary, gate.id)
    if isinstance(state, Decision) and state.message:
        message = f"{outcome_words(state)}: {state.message}" if whole else state.message
        yield from paragraph([("  ", "")], message, width, "bad", limit=LONGEST_NOTE, subject=gate)
    if command := inspection.approve_command(gate.id):
        yield from command_rows(command, canvas, 2, gate)
    elif gate.hint and not inspection.summary.key.host:
        hint = f"The run suggests this command. runhud has not checked it, and will not run it: {gate.hint}"
        yield from paragraph([("  ", "")], hint, width, "dim", limit=LONGEST_NOTE, subject=gate)
    if isinstance(offer, Refusal) and (whole or not command):
        yield from paragraph([("  ", "")], str(offer), width, "dim", subject=gate)


def gate_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    summary, rows = inspection.summary, []
    for index, gate in enumerate(most_pressing_first(inspection.run.gates, canvas.now)):
        lead = gate_mark(summary, gate, canvas, canvas.now)
        if index < _WITH_COMMANDS or canvas.printed:
            rows += paragraph([lead], gate.what, canvas.width, "bold", limit=LONGEST_NOTE, key=gate.id, subject=gate)
        else:
            rows.append(fixed(lead, (gate.what, "bold"), key=gate.id, subject=gate))
        rows += (fixed(("  ", ""), *row.draw(canvas.now), subject=gate) for row in risk_rows(gate.risks))
        rows += _state_rows(summary, gate, canvas)
        if canvas.printed and gate.what != f"gate {gate.id}":  # `runhud approve` needs its id
            rows.append(fixed(("  gate ", "dim"), (gate.id, "")))
        if canvas.printed:
            facts = fact_rows(gate.setting, canvas.width - 2, LONGEST_NOTE)
            rows += (fixed(("  ", ""), *fact.draw(canvas.now)) for fact in facts)
        if index < _WITH_COMMANDS or canvas.printed:
            rows += _how_to_answer(inspection, gate, canvas, whole=False)
    return rows


def most_pressing_first(gates: Sequence[Gate], now: float) -> list[Gate]:
    return sorted(gates, key=lambda gate: gate_order(now if gate.since is None else gate.since, gate.expires, now))


def action_sent_rows(summary: Summary, canvas: Canvas) -> Iterator[Row]:
    """Says that an action was sent, until the run's state changes."""
    if isinstance(made := canvas.state_of(summary, None), Decision):
        text, tone = outcome_span(made, canvas.now) or ("", "")
        text += f" at {clock_time(made.at, canvas.now)} by {made.user}"
        if made.message:
            text += f": {made.message}"
        yield from paragraph([("Last  ", "dim")], text, canvas.width, tone, limit=LONGEST_NOTE)


def _setting(run: Run, gate: Gate) -> dict[str, object]:
    """The facts about the run that help an operator to judge its request."""
    tightest = run.tightest
    budget = None
    if tightest:
        budget = f"{tightest.name}, {percent(tightest.fraction or 0)} used ({used_and_limit(tightest)})"
    failing = [check.name for check in run.checks if check.passed is False]
    return {
        "phase": gate.phase,
        **gate.setting,
        "budget": budget,
        "checks": f"failing: {', '.join(failing[:10])}" if failing else "none failing" if run.checks else None,
        "sandbox": run.sandbox,
    }


def _ids(summary: Summary, gate: Gate, shorten: Callable[[str], str] = str) -> dict[str, object]:
    run_id = None if summary.title == summary.key.id else shorten(summary.key.id)
    return {"gate": shorten(gate.id), "run id": run_id, "source": summary.where}


def _asker_rows(summary: Summary, gate: Gate, canvas: Canvas) -> Iterator[Row]:
    """Who asks, and what they said just before."""
    who = separated([(summary.project, "busy"), (gate.agent or "", "dim"), (summary.title, "")])
    yield from (fixed(*line) for line in wrap(who, canvas.width)[:_ASKER_ROWS])
    if gate.said:
        yield from paragraph([("“", "dim")], f"{gate.said}”", canvas.width, "dim", limit=LONGEST_NOTE)


def _headline(gate: Gate) -> str:
    """Only the tool, where the rest of what is asked is the start of the command below it."""
    tool, _, subject = gate.what.partition(": ")
    if subject and gate.preview and gate.preview.kind == "command":
        start = " ".join(gate.preview.text[:_GLANCE].split())
        return tool if start.startswith(subject.removesuffix("…")) else gate.what
    return gate.what


def asked_rows(summary: Summary, gate: Gate, canvas: Canvas, whole: bool) -> Iterator[Row]:
    limit, mark = LONGEST_TEXT if whole else _GLANCE, gate_mark(summary, gate, canvas, canvas.now)
    yield from _asker_rows(summary, gate, canvas)
    yield from paragraph([mark], _headline(gate), canvas.width, "bold", limit=limit)
    if whole or not canvas.short:  # the inbox has just said it
        yield from _state_rows(summary, gate, canvas)
    yield from risk_rows(gate.risks)
    if gate.disputed:
        yield from paragraph(
            [("! ", "bad")],
            _DISPUTED,
            canvas.width,
            "bad",
        )
    yield BLANK
    if gate.preview:
        most, risky = None if whole else _GLANCE_ROWS + 1, tuple(risk.text for risk in gate.risks)
        rows = highlighted(gate.preview.text, gate.preview.kind, canvas.width, most, risky)
        is_cut = not whole and len(rows) > _GLANCE_ROWS
        yield from [*rows[:-1], fixed((f"… press {canvas.key_of('inspect')} for the rest", "warn"))] if is_cut else rows
    elif UNREACHABLE in summary.flags:
        yield from paragraph([], f"The rest of this request is on {summary.key.host}.", canvas.width, "dim")
    else:
        yield from paragraph([], "The run sent no preview with this request.", canvas.width, "dim")


def _terms(gate: Gate) -> dict[str, object]:
    unanswered = gate.unanswered or ("it expires" if gate.expires else None)
    return {**gate.request, "options": list(gate.options), "if ignored": unanswered}


def request_rows(summary: Summary, run: Run, gate: Gate, canvas: Canvas) -> list[Row]:
    """The whole request, followed by its terms, the facts about its run, and last its ids."""
    facts = fact_rows(_terms(gate) | _setting(run, gate) | _ids(summary, gate), canvas.width)
    return [*asked_rows(summary, gate, canvas, whole=True), BLANK, *facts]


def _answering_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    rows = list(_how_to_answer(inspection, gate, canvas, whole=True))
    expired = has_expired(gate.expires, canvas.now)
    title = "Too late to approve: the request has expired" if expired else "To approve"
    if inspection.approve_command(gate.id):
        can_send = isinstance(inspection.approving[gate.id], Command) and not (expired or canvas.read_only)
        ways = "{approve} to approve, or {copy}" if can_send else "{copy}"
        rows += hint_rows(f"Press {ways} to copy it.", canvas, indent=2)
    return [BLANK, heading(title), *rows] if rows else []


def whole_gate_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    return [*request_rows(inspection.summary, inspection.run, gate, canvas), *_answering_rows(inspection, gate, canvas)]


def glance_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    """The start of the request, beside the inbox. A short terminal has no other pane for its setting."""
    rows = [*asked_rows(inspection.summary, gate, canvas, whole=False), BLANK]
    rows += fact_rows(_terms(gate), canvas.width, LONGEST_NOTE)
    return [*rows, BLANK, *setting_rows(inspection, gate, canvas)] if canvas.short else rows


def own_terminal_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    """What is known of a request that runhud cannot answer."""
    summary, run = inspection.summary, inspection.run
    rows = [fixed(*separated([(summary.project, "busy"), (summary.key.format, "dim"), (summary.title, "")]))]
    for _, asked in run.headlines[:1]:
        rows += paragraph([("◇ ", "warn")], asked, canvas.width, "bold", limit=LONGEST_NOTE)
    rows += BLANK, *paragraph([], f"runhud cannot answer this: {run.why}.", canvas.width, limit=LONGEST_NOTE)
    return [*rows, *hint_rows("Press {actions} to go there.", canvas)] if inspection.has_actions else rows


def setting_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    """A small pane shows only a few rows. The command comes first, but advice on setting one up comes last."""
    setting = _setting(inspection.run, gate) | _ids(inspection.summary, gate, short_ids)
    facts, answering = fact_rows(setting, canvas.width, LONGEST_NOTE), _answering_rows(inspection, gate, canvas)
    if isinstance(inspection.approving.get(gate.id), Refusal) and not inspection.approve_command(gate.id):
        return [*facts, *answering]
    return [*answering[1:], *answering[:1], *facts]  # its blank row goes between the two
