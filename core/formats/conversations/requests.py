"""The file in which `runhud hook` publishes a request, and the gate that it adds to its conversation's run."""

import os
import re
from collections.abc import Sequence
from typing import Any, TypedDict

from ...domain.gate import Gate, Offer, Preview
from ...domain.risks import RISK_KINDS, Risk
from ...domain.run import RunKey
from ...domain.summary import Lives
from ..base import Found
from .hook import Prompt

LONGEST_PREVIEW = 100_000  # characters. A confirmation shows no more
REQUEST_FILES = "*.hook-*.json"
_FILE = re.compile(r"[/\\]requests[/\\]([\w-]+)\.hook-[0-9a-f]{8}\.json$")

_UNANSWERED: dict[Prompt, str] = {
    "beside": "the agent goes on waiting",
    "hidden": "it waits; if you close runhud, the agent asks in its own window",
    "delayed": "it waits; two minutes after you close runhud, the agent asks in its own window",
    "none": "it waits; two minutes after you close runhud, it is denied",
}


class Request(TypedDict):
    gate: str
    conversation: str
    transcript: str
    what: str
    kind: str
    preview: Sequence[str]  # its kind and its text
    options: Sequence[str]
    terms: dict[str, object]
    risks: Sequence[Risk]
    always: Sequence[Offer]
    agent: str | None
    thread: str  # the conversation's id, or a sub-agent's
    since: float
    sign: str  # of the hook's process, since a killed hook leaves its file behind
    waits: bool  # even with no dashboard open
    prompt: Prompt


def new_gate_id() -> str:
    return f"hook-{os.urandom(4).hex()}"


def file_name(format: str, gate_id: str) -> str:
    return f"{format}.{gate_id}.json"


def gate_id_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".json").partition(".")[2]


def is_request(format: str, path: str) -> bool:
    return bool((named := _FILE.search(path)) and named[1] == format)


def _gate(request: Request) -> Gate:
    return Gate(
        id=str(request["gate"]),
        what=str(request["what"]),
        kind=str(request["kind"]),
        since=float(request["since"]),
        agent=str(request["agent"]) if request["agent"] else None,
        preview=Preview(*map(str, request["preview"])),
        options=[*map(str, request["options"])],
        request=dict(request["terms"]),
        risks=[Risk(kind, str(text)) for kind, text in request["risks"] if kind in RISK_KINDS],
        always=[
            Offer(scope, str(allows), str(digest) if digest else None) for scope, allows, digest in request["always"]
        ],
        thread=str(request["thread"]),
        unanswered="the agent waits until its hook times out" if request["waits"] else _UNANSWERED[request["prompt"]],
        asker=str(request["gate"]),
        from_hook=True,
    )


def found_request(format: str, request: Any) -> Found:
    """Raises an exception for a damaged one, which then costs its conversation nothing."""
    _gate(request)
    document = {"request": request | {"sign": str(request["sign"])}}
    return Found(document, RunKey(format, "", str(request["conversation"])))


def _requests(additions: Sequence[Any]) -> list[Request]:
    return sorted((one["request"] for one in additions if "request" in one), key=lambda request: request["gate"])


def signs_of_hooks(additions: Sequence[Any]) -> list[str]:
    return [request["sign"] for request in _requests(additions)]


def gates_of_hooks(additions: Sequence[Any], lives: Lives) -> list[Gate]:
    return [_gate(request) for request in _requests(additions) if (request["sign"], False) not in lives]
