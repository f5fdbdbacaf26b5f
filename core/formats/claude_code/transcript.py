"""Folds the lines of a transcript, or of saved headless output."""

import re
from typing import TYPE_CHECKING, Any

from ..base import member
from ..conversations.state import Conversation, Counts, excerpt

if TYPE_CHECKING:
    from .lines import Block, Line, Message, ModelUsage, Usage

_NO_PROMPTS = ("<local-command-", "<task-notification>", "<bash-", "<system-reminder>", "<ide_")
_COMMAND = re.compile(r"<command-(?:name|args)>([^<]{1,200})")
GOING_ON = (None, "tool_use", "pause_turn")  # reasons for which a reply stops and its turn does not
_MOST_COSTS = 100


def _counts(usage: "Usage") -> Counts:
    return (
        usage.input_tokens or 0,
        usage.output_tokens or 0,
        usage.cache_read_input_tokens or 0,
        usage.cache_creation_input_tokens or 0,
    )


def _model_counts(usage: "ModelUsage") -> Counts:
    return usage.inputTokens, usage.outputTokens, usage.cacheReadInputTokens, usage.cacheCreationInputTokens


def subject_of(block: "Block") -> object:
    """What a tool is called on."""
    given = block.input
    if given is None or isinstance(given, str | list):
        return given
    if isinstance(given.questions, list) and given.questions:
        return member(given.questions[0], "question")
    return (
        given.command or given.file_path or given.pattern or given.url or given.query
        or given.subject or given.description
    )  # fmt: skip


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
    return next((text for text in texts if not text.startswith(_NO_PROMPTS)), None)


def slash_command(text: str) -> str | None:
    return " ".join(_COMMAND.findall(text[:2_000])) if text.startswith("<command-") else None


def is_interruption(text: str) -> bool:
    return text.startswith("[Request interrupted by user")


