"""Remembers the theme that the user picked in the dashboard."""

import json
from contextlib import suppress

from ..system.files import make_private_folder, write_atomically
from .setup import Setup

_FILE = "theme.json"


def remembered_theme(setup: Setup) -> str | None:
    """Returns None if no theme was picked, the file is damaged, or the config's theme has been changed since."""
    with suppress(OSError, ValueError):
        match json.loads((setup.folders.state / _FILE).read_bytes()):
            case {"picked": str(picked), "configured": setup.config.theme}:
                return picked
    return None


def remember_theme(setup: Setup, theme: str) -> None:
    """Raises OSError."""
    make_private_folder(setup.folders.state)
    content = json.dumps({"picked": theme, "configured": setup.config.theme})
    write_atomically(setup.folders.state / _FILE, content.encode())
