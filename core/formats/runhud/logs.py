"""The logs of a run and of its agents: plain text, one event to a line, which may start with `ISO-TIME [agent] `."""

import os
import re
from collections.abc import Collection, Iterator
from functools import partial

from ...domain.run import Event, Run
from ...times import parse_time
from ..events import TextLog

# A time with no offset stays in the text, since nothing says which zone it is in.
_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d))(?: |$)")


def _event(owner: str | None, agents: Collection[str], line: str) -> Event:
    """Only an agent's name is taken out of its brackets: `[INFO]` and `[1/3]` are text."""
    stamp = _TIME.match(line)
    if not stamp or (at := parse_time(stamp[1])) is None:
        return Event(None, owner, "log", line)
    text = line[stamp.end() :]
    for bracket in re.finditer(r"\](?: |$)", text[:300]) if text.startswith("[") else ():
        if (name := text[1 : bracket.start()]) in agents:
            return Event(at, name, "log", text[bracket.end() :])
    return Event(at, owner, "log", text)


def logs_of(run: Run, folder: str) -> Iterator[TextLog]:
    """A log that several name is read once, and its lines are no one agent's unless they say so."""
    agents = [agent for phase in run.phases for agent in phase.agents]
    names, owners = {agent.name for agent in agents}, dict[str, set[str | None]]()
    for owner, log in [(None, run.log), *((agent.name, agent.log) for agent in agents)]:
        if log:
            owners.setdefault(os.path.join(folder, log.removeprefix("./")), set()).add(owner)
    for path, named_by in owners.items():
        yield TextLog(path, partial(_event, named_by.pop() if len(named_by) == 1 else None, names))
