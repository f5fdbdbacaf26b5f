"""Commands whose output is a document. The last good output is kept, trimmed, in a folder that is watched."""

import json
import os
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

from . import process
from .background import Background, Report
from .config import FeedConfig
from .documents import Flaw, decode
from .reading import sift

_LONGEST_BACKOFF = 300


class FeedError(Exception):
    """The message says why a call gave nothing to keep."""


def call(argv: Sequence[str], timeout: float, explain: Callable[[str], str | None] = lambda _: None) -> str:
    try:
        finished = process.run(argv, os.path.expanduser("~"), timeout)
    except process.StartError as error:
        raise FeedError(str(error)) from error
    output = decode(finished.stdout)
    if finished.code or finished.interruption:
        # Its output is not quoted: untrimmed, it may hold secrets.
        raise FeedError(explain(output) or finished._replace(stdout=b"").failure)
    return output


def keep(text: str, file: Path) -> None:
    """Stores the sound documents in some output. Raises FeedError for the rest, or if there are none."""
    items = list(sift(text, str(file), 0))
    flaws = [item.message for item in items if isinstance(item, Flaw)]
    content = "".join(
        json.dumps(item[0].found.document) + "\n" for item in items if not isinstance(item, Flaw)
    ).encode()
    nothing_yet = "".join(text[:100].split()) in ("null", "[]", '{"data":null}', '{"data":[]}')
    if not items and not nothing_yet:
        raise FeedError("its output is in no format that runhud reads")
    # Unchanged output is left alone, because a format with no clock of its own ages by its file.
    if content and not (file.exists() and file.read_bytes() == content):
        descriptor, temporary = tempfile.mkstemp(dir=file.parent, suffix=".tmp")
        try:
            with open(descriptor, "wb") as draft:
                draft.write(content)
            os.replace(temporary, file)
        finally:
            Path(temporary).unlink(missing_ok=True)
    if flaws:
        raise FeedError(f"in its output: {flaws[0]}")


class Feed(ABC):
    def __init__(self, name: str, folder: Path, every: float) -> None:
        self.label, self.folder, self.every = f"feed {name}", folder, every
        self.trouble: str | None = None
        self.closed = False  # runhud is ending: start no more calls
        self._calling = threading.Lock()

    @abstractmethod
    def fetch(self, run_id: str | None) -> None:
        """Brings the folder up to date, at least for the run that is named. Raises FeedError or OSError."""

    def refresh(self, run_id: str | None = None) -> str | None:
        """Calls never overlap. Returns the trouble, if any."""
        with self._calling:
            try:
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(mode=0o700, exist_ok=True)
                self.fetch(run_id)
                self.trouble = None
            except FeedError as error:
                self.trouble = str(error)
            except OSError as error:
                self.trouble = f"its output cannot be kept in {self.folder}: {error.strerror}"
            return self.trouble


class CommandFeed(Feed):
    def __init__(self, config: FeedConfig, state: Path) -> None:
        super().__init__(config.name, state / "feeds" / config.name, config.every)
        self._config = config

    def fetch(self, run_id: str | None) -> None:
        keep(call(self._config.command, self._config.timeout), self.folder / "output.jsonl")


class FeedLoop(Background):
    """Calls one feed every so often, and less often while it fails."""

    def __init__(self, feed: Feed, report: Report, called: Callable[[Feed], None]) -> None:
        super().__init__("feed", report)
        self.feed = feed
        self._called = called
        self._failures = 0

    def stop(self) -> None:
        self.feed.closed = True
        super().stop()

    def step(self) -> float:
        trouble = self.feed.refresh()
        self._failures = min(self._failures + 1, 20) if trouble else 0
        self.report(self.feed.label, trouble)
        self._called(self.feed)
        return min(self.feed.every * 2**self._failures, max(self.feed.every, _LONGEST_BACKOFF))
