"""A run as Markdown, for a ticket or a colleague. All that comes from its document is in code spans and blocks."""

from collections.abc import Iterable, Iterator, Sequence

from ...core.domain.attention import condition_of
from ...core.domain.checks import Check
from ...core.domain.decisions import Decision
from ...core.domain.gate import Gate, has_expired
from ...core.domain.outcomes import outcome_words
from ...core.domain.run import Agent, Budget, Phase
from ...core.domain.spend.parts import cost_of_part
from ...core.domain.usual import excess_of, is_ticking, seconds_so_far
from ...core.domain.waits import Wait, waited_between
from ...core.domain.work import SHELL_CHANGES_UNKNOWN, Work
from ...core.session.inspection import Inspection
from ...core.text import duration, percent
from ...core.times import iso
from ..gates.requests import most_pressing_first
from ..text import marks
from ..text.amounts import used_and_limit
from ..text.lines import LONGEST_TEXT, Canvas
from ..text.markdown import code_block, literal
from .advice import time_words, why_of
from .budgets import budgets_title, gauged, spending_facts
from .checks import check_totals
from .rows import excess_words
from .sheets import run_facts
from .work import answer_title, failure_note, short_name

_MOST_ITEMS = 50  # in one section
_LONGEST = 4_000  # characters of a reason or a preview
_DIFFS_SHOWN = 200_000  # characters, of all files together


def _facts(facts: Iterable[tuple[str, object]], exact: bool = False) -> Iterator[str]:
    return (f"- **{label.capitalize()}:** {literal(str(value), _LONGEST, exact)}" for label, value in facts if value)


def _words(*texts: str | None) -> str:
    return " · ".join(literal(text) for text in texts if text)


def _figures(part: Phase | Agent, waits: Sequence[Wait], now: float) -> str:
    """Its time at work, its waits and its cost, in brackets."""
    found = []
    end = now if part.ended is None and part.status in ("running", "waiting") else part.ended
    if part.started and end:
        waited = waited_between(waits, part.started, end)
        found.append(duration(end - part.started - waited))
        found += [f"and {duration(waited)} waiting for a person"] if waited else []
    if cost := cost_of_part(part).text:
        found.append(cost)
    return f" ({', '.join(found)})" if found else ""


def _phase(phase: Phase, waits: Sequence[Wait], now: float) -> Iterator[str]:
    glyph, words = "!" if phase.trouble else marks.of_status(phase.status).glyph, (phase.summary, phase.trouble)
    yield f"- {glyph} {phase.status}{_figures(phase, waits, now)}: {_words(phase.name, *words)}"
    for agent in phase.agents[:_MOST_ITEMS]:
        about = _words(agent.name, agent.model, agent.summary, agent.trouble)
        yield f"  - {marks.of_status(agent.status).glyph} {agent.status}{_figures(agent, waits, now)}: {about}"
    yield from (f"  {line}" for line in _more(phase.agents))


def _decision(made: Decision) -> str:
    line = f"- {iso(made.at)}: {literal(outcome_words(made))} by {literal(made.user)}: {literal(made.what)}"
    told = [f"{label} {literal(text)}" for label, text in (("answer", made.answer), ("reason", made.reason)) if text]
    return "; ".join([line, *told])


def _files(work: Work, folder: str | None) -> Iterator[str]:
    for file in work.files:
        yield f"- {literal(short_name(file, folder))}: +{file.added:,} −{file.removed:,}"
    yield from ("", f"{SHELL_CHANGES_UNKNOWN.capitalize()}.") if work.files else ()
    room = _DIFFS_SHOWN
    for number, file in enumerate(work.files):
        if room <= 0:
            yield from ("", f"The diffs of the last {len(work.files) - number:,} are left out, for their length.")
            return
        yield from ("", *code_block(file.diff, "diff", room))
        room -= len(file.diff)


def _failures(work: Work) -> Iterator[str]:
    for failure in work.failed_commands[:_MOST_ITEMS]:
        note = failure_note(failure)
        brackets = f" ({note})" if note else ""
        if "\n" in failure.command.strip():  # on one line, it would be another command
            yield from (f"This script{brackets}:", "", *code_block(failure.command, "sh", _LONGEST))
        else:
            yield literal(failure.command, _LONGEST) + brackets
        yield from ("", *code_block(failure.output or "no output", "", _LONGEST), "")
    yield from _more(work.failed_commands)


