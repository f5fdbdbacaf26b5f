"""The events in one line of a rollout, or of the output of `codex exec --json`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ...domain.contents import Abridged
from ...domain.run import Event
from ...times import parse_time
from ..base import member
from ..conversations.events import abridged, call_text, output_text, texts_in
from ..conversations.state import Document
from .calls import command_text, strings_in_script
from .lines import Item, Line, Payload, parse
from .results import recorded_edits, result_of
from .rollout import call_in, call_of, message_in


def _given(payload: Payload) -> Iterable[str]:
    if payload.type != "function_call":
        return strings_in_script(str(payload.input))
    try:
        return texts_in(json.loads(payload.arguments))
    except (ValueError, TypeError):
        return texts_in(payload.arguments)


def _texts_of_item(fields: dict[str, Any]) -> Iterator[str]:
    """All that a call was given and gave back."""
    return texts_in([value for name, value in fields.items() if name not in ("id", "type", "status")])


def _of_item(item: object, fields: Any) -> Iterator[tuple[str, object]]:
    """A command's failure, or the edits of a patch. `fields` are all of the item's."""
    if isinstance(item, Item) and item.exit_code:
        failure = f"exit {item.exit_code}: {command_text(item.command)}"
        yield "error", Abridged.of(f"{failure}\n{output_text(member(fields, 'aggregated_output'))}", failure)
    elif member(fields, "status") in ("completed", None):
        yield from (("edit", edit.text) for edit in recorded_edits(member(fields, "changes")))


def _of_rollout(line: Line, payload: Payload, data: Any) -> Iterator[tuple[str, object]]:
    if line.type == "response_item":
        if call := call_in(payload):
            yield "tool", call_text(call.tool, call.subject, _given(payload))
        elif payload.call_id:
            result = result_of(data["payload"].get("output"))
            yield "error" if result.failed else "result", abridged(result.output)
    elif line.type == "compacted":
        yield "compaction", "the conversation was summarized"
    elif message := message_in(payload):
        yield "prompt" if message[0] == "user" else "reply", message[1]
    elif payload.type == "turn_aborted":
        yield "interrupt", "the turn was interrupted"
    elif payload.type == "task_complete":
        yield "error", member(payload.error, "message")
    else:
        yield from _of_item(payload.item, data["payload"].get("item"))


def _of_output(line: Line, data: Any) -> Iterator[tuple[str, object]]:
    if line.type in ("error", "turn.failed"):
        yield "error", line.message or member(line.error, "message")
    elif (item := line.item) and line.type == "item.completed":
        if call := call_of(item):
            yield "tool", call_text(call.tool, call.subject, _texts_of_item(data["item"]))
            yield from _of_item(item, data["item"])
        elif item.type == "agent_message":
            yield "reply", item.text


def is_inherited(log: Document, line: Line) -> bool:
    if not (own := log.get("own_from")):
        return False
    if own["ordinal"] is not None and line.ordinal is not None:
        return line.ordinal < own["ordinal"]
    return (line.timestamp or "") < (own["time"] or "")


def events_in(log: Document, agent: str | None, data: Any) -> Iterator[Event]:
    line = parse(msgspec.json.encode(data))
    if not is_inherited(log, line):
        for kind, text in _of_rollout(line, line.payload, data) if line.payload else _of_output(line, data):
            if isinstance(text, str):
                yield Event(parse_time(line.timestamp), agent, kind, text)
