"""Translates the model of one document into a Run."""

import json
import re
from collections.abc import Sequence

from ....models import runhud as model
from ....models.runhud import Forgiving
from ...domain.checks import Check
from ...domain.gate import Gate, Preview
from ...domain.risks import Risk
from ...domain.run import ANSWER_ITS_REQUEST, Agent, Budget, NextStep, Phase, Run, RunKey, Tokens, Usage, whole_cost
from ...domain.status import STATUSES, Status
from ..base import as_written

FORMAT_NAME = "runhud"

_USUAL_WORDS: dict[Status, str] = {
    "queued": "pending scheduled not_started todo created",
    "running": "in_progress started active working processing",
    "waiting": "waiting_approval waiting_for_approval awaiting_approval needs_approval waiting_for_input",
    "paused": "suspended",
    "completed": "done success succeeded successful complete finished ok passed",
    "failed": "failure fail",
    "error": "errored crashed",
    "cancelled": "canceled aborted",
}
_STATUS_OF: dict[str, Status] = {word: status for status, words in _USUAL_WORDS.items() for word in words.split()}
_STATUS_OF.update(STATUSES)


def run_of(document: model.RunhudRun, reading: Forgiving) -> Run:
    """`reading` is what read the document. Items of `usage` that hold no counts are added to its `skipped`."""
    status, project = _status(document.status), (document.project or "").strip()
    updated, asker = reading.seconds.get(document.updated), document.asker or None
    phases = [_phase(phase, reading) for phase in document.phases or ()]
    reached = [phase.name for phase in phases if phase.status != "queued"]
    gates = [_gate(gate, asker, reading) for gate in document.gates or ()]
    usage = _usage(document, phases, reading)
    tokens = document.tokens
    if tokens is None and any(any(item.tokens) or item.cost is None for item in usage):  # or it tells only of cost
        tokens = sum(sum(item.tokens) for item in usage)
    advice = document.next or (ANSWER_ITS_REQUEST.text if gates else None)
    details: dict[str, object] = dict(document.details) if document.details is not None else {"details": None}
    if not updated:
        details["updated, as written"] = model.as_text(reading.written(document, "updated"))
    return Run(
        key=RunKey(FORMAT_NAME, project, document.id),
        title=document.title or document.id,
        project=project,
        status=status,
        stage=as_written(document.status, status) or (reached[-1] if reached else ""),
        started=reading.seconds.get(document.started),
        updated=updated or 0,
        rank=(updated,) if updated else (),
        tokens=tokens,
        usage=usage,
        cost=whole_cost(usage) if document.cost_usd is None else document.cost_usd,
        why=document.why or None,
        next=NextStep(advice) if advice else None,
        log=document.log or None,
        phases=phases,
        budgets=[_budget(budget, reading) for budget in document.budgets or ()],
        gates=gates,
        asker=asker,
        checks=[_check(check) for check in document.checks or ()],
        details=details,
        skipped=reading.skipped,
    )


def _status(word: str | None) -> Status:
    """Returns our status for a word. People often write an enum's name, such as IN_PROGRESS or Status.DONE."""
    if word is None:
        return "unknown"
    if word in _STATUS_OF:
        return _STATUS_OF[word]
    name = word.strip().lower().rpartition("status.")[2]
    return _STATUS_OF.get(re.sub(r"[ -]", "_", name), "unknown")


