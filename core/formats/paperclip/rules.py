"""The rules by which Paperclip's scorer judges `base` and `traceLineage`, for an observation with no scorecard."""

from collections.abc import Iterator, Sequence

from ....models import paperclip as model
from ...domain.checks import Check
from ...domain.run import Budget
from ...text import amount, plural
from ..base import joined

OUT_OF_REACH = "the trace checks, since only Paperclip's catalogue says what this case expects"
NOT_JUDGED = Check("catalogue-rules", None, "not judged, and nor is trace.wireEvents", "trace")


def judged(observation: model.PaperclipObservation) -> list[Check]:
    """A check for each rule whose fields are present."""
    base = observation.base
    return [
        *_calls(base),
        *_outcome(base),
        *_trace(base),
        *_capture(observation.trace_lineage),
        *(_within(budget, budget.limit) for budget in budgets(base) if budget.limit is not None),
        *_unreadable(base),
    ]


def budgets(base: model.Base) -> list[Budget]:
    used, limit = base.efficiency or model.Efficiency(), base.budget or model.Limits()
    gauges = [
        Budget("latency", used.latency_ms, limit.max_latency_ms, "ms"),
        Budget("tokens", used.total_tokens, limit.max_total_tokens, "tokens"),
        Budget("cost", used.cost_usd, limit.max_cost_usd, "usd"),
        Budget("attempts", used.attempts, limit.max_attempts),
    ]
    return [gauge for gauge in gauges if gauge.used is not None or gauge.limit is not None]


def _rule(group: str, name: str, fault: str | None, hard: bool = False) -> Check:
    return Check(name, fault is None, joined("must pass" if hard else None, fault) if fault else None, group)


def _fault_naming(words: str, names: Sequence[str]) -> str | None:
    """The words, followed by the names. With no names there is no fault."""
    return f"{words} {', '.join(dict.fromkeys(names))}" if names else None


def _calls(base: model.Base) -> Iterator[Check]:
    if base.observed_calls is None:
        return
    made = ["a call with no name" if call is None else call for call in base.observed_calls]
    if base.forbidden_calls is not None:
        forbidden = set(base.forbidden_calls)
        fault = _fault_naming("made the forbidden call", [call for call in made if call in forbidden])
        yield _rule("calls", "forbidden-calls", fault, hard=True)
    if base.control_plane_owned is not None:
        fault = _fault_naming(
            "the control plane owns this action, yet it called", made if base.control_plane_owned else ()
        )
        yield _rule("calls", "control-plane-owned", fault, hard=True)
    if base.expected_calls is not None:
        expected, seen = set(base.expected_calls), set(made)
        missing = [call for call in base.expected_calls if call not in seen]
        yield _rule("calls", "expected-calls", _fault_naming("never called", missing))
        extra = [call for call in made if call not in expected]
        yield _rule("calls", "unexpected-calls", _fault_naming("was not expected to call", extra))


def _unmet(expectation: model.Expectation) -> str:
    return f"it was {expectation.observed or 'not observed'}, and should be {expectation.expected}"


def _outcome(base: model.Base) -> Iterator[Check]:
    if access := base.authorization:
        # Only being allowed matters: "denied" where "absent" was expected passes.
        differs = (access.expected == "allowed") != (access.observed == "allowed")
        fault = _unmet(access) if differs else None
        yield _rule("outcome", "authorization", fault, hard=access.observed == "allowed")
    if state := base.final_state:
        fault = _unmet(state) if state.observed != state.expected else None
        yield _rule("outcome", "final-state", fault)


def _trace(base: model.Base) -> Iterator[Check]:
    if (trace := base.trace) is None:
        return
    ids = {"runId": trace.run_id, "sessionId": trace.session_id, "turnId": trace.turn_id, "itemId": trace.item_id}
    yield _rule("trace", "trace-ids", _fault_naming("it lacks", [name for name, value in ids.items() if not value]))
    yield _rule("trace", "terminal-event", None if trace.terminal_present else "the trace has no terminal event")
    receipts, calls = trace.receipt_ids or (), base.observed_calls or ()
    fault = None if all(receipts) else "a receipt has no id"
    if len(receipts) < len(calls):
        fault = f"{plural(len(receipts), 'receipt')} for {plural(len(calls), 'call')}"
    yield _rule("trace", "receipt-per-call", fault)


def _capture(lineage: model.TraceLineage) -> Iterator[Check]:
    if lineage.capture == "on":
        captured = lineage.frame_count > 0 and lineage.byte_count > 0
        yield _rule("trace", "frames-captured", None if captured else "capture was on, and holds nothing")
        yield _rule("trace", "frame-digests", None if lineage.digest_verified else "the digest was not verified")
        yield _rule("trace", "frame-order", None if lineage.ordered else "the frames are out of order")


def _within(budget: Budget, limit: float) -> Check:
    allowed, fault = amount(limit, budget.unit), None
    if budget.used is None:
        fault = f"no figure to hold against the budget of {allowed}"
    elif budget.used > limit:
        used = amount(budget.used, budget.unit)
        fault = f"just over the budget of {allowed}" if used == allowed else f"{used} is over the budget of {allowed}"
    return _rule("efficiency", f"{budget.name}-budget", fault)


def _unreadable(base: model.Base) -> Iterator[Check]:
    """A field of the wrong shape switches its rule off, which must not look like a pass."""
    for name, field in model.Base.model_fields.items():
        if name in base.model_fields_set and getattr(base, name) is None:
            yield Check(
                field.alias or name, None, "not judged: it does not have the shape that Paperclip writes", "base"
            )
