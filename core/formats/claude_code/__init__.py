"""Claude Code: its transcripts, its sub-agents' files, its status files, and its saved headless output."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ...domain.run import YOUR_TURN, Run, RunKey
from ...domain.summary import Source
from ...system.json_values import outermost_fields
from ...system.liveness import process_sign
from ...text import path_text
from ...times import from_ms
from ..base import Found, LogFormat
from ..conversations.events import transcripts_of
from ..conversations.requests import found_request, gates_of_hooks, is_request, signs_of_hooks
from ..conversations.runs import Document, Process, build_run, latest_of_each, tokens_of
from ..conversations.state import excerpt
from ..events import EventSource
from .transcript import Transcript

if TYPE_CHECKING:
    from ..conversations.hook import Hook

_TRANSCRIPT = re.compile(
    r"/projects/[^/]+/[0-9a-f-]{36}\.jsonl(\.zst)?$|/subagents/(.+/)?(agent-[^/]+\.jsonl|calls\.jsonl\.record)$"
)
_STATUS = re.compile(r"/sessions/\d+\.json$")
_DESCRIPTION = re.compile(r"/([^/]+)/subagents/(?:.+/)?agent-([^/]+)\.meta\.json$")
# Words without which a file's first bytes are not worth a closer look.
_OF_OUTPUT, _OF_TRANSCRIPTS = (
    (b"duration_api_ms", b'"subtype"'),
    (b"sessionId", b"parentUuid", b"leafUuid", b"-snapshot"),
)


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def _starts_output(fields: dict[str, str]) -> bool:
    if fields.get("type") == "system":
        return "subtype" in fields and "session_id" in fields
    return "duration_api_ms" in fields and fields.get("type", "result") == "result" and "runhud" not in fields


def _starts_transcript(fields: dict[str, str]) -> bool:
    """Its first line may be of any type."""
    if "parentUuid" in fields or "leafUuid" in fields or fields.get("type") == "file-history-snapshot":
        return True
    return "type" in fields and "runhud" not in fields and len(fields.get("sessionId", "")) == 36


def _sign(status: Document) -> str:
    return process_sign(status["pid"], status["started"], status["domain"])


def _process(statuses: Sequence[Document], source: Source, exited: bool) -> Process:
    """A conversation that crashed and was resumed has two status files. One that exited has none."""
    lives = dict(source.lives)
    living = [status for status in statuses if lives.get(_sign(status))]
    if not living:
        gone = all(_sign(status) in lives for status in statuses) if statuses else exited
        return Process(False if gone else None)
    status = max(living, key=lambda status: status["since"] or 0)
    asking = (status["waiting_for"] or "a question") if status["status"] == "waiting" else None
    idle_since = (status["since"] or 0) if status["status"] == "idle" else None
    return Process(True, asking, idle_since, status["tmux"] or None)


def _own_cost(document: Document, origin: Document | None, tokens: int) -> float | None:
    """A fork's total starts at its origin's, which is the one of those totals that accounts for its extra tokens."""
    if not document["cost_stands"]:
        return None
    total = document["costs"][-1]
    if not document["copied"]:
        return total["usd"]
    extra = total["tokens"] - tokens
    candidates = [{"usd": 0, "tokens": 0}, *(origin["costs"] if origin else ())]
    inherited = min(candidates, key=lambda cost: abs(cost["tokens"] - extra))
    if abs(inherited["tokens"] - extra) > document["copied"]["tokens"] / 10 or inherited["usd"] > total["usd"]:
        return None
    return total["usd"] - inherited["usd"]


class ClaudeCode(LogFormat):
    """The state of a transcript is a Transcript for each conversation in it. That of a small file is its fields."""

    name, flags = "claude-code", (YOUR_TURN,)
    answered_in = "Claude Code"

    def claims(self, path: str, head: bytes) -> bool:
        path, letters = _slashed(path), head.replace(b"\0", b"")  # in any encoding
        by_name = _DESCRIPTION if path.endswith(".json") else _TRANSCRIPT
        if by_name.search(path) or is_request(self.name, path):
            return True
        if _STATUS.search(path):
            return outermost_fields(head).keys() >= {"pid", "sessionId"}
        # Only the outermost fields count, since another producer's document may quote Claude Code's.
        if any(word in letters for word in _OF_OUTPUT) and _starts_output(outermost_fields(head)):
            return True
        hinted = not path.endswith(".json") and any(word in letters for word in _OF_TRANSCRIPTS)
        return hinted and _starts_transcript(outermost_fields(head))

    def begin(self, path: str) -> Any:
        path = _slashed(path)
        return [] if _STATUS.search(path) or _DESCRIPTION.search(path) or is_request(self.name, path) else {}

    def parser(self, state: Any) -> Callable[[bytes | memoryview], Any] | None:
        from .lines import parse  # msgspec takes 20 ms to import, and every JSON file is offered to `claims`

        return parse if isinstance(state, dict) else None

    def fold(self, state: Any, line: Any) -> None:
        if isinstance(state, list):
            state[:] = [dict(line)]
            return
        output_of = None if line.sessionId else line.session_id  # outputs of several may be appended to one file
        (state.get(output_of) or state.setdefault(output_of, Transcript())).take(line)

    def documents(self, state: Any, path: str) -> Sequence[Found]:
        if isinstance(state, list):
            return [self._small_file(fields, _slashed(path)) for fields in state]
        found = []
        for output_of, talk in state.items():
            is_helper = "agent" in talk.facts
            if talk.id and (talk.turns or is_helper):
                document = talk.document(talk.id) | {"costs": talk.costs, "cost_stands": talk.cost_stands}
                document |= {"exited": talk.exited, "headless": bool(output_of)}
                if output_of:
                    document["file"] = path_text(os.path.basename(path))
                found.append(Found(document, RunKey(self.name, "", talk.id) if is_helper else None))
        return found

    def _small_file(self, fields: dict[str, Any], path: str) -> Found:
        if is_request(self.name, path):
            return found_request(self.name, fields)
        if described := _DESCRIPTION.search(path):
            conversation, agent = described.groups()
            about = {"name": excerpt(fields.get("description"), 80), "kind": excerpt(fields.get("agentType"), 80)}
            document = {"describes": agent, "about": about | {"finished": fields.get("finished") is True}}
            return Found(document, RunKey(self.name, "", conversation))
        since = fields.get("statusUpdatedAt") or fields.get("updatedAt")
        status = {
            "pid": int(fields["pid"]),
            "started": str(fields.get("procStart") or ""),
            "domain": excerpt(fields.get("pidDomain")),
            "status": excerpt(fields.get("status")),
            "waiting_for": excerpt(fields.get("waitingFor")),
            "since": from_ms(since) if isinstance(since, int | float) else None,
            "tmux": excerpt(fields.get("tmux")),
        }
        return Found(status, RunKey(self.name, "", str(fields["sessionId"])))

    def build(self, document: Any, source: Source, additions: Sequence[Any]) -> Run:
        about = {one["describes"]: one["about"] for one in additions if "describes" in one}
        helpers = latest_of_each([one | about.get(one["agent"], {}) for one in additions if "agent" in one])
        if document.get("totals_only"):  # they include its sub-agents'
            helpers = [helper | {"spent": []} for helper in helpers]
        statuses = [one for one in additions if "pid" in one]
        origin = next((one for one in additions if "costs" in one and "agent" not in one), None)
        forked_from = document["copied"]["from"] if document["copied"] else ""
        cost = _own_cost(document, origin, sum(map(tokens_of, [document, *helpers])))
        process = _process(statuses, source, document["exited"])
        gates = gates_of_hooks(additions, source.lives)
        run = build_run(self.name, document | {"forked_from": forked_from or None}, helpers, process, gates, cost)
        run.signs, run.forked_from = [*sorted(map(_sign, statuses)), *signs_of_hooks(additions)], forked_from
        run.resumed_by = "claude", "--resume"
        return run

    def hook(self) -> "type[Hook]":
        from .hook import ClaudeCodeHook  # only the hook needs it

        return ClaudeCodeHook

    def events(self, run: Run, document: Any, source: Source) -> Iterable[EventSource]:
        from .activity import events_in  # it imports msgspec

        return [transcripts_of(run, events_in)]


FORMAT = ClaudeCode()
