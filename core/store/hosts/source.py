"""A host as a source of the store. Its summaries stream in, and all else is asked for when it is needed."""

import atexit
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ...config import HostConfig
from ...domain.checks import Exchange
from ...domain.contents import Hits
from ...domain.past import PastSelection
from ...domain.run import RunKey
from ...domain.summary import Problem, Summary
from ...domain.work import Work
from ...sources.base import Change, Health, Load, Loaded, Owner, RefreshError, RunSource, TellProgress
from ...sources.logs.event_log import EventLog
from ...sources.logs.tracks import Track
from ...system.channel import SILENCE
from ...system.files import UnreadableError
from ...system.worker import still_wanted
from ...text import cut
from . import messages
from .adoption import Adoption
from .link import HostError, Link, NoAnswerError, NotSentError
from .log import HostLog
from .messages import Answer, Hello, Mode, News, Ref, Request, Wish
from .mirror import Mirror
from .records import HostRecords

LONG_PATIENCE = 120  # seconds, for an answer that may take the reading of many files
_PAUSES = (1, 2, 5, 10, 15)  # seconds from the start of one attempt to connect to the start of the next
_SEARCHED_AT_ONCE = 1_000  # runs
_REST = 3600  # seconds


class HostSource(RunSource):
    def __init__(self, host: HostConfig, hello: Hello) -> None:
        self.name, self.adopt = host.name, Adoption(host.name)
        self.recorded = HostRecords(self.call, self.adopt)
        self._host, self._hello = host, hello
        self._mirror = Mirror(host.name, self.adopt)
        self._link: Link | None = None
        self._thread: threading.Thread | None = None
        self._owner: Owner | None = None
        self._wish, self._past_wanted = Wish(), dict[str, PastSelection]()
        self._wishing = threading.RLock()
        self._search_trouble: str | None = None
        self._connected_at = 0.0
        self._must_retry, self._is_closed = threading.Event(), False
        self._heard = threading.Event()

    # The link

    def connect(self, mode: Mode) -> None:
        """Returns at once. Only a host that is followed is connected to again."""
        self._hello, self._connected_at = replace(self._hello, mode=mode), time.monotonic()
        self._link = Link(self._host, self._hello, self._take)
        self._thread = threading.Thread(target=self._stay_connected, name="runhud-host", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def _stay_connected(self) -> None:
        failures = 0
        while self._link and not self._is_closed:
            began = time.monotonic()
            try:
                trouble = self._link.follow(self._greeted)
            except Exception as error:  # a thread that died unseen would leave old data looking live
                trouble = f"internal error: {type(error).__name__}: {error}"
            if self._is_closed:
                return
            self._mirror.lose(trouble)
            self._wake()
            if self._hello.mode != "follow":
                return
            failures = 0 if time.monotonic() - began > 2 * _PAUSES[-1] else failures + 1
            self._must_retry.wait(max(began + _PAUSES[min(failures, len(_PAUSES) - 1)] - time.monotonic(), 1))
            self._must_retry.clear()
            self._link = Link(self._host, self._hello, self._take)

    def _greeted(self, clock_ahead: float) -> None:
        self.adopt.clock_ahead = clock_ahead
        self._mirror.start_over()
        self._wish_for()

    def _take(self, news: News) -> None:
        self._mirror.take(news)
        self._wake()

    def _wake(self) -> None:
        self._heard.set()
        if self._owner:
            self._owner.wake()

    def hang_up(self) -> None:
        """Tells the host's runhud to end, and does not wait for that."""
        self._is_closed = True
        self._must_retry.set()
        if self._link:
            self._link.close("runhud is ending")

    def close(self) -> None:
        self.hang_up()
        atexit.unregister(self.close)
        if self._thread:
            self._thread.join(3)

    def call(self, request: Request[Answer], patience: float | None = None) -> Answer:
        """Raises HostError. A one-off command gives up on a host that takes too long, and so waits only once."""
        link, is_followed = self._link, self._hello.mode == "follow"
        if link is None:
            raise NotSentError(f"{self.name} cannot be reached")
        try:
            return link.call(request, patience or (LONG_PATIENCE if is_followed else SILENCE))
        except NoAnswerError:
            if not is_followed:
                self._give_up(f"it has not answered for {patience or SILENCE:g} s")
            raise

    def _watch(self, request: Request[None]) -> Callable[[], bool]:
        return self._link.watch(request) if self._link else lambda: False

    def _give_up(self, reason: str) -> None:
        if self._link and self._thread:
            self._link.close(reason)
            self._thread.join(0.5)  # for the command's own words
            if self._thread.is_alive():
                self._mirror.lose(reason)

    # What is wanted of it

    def _wish_for(self, **changes: object) -> None:
        with self._wishing:
            self._wish = replace(self._wish, **changes)
            if self._link and self._hello.mode == "follow":
                self._link.tell(self._wish)

    def want(self, asker: str, selection: PastSelection | None) -> None:
        """See `Store.include_past`. Unless the host is followed, this waits for the runs."""
        with self._wishing:
            self._past_wanted.pop(asker, None)
            if selection:
                self._past_wanted[asker] = selection
            self._wish_for(past=list(self._past_wanted.values()))
        if self._hello.mode != "follow":
            with suppress(HostError):  # it is among the problems
                self.call(self._wish)

    def note_dashboard(self) -> None:
        self._wish_for(is_dashboard=True)

    def show_presence(self) -> None:
        """Has the host's hooks wait for this dashboard."""
        self._wish_for(can_decide=True)

    def leave(self) -> list[str]:
        """Takes that back, and returns a line about each request that they were holding."""
        lines = []
        if self._wish.can_decide:
            with suppress(HostError):
                lines = self.call(messages.Leave(), patience=1)
            self._wish_for(can_decide=False)
        return [f"on {self.name}, {cut(line, 500)}" for line in lines[:20]]

    def validate(self) -> tuple[int, list[Problem], list[Problem]]:
        """After `connect("validate")`: how many of its documents are valid, its problems, and its warnings."""
        self.read_once(lambda *_: None)
        try:
            valid, problems, warnings = self.call(messages.Validate(), LONG_PATIENCE)
        except HostError as error:
            self.take_changes()
            return 0, list(self.health().problems) or [Problem(f"host {self.name}", str(error))], []
        return valid, list(map(self.adopt.problem, problems)), list(map(self.adopt.problem, warnings))

    # As a source

    def read_once(self, tell: TellProgress) -> None:
        """Waits for the answer to an earlier `connect`, so that all machines read at the same time."""
        while not self._mirror.is_settled:
            if (left := self._connected_at + SILENCE - time.monotonic()) <= 0:
                if self._link and self._link.is_open:
                    self._give_up(f"it is still reading after {SILENCE} s: try again, since it keeps what it has read")
                else:
                    self._give_up(f"it has not answered for {SILENCE} s")
                return
            self._heard.wait(left)
            self._heard.clear()

    def recall(self) -> None:
        pass

    def start(self, owner: Owner) -> None:
        self._owner = owner
        self.connect("follow")

    def step(self) -> float:
        return _REST

    def stop(self) -> None:
        """The link of a host that was read once stays open, for further questions, until runhud exits."""
        if self._owner:
            self.close()

    def rescan(self) -> None:
        if self._link and self._link.is_open:
            self._link.tell(messages.Rescan())
        else:
            self._must_retry.set()

    @property
    def has_news(self) -> bool:
        return self._mirror.has_news

    def take_changes(self) -> list[Change]:
        return self._mirror.take_changes()

    def health(self) -> Health:
        health = self._mirror.health
        if trouble := self._search_trouble:
            return health._replace(problems=[*health.problems, Problem(f"host {self.name}", trouble)])
        return health

    def read_afresh(self, key: RunKey) -> None:
        """The store's thread must not wait for a host, so `ask_producer` does this."""

    def holds(self, summary: Summary) -> bool:
        return summary.key.host == self.name

    def ask_producer(self, summary: Summary, again: bool) -> bool:
        try:
            self.call(messages.Refresh(Ref.to(summary).key, again))
        except HostError as error:
            raise RefreshError(str(error)) from error
        return True

    def expect_change(self, summary: Summary) -> None:
        """The host's own dispatcher has told its store."""

    def loader(self) -> Load:
        return self._load

    def _load(self, summary: Summary) -> Loaded:
        try:
            return self.adopt.loaded(self.call(messages.LoadRun(Ref.to(summary))), summary.key)
        except HostError as error:
            raise UnreadableError(str(error)) from error

    def tracks(self, summary: Summary, loaded: Loaded, following: bool) -> Iterable[Track]:
        """The host merges a run's tracks itself: see `events`."""
        return ()

    def events(self, summary: Summary, following: bool) -> EventLog:
        return HostLog(self.call, self._watch, Ref.to(summary), following)

    def exchange(self, excerpt: Exchange) -> Exchange:
        assert excerpt.whole_at
        try:
            whole = self.call(messages.ReadExchange(excerpt.whole_at._replace(host="")))
        except HostError as error:
            return excerpt._replace(trouble=str(error))
        return excerpt._replace(trouble=whole.trouble) if whole.trouble else whole._replace(whole_at=None)

    def search(self, phrases: Sequence[str], among: Sequence[Summary]) -> Iterator[tuple[Summary, Hits]]:
        left, self._search_trouble = list(among), None
        while left:
            batch = left[:_SEARCHED_AT_ONCE]
            try:
                found = self.call(messages.Search(list(phrases), list(map(Ref.to, batch))))
                if not any(index in found for index in range(len(batch))):
                    raise HostError("it gave no result")
            except HostError as error:
                if still_wanted():
                    if self._link and self._link.is_open:  # or else Problems has the cause already
                        self._search_trouble = f"its runs were not searched: {error}"
                    yield from ((summary, {}) for summary in left)
                return
            for index, summary in enumerate(batch):
                if index in found:
                    yield (
                        summary,
                        {phrase: cut(found[index][phrase], 1_000) for phrase in phrases if phrase in found[index]},
                    )
            left[: len(batch)] = [summary for index, summary in enumerate(batch) if index not in found]

    def work(self, summary: Summary, loaded: Loaded, patience: float) -> Work | None:
        if not loaded.run.open_ended:  # it is no conversation, and asking would only take time
            return None
        try:
            return self.call(messages.ReadWork(Ref.to(summary), min(max(patience, 0), 5)))
        except HostError as error:
            return Work(troubles=[str(error)])
