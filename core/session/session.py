"""The one assembly of the store and the dispatcher, for the dashboard and for one-off commands alike."""

import math
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from ... import replies
from .. import formats
from ..agents.presence import Presence
from ..domain.summary import Summary
from ..gates.claims import Claims
from ..gates.commands import Commands, Surroundings
from ..gates.decision_log import DecisionLog
from ..gates.dispatch import Dispatcher
from ..gates.ledger import Ledger
from ..sources.base import RunSource, TellProgress
from ..sources.feeds.feed_set import FeedSet
from ..sources.files.cache import Cache
from ..sources.files.file_source import FileSource
from ..sources.files.indexer import Indexer
from ..sources.files.projects import project_folder, with_project
from ..store.history.database import Database
from ..store.history.dismissals import DismissalLog
from ..store.history.grants import Grants
from ..store.history.keeper import Watched
from ..store.history.real_paths import FeedIdentity
from ..store.history.source import HistorySource
from ..store.history.versions import History
from ..store.recording import Recorder
from ..store.searching import Searcher
from ..store.sites import Sites
from ..store.snapshot import Snapshot
from ..store.store import REFRESH_LIMIT, Store
from ..system import process
from ..system.worker import Worker
from ..text import path_text
from .forecasting import Forecaster
from .inspection import Inspection, inspect
from .notices import Announcer
from .review import review
from .scope import Scope
from .setup import Setup

if TYPE_CHECKING:
    from ..store.hosts.source import HostSource

_SHUTDOWN = 1.5  # seconds, in all, for the threads to end
_HOUR = 3600

Tell = Callable[[str], None]  # takes a line for the user


