"""Draws what confirming a decision or an action will do, or why nothing will run."""

from collections.abc import Sequence
from contextlib import suppress

from ...core.agents.tmux import resume_command
from ...core.domain.command import Command
from ...core.domain.decisions import Decision
from ...core.domain.outcomes import outcome_words
from ...core.domain.past import Traces
from ...core.domain.summary import GateSummary, Summary
from ...core.gates.commands import Refusal
from ...core.gates.proposal import Proposal
from ...core.text import first_few, plural, short_path
from ...core.times import clock_time
from ..text.facts import fact_rows
from ..text.lines import BLANK, LONGEST_NOTE, Canvas, Row, Span, cell, fixed, paragraph, tail, width_of
from .requests import asked_rows, command_rows, request_rows
from .risks import what_spans

_MOST_REVOKED = 6  # requests that are named
_REPLIED = "Your answer goes straight to the program that is waiting for it."
_ENDS_AGENT = "This ends the agent's process, even in the middle of its work."
_HANDED_BACK = "The agent will ask you in its own window. One with no window takes this as a denial."


def will_run_rows(command: Command, canvas: Canvas) -> list[Row]:
    """Exactly what will run, and where."""
    if command.mailbox:
        return list(paragraph([("→ ", "dim")], _REPLIED, canvas.width, "dim"))
    if canvas.printed:
        return list(command_rows(command, canvas))
    folder = paragraph([("  in ", "dim")], short_path(command.cwd), canvas.width, "dim") if command.cwd else ()
    return [*paragraph([("$ ", "dim")], command.line, canvas.width, "code"), *folder]


def _run_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """The run that an action would go to."""
    summary = proposal.summary
    facts = {
        "run": summary.title,
        "project": summary.project,
        "status": summary.status + (f" ({summary.state})" if summary.state not in (None, summary.status) else ""),
        "why": proposal.run.why,
        "run id": str(summary.key),
        "source": summary.where,
    }
    return list(fact_rows(facts, canvas.width, LONGEST_NOTE))


def subject_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """What is to be confirmed: a gate's whole request, or the run that an action would go to."""
    if proposal.gate is None:
        return _run_rows(proposal, canvas)
    return list(request_rows(proposal.summary, proposal.run, proposal.gate, canvas))


def why_undelivered(proposal: Proposal) -> str:
    is_from_hook = proposal.gate is not None and proposal.gate.from_hook
    return "an agent takes a reason only with a denial" if is_from_hook else "its command has no {reason} in it"


def reason_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    if not proposal.reason:
        return []
    rows = list(paragraph([("reason  ", "dim")], proposal.reason, canvas.width, limit=2 * canvas.width))
    if not proposal.delivers_reason:
        undelivered = f"History keeps your reason, but the run will not get it: {why_undelivered(proposal)}."
        rows += paragraph([("! ", "warn")], undelivered, canvas.width, "warn")
    return rows


def repeat_rows(earlier: Decision | None, canvas: Canvas) -> list[Row]:
    """The warning that confirming sends something a second time."""
    if earlier is None or canvas.printed:  # the shell has been given --again
        return []
    warning = (
        f"Already {'done' if earlier.run_state else 'decided'}: {outcome_words(earlier)} "
        f"({earlier.user}, {clock_time(earlier.at, canvas.now)}). "
        f"To send this one as well, press {canvas.key_of('confirm_again')} and then {canvas.key_of('confirm')}."
    )
    return list(paragraph([("! ", "warn")], warning, canvas.width, "warn"))


def marked_request_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """One of several requests that are confirmed together, with its run and its command."""
    summary, gate = proposal.summary, proposal.gate
    assert gate
    asked = (row for row in asked_rows(summary, gate, canvas, whole=True) if row is not BLANK)
    facts = {**gate.request, **gate.setting}
    return [*asked, *fact_rows(facts, canvas.width), *will_run_rows(proposal.command, canvas)]


