"""Works out how a decision or an action is delivered: by a producer's command, or by a reply to a waiting program.

A command is built from a template, ids and the operator's words. No other text from a document ever reaches one.
"""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ... import replies
from .. import formats
from ..config import Config
from ..domain.command import Command
from ..domain.run import Run, RunAction
from ..domain.status import ENDED
from ..domain.summary import Summary
from ..store.history.database import DatabaseError
from ..store.history.grants import Grants
from ..store.sites import Sites
from ..system import disk
from ..system.placeholders import UnsafeValueError, fill, is_safe
from ..system.terminating import pid_of
from ..text import cut, path_text, short_path

Action = Literal["approve", "approve_always", "deny", "hand_back"]  # the second is sent as an approval
_CONFIGURABLE: tuple[Action, ...] = ("approve", "deny")
LONGEST_REASON = 10_000  # characters
_STOP = RunAction("stop", "asks its program to end")
_STOP_PROCESS = RunAction("stop", "ends its process; the conversation can be resumed")
_ONLY_SOME_STOP = (
    "only a run of `runhud exec` or of `runhud.report` can be stopped, "
    "or a Claude Code that its own folder shows to be alive in that conversation"
)
REVOKE = RunAction("revoke", "asks again about the requests that you allowed always")


class Refusal(Exception):
    """Nothing was run. The message says why, and `command` is there to copy if running it by hand would help."""

    def __init__(self, message: str, command: Command | None = None) -> None:
        super().__init__(message)
        self.command = command


class Surroundings(NamedTuple):
    """What this machine's commands are built from."""

    config: Config
    config_file: Path
    replies_folder: str
    sites: Sites
    project_folder: Callable[[Summary], str | None]
    grants: Grants