def _usage(document: model.RunhudRun, phases: Sequence[Phase], reading: Forgiving) -> list[Usage]:
    """Usage that names no model is of the agents' model, if they all have the same one."""
    if not isinstance(document.usage, list):  # forgiving makes a list of one object too
        return []
    models = {agent.model for phase in phases for agent in phase.agents}
    only_model = models.pop() if len(models) == 1 else None
    usage = []
    for item in document.usage:
        counts = {kind: count for kind in Tokens._fields if (count := getattr(item, kind)) is not None}
        lacks_a_count = any(reading.is_unreadable(item, kind) for kind in Tokens._fields)
        if counts or item.cost_usd is not None:
            whole = not (item.partial or lacks_a_count)
            used = Usage(Tokens(**counts), item.model or only_model, reading.seconds.get(item.at), item.cost_usd, whole)
            usage.append(used._replace(longest_request=item.longest_request or 0))
        elif not lacks_a_count:
            reading.skip("usage", "counts of input, output, cache_read and cache_write")
    written = reading.written(document, "usage")
    if usage and isinstance(written, list) and len(usage) < len(written) - written.count(None):
        usage.append(Usage(Tokens(), whole=False))  # stands for the items that could not be read
    return usage


def _agent(agent: model.Agent, reading: Forgiving) -> Agent:
    status = _status(agent.status)
    return Agent(
        agent.name,
        status,
        agent.model,
        as_written(agent.status, status, agent.summary),
        agent.tokens,
        started=reading.seconds.get(agent.started),
        ended=reading.seconds.get(agent.ended),
        cost=agent.cost_usd,
        log=agent.log or None,
    )


def _phase(phase: model.Phase, reading: Forgiving) -> Phase:
    status = _status(phase.status)
    started, ended = reading.seconds.get(phase.started), reading.seconds.get(phase.ended)
    agents = [_agent(agent, reading) for agent in phase.agents or ()]
    return Phase(phase.name, status, started, ended, agents, as_written(phase.status, status))


def _budget(budget: model.Budget, reading: Forgiving) -> Budget:
    limits_cost = (budget.name, budget.unit) == ("cost", "usd")
    return Budget(
        budget.name,
        budget.used,
        budget.limit,
        budget.unit,
        limit_unknown=reading.is_unreadable(budget, "limit"),
        takes_estimate=limits_cost and budget.used is None and not reading.is_unreadable(budget, "used"),
    )


def _check(check: model.Check) -> Check:
    return Check(check.name, check.passed, check.reason, case=check.case, candidate=check.candidate)


def _preview(gate: model.Gate, reading: Forgiving) -> Preview | None:
    if not gate.preview:
        return None
    if isinstance(reading.written(gate, "preview"), dict | list):
        return Preview("json", gate.preview)
    return Preview("diff" if gate.preview.startswith(("diff ", "--- ", "@@ ")) else "command", gate.preview)


def _risks(what: str, preview: Preview | None) -> Sequence[Risk]:
    """A preview is a command, a tool's input or prose, and the document does not say which."""
    if preview is None or preview.kind == "diff" or re.match(r"\s*[A-Z][a-z]*\s", preview.text):  # a sentence
        return ()
    from ...domain.risks import judging, paths  # few runs have a request, and a list builds very many

    try:
        risks = judging.risks_of_call(what, json.loads(preview.text), paths.Folders())
    except (ValueError, RecursionError):
        risks = judging.risks_of_command(preview.text, paths.Folders())
    # What does not parse may be prose. Nor does the document say which folder is the run's.
    return [risk for risk in risks if risk.kind not in ("unreadable", "outside") or risk.text.startswith("eval ")]


def _gate(gate: model.Gate, asker: str | None, reading: Forgiving) -> Gate:
    unanswered = unreadable = None
    if reading.is_unreadable(gate, "expires"):
        unanswered, unreadable = f"it expires at “{reading.written(gate, 'expires')}”", "expiry"
    if reading.is_unreadable(gate, "options"):
        unreadable = "options"
    if model.as_text(reading.written(gate, "id")) is None:  # `gate.id` is then only its number in the list
        unreadable = "id"
    preview = _preview(gate, reading)
    return Gate(
        gate.id,
        gate.what or gate.id,
        gate.kind,
        reading.seconds.get(gate.since),
        reading.seconds.get(gate.expires),
        gate.hint,
        preview=preview,
        risks=_risks(gate.what or "", preview),
        options=gate.options or (),
        unanswered=unanswered,
        asker=asker,
        unreadable=unreadable,
    )
