"""Claude Code: its transcripts, its sub-agents' files, its status files, and its saved headless output."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ...domain.run import LOOPING, YOUR_TURN, Run, RunKey
from ...domain.summary import Location
from ...text import path_text
from ...times import parse_time
from ..base import Found, LogFormat
from ..conversations import window
from ..conversations.events import transcripts_of
from ..conversations.file_head import outermost_fields
from ..conversations.parts import assemble, started_at
from ..conversations.requests import found_request, gates_of_hooks, is_request, signs_of_hooks
from ..conversations.runs import build_run
from ..conversations.state import Document, excerpt
from ..events import EventSource
from .costs import earlier_topic, own_total, spent_in_all, topic_of
from .packed_replies import NONE_PACKED
from .process import clears_without_process, process_of, sign_of, status_in
from .replies import counted, counted_elsewhere, digests_of, unmarked_replies
from .transcript import Transcript

if TYPE_CHECKING:
    from ..conversations.hook import Hook

_TRANSCRIPT = re.compile(
    r"/projects/[^/]+/[0-9a-f-]{36}\.jsonl(\.zst)?$|/subagents/(.+/)?(agent-[^/]+\.jsonl|calls\.jsonl\.record)$"
)
_STATUS = re.compile(r"/sessions/\d+\.json$")
_DESCRIPTION = re.compile(r"/([^/]+)/subagents/(?:.+/)?agent-([^/]+)\.meta\.json$")
# Words without which a file's first bytes are not worth a closer look.
_OUTPUT_WORDS = b"duration_api_ms", b'"subtype"'
_TRANSCRIPT_WORDS = b"sessionId", b"parentUuid", b"leafUuid", b"-snapshot"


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


def _folder_topic(folder: object) -> str:
    return f"folder {excerpt(folder, 1_000)}"


def _own_parts(document: Document, additions: Sequence[Document]) -> list[Document]:
    """A conversation's documents. `document` is the one that knows the most."""
    logs = [one for one in additions if "replies" in one]
    own = [document, *(log for log in logs if log["id"] == document["id"] and not log["headless"])]
    if document.get("totals_only"):  # they include its sub-agents'
        own = [document, *(subagent | {"packed_replies": NONE_PACKED, "replies": []} for subagent in own[1:])]
    return sorted(own, key=lambda part: ("agent" in part, started_at(part)))


def _relatives(id: str, additions: Sequence[Document]) -> list[Document]:
    """The transcripts of related conversations, and the remains of those that have gone."""
    present = [one for one in additions if "replies" in one and one["id"] != id]
    ids = {id, *(one["id"] for one in present)}
    return [*present, *(one for one in additions if "counted" in one and one["id"] not in ids)]


def _counted_parts(own: Sequence[Document], relatives: Sequence[Document]) -> list[Document]:
    """Gives each of a conversation's documents what it alone has spent."""
    elsewhere, seen = counted_elsewhere([part for part in own if "agent" not in part], relatives), set[int]()
    # `seen` needs only the replies that a later file has too, which spares it the many of the main transcript.
    in_later_files = {digest for part in own[1:] for digest in digests_of(part)}
    parts = []
    for part in own:
        parts.append(counted(part, elsewhere, seen))
        if in_later_files:
            seen |= in_later_files.intersection(digests_of(part))
    return parts


