"""Folds the lines of a transcript, or of saved headless output."""

import re
from typing import TYPE_CHECKING, Any

from ..base import member
from ..conversations.counting import Counts, Pricing, less, quarter_hour, summed, tokens_in
from ..conversations.state import Conversation, Document, ToolCall, excerpt
from .replies import Replies, id_digest

if TYPE_CHECKING:
    from .lines import Block, Line, Message, ModelUsage

_NOT_TYPED = ("<local-command-", "<task-notification>", "<bash-", "<system-reminder>", "<ide_", "<user-memory-input>")
_CONTEXT = re.compile(r"(?:\s*<(ide_\w+|system-reminder)>.*?</\1>)+\s*", re.DOTALL)  # that may come before a prompt
_COMMAND = re.compile(r"<command-(?:name|args)>([^<]{1,200})")
GOING_ON = (None, "tool_use", "pause_turn")  # reasons for which a reply stops and its turn does not
_TOOLS_THAT_ASK_A_MODEL = ("WebSearch", "WebFetch")
SHELLS = ("Bash", "PowerShell")  # the tools that run a command
_SUBJECTS = ("command", "file_path", "pattern", "url", "query", "subject", "description")
_MOST_COSTS = 100


def _model_counts(usage: "ModelUsage") -> Counts:
    written = usage.cacheCreationInputTokens
    tokens = usage.inputTokens, usage.outputTokens, usage.cacheReadInputTokens, written
    return *tokens, min(usage.cacheCreationEphemeral1hInputTokens, written), usage.webSearchRequests


def _turn_counts(usage: dict[str, Any]) -> Counts:
    """A result's `usage` is of its own turn, without sub-agents."""
    names = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    fresh, output, read, written = (max(count, 0) if isinstance(count := usage.get(name), int) else 0 for name in names)
    return fresh, output, read, written, 0, 0


def subject_of(block: "Block") -> object:
    """What a tool is called on."""
    given = block.input
    if not isinstance(given, dict):
        return given
    if isinstance(questions := given.get("questions"), list) and questions:
        return member(questions[0], "question")
    for name in _SUBJECTS:
        if subject := given.get(name):
            return subject
    return None


def was_refused(line: "Line") -> bool:
    """Whether the call that this line answers was denied or interrupted, which is no failure of its own."""
    if line.toolDenialKind or not isinstance(line.tool_result_meta, list):
        return bool(line.toolDenialKind)
    return any(member(note, "non_execution_kind") for note in line.tool_result_meta)


def typed_text(line: "Line", message: "Message") -> str | None:
    """What the user typed, if anything. Claude Code also puts its own notes in their lines."""
    if line.isMeta or line.isCompactSummary or member(line.origin, "kind") == "task-notification":
        return None
    if isinstance(message.content, str):
        texts = [message.content]
    elif any(block.type == "tool_result" for block in message.content or ()):
        return None
    else:
        blocks = message.content or []
        texts = [block.text for block in blocks if block.text] or [f"[{block.type}]" for block in blocks]
    for text in texts:
        if context := _CONTEXT.match(text):
            text = text[context.end() :]
        if (text or not context) and not text.startswith(_NOT_TYPED):
            return text
    return None


def slash_command(text: str) -> str | None:
    return " ".join(_COMMAND.findall(text[:2_000])) if text.startswith("<command-") else None


def is_interruption(text: str) -> bool:
    return text.startswith("[Request interrupted by user")