class Transcript(Conversation):
    def __init__(self) -> None:
        super().__init__()
        self.id: str | None = None
        self.costs: list[dict[str, Any]] = []  # Claude Code's own running totals, one for each time that it exited
        self.cost_stands = False  # no reply has followed the last of those
        self.exited = False
        self._command: str | None = None  # a slash command, which is a turn only if the model answers it
        self._prompts: set[str | None] = set()
        self._called_model: str | None = None

    def take(self, line: "Line") -> None:
        kind, message = line.type, line.message
        if kind == "assistant" or kind == "user":
            if message is None or isinstance(message, str):
                return
            self._note_setting(line)
            # Old versions keep a sub-agent's lines among the others, as headless output does.
            if line.parent_tool_use_id or (line.isSidechain and "agent" not in self.facts):
                self._count(line, message)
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

    def _note_setting(self, line: "Line") -> None:
        facts = self.facts
        if self.id is None and line.isSidechain and line.sessionId:
            facts["agent"] = line.agentId or line.uuid or ""
        if line.cwd and "cwd" not in facts:  # a later one is wherever its shell has gone
            facts["cwd"] = line.cwd[:1_000]
        if line.gitBranch:
            facts["branch"], facts["version"] = line.gitBranch, line.version
        self.id = line.sessionId or line.session_id or self.id
        self.updated, self.exited = line.timestamp or self.updated, False

    def _count(self, line: "Line", message: "Message") -> Counts | None:
        """Each block of a reply is a line, which repeats its usage so far. The last one counts."""
        if message.usage is None or message.model == "<synthetic>":
            return None
        id, counts = message.id or line.uuid or len(self.requests), _counts(message.usage)
        if earlier := self.requests.get(id):
            self.requests[id] = (*earlier[:-1], counts)
        else:
            turn = self.turns[-1]["number"] if self.turns else 1
            self.requests[id] = message.model, self.updated, turn, line.requestSessionId or line.sessionId, counts
            self.cost_stands = False
        return counts

    def _take_reply(self, line: "Line", message: "Message") -> None:
        blocks = message.content if isinstance(message.content, list) else ()
        if message.model == "<synthetic>" or line.isApiErrorMessage:  # Claude Code's own words
            if line.isApiErrorMessage or line.error:
                self.end_turn("error", blocks[0].text if blocks else line.error)
            return
        if self._command and not self.is_open:
            self.begin_turn(self._command)
        self._command, self.model = None, message.model or self.model
        self.go_on()
        if counts := self._count(line, message):
            self.context = sum(counts)
        for block in blocks:
            if block.type == "tool_use":
                self._take_call(block)
            elif block.text:
                self.said = block.text[:300]
        if message.stop_reason not in GOING_ON:
            self.end_turn("completed")

    def _take_call(self, block: "Block") -> None:
        name, given = block.name or "tool", block.input
        self.call(block.id, name, subject_of(block))
        if given is None or isinstance(given, str | list):
            return
        if name == "TodoWrite" and isinstance(given.todos, list):
            self.set_plan((member(todo, "content"), member(todo, "status")) for todo in given.todos)
        elif name == "TaskUpdate" and (task := str(given.taskId)) in self.plan:
            self.set_step(task, given.subject, given.status)
            if given.status == "deleted":
                del self.plan[task]

    def _take_user_line(self, line: "Line", message: "Message") -> None:
        if isinstance(content := message.content, list) and content and content[0].tool_use_id:
            for block in content:
                self.calls.pop(block.tool_use_id, None)
            task = getattr(line.toolUseResult or line.tool_use_result, "task", None)
            if task and member(task, "subject"):  # only the answer to TaskCreate gives the task's id
                self.set_step(str(task.get("id")), task["subject"], task.get("status"))
        elif (text := typed_text(line, message)) is None:
            pass
        elif is_interruption(text):
            self.end_turn("cancelled")
        elif (command := slash_command(text)) is not None:
            self._command = command
        elif line.uuid is None or line.uuid not in self._prompts:
            self._prompts.add(line.uuid)
            self._command = None
            self.begin_turn(text)

    def _take_system_line(self, line: "Line") -> None:
        if line.subtype == "init":
            self._note_setting(line)
            self.facts["version"] = line.claude_code_version
            self.begin_turn()
        elif line.subtype in ("api_error", "api_retry") and self.is_open:
            self._note_setting(line)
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
        elif line.subtype == "turn_duration" and self.is_open:  # some versions give a reply no reason for stopping
            self.end_turn("completed")

    def _take_model_call(self, line: "Line") -> None:
        """A request outside the conversation, such as for compaction, is one line when sent and one when answered."""
        assert line.attachment
        self._note_setting(line)
        if sent := line.attachment.sent:
            self._called_model = excerpt(sent.model) or None
        if (came := line.attachment.came) and came.usage:
            payer = line.requestSessionId or line.sessionId
            id = str(came.requestId or line.uuid or len(self.requests))
            self.requests[id] = self._called_model, self.updated, 0, payer, _counts(came.usage)

    def _take_cost(self, usd: float | None, line: "Line") -> None:
        self.cost_stands = usd is not None and usd >= 0
        if self.cost_stands:
            tokens = sum(sum(_model_counts(usage)) for usage in (line.modelUsage or {}).values())
            self.costs = [*self.costs[-_MOST_COSTS:], {"usd": usd, "tokens": tokens}]

    def _take_result(self, line: "Line") -> None:
        """Its totals replace those of the streamed replies, which count one token of output each."""
        self._note_setting(line)
        if str(line.terminal_reason).startswith("aborted"):
            self.end_turn("cancelled")
        elif line.is_error or (line.subtype or "").startswith("error"):
            self.end_turn("error", line.result or line.terminal_reason or line.subtype)
        else:
            self.end_turn("completed")
            self.said = excerpt(line.result) or self.said
        totals = {model: _model_counts(usage) for model, usage in (line.modelUsage or {}).items()}
        if line.modelUsage is None and isinstance(line.usage, dict):  # as old versions write it
            names = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
            totals = {self.model: tuple(max(int(line.usage.get(name) or 0), 0) for name in names)}
        if totals:
            self.requests = {model: (model, self.updated, 0, None, counts) for model, counts in totals.items()}  # pyright: ignore[reportAttributeAccessIssue]
            self.facts["totals_only"] = True
        self.model = self.model or next(iter(totals), None)
        if usage := (line.modelUsage or {}).get(self.model or ""):
            self.facts["context_window"] = usage.contextWindow
        self._take_cost(line.total_cost_usd, line)
