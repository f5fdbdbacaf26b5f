"""The shell's `[y/N]`. Every command that asks first uses it."""

import sys

import click

from .status_line import status_line


def confirmed(question: str) -> bool:
    """Asks on the terminal, and returns whether the answer is yes. What was typed before the question is dropped."""
    _drop_typed_input()
    with status_line.making_way(ends_line=True):  # the answer's Enter ends it
        click.echo(f"{question} [y/N]: ", nl=False)
        return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def _drop_typed_input() -> None:
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
        return
    import termios

    try:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    except termios.error as error:  # the terminal has gone
        raise click.Abort from error