def listed_row(number: int, summary: Summary, gate: GateSummary, canvas: Canvas) -> Row:
    """One of several requests, in the list above them."""
    run = cell(summary.title, min(width_of(summary.title), canvas.width // 3))
    return fixed((f"{number:>2}. ", "dim"), (f"{run}  ", "busy"), *what_spans(gate, ""))


def left_rows(what: str, refusal: Refusal, canvas: Canvas) -> list[Row]:
    """Names a marked gate that will not be decided with the others."""
    text = f"{cell(what, min(width_of(what), canvas.width // 2))}: {refusal}"
    return list(paragraph([("✗ Skipped: ", "bad")], text, canvas.width, "bad", limit=LONGEST_NOTE))


def together_rows(proposals: Sequence[Proposal], total: int, canvas: Canvas) -> list[Row]:
    """What confirming will do to the marked gates that are not skipped."""
    if not proposals:
        return [fixed(("Nothing will run.", "bad"))]
    share = f"all {total:,}" if len(proposals) == total else f"{len(proposals):,} of {total:,}"
    line = fixed(("→ ", "dim"), (f"{proposals[0].action.capitalize()} {share}, each as a decision of its own.", ""))
    return [line, *reason_rows(min(proposals, key=lambda proposal: proposal.delivers_reason), canvas)]


def _resuming_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    rows = list(paragraph([("! ", "warn")], _ENDS_AGENT, canvas.width, "warn"))
    with suppress(Refusal):
        line = resume_command(proposal.run).to_print
        rows += paragraph([("  ", "")], "To resume the conversation:", canvas.width, "dim")
        rows += (
            [fixed((f"  {line}", "code"))] if canvas.printed else paragraph([("  ", "")], line, canvas.width, "code")
        )
    return rows


def erasure_rows(traces: Traces, canvas: Canvas) -> list[Row]:
    """What forgetting a run does."""
    counts = [
        plural(number, noun)
        for number, noun in ((traces.versions, "version"), (traces.decisions, "decision"))
        if number
    ]
    erased = f"the run, with {' and '.join(counts)}," if counts else "the run"
    text = f"This erases {erased} from history and its backups. Spend then leaves it out. It cannot be undone."
    rows = list(paragraph([("! ", "bad")], text, canvas.width, "bad"))
    if traces.open_claims:
        text = f"A fingerprint of {plural(traces.open_claims, 'decision')} stays, so that nothing is answered twice."
        rows += paragraph([("  ", "")], text, canvas.width, "dim")
    return rows


def _always_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """Each scope on offer, with what it would allow. The shell has been given its scope."""
    if not (proposal.gate and proposal.always):
        return []
    offers, rows = [proposal.always] if canvas.printed else proposal.gate.always, []
    column = max(len(offer.scope) for offer in offers)
    for offer in offers:
        is_picked = offer == proposal.always
        lead: Span = (f"{'→' if is_picked else ' '} {offer.scope:{column}}  ", "warn" if is_picked else "dim")
        rows += paragraph([lead], f"allows {offer.allows}", canvas.width, "" if is_picked else "dim")
    return rows


def _revoking_rows(proposal: Proposal) -> list[Row]:
    rows = [fixed(("→ ", "dim"), ("Its agent will have to ask again for:", ""))]
    return rows + [fixed((f"  {what}", "code")) for what in first_few(proposal.revokes, _MOST_REVOKED)]


def proposal_rows(proposal: Proposal, canvas: Canvas) -> list[Row]:
    """What confirming will do."""
    if proposal.erases:
        return erasure_rows(proposal.erases, canvas)
    if proposal.revokes:
        return _revoking_rows(proposal)
    if proposal.always:
        return [*_always_rows(proposal, canvas), *repeat_rows(proposal.earlier, canvas), *reason_rows(proposal, canvas)]
    rows = [fixed(("Pick an answer first: press the key beside it.", "warn"))] if proposal.needs_answer else []
    if proposal.destroys:
        rows += paragraph([("! ", "bad")], f"This {proposal.destroys}.", canvas.width, "bad")
    if proposal.ends_process:
        rows += _resuming_rows(proposal, canvas)
    rows += repeat_rows(proposal.earlier, canvas)
    if proposal.action == "hand_back":
        rows += paragraph([("! ", "warn")], _HANDED_BACK, canvas.width, "warn")
    if (
        canvas.short and proposal.gate and not proposal.gate.from_hook
    ):  # the request names its file too, but that line may be out of view
        source = tail(short_path(proposal.summary.path), canvas.width - 9)
        rows.append(fixed((f"asked in {source}", "dim")))
    if host := proposal.summary.key.host:
        rows += paragraph([("→ ", "dim")], f"{host} checks this again, and sends it there.", canvas.width, "dim")
    return [
        *rows,
        *reason_rows(proposal, canvas),
        *(() if host and not proposal.command.argv else will_run_rows(proposal.command, canvas)),
    ]


def refused_rows(refusal: Refusal, canvas: Canvas) -> list[Row]:
    return list(paragraph([("✗ ", "bad")], f"Nothing will run: {refusal}", canvas.width, "bad"))


def refusal_rows(what: str, refusal: Refusal, canvas: Canvas) -> list[Row]:
    reason = refused_rows(refusal, canvas)
    return [*paragraph([("◇ ", "dim")], what, canvas.width, "bold", limit=LONGEST_NOTE), BLANK, *reason]
