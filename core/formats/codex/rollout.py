"""Folds the lines of a rollout, or of the output of `codex exec --json`."""

import os
import re
from typing import TYPE_CHECKING, Any

from ...domain.spend.costs import tier_of
from ...system.liveness import lock_sign
from ...times import parse_time
from ..base import member
from ..conversations.counting import NOTHING, Counts, Pricing, input_of, quarter_hour, tokens_in
from ..conversations.state import Conversation, ToolCall, excerpt
from .calls import SHELLS, Call, command_text, from_arguments, from_script, is_still_running
from .results import verdict_in

if TYPE_CHECKING:
    from .lines import Item, Line, Payload, TokenInfo, Usage

_RECENT = 100  # requests, whose lines count once if they are repeated
_HAS_RECORDS_FROM = [0, 177]  # the earliest version that is known to write a record of each request
_STANDARD_TIERS = ("default", "auto")
_REQUEST = re.compile(r"^#+ My request(?: for Codex)?:", re.MULTILINE)
_REVIEWED = re.compile(r"^Reviewed Codex session id: ([0-9a-f-]{36})", re.MULTILINE)
_POLLING = ("write_stdin", "wait")  # tools that only look in on a command which is still running
_ONE_SEARCH: Counts = (0, 0, 0, 0, 0, 1)


def lock_of(rollout_path: str, thread: str) -> str | None:
    """The sign of life of a thread, whose lock Codex holds while it is loaded."""
    home, in_a_home, _ = rollout_path.rpartition(f"{os.sep}sessions{os.sep}")
    if in_a_home and os.path.basename(thread) == thread:
        return lock_sign(os.path.join(home, "thread-writer-locks", f"{thread}.lock"))
    return None


def _counts(usage: "Usage") -> Counts:
    read, written = usage.cached_input_tokens or 0, usage.cache_write_input_tokens or 0
    return max((usage.input_tokens or 0) - read - written, 0), usage.output_tokens or 0, read, written, 0, 0


def typed_text(prompt: object) -> object:
    """Returns what the user typed in a prompt. An editor puts its open files and its selection before that."""
    if isinstance(prompt, str) and prompt.lstrip().startswith(("#", "<")):
        return _REQUEST.split(prompt)[-1]
    return prompt


def _quota_name(minutes: Any, otherwise: str) -> str:
    if not isinstance(minutes, int) or not 0 < minutes < 1 << 30:
        return f"quota {otherwise}"
    size, unit = next((size, unit) for size, unit in ((1440, "d"), (60, "h"), (1, "m")) if minutes % size == 0)
    return f"quota {minutes // size}{unit}"


def call_in(payload: "Payload") -> Call | None:
    if payload.type == "function_call":
        return from_arguments(excerpt(payload.name), str(payload.arguments))
    return from_script(excerpt(payload.name), str(payload.input)) if payload.type == "custom_tool_call" else None


def message_in(payload: "Payload") -> tuple[str, object] | None:
    """Who says something, "user" or "agent", and what. Old versions have events of their own for these."""
    if payload.type in ("user_message", "agent_message"):
        return payload.type.removesuffix("_message"), payload.message
    item = payload.item
    if payload.type != "item_completed" or item is None or isinstance(item, str):
        return None
    if item.type not in ("UserMessage", "AgentMessage") or not isinstance(item.content, list):
        return None
    texts = (text for part in item.content if isinstance(text := member(part, "text"), str))
    return item.type.removesuffix("Message").lower(), "\n".join(texts)


def _note_item(talk: Conversation, item: "Item") -> bool:
    """Notes how a command or a patch ended. Returns whether the item is of one."""
    if item.type in ("FileChange", "file_change"):
        talk.note_result(ToolCall("apply_patch", item.id), failed=item.status == "failed")
        return True
    if item.type in ("CommandExecution", "command_execution") and isinstance(item.exit_code, int):
        talk.note_result(ToolCall("exec_command", command_text(item.command)), failed=item.exit_code != 0)
        talk.note_command(failed=item.exit_code != 0)
        return True
    return False


