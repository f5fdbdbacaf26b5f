"""A simulated Claude Code that asks for permission through runhud's real hook, and acts on the answer."""

import json
import os
from contextlib import suppress
from pathlib import Path

from ..core.agents.hook import answer_for
from ..core.session.setup import Setup
from ..core.system.worker import Worker
from .transcripts import ClaudeTranscript, conversation_id

_TESTS = "make test"
_PUSH = "make lint && git push --force-with-lease origin tidy-history"
_BEFORE_TESTS = ("Squashed the first fixup. Checking it.", "Now the second one.", "That was the last. One more check.")
_SUGGESTED = {"type": "addRules", "rules": [{"toolName": "Bash", "ruleContent": "make test *"}], "behavior": "allow"}


class _Stopped(Exception):
    """The demo is over."""


class AskingAgent(Worker):
    """After `delay` seconds it asks for one dull command until it is told "always", and then for a risky one."""

    def __init__(self, setup: Setup, delay: float, seconds_a_call: float = 2) -> None:
        super().__init__("demo-agent", lambda *_: None)
        self._setup, self._delay, self._seconds_a_call = setup, delay, seconds_a_call
        self._has_rule = False  # as Claude Code has, once its suggestion is handed back to it

    def _pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _Stopped

    def step(self) -> None:
        with suppress(_Stopped):
            self._pause(self._delay)
            self._converse()

    def _converse(self) -> None:
        home = Path(self._setup.paths[0], "agents", "claude-asking")
        transcript = ClaudeTranscript(home, conversation_id(0xC1A0DE05), self._setup.clock())
        transcript.append({"type": "custom-title", "customTitle": "Tidy the branch", "sessionId": transcript.id})
        transcript.prompt("Squash the fixups, and update the branch")
        for words in _BEFORE_TESTS:
            if not self._call(transcript, words, _TESTS, "14 passed"):
                break
        if self._call(transcript, "Squashed. The remote branch must be overwritten.", _PUSH, "forced update"):
            transcript.reply("Pushed. The branch now has 3 commits.")
        else:
            transcript.reply("I have not pushed. The squashed commits are only local.")
        transcript.say_status(os.getpid(), "idle")

    def _call(self, transcript: ClaudeTranscript, words: str, command: str, output: str) -> bool:
        """Asks to run a command, and writes its result. Returns whether it was allowed."""
        call = transcript.reply(words, "Bash", {"command": command})
        transcript.say_status(os.getpid(), "busy")
        decision = {"behavior": "allow"} if self._has_rule and command == _TESTS else self._ask(transcript, command)
        if not decision:  # handed back, it is at the agent's own prompt, where a simulated user soon declines it
            transcript.say_status(os.getpid(), "waiting")
        self._pause(self._seconds_a_call if decision else 5 * self._seconds_a_call)
        self._has_rule |= "updatedPermissions" in decision
        transcript.now, is_allowed = self._setup.clock(), decision.get("behavior") == "allow"
        if is_allowed:
            transcript.result(call, output)
        else:
            transcript.denial(call, decision.get("message", "Declined at the agent's own prompt."))
        return is_allowed

    def _ask(self, transcript: ClaudeTranscript, command: str) -> dict[str, str]:
        """Blocks as an agent does. Returns the hook's decision, which is empty if it abstained."""
        payload, folders = (
            json.dumps(request_for(transcript, "Bash", {"command": command})).encode(),
            self._setup.folders,
        )
        output = answer_for("claude-code", payload, waits=False, folder=str(folders.replies), state=folders.state)
        return json.loads(output)["hookSpecificOutput"]["decision"] if output else {}


def request_for(transcript: ClaudeTranscript, tool: str, given: dict[str, str]) -> dict[str, object]:
    """What Claude Code gives its hook."""
    where = {"session_id": transcript.id, "transcript_path": str(transcript.path), "cwd": f"/srv/{transcript.project}"}
    suggestions = [_SUGGESTED] if given.get("command") == _TESTS else []
    return {**where, "tool_name": tool, "tool_input": given, "permission_suggestions": suggestions}
