"""The note by which `runhud hook` tells that it has left an agent at its own prompt.

Codex writes nothing while it asks, so its run would otherwise read as running. Each thread has one note at most. It
holds ids and a time, and lies among the hooks' requests, so it is an addition to the conversation's run.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, TypedDict

from ...domain.run import RunKey
from ...times import parse_time
from ..base import Found
from .state import Document

NOTE_FILES = "*.prompt-*.json"
_FILE = re.compile(r"[/\\]requests[/\\]([\w-]+)\.prompt-[0-9a-f]{32}\.json$")


class PromptNote(TypedDict):
    conversation: str
    thread: str  # the conversation's id, or a sub-agent's
    left_at: float


def file_name(format: str, thread: str) -> str:
    return f"{format}.prompt-{hashlib.sha256(thread.encode(errors='replace')).hexdigest()[:32]}.json"


def is_note(format: str, path: str) -> bool:
    return bool((named := _FILE.search(path)) and named[1] == format)


def found_note(format: str, note: Any) -> Found:
    """Returns a note as an addition to its run. Raises KeyError, TypeError or ValueError for a damaged one."""
    document = {"at_prompt": str(note["thread"]), "left_at": float(note["left_at"])}
    return Found(document, RunKey(format, "", str(note["conversation"])))


def _has_moved_on(thread: Document, main: Document, since: float) -> bool:
    """Whether its turn has ended, all its calls have been answered, or the user has begun another turn, since then."""
    if not thread["turns"] or thread["turns"][-1]["ending"]:
        return True
    times = [thread.get("calls_answered_at"), *(one["turns"][-1]["started"] for one in (thread, main) if one["turns"])]
    return any((parse_time(time) or 0) > since for time in times)


def is_at_own_prompt(main: Document, subagents: Sequence[Document], additions: Sequence[Any]) -> bool:
    """Whether the main agent, or any sub-agent, still waits at the prompt where a hook's note left it."""
    threads = {main["id"]: main} | {subagent["agent"]: subagent for subagent in subagents}
    notes = [one for one in additions if one.get("at_prompt") in threads]
    return any(not _has_moved_on(threads[note["at_prompt"]], main, note["left_at"]) for note in notes)