class Session:
    """Either call `read_once`, or `start` it and later `stop` it."""

    def __init__(
        self,
        setup: Setup,
        *,
        poll: bool = False,
        record: bool = True,
        announce: bool = True,
        read_only: bool = False,
    ) -> None:
        """The options `poll`, `record` and `announce` matter only once it is started."""
        config, clock, replies_folder = setup.config, setup.clock, str(setup.folders.replies)
        self.setup, self.clock, self.records = setup, clock, record and setup.remembers
        self._feeds = FeedSet(setup.feeds)
        self._project_folder = partial(project_folder, config, setup.paths)

        database = Database(setup.folders.state)
        self.history, self._past = History(database), self._history_source(database)
        attention_lasts = config.attention_hours * _HOUR
        hosts = setup.host_sources(poll=poll, read_only=read_only, records=record, remembers=setup.remembers)
        self.store = store = Store(self._sources(poll), self._past, config.stale_after, attention_lasts, clock, hosts)
        if config.daily_budget_usd is not None:
            store.count_against(config.daily_budget_usd)

        self._sites = Sites(setup.paths, {str(feed.folder): feed.digest for feed in setup.feeds})
        self.commands, self.ledger, self.dispatcher = self._deciders(database, hosts, read_only)

        self.announcer = Announcer(config.on_attention if announce else (), store.report, clock)
        self.forecaster, self.searcher = Forecaster(store, clock), Searcher(store)
        self.scope = Scope(setup, self.searcher)
        self.presence = Presence(replies_folder, setup.roots, list(hosts.values()))
        self._recorder = Recorder(store, setup.folders.state, config, clock, self._past.real_paths)
        self._workers: list[Worker] = [self.ledger, self.announcer, self.forecaster, self.searcher]

    def _deciders(
        self, database: Database, hosts: "Mapping[str, HostSource]", read_only: bool
    ) -> tuple[Commands, Ledger, Dispatcher]:
        setup, config = self.setup, self.setup.config
        surroundings = Surroundings(
            config, setup.config_file, str(setup.folders.replies), self._sites, self._project_folder, Grants(database)
        )
        if hosts:  # each proposes, claims and sends for its own runs
            from ..gates.host_decisions import Copies, HostDecisions  # imported late, so that runhud starts sooner
            from ..gates.host_dispatch import HostCommands, HostDispatcher

            commands = HostCommands(surroundings, hosts, {host.name: setup.flags_for(host) for host in setup.hosts})
            of_hosts, shown_on_host = HostDecisions(Copies(database), commands.command_of), commands.shown_of
            make_dispatcher = HostDispatcher
        else:
            commands, of_hosts, shown_on_host, make_dispatcher = Commands(surroundings), None, None, Dispatcher
        decision_log = DecisionLog(database, Claims(self._sites, commands), shown_on_host)
        dismissal_log = DismissalLog(database, max(config.history_days * 24, config.attention_hours) * _HOUR)
        ledger = Ledger(self.store, decision_log, dismissal_log, self.clock, of_hosts)
        return commands, ledger, make_dispatcher(self.store, ledger, commands, config, self.clock, read_only)

    def _sources(self, poll: bool) -> list[RunSource]:
        setup, replies_folder = self.setup, str(self.setup.folders.replies)
        roots = [*setup.roots, replies.requests_folder(replies_folder)]  # hooks' gates, for any run that is found
        indexer = Indexer(
            roots,
            Cache(setup.folders.cache),
            feeds=self._feeds.folders,
            replies_folder=replies_folder,
            priced=setup.prices.priced,
        )
        configured = [path for path in setup.paths if path in setup.config.paths]
        self._files = FileSource(
            indexer, self._feeds, setup.paths, self._project_folder, expected=configured, poll=poll
        )
        return [self._files]

    def _history_source(self, database: Database) -> HistorySource:
        setup = self.setup
        config_file = path_text(os.path.realpath(setup.config_file))
        feeds = [
            FeedIdentity(path_text(str(feed.folder)), feed.digest, config_file, feed.lasting_name)
            for feed in setup.feeds
        ]
        recorded = set(formats.names()) - set(formats.with_history("nothing")) if self.records else ()
        return HistorySource(
            database,
            Watched(setup.roots, feeds, lambda summary: setup.prices.priced(with_project(summary, setup.roots))),
            setup.config.attention_hours * _HOUR,
            self.clock,
            remembers=setup.remembers,
            recorded_formats=recorded,
        )

    @property
    def snapshot(self) -> Snapshot:
        return self.store.snapshot()

    def inspect(self, summary: Summary) -> Inspection:
        """Reads all that is shown about one run."""
        return inspect(summary, self.store, self.commands, summary.own_time(self.clock()))

    def review(self, inspection: Inspection, patience: float = math.inf) -> Inspection:
        """Adds what the run did, and where its time and money went."""
        return review(inspection, self.store, self.setup.prices.estimate, patience)

    def read_once(self, tell: TellProgress = lambda *_: None) -> None:
        """Reads all the runs, and settles the decisions: a gate that is seen to be gone may later be asked anew."""
        self.store.read_once(tell)
        self.ledger.step()

    def read_ahead(self) -> None:
        """Has another process begin on the newest files. Call it before any thread is started, if at all."""
        self._files.read_ahead()

    def start(self) -> None:
        self.store.subscribe_to_own(self.ledger.hear)
        self.store.subscribe(self.announcer.hear)
        self.ledger.file_listeners.append(self._past.keeper.hear_of_file)
        if self.records:
            self.store.subscribe_to_own(self._recorder.hear)
            self.ledger.file_listeners.append(self._recorder.hear_of_file)
            self._workers.append(self._recorder)
        self.store.start()
        for worker in self._workers:
            worker.start()

    def stop(self, tell: Tell = lambda _: None) -> None:
        """Ends feeds at once, then waits for confirmed decisions and for the last versions to be written.

        `tell` is given a line about each wait, and about how it ended.
        """
        self.dispatcher.tell = tell
        self._feeds.stop()
        self.announcer.stop()
        process.end_children()
        self._await_decisions(tell)  # they need the store, to check their gates once more
        self.presence.leave(tell)
        deadline = time.monotonic() + _SHUTDOWN
        for worker in self._workers:
            worker.stop()
        process.end_children()
        self.store.stop(_SHUTDOWN)
        for worker in self._workers:
            worker.join(max(deadline - time.monotonic(), 0.1))
        self._recorder.await_last_versions(tell)

    def _await_decisions(self, tell: Tell) -> None:
        if seconds := self.dispatcher.longest_wait():
            tell(f"waiting up to {seconds:g} s for a confirmed command to finish")
            deadline = time.monotonic() + seconds + REFRESH_LIMIT
            while self.dispatcher.longest_wait() and time.monotonic() < deadline:
                time.sleep(0.02)
