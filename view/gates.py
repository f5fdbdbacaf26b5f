"""Draws gates: briefly in a run's pane and in the inbox, and in full in a request or a confirmation."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..core.actions.claims import Decision, Progress
from ..core.actions.commands import Command, Refusal
from ..core.actions.dispatch import Proposal
from ..core.domain.attention import EXPIRES_SOON, GateKey, Pending, gate_order
from ..core.domain.run import Gate, Run, has_expired
from ..core.domain.summary import GateSummary, Summary
from ..core.session.inspection import Inspection
from ..core.text import age, percent, short_path
from ..core.times import clock_time
from .budgets import figures
from .columns import Column, Headed, header_row, in_columns, room_left
from .facts import fact_rows
from .highlight import highlighted
from .hints import hint_rows
from .ids import short_ids
from .lines import (
    BLANK,
    LONGEST_NOTE,
    LONGEST_TEXT,
    Canvas,
    Line,
    Row,
    Span,
    Tone,
    cell,
    fixed,
    heading,
    paragraph,
    separated,
    tail,
    width_of,
)

_WITH_COMMANDS = 20  # a pane shows the commands of this many gates; inspecting any other gate shows its own
_WIDEST_WHAT = 60  # columns in a list of decisions, so that who and why have room
_HANDED_BACK = "The agent asks in its own prompt instead. A headless agent has none, and takes this as a denial."
_GLANCE = 4_000  # characters of what is asked; inspecting the gate shows it whole
_GLANCE_ROWS = 100  # of a preview, likewise
_INBOX_IN_COLUMNS = 110  # cells of width
_USUAL_OUTCOME, _LEAST_STATUS = 18, 42  # cells
_SAMPLED = 100  # gates, whose texts decide how wide the inbox's columns are
_OUTCOME_TONES: dict[str, Tone] = {"sent": "good", "resolved": "good", "unconfirmed": "warn"}


def command_rows(command: Command, canvas: Canvas, indent: int = 0, subject: object = None) -> Iterator[Row]:
    """On screen its ids are shortened, so that it takes one line."""
    lead: Span = (" " * indent + "$ ", "dim")
    if canvas.printed:
        yield fixed(lead, (command.to_paste, "code"))
    else:
        line = short_ids(command.line, canvas.width - indent - 2)
        yield from paragraph([lead], line, canvas.width, "code", subject=subject)


def outcome_span(progress: Progress, now: float) -> Span | None:
    if isinstance(progress, Decision):
        if progress.is_ignored(now):
            return f"not applied yet: {progress.action} {progress.outcome} {age(now - progress.at)} ago", "warn"
        return f"{progress.action} {progress.outcome}", _OUTCOME_TONES.get(progress.outcome, "bad")
    if progress == "unheard":
        return "cannot be decided: its program has ended", "bad"
    return progress and ("deciding…", "busy")


def _expiry(gate: Gate | GateSummary, now: float) -> Span | None:
    if gate.expires is None:
        return None
    left = gate.expires - now
    return (
        (f"expired {age(-left)} ago", "bad")
        if left <= 0
        else (f"expires in {age(left)}", "warn" if left <= EXPIRES_SOON else "dim")
    )


def _lead(summary: Summary, gate: Gate | GateSummary, canvas: Canvas, now: float) -> Span:
    is_over = has_expired(gate.expires, now) or canvas.progress_of(summary, gate.id) == "unheard"
    return ("◇ ", "dim") if is_over else ("◆ ", "warn")


def _state(summary: Summary, gate: Gate | GateSummary, canvas: Canvas, now: float) -> Line:
    waited: Span | None = None if gate.since is None else (f"asked {age(now - gate.since)} ago", "dim")
    outcome = outcome_span(canvas.progress_of(summary, gate.id), now)
    return [("  ", ""), *separated([outcome, waited, _expiry(gate, now), (gate.kind or "", "dim")])]


def _state_rows(summary: Summary, gate: Gate, canvas: Canvas) -> Iterator[Row]:
    if gate.kind or gate.since or gate.expires or canvas.progress_of(summary, gate.id):
        yield Row(partial(_state, summary, gate, canvas), None, gate)


def _how_to_answer(inspection: Inspection, gate: Gate, canvas: Canvas, whole: bool) -> Iterator[Row]:
    offer, width = inspection.approving.get(gate.id), canvas.width
    progress = canvas.progress_of(inspection.summary, gate.id)
    if isinstance(progress, Decision) and progress.message:
        message = f"{progress.action} {progress.outcome}: " * whole + progress.message
        yield from paragraph([("  ", "")], message, width, "bad", limit=LONGEST_NOTE, subject=gate)
    if command := inspection.approve_command(gate.id):
        yield from command_rows(command, canvas, 2, gate)
    elif gate.hint:
        hint = f"Its file suggests this, which runhud has not checked and will not run: {gate.hint}"
        yield from paragraph([("  ", "")], hint, width, "dim", limit=LONGEST_NOTE, subject=gate)
    if isinstance(offer, Refusal) and (whole or not command):
        yield from paragraph([("  ", "")], str(offer), width, "dim", subject=gate)


def gate_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    summary, rows = inspection.summary, []
    for index, gate in enumerate(most_pressing_first(inspection.run.gates, canvas.now)):
        lead = _lead(summary, gate, canvas, canvas.now)
        if index < _WITH_COMMANDS or canvas.printed:
            rows += paragraph([lead], gate.what, canvas.width, "bold", limit=LONGEST_NOTE, key=gate.id, subject=gate)
        else:
            rows.append(fixed(lead, (gate.what, "bold"), key=gate.id, subject=gate))
        rows += _state_rows(summary, gate, canvas)
        if canvas.printed:  # `runhud approve` needs it
            rows.append(fixed(("  gate ", "dim"), (gate.id, "")))
        if index < _WITH_COMMANDS or canvas.printed:
            rows += _how_to_answer(inspection, gate, canvas, whole=False)
    return rows


def most_pressing_first(gates: Sequence[Gate], now: float) -> list[Gate]:
    return sorted(gates, key=lambda gate: gate_order(now if gate.since is None else gate.since, gate.expires, now))


def _inbox_line(pending: Pending, is_marked: Callable[[GateKey], bool], canvas: Canvas, now: float) -> Line:
    mark = "[x] " * is_marked(pending.key)
    return [
        _lead(*pending, canvas, now),
        (mark, "busy"),
        (cell(pending.gate.what, canvas.width - 7 - len(mark)), "bold"),
        (f"{age(now - pending.since):>5}", "dim"),
    ]


def _inbox_note(pending: Pending, canvas: Canvas, now: float) -> Line:
    summary, gate = pending
    outcome = outcome_span(canvas.progress_of(summary, gate.id), now)
    return [("  ", ""), *separated([outcome, _expiry(gate, now), (summary.title, ""), (gate.kind or "", "dim")])]


def inbox_rows(
    gates: Sequence[Pending], canvas: Canvas, is_marked: Callable[[GateKey], bool] = lambda _: False
) -> list[Row]:
    rows = []
    for pending in gates:
        rows.append(Row(partial(_inbox_line, pending, is_marked, canvas), pending.key, pending))
        rows.append(Row(partial(_inbox_note, pending, canvas), None, pending))
    return rows


def _inbox_cells(
    pending: Pending, columns: Sequence[Column], is_marked: Callable[[GateKey], bool], canvas: Canvas, now: float
) -> Line:
    summary, gate = pending
    outcome = outcome_span(canvas.progress_of(summary, gate.id), now)
    cells: list[Line] = [
        [_lead(*pending, canvas, now), ("[x] " * is_marked(pending.key), "busy"), (gate.what, "bold")],
        [(summary.title, "")],
        separated([outcome, _expiry(gate, now), (gate.kind or "", "dim")]),
        [(age(now - pending.since), "dim")],
    ]
    return in_columns(columns, cells)


def inbox_table(gates: Sequence[Pending], canvas: Canvas, is_marked: Callable[[GateKey], bool]) -> Sequence[Row]:
    """One row for each gate where its columns fit, and otherwise two."""
    if not gates:
        return ()
    waited = Column("waited", 6, right=True)
    if canvas.width < _INBOX_IN_COLUMNS:
        rows = inbox_rows(gates, canvas, is_marked)
        header = header_row([Column("  request", room_left(canvas.width, [waited])), waited])
        return rows if canvas.short else Headed([header], rows)
    titles = max(width_of(pending.summary.title) for pending in gates[:_SAMPLED])
    asks = max(width_of(f"◆ [x] {pending.gate.what}") for pending in gates[:_SAMPLED])
    run = Column("run", min(max(titles, 12), canvas.width // 5))
    room = room_left(canvas.width, (run, Column("status", _LEAST_STATUS), waited))
    request = Column("  request", min(max(asks, canvas.width // 3), room))
    columns = request, run, Column("status", room_left(canvas.width, (request, run, waited))), waited
    rows = [Row(partial(_inbox_cells, pending, columns, is_marked, canvas), pending.key, pending) for pending in gates]
    return Headed([header_row(columns)], rows)


def decided_table(decisions: Sequence[Decision], canvas: Canvas) -> Sequence[Row]:
    """The latest first. Times and outcomes are padded to the longest, so that what follows them lines up."""
    now = canvas.now
    times = max((len(clock_time(decision.at, now)) for decision in decisions), default=0)
    outcomes = max((len((outcome_span(decision, now) or ("", ""))[0]) for decision in decisions), default=0)
    widths = times, max(outcomes, _USUAL_OUTCOME)
    rows = [Row(partial(decision_line, one, widths=widths), one.id, one) for one in reversed(decisions)]
    header = fixed((f"{'TIME':{widths[0]}}  {'OUTCOME':{widths[1]}}  REQUEST · BY", "dim"))
    return rows if canvas.short or not rows else Headed([header], rows)


def action_sent_rows(summary: Summary, canvas: Canvas) -> Iterator[Row]:
    """Says that an action was sent, until the run's state changes."""
    if isinstance(made := canvas.progress_of(summary, None), Decision):
        text, tone = outcome_span(made, canvas.now) or ("", "")
        text += f" at {clock_time(made.at, canvas.now)} by {made.user}" + f": {made.message}" * bool(made.message)
        yield from paragraph([("Last  ", "dim")], text, canvas.width, tone, limit=LONGEST_NOTE)


