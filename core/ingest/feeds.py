"""Commands whose output is a document. The last good output is kept, trimmed, in a folder that is watched."""

import hashlib
import json
import os
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from ..config import FeedConfig
from ..domain.damage import mentions
from ..domain.summary import Source
from ..system import process
from ..system.json_values import Flaw, decode
from ..system.threads import Background, Report
from .reading import sift

_LONGEST_BACKOFF = 300
_NO_RUNS = ("null", "[]", '{"data":null}', '{"data":[]}')


class FeedError(Exception):
    """The message says why a call gave nothing to keep."""


def call(argv: Sequence[str], timeout: float, explain: Callable[[str], str | None] = lambda _: None) -> str:
    try:
        finished = process.run(argv, os.path.expanduser("~"), timeout, may_leave_daemons=False)
    except process.StartError as error:
        raise FeedError(str(error)) from error
    output = decode(finished.stdout)
    if finished.code or finished.interruption:
        # Its output is not quoted: untrimmed, it may hold secrets.
        raise FeedError(explain(output) or finished._replace(stdout=b"").failure)
    return output


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _stand_in(flaw: Flaw, run_ids: Collection[str]) -> str:
    """Takes a flaw's place in the stored output, and casts doubt on the same runs. Its text may hold secrets."""
    named = {id for mention in mentions(flaw.text) for id in run_ids if mention.names(id)}
    return "unreadable" + "".join(f" id: {json.dumps(id)}" for id in sorted(named)) + ("" if flaw.unfinished else "\n")


def keep(text: str, file: Path) -> str | None:
    """Stores the sound documents in some output, and returns what is wrong with the rest.

    Raises FeedError, and stores nothing, if none is sound.
    """
    items = list(sift(text, Source(str(file), 0)))
    flaws = [f"in its output: {item.message}" for item in items if isinstance(item, Flaw)]
    if not items and "".join(text[:100].split()).lstrip("\ufeff") in _NO_RUNS:
        file.unlink(missing_ok=True)
        return None
    if len(flaws) == len(items):
        raise FeedError(flaws[0] if flaws else "its output is in no format that runhud reads")
    ids = {item[1].key.id for item in items if not isinstance(item, Flaw)}
    lines = (
        _stand_in(item, ids) if isinstance(item, Flaw) else json.dumps(item[0].found.document) + "\n" for item in items
    )
    content = "".join(lines).encode()
    # Unchanged output is left alone, because a format with no clock of its own ages by its file.
    if not (file.exists() and file.read_bytes() == content):
        descriptor, temporary = tempfile.mkstemp(dir=file.parent, suffix=".tmp")
        try:
            with open(descriptor, "wb") as draft:
                draft.write(content)
            os.replace(temporary, file)
        finally:
            Path(temporary).unlink(missing_ok=True)
    return flaws[0] if flaws else None


class Feed(ABC):
    def __init__(self, name: str, digest: str, folder: Path, every: float) -> None:
        """`digest` is of its command, which tells it from other feeds."""
        self.label, self.digest, self.folder, self.every = f"feed {name}", digest, folder, every
        self.trouble: str | None = None
        self.failed = False  # the last call left older output in the folder
        self.closed = False  # runhud is ending: start no more calls
        self._calling = threading.Lock()

    @abstractmethod
    def fetch(self, run_id: str | None) -> str | None:
        """Brings the folder up to date, at least for the run that is named. Raises FeedError or OSError if it cannot.

        Returns what is wrong with any part of the output.
        """

    def refresh(self, run_id: str | None = None) -> str | None:
        """Calls never overlap. Returns the trouble, if any."""
        with self._calling:
            try:
                make_private_folder(self.folder)
                self.trouble, self.failed = self.fetch(run_id), False
            except FeedError as error:
                self.trouble, self.failed = str(error), True
            except OSError as error:
                self.trouble, self.failed = f"its output cannot be kept in {self.folder}: {error.strerror}", True
            return self.trouble


def make_private_folder(folder: Path) -> None:
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        missing.mkdir(mode=0o700, exist_ok=True)


def _folder_of(name: str, command: str, feeds: Path) -> Path:
    """The first command to use a name gets the folder of that name, where history may already place its dry runs."""
    owner = feeds / f".{name}.command"
    with suppress(OSError):
        make_private_folder(feeds)
        if not owner.exists():
            with tempfile.NamedTemporaryFile("w", dir=feeds) as draft, suppress(FileExistsError):
                print(command, end="", file=draft, flush=True)
                os.link(draft.name, owner)  # whole, and only if no other runhud was first
        if owner.read_text() == command:
            return feeds / name
    return feeds / f".{command}" / name


class CommandFeed(Feed):
    def __init__(self, config: FeedConfig, state: Path) -> None:
        command = digest(config.command)
        super().__init__(config.name, command, _folder_of(config.name, command, state / "feeds"), config.every)
        self._config = config

    def fetch(self, run_id: str | None) -> str | None:
        return keep(call(self._config.command, self._config.timeout), self.folder / "output.jsonl")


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
        self._failures = min(self._failures + 1, 20) if self.feed.failed else 0
        self.report(self.feed.label, trouble)
        self._called(self.feed)
        return min(self.feed.every * 2**self._failures, max(self.feed.every, _LONGEST_BACKOFF))
