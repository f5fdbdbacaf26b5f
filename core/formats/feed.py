"""What a format provides if runhud can ask its producer for the runs. The feed gives output; others store it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Protocol


class FeedError(Exception):
    """The message says why a call gave nothing to keep."""


class FeedHost(Protocol):
    """What runhud does for a feed. Its methods raise FeedError or OSError."""

    closed: bool  # runhud is ending: start no more calls

    def call(self, arguments: Sequence[str], explain: Callable[[str], str | None]) -> bytes:
        """Runs the producer's program. `explain` finds the reason in the output of a call that failed."""
        ...

    def kept(self, run_id: str) -> tuple[bytes, float] | None:
        """The output that was last kept for a run, and its age in seconds."""
        ...

    def keep(self, run_id: str, output: bytes) -> None: ...

    def keep_only(self, run_ids: Collection[str]) -> None: ...


class ProducerFeed(ABC):
    folder: str  # in runhud's state folder
    every: float  # seconds

    @abstractmethod
    def fetch(self, host: FeedHost, run_id: str | None) -> None:
        """Has the host keep new output for the run that is named, or for all that may have changed."""