def decision_line(decision: Decision, now: float, widths: tuple[int, int] = (0, _USUAL_OUTCOME)) -> Line:
    outcome = outcome_span(decision, now) or ("", "")
    what = decision.title if decision.run_state else decision.what
    return [
        (f"{clock_time(decision.at, now):{widths[0]}}  ", "dim"),
        (f"{outcome[0]:{widths[1]}}  ", outcome[1]),
        (cell(what, min(width_of(what), _WIDEST_WHAT)), ""),
        (f" · {decision.user}", "dim"),
        *((f" · {words}", "") for words in (decision.answer, decision.reason) if words),
        (f" · {decision.message}" * bool(decision.message), "bad"),
        (f" · {decision.title}" * (not decision.run_state), "dim"),
    ]


def _setting(summary: Summary, run: Run, gate: Gate) -> dict[str, object]:
    """The facts about the run that help an operator to judge its request."""
    tightest = run.tightest
    failing = [check.name for check in run.checks if check.passed is False]
    return {
        "run": run.title,
        "run id": None if run.title == run.key.id else run.key.id,
        "phase": gate.phase,
        "agent": gate.agent,
        **gate.setting,
        "budget": tightest and f"{tightest.name}, {percent(tightest.fraction or 0)} used ({figures(tightest)})",
        "checks": f"failing: {', '.join(failing[:10])}" if failing else "none failing" if run.checks else None,
        "sandbox": run.sandbox,
        "source": short_path(summary.source.path),
    }