def _time_and_cost(inspection: Inspection, canvas: Canvas) -> dict[str, object]:
    summary = inspection.summary
    seconds = seconds_so_far(summary, condition_of(summary, canvas.now, canvas.stale_after), canvas.now)
    excess = excess_of(inspection.usual, summary.cost, seconds)
    return {
        "time": time_words(inspection, canvas),
        "cost": summary.price.text,
        "unusual": excess_words(excess) if excess else None,
    }


def _gate(gate: Gate, inspection: Inspection, now: float) -> Iterator[str]:
    """A request that can still be decided is shown exactly."""
    is_live = not has_expired(gate.expires, now)
    expiry = "expires" if is_live else "expired"
    command = inspection.approve_command(gate.id)
    facts = {"asks": gate.what, "gate": gate.id, "options": ", ".join(gate.options), expiry: iso(gate.expires)}
    yield from _facts(facts.items(), exact=is_live)
    if command:
        yield f"- **To approve:** {literal(command.to_print, LONGEST_TEXT)}"
    if gate.preview:
        language = "diff" if gate.preview.kind == "diff" else ""
        yield from ("", *code_block(gate.preview.text, language, _LONGEST, exact=is_live))
    yield ""


def _check(check: Check) -> Iterator[str]:
    mark = marks.of_verdict(check.passed)
    yield f"- {mark.glyph} {mark.word}: {_words(check.name, check.group, check.reason)}"
    yield from (f"  - {literal(note.text)}" for note in check.notes[:_MOST_ITEMS])


def _budget(budget: Budget) -> str:
    share = "" if budget.fraction is None else f"{percent(budget.fraction)}: "
    return f"- {share}{_words(budget.name, used_and_limit(budget))}" + (" (ended)" if budget.ended else "")


def _more(items: Sequence[object]) -> list[str]:
    return [f"- and {len(items) - _MOST_ITEMS:,} more"] if len(items) > _MOST_ITEMS else []


def run_markdown(inspection: Inspection, canvas: Canvas) -> list[str]:
    """Its lines. Checks that passed are only counted, and phases that have not begun are left out."""
    run, summary, step = inspection.run, inspection.summary, inspection.next_command
    work, decisions = inspection.work or Work(), inspection.decisions
    condition = condition_of(summary, canvas.now, canvas.stale_after)
    mark = marks.of_run(condition)
    lines = [f"### {mark.glyph} {literal(summary.title)}: {mark.word}", ""]
    lines += _facts([("why", why_of(inspection, canvas)[0]), ("next", run.next.text if run.next else None)])
    lines += [f"- **Command:** {literal(step.to_print, LONGEST_TEXT)}"] if step else []
    lines += _facts(("alert", note.text) for note in run.notes[:_MOST_ITEMS])
    lines += _facts(("alert", trouble) for trouble in work.troubles)
    lines += _facts(_time_and_cost(inspection, canvas).items())
    lines += _facts([("project", summary.project), *run_facts(inspection, canvas).items()])
    gates = most_pressing_first(run.gates, canvas.now)
    checks = sorted((check for check in run.checks if not check.passed), key=lambda check: check.passed is None)
    phases = [phase for phase in run.phases if phase.status != "queued"]
    budgets = sorted((b for b in gauged(run) if b.used is not None), key=lambda budget: -(budget.fraction or 0))
    totals = "".join(text for text, _ in check_totals(run.checks))
    shown_phases = phases[-_MOST_ITEMS:] if run.open_ended else phases[:_MOST_ITEMS]
    until = canvas.now if is_ticking(condition) else run.updated
    sections = {
        answer_title(run): code_block(work.answer, "text", LONGEST_TEXT) if work.answer else [],
        "Failed commands": list(_failures(work)),
        "Approvals": [*(line for g in gates[:_MOST_ITEMS] for line in _gate(g, inspection, canvas.now)), *_more(gates)],
        "Checks": [
            *([totals, ""] if totals else []),
            *(line for check in checks[:_MOST_ITEMS] for line in _check(check)),
            *_more(checks),
        ],
        "Phases and agents": [
            *(line for phase in shown_phases for line in _phase(phase, inspection.waits, until)),
            *_more(phases),
        ],
        "Decisions": [*map(_decision, decisions[-_MOST_ITEMS:]), *_more(decisions)],
        budgets_title(inspection): [
            *(f"- {_words(label, text)}" for label, text in spending_facts(inspection)),
            *map(_budget, budgets[:_MOST_ITEMS]),
            *_more(budgets),
        ],
        "Files changed": list(_files(work, run.folder)),
    }
    for title, body in sections.items():
        if body:
            lines += ["", f"#### {title}", "", *(body if body[-1] else body[:-1])]
    return lines
