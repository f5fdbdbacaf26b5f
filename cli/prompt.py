"""The shell's `[y/N]`, which only a deliberate answer passes. Every command that asks first uses it."""

import select
import sys
import time

import click

_BEAT = 0.1  # seconds
_SILENT_BEFORE = 5  # beats. They are counted, so that time for which runhud was stalled is no pause by the user
_MARK_PASTES, _UNMARK_PASTES, _PASTE_MARK = "\x1b[?2004h", "\x1b[?2004l", b"\x1b[200~"


def confirmed(question: str) -> bool:
    """Asks on the terminal, and returns whether the answer is yes. The caller has printed the request.

    What was typed before the question is dropped. An answer that comes before half a second of silence, is pasted, or
    has more input on its heels does not count, and the question is asked again.
    """
    _drop_input()
    click.echo(_MARK_PASTES, nl=False, color=True)
    try:
        while (answer := _ask(question)) is None:
            click.echo("\nThat was too quick to be an answer, or was pasted. Type it again.")
        return answer
    finally:
        click.echo(_UNMARK_PASTES, nl=False, color=True)


def _ask(question: str) -> bool | None:
    """Asks once. Returns the answer, or None if it came too early or was pasted."""
    click.echo(f"{question} [y/N]: ", nl=False)
    if _drop_until_silent(_SILENT_BEFORE):
        return None
    line = sys.stdin.buffer.readline()
    is_yes = line.strip().lower() in (b"y", b"yes")
    if (is_yes or _PASTE_MARK in line) and (_drop_until_silent(1) or not is_yes):
        return None
    return is_yes


def _drop_until_silent(beats: int) -> bool:
    """Drops input until none has come for that many beats in a row. Returns whether there was any."""
    dropped, silent = False, 0
    while silent < beats:
        time.sleep(_BEAT)
        if _drop_input():
            dropped, silent = True, 0
        else:
            silent += 1
    return dropped


def _drop_input() -> bool:
    """Drops what has been typed, a line that is not finished too. Returns whether there was anything."""
    if sys.platform == "win32":
        import msvcrt

        return bool([msvcrt.getwch() for _ in iter(msvcrt.kbhit, False)])
    import termios
    import tty

    try:
        modes = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)  # or an unfinished line would not show
            if typed := bool(select.select([sys.stdin], [], [], 0)[0]):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
            return typed
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)
    except termios.error as error:  # the terminal has gone
        raise click.Abort from error
