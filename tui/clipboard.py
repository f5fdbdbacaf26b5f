"""Puts text on the user's clipboard, through the terminal."""

import os
from contextlib import suppress

from textual.widget import Widget

from ..core.system import process
from .jobs import run_in_background


def _load_tmux_buffer(text: str) -> None:
    """Has tmux set the clipboard, since by default it ignores an application's own request (OSC 52)."""
    with suppress(process.StartError):
        process.run(["tmux", "set-buffer", "-w", "--", text], os.path.expanduser("~"), timeout=2)


def put_on_clipboard(owner: Widget, text: str) -> None:
    """The caller has made the text's control characters visible."""
    owner.app.copy_to_clipboard(text)
    if os.environ.get("TMUX") and not owner.app.is_headless:
        run_in_background(owner, lambda: _load_tmux_buffer(text), lambda _: None)
