"""The terminal around the app: its title, and the bytes that it sends."""

import codecs
import os
from functools import partial

from textual.app import App


def _tolerate_any_bytes() -> None:
    """Textual decodes input strictly, and has no setting for it: a Latin-1 `é` would end the app."""
    if os.name == "posix":
        from textual.drivers import linux_driver

        lenient = partial(codecs.getincrementaldecoder("utf-8"), errors="replace")
        linux_driver.getincrementaldecoder = lambda _: lenient  # pyright: ignore[reportPrivateImportUsage]


class Terminal:
    def __init__(self, app: App) -> None:
        self._app = app
        self._title: str | None = None
        _tolerate_any_bytes()

    def _write(self, sequence: str) -> None:
        if self._app._driver:  # Textual has no public way to set the title
            self._app._driver.write(sequence)

    def entitle(self, needing_attention: int) -> None:
        title = f"({needing_attention}) runhud" if needing_attention else "runhud"
        if title != self._title:
            self._write("\x1b[22;2t" * (self._title is None) + f"\x1b]2;{title}\x1b\\")
            self._title = title

    def restore(self) -> None:
        if self._title is not None:
            self._write("\x1b]2;\x1b\\\x1b[23;2t")
