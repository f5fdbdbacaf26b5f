"""Reduces a run to its summary, and carries over what one of the two knows and the other does not."""

import json
import zlib
from operator import attrgetter

from ...masking import mask
from ..text import cut, first_few, percent
from .checks import score, tally
from .gate import Gate, OutsideDecision
from .run import WARN_AT, Agent, Budget, Header, Run, Usage, total_tokens
from .spend.costs import add_up
from .status import ENDED
from .summary import GateSummary, Limit, Location, RequestDigest, Summary, digest_of

_TEXT_LIMIT = 2_000
_MOST_LIMITS = 8
_DIP = 0.1  # of a budget: falling this far under a threshold, and no further, is not leaving it
_LONGEST_STRUGGLE = 80
_header_of = attrgetter(*Header.__struct_fields__)


def _short(text: str | None) -> str | None:
    return cut(text, _TEXT_LIMIT) if text else text


def _brief(decision: OutsideDecision) -> OutsideDecision:
    return decision._replace(what=cut(mask(decision.what), _TEXT_LIMIT), by=cut(decision.by, 100))


def _cases(run: Run) -> str:
    """One string, which all the runs with the same cases can share."""
    if not run.dry_run and run.kind != "execution":
        return ""
    ids = run.dry_run.milestones if run.dry_run else [execution.case for execution in run.executions]
    return " ".join(sorted({f"{digest_of(id):x}" for id in ids}))


def summarize_gate(gate: Gate) -> GateSummary:
    terms = {label: value for label, value in gate.request.items() if value}
    asked = [gate.what, gate.kind, gate.preview.text if gate.preview else None, list(gate.options), terms]
    request = RequestDigest(zlib.crc32(json.dumps(asked, sort_keys=True, default=dict).encode()))
    what = cut(gate.what, _TEXT_LIMIT)
    return GateSummary(
        gate.id,
        what,
        _short(gate.kind),
        gate.since,
        gate.expires,
        _short(gate.hint),
        request,
        unreadable=gate.unreadable,
        asker=_short(gate.asker),
        from_hook=gate.from_hook,
        risks=tuple(gate.risks),
        offers_always=bool(gate.always),
    )


def _limits(run: Run) -> tuple[Limit, ...]:
    if run.status in ENDED:
        return ()
    limits = []
    for budget in sorted(run.budgets, key=lambda budget: (not budget.counted, -(budget.fraction or 0))):
        name, used = cut(budget.name, 100), budget.fraction or 0
        if budget.counted and used >= WARN_AT:
            limits.append(Limit(name, f"{name} at {percent(used)}", used >= 1))
        elif budget.alarm and run.status == "running":
            limits.append(Limit(name, cut(budget.alarm, 100), False, budget.resets))
    return tuple(limits[:_MOST_LIMITS])


def with_estimate_counted(summary: Summary) -> Summary:
    """Counts a run's estimated cost against its limit, where its producer could give only the limit."""
    used = Budget("cost", summary.cost, summary.cost_limit).fraction
    if used is None or not summary.cost_estimated:
        return summary
    is_tightest, limits = used >= (summary.budget_used or 0), summary.limits
    if summary.status not in ENDED and used >= WARN_AT:
        limit = Limit("cost", f"cost at ≈{percent(used)}", used >= 1)
        limits = (limit, *limits) if is_tightest else (*limits, limit)
    return summary.replace(budget_used=used if is_tightest else summary.budget_used, limits=limits)


def with_estimate_shown(run: Run, summary: Summary) -> Run:
    """Fills in the gauge that `with_estimate_counted` counts."""
    if summary.cost_limit is None or not summary.cost_estimated:
        return run
    return run.replace(budgets=[one.replace(used=summary.cost) if one.takes_estimate else one for one in run.budgets])


def _hovering(run: Run) -> tuple[tuple[str, bool], ...]:
    found = [
        (cut(budget.name, 100), spent)
        for budget in (() if run.status in ENDED else run.budgets)
        for spent, threshold in ((False, WARN_AT), (True, 1))
        if (budget.fraction or 0) >= threshold - _DIP
    ]
    return tuple(found[: 2 * _MOST_LIMITS])


