"""Runs as a coding agent's permission hook: publishes its request as a gate, and waits for a reply to it."""

import json
import os
import select
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ... import replies
from .. import formats
from ..formats.conversations import requests
from ..formats.conversations.hook import Abstention, Hook
from ..formats.conversations.state import excerpt
from ..system.files import make_private_folder, write_atomically
from ..system.liveness import own_sign
from .presence import is_followed

LONGEST_PREVIEW = 100_000  # characters. A confirmation shows no more
_LARGEST_INPUT = 1 << 20  # bytes
_POLL = 0.1  # seconds
_TRANSCRIPT_WITHIN = 10  # seconds. With no transcript there is no run to show the gate


def _request(hook: Hook, waits: bool) -> requests.Request:
    question, payload = hook.question(), hook.payload
    if len(question.preview.text) > LONGEST_PREVIEW:
        raise Abstention(f"a request of over {LONGEST_PREVIEW:,} characters cannot be shown whole")
    request = requests.Request(
        gate=requests.new_gate_id(),
        conversation=hook.conversation,
        what=excerpt(question.what),
        kind="question" if question.options else "permission",
        preview=question.preview,
        options=question.options,
        terms={"input": question.terms, "folder": payload.get("cwd")},
        agent=payload.get("agent_type") if payload.get("agent_id") else None,
        since=hook.asked_at,
        sign=own_sign(),
        waits=waits,
    )
    # Half a surrogate pair would be read back as something else, and the reply would then not match the request.
    return json.loads(json.dumps(request, ensure_ascii=False, allow_nan=False).encode(errors="replace"))


def remove_abandoned_requests(folder: str) -> None:
    """Removes the files that killed hooks have left."""
    for file in Path(replies.requests_folder(folder)).glob("*.json"):
        gate_id = requests.gate_id_of(file.name)
        if not replies.is_waiting(replies.mailbox_path(folder, gate_id, gate_id)):
            file.unlink(missing_ok=True)
    replies.sweep(folder)


@contextmanager
def _published(folder: str, format: str, request: requests.Request) -> Iterator[replies.Mailbox]:
    gate_id, (_, preview) = request["gate"], request["preview"]
    asked = replies.digests(
        run=request["conversation"],
        what=request["what"],
        kind=request["kind"],
        preview=preview,
        options=request["options"],
    )
    file = Path(replies.requests_folder(folder), requests.file_name(format, gate_id))
    with closing(replies.Mailbox(replies.mailbox_path(folder, gate_id, gate_id), asked)) as mailbox:
        try:
            make_private_folder(file.parent)
            write_atomically(file, json.dumps(request).encode())
            yield mailbox
        finally:
            file.unlink(missing_ok=True)


def _is_output_closed() -> bool:
    """An agent that is killed does not end its hook, but lets go of the pipe from it."""
    watch = select.poll()
    watch.register(1, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in watch.poll(0))


def answer_for(format: str, payload: bytes, waits: bool, folder: str = "") -> str | None:
    """Blocks until the operator answers, and returns what to print. None, or any exception, means to abstain.

    `folder` is for replies, in place of the user's own.
    """
    if len(payload) > _LARGEST_INPUT:
        raise Abstention(f"its input is larger than {_LARGEST_INPUT >> 20} MiB")
    try:
        hook = formats.named(format).hook()(json.loads(payload), time.time())
    except ValueError as error:
        raise Abstention("its input is not JSON") from error
    folder, parent = folder or replies.default_folder(), os.getppid()

    def can_be_answered() -> bool:
        if not (waits or is_followed(folder, hook.transcript)) or os.getppid() != parent or _is_output_closed():
            return False
        is_shown = os.path.isfile(hook.transcript) or time.time() < hook.asked_at + _TRANSCRIPT_WITHIN
        return is_shown and not hook.is_moot()

    if not can_be_answered():
        return None
    request = _request(hook, waits)
    remove_abandoned_requests(folder)
    with _published(folder, format, request) as mailbox:
        while can_be_answered():  # right before each look for a reply, since an agent may act on a late one
            if reply := mailbox.take():
                if reply.action not in ("approve", "deny"):
                    return None
                return hook.output(reply.action == "approve", reply.choice, reply.reason)
            time.sleep(_POLL)
    return None
