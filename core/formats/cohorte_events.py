"""A Cohorte run's events: those of a watched stream, and its host's output."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..domain.gate import OutsideDecision
from ..domain.run import Event
from ..times import parse_time
from .base import joined, member
from .events import JsonLines, TextLog

_ACTIONS = {"allow": "approve", "deny": "deny"}  # by a decision's first word, as in "allow-once"


def _text(line: Any, *path: str) -> str | None:
    return value if isinstance(value := member(line, *path), str) else None


def short_id(agent_id: str) -> str:
    return agent_id.removeprefix("agt_")


def _who_decided(line: Any) -> str | None:
    """For an `approval.resolved` event, such as "deny by sam (cli)"."""
    if not (actor := _text(line, "payload", "actor", "id")):
        return None
    transport = _text(line, "payload", "actor", "transport")
    return f"{_text(line, 'payload', 'decision') or 'decided'} by {actor}" + (f" ({transport})" if transport else "")


def _events_of(run_id: str, line: Any) -> Iterator[Event]:
    kind = _text(line, "type")
    if kind and kind not in ("heartbeat", "snapshot") and _text(line, "runId") == run_id:
        at, agent = parse_time(_text(line, "timestamp")), _text(line, "agent", "agentId")
        decided = _who_decided(line) if kind == "approval.resolved" else None
        yield Event(
            at,
            short_id(agent) if agent else None,
            kind.partition(".")[0],
            joined(_text(line, "summary"), decided) or kind,
        )


def sources(run_id: str) -> list[JsonLines | TextLog]:
    host = TextLog(f"{run_id}/host.log", partial(Event, None, "host", "log"), in_project=".cohorte/runs")
    return [JsonLines(run_id, partial(_events_of, run_id)), host]


def outside_decisions(additions: Sequence[Any]) -> tuple[OutsideDecision, ...]:
    """Of the events that resolve a request, those that say who allowed or denied it."""
    asked = {_text(one, "request", "approvalId"): one["request"] for one in additions if one["kind"] == "approval"}
    found: dict[str, OutsideDecision] = {}
    for addition in additions:
        gate, actor = _text(addition, "request", "approvalId"), _text(addition, "request", "actor", "id")
        action = _ACTIONS.get((_text(addition, "request", "decision") or "").partition("-")[0])
        if addition["kind"] == "approval.resolved" and gate and actor and action:
            what = joined(_text(asked.get(gate), "tool"), _text(asked.get(gate), "reason"), by=": ")
            at = parse_time(_text(addition, "timestamp"))
            found[gate] = OutsideDecision(gate, what or f"gate {gate}", action, actor, at)
    return tuple(found.values())
