"""`runhud connect`: installs the hook in a coding agent's settings, or removes it."""

import os
import sys

import click

from ...core import formats
from ...core.agents.connecting import SettingsError, plan_change
from ...core.text import short_path
from ...view.text.lines import Tone
from ..options import require_terminal
from ..output.printing import say, warn
from ..output.prompt import confirmed

_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}


def _this_program() -> list[str]:
    """By its absolute path, since the agent may have another PATH."""
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) == "runhud" and os.path.isfile(script):
        return [script]
    return [sys.executable, "-P", "-m", "runhud"]  # without -P, a `runhud` in the agent's project would run instead


@click.command("connect", short_help="Answer a coding agent here")
@click.argument("agent", type=click.Choice(list(formats.own_folders())))
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@click.option("--remove", is_flag=True, help="Remove the hook.")
def command(agent: str, yes: bool, remove: bool) -> int:
    """Answer a coding agent's permission requests from the dashboard.

    This adds a hook to the agent's settings file. It shows the change and asks first, and changes nothing else.

    \b
    Example:
      runhud connect claude-code
      runhud connect codex --remove
    """
    if not yes:
        require_terminal("connect asks first, and there is no terminal: add --yes")
    try:
        change = plan_change(agent, None if remove else _this_program())
        file = short_path(change.path)
        if change.is_needed:
            say([[(file, "bold")], *([(line, _TONES.get(line[0], "dim"))] for line in change.differences)])
            if not yes and not confirmed("Make this change?"):
                warn("nothing was changed: cancelled")
                return 1
            change.make()
            say([[("Removed from " if remove else "Installed in ", "good"), (file, "")]])
        else:
            say([[(f"Nothing to change: the hook is {'not' if remove else 'already'} in {file}", "")]])
    except SettingsError as error:
        warn(f"nothing was changed: {error}")
        return 1
    if not remove:
        say([(line, "")] for line in (*change.left_to_do, "Keep `runhud --agents` open to answer its requests."))
        for obstacle in change.obstacles:
            warn(f"the hook is switched off, and will not run: {obstacle}")
    return 0
