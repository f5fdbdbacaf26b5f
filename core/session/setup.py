"""What one invocation of runhud works with: its paths, its config, and what follows from those two."""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from .. import formats
from ..config import Config, Folders, HostConfig, default_file, user_folders
from ..domain.query import Query, parse_query
from ..domain.spend.costs import Rates
from ..formats.homes import Home
from ..sources.feeds.calling import CommandFeed, Feed, FormatFeed
from ..sources.files import feed_output
from ..sources.prices import Prices
from ..times import Clock

if TYPE_CHECKING:
    from ..keys.key_map import KeyMap
    from ..store.hosts.source import HostSource


@dataclass
class Setup:
    paths: Sequence[str]  # absolute
    config: Config = field(default_factory=Config)
    config_file: Path = field(default_factory=default_file)
    folders: Folders = field(default_factory=user_folders)
    follow: Collection[str] = ()  # formats whose producers are followed, besides those in the config
    clock: Clock = time.time
    remembers: bool = True  # else nothing but decisions and dismissals is written to history
    hosts: Sequence[HostConfig] = ()  # those of the config and of `--host`

    @classmethod
    def agent_formats(cls) -> list[str]:
        """Those that `--agents` follows."""
        return list(formats.own_folders())

    @cached_property
    def key_map(self) -> "KeyMap":
        """The default keys, with the user's own in their place. Raises ConfigError."""
        from ..keys.key_map import make_key_map  # imported late: a warm `list` does without the table

        return make_key_map(self.config.keys)

    @property
    def _followed(self) -> list[str]:
        return [name for name in formats.names() if name in self.follow or self.config.of(name).follow]

    @cached_property
    def homes(self) -> list[Home]:
        """The producers' own folders that are followed."""
        return [home for name, home in formats.own_folders().items() if name in self._followed]

    @property
    def watched(self) -> list[str]:
        """The paths and the agents' folders, as the user knows them."""
        return [*self.paths, *(home.location() for home in self.homes)]

    @cached_property
    def feeds(self) -> list[Feed]:
        config, state = self.config, self.folders.state
        followed = [name for name in self._followed if name not in formats.own_folders()]
        feeds: list[Feed] = [CommandFeed(feed, state, feed_output.keep) for feed in config.feed]
        for name in followed:
            if feed := formats.named(name).feed:
                table = config.of(name)
                program = table.command or formats.named(name).program
                feeds.append(FormatFeed(name, feed, program, table.timeout, state, feed_output.keep))
        return feeds

    @cached_property
    def roots(self) -> list[str]:
        """All the paths that are scanned: the user's, those in the agents' folders, and the feeds' folders."""
        own = [root for home in self.homes for root in home.roots()]
        return list(dict.fromkeys([*self.paths, *own, *(str(feed.folder) for feed in self.feeds)]))

    def host_sources(self, **options: bool) -> "dict[str, HostSource]":
        """By name, and not yet connected. The options are those of `Hello`."""
        if not self.hosts:
            return {}
        from ..store.hosts.messages import Hello  # imported late: without a host, runhud starts sooner
        from ..store.hosts.source import HostSource

        config = self.config
        hello = partial(Hello, stale_after=config.stale_after, attention_hours=config.attention_hours, **options)
        return {host.name: HostSource(host, hello(paths=host.paths, agents=bool(host.agents))) for host in self.hosts}

    def flags_for(self, host: HostConfig) -> list[str]:
        """The flags with which another runhud would see the host as this one does."""
        configured = next((one for one in self.config.host if one.name == host.name), None)
        flags = [] if self.config_file == default_file() else ["--config", os.path.abspath(self.config_file)]
        lacks_agents = host.agents and not (configured and configured.agents)
        if configured is None or configured.paths != host.paths or lacks_agents:
            user, at, address = host.name.rpartition("@")
            name = f"{user}{at}[{address}]" if ":" in address else host.name
            for place in [f"{name}:{path}" for path in host.paths] or [name]:
                flags += "--host", place
        return [*flags, "--agents"] if lacks_agents else flags

    @cached_property
    def prices(self) -> Prices:
        return Prices({model: Rates(**vars(table)) for model, table in self.config.prices.items()}, self.folders.cache)

    def query(self, text: str) -> Query:
        """Parses a filter. Raises QueryError."""
        return parse_query(text, formats.names(), formats.flag_names())
