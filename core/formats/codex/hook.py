"""Codex's permission requests. It hides its own prompt while the hook runs, and acts even on a late approval."""

import json
from typing import Any

from ...domain.run import Preview
from ...system.liveness import Look
from ...times import parse_time
from ..base import member
from ..conversations.hook import Hook, Question
from .calls import from_arguments, from_script, patched_files
from .rollout import lock_of

_STILL_RUNNING = "Script running with cell ID"  # what `exec` puts out after half a minute, with the request still open


class CodexHook(Hook):
    settings = "hooks.json"
    left_to_do = (
        'Start Codex, and trust the hook when it says "Hooks need review". Until then it skips the hook, silently.',
    )

    _was_locked = _has_turn_begun = False

    def question(self) -> Question:
        if self.tool == "apply_patch" and isinstance(patch := self.given.get("command"), str):
            return self.question_about(", ".join(patched_files(patch)), Preview("diff", patch), "command")
        return self.plain_question()

    def _is_this_call(self, item: dict[str, Any]) -> bool:
        """A script may make several calls, and its output answers them all."""
        command, written = self.given.get("command"), str(item.get("input") or item.get("arguments"))
        if not isinstance(command, str):
            return item.get("name") == self.tool
        call = (from_script if "input" in item else from_arguments)("", written)
        if call.subject == command or json.dumps(command, ensure_ascii=False) in written:
            return True
        return self.tool == "apply_patch" and command in written

    def ends_turn(self, line: dict[str, Any]) -> bool:
        item, kind = line.get("payload"), member(line, "payload", "type")
        if not isinstance(item, dict):
            return False
        if kind in ("function_call", "custom_tool_call") and self._is_this_call(item):
            self.calls.add(str(item.get("call_id")))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            if _STILL_RUNNING not in str(item.get("output"))[:100]:
                self.calls.discard(str(item.get("call_id")))
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self.calls.clear()
            is_own_turn = item.get("turn_id") == self.payload.get("turn_id", "")
            if kind == "task_started":
                self._has_turn_begun |= is_own_turn
                return self._has_turn_begun and not is_own_turn
            return is_own_turn or (parse_time(line.get("timestamp")) or 0) > self.asked_at
        return False

    def has_agent_moved_on(self) -> bool:
        lock = lock_of(self.transcript, str(self.payload.get("agent_id") or self.conversation))
        is_locked = bool(lock and Look().is_alive(lock))
        self._was_locked |= is_locked
        return self._was_locked and not is_locked
