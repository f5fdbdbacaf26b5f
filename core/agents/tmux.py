"""Takes the user to a run's own terminal: to its tmux pane, or by a command that resumes it. No run is changed.

The pane, the id and the folder come from a watched file, so each is used only if it has the expected shape.
"""

import os
import re

from ..domain.command import Command
from ..domain.run import Run
from ..gates.commands import Refusal
from ..system import process
from ..system.placeholders import is_safe
from ..text import cut

_PANE = re.compile(r"(?:(?P<session>[^:]+):(?P<window>@\d{1,9})\.)?(?P<id>%\d{1,9})", re.ASCII)
_PLAIN_ID = re.compile(r"\w[\w.-]{0,199}", re.ASCII)


def resume_command(run: Run) -> Command:
    """Returns the command that resumes a run, to be copied. Raises Refusal if it could run anything else."""
    if not _PLAIN_ID.fullmatch(run.key.id):
        raise Refusal(f"its id is not one that can be resumed: {cut(run.key.id, 200)!r}")
    folder = run.folder or ""
    # In fish a backslash escapes even inside single quotes, so no one quoting of it suits every shell.
    is_usable = folder.startswith("/") and is_safe(folder) and "\\" not in folder
    return Command((*run.resumed_by, run.key.id), folder if is_usable else None, host=run.key.host)


def _tmux(*arguments: str) -> str:
    try:
        finished = process.run(["tmux", *arguments], os.sep, timeout=5)
    except process.StartError as error:
        raise Refusal("tmux is not installed here, or cannot be started") from error
    if finished.code or finished.interruption:
        raise Refusal(f"tmux could not do it: {finished.words or finished.failure}")
    return finished.stdout.decode(errors="replace")


def go_to_pane(target: str) -> None:
    """Shows a pane in the tmux client that runhud runs in. Only its `%N` reaches tmux. Raises Refusal with why not."""
    if not (pane := _PANE.fullmatch(target)):
        raise Refusal(f"its file names no valid tmux pane: {cut(target, 200)!r}")
    if not os.environ.get("TMUX"):
        raise Refusal(f"runhud is not running in tmux. In another terminal: tmux attach -t {pane['id']}")
    listed = _tmux("list-panes", "-a", "-F", "#{session_name}:#{window_id}.#{pane_id}").splitlines()
    # Each server numbers its own panes, so the id alone proves little. But a session may have been renamed, or the
    # pane moved to another window.
    if not any(
        there["id"] == pane["id"] and (pane["session"] in (None, there["session"]) or pane["window"] == there["window"])
        for there in filter(None, map(_PANE.fullmatch, listed))
    ):
        raise Refusal(f"the pane {target} is gone, or belongs to another tmux server")
    _tmux("switch-client", "-t", pane["id"])
