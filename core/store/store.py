"""The one store, which owns every run. The dashboard keeps it running, and a one-off command reads it once."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from ..domain.attention import Attention, AttentionRules
from ..domain.checks import Exchange
from ..domain.contents import Hits
from ..domain.evals.unread_files import UnreadFile
from ..domain.past import RECENT_PAST, PastSelection, Traces, undated_key
from ..domain.run import Run, RunKey
from ..domain.spend.daily import DailySpending
from ..domain.spend.forecast import Forecast
from ..domain.summary import Summary
from ..domain.waits import Wait
from ..domain.work import Work
from ..sources.base import Load, Loaded, RefreshError, Remains, RunSource, TellProgress
from ..sources.files.exchanges import read_exchange
from ..sources.files.unread import unread_files
from ..sources.logs.event_log import EventLog
from ..sources.logs.tracks import FileTrack, Track
from ..system import disk
from ..system.files import UnreadableError
from ..system.memory import keep_one_heap
from ..times import Clock
from .history.source import HistorySource
from .history.versions import Version
from .publisher import Listener, Publisher
from .shared_loads import SharedLoads
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .history.recorded import RecordedVersions
    from .hosts.records import HostRecords
    from .hosts.source import HostSource

REFRESH_LIMIT = 120  # seconds, which include any wait for the first reading


class Store:
    """Any thread may use it. Only `snapshot` answers at once: keep what reads a run off the UI loop."""

    def __init__(
        self,
        sources: Sequence[RunSource],
        history: HistorySource,
        stale_after: float,
        attention_lasts: float,
        clock: Clock,
        hosts: "Mapping[str, HostSource] | None" = None,
    ) -> None:
        """What the `sources` say wins over what `history` remembers. The first of them reads this machine's files."""
        self._hosts = hosts = hosts or {}
        self._files, self._history, self._sources = sources[0], history, [*sources, history, *hosts.values()]
        self._stale_after, self._clock = stale_after, clock
        self._shared = SharedLoads()
        self._publisher = Publisher(sources, history, hosts, stale_after, attention_lasts, clock)
        history.share_remains, history.report = self._share_remains, self._publisher.report
        self.report = self._publisher.report  # takes runhud's own troubles, for Problems

    # What is known of the runs

    def snapshot(self) -> Snapshot:
        return self._publisher.snapshot

    def subscribe(self, listener: Listener) -> None:
        """The listener gets each new snapshot, and the present runs that changed in it. It must not block."""
        self._publisher.listeners.append(listener)

    def own_snapshot(self) -> Snapshot:
        """Has this machine's present runs and their gates, and none of a host's. History and claims go by it."""
        return self._publisher.own_snapshot

    def subscribe_to_own(self, listener: Listener) -> None:
        """As `subscribe`, for `own_snapshot`."""
        self._publisher.own_listeners.append(listener)

    def load(self, summary: Summary) -> Loaded:
        """Returns the whole run, or the recorded version that the summary is of. Raises UnreadableError."""
        return self.loader()(summary)

    def loader(self) -> Load:
        """Returns a `load` that is quicker for many runs, which may share a file. Do not keep it for long."""
        loaders = {source: source.loader() for source in self._sources}
        return lambda summary: self._shared.load(summary, loaders[self._source_of(summary)])

    def as_written(self, summaries: Sequence[Summary]) -> Iterator[tuple[Summary, bytes | None]]:
        """Yields each run with its document, or with None if it must be loaded. See `RunSource.as_written`."""
        for source, own in self._by_source(summaries):
            yield from zip(own, source.as_written(own), strict=True)

    def include_past(self, asker: str, selection: PastSelection | None, wait: bool = False) -> None:
        """Has the snapshots hold these past runs, in place of those that the asker wanted before. None lets them go.

        `Snapshot.past` says when they have come. With `wait`, or in a store that was read once, they have on return.
        """
        self._publisher.post(lambda: self._history.want(asker, selection))
        for host in self._hosts.values():
            host.want(asker, selection)
        self._catch_up()
        deadline = time.monotonic() + REFRESH_LIMIT
        while wait and selection and not self.snapshot().past.includes(selection) and time.monotonic() < deadline:
            time.sleep(0.02)

    def note_dashboard(self) -> None:
        """Says that someone sees the snapshots. Past runs are then counted, and missed failures count as shown."""
        self._publisher.post(self._history.note_dashboard)
        for host in self._hosts.values():
            host.note_dashboard()

    def _recorded(self, summary: Summary) -> "RecordedVersions | HostRecords":
        """Each machine keeps the versions of its own runs."""
        return self._hosts.get(summary.key.host, self._history).recorded

    def versions(self, summary: Summary) -> list[Version]:
        """The recorded versions of a run, the oldest first. Raises DatabaseError."""
        return self._recorded(summary).of(summary)

    def forecasts(self, summary: Summary, run: Run) -> Mapping[str, Forecast]:
        """By budget name, from the run's recorded versions."""
        return self._recorded(summary).forecasts(summary, run, self._clock())

    def waits(self, summary: Summary) -> list[Wait]:
        """The waits for a person that the run's recorded versions show to have ended."""
        return self._recorded(summary).waits(summary)

    def last_good(self, summary: Summary) -> Loaded | None:
        """The recorded version that matches a summary whose file is broken."""
        return self._recorded(summary).last_good(summary)

    def traces_of(self, past: Summary) -> Traces:
        """What `forget` would erase. Raises DatabaseError."""
        return self._history.traces_of(past)

    def forget(self, past: Summary) -> str | None:
        """Erases a past run, and returns any warning. Only the dispatcher calls it. Raises DatabaseError."""
        try:
            return self._history.forget(past)
        finally:
            self._catch_up()

    def events(
        self, summary: Summary, loaded: Loaded, following: bool = False, is_wanted: Callable[[], bool] = lambda: True
    ) -> EventLog:
        """Returns the run's log. With none, it is what changed between the run's recorded versions."""
        if host := self._hosts.get(summary.key.host):
            return host.events(summary, following)
        return EventLog(
            own_tracks=lambda: self._tracks(summary, loaded, following),
            recorded_track=lambda: self._history.recorded.track(summary, is_wanted),
        )

    def _tracks(self, summary: Summary, loaded: Loaded, following: bool) -> Iterable[Track]:
        source = self._source_of(summary)
        if source is not self._history:
            return source.tracks(summary, loaded, following)
        if loaded.document is None or summary.key != undated_key(summary):  # its log is a later run's by now
            return ()
        tracks = self._files.tracks(summary, loaded, following)  # a past run's logs may still be on disk
        return [track for track in tracks if not isinstance(track, FileTrack) or disk.may_exist(track.name)]

    def work(self, summary: Summary, loaded: Loaded, patience: float) -> Work | None:
        """Returns what a coding agent did, or None for any other run.

        After `patience` seconds the result is not `is_read`, and the next call goes on from where this one stopped.
        """
        return self._source_of(summary).work(summary, loaded, patience)

    def unread_files(self) -> list[UnreadFile]:
        """The files that cannot be read, each with the formats that it seems to be in."""
        on_hosts = (file for host in self.snapshot().health.hosts.values() for file in host.unread)
        return [*unread_files(self.own_snapshot().health.damage), *on_hosts]

    def exchange(self, excerpt: Exchange) -> Exchange:
        """Returns all that a candidate was asked and answered, or else the excerpt with the reason."""
        if excerpt.whole_at and excerpt.whole_at.host:
            return self._hosts[excerpt.whole_at.host].exchange(excerpt)
        return read_exchange(excerpt)

    def search(self, phrases: Sequence[str], among: Sequence[Summary]) -> Iterator[tuple[Summary, Hits]]:
        """Yields each run with its hits, as soon as it has been searched. Each source keeps its runs in this order.

        The phrases are `searchable`. To end the search, stop asking for more.
        """
        for source, own in self._by_source(among):
            yield from source.search(phrases, own)

    def refresh(self, key: RunKey, ask_again: bool = True) -> Snapshot:
        """Reads a run afresh from its own source, and returns a snapshot with the result. Raises RefreshError.

        If its producer can be asked for the run, it is, unless it was a moment ago and `ask_again` is False.
        """
        snapshot = self._read_afresh(key)
        summary = snapshot.runs.get(key)
        if summary and self._source_of(summary).ask_producer(summary, ask_again):
            return self._read_afresh(key)
        return snapshot

    def expect_change(self, summary: Summary) -> None:
        """Tells a run's source that the run is about to change, so that it looks soon."""
        self._source_of(summary).expect_change(summary)

    def _share_remains(self, remains: Remains) -> None:
        """Gives the sources what history keeps of files that have gone."""
        for source in self._sources:
            source.take_remains(remains)

    def _source_of(self, summary: Summary) -> RunSource:
        for source in reversed(self._sources):
            if source.holds(summary):
                return source
        raise UnreadableError(f"{summary.where}: no source has this run")

    def _by_source(self, summaries: Sequence[Summary]) -> list[tuple[RunSource, list[Summary]]]:
        """The sources that hold any of these runs, each with its own."""
        held: dict[RunSource, list[Summary]] = {source: [] for source in self._sources}
        for summary in summaries:
            held[self._source_of(summary)].append(summary)
        return [(source, own) for source, own in held.items() if own]

    def _read_afresh(self, key: RunKey) -> Snapshot:
        answers: SimpleQueue[Snapshot | Exception] = SimpleQueue()

        def read() -> None:
            try:
                known = self.snapshot().runs.get(key)
                for source in self._sources:
                    if source is self._source_of(known) if known else not key.host:
                        source.read_afresh(key)
                self._publisher.publish()
                answers.put(self.snapshot())
            except Exception as error:
                answers.put(error)

        self._publisher.post_after_load(read)
        self._catch_up()
        try:
            answer = answers.get(timeout=REFRESH_LIMIT)
        except Empty:
            raise RefreshError(f"the run could not be read afresh within {REFRESH_LIMIT} s") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    # What other threads add to the snapshot

    def contribute(self, **fields: Any) -> None:
        """Sets these fields of the snapshot, all in one step. Each field has one thread that sets it."""
        self._publisher.contribute(fields)
        self._catch_up()

    def dismiss_by(self, is_dismissed: Callable[[Summary, Attention], bool]) -> None:
        """Ranks the runs anew, with these dismissals."""
        self._publisher.rank_by(AttentionRules(self.snapshot().attention_lasts, is_dismissed))
        self._catch_up()

    def count_against(self, daily_budget: float) -> None:
        """Has each snapshot say how much of this budget the day's runs have spent. Call it before any reading."""
        self._publisher.daily_spending = DailySpending(daily_budget)

    def _catch_up(self) -> None:
        """A store that was read once has no thread, so its caller does that thread's work."""
        if self.snapshot().loaded and not self._publisher.is_started:
            self._publish_once()

    def _publish_once(self) -> None:
        self._publisher.run_pending()
        self._publisher.publish()
        while self._history.keeper.catch_up():
            self._publisher.publish()
        self._publisher.finish()
        self._publisher.publish()  # with any trouble in closing

    # Reading once, or running

    def read_once(self, tell: TellProgress = lambda *_: None) -> None:
        for host in self._hosts.values():
            host.connect("read once")
        for source in self._sources:
            source.read_once(tell)
        self._publish_once()

    def recall(self) -> None:
        """Before `start`: finds a few runs to draw while the first reading goes on."""
        for source in self._sources:
            source.recall()
        self._publisher.publish()

    def start(self) -> None:
        keep_one_heap()
        if self._publisher.daily_spending:
            self.include_past("daily budget", RECENT_PAST)
        for source in self._sources:
            source.start(self._publisher)
        self._publisher.start()

    def rescan(self) -> None:
        for source in self._sources:
            self._publisher.post(source.rescan)

    def stop(self, timeout: float) -> None:
        """Waits at most so many seconds for the sources to close, and as long again for the last figures."""
        for host in self._hosts.values():
            host.hang_up()
        self._publisher.stop()
        self._publisher.join(timeout)
        self._history.keeper.stop()
        self._history.keeper.join(timeout)
