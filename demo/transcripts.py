"""Writes synthetic files in the shapes that Claude Code and Codex do. Set `now` to date the lines that follow."""

import json
import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.domain.run import Tokens
from ..core.system.liveness import start_of
from ..core.times import iso

Plan = Sequence[tuple[str, str]]  # steps, each pending, in_progress or completed
_SOME = Tokens(input=10, output=200, cache_read=30_000, cache_write=1_000)


class _Writer:
    def __init__(self, path: Path, id: str, now: float) -> None:
        self.path, self.id, self.now = path, id, now
        self._lines = 0
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, line: dict[str, Any], path: Path | None = None) -> None:
        with (path or self.path).open("a" if self._lines or path else "w", encoding="utf-8") as file:
            file.write(json.dumps(line, separators=(",", ":")) + "\n")
        self._lines += 1
        os.utime(path or self.path, (self.now, self.now))

    def new_id(self, prefix: str = "") -> str:
        return prefix + str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.path.parent.name} {self.path.name} {self._lines}"))


def conversation_id(number: int) -> str:
    """Like Codex's own, these sort in the order in which they were made."""
    return f"{number:08x}-0000-7000-8000-000000000000"


class ClaudeTranscript(_Writer):
    def __init__(
        self, home: Path, id: str, now: float, project: str = "shop", model: str = "claude-sonnet-4-5", agent: str = ""
    ) -> None:
        name = f"{id}/subagents/agent-{agent}" if agent else id
        super().__init__(home / "projects" / f"-srv-{project}" / f"{name}.jsonl", id, now)
        self.home, self.project, self.model, self.branch, self._agent = home, project, model, "main", agent
        self._last: str | None = None

    def line(self, kind: str, **fields: Any) -> None:
        whose = {"isSidechain": True, "agentId": self._agent} if self._agent else {"isSidechain": False}
        where = {"cwd": f"/srv/{self.project}", "sessionId": self.id, "version": "2.1.358", "gitBranch": self.branch}
        when = {"uuid": self.new_id(), "timestamp": iso(self.now)}
        self.append({"parentUuid": self._last, **whose, "type": kind, **when, **where, **fields})
        self._last = when["uuid"]

    def prompt(self, text: str, **fields: Any) -> None:
        self.line("user", message={"role": "user", "content": text}, **fields)

    def reply(self, text: str, tool: str = "", given: object = None, tokens: Tokens = _SOME, **fields: Any) -> str:
        """One line for each block, of which only the last has the whole output. Returns the tool call's id."""
        id, call = self.new_id("msg_"), self.new_id("toolu_")
        blocks: list[dict[str, object]] = [{"type": "text", "text": text}]
        if tool:
            blocks.append({"type": "tool_use", "id": call, "name": tool, "input": given})
        for block in blocks:
            usage = {
                "input_tokens": tokens.input,
                "cache_creation_input_tokens": tokens.cache_write,
                "cache_read_input_tokens": tokens.cache_read,
                "output_tokens": tokens.output if block is blocks[-1] else 1,
            }
            message = {"id": id, "type": "message", "role": "assistant", "model": self.model, "content": [block]}
            message |= {"stop_reason": "tool_use" if tool else "end_turn", "usage": usage}
            self.line("assistant", message=message, requestId=f"req_{id}", **fields)
        return call

    def result(self, call: str, output: str = "ok", failed: bool = False, **fields: Any) -> None:
        block = {"tool_use_id": call, "type": "tool_result", "content": output, "is_error": failed}
        self.line("user", message={"role": "user", "content": [block]}, **fields)

    def denial(self, call: str, message: str) -> None:
        """The result of a call that the user did not allow. It never ran, so it did not fail."""
        self.result(call, message, failed=True, toolDenialKind="user-rejected")

    def run(self, command: str, output: str = "ok", exit_code: int = 0, tokens: Tokens = _SOME) -> None:
        call = self.reply("Running it.", "Bash", {"command": command}, tokens)
        self.result(call, f"Exit code {exit_code}\n{output}" if exit_code else output, failed=bool(exit_code))

    def edit(self, name: str, first_line: int, hunk: str, tokens: Tokens = _SOME) -> None:
        """Each line of the hunk has its sign."""
        path, lines = f"/srv/{self.project}/{name}", hunk.split("\n")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] != sign) for sign in "+-")
        call = self.reply("Editing it.", "Edit", {"file_path": path, "old_string": old, "new_string": new}, tokens)
        patch = {"oldStart": first_line, "newStart": first_line, "lines": lines}
        self.result(call, "Edited.", toolUseResult={"filePath": path, "structuredPatch": [patch]})

    def create(self, name: str, content: str, tokens: Tokens = _SOME) -> None:
        path = f"/srv/{self.project}/{name}"
        call = self.reply("Writing it.", "Write", {"file_path": path, "content": content}, tokens)
        self.result(call, "Created.", toolUseResult={"type": "create", "filePath": path, "content": content})

    def plan(self, steps: Plan) -> None:
        todos = [{"content": text, "status": status} for text, status in steps]
        self.result(self.reply("Updating the plan.", "TodoWrite", {"todos": todos}))

    def helper(self, agent: str, description: str) -> "ClaudeTranscript":
        """Starts a sub-agent, and returns its transcript."""
        helper = ClaudeTranscript(self.home, self.id, self.now, self.project, "claude-haiku-4-5", agent)
        self.append({"agentType": "Explore", "description": description}, helper.path.with_suffix(".meta.json"))
        helper.prompt(description)
        return helper

    def exit(self, usd: float, tokens: int = 0) -> None:
        """Writes the line with which Claude Code gives its own total when it exits."""
        models = {self.model: {"inputTokens": tokens, "costUSD": usd}}
        self.append({"type": "cost-state", "sessionId": self.id, "totalCostUSD": usd, "modelUsage": models})

    def say_status(self, pid: int, status: str, **fields: Any) -> None:
        """Writes the file in which a living Claude Code says whether it is busy, waiting or idle."""
        file = self.home / "sessions" / f"{pid}.json"
        file.parent.mkdir(exist_ok=True)
        said = {"pid": pid, "sessionId": self.id, "procStart": start_of(pid), "status": status}
        file.with_suffix(".tmp").write_text(json.dumps(said | {"updatedAt": int(self.now * 1000)} | fields))
        file.with_suffix(".tmp").replace(file)


