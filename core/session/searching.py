"""Reads runs for the `has:` filter, when they hold more words than their summaries keep."""

import time
from collections.abc import Callable

from ..domain.contents import contents
from ..domain.run import RunKey
from ..domain.summarizing import outline
from ..domain.summary import Summary
from ..ingest.loading import Loader
from ..system.files import UnreadableError
from ..system.threads import Background, Report

_TELL_EVERY = 0.5  # seconds


def read_contents(loader: Loader, summary: Summary) -> str:
    """Reads the disk. A run whose file is broken is searched as far as its summary tells."""
    try:
        return contents(loader.load(summary).run)
    except UnreadableError:
        return contents(outline(summary))


class Searcher(Background):
    """Does that reading for the screen, which must not wait for it."""

    def __init__(self, report: Report, found_more: Callable[[], None]) -> None:
        super().__init__("searcher", report)
        self.batches = 0  # grows whenever `contents_of` knows more
        self._found_more = found_more
        self._read: dict[RunKey, tuple[Summary, str]] = {}
        self._wanted: dict[RunKey, Summary] = {}

    @property
    def left(self) -> int:
        """How many runs are still to be read."""
        return len(self._wanted)

    def contents_of(self, summary: Summary) -> str | None:
        """Answers at once: with None until the run has been read, and with its last words until it is read again."""
        version, words = self._read.get(summary.key, (None, None))
        if version is not summary:
            self._wanted[summary.key] = summary
            self.wake()
        return words

    def forget(self) -> None:
        """Frees the words, once no filter needs them."""
        self._read, self._wanted = {}, {}

    def step(self) -> float | None:
        read, wanted = self._read, self._wanted
        if not wanted:
            return None
        loader, deadline = Loader(), time.monotonic() + _TELL_EVERY
        for key, summary in wanted.copy().items():
            read[key] = summary, read_contents(loader, summary)
            del wanted[key]
            if time.monotonic() > deadline or self.stopped():
                break
        self.batches += 1
        self._found_more()
        return 0.01
