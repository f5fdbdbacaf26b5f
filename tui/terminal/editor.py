"""Opens a private copy of a text in the user's editor or pager."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from textual.app import App, SuspendNotSupported

from ...core.system import process
from ...core.text import visible
from ..jobs import ReportShare
from .handing_over import handed_over

_VARIABLES = ("VISUAL", "EDITOR", "PAGER")


class EditorError(Exception):
    """Its text is for the user."""


class Original(NamedTuple):
    """What can be copied for the editor."""

    file_name: str  # never a document's own words
    lines: Callable[[ReportShare], Iterable[str]]  # runs off the UI loop

    @classmethod
    def of(cls, file_name: str, text: str) -> "Original":
        return cls(file_name, lambda _: text.replace("\r\n", "\n").removesuffix("\n").split("\n"))


class Copy(NamedTuple):
    folder: TemporaryDirectory[str]  # for its owner alone. It is removed when this is dropped, at the latest
    path: Path


def find_editor() -> list[str]:
    """Returns its program and arguments. No shell reads them."""
    variable = next((name for name in _VARIABLES if os.environ.get(name, "").strip()), None)
    if variable is None:
        raise EditorError("No editor is set: set $VISUAL, $EDITOR or $PAGER.")
    try:
        program, *arguments = shlex.split(os.environ[variable], posix=os.name == "posix")
    except ValueError as error:
        raise EditorError(f"${variable} cannot be read: {error}") from error
    if (path := shutil.which(os.path.expanduser(program))) is None:
        raise EditorError(f"${variable} names {program}, which was not found.")
    return [os.path.abspath(path), *arguments]


def write_copy(original: Original, report: ReportShare) -> Copy | EditorError:
    """Control characters are made visible, since a pager may pass them on to the terminal. Tabs stay."""
    try:
        folder = TemporaryDirectory(prefix="runhud-", ignore_cleanup_errors=True)
        path = Path(folder.name, original.file_name)
        try:
            path.touch(0o600)
            with path.open("w", encoding="utf-8") as file:
                file.writelines("\t".join(map(visible, line.split("\t"))) + "\n" for line in original.lines(report))
        except BaseException:
            folder.cleanup()
            raise
    except OSError as error:
        return EditorError(f"The copy cannot be written: {error.strerror or error}")
    return Copy(folder, path)


def _drop_typed_input() -> None:
    if os.name == "posix":
        import termios

        with suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)


def open_copy(app: App, argv: list[str], copy: Copy) -> None:
    """Gives the terminal to the editor until it ends. What was typed and not read by then is dropped."""
    try:
        with copy.folder as folder, handed_over(app):
            try:
                code = process.run_on_the_terminal([*argv, str(copy.path)], folder)
            finally:
                _drop_typed_input()
    except OSError as error:
        raise EditorError(f"{argv[0]} cannot be started: {error.strerror or error}") from error
    except SuspendNotSupported as error:
        raise EditorError("This terminal cannot be handed to an editor.") from error
    if code:
        raise EditorError(f"{argv[0]} ended with code {code}.")
