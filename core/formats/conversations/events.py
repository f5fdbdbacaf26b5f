"""Says where a conversation's events are: in its own transcript, and in those of its sub-agents."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ...domain.run import Event, Run
from ..base import member
from ..events import OwnLogs
from .runs import Document
from .state import excerpt


def output_text(content: object) -> str:
    """The start of what a tool gave back, which is text or a list of parts."""
    parts = [member(part, "text") for part in content] if isinstance(content, list) else [content]
    return excerpt(" ".join(excerpt(part, 300) for part in parts), 300) or "no output"


def transcripts_of(run: Run, events_in: Callable[[Document, str | None, Any], Iterable[Event]]) -> OwnLogs:
    """`events_in` takes a transcript's document, its sub-agent's name, and one of its lines."""
    unread: dict[str | None, str | None] = {None: None}  # by a sub-agent's id, its name
    unread |= {member(agent.details, "id"): agent.name for phase in run.phases for agent in phase.agents}

    def reader(log: Document) -> Callable[[Any], Iterable[Event]] | None:
        agent = log.get("agent")
        if agent not in unread or "turns" not in log or (agent is None and log["id"] != run.key.id):
            return None  # a second copy, another kind of file, or a fork's origin
        return partial(events_in, log, unread.pop(agent))

    return OwnLogs(reader)