class Commands:
    def __init__(self, surroundings: Surroundings) -> None:
        self._config, self._config_file = surroundings.config, surroundings.config_file
        self._replies_folder, self._project_folder = surroundings.replies_folder, surroundings.project_folder
        self._sites, self.grants = surroundings.sites, surroundings.grants

    def program(self, format: str) -> Sequence[str]:
        return self._config.of(format).command or formats.named(format).program

    def _template(self, format: str, action: str) -> Sequence[str]:
        verb = formats.named(format).verbs.get(action)
        template = getattr(self._config.of(format), action)
        if not template and verb:
            template = [*self.program(format), *verb]
        if not template:
            missing = [one for one in _CONFIGURABLE if not getattr(self._config.of(format), one)]
            raise Refusal(
                f"runhud has no command to {action} this gate: answer it in {formats.named(format).answered_in}, "
                f"or add this to {short_path(str(self._config_file))} and restart runhud:\n[formats.{format}]"
                + "".join(f'\n{one} = ["PROGRAM", "{one}", "{{run}}", "{{gate}}"]' for one in missing)
            )
        return template

    def _folder(self, summary: Summary) -> str | None:
        """Where a run's commands are run. None if they must run in its project, and that cannot be found."""
        format = summary.key.format
        if formats.named(format).project_marker:
            return self._project_folder(summary)
        return self._config.of(format).cwd or os.path.expanduser("~")

    def _mailbox(self, summary: Summary, gate_id: str | None) -> str | None:
        """Where a program takes replies about this gate, or with None about its run."""
        subject = summary if gate_id is None else summary.gate(gate_id)
        return replies.mailbox_path(self._replies_folder, subject.asker, gate_id) if subject and subject.asker else None

    def is_unheard(self, summary: Summary, gate_id: str) -> bool:
        """Whether a gate takes a reply, and no program waits for one. It reads the disk."""
        return (mailbox := self._mailbox(summary, gate_id)) is not None and not replies.is_waiting(mailbox)

    def _reply_command(self, summary: Summary, mailbox: str, *arguments: str) -> Command:
        if not replies.is_waiting(mailbox):
            unshared = "" if os.path.exists(mailbox) else f", or it does not share {short_path(self._replies_folder)}"
            raise Refusal(f"its program is no longer waiting for a reply: it has ended or was killed{unshared}")
        return Command(self._own_argv(summary, *arguments) if arguments else (), None, mailbox=mailbox)

    def _own_argv(self, summary: Summary, *arguments: str) -> tuple[str, ...]:
        """A command of runhud's own, with what it needs to find the run."""
        if watched := self._sites.watched_path_of(summary):
            where = [watched]
        else:
            where = ["--agents"] if summary.key.format in formats.own_folders() else []
        return "runhud", *arguments, *where

    def allowed_requests(self, summary: Summary) -> list[str]:
        """The requests that a conversation's hook approves by itself. There are none while history is unusable."""
        with suppress(DatabaseError):
            return self.grants.of_run(summary.key) if summary.key.format in formats.own_folders() else []
        return []

    def delivers_reason(self, summary: Summary, gate_id: str, action: str) -> bool:
        """Whether the producer gets the operator's reason, which is recorded in any case."""
        if self._mailbox(summary, gate_id):
            # An agent takes words only with a denial.
            return action == "deny" or not any(gate.from_hook for gate in summary.gate_summaries if gate.id == gate_id)
        return any("{reason}" in argument for argument in self._template(summary.key.format, action))

    def for_decision(
        self, summary: Summary, gate_id: str, action: str, answer: str | None = None, reason: str | None = None
    ) -> Command:
        """How runhud would deliver this decision. Raises Refusal if it would not."""
        if reason and len(reason) > LONGEST_REASON:
            raise Refusal(f"a reason can hold at most {LONGEST_REASON:,} characters")
        if action == "hand_back" and not ((gate := summary.gate(gate_id)) and gate.from_hook):
            raise Refusal("only a request that an agent's hook brought can be handed back")
        if mailbox := self._mailbox(summary, gate_id):
            if not is_safe(gate_id):
                raise Refusal(f"no program that takes replies asks under an id like {cut(gate_id, 200)!r}")
            return self._reply_command(summary, mailbox, *((action, gate_id) if action in _CONFIGURABLE else ()))
        format = summary.key.format
        template = self._template(format, action)
        if answer is not None and not any("{answer}" in argument for argument in template):
            raise Refusal(f"the {action} command for {format} takes no answer: it has no {{answer}} placeholder")
        return self._from_template(summary, template, {"gate": gate_id, "answer": answer, "reason": reason})

    def _from_template(self, summary: Summary, template: Sequence[str], values: Mapping[str, str | None]) -> Command:
        format = summary.key.format
        try:
            argv = fill(template, {"run": summary.key.id, **values})
        except UnsafeValueError as error:
            raise Refusal(str(error)) from error
        command = Command(argv, self._folder(summary))
        if command.cwd is None:
            raise Refusal(
                f"its project was not found (no {formats.named(format).project_marker} at or above the watched path): "
                f"set `cwd` under [formats.{format}] in the config, or run the command in the project root",
                command,
            )
        return command

    def _kill_command(self, summary: Summary) -> Command | None:
        """Ends a run's process. Any watched file can name one, so only the agent's own folder is believed."""
        home, process = formats.own_folders().get(summary.key.format), summary.process
        if home is None or process is None:
            return None
        if os.path.dirname(disk.real(process.named_in)) != disk.real(os.path.join(home.location(), "sessions")):
            return None
        pid = pid_of(process.sign)
        return None if pid is None else Command(("kill", "-TERM", str(pid)), None, process=process.sign)

    def _is_safe_to_act_on(self, summary: Summary) -> bool:
        """A program that checks no state would obey an action that suited only an older version of the run."""
        return formats.named(summary.key.format).checks_state or self._sites.is_from_feed(summary)

    def actions_for(self, summary: Summary) -> list[RunAction]:
        """The actions that suit a run as it is: its format's own, runhud's, and the user's. It reads the disk."""
        format, mailbox = formats.named(summary.key.format), self._mailbox(summary, None)
        suitable = format.suitable_actions(summary.status, summary.state) if self._is_safe_to_act_on(summary) else ()
        found = [action for action in format.actions if action.name in suitable]
        taken = {action.name for action in format.actions}
        if mailbox:
            if summary.status not in ENDED and replies.is_waiting(mailbox):
                found.append(_STOP)
            taken.add(_STOP.name)
        if self.allowed_requests(summary):
            found.append(REVOKE)
            taken.add(REVOKE.name)
        configured = self._config.of(summary.key.format).actions
        if _STOP.name not in configured and self._kill_command(summary):
            found.append(_STOP_PROCESS)
        found += [RunAction(name, f"runs {' '.join(argv)}") for name, argv in configured.items() if name not in taken]
        return sorted(found, key=lambda action: action.destroys is not None)  # destructive ones last, off the cursor

    def for_action(self, summary: Summary, name: str) -> tuple[RunAction, Command]:
        """An action, and how runhud would deliver it. Raises Refusal unless it suits the run as it is."""
        if name == _STOP.name and (mailbox := self._mailbox(summary, None)):
            if summary.status in ENDED:
                raise Refusal(f"the run has already ended: {summary.status}")
            return _STOP, self._reply_command(summary, mailbox, "do", name, str(summary.key))
        format, offered = summary.key.format, {action.name: action for action in self.actions_for(summary)}
        if offered.get(name) is _STOP_PROCESS:
            if command := self._kill_command(summary):
                return _STOP_PROCESS, command
            raise Refusal("its process has already ended")
        if offered.get(name) is REVOKE:
            return REVOKE, Command(self._own_argv(summary, "do", name, str(summary.key)), None)
        if action := offered.get(name):
            template = self._config.of(format).actions.get(name) or [*self.program(format), *action.arguments]
            return action, self._from_template(summary, template, {})
        is_producers_own = any(action.name == name for action in formats.named(format).actions)
        if is_producers_own and not self._is_safe_to_act_on(summary):
            raise Refusal(
                f"{summary.where} may be out of date, and its producer would {name} even a run that has ended: "
                f"follow the run with --{format}"
            )
        if is_producers_own:
            fault = f"{name} does not suit a run that is {summary.state or summary.status}"
        elif name == REVOKE.name:
            fault = "runhud approves none of its requests by itself, so there is nothing to revoke"
        elif name == _STOP.name:
            fault = _ONLY_SOME_STOP
        else:
            fault = f"there is no action called {name}, unless you add it under [formats.{format}.actions]"
        raise Refusal(f"{fault}; this run takes {', '.join(offered) or 'no action now'}")

    def destination(self, summary: Summary, gate_id: str | None) -> list[str]:
        """Where an answer goes, whatever the verb: its asker, or the working folder, the program and any script."""
        if mailbox := self._mailbox(summary, gate_id):
            return [f"asker:{os.path.basename(mailbox)}"]
        for action in _CONFIGURABLE:
            with suppress(Refusal):
                program, *arguments = map(os.path.expanduser, self._template(summary.key.format, action))
                folder = self._folder(summary) or ""
                named = [os.path.join(folder, argument) for argument in arguments if os.sep in argument]
                program = os.path.join(folder, program if os.sep in program else shutil.which(program) or program)
                return [path_text(disk.real(path)) for path in (folder, program, *filter(disk.may_exist, named))]
        return []

    def offered(self, summary: Summary, gate_id: str, action: str) -> Command | Refusal:
        """As `for_decision`, but for showing: it returns the Refusal, and does not raise it."""
        if (gate := summary.gate(gate_id)) and gate.undecidable:
            return Refusal(gate.undecidable)
        try:
            return self.for_decision(summary, gate_id, action)
        except Refusal as refusal:
            return refusal

    def next_step(self, summary: Summary, run: Run) -> Command | None:
        """The command for a run's Next line. It is shown and copied, and never run."""
        if not run.next or not run.next.arguments or not is_safe(run.key.id):
            return None
        program = self.program(run.key.format)
        first = (*program, *run.next.first) if run.next.first else ()
        return Command((*program, *run.next.arguments), self._folder(summary), first)