class ClaudeCode(LogFormat):
    """A file's `state` has one of two shapes.

    A transcript or saved output has a dict, with a Transcript for each conversation in it. A status file, a sub-agent's
    description or a hook's file has a list, which holds its one JSON object.
    """

    name, flags = "claude-code", (YOUR_TURN, LOOPING)
    answered_in = "Claude Code"

    def claims(self, path: str, head: bytes) -> bool:
        path, letters = _slashed(path), head.replace(b"\0", b"")  # in any encoding
        by_name = _DESCRIPTION if path.endswith(".json") else _TRANSCRIPT
        if by_name.search(path) or self._is_from_hook(path):
            return True
        if _STATUS.search(path):
            return outermost_fields(head).keys() >= {"pid", "sessionId"}
        # Only the outermost fields count, since another producer's document may quote Claude Code's.
        if any(word in letters for word in _OUTPUT_WORDS) and _starts_output(outermost_fields(head)):
            return True
        hinted = not path.endswith(".json") and any(word in letters for word in _TRANSCRIPT_WORDS)
        return hinted and _starts_transcript(outermost_fields(head))

    def _is_from_hook(self, path: str) -> bool:
        return is_request(self.name, path) or window.is_note(self.name, path)

    def begin(self, path: str) -> Any:
        path = _slashed(path)
        return [] if _STATUS.search(path) or _DESCRIPTION.search(path) or self._is_from_hook(path) else {}

    def parser(self, state: Any) -> Callable[[bytes | memoryview], Any] | None:
        from .lines import parse  # msgspec takes 20 ms to import, and every JSON file is offered to `claims`

        return parse if isinstance(state, dict) else None

    def fold(self, state: Any, line: Any) -> None:
        if isinstance(state, list):
            state[:] = [dict(line)]
            return
        output_of = None if line.sessionId else line.session_id  # outputs of several may be appended to one file
        if output_of not in state:
            state[output_of] = Transcript()
        state[output_of].take(line)

    def documents(self, state: Any, path: str) -> Sequence[Found]:
        if isinstance(state, list):
            return [found for fields in state for found in self._small_file(fields, _slashed(path))]
        found = []
        for output_of, transcript in state.items():
            if transcript.id and (transcript.turns or "agent" in transcript.facts):
                document = transcript.document(transcript.id) | {"headless": bool(output_of)}
                if output_of:
                    document["file"] = path_text(os.path.basename(path))
                found.append(Found(document, None if transcript.turns else RunKey(self.name, "", transcript.id)))
            if not transcript.exited and (cleared_at := parse_time(transcript.facts.get("began_by_clear"))):
                found.append(
                    self._about_folder(transcript.facts.get("cwd"), {"cleared_at": cleared_at, "began": transcript.id})
                )
        return found

    def _about_folder(self, folder: object, document: Document) -> Found:
        return Found(document, RunKey.of_topic(self.name, _folder_topic(folder)))

    def _small_file(self, fields: dict[str, Any], path: str) -> list[Found]:
        if is_request(self.name, path):
            return [found_request(self.name, fields)]
        if window.is_note(self.name, path):
            return [window.found_note(self.name, fields)]
        if described := _DESCRIPTION.search(path):
            conversation, agent = described.groups()
            about = {"name": excerpt(fields.get("description"), 80), "kind": excerpt(fields.get("agentType"), 80)}
            document = {"describes": agent, "about": about | {"finished": fields.get("finished") is True}}
            return [Found(document, RunKey(self.name, "", conversation))]
        id = str(fields["sessionId"])
        return [
            Found(status_in(fields, path), RunKey(self.name, "", id)),
            self._about_folder(fields.get("cwd"), {"named": id}),
        ]

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        id, relatives = document["id"], _relatives(document["id"], additions)
        parts = _counted_parts(_own_parts(document, additions), relatives)
        main, subagents = assemble(id, parts)
        about = {one["describes"]: one["about"] for one in additions if "describes" in one}
        subagents = [subagent | about.get(subagent["agent"], {}) for subagent in subagents]
        total = own_total(main, parts, relatives)
        main: Document = main | {"spent": spent_in_all(main, parts, total)}
        cost = total.usd if total else None
        if (size := window.size_among(additions)) and size >= (main["context"] or 0):  # else its model has changed
            main = main | {"context_window": size}
        statuses = [one for one in additions if "pid" in one]
        process = process_of(main, statuses, clears_without_process(additions), location.lives)
        run = build_run(self.name, main, subagents, process, gates_of_hooks(additions, location.lives), cost)
        run.signs = [*sorted(map(sign_of, statuses)), *signs_of_hooks(additions)]
        run.parts = len(parts)
        run.resumed_by = "claude", "--resume"
        transcripts = [part for part in parts if "agent" not in part and not part["headless"]]
        histories = sorted({f"reply {root}" for part in transcripts for root in part["roots"]})
        run.topics = [id, *histories] if transcripts else []
        run.related = [*histories, *sorted({part["forked_from"] for part in transcripts} - {None})]
        if main.get("totals_only"):
            run.topics = [topic_of(main["costs"][-1])] if main["costs"] else []
            if topic := earlier_topic(main):
                run.related.append(topic)
        if statuses:
            run.related.append(_folder_topic(main.get("cwd")))
        return run

    def remains(self, document: Any, additions: Sequence[Any]) -> Any:
        """The digests of the replies that it counts, and the running totals at which a fork's own may start."""
        transcripts = [part for part in _own_parts(document, additions) if "agent" not in part]
        elsewhere = counted_elsewhere(transcripts, _relatives(document["id"], additions))
        digests = set[int]().union(*map(unmarked_replies, transcripts)) - elsewhere
        costs = [{"usd": cost["usd"], "tokens": cost["tokens"]} for part in transcripts for cost in part["costs"]]
        return {"id": document["id"], "counted": list(digests), "costs": costs}

    def hook(self) -> "type[Hook]":
        from .hook import ClaudeCodeHook  # only the hook needs it

        return ClaudeCodeHook

    def events(self, run: Run, document: Any, location: Location) -> Iterable[EventSource]:
        from .activity import events_in  # these import msgspec
        from .work import WorkReader

        return [transcripts_of(run, events_in, WorkReader)]


FORMAT = ClaudeCode()
