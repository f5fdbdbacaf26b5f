"""Codex: its rollouts, the index of their names, and the saved output of `codex exec --json`."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ...domain.run import Run, RunKey
from ...domain.summary import Location
from ...text import path_text
from ..base import Found, LogFormat
from ..conversations import own_prompt
from ..conversations.events import transcripts_of
from ..conversations.file_head import outermost_fields
from ..conversations.parts import assemble, updated_at
from ..conversations.requests import found_request, gates_of_hooks, is_request, signs_of_hooks
from ..conversations.runs import Process, build_run, tokens_of
from ..conversations.state import Document, excerpt
from ..events import EventSource
from .rollout import Output, Rollout, lock_of, typed_text

if TYPE_CHECKING:
    from ..conversations.hook import Hook

_INDEX = "session_index.jsonl"
_ROLLOUT = re.compile(r"rollout-\d{4}-\d\d-\d\dT[\d-]+-([0-9a-f-]{36})(_[0-9a-f-]{36})?\.jsonl")
_FIRST_TYPES = ("session_meta", "thread.started")
_QUESTION_TOOL = "request_user_input"  # it runs no hook, and its output is written once the user has answered


class _File:
    def __init__(self, is_index: bool, is_request: bool, is_note: bool) -> None:
        self.is_index, self.is_request, self.is_note = is_index, is_request, is_note
        self.from_hook: list[Found] = []
        self.titles: dict[str, str] = {}
        self.rollout = Rollout()
        self.outputs: dict[str, Output] = {}  # those of several threads may be appended to one file
        self.output: Output | None = None


def _distinct_parts(document: Document, additions: Sequence[Document]) -> list[Document]:
    """A rollout may be there twice, as when it is being archived or compressed. The copy that goes furthest counts."""
    rollouts = [one for one in additions if "turns" in one and not one.get("headless")]
    ordered = sorted([document, *rollouts], key=lambda part: (updated_at(part), tokens_of(part)))
    return list({(part.get("agent"), part.get("part")): part for part in ordered}.values())


def _process_of(main: Document, subagents: Sequence[Document], additions: Sequence[Any], alive: bool | None) -> Process:
    if own_prompt.is_at_own_prompt(main, subagents, additions):
        return Process(alive, "permission prompt")
    if main.get("unattended"):  # `codex exec` asks no question, and is only shutting down once its turn has ended
        return Process(None if alive and main["turns"][-1]["ending"] else alive)
    if any(tool == _QUESTION_TOOL for tool, _ in main["calls"]):
        return Process(alive, "a question")
    return Process(alive)


class Codex(LogFormat):
    name = "codex"
    answered_in = "Codex"

    def claims(self, path: str, head: bytes) -> bool:
        name, letters = os.path.basename(path), head.replace(b"\0", b"")  # in any encoding
        if name == _INDEX:
            return not head or b"thread_name" in letters
        if _ROLLOUT.match(name) or is_request(self.name, path) or own_prompt.is_note(self.name, path):
            return True
        hinted = any(kind.encode() in letters for kind in _FIRST_TYPES)
        return hinted and outermost_fields(head).get("type") in _FIRST_TYPES

    def begin(self, path: str) -> _File:
        return _File(os.path.basename(path) == _INDEX, is_request(self.name, path), own_prompt.is_note(self.name, path))

    def parser(self, state: _File) -> Callable[[bytes | memoryview], Any] | None:
        from .lines import parse  # msgspec takes 20 ms to import, and every JSON file is offered to `claims`

        return None if state.is_index or state.is_request or state.is_note else parse

    def fold(self, state: _File, line: Any) -> None:
        if state.is_request:
            state.from_hook = [found_request(self.name, line)]
        elif state.is_note:
            state.from_hook = [own_prompt.found_note(self.name, line)]
        elif state.is_index:
            if title := excerpt(typed_text(line.get("thread_name"))):
                state.titles[str(line["id"])] = title
        elif line.type == "thread.started" and line.thread_id:
            state.output = state.outputs.setdefault(line.thread_id, Output())
        else:
            (state.output or state.rollout).take(line)

    def documents(self, state: _File, path: str) -> Sequence[Found]:
        found = [Found({"title": title}, RunKey(self.name, "", id)) for id, title in state.titles.items() if id]
        for id, output in state.outputs.items():
            if output.turns:
                found.append(Found(output.document(id) | {"headless": True, "file": path_text(os.path.basename(path))}))
        rollout = state.rollout
        if rollout.turns and (rollout.root or not rollout.is_reviewer):
            # If its first line is damaged, its file's name still gives its id.
            name = path_text(os.path.basename(path))
            by_name = named[1] if (named := _ROLLOUT.match(name)) else name.partition(".jsonl")[0][-36:]
            id = rollout.root or rollout.id or by_name
            found.append(Found(rollout.document(id), RunKey(self.name, "", id) if rollout.is_reviewer else None))
        return found + state.from_hook

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        parts = _distinct_parts(document, additions)
        main, subagents = assemble(document["id"], parts)
        titles = [one["title"] for one in additions if "title" in one]
        lock = lock_of(location.path, document["id"])
        process = _process_of(main, subagents, additions, dict(location.lives).get(lock or ""))
        gates = gates_of_hooks(additions, location.lives)
        run = build_run(self.name, main | {"title": titles[-1]} if titles else main, subagents, process, gates)
        run.signs = [*filter(None, [lock]), *signs_of_hooks(additions)]
        run.parts = len(parts)
        run.resumed_by = "codex", "resume"
        return run

    def hook(self) -> "type[Hook]":
        from .hook import CodexHook  # only the hook needs it

        return CodexHook

    def events(self, run: Run, document: Any, location: Location) -> Iterable[EventSource]:
        from .activity import events_in  # these import msgspec
        from .work import WorkReader

        return [transcripts_of(run, events_in, WorkReader)]


FORMAT = Codex()
