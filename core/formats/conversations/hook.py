"""What `runhud hook` must know of an agent: what its permission request asks, how to answer, and when that is moot."""

import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...domain.gate import Offer, Preview
from ...domain.risks import Risk
from ...text import short_path
from .transcript_tail import TranscriptTail

if TYPE_CHECKING:
    from ...domain.risks.paths import Folders

EVENT = "PermissionRequest"

# While the hook runs, an agent shows its own prompt beside it, or hides it and says why, or delays it and says nothing.
# A headless one has none.
Prompt = Literal["beside", "hidden", "delayed", "none"]


class Abstention(Exception):
    """The request is left to the agent's own prompt. The message says why."""


class Question(NamedTuple):
    what: str
    preview: Preview
    terms: Mapping[str, object]  # whatever else the tool was given
    options: Sequence[str] = ()


class Switch(NamedTuple):
    """A setting that keeps an agent from running runhud's hook."""

    file: str
    keys: tuple[str, ...]
    off: bool  # the value that does so


class Hook(ABC):
    """One permission request. It does not name its tool call, so that is found in the transcript by its input."""

    settings: str  # the name of the file, in the agent's own folder, that lists its hooks
    left_to_do: Sequence[str]  # for the user, once the hook is in that file
    status_message: str | None = None  # for the agent to show while the hook runs
    never_repeated: Sequence[str]  # the tools that write, edit, or ask the user: each call is judged by itself

    def __init__(self, payload: Any, asked_at: float) -> None:
        """Raises Abstention unless the payload is a permission request of a conversation that has a transcript."""
        if not isinstance(payload, dict) or payload.get("hook_event_name", EVENT) != EVENT:
            raise Abstention(f"its input is not a {EVENT} event")
        kinds = {"session_id": str, "transcript_path": str, "tool_name": str, "tool_input": dict}
        if missing := [name for name, kind in kinds.items() if not isinstance(payload.get(name), kind)]:
            raise Abstention(f"its input has no {', '.join(missing)}")
        self.payload, self.asked_at = payload, asked_at
        self.conversation: str = payload["session_id"]
        self.transcript: str = payload["transcript_path"]
        self.thread = str(payload.get("agent_id") or self.conversation)
        self.tool: str = payload["tool_name"]
        self.given: dict[str, Any] = payload["tool_input"]
        self.folder = str(payload.get("cwd") or "")  # where the call is made
        self.calls: set[object] = set()  # the unanswered calls that this request may be about
        self.tail = TranscriptTail(self.own_transcript())
        self._has_looked = self._had_calls = self._is_moot = False

    @staticmethod
    @abstractmethod
    def switches(home: str, places: Sequence[tuple[int, int]]) -> list[Switch]:
        """The settings that could keep the agent from running runhud's hook.

        `home` is the agent's own folder. `places` are the numbers of the group and the entry of that hook.
        """

    @abstractmethod
    def prompt(self) -> Prompt:
        """What the agent does with its own prompt while the hook runs."""

    def is_own_prompt_up(self) -> bool:
        return False

    def is_own_prompt_due(self) -> bool:
        """Whether its prompt may still come up beside the hook."""
        return False

    @abstractmethod
    def question(self) -> Question:
        """Raises Abstention for a request that a gate cannot stand for."""

    @abstractmethod
    def ends_turn(self, line: dict[str, Any]) -> bool:
        """Notes in `calls` what a line of the transcript makes or answers. Returns whether this request's turn is over.

        The transcript lags, so the end of an earlier turn may be written after the hook has started.
        """

    @abstractmethod
    def has_agent_moved_on(self) -> bool:
        """Whether the agent has ended, says that it no longer asks, or is not going to ask a person."""

    def own_transcript(self) -> str:
        """The file that gets the call, which for a sub-agent may be another than the conversation's."""
        return self.transcript

    @abstractmethod
    def run_folders(self) -> list[str]:
        """The folders that the user gave the conversation to work in."""

    @cached_property
    def folders(self) -> "Folders":
        from ...domain.risks.paths import Folders  # a hook that abstains judges nothing, and must start quickly

        home, temporary = os.path.expanduser("~"), os.environ.get("TMPDIR") or "/tmp"
        return Folders([*filter(os.path.isabs, self.run_folders())], self.folder, home, temporary, os.path.realpath)

    def find_risks(self) -> Sequence[Risk]:
        from ...domain.risks.judging import risks_of_call  # likewise

        return risks_of_call(self.tool, self.given, self.folders)

    @cached_property
    def risks(self) -> Sequence[Risk]:
        return self.find_risks()

    @cached_property
    def digest(self) -> str:
        """Is the same for a repeat of this request. Only a shell's `description` is known to change nothing."""
        given = {name: value for name, value in self.given.items() if (self.tool, name) != ("Bash", "description")}
        return hashlib.sha256(json.dumps([self.tool, given, self.folder], sort_keys=True).encode()).hexdigest()

    def repeats_allowed(self) -> str:
        """What the scope `request` allows."""
        return f"this same {self.tool} call in {short_path(self.folder)}, in this conversation, until you revoke it"

    def offers(self) -> list[Offer]:
        """The ways to approve it and not be asked again, the narrowest first."""
        from ...domain.risks.judging import is_writing  # a hook that abstains must start quickly

        if self.risks or self.tool in self.never_repeated or is_writing(self.tool):
            return []
        return [Offer("request", self.repeats_allowed(), self.digest)]

    def approval(self, choice: str | None, always: str | None = None) -> dict[str, Any]:
        """`always` is the scope of one of its offers."""
        return {"behavior": "allow"}

    def output(self, approved: bool, choice: str | None, reason: str | None, always: str | None = None) -> str:
        denial = {"behavior": "deny", "message": f"The user denied this{f': {reason}' if reason else '.'}"}
        decision = self.approval(choice, always) if approved else denial
        return json.dumps({"hookSpecificOutput": {"hookEventName": EVENT, "decision": decision}})

    def question_about(self, subject: str, preview: Preview, *previewed: str) -> Question:
        """`previewed` names the fields of the input that the preview shows. All the others are shown beside it."""
        terms = {name: value for name, value in self.given.items() if name not in previewed}
        return Question(f"{self.tool}: {subject}" if subject else self.tool, preview, terms)

    def plain_question(self) -> Question:
        """A shell command, or else the tool's whole input."""
        if self.tool == "Bash" and isinstance(command := self.given.get("command"), str):
            return self.question_about(command, Preview("command", command), "command")
        subject = next((value for value in self.given.values() if isinstance(value, str)), "")
        whole = Preview("input", json.dumps(self.given, indent=2, ensure_ascii=False))
        return self.question_about(subject, whole, *self.given)

    def is_moot(self) -> bool:
        """Whether the call was answered elsewhere, or its turn or its agent has ended. Once true, it stays so.

        A request does not say which call it is about, so the call is looked for in the transcript. Where that leaves
        doubt, the gate stays: for two identical calls until both are answered, and until a turn ends for a call that
        ended just before the hook began, or a Codex command that is built in JavaScript.
        """
        self._is_moot = self._is_moot or self._has_transcript_moved_on() or self.has_agent_moved_on()
        return self._is_moot

    def _has_transcript_moved_on(self) -> bool:
        is_backlog, self._has_looked = not self._has_looked, True
        for line in self.tail.new_lines():
            if self.ends_turn(line):
                return True
            # A call that was answered before the hook began is an earlier one with the same input.
            self._had_calls = bool(self.calls) or (self._had_calls and not is_backlog)
        return self._had_calls and not self.calls