def _asked_rows(summary: Summary, gate: Gate, canvas: Canvas, whole: bool) -> Iterator[Row]:
    limit = LONGEST_TEXT if whole else _GLANCE
    yield from paragraph([_lead(summary, gate, canvas, canvas.now)], gate.what, canvas.width, "bold", limit=limit)
    yield from _state_rows(summary, gate, canvas)
    if gate.disputed:
        yield from paragraph(
            [("! ", "bad")], "Two files preview it differently, so it cannot be decided.", canvas.width, "bad"
        )
    yield BLANK
    if gate.preview:
        rows = highlighted(gate.preview.text, gate.preview.kind, canvas.width, None if whole else _GLANCE_ROWS + 1)
        is_cut = not whole and len(rows) > _GLANCE_ROWS
        yield from [*rows[:-1], fixed((f"… press {canvas.key_of('inspect')} for the rest", "warn"))] if is_cut else rows
    else:
        yield from paragraph([], "The run sent no preview with this request.", canvas.width, "dim")


def _terms(gate: Gate) -> dict[str, object]:
    unanswered = gate.unanswered or ("it expires" if gate.expires else "the run does not say")
    return {**gate.request, "options": list(gate.options), "if ignored": unanswered, "gate": gate.id}


def request_rows(summary: Summary, run: Run, gate: Gate, canvas: Canvas) -> list[Row]:
    """The whole request, followed by its terms and the facts about its run."""
    facts = fact_rows(_terms(gate) | _setting(summary, run, gate), canvas.width)
    return [*_asked_rows(summary, gate, canvas, whole=True), BLANK, *facts]


