"""Runs as a coding agent's permission hook: publishes its request as a gate, and waits for a reply to it."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ... import replies
from .. import formats
from ..formats.conversations import own_prompt, requests, window
from ..formats.conversations.hook import Abstention, Hook
from ..formats.conversations.requests import LONGEST_PREVIEW
from ..formats.conversations.state import excerpt
from ..system.files import make_private_folder, write_atomically
from ..system.liveness import own_sign
from ..system.pipes import has_reader_left
from .presence import is_followed, is_hook_waiting
from .repeats import Repeats

_LARGEST_INPUT = 1 << 20  # bytes
_POLL = 0.1  # seconds
_TRANSCRIPT_WITHIN = 10  # seconds. With no transcript there is no run to show the gate
_NEXT_DASHBOARD_WITHIN = 120  # seconds for which some requests outlast the last dashboard
_NOTES_KEPT_FOR = 7 * 86_400  # seconds


def request_of(hook: Hook, waits: bool) -> requests.Request:
    """Returns what the dashboard is to show as a gate. Raises Abstention if that cannot be shown whole."""
    question, payload = hook.question(), hook.payload
    if len(question.preview.text) > LONGEST_PREVIEW:
        raise Abstention(f"a request of over {LONGEST_PREVIEW:,} characters cannot be shown whole")
    request = requests.Request(
        gate=requests.new_gate_id(),
        conversation=hook.conversation,
        transcript=hook.transcript,
        what=excerpt(question.what),
        kind="question" if question.options else "permission",
        preview=question.preview,
        options=question.options,
        terms={"input": question.terms, "folder": payload.get("cwd")},
        risks=hook.risks,
        always=hook.offers(),
        thread=hook.thread,
        agent=payload.get("agent_type") if payload.get("agent_id") else None,
        since=hook.asked_at,
        sign=own_sign(),
        waits=waits,
        prompt=hook.prompt(),
    )
    # Half a surrogate pair would be read back as something else, and the reply would then not match the request.
    return json.loads(json.dumps(request, ensure_ascii=False, allow_nan=False).encode(errors="replace"))


def _remove_leftovers(folder: str) -> None:
    """Removes the requests of killed hooks, and old notes."""
    files = Path(replies.requests_folder(folder))
    for file in files.glob(requests.REQUEST_FILES):
        if not is_hook_waiting(folder, file):
            file.unlink(missing_ok=True)
    for file in (*files.glob(own_prompt.NOTE_FILES), *files.glob(window.NOTE_FILES)):
        with suppress(FileNotFoundError):  # another hook has removed it
            if time.time() - file.stat().st_mtime > _NOTES_KEPT_FOR:
                file.unlink()
    replies.sweep(folder)


def _note_window(folder: str, format: str, hook: Hook) -> None:
    if note := window.note_in(hook.payload):
        file = Path(replies.requests_folder(folder), window.file_name(format, hook.conversation))
        make_private_folder(file.parent)
        write_atomically(file, json.dumps(note).encode())


@contextmanager
def published(folder: str, format: str, request: requests.Request) -> Iterator[replies.Mailbox]:
    """Shows the request as a gate until the block ends. Its reply arrives in the mailbox."""
    gate_id, (_, preview) = request["gate"], request["preview"]
    asked = replies.digests(
        run=request["conversation"],
        what=request["what"],
        kind=request["kind"],
        preview=preview,
        options=request["options"],
        risks=[part for risk in request["risks"] for part in risk],
        always=[part or "" for offer in request["always"] for part in offer],
    )
    file = Path(replies.requests_folder(folder), requests.file_name(format, gate_id))
    with closing(replies.Mailbox(replies.mailbox_path(folder, gate_id, gate_id), asked)) as mailbox:
        try:
            make_private_folder(file.parent)
            write_atomically(file, json.dumps(request).encode())
            yield mailbox
        finally:
            file.unlink(missing_ok=True)


class _PromptNoteFile:
    """Keeps the note that an agent is at its own prompt. See `own_prompt`."""

    def __init__(self, folder: str, format: str, hook: Hook) -> None:
        self._hook = hook
        self._file = Path(replies.requests_folder(folder), own_prompt.file_name(format, hook.thread))
        self._written: bytes | None = None

    def write(self) -> None:
        """Does nothing unless the agent has a prompt that it hides for as long as the hook runs."""
        if self._hook.prompt() == "hidden":
            note = own_prompt.PromptNote(
                conversation=self._hook.conversation, thread=self._hook.thread, left_at=time.time()
            )
            self._written = json.dumps(note).encode()
            make_private_folder(self._file.parent)
            write_atomically(self._file, self._written)

    def withdraw(self) -> None:
        """Leaves a note that the hook of another call in this thread has written since."""
        with suppress(OSError):
            if self._file.read_bytes() == self._written:
                self._file.unlink()


def _automatic(repeats: Repeats) -> replies.Reply | None:
    return replies.Reply("approve") if repeats.approve() else None


class _Wait:
    """One request, from the start of its hook until it is answered or given back to the agent."""

    def __init__(self, format: str, hook: Hook, waits: bool, folder: str) -> None:
        self._format, self._hook, self._waits, self._folder = format, hook, waits, folder
        self._parent = os.getppid()
        self._followed_at: float | None = None  # when a dashboard was last seen to follow the conversation
        self._note = _PromptNoteFile(folder, format, hook)

    def is_over(self) -> bool:
        """Whether the agent no longer wants an answer. One that is killed leaves its hook running, but unread."""
        return os.getppid() != self._parent or has_reader_left() or self._hook.is_moot()

    def _can_be_answered(self) -> bool:
        """Whether to keep the gate. It goes by what `is_over` has last read."""
        hook, now = self._hook, time.monotonic()
        if not os.path.isfile(hook.transcript) and time.time() > hook.asked_at + _TRANSCRIPT_WITHIN:
            return False
        if self._waits or hook.is_own_prompt_up():  # beside that prompt, waiting holds nothing up
            return True
        if is_followed(self._folder, hook.transcript):
            self._followed_at = now
            return True
        if self._followed_at is None or hook.prompt() not in ("none", "delayed"):
            return False
        return now < self._followed_at + _NEXT_DASHBOARD_WITHIN  # a request that is given up never comes back

    def is_worth_publishing(self) -> bool:
        """Blocks for a moment, if the agent's own prompt may be about to come up beside the hook."""
        while not self._can_be_answered():
            if not self._hook.is_own_prompt_due():
                return False
            time.sleep(_POLL)
            if self.is_over():
                return False
        return True

    def await_reply(self, repeats: Repeats) -> replies.Reply | None:
        """Shows the gate for as long as it can be answered."""
        with published(self._folder, self._format, request_of(self._hook, self._waits)) as mailbox:
            noted_at_offset = -1
            # Checked right before each look for a reply, since an agent may act on a late one.
            while not self.is_over() and self._can_be_answered():
                if reply := mailbox.take() or _automatic(repeats):
                    self._note.withdraw()
                    return reply
                if noted_at_offset != self._hook.tail.offset:  # kept ready, since a hook that times out is killed
                    noted_at_offset = self._hook.tail.offset
                    self._note.write()
                time.sleep(_POLL)
        return None

    def leave_to_the_agent(self) -> None:
        """For a hook that ends with no decision."""
        if self.is_over():
            self._note.withdraw()
        else:
            self._note.write()


def answer_for(format: str, payload: bytes, waits: bool, folder: str = "", state: Path | None = None) -> str | None:
    """Blocks until the operator answers, and returns what to print. None, or any exception, means to abstain.

    `folder` is for replies and `state` holds the history file, in place of the user's own.
    """
    try:
        hook = formats.named(format).hook()(json.loads(payload), time.time())
    except ValueError as error:
        raise Abstention("its input is not JSON") from error
    folder = folder or replies.default_folder()
    wait = _Wait(format, hook, waits, folder)
    if wait.is_over():
        return None
    decision = None
    try:
        _remove_leftovers(folder)
        _note_window(folder, format, hook)
        if len(payload) > _LARGEST_INPUT:
            raise Abstention(f"its input is larger than {_LARGEST_INPUT >> 20} MiB")
        repeats = Repeats(format, hook, folder, state)
        reply = _automatic(repeats)
        if not reply and wait.is_worth_publishing():
            reply = wait.await_reply(repeats)
        if reply and reply.always == "request":
            repeats.expect()
        if reply and reply.action in ("approve", "deny"):
            decision = hook.output(reply.action == "approve", reply.choice, reply.reason, reply.always)
        return decision
    finally:
        if not decision:
            wait.leave_to_the_agent()
