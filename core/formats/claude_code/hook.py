"""Claude Code's permission requests. Its own prompt is up beside the hook, and whichever is answered first wins."""

import glob
import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from ...domain.gate import Offer, Preview, Scope
from ...system.files import UnreadableError, open_regular
from ...system.liveness import Look, process_sign
from ...times import parse_time
from ..base import member
from ..conversations.hook import Abstention, Hook, Prompt, Question, Switch
from .lines import Line, Message
from .transcript import GOING_ON, is_interruption, slash_command, typed_text

if TYPE_CHECKING:
    from .suggestions import Update

_EDITING = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_ASKING = ("AskUserQuestion", "ExitPlanMode", "EnterPlanMode")
_STATUS_LAG = 2  # seconds for which the status file may still say what it did before the request
_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


def _read_status(path: str) -> Any:
    """None while it is being rewritten. Raises FileNotFoundError."""
    with suppress(ValueError, UnreadableError, PermissionError), open_regular(path)[0] as file:
        return json.loads(file.read(1 << 16))
    return None


def _is_process_alive(status: Any) -> bool | None:
    sign = process_sign(status.get("pid"), str(status.get("procStart") or ""), str(status.get("pidDomain") or ""))
    return Look().is_alive(sign)


def _is_prompt(fields: dict[str, Any]) -> bool:
    """Whether the user began a turn with this line. A slash command need not be one."""
    try:
        line = msgspec.convert(fields, Line)
    except msgspec.ValidationError:
        return False
    if line.type != "user" or line.isSidechain or not isinstance(line.message, Message):
        return False
    text = typed_text(line, line.message)
    return text is not None and slash_command(text) is None