def _struggle(agent: Agent) -> str:
    return cut(" ".join((agent.error or agent.trouble or agent.struggle or "").split()), _LONGEST_STRUGGLE)


def _says_more_than_counts(usage: Usage) -> bool:
    return bool(usage.model or usage.at) or usage.cost is not None or not usage.whole


def _has_counts(run: Run) -> bool:
    """Usage may tell only what was paid, and when."""
    return any(one.all_tokens for one in run.usage)


def _failure(run: Run) -> str:
    """The name of its first failed check, or else why it stopped."""
    if run.status not in ("failed", "error", "blocked"):
        return ""
    checks = run.rows if run.status == "failed" else ()
    words = next((check.name for check in checks if check.failed), run.why or "")
    return " ".join(words[:_LONGEST_STRUGGLE].split())


def summarize(run: Run, location: Location) -> Summary:
    rounds = [part for phase in run.phases for part in (phase, *phase.iterations)]
    struggling = () if run.status in ENDED else run.struggling
    shape = (
        run.status,
        run.state,
        run.stage,
        tuple([flag.name for flag in run.flags]),
        [(part.name, part.status, "".join([a.name + a.status for a in part.agents])) for part in rounds],
        [(gate.id, gate.what) for gate in run.gates],
        [(check.name, check.passed) for check in run.checks],
        *[note.text for note in run.notes],
        *[(agent.struggle, agent.trouble) for agent in struggling],
    )
    tightest, executions = run.tightest, run.matrix_executions
    header = dict(zip(Header.__struct_fields__, _header_of(run), strict=True))
    header.update(  # a summary is small and never changes, whatever the document holds
        title=cut(run.title if run.title.strip() else run.key.id, _TEXT_LIMIT),
        project=cut(run.project, 200),
        state=cut(run.state, 100) if run.state else run.state,
        stage=cut(run.stage, 100),
        asker=_short(run.asker),
        signs=tuple(run.signs),
        topics=tuple(run.topics),
        related=tuple(run.related),
        outside_decisions=tuple(map(_brief, run.outside_decisions)),
        skipped=tuple(first_few(run.skipped)),
    )
    return Summary(
        **header,
        location=location,
        gate_summaries=tuple(map(summarize_gate, run.gates)),
        token_counts=None if run.tokens is None and not _has_counts(run) else total_tokens(run.usage),
        spent=tuple(add_up(run.usage)) if any(map(_says_more_than_counts, run.usage)) else (),
        cases=_cases(run),
        spec_version=run.dry_run.version[:12] if run.dry_run else "",
        check_counts=tally(run.checks),
        execution_counts=score(executions) if executions else (0, 0, 0),
        has_matrix=run.kind == "campaign" or (run.kind == "run" and bool(executions)),
        budget_used=tightest.fraction if tightest else None,
        limits=_limits(run),
        cost_limit=next((budget.limit for budget in run.budgets if budget.takes_estimate), None),
        hovering=_hovering(run),
        struggling=len(struggling),
        struggle=_struggle(struggling[0]) if struggling else _failure(run),
        names_logs=bool(run.log) or any(agent.log for phase in run.phases for agent in phase.agents),
        shape=digest_of(shape),
        spending=digest_of((run.tokens, run.cost, [budget.used for budget in run.budgets])),
    )


def outline(summary: Summary) -> Run:
    """As much of a run as its summary tells, for when its document cannot be read."""
    return Run(
        key=summary.key,
        title=summary.title,
        status=summary.status,
        state=summary.state,
        updated=summary.updated,
        started=summary.started,
        project=summary.project,
        flags=summary.flags,
        tokens=summary.tokens,
        cost=summary.unpriced().cost,
        cost_estimated=summary.unpriced().cost_estimated,
        subscription=summary.subscription,
        usage=summary.spent or ([Usage(summary.token_counts)] if summary.token_counts else ()),
        gates=[
            Gate(gate.id, gate.what, gate.kind, gate.since, gate.expires, gate.hint) for gate in summary.gate_summaries
        ],
    )
