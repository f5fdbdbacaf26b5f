"""Builds a run from a conversation's document, those of its sub-agents, and what is known of its process."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ...domain.gate import Gate
from ...domain.run import (
    LOOPING,
    LOOPING_AT,
    QUOTA_ALARM,
    YOUR_TURN,
    Agent,
    Budget,
    Flag,
    OwnProcess,
    Phase,
    Run,
    RunKey,
    Stint,
    total_tokens,
)
from ...domain.status import Status
from ...text import count, percent, plural
from ...times import parse_time
from ..base import joined
from .counting import QUARTER_HOUR, tokens_in, usage_of
from .parts import updated_at
from .state import Document, Turn

_STEPS: dict[str, Status] = {"pending": "queued", "in_progress": "running", "completed": "completed"}
_LAST_COMMAND_FAILED = "its last command failed"
_CRASHED = "its process ended in the middle of a turn"
# Where the agents and editors put a repository's worktrees. Codex's own, `worktrees/ID/REPOSITORY`, end with its name.
_WORKTREE = re.compile(
    r"/\.(?:claude-|cursor/)worktrees/([^/]+)/"
    r"|/([^/]+?)(?:/\.claude/|/?\.)worktrees/"
    r"|/\.codex/worktrees/[^/]+/([^/]+)"
)


class Process(NamedTuple):
    alive: bool | None = None  # None when there is no telling
    asking: str | None = None  # what it says that it waits for, or what a hook has left it at
    idle_since: float | None = None  # if it says that it is doing nothing
    tmux_pane: str | None = None
    busy: bool = False  # the last thing that it said was that it is at work
    own: OwnProcess | None = None  # if it is in this conversation alone


def tokens_of(document: Document) -> int:
    return sum(tokens_in(counts) for _, counts in document["spent"])


def project_of(folder: str) -> str:
    """The name of a working folder, or of the repository if that is a worktree."""
    folder = folder.replace("\\", "/").rstrip("/")
    if worktree := _WORKTREE.search(folder):
        return "".join(worktree.groups(""))
    return folder.rpartition("/")[2]


def _reopened(document: Document) -> Document:
    """Returns the document with its last turn open again, if only a reply with no stop reason had ended it."""
    if not (document.get("may_go_on") and document["turns"] and document["turns"][-1]["ending"] == "completed"):
        return document
    *earlier, last = document["turns"]
    return document | {"turns": [*earlier, last | {"ending": None}]}


def _is_open(document: Document) -> bool:
    return bool(document["turns"]) and not document["turns"][-1]["ending"]


def _doing(document: Document) -> str:
    if calls := document["calls"]:
        first = joined(*calls[0], by=": ") or ""
        return f"{first} (and {len(calls) - 1} more)" if len(calls) > 1 else first
    return f"retrying: {document['error']}" if document["error"] else "thinking"


def _activity_headline(document: Document, status: Status, has_gates: bool) -> tuple[str, str]:
    """A label, and what the agent is doing, or was doing when it stopped."""
    if status not in ("running", "waiting"):
        return "Last", _doing(document) if document["calls"] else ""
    if _is_open(document):
        return "Now", _doing(document)
    return "Now", "asking" if has_gates else "waiting for its sub-agents"


def _status(document: Document, subagents: Sequence[Document], process: Process) -> Status:
    ending = document["turns"][-1]["ending"]
    if process.asking and process.alive is not False:
        return "waiting"
    if process.alive is False and document.get("exited"):  # it wrote its last line, as it does when it is told to stop
        return ending or "cancelled"
    if not process.alive:
        return ending or ("running" if process.alive is None else "error")
    if ending:  # a sub-agent in the background outlives its turn
        return "running" if process.idle_since is None and any(map(_is_open, subagents)) else "idle"
    # A prompt that is taken back before any reply leaves no mark in the transcript.
    taken_back = not document["calls"] and (process.idle_since or 0) > (parse_time(document["updated"]) or math.inf) + 2
    return "idle" if taken_back and not document["said"] else "running"


def _agent(subagent: Document, run_status: Status) -> Agent:
    first, last = subagent["turns"][0], subagent["turns"][-1]
    cut_off: dict[Status, Status] = {"waiting": "running", "idle": "cancelled", "completed": "unknown"}
    status = last["ending"] or ("completed" if subagent.get("finished") else cut_off.get(run_status, run_status))
    return Agent(
        name=subagent.get("name") or first["prompt"] or subagent["agent"],
        status=status,
        model=subagent["model"],
        summary=_doing(subagent) if status == "running" else subagent["error"] or subagent["said"] or None,
        tokens=tokens_of(subagent) or None,
        usage=usage_of(subagent["spent"]),
        started=parse_time(first["started"]),
        ended=None if status == "running" else parse_time(subagent["updated"]),
        details={"id": subagent["agent"], "kind": subagent.get("kind"), "asked": first["prompt"]},
    )


def _phase(turn: Turn, status: Status, agents: Sequence[Agent]) -> Phase:
    usage = usage_of(turn["spent"])
    tokens = sum(one.all_tokens for one in usage) + sum(agent.tokens or 0 for agent in agents)
    status = turn["ending"] or ("cancelled" if status == "idle" else status)
    return Phase(
        name=f"{turn['number']}. {turn['prompt']}" if turn["prompt"] else f"turn {turn['number']}",
        status=status,
        started=parse_time(turn["started"]),
        ended=None if status in ("running", "waiting") else parse_time(turn["ended"]),
        agents=agents,
        usage=usage,
        trouble=_LAST_COMMAND_FAILED if turn["failed"] and status == "completed" else None,
        summary=joined(
            f"{count(tokens)} tokens" if tokens else "", plural(turn["calls"], "call") if turn["calls"] else ""
        ),
    )


def _phases(turns: Sequence[Turn], subagents: Sequence[Document], status: Status) -> list[Phase]:
    """A sub-agent belongs to the turn in which it began."""
    agents = sorted((_agent(subagent, status) for subagent in subagents), key=lambda agent: agent.started or 0)
    starts = [parse_time(turn["started"]) or 0 for turn in turns] if agents else []
    by_turn: dict[int, list[Agent]] = {}
    for agent in agents:
        by_turn.setdefault(max(bisect_right(starts, agent.started or math.inf) - 1, 0), []).append(agent)
    return [_phase(turn, status, by_turn.get(index, ())) for index, turn in enumerate(turns)]


def _budgets(document: Document) -> list[Budget]:
    budgets = []
    if used := document["context"]:
        window = document.get("context_window")
        budgets.append(Budget("context", used, window, accumulates=False, limit_unknown=not window))
    for name, quota in document.get("quotas", {}).items():
        used, resets = quota["used"], quota["resets"]
        alarm = f"{name} at {percent(used / 100)}" if (used or 0) >= QUOTA_ALARM else None
        budgets.append(Budget(name, used, 100, "%", accumulates=False, counted=False, resets=resets, alarm=alarm))
    return budgets


def _rank(document: Document) -> tuple[float, ...]:
    """A transcript knows more than the saved output of the same conversation, whose figures only grow."""
    if document.get("missing"):
        return -1, 0, updated_at(document)
    return (0, tokens_of(document), updated_at(document)) if document.get("headless") else (1, 0, updated_at(document))


def _why(document: Document, status: Status, process: Process) -> str | None:
    ending = document["turns"][-1]["ending"]
    if status == "waiting":
        return f"it is waiting for you in its own terminal: {process.asking}"
    if status == "error" and not ending:
        return _CRASHED
    if status == "cancelled" and not ending:
        return "it was stopped in the middle of a turn"
    if status == "running":
        return None
    return {"error": document["error"] or "a request failed", "cancelled": "its last turn was interrupted"}.get(ending)


def _looping(document: Document, agents: Sequence[Document], status: Status) -> Flag | None:
    """The flag for an agent that repeats one failing call. One whose turn has ended is looping no more."""
    repeats = max((one["repeats"] for one in (document, *agents) if _is_open(one)), default=0)
    if repeats < LOOPING_AT or status not in ("running", "waiting"):
        return None
    return LOOPING._replace(wording=f"same failure ×{repeats:,}")


def _stint(phases: Sequence[Phase], updated: float) -> Stint | None:
    """The last turn's recent usage. That is dated by the quarter hour, so it takes this quarter and the last."""
    if not (started := phases[-1].started):
        return None
    first_quarter = updated - updated % QUARTER_HOUR - QUARTER_HOUR
    used = (one for part in (phases[-1], *phases[-1].agents) for one in part.usage)
    return Stint(max(started, first_quarter), tuple(one for one in used if (one.at or 0) >= first_quarter))