class ClaudeCodeHook(Hook):
    settings = "settings.json"
    left_to_do = ("Restart any Claude Code that is running. It runs hooks only in a folder that you have trusted.",)
    never_repeated = (*_EDITING, *_ASKING)

    _status_file: str | None = None
    _entrypoint = ""  # how it was started: `cli`, `sdk-cli` and so on
    _is_waiting = _was_waiting = _was_busy = False

    @staticmethod
    def switches(home: str, places: Sequence[tuple[int, int]]) -> list[Switch]:
        """Only an administrator's files can allow managed hooks only. The project is that of the current folder."""
        managed = [f"{_MANAGED}/managed-settings.json", *sorted(glob.glob(f"{_MANAGED}/managed-settings.d/*.json"))]
        of_project = [os.path.abspath(f".claude/{name}") for name in ("settings.json", "settings.local.json")]
        every_file = dict.fromkeys([os.path.join(home, ClaudeCodeHook.settings), *of_project, *managed])
        return [
            *(Switch(file, ("disableAllHooks",), off=True) for file in every_file),
            *(Switch(file, ("allowManagedHooksOnly",), off=True) for file in managed),
        ]

    def prompt(self) -> Prompt:
        """Its status file says `waiting` while a prompt is up, even in a program that hosts Claude Code."""
        if self._was_waiting:
            return "beside"
        if self._entrypoint.startswith("sdk-"):
            return "none"
        return "delayed" if self.payload.get("agent_id") else "beside"

    def is_own_prompt_up(self) -> bool:
        return self._is_waiting

    def is_own_prompt_due(self) -> bool:
        """The hook may start first. A sub-agent gets less time: in the background, its prompt waits for the hook."""
        patience = _STATUS_LAG / 4 if self.payload.get("agent_id") else _STATUS_LAG
        return bool(self._status_file) and self.prompt() != "none" and time.time() < self.asked_at + patience

    def run_folders(self) -> list[str]:
        """Its current folder follows a `cd`, but only among the folders that the user has allowed."""
        return [os.environ.get("CLAUDE_PROJECT_DIR", ""), self.folder]

    def question(self) -> Question:
        from .edits import Edit, edits_in, preview_of_edits, preview_of_write  # a hook that abstains must start quickly

        match self.tool, self.given:
            case "AskUserQuestion", _:
                return self._choice()
            case "Write", {"file_path": str(path), "content": str(content)}:
                verb = "replace all of" if os.path.lexists(os.path.join(self.folder, path)) else "create"
                preview = preview_of_write(path, content, self.folders)
                return self.question_about(f"{verb} {self._relative_path(path)}", preview, "content")
            case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
                edit = Edit(old, new, everywhere=bool(self.given.get("replace_all")))
                subject = (
                    f"{self._relative_path(path)}, at every match" if edit.everywhere else self._relative_path(path)
                )
                preview = preview_of_edits(path, [edit], self.folders)
                return self.question_about(subject, preview, "old_string", "new_string")
            case "MultiEdit", {"file_path": str(path), "edits": list(given)} if edits := edits_in(given):
                preview = preview_of_edits(path, edits, self.folders)
                return self.question_about(self._relative_path(path), preview, "edits")
            case "ExitPlanMode", {"plan": str(plan)}:
                return self.question_about("carry out the plan", Preview("markdown", plan), "plan")
        return self.plain_question()

    def _relative_path(self, path: str) -> str:
        """Relative to the run's folder, since a row has little room."""
        return path.removeprefix(os.path.join(self.folder, "")) or path

    def _choice(self) -> Question:
        match self.given.get("questions"):
            case [{"question": str(text), "options": [_, *_] as options} as asked] if not asked.get("multiSelect"):
                labels = [member(option, "label") for option in options]
                if all(isinstance(label, str) and label for label in labels) and len(set(labels)) == len(labels):
                    lines = [": ".join(filter(None, (one["label"], one.get("description")))) for one in options]
                    return Question(text, Preview("text", "\n".join([text, "", *lines])), {}, labels)
        raise Abstention("runhud can show only one question, with one answer to pick")

    @cached_property
    def _updates(self) -> "dict[Scope, Update]":
        """What Claude Code can be told, so that it stops asking by itself."""
        from .suggestions import updates_by_rules, updates_for_edit  # a hook that abstains must start quickly

        suggestions = self.payload.get("permission_suggestions")
        if self.risks or self.tool in _ASKING:
            return {}
        if self.tool in _EDITING:
            return updates_for_edit(suggestions)
        return updates_by_rules(suggestions, self.tool, self.given, self.folders)

    def offers(self) -> list[Offer]:
        return [*super().offers(), *(Offer(scope, update.allows) for scope, update in self._updates.items())]

    def approval(self, choice: str | None, always: str | None = None) -> dict[str, Any]:
        """A plan counts as approved only if its input is echoed. Echoing that of a command gets it refused."""
        approval = super().approval(choice, always)
        if self.tool == "ExitPlanMode":
            approval["updatedInput"] = self.given
        elif self.tool == "AskUserQuestion":
            approval["updatedInput"] = self.given | {"answers": {self.given["questions"][0]["question"]: choice}}
        elif always in self._updates:
            approval["updatedPermissions"] = self._updates[always].permissions
        return approval

    def own_transcript(self) -> str:
        if agent := self.payload.get("agent_id"):
            return os.path.join(self.transcript.removesuffix(".jsonl"), "subagents", f"agent-{agent}.jsonl")
        return self.transcript

    def _is_this_call(self, block: Any) -> bool:
        """Claude Code fills in defaults before it asks, so only the fields that the model wrote are compared."""
        written = member(block, "input")
        if member(block, "name") != self.tool or not isinstance(written, dict):
            return False
        return all(self.given.get(name, value) == value for name, value in written.items())

    def ends_turn(self, line: dict[str, Any]) -> bool:
        self._entrypoint = str(line.get("entrypoint") or self._entrypoint)
        content = member(line, "message", "content")
        ended = line.get("type") == "assistant" and member(line, "message", "stop_reason") not in GOING_ON
        ended |= line.get("subtype") == "turn_duration" or _is_prompt(line)
        for block in [{"text": content}] if not isinstance(content, list) else content:
            if self._is_this_call(block):
                self.calls.add(str(block.get("id")))
            self.calls.discard(str(member(block, "tool_use_id")))
            ended |= line.get("type") == "user" and is_interruption(str(member(block, "text")))
        if ended or line.get("type") == "cost-state":
            self.calls.clear()
        return ended and (parse_time(line.get("timestamp")) or 0) > self.asked_at

    def _find_status_file(self) -> str | None:
        """A conversation that crashed and was resumed has two."""
        home = os.path.dirname(os.path.dirname(os.path.dirname(self.transcript)))
        for path in glob.glob(os.path.join(glob.escape(home), "sessions", "[0-9]*.json")):
            with suppress(FileNotFoundError):
                if member(status := _read_status(path), "sessionId") == self.conversation and _is_process_alive(status):
                    return path
        return None

    def has_agent_moved_on(self) -> bool:
        # It runs a hook under a shell, so the hook's parent is not the agent.
        if (pid := os.environ.get("CLAUDE_PID", "")).isdigit() and Look().is_alive(process_sign(int(pid))) is False:
            return True
        self._status_file = self._status_file or self._find_status_file()
        try:
            status = _read_status(self._status_file) if self._status_file else None
        except FileNotFoundError:
            return True
        if not isinstance(status, dict):
            return False
        self._entrypoint = str(status.get("entrypoint") or self._entrypoint)
        self._is_waiting = status.get("status") == "waiting"
        self._was_waiting |= self._is_waiting
        self._was_busy |= status.get("status") == "busy"
        if _is_process_alive(status) is False or (self._was_waiting and not self._is_waiting):
            return True
        return status.get("status") == "idle" and self._does_idle_count()

    def _does_idle_count(self) -> bool:
        has_settled = time.time() > self.asked_at + _STATUS_LAG
        if self.payload.get("agent_id"):  # one in the background outlives the turn, and its call may be written late
            return has_settled and not self.calls
        return has_settled or self._was_busy
