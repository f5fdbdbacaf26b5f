"""What the store asks of a source of runs. docs/architecture.md says how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..domain.contents import Hits
from ..domain.damage import Damage
from ..domain.decisions import Decisions, Subject
from ..domain.evals.unread_files import UnreadFile
from ..domain.past import PastSelection
from ..domain.run import Run, RunKey
from ..domain.summary import Addition, Location, Problem, Summary
from ..domain.work import Work
from ..text import short_path
from .logs.tracks import Track


class Change(NamedTuple):
    before: Summary | None
    after: Summary | None


class Loaded(NamedTuple):
    """A whole run, and the documents that it was built from."""

    run: Run
    location: Location
    document: Any  # None for a past run of which only the figures were kept
    additions: list[Any]

    @property
    def where(self) -> str:
        """Where its source found it, in short, for telling the user."""
        return short_path(self.location.path)


Load = Callable[[Summary], Loaded]  # raises UnreadableError
TellProgress = Callable[[int, int, int], object]  # takes the files read, the files in all, and the bytes left


class Remains(NamedTuple):
    """What history keeps of files that have gone, and that present runs still need."""

    additions: Sequence[Addition] = ()  # to topics: they stand in for runs that have gone, such as a fork's origin
    before_loss: Mapping[RunKey, Summary] = {}  # runs as they were before they lost some of their files


class HostHealth(NamedTuple):
    """How the link to a host is, and what that host has recorded about its runs."""

    is_answering: bool = False  # it has sent all its runs, and can still be reached
    trouble: str | None = None  # why it cannot be reached
    decisions: Decisions = Decisions()
    sending: frozenset[Subject] = frozenset()  # these two are as in a snapshot
    unheard: frozenset[tuple[RunKey, str]] = frozenset()
    dismissed: frozenset[RunKey] = frozenset()
    unread: Sequence[UnreadFile] = ()


class Health(NamedTuple):
    """All that sources say besides their runs."""

    loaded: bool = False  # the first reading has ended
    problems: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()  # about runhud's own files
    damage: Sequence[Damage] = ()
    ignored: Sequence[str] = ()
    missing: Sequence[str] = ()  # watched paths that do not exist
    progress: tuple[int, int] = (0, 0)  # files read, and in all
    bytes_left: int = 0  # of long reads that are under way, whose files may hold later versions
    polling: bool = False
    watch_trouble: str | None = None
    unanswered: Sequence[str] = ()  # the folders of feeds whose first call has not ended
    left_over: Sequence[str] = ()  # the folders of feeds that have not worked yet, whose output is from earlier
    unreadable: Sequence[str] = ()  # folders, besides those in `damage`, whose lack of a run proves nothing
    links: Sequence[str] = ()  # to folders, from inside the watched paths
    past_runs: int = 0  # how many, of which it gives only those that are asked for
    past_included: frozenset[PastSelection] | None = None  # None if it has no past that is worth waiting for
    missed: Mapping[RunKey, float] = {}  # see `AttentionRules`
    hosts: Mapping[str, HostHealth] = {}  # by name

    def joined(self, other: "Health") -> "Health":
        pasts = [health.past_included for health in (self, other) if health.past_included is not None]
        return Health(
            loaded=self.loaded and other.loaded,
            problems=[*self.problems, *other.problems],
            warnings=[*self.warnings, *other.warnings],
            damage=[*self.damage, *other.damage],
            ignored=[*self.ignored, *other.ignored],
            missing=[*self.missing, *other.missing],
            progress=(self.progress[0] + other.progress[0], self.progress[1] + other.progress[1]),
            bytes_left=self.bytes_left + other.bytes_left,
            polling=self.polling or other.polling,
            watch_trouble=self.watch_trouble or other.watch_trouble,
            unanswered=[*self.unanswered, *other.unanswered],
            left_over=[*self.left_over, *other.left_over],
            unreadable=[*self.unreadable, *other.unreadable],
            links=[*self.links, *other.links],
            past_runs=self.past_runs + other.past_runs,
            past_included=frozenset.intersection(*pasts) if pasts else None,
            missed={**self.missed, **other.missed},
            hosts={**self.hosts, **other.hosts},
        )


class RefreshError(Exception):
    """A run cannot be read afresh. The message says why."""


class Owner(Protocol):
    """The store's thread, as a source sees it."""

    def post(self, action: Callable[[], object]) -> None:
        """Has the store's thread run the action soon."""

    def publish(self) -> None:
        """Takes the sources' changes and publishes them now. Only for the store's thread."""

    def wake(self) -> None: ...

    def stopped(self) -> bool: ...


class RunSource(ABC):
    """Its state belongs to the store's thread, so the methods above `holds` must not block for long.

    Any thread may call `holds` and the methods below it.
    """

    @abstractmethod
    def read_once(self, tell: TellProgress) -> None:
        """Reads all its runs, for a command that prints and exits."""

    @abstractmethod
    def recall(self) -> None:
        """Before `start`: quickly finds a few runs to draw while the first reading goes on."""

    @abstractmethod
    def start(self, owner: Owner) -> None:
        """Begins to follow its runs. From now on `step` is called, until `stop`."""

    @abstractmethod
    def step(self) -> float:
        """Does a slice of work, and returns the seconds until there is more."""

    @abstractmethod
    def stop(self) -> None:
        """Closes all that it has open. After `read_once`, it may still be asked to read a run afresh."""

    @abstractmethod
    def rescan(self) -> None:
        """Looks for changes at once, because the user asked."""

    @property
    @abstractmethod
    def has_news(self) -> bool:
        """Whether `take_changes` or `health` has something new to say."""

    @abstractmethod
    def take_changes(self) -> list[Change]:
        """Returns the runs that came, changed or went since the last call."""

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def read_afresh(self, key: RunKey) -> None:
        """Reads a run again, trusting nothing that it remembers. The result comes through `take_changes`."""

    def take_remains(self, remains: Remains) -> None:  # noqa: B027 (optional)
        """Is given all that history has for its runs. What that changes comes through `take_changes`."""

    @abstractmethod
    def holds(self, summary: Summary) -> bool:
        """Whether the summary is of one of its runs. If several sources accept it, it is the last one's."""

    @abstractmethod
    def ask_producer(self, summary: Summary, again: bool) -> bool:
        """Has the run's producer say it anew, if runhud can ask for that. Returns whether it did.

        Without `again`, its last answer is good enough. Raises RefreshError.
        """

    @abstractmethod
    def expect_change(self, summary: Summary) -> None:
        """Is told that a run is about to change, because a decision was sent to it."""

    @abstractmethod
    def loader(self) -> Load:
        """Returns a function that loads runs. It may remember what it parsed, so do not keep it for long."""

    def as_written(self, summaries: Sequence[Summary]) -> list[bytes | None]:
        """Each run's one document as UTF-8 JSON, just as it was summarized. That is far quicker than loading it.

        It gives None for any run that must be loaded instead.
        """
        return [None for _ in summaries]

    @abstractmethod
    def tracks(self, summary: Summary, loaded: Loaded, following: bool) -> Iterable[Track]:
        """The run's logs. While `following`, a half-written line waits for its end."""

    @abstractmethod
    def search(self, phrases: Sequence[str], among: Sequence[Summary]) -> Iterator[tuple[Summary, Hits]]:
        """Yields each of these runs in turn, with its hits. The caller may stop asking at any time."""

    def work(self, summary: Summary, loaded: Loaded, patience: float) -> Work | None:
        """What a coding agent did. None for any other run, and from a source that has no transcripts."""
        return None