def _with_its_agent(gate: Gate, format: str, main: Document, subagents: Sequence[Document]) -> Gate:
    """Adds who asks, and what they last said."""
    if gate.thread == main["id"]:
        return gate.replace(agent=format, said=main.get("last_words") or None)
    said = next((subagent.get("last_words") for subagent in subagents if subagent["agent"] == gate.thread), None)
    return gate.replace(agent=joined(format, "sub-agent", gate.agent, by=" "), said=said or None)


def build_run(
    format: str,
    document: Document,
    subagents: Sequence[Document],
    process: Process,
    gates: Sequence[Gate],
    cost: float | None = None,
) -> Run:
    """Returns the run of a main agent's `document` and its sub-agents'. One with no turns adds only tokens."""
    everyone, agents = [document, *subagents], [subagent for subagent in subagents if subagent["turns"]]
    if process.busy:
        document = _reopened(document)
        agents = [_reopened(one) if updated_at(one) >= updated_at(document) else one for one in agents]
    turns, calls = document["turns"], document["calls"]
    status = "waiting" if gates else _status(document, agents, process)
    usage = [one for part in everyone for one in usage_of(part["spent"])]
    totals = total_tokens(usage)
    project = project_of(document.get("cwd") or "")
    latest = _activity_headline(document, status, has_gates=bool(gates))
    setting = "Where", joined(project, document.get("branch"), document["model"]) or ""
    phases, updated = _phases(turns, agents, status), max(map(updated_at, everyone))
    flag = YOUR_TURN if status == "idle" else _looping(document, agents, status)
    has_answered = status in ("idle", "completed") and turns[-1]["ending"] == "completed"
    return Run(
        key=RunKey(format, "", document["id"]),
        title=document.get("title") or document.get("first_prompt") or document.get("file") or "",
        status=status,
        updated=updated,
        project=project or "",
        rank=_rank(document),
        in_parts=True,
        needs_nobody=bool(document.get("missing")),
        stage=calls[0][0] if calls and status in ("running", "waiting") else f"turn {turns[-1]['number']}",
        flags=(flag,) if flag else (),
        remark=document["said"] if has_answered else "",
        last_command_failed=has_answered and turns[-1]["failed"],
        stint=_stint(phases, updated) if status == "running" else None,
        process=process.own,
        silence_allowed=math.inf if process.alive else 0,
        started=parse_time(turns[0]["started"]),
        tokens=sum(totals) if totals else None,
        cost=cost,
        why=None if gates else _why(document, status, process),
        gates=[_with_its_agent(gate, format, document, agents) for gate in gates],
        headlines=[(label, text) for label, text in (latest, setting) if text],
        plan=[Agent(text, _STEPS.get(word, "unknown")) for text, word in document["plan"]],
        open_ended=True,
        folder=document.get("cwd"),
        tmux_pane=process.tmux_pane,
        phases=phases,
        budgets=_budgets(document),
        usage=usage,
        details={
            "folder": document.get("cwd"),
            "branch": document.get("branch"),
            "model": document["model"],
            "version": document.get("version"),
            "forked from": document.get("forked_from"),
            "times summarized": document.get("compactions"),
            "process": {True: "running", False: "ended", None: None}[process.alive],
        },
    )
