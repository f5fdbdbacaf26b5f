"""Tells agents' hooks which paths an open dashboard follows. A lock proves it, so a killed one is gone at once."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ... import replies
from ..system.files import is_within


class Presence:
    def __init__(self, replies_folder: str, roots: Sequence[str]) -> None:
        self._folder, self._roots = replies_folder, roots
        self._mailbox: replies.Mailbox | None = None

    def show(self) -> None:
        with suppress(OSError):  # hooks then abstain
            self._mailbox = replies.announce_dashboard(self._folder, self._roots)

    def withdraw(self) -> None:
        if mailbox := self._mailbox:
            self._mailbox = None
            mailbox.close()

    @contextmanager
    def withdrawn(self) -> Iterator[None]:
        was_shown = self._mailbox is not None
        self.withdraw()
        try:
            yield
        finally:
            if was_shown:
                self.show()


def is_followed(replies_folder: str, path: str) -> bool:
    """Whether a dashboard that can decide has this file under its watched paths, by either's name or by a link."""
    roots = [root for followed in replies.open_dashboards(replies_folder) for root in followed]
    return is_within(path, roots) or is_within(os.path.realpath(path), map(os.path.realpath, roots))