def _answering_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    rows = list(_how_to_answer(inspection, gate, canvas, whole=True))
    expired = has_expired(gate.expires, canvas.now)
    title = "Expired: runhud will not send this" if expired else "To approve"
    if inspection.approve_command(gate.id):
        can_send = isinstance(inspection.approving[gate.id], Command) and not (expired or canvas.read_only)
        ways = "{approve} to run it, or {copy}" if can_send else "{copy}"
        rows += hint_rows(f"Press {ways} to copy it whole.", canvas, indent=2)
    return [BLANK, heading(title), *rows] if rows else []


def whole_gate_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    return [*request_rows(inspection.summary, inspection.run, gate, canvas), *_answering_rows(inspection, gate, canvas)]


def glance_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    """The start of the request, beside the inbox."""
    asked = list(_asked_rows(inspection.summary, gate, canvas, whole=False))
    if canvas.short and gate.preview and not gate.disputed and width_of(gate.what) < canvas.width // 2:
        asked = asked[asked.index(BLANK) + 1 :]  # the inbox has just said all that comes before the preview
    return [*asked, BLANK, *fact_rows(_terms(gate) | {"gate": short_ids(gate.id)}, canvas.width, LONGEST_NOTE)]


def setting_rows(inspection: Inspection, gate: Gate, canvas: Canvas) -> list[Row]:
    """A small pane shows only a few rows. The command comes first, but advice on setting one up comes last."""
    setting = _setting(inspection.summary, inspection.run, gate)
    setting["run id"] = setting["run id"] and short_ids(inspection.run.key.id)
    facts, answering = fact_rows(setting, canvas.width, LONGEST_NOTE), _answering_rows(inspection, gate, canvas)
    if isinstance(inspection.approving.get(gate.id), Refusal) and not inspection.approve_command(gate.id):
        return [*facts, *answering]
    return [*answering[1:], *answering[:1], *facts]  # its blank row goes between the two


def will_run_rows(command: Command, canvas: Canvas) -> list[Row]:
    """Exactly what will run, and where."""
    if command.mailbox:
        return list(paragraph([("→ ", "dim")], "A reply goes to its program, which is waiting.", canvas.width, "dim"))
    if canvas.printed:
        return list(command_rows(command, canvas))
    folder = paragraph([("  in ", "dim")], short_path(command.cwd), canvas.width, "dim") if command.cwd else ()
    return [*paragraph([("$ ", "dim")], command.line, canvas.width, "code"), *folder]


