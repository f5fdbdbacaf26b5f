"""Says where a conversation's events and work are: in its own transcript, and in those of its sub-agents."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ...domain.contents import Abridged
from ...domain.run import Event, Run
from ..base import joined, member
from ..events import OwnLogs, TakeLine
from .state import Document
from .tally import Tally

_FIRST_LINES, _LAST_LINES = 8, 12  # of a tool's output, which the log shows
_LONGEST_LINE = 400  # characters


def output_text(content: object) -> str:
    """What a tool gave back, which is text or a list of parts."""
    parts = [member(part, "text") for part in content] if isinstance(content, list) else [content]
    return "\n".join(part for part in parts if isinstance(part, str))


def abridged(output: str) -> Abridged:
    """The start and the end of a tool's output."""
    lines = output.strip("\n").rstrip().split("\n")
    if (between := len(lines) - _FIRST_LINES - _LAST_LINES) > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"… {between:,} more lines"]
    shown = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
    return Abridged.of(output, "\n".join(shown) or "no output")


def texts_in(value: object) -> Iterator[str]:
    """The strings in parsed JSON, without its keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)


def call_text(tool: str | None, subject: object, given: Iterable[str]) -> Abridged | None:
    """A tool and what it was called for. The whole has all that it was `given`."""
    shown = joined(tool, subject if isinstance(subject, str) else None, by=": ")
    return Abridged.of("\n".join([shown, *given]), shown) if shown else None


def _without_turns(log: Document) -> Document:
    """A reader of lines keeps its document for as long as the run is shown, and the turns are most of that."""
    return log | {"turns": []}


def transcripts_of(
    run: Run,
    events_in: Callable[[Document, str | None, Any], Iterable[Event]],
    work_reader: Callable[[Document, Tally], TakeLine],
) -> OwnLogs:
    """`events_in` takes a transcript's document, its sub-agent's name, and one of its lines."""
    names: dict[str | None, str | None] = {None: None}  # of its sub-agents, by their ids
    names |= {member(agent.details, "id"): agent.name for phase in run.phases for agent in phase.agents}
    taken: set[tuple[str | None, str | None]] = set()

    def reader(log: Document) -> Callable[[Any], Iterable[Event]] | None:
        agent = log.get("agent")
        if "turns" not in log or agent not in names or log["id"] != run.key.id:
            return None  # another kind of file, or a fork's origin
        if (agent, log.get("part")) in taken or (log.get("headless") and taken):
            return None  # a second copy
        taken.add((agent, log.get("part")))
        return partial(events_in, _without_turns(log), names[agent])

    return OwnLogs(reader, lambda log, tally: work_reader(_without_turns(log), tally))
