"""A command that delivers a decision, or that is shown for the user to copy."""

import os
import shlex
from typing import NamedTuple

from ...masking import mask
from ..text import visible


class Command(NamedTuple):
    argv: tuple[str, ...]
    cwd: str | None  # None when the right folder is not known
    first: tuple[str, ...] = ()  # a command that must succeed before this one, in a line that is only copied
    mailbox: str | None = None  # a reply is left there and nothing runs; `argv` is how the shell would, if it can
    process: str | None = None  # the sign of a process that gets SIGTERM from runhud itself; `argv` is as for a reply
    host: str = ""  # the machine whose words these are, and where they must be run, unless that is this one

    @property
    def line(self) -> str:
        """To show, with any secret from the config masked."""
        return self._on_its_host(mask(self._exact_line))

    @property
    def to_print(self) -> str:
        """As `to_paste`, with any secret masked."""
        return self._on_its_host(self._in_its_folder(mask(self._exact_line)))

    @property
    def to_paste(self) -> str:
        """Exact, for the clipboard alone."""
        return self._on_its_host(self._in_its_folder(self._exact_line))

    @property
    def _exact_line(self) -> str:
        calls = filter(None, (self.first, self.argv))
        expand = str if self.host else os.path.expanduser
        return " && ".join(shlex.join([expand(program), *arguments]) for program, *arguments in calls)

    def _in_its_folder(self, line: str) -> str:
        anywhere = self.cwd is None or (not self.host and self.cwd == os.path.expanduser("~"))
        return line if anywhere else f"cd {shlex.quote(str(self.cwd))} && {line}"

    def _on_its_host(self, line: str) -> str:
        """A host's command is one line of comment, so that pasting it here runs nothing."""
        return visible(f"# on {self.host}: {line}") if self.host else line
