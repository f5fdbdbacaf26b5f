"""Calls feeds, which are commands that print documents. Each one's last good output is kept in a watched folder."""

import hashlib
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from ...config import FeedConfig
from ...formats.feed import FeedError, ProducerFeed
from ...system import process
from ...system.files import make_private_folder
from ...text import decode

# Stores a feed's output in a file, and returns what is wrong with any part of it. Raises FeedError if all is wrong.
KeepOutput = Callable[[bytes, Path], str | None]


def _call(argv: Sequence[str], timeout: float, explain: Callable[[str], str | None] = lambda _: None) -> bytes:
    try:
        finished = process.run(argv, os.path.expanduser("~"), timeout, may_leave_daemons=False)
    except process.StartError as error:
        raise FeedError(str(error)) from error
    if finished.code or finished.interruption:
        # Its output is not quoted: untrimmed, it may hold secrets.
        raise FeedError(explain(decode(finished.stdout)) or finished._replace(stdout=b"").failure)
    return finished.stdout


def _digest(value: str | Sequence[str]) -> str:
    text = value if isinstance(value, str) else repr(list(value))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class Feed(ABC):
    def __init__(self, name: str, digest: str, folder: Path, every: float) -> None:
        """`digest` is of its command, which tells it from other feeds."""
        self.label, self.digest, self.folder, self.every = f"feed {name}", digest, folder, every
        self.trouble: str | None = None
        self.failed = False  # the last call left older output in the folder
        self.closed = False  # runhud is ending: start no more calls
        self._calling = threading.Lock()

    @property
    def lasting_name(self) -> str:
        """With its config file, it keeps the feed's past when the command changes."""
        return self.label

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


def _folder_of(name: str, digest: str, feeds: Path) -> Path:
    """The folder for a feed's output, which feeds with one name and different commands do not share."""
    with suppress(OSError):
        # Release 0.2.0 gave some feeds a plain folder. History knows their runs by that path, so they keep it.
        if (feeds / f".{name}.command").read_bytes() == digest.encode():
            return feeds / name
    return feeds / f".{digest}" / name


class CommandFeed(Feed):
    def __init__(self, config: FeedConfig, state: Path, keep_output: KeepOutput) -> None:
        command = _digest(config.command)
        super().__init__(config.name, command, _folder_of(config.name, command, state / "feeds"), config.every)
        self._config, self._keep_output = config, keep_output

    def fetch(self, run_id: str | None) -> str | None:
        return self._keep_output(_call(self._config.command, self._config.timeout), self.folder / "output.jsonl")


class FormatFeed(Feed):
    """Hosts a format's own feed, and keeps a file for each run."""

    def __init__(
        self,
        name: str,
        feed: ProducerFeed,
        program: Sequence[str],
        timeout: float,
        state: Path,
        keep_output: KeepOutput,
    ) -> None:
        command = _digest(program)  # another command may mean another data folder, whose runs must not mix with these
        super().__init__(name, command, state / feed.folder / command, feed.every)
        self._feed, self._program, self._timeout, self._keep_output = feed, program, timeout, keep_output

    def fetch(self, run_id: str | None) -> None:
        self._feed.fetch(self, run_id)

    def _file(self, run_id: str) -> Path:
        return self.folder / f"{_digest(run_id)}.json"

    def call(self, arguments: Sequence[str], explain: Callable[[str], str | None]) -> bytes:
        return _call([*self._program, *arguments], self._timeout, explain)

    def kept(self, run_id: str) -> tuple[bytes, float] | None:
        file = self._file(run_id)
        return (file.read_bytes(), time.time() - file.stat().st_mtime) if file.exists() else None

    def keep(self, run_id: str, output: bytes) -> None:
        if flaw := self._keep_output(output, self._file(run_id)):
            raise FeedError(flaw)

    def keep_only(self, run_ids: Collection[str]) -> None:
        for file in set(self.folder.glob("*.json")) - set(map(self._file, run_ids)):
            file.unlink(missing_ok=True)
