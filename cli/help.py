"""The list of commands in `runhud --help`."""

from collections.abc import Mapping, Sequence

import click

_NAME_WIDTH = 10


def examples_of(command: click.Command) -> list[str]:
    """The lines under `Example:` at the end of a command's own help."""
    return [line.strip() for line in (command.help or "").partition("Example:")[2].strip().splitlines()]


def write_groups(groups: Mapping[str, Sequence[click.Command]], formatter: click.HelpFormatter) -> None:
    for title, commands in groups.items():
        formatter.write(f"\n{title}:\n")
        for command in commands:
            formatter.write(f"  {command.name:{_NAME_WIDTH}}{command.short_help}\n")
            formatter.write(f"  {'':{_NAME_WIDTH}}$ {examples_of(command)[0]}\n")
    formatter.write("\n`runhud COMMAND --help` says more about each.\n")