class Transcript(Conversation):
    def __init__(self) -> None:
        super().__init__()
        self.id: str | None = None
        self.costs: list[dict[str, Any]] = []  # Claude Code's own running totals, one for each time that it exited
        self._replies_paid: int | None = None  # the number of replies at the last total, if that had a cost
        self.exited = False
        self.cleared = False  # the last thing typed in it was /clear
        self.may_go_on = False  # its turn was ended by a reply that gave no reason for stopping
        self.opened: str | None = None  # the time of its first line that has one, which in a fork may be no copy
        self.replies = Replies()
        self._command: str | None = None  # a slash command, which is a turn only if the model answers it
        self._prompts: set[int] = set()  # the digests of their ids
        self._called_model: str | None = None

    def document(self, id: str) -> Document:
        """What it has spent is still to be added up, by `replies.counted`."""
        ending = {"exited": self.exited, "cleared": self.cleared, "may_go_on": self.may_go_on}
        costs = {"costs": self.costs, "cost_stands": self._replies_paid == len(self.replies)}
        return super().document(id) | self.replies.document(id) | ending | costs | {"opened": self.opened}

    @property
    def _is_replying(self) -> bool:
        """Whether a request to the model may be under way."""
        if self.is_open:
            return not self.calls
        return self.may_go_on and self.turns[-1]["ending"] == "completed"

    def take(self, line: "Line") -> None:
        kind, message = line.type, line.message
        self.opened = self.opened or line.timestamp
        if kind == "assistant" or kind == "user":
            if message is None or isinstance(message, str):
                return
            self._note_where_and_when(line)
            # Old versions keep a sub-agent's lines among the others, as headless output does.
            if line.parent_tool_use_id or (line.isSidechain and "agent" not in self.facts):
                self._count_subagents_reply(line, message)
            elif kind == "assistant":
                self._take_reply(line, message)
            else:
                self._take_user_line(line, message)
        elif kind == "system":
            self._take_system_line(line)
        elif kind == "attachment" and line.attachment and (line.attachment.sent or line.attachment.came):
            self._take_model_call(line)
        elif kind == "cost-state":
            self._take_cost(None if line.hasUnknownModelCost else line.totalCostUSD, line)
            self.exited = True
        elif kind == "result":
            self._take_result(line)
        elif kind == "custom-title":
            self.facts["title"] = self.facts["custom_title"] = excerpt(line.customTitle)
        elif kind == "ai-title" and not self.facts.get("custom_title"):
            self.facts["title"] = excerpt(line.aiTitle)

    def _note_where_and_when(self, line: "Line") -> None:
        facts = self.facts
        if self.id is None:
            facts["part"] = line.uuid  # a copy of this file has the same
            if line.isSidechain and line.sessionId:
                facts["agent"] = line.agentId or line.uuid or ""
        if line.cwd and "cwd" not in facts:  # a later one is wherever its shell has gone
            facts["cwd"] = line.cwd[:1_000]
        if line.gitBranch:
            facts["branch"], facts["version"] = line.gitBranch, line.version
        self.id = line.sessionId or line.session_id or self.id
        self.updated, self.exited = line.timestamp or self.updated, False

    def _count_subagents_reply(self, line: "Line", message: "Message") -> None:
        if message.usage is not None and message.model != "<synthetic>":
            turn = self.turns[-1]["number"] if self.turns else 1
            self.replies.take_block(line, message, message.usage, self.updated, turn)

    def _take_reply(self, line: "Line", message: "Message") -> None:
        blocks = message.content if isinstance(message.content, list) else ()
        if message.model == "<synthetic>" or line.isApiErrorMessage:  # Claude Code's own words
            if line.isApiErrorMessage or line.error:
                self.end_turn("error", blocks[0].text if blocks else line.error)
            return
        if self._command and not self.is_open:
            self.begin_turn(self._command)
        self._command, self.model = None, message.model or self.model
        self.cleared = self.may_go_on = False
        turn = self.go_on()["number"]
        if message.usage is not None:
            self.context = self.replies.take_block(line, message, message.usage, self.updated, turn) or self.context
        for block in blocks:
            if block.type == "tool_use":
                self._take_call(block)
            elif block.text:
                self.say(block.text, may_be_last=message.stop_reason != "tool_use")
        if message.stop_reason not in GOING_ON:
            self.end_turn("completed")
        elif message.stop_reason is None and not self.calls and line.sessionId and any(one.text for one in blocks):
            # Old versions give no reason. Nor does headless output, but that has a line for the end of a turn.
            self.end_turn("completed")
            self.may_go_on = True

    def _take_call(self, block: "Block") -> None:
        name, given = block.name or "tool", block.input
        # The words that describe a command may differ from one try to the next.
        self.call(block.id, ToolCall(name, subject_of(block), member(given, "command") if name in SHELLS else given))
        if name == "TodoWrite" and isinstance(todos := member(given, "todos"), list):
            self.set_plan((member(todo, "content"), member(todo, "status")) for todo in todos)
        elif name == "TaskUpdate" and (task := str(member(given, "taskId"))) in self.plan:
            self.set_step(task, given.get("subject"), given.get("status"))
            if given.get("status") == "deleted":
                del self.plan[task]

    def _take_user_line(self, line: "Line", message: "Message") -> None:
        if isinstance(content := message.content, list) and content and content[0].tool_use_id:
            for block in content:
                call = self.calls.pop(block.tool_use_id, None)
                if call:
                    self.note_result(call, failed=bool(block.is_error))
                if call and call.tool in SHELLS and not was_refused(line):
                    self.note_command(failed=bool(block.is_error))
                if call and call.tool in _TOOLS_THAT_ASK_A_MODEL and not block.is_error:
                    self._take_web_tool(line, block)
                elif block.text and is_interruption(block.text):
                    self.end_turn("cancelled")
            task = getattr(line.toolUseResult or line.tool_use_result, "task", None)
            if task and member(task, "subject"):  # only the answer to TaskCreate gives the task's id
                self.set_step(str(task.get("id")), task["subject"], task.get("status"))
        elif (text := typed_text(line, message)) is None:
            pass
        elif is_interruption(text):
            if self._is_replying and "for tool use" not in text:  # the rest of that reply was not counted
                self.replies.take_unrecorded(line.uuid, self.model, self.updated, self.turns[-1]["number"])
            self.end_turn("cancelled")
        elif (command := slash_command(text)) is not None:
            self._take_command(command)
        elif self._is_new_prompt(line.uuid):
            self._command, self.cleared = None, False
            self.begin_turn(text)
            if line.parentUuid is None:
                self.replies.begin_history()

    def _is_new_prompt(self, id: str | None) -> bool:
        """Notes it too, since a line may be written again much later."""
        if id is None:
            return True
        is_new = id_digest(id) not in self._prompts
        self._prompts.add(id_digest(id))
        return is_new

    def _take_web_tool(self, line: "Line", result: "Block") -> None:
        searches = getattr(line.toolUseResult or line.tool_use_result, "searchCount", None)
        searches = searches if isinstance(searches, int) and 0 < searches < 1_000 else 0
        self.replies.take_unrecorded(result.tool_use_id, self.model, self.updated, self.turns[-1]["number"], searches)

    def _take_command(self, command: str) -> None:
        """/clear is the last line of the conversation that it ends, or else the first of the one that it begins."""
        if command.split()[:1] != ["/clear"]:
            self._command = command
        elif self.turns:
            self.cleared = True
        else:
            self.facts["began_by_clear"] = self.updated

    def _take_system_line(self, line: "Line") -> None:
        if line.subtype == "init":
            self._note_where_and_when(line)
            self.facts["version"] = line.claude_code_version
            self.begin_turn()
        elif line.subtype in ("api_error", "api_retry") and self.is_open:
            self._note_where_and_when(line)
            self.error = excerpt(member(line.error, "formatted") or member(line.error, "message") or line.error)
            limits = member(line.error, "rateLimits")
            if isinstance(resets := member(limits, "resetsAt"), int | float) and 0 < resets < 1e11:
                # It names the limit that refused a request, and never says how much of one is used.
                name = f"quota {excerpt(member(limits, 'rateLimitType'), 30)}".replace("_", " ").strip()
                self.facts["quotas"] = {name: {"used": None, "resets": resets}}
        elif line.subtype == "compact_boundary":
            size = member(line.compactMetadata, "postTokens")
            self.context = size if isinstance(size, int) else None
            self.facts["compactions"] = self.facts.get("compactions", 0) + 1
            self.replies.begin_history()
        elif line.subtype == "turn_duration":
            self.may_go_on = False
            if self.is_open:
                self.end_turn("completed")

    def _take_model_call(self, line: "Line") -> None:
        """A request outside the conversation, such as for compaction, is one line when sent and one when answered."""
        assert line.attachment
        self._note_where_and_when(line)
        if sent := line.attachment.sent:
            self._called_model = excerpt(sent.model) or None
        if (came := line.attachment.came) and came.usage:
            self.replies.take_call(line, came.requestId, self._called_model, came.usage, self.updated)

    def _take_cost(self, usd: float | None, line: "Line") -> None:
        self._replies_paid = None
        if usd is not None and usd >= 0:
            self._replies_paid = len(self.replies)
            models = {model: _model_counts(usage) for model, usage in (line.modelUsage or {}).items()}
            total = {"usd": usd, "tokens": sum(map(tokens_in, models.values())), "models": models}
            self.costs = [
                *self.costs[-_MOST_COSTS:],
                total | {"recorded": self.replies.tokens, "updated": self.updated},
            ]

    def _take_result(self, line: "Line") -> None:
        """Its totals replace those of the streamed replies, which count one token of output each."""
        self._note_where_and_when(line)
        if str(line.terminal_reason).startswith("aborted"):
            self.end_turn("cancelled")
        elif line.is_error or (line.subtype or "").startswith("error"):
            self.end_turn("error", line.result or line.terminal_reason or line.subtype)
        else:
            self.say(line.result)
            self.end_turn("completed")
        totals = {model: _model_counts(usage) for model, usage in (line.modelUsage or {}).items()}
        if line.modelUsage is None and isinstance(line.usage, dict):  # as old versions write it
            totals = {self.model: _turn_counts(line.usage)}
        if not self.costs and isinstance(line.usage, dict):
            own = _turn_counts(line.usage)
            self.facts["counted_before"] = less(summed(totals.values()), own)[:4]  # as by the origin of a fork
        if totals:
            self.spent = {Pricing(model, quarter_hour(self.updated)): counts for model, counts in totals.items()}
            self.replies = Replies()
            self.facts["totals_only"] = True
        self.model = self.model or next(iter(totals), None)
        if usage := (line.modelUsage or {}).get(self.model or ""):
            self.facts["context_window"] = usage.contextWindow
        self._take_cost(line.total_cost_usd, line)
