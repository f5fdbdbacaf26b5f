"""The note by which `runhud hook` passes on the size of an agent's context window, which its transcript lacks.

Each conversation has one note at most. It lies among the hooks' requests, so it is an addition to that run.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, TypedDict

from ...domain.run import RunKey
from ..base import Found, member

NOTE_FILES = "*.window-*.json"
_FILE = re.compile(r"[/\\]requests[/\\]([\w-]+)\.window-[0-9a-f]{32}\.json$")


class WindowNote(TypedDict):
    conversation: str
    size: int  # in tokens


def file_name(format: str, conversation: str) -> str:
    return f"{format}.window-{hashlib.sha256(conversation.encode(errors='replace')).hexdigest()[:32]}.json"


def note_in(payload: Any) -> WindowNote | None:
    """Takes a hook's input. A sub-agent's window may be another than its conversation's."""
    size = member(payload, "context_window", "context_window_size")
    if isinstance(size, int) and 0 < size < 1 << 40 and not payload.get("agent_id"):
        return WindowNote(conversation=payload["session_id"], size=size)
    return None


def is_note(format: str, path: str) -> bool:
    return bool((named := _FILE.search(path)) and named[1] == format)


def found_note(format: str, note: Any) -> Found:
    """Raises an exception for a damaged one."""
    return Found({"window": int(note["size"])}, RunKey(format, "", str(note["conversation"])))


def size_among(additions: Sequence[Any]) -> int | None:
    return next((one["window"] for one in additions if "window" in one), None)
