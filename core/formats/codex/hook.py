"""Codex's permission requests. It hides its own prompt while the hook runs, and acts even on a late approval."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...domain.gate import Preview
from ...domain.risks import Risk
from ...system.liveness import Look
from ...times import parse_time
from ..base import member
from ..conversations.hook import Hook, Prompt, Question, Switch
from .calls import from_arguments, from_script, is_still_running, patched_files, shells_named
from .rollout import lock_of

_AUTOMATIC_REVIEWERS = ("auto_review", "guardian_subagent")
_WRITTEN_BY_PATCH = re.compile(r"^[ \t]*+\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_REQUIREMENTS = "/etc/codex/requirements.toml"  # an administrator's


def _kind_of(line: dict[str, Any]) -> object:
    return member(line, "payload", "type") or line.get("type")


def _project_configs() -> list[str]:
    """Codex reads one in each folder from the current one up to the top of its repository."""
    folders = [Path.cwd(), *Path.cwd().parents]
    top = next((index for index, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
    return [str(folder / ".codex/config.toml") for folder in folders[: top + 1]]


class CodexHook(Hook):
    settings = "hooks.json"
    left_to_do = (
        'Start Codex, and trust the hook when it says "Hooks need review". Until then it skips the hook, silently.',
    )

    status_message = "runhud has this request: answer it there"
    never_repeated = ("apply_patch",)

    def __init__(self, payload: Any, asked_at: float) -> None:
        super().__init__(payload, asked_at)
        self._was_locked = self._has_turn_begun = self._reviews_by_itself = False
        self._shells: dict[object, list[str]] = {}  # by call
        session = self.tail.first_line().get("payload")
        self._run_folder = member(session, "cwd")
        self._is_headless = member(session, "originator") == "codex_exec" or member(session, "source") == "exec"
        for kind in ("task_started", "turn_context"):  # a long turn began before the lines that `is_moot` reads
            latest = (line for line in self.tail.lines_with(kind) if _kind_of(line) == kind)
            self._note_setting_of_turn(next(latest, {}))

    @staticmethod
    def switches(home: str, places: Sequence[tuple[int, int]]) -> list[Switch]:
        config, listing = os.path.join(home, "config.toml"), os.path.join(home, CodexHook.settings)
        entries = [f"{listing}:permission_request:{group}:{entry}" for group, entry in places]
        every_config = dict.fromkeys([config, *_project_configs()])
        return [
            *(Switch(file, ("features", "hooks"), off=False) for file in every_config),
            *(Switch(file, ("features", "codex_hooks"), off=False) for file in every_config),
            *(Switch(config, ("hooks", "state", entry, "enabled"), off=False) for entry in entries),
            Switch(_REQUIREMENTS, ("features", "hooks"), off=False),
            Switch(_REQUIREMENTS, ("allow_managed_hooks_only",), off=True),
        ]

    def _note_setting_of_turn(self, line: dict[str, Any]) -> None:
        """Notes who began the request's turn, and who reviews in it. The hook's input says neither."""
        turn, own_turn = member(line, "payload", "turn_id"), self.payload.get("turn_id")
        if turn and own_turn and turn != own_turn:
            return
        if _kind_of(line) == "turn_context":
            self._run_folder = member(line, "payload", "cwd") or self._run_folder
            self._reviews_by_itself = member(line, "payload", "approvals_reviewer") in _AUTOMATIC_REVIEWERS
        # A conversation may be resumed with or without a terminal, whichever way it began.
        elif (trigger := member(line, "payload", "turn_attribution", "turn_trigger")) in ("exec", "user"):
            self._is_headless = trigger == "exec"

    def prompt(self) -> Prompt:
        return "none" if self._is_headless else "hidden"

    def run_folders(self) -> list[str]:
        """The folder in the hook's input is the call's own, which the model chooses."""
        return [str(self._run_folder or self.folder)]

    def find_risks(self) -> Sequence[Risk]:
        from ...domain.risks.judging import risks_of_paths  # a hook that abstains must start quickly

        if self.tool == "apply_patch" and isinstance(patch := self.given.get("command"), str):
            paths = [path.strip() for path in _WRITTEN_BY_PATCH.findall(patch)]
            return risks_of_paths(paths, self.folders, are_written=True)
        return super().find_risks()

    def repeats_allowed(self) -> str:
        return f"{super().repeats_allowed()}; it may run outside the sandbox"

    def question(self) -> Question:
        if self.tool == "apply_patch" and isinstance(patch := self.given.get("command"), str):
            return self.question_about(", ".join(patched_files(patch)), Preview("diff", patch), "command")
        return self.plain_question()

    def is_moot(self) -> bool:
        """The model may name any program as its shell. The hook's input omits that, so it is added from the rollout."""
        is_moot = super().is_moot()
        if shells := sorted({shell for call in self.calls for shell in self._shells.get(call, ())}):
            self.given = self.given | {"shell": ", ".join(shells)}
        return is_moot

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
        item, kind = line.get("payload"), _kind_of(line)
        if not isinstance(item, dict):
            return False
        self._note_setting_of_turn(line)
        if kind in ("function_call", "custom_tool_call") and self._is_this_call(item):
            self.calls.add(str(item.get("call_id")))
            self._shells[str(item.get("call_id"))] = shells_named(str(item.get("input") or item.get("arguments")))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            if not is_still_running(json.dumps(item.get("output")).encode()):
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
        if self._reviews_by_itself:  # Codex runs its hooks before its reviewer
            return True
        lock = lock_of(self.transcript, self.thread)
        is_locked = bool(lock and Look().is_alive(lock))
        self._was_locked |= is_locked
        return self._was_locked and not is_locked