class Rollout(Conversation):
    def __init__(self) -> None:
        super().__init__()
        self.id = ""
        self.root: str | None = None  # for a sub-agent: the conversation that it works for
        self.inheriting = False  # the lines so far are copies of another thread's
        self._own_from: int | None = None  # the ordinal at which that ends, where the file says
        self.is_reviewer = False  # it judges another thread's requests for approval
        self._has_records = self._has_tasks = False
        self._continues = False  # its totals start at those of another file
        self._total: Counts | None = None
        self._recent: list[object] = []
        self._mode = ""
        self._has_verdict = False  # an item has said how the latest call ended, so its output need not
        self._is_replying = False  # a request is known to be under way, and has not been counted yet

    def take(self, line: "Line") -> None:
        kind, payload = line.type, line.payload
        if payload is None:
            return
        if kind == "session_meta":
            self._take_session(line, payload)
            return
        if payload.thread_settings or (kind == "turn_context" and payload.service_tier):  # a fork inherits it
            tier = excerpt((payload.thread_settings or payload).service_tier, 30)
            self._mode = "" if tier in _STANDARD_TIERS else tier
        if self.inheriting and self._is_inherited(line, payload):
            if payload.type == "token_count" and (total := getattr(payload.info, "total_token_usage", None)):
                self._total = _counts(total)
            return
        self.updated = line.timestamp or self.updated
        if kind == "event_msg":
            self._take_event(payload)
        elif kind == "response_item" and (call := call_in(payload)):
            given = None if call.tool in SHELLS else payload.arguments or payload.input
            self.call(str(payload.call_id), ToolCall(call.tool, call.subject, given))
            self._has_verdict = False
            if call.plan is not None:
                self.set_plan(call.plan)
        elif kind == "response_item" and payload.type == "web_search_call":
            if member(payload.action, "type") in ("search", None):  # opening a page is free
                self.spend(Pricing(self.model, quarter_hour(self.updated)), _ONE_SEARCH)
        elif kind == "response_item" and (payload.type == "reasoning" or payload.role == "assistant"):
            self._is_replying = True
        elif kind == "response_item" and payload.call_id:
            if (answered := self.calls.pop(str(payload.call_id), None)) and not self._has_verdict:
                self._take_output(answered, verdict_in(memoryview(payload.output)))
            if not self.calls and not is_still_running(memoryview(payload.output)):
                self.facts["calls_answered_at"] = self.updated
        elif kind == "token_usage_record" and payload.usage and payload.thread_id in (self.id, None):
            self._has_records, self.context = True, tokens_in(counts := _counts(payload.usage))
            self._count(excerpt(payload.response_id), counts, excerpt(payload.model))
        elif kind == "turn_context":
            self.model = excerpt(payload.model) or self.model
        elif kind == "compacted":
            self.facts["compactions"] = self.facts.get("compactions", 0) + 1
            if self.is_open and not self.turns[-1]["prompt"]:
                self.turns[-1]["prompt"] = "/compact"

    def _take_output(self, call: ToolCall, failed: bool | None) -> None:
        """A command with no verdict is still running."""
        if call.tool in _POLLING or (call.tool in SHELLS and failed is None):
            return
        self.note_result(call, bool(failed))
        if call.tool in SHELLS:
            self.note_command(bool(failed))

    def _take_session(self, line: "Line", session: "Payload") -> None:
        parent = session.parent_thread_id or member(session.source, "subagent", "thread_spawn", "parent_thread_id")
        if self.id:  # an ancestor's, which opens its copied history
            if session.id != self.id and not self.turns:
                self.inheriting = True
                self.root = str(session.session_id or parent or session.id) if self.root else None
            return
        self.id, self.updated = excerpt(session.id), line.timestamp
        self.facts |= {"cwd": excerpt(session.cwd, 1_000), "branch": excerpt(member(session.git, "branch"))}
        self.facts["version"] = excerpt(session.cli_version)
        self.facts["unattended"] = session.originator == "codex_exec" or session.source == "exec"
        # An edited prompt starts another file of the same thread. A copy of a file has the same first line.
        self.facts["part"] = excerpt(f"{line.timestamp} {line.ordinal} {session.history_base}", 300)
        self.is_reviewer = member(session.source, "subagent", "other") == "guardian"
        root = session.session_id if session.session_id != self.id else None
        if parent or (root and member(session.source, "subagent")):
            self.root = str(root or parent)
            task = excerpt(session.agent_path).rpartition("/")[2]
            self.facts |= {"agent": self.id, "name": task or excerpt(session.agent_nickname)}
        elif session.forked_from_id:
            self.facts["forked_from"] = excerpt(session.forked_from_id)
        if self.is_reviewer:
            self.facts |= {"agent": self.id, "name": "approval reviewer"}
        self._own_from = session.subagent_history_start_ordinal
        self._continues = bool(session.history_base)
        version = [int(number) for number in re.findall(r"\d{1,9}", self.facts["version"])]
        self._has_records = self._continues and version >= _HAS_RECORDS_FROM
        self.inheriting = bool(self._own_from or (session.forked_from_id and not session.history_base))

    def _is_inherited(self, line: "Line", payload: "Payload") -> bool:
        if self._own_from is not None and line.ordinal is not None:
            self.inheriting = line.ordinal < self._own_from
        elif payload.type == "task_started":  # both ids begin with the time at which they were made
            self.inheriting = str(payload.turn_id) < self.id
        if not self.inheriting:
            self.facts["own_from"] = {"ordinal": line.ordinal, "time": line.timestamp}
        return self.inheriting

    def _count(self, id: object, counts: Counts, model: str = "") -> None:
        if id and id in self._recent:
            return
        self._is_replying = False
        self._recent = [*self._recent[-_RECENT:], id]
        length = tier_of(input_of(counts)) + 1
        self.spend(Pricing(model or self.model, quarter_hour(self.updated), length, self._mode), counts)

    def _take_event(self, event: "Payload") -> None:
        if event.type == "token_count":
            self._take_quotas(event.rate_limits)
            if event.info and not isinstance(event.info, str):
                self._take_token_count(event.info)
        elif event.type == "task_started":
            self._has_tasks = self._is_replying = True
            self.begin_turn()
            # A conversation may be resumed with or without a terminal, whichever way it began.
            if (trigger := member(event.turn_attribution, "turn_trigger")) in ("exec", "user"):
                self.facts["unattended"] = trigger == "exec"
            self.facts["context_window"] = event.model_context_window or self.facts.get("context_window")
        elif event.type == "task_complete":
            self.end_turn("error" if event.error else "completed", member(event.error, "message"))
        elif event.type == "turn_aborted":
            if self._is_replying and not self.calls:  # Codex records nothing of a request that is cut off
                self.spend(Pricing(self.model, quarter_hour(self.updated), whole=False), NOTHING)
            self.end_turn("cancelled")
        elif message := message_in(event):
            self._take_message(*message)
        elif event.type == "item_completed" and event.item and not isinstance(event.item, str):
            self._has_verdict |= _note_item(self, event.item)

    def _take_message(self, speaker: str, text: object) -> None:
        if speaker == "user":
            if not self.is_open:
                self.begin_turn()
            self.name_turn(typed_text(text))
            if self.is_reviewer and not self.root and (reviewed := _REVIEWED.findall(str(text))):
                self.root = reviewed[-1]  # only its prompt may name the thread, after quoting it
        else:
            self.say(text)
            if not self._has_tasks:  # the oldest logs mark neither end of a turn
                self.end_turn("completed")

    def _take_token_count(self, info: "TokenInfo") -> None:
        """Only old versions are counted by these lines, which repeat: a request is a move of the total."""
        last = info.last_token_usage
        total = _counts(info.total_token_usage) if info.total_token_usage else None
        self.facts["context_window"] = info.model_context_window or self.facts.get("context_window")
        if last and last.total_tokens:
            self.context = last.total_tokens
        is_inherited = self._continues and not self.turns
        if last and total != self._total and not self._has_records and not is_inherited:
            self._count(total, _counts(last))
        self._total = total

    def _take_quotas(self, limits: Any) -> None:
        """An account may have several limits, such as one for a single model. Each is on a line of its own."""
        id = excerpt(member(limits, "limit_id"), 40)
        label = "" if id in ("", "codex") else excerpt(member(limits, "limit_name"), 40) or id
        for which in ("primary", "secondary"):
            used, resets = member(limits, which, "used_percent"), member(limits, which, "resets_at")
            if isinstance(used, int | float) and 0 <= used < 1e6:
                name = f"{label} {_quota_name(member(limits, which, 'window_minutes'), which)}".lstrip()
                if isinstance(left := member(limits, which, "resets_in_seconds"), int):  # as old versions say it
                    now = parse_time(self.updated)
                    resets = now + min(left, 1 << 40) if now else None
                resets = resets if isinstance(resets, int | float) and 0 < resets < 1e11 else None
                self.facts.setdefault("quotas", {})[name] = {"used": used, "resets": resets}


