"""The page that `runhud --help` prints, and telling which command was meant."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from os.path import commonprefix

import click

_NAME_WIDTH, _COLUMN_WIDTH = 10, 41
_USAGE = """\
Usage: runhud [OPTIONS] [PATH...]  Watch AI-agent runs in PATH (default: ./runs)
       runhud COMMAND --help       Explain a command, with an example
"""
_DASHBOARD_OPTIONS = """\
Options
  --agents       Add Claude Code, Codex    --cohorte-engine  Add Cohorte's runs
  --host DEST    Add a machine, over SSH   --no-history      Remember no runs
  --read-only    Look, but decide nothing  --poll            For network drives
  --config FILE  Use these settings        --version         Print the version
"""


def is_one_typo(word: str, name: str) -> bool:
    """Whether the word is the name with at most one letter added, left out, changed, or swapped with the next."""
    same = len(commonprefix([word, name]))  # noqa: RUF071 (they are no paths)
    typed, meant = word[same:], name[same:]
    swapped = typed[1::-1] + typed[2:]
    return meant in (typed[1:], swapped) or meant[1:] in (typed, typed[1:])


def _column(groups: Sequence[tuple[str, Sequence[click.Command]]]) -> list[str]:
    lines: list[str] = []
    for title, commands in groups:
        lines += ["", title, *(f"  {command.name:{_NAME_WIDTH}}{command.short_help}" for command in commands)]
    return lines


def overview(groups: Mapping[str, Sequence[click.Command]]) -> str:
    """All of `runhud --help`. The groups stand in two columns, so that it fits a screen of 80 by 24."""
    listed, half = list(groups.items()), len(groups) // 2
    pairs = zip_longest(_column(listed[:half]), _column(listed[half:]), fillvalue="")
    commands = "".join(f"{left:{_COLUMN_WIDTH}}{right}".rstrip() + "\n" for left, right in pairs)
    return f"{_USAGE}{commands}\n{_DASHBOARD_OPTIONS}"
