"""What one invocation of runhud works with: its paths, its config, and the parts built from them."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .. import formats
from ..actions.commands import Commands
from ..actions.decision_log import DecisionLog
from ..actions.places import Places
from ..config import Config, Folders, default_file, user_folders
from ..domain.query import Query, parse_query
from ..domain.summary import Summary
from ..history.database import Database
from ..ingest.cache import Cache
from ..ingest.indexer import Indexer
from ..system.process import end_children
from ..times import Clock

if TYPE_CHECKING:
    from ..ingest.feeds import Feed

ENGINE = "cohorte-engine"


@dataclass
class Setup:
    paths: Sequence[str]  # absolute
    config: Config = field(default_factory=Config)
    config_file: Path = field(default_factory=default_file)
    folders: Folders = field(default_factory=user_folders)
    follow_engine: bool = False
    clock: Clock = time.time

    @cached_property
    def commands(self) -> Commands:
        return Commands(self.config, self.paths)

    @cached_property
    def database(self) -> Database:
        return Database(self.folders.state)

    @cached_property
    def decision_log(self) -> DecisionLog:
        feeds = {str(feed.folder): feed.digest for feed in self.feeds}
        return DecisionLog(self.database, Places(self.paths, feeds, self.commands))

    @cached_property
    def feeds(self) -> "list[Feed]":
        feeds: list[Feed] = []
        if self.config.feed:
            from ..ingest.feeds import CommandFeed

            feeds += [CommandFeed(feed, self.folders.state) for feed in self.config.feed]
        if self.follow_engine or self.config.of(ENGINE).follow:
            from ..ingest.engine_feed import EngineFeed

            feeds.append(EngineFeed(self.commands.program(ENGINE), self.config.of(ENGINE).timeout, self.folders.state))
        return feeds

    @cached_property
    def roots(self) -> list[str]:
        return [*self.paths, *(str(feed.folder) for feed in self.feeds)]

    def query(self, text: str) -> Query:
        """Raises QueryError."""
        return parse_query(text, formats.NAMES)

    def indexer(self, live: bool = False) -> Indexer:
        return Indexer(self.roots, Cache(self.folders.cache), live=live, feeds=[str(f.folder) for f in self.feeds])

    def feeds_behind(self, summary: Summary) -> "list[Feed]":
        """The feeds that have printed anything about a run."""
        sources = (*(version.source for version in summary.versions), *summary.additions)
        folders = {os.path.dirname(source.path) for source in sources}
        return [feed for feed in self.feeds if str(feed.folder) in folders]

    def run_feeds(self) -> None:
        """Each feed once, side by side."""
        if self.feeds:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(len(self.feeds)) as pool:
                try:
                    list(pool.map(lambda feed: feed.refresh(), self.feeds))
                except BaseException:  # Ctrl+C, or a signal
                    for feed in self.feeds:
                        feed.closed = True
                    end_children()
                    raise