def why_undelivered(proposal: Proposal) -> str:
    return "an agent takes a reason only with a denial" if proposal.gate.from_hook else "the command has no {reason}"


def reason_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    if not proposal.reason:
        return []
    rows = list(paragraph([("reason  ", "dim")], proposal.reason, canvas.width, limit=2 * canvas.width))
    if not proposal.delivers_reason:
        undelivered = f"It is recorded, but cannot be delivered: {why_undelivered(proposal)}."
        rows += paragraph([("! ", "warn")], undelivered, canvas.width, "warn")
    return rows


def repeat_rows(earlier: Decision | None, canvas: Canvas) -> list[Row]:
    """The warning that confirming sends something a second time."""
    if earlier is None or canvas.printed:  # the shell has been given --again
        return []
    warning = (
        f"Already {'done' if earlier.run_state else 'decided'}: {earlier.action} by {earlier.user} "
        f"at {clock_time(earlier.at, canvas.now)}, {earlier.outcome}. "
        f"{canvas.key_of('confirm_again')} sends this one as well."
    )
    return list(paragraph([("! ", "warn")], warning, canvas.width, "warn"))


def marked_request_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """One of several requests that are confirmed together, with its run and its command."""
    summary, gate = proposal.summary, proposal.gate
    asked = (row for row in _asked_rows(summary, gate, canvas, whole=True) if row is not BLANK)
    facts = {"run": f"{summary.title} · {summary.project}", **gate.request, **gate.setting}
    return [*asked, *fact_rows(facts, canvas.width), *will_run_rows(proposal.command, canvas)]


def left_rows(what: str, refusal: Refusal, canvas: Canvas) -> list[Row]:
    """Names a marked gate that will not be decided with the others."""
    text = f"{cell(what, min(width_of(what), canvas.width // 2))}: {refusal}"
    return list(paragraph([("✗ Skipped: ", "bad")], text, canvas.width, "bad", limit=LONGEST_NOTE))


def together_rows(proposals: Sequence[Proposal], total: int, canvas: Canvas) -> list[Row]:
    """What confirming will do to the marked gates that are not left."""
    if not proposals:
        return [fixed(("Nothing will run.", "bad"))]
    share = f"all {total:,}" if len(proposals) == total else f"{len(proposals):,} of {total:,}"
    line = fixed(("→ ", "dim"), (f"{proposals[0].action.capitalize()} {share}, each as a decision of its own.", ""))
    return [line, *reason_rows(min(proposals, key=lambda proposal: proposal.delivers_reason), canvas)]


def proposal_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """What confirming will do."""
    rows = [fixed(("Pick an answer first: press the key beside it.", "warn"))] if proposal.needs_answer else []
    rows += repeat_rows(proposal.earlier, canvas)
    if proposal.action == "hand_back":
        rows += paragraph([("! ", "warn")], _HANDED_BACK, canvas.width, "warn")
    if canvas.short:  # the request names its file too, but that line may be out of view
        source = tail(short_path(proposal.summary.source.path), canvas.width - 9)
        rows.append(fixed((f"asked in {source}", "dim")))
    return [*rows, *reason_rows(proposal, canvas), *will_run_rows(proposal.command, canvas)]


def refused_rows(refusal: Refusal, canvas: Canvas) -> list[Row]:
    return list(paragraph([("✗ ", "bad")], f"Nothing will run: {refusal}", canvas.width, "bad"))


def refusal_rows(what: str, refusal: Refusal, canvas: Canvas) -> list[Row]:
    reason = refused_rows(refusal, canvas)
    return [*paragraph([("◇ ", "dim")], what, canvas.width, "bold", limit=LONGEST_NOTE), BLANK, *reason]
