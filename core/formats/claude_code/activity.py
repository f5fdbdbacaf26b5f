"""The events in one line of a transcript, or of saved headless output."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ...domain.run import Event
from ...times import parse_time
from ..base import member
from ..conversations.events import abridged, call_text, output_text, texts_in
from ..conversations.state import Document
from .lines import Line, Message, parse
from .transcript import is_interruption, slash_command, subject_of, typed_text
from .work import recorded_edit


def _of_reply(line: Line, message: Message, data: Any) -> Iterator[tuple[str, object]]:
    for index, block in enumerate(message.content if isinstance(message.content, list) else ()):
        if block.type == "tool_use":
            given = data["message"]["content"][index].get("input")
            yield "tool", call_text(block.name, subject_of(block), texts_in(given))
        elif block.text:
            yield "error" if line.isApiErrorMessage else "reply", block.text


def _of_user_line(line: Line, message: Message, data: Any) -> Iterator[tuple[str, object]]:
    if text := typed_text(line, message):
        yield "interrupt" if is_interruption(text) else "prompt", slash_command(text) or text
    elif isinstance(message.content, list):
        for block in data["message"]["content"]:
            if block.get("type") != "tool_result":
                continue
            if not block.get("is_error") and (edit := recorded_edit(data)):
                yield "edit", edit.text
            else:
                yield "error" if block.get("is_error") else "result", abridged(output_text(block.get("content")))


def _kinds_and_texts(line: Line, data: Any) -> Iterator[tuple[str, object]]:
    if line.type in ("assistant", "user") and isinstance(message := line.message, Message):
        yield from _of_reply(line, message, data) if line.type == "assistant" else _of_user_line(line, message, data)
    elif line.type == "result":
        yield "error" if line.is_error else "done", line.result or line.terminal_reason or line.subtype
    elif line.subtype in ("api_error", "api_retry"):
        yield "retry", member(line.error, "formatted") or member(line.error, "message") or line.error
    elif line.subtype == "compact_boundary":
        yield "compaction", "the conversation was summarized"


def events_in(log: Document, agent: str | None, data: Any) -> Iterator[Event]:
    line = parse(msgspec.json.encode(data))
    if not log["headless"] or line.session_id == log["id"]:
        for kind, text in _kinds_and_texts(line, data):
            if isinstance(text, str):
                yield Event(parse_time(line.timestamp), agent, kind, text)