def call_of(item: "Item") -> Call | None:
    """Returns the tool call that an item in the output of `exec` is, or None."""
    if item.type == "command_execution":
        return Call("exec_command", command_text(item.command))
    is_call = item.type in ("file_change", "mcp_tool_call", "collab_tool_call", "web_search")
    return Call(excerpt(item.tool) or item.type) if is_call else None


class Output(Conversation):
    """What `codex exec --json` prints of one thread. It has no prompts, times, models or folder."""

    def take(self, line: "Line") -> None:
        if line.type == "turn.started":
            self.begin_turn()
        elif line.type == "turn.failed":
            self.end_turn("error", member(line.error, "message"))
        elif line.type == "turn.completed":
            self.end_turn("completed")
            if line.usage:  # of the whole thread so far
                self.spent = {Pricing(None, None): _counts(line.usage)}
        elif line.type == "error" and self.is_open:
            self.error = excerpt(line.message)
        elif item := line.item:
            self._take_item(item, done=line.type == "item.completed")

    def _take_item(self, item: "Item", done: bool) -> None:
        if call := call_of(item):
            self.call(str(item.id), ToolCall(call.tool, call.subject))
            if done:
                self.calls.pop(str(item.id), None)
                if not _note_item(self, item):
                    self.note_result(ToolCall(call.tool, call.subject or item.id), failed=item.status == "failed")
        elif item.type == "agent_message":
            self.say(item.text)
        elif item.type == "todo_list" and isinstance(item.items, list):
            self.set_plan((member(s, "text"), "completed" if member(s, "completed") else "pending") for s in item.items)
