"""The agents' turns, their tokens and the tools that they were denied, from the engine's events."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ....models import cohorte_engine as model
from ...domain.checks import Note
from ...domain.run import Agent, Tokens, Usage
from ...domain.status import Status
from ...numbers import total
from ...text import count, money, plural
from ...times import parse_time
from ..base import as_written, joined

_STATUS: dict[str, Status] = {"completed": "completed", "failed": "failed", "stopped": "cancelled"}
_CACHE_IN_INPUT: dict[str | None, bool] = {"claude": False, "codex": True}  # whether `input_tokens` counts cached ones
_OF_A_TURN = ("agent.turn.started", "agent.turn.finished", "agent.usage", "agent.tool", "agent.permission.denials")


@dataclass(slots=True)
class Turn:
    phase: str
    name: str
    started: float | None
    open: bool = True
    ended: float | None = None
    result: model.EventData | None = None
    spent: list[model.EventData] = field(default_factory=list)
    tools: Counter[str] = field(default_factory=Counter)
    denied: Counter[str] = field(default_factory=Counter)
    reported_denials: int = 0

    @property
    def denials(self) -> int:
        """A provider may report a denial by itself, in its count at the end of the turn, or in both."""
        return max(self.denied.total(), self.reported_denials)

    def add(self, event: model.Event) -> None:
        data = event.data
        if event.type == "agent.turn.finished":
            self.open, self.result, self.ended = False, data, parse_time(event.occurred_at)
        elif event.type == "agent.usage":
            self.spent.append(data)
        elif event.type == "agent.permission.denials":
            self.reported_denials += data.count or 0
        elif event.type == "agent.tool":
            calls = self.denied if data.decision == "deny" or data.outcome == "denied" else self.tools
            calls[data.tool or "unnamed"] += max(data.count or 1, 1)

    def agent(self, run_is_going: bool) -> Agent:
        result = self.result or model.EventData()
        status = "running" if self.open and run_is_going else _STATUS.get(result.status or "", "unknown")
        summary = joined(as_written(result.status, status, result.error_code), _denied([self]))
        details = {
            "access": result.access,
            "session": result.session_ref,
            "tool calls": _counted(self.tools),
            **dict(spending_notes(self.spent)),
        }
        spent = tokens(self.spent)
        return Agent(self.name, status, None, summary, spent, details=details, started=self.started, ended=self.ended)


def is_phase_end(event: model.Event) -> bool:
    return event.type.startswith("phase.") and event.type.endswith(".completed")


def turns_in(events: Sequence[model.Event]) -> list[Turn]:
    """Events do not name their turn, so each goes to the oldest that is open for its phase, provider and task."""
    turns: list[Turn] = []
    alike: dict[tuple[str | None, ...], list[Turn]] = {}
    for event in events:
        data = event.data
        if event.type == "run.resumed" or is_phase_end(event):
            # A turn that is still open was killed, and its end will never be reported.
            for turn in (turn for group in alike.values() for turn in group):
                turn.open = False
            alike = {key: group[-1:] for key, group in alike.items()}
        elif event.type in _OF_A_TURN:
            group = alike.setdefault((data.phase, data.provider, event.task_id), [])
            if event.type == "agent.turn.started" or not group:
                name = joined(data.provider, event.task_id) or "agent"
                turns.append(Turn(data.phase or "agents", name, parse_time(event.occurred_at)))
                group.append(turns[-1])
            while len(group) > 1 and not group[0].open:
                del group[0]
            group[0].add(event)
    return turns


def tokens(spent: Sequence[model.EventData]) -> int | None:
    """Returns input plus output tokens. Providers disagree on whether cached ones are input, so they are left out."""
    known = [number for data in spent for number in (data.input_tokens, data.output_tokens) if number is not None]
    return sum(known) if known else None


def _used_in(event: model.Event) -> Usage:
    data, cached = event.data, event.data.cache_tokens or 0
    used = Usage(Tokens(), at=parse_time(event.occurred_at), cost=data.estimated_cost)
    if data.input_tokens is None or data.output_tokens is None:
        return used._replace(of_no_kind=tokens([data]) or 0, whole=False)
    if cached and data.provider not in _CACHE_IN_INPUT:
        return used._replace(of_no_kind=data.input_tokens + data.output_tokens)
    fresh = data.input_tokens - (cached if _CACHE_IN_INPUT.get(data.provider) else 0)
    return used._replace(tokens=Tokens(max(fresh, 0), data.output_tokens, cached))


def usage(events: Sequence[model.Event]) -> list[Usage]:
    """Returns each turn's usage, or nothing if no turn has a figure. The engine reports no models or cache writes."""
    found = [_used_in(event) for event in events if event.type == "agent.usage"]
    return found if any(one.whole or one.all_tokens or one.cost is not None for one in found) else []


def cost(spent: Sequence[model.EventData]) -> float | None:
    """Returns the sum of the costs that turns gave, or None if none gave one."""
    return total(data.estimated_cost for data in spent)


def spending_notes(spent: Sequence[model.EventData]) -> list[tuple[str, str]]:
    kinds = {
        "in": total(data.input_tokens for data in spent),
        "out": total(data.output_tokens for data in spent),
        "cached": total(data.cache_tokens for data in spent),
    }
    lines = {"tokens": ", ".join(f"{count(number)} {kind}" for kind, number in kinds.items() if number is not None)}
    if (price := cost(spent)) is not None:
        is_partial = any(data.estimated_cost is None for data in spent)
        caveat = "estimate, and some turns gave none" if is_partial else "estimate"
        lines["cost"] = f"about {money(price)} ({caveat})"
    return [(label, text) for label, text in lines.items() if text]


def _counted(tools: Counter[str]) -> str:
    return ", ".join(f"{tool} ×{times}" if times > 1 else tool for tool, times in tools.most_common())


def _denied(turns: Iterable[Turn]) -> str | None:
    denials, tools = 0, Counter[str]()
    for turn in turns:
        denials += turn.denials
        tools.update(turn.denied)
    return joined(f"{plural(denials, 'tool call')} denied", _counted(tools), by=": ") if denials else None


def denial_notes(turns: Sequence[Turn]) -> list[Note]:
    return [Note(False, text)] if (text := _denied(turns)) else []