class CodexRollout(_Writer):
    def __init__(
        self, home: Path, id: str, now: float, project: str = "shop", model: str = "gpt-5.5", **session: Any
    ) -> None:
        time = (iso(now) or "")[:19].replace(":", "-")
        super().__init__(home / "sessions" / time[:10].replace("-", "/") / f"rollout-{time}-{id}.jsonl", id, now)
        self.home, self.model, self._total = home, model, Tokens()
        where = {"cwd": f"/srv/{project}", "cli_version": "0.177.3", "git": {"branch": "main"}}
        self.line("session_meta", id=id, **where, **session)

    def line(self, kind: str, **payload: Any) -> None:
        self.append({"timestamp": iso(self.now), "ordinal": self._lines, "type": kind, "payload": payload})

    def event(self, kind: str, **fields: Any) -> None:
        self.line("event_msg", type=kind, **fields)

    def prompt(self, text: str, turn: str = "f") -> None:
        self.event("task_started", turn_id=turn, model_context_window=258_400)
        self.line("turn_context", model=self.model)
        self.event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": text}]})

    def spend(self, tokens: Tokens = _SOME, quota: float | None = None, recorded: bool = True) -> None:
        """Old versions write no record, but only the count."""

        def usage(counts: Tokens) -> dict[str, int]:
            return {
                "input_tokens": sum(counts) - counts.output,
                "cached_input_tokens": counts.cache_read,
                "cache_write_input_tokens": counts.cache_write,
                "output_tokens": counts.output,
                "total_tokens": sum(counts),
            }

        self._total = Tokens(*map(sum, zip(self._total, tokens, strict=True)))
        if recorded:
            self.line("token_usage_record", thread_id=self.id, response_id=self.new_id(), usage=usage(tokens))
        info = {"total_token_usage": usage(self._total), "last_token_usage": usage(tokens)}
        limit = {"used_percent": quota, "window_minutes": 300, "resets_at": int(self.now // 3_600 + 2) * 3_600}
        self.event("token_count", info=info, rate_limits={"primary": None if quota is None else limit})

    def call(self, script: str) -> str:
        id = self.new_id("call_")
        self.line("response_item", type="custom_tool_call", call_id=id, name="exec", input=script)
        return id

    def run(self, command: str) -> str:
        return self.call(f"text(await tools.exec_command({json.dumps({'cmd': command})}))")

    def result(self, call: str, output: str = "ok") -> None:
        self.line("response_item", type="custom_tool_call_output", call_id=call, output=output)

    def plan(self, steps: Plan) -> None:
        listed = ",".join(f'{{step:{json.dumps(text)},status:"{status}"}}' for text, status in steps)
        self.result(self.call(f"await tools.update_plan({{plan:[{listed}]}})"))

    def finish(self, text: str) -> None:
        self.event("item_completed", item={"type": "AgentMessage", "content": [{"type": "Text", "text": text}]})
        self.event("task_complete")

    def name(self, title: str) -> None:
        self.append({"id": self.id, "thread_name": title}, self.home / "session_index.jsonl")
