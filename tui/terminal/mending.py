"""Replaces the parts of Textual and Rich that go wrong here and have no setting. Check each when they are upgraded."""

import codecs
import os
import selectors
import unicodedata
from functools import lru_cache, partial
from types import SimpleNamespace

from rich import cells, segment
from textual.widgets._toast import Toast

from ..keys.pasting import WholePasteParser
from .resting import RestingSelector
from .strips import free_old_lines_at_once
from .timers import fire_late_timers

_rich_cell_size = cells.get_character_cell_size


@lru_cache(4096)
def _cell_size(character: str, unicode_version: str = "auto") -> int:
    """Rich gives no room to a spacing mark, such as a vowel sign in Hindi. tmux and the C library give it a cell."""
    return 1 if unicodedata.category(character) == "Mc" else _rich_cell_size(character, unicode_version)


def _mend_input() -> None:
    """How input is awaited, decoded and parsed. A Latin-1 `é` would end the app."""
    if os.name == "posix":
        from textual.drivers import linux_driver

        lenient = partial(codecs.getincrementaldecoder("utf-8"), errors="replace")
        linux_driver.getincrementaldecoder = lambda _: lenient  # pyright: ignore[reportPrivateImportUsage]
        resting = SimpleNamespace(SelectSelector=RestingSelector, EVENT_READ=selectors.EVENT_READ)
        linux_driver.selectors = resting  # pyright: ignore[reportPrivateImportUsage]
        linux_driver.XTermParser = WholePasteParser  # pyright: ignore[reportPrivateImportUsage]


def mend_libraries() -> None:
    _mend_input()
    free_old_lines_at_once()
    fire_late_timers()
    cells.get_character_cell_size = segment.get_character_cell_size = _cell_size  # pyright: ignore
    # A click closes a toast. If the next one came before the repaint, Textual would fail to select the toast's text.
    Toast.ALLOW_SELECT = False
