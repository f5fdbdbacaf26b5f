"""The details of anything that can be selected."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from ...core.domain.attention import condition_of
from ...core.domain.checks import Check
from ...core.domain.decisions import Decision
from ...core.domain.details import labelled
from ...core.domain.run import Agent, Budget, Phase
from ...core.domain.spend.parts import cost_of_part
from ...core.domain.summary import Problem
from ...core.session.inspection import Inspection
from ...core.sources.base import Loaded
from ...core.system.json_parsing import parsed
from ...core.text import amount, duration, percent
from ...core.times import iso
from ..gates.decisions import decision_rows
from ..text.details import detail_rows
from ..text.facts import fact_rows
from ..text.lines import BLANK, LONGEST_NOTE, Canvas, Row, tail
from ..text.marks import of_status, of_verdict
from .budgets import spending_facts
from .checks import note_rows


class Sheet(NamedTuple):
    title: str
    rows: Callable[[Canvas], Sequence[Row]]


def _sheet(title: str, facts: dict[str, object], details: object = None) -> Sheet:
    def rows(canvas: Canvas) -> list[Row]:
        said = [(label, text) for _, label, text in labelled(facts)]
        more = list(detail_rows(details, canvas.width, said))
        return [*fact_rows(facts, canvas.width), *([BLANK, *more] if more else ())]

    return Sheet(title, rows)


def run_facts(inspection: Inspection, canvas: Canvas) -> dict[str, object]:
    run, summary = inspection.run, inspection.summary
    condition = condition_of(summary, canvas.now, canvas.stale_after)
    return {
        "run": str(run.key),
        "status": ", ".join([condition.status, *condition.flag_names])
        + (f" ({run.state})" if run.state not in (None, condition.status) else ""),
        "updated": iso(run.updated),
        "started": iso(run.started),
        "source": summary.where + (" (from history)" if summary.version or summary.is_past else ""),
        "sandbox": run.sandbox,
        "log": run.log,
    }


def _without_middle(text: str, width: int) -> str:
    """Shortens an id or a path, whose two ends say the most."""
    start = width // 3
    return text if len(text) <= width else text[:start] + tail(text, width - start)


def about_rows(inspection: Inspection, canvas: Canvas) -> list[Row]:
    """The start of a run's details, for the pane that takes whatever room is left. The run's sheet has them whole."""
    own, room = run_facts(inspection, canvas), canvas.width - len("updated  ")
    for label in ("run", "source", "log"):
        if isinstance(text := own[label], str):
            own[label] = _without_middle(text, room)
    return [
        *fact_rows(own, canvas.width, LONGEST_NOTE, subject=inspection),
        *detail_rows(inspection.run.details, canvas.width, limit=LONGEST_NOTE, most=60, subject=inspection),
    ]


def _run_sheet(inspection: Inspection) -> Sheet:
    run = inspection.run

    def rows(canvas: Canvas) -> Sequence[Row]:
        facts = {
            "title": run.title,
            **run_facts(inspection, canvas),
            "why": run.why,
            "its reply": run.remark,
            **{label.lower(): text for label, text in run.headlines},
            "plan": [f"{of_status(step.status).glyph} {step.name}" for step in run.plan],
            "notes": [": ".join(filter(None, (note.severity, note.text))) for note in run.notes],
            "next": run.next.text if run.next else None,
            "command": inspection.next_command.to_paste if inspection.next_command else None,
            **dict(spending_facts(inspection)),
        }
        return _sheet("", facts, run.details).rows(canvas)

    return Sheet(run.title, rows)


def _exactly(number: float | None, unit: str | None = None) -> str | None:
    if number is None:
        return None
    return amount(number, unit) if unit in ("usd", "ms", "%") else f"{number:,.15g}"


def _work_sheet(item: Phase | Agent) -> Sheet:
    facts: dict[str, object] = {"name": item.name, "status": item.status, "summary": item.summary}
    facts |= {"started": iso(item.started), "ended": iso(item.ended), "cost": cost_of_part(item).text}
    if isinstance(item, Agent):
        facts |= {
            "trouble": " · ".join(filter(None, (item.struggle, item.trouble))),
            "model": item.model,
            "tokens": _exactly(item.tokens),
            "token limit": _exactly(item.token_limit),
            "log": item.log,
            "duration": None if item.duration is None else duration(item.duration),
        }
    else:
        facts["trouble"] = item.trouble
        facts |= {"iterations": len(item.iterations) or None, "agents": [f"{a.name}: {a.status}" for a in item.agents]}
    return _sheet(item.name, facts, item.details)


def _budget_sheet(budget: Budget) -> Sheet:
    share = "" if budget.fraction is None else f" ({percent(budget.fraction)})"
    facts = {
        "name": budget.name,
        "used": (_exactly(budget.used, budget.unit) or "unknown") + share,
        "limit": "unknown" if budget.limit_unknown else _exactly(budget.limit, budget.unit) or "none",
        "unit": None if budget.unit in ("usd", "ms", "%", budget.name) else budget.unit,
        "note": None if budget.accumulates else "this is its level now, which can fall again",
        "resets": iso(budget.resets),
    }
    return _sheet(budget.name, facts, budget.details)


def _check_sheet(check: Check) -> Sheet:
    facts = {"name": check.name, "group": check.group, "result": of_verdict(check.passed).word, "reason": check.reason}
    facts |= {"case": check.case, "candidate": check.candidate}
    rows = _sheet("", dict(facts), check.details).rows
    return Sheet(check.name, lambda canvas: [*note_rows(check.notes, canvas.width), *rows(canvas)])


def sheet_of(subject: object) -> Sheet | None:
    match subject:
        case Inspection():
            return _run_sheet(subject)
        case Phase() | Agent():
            return _work_sheet(subject)
        case Budget():
            return _budget_sheet(subject)
        case Check():
            return _check_sheet(subject)
        case Decision():
            return Sheet("Decision", partial(decision_rows, subject))
        case Problem():
            return _sheet("Problem", {"file": subject.path, "problem": subject.message})
    return None


def _indented(document: object) -> str:
    """Joins the pieces a few at a time. All at once they take five times the text's memory, which Python then keeps."""
    pieces, parts = json.JSONEncoder(indent=2, ensure_ascii=False, default=parsed).iterencode(document), []
    while part := "".join(islice(pieces, 1_000)):
        parts.append(part)
    return "".join(parts)


def json_text(loaded: Loaded) -> str:
    """The run's trimmed document as JSON, followed by any other documents that add to the run."""
    try:
        return "\n".join(map(_indented, (loaded.document, *loaded.additions)))
    except RecursionError:
        return "This document is nested too deeply to show."
