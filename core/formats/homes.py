"""A producer's own folder, which holds its credentials and settings beside the files that runhud may open."""

import os
import re
from collections.abc import Container
from typing import NamedTuple


class Home(NamedTuple):
    variable: str  # of the environment, which moves it
    default: str  # its name in the user's home folder
    parts: tuple[str, ...]  # what is followed in it; nothing else is entered or opened
    opened: str  # a regular expression for the files that may be opened, from the top of it
    credentials: str  # the file's name
    settings: tuple[str, ...]
    typical: str  # a glob for a file that only such a folder has

    def location(self) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get(self.variable) or f"~/{self.default}"))

    def roots(self) -> list[str]:
        return [os.path.join(self.location(), part) for part in self.parts]

    def is_like(self, folder: str, names: Container[str]) -> bool:
        """Whether a folder with these entries is such a home, although it is not this user's: a copy, say."""
        if self.credentials in names and os.path.basename(folder) == self.default:
            return True
        if not any(name in names for name in (self.credentials, *self.settings)):
            return False
        from glob import iglob  # few folders get this far

        return any(iglob(self.typical, root_dir=folder))


class Inside(NamedTuple):
    """A folder within a home."""

    home: Home
    prefix: str = ""  # its path from the top, which ends in a slash

    def enter(self, name: str) -> "Inside | None":
        """None for a folder that must be left alone."""
        return Inside(self.home, f"{self.prefix}{name}/") if self.prefix or name in self.home.parts else None

    def may_open(self, name: str) -> bool:
        return bool(re.fullmatch(self.home.opened, self.prefix + name, re.DOTALL))


CLAUDE_CODE = Home(
    variable="CLAUDE_CONFIG_DIR",
    default=".claude",
    parts=("projects", "sessions"),
    opened=(
        r"sessions/\d+\.json|projects/[^/]+/[^/]+\.jsonl(\.zst)?"
        r"|projects/.+/subagents/.*(\.jsonl(\.zst)?|\.meta\.json|calls\.jsonl\.record)"
    ),
    credentials=".credentials.json",
    settings=("settings.json",),
    typical="projects/*/????????-????-????-????-????????????.jsonl",
)
CODEX = Home(
    variable="CODEX_HOME",
    default=".codex",
    parts=("sessions", "archived_sessions", "session_index.jsonl"),
    opened=r"session_index\.jsonl|(archived_)?sessions/(.+/)?rollout-[^/]*\.jsonl(\.zst)?",
    credentials="auth.json",
    settings=("config.toml", "hooks.json"),
    typical="sessions/*/*/*/rollout-*",
)
NEVER_OPENED = (".credentials.json", ".claude.json")  # wherever they are; the second lies beside Claude Code's home
