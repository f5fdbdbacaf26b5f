"""The user's settings. They come from one file, and never from a watched folder or the working directory."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs
from platformdirs.unix import Unix

from .. import replies
from .domain.run import THIS_HOST
from .formats import names
from .system.placeholders import PLACEHOLDER

if TYPE_CHECKING:
    from pydantic import TypeAdapter
from .text import decode

_DECISION_PLACEHOLDERS = ("run", "gate", "answer", "reason")
_NOTICE_PLACEHOLDERS = ("title", "what", "run", "reason")
_LARGEST = 1e9  # seconds, days, megabytes or dollars; beyond it, timers overflow

# Pydantic takes constraints from a field's metadata, so that this module need not import it.
_ABOVE_ZERO = {"gt": 0, "le": _LARGEST}
_PRICE = {"ge": 0, "le": _LARGEST}
_WORDING = {  # by the type of pydantic's error
    "greater_than": "should be above 0",
    "greater_than_equal": "should be dollars for a million tokens, 0 or more",
    "less_than_equal": f"should be a number of at most {_LARGEST:,.0f}",
    "unexpected_keyword_argument": "unknown key",
}


class ConfigError(Exception):
    """The message names the file and the key."""


class Folders(NamedTuple):
    """Where runhud keeps what it writes."""

    state: Path
    cache: Path
    replies: Path


def user_folders() -> Folders:
    """The folder of replies is the one that a waiting program works out for itself."""
    state, cache = platformdirs.user_state_path("runhud"), platformdirs.user_cache_path("runhud")
    return Folders(state, cache, Path(replies.default_folder()))


def default_file() -> Path:
    """macOS has a place of its own, which counts if it has the only config."""
    native = platformdirs.user_config_path("runhud") / "config.toml"
    if sys.platform != "darwin":
        return native
    as_on_linux = Unix("runhud").user_config_path / "config.toml"
    return native if os.path.exists(native) and not os.path.exists(as_on_linux) else as_on_linux


class _Table:
    """A table of the config file. `make reference` puts the string under each key into the manual."""

    __pydantic_config__ = {"extra": "forbid"}


@dataclass(frozen=True)
class FormatConfig(_Table):
    approve: list[str] | None = None
    """The program and arguments that deliver an approval. Exit 0 means that it was sent."""
    deny: list[str] | None = None
    """The same for a denial."""
    command: list[str] | None = None
    """For the two Cohorte formats, the program with its global flags, in place of `["cohorte"]`."""
    cwd: str | None = None
    """Where these commands run. Without it, they run in Cohorte's project root, or else your home."""
    timeout: float = field(default=30, metadata=_ABOVE_ZERO)
    """Seconds that each may take."""
    follow: bool = False
    """Whether to follow `claude-code`, `codex` or `cohorte-engine` without a flag."""
    actions: dict[str, list[str]] = field(default_factory=dict)
    """Your own actions, as a table from name to command."""


@dataclass(frozen=True)
class FeedConfig(_Table):
    name: str
    """What the dashboard calls it."""
    command: list[str]
    """The program and arguments that print documents."""
    every: float = field(default=10, metadata=_ABOVE_ZERO)
    """Seconds between calls."""
    timeout: float = field(default=30, metadata=_ABOVE_ZERO)
    """Seconds that one call may take."""


@dataclass(frozen=True)
class HostConfig(_Table):
    name: str
    """What the dashboard calls it, and its SSH destination."""
    command: list[str] | None = None
    """Any other way to run runhud there, in place of `ssh NAME runhud`."""
    paths: list[str] = field(default_factory=list)
    """What to watch there, in place of what its own runhud would."""
    agents: bool | None = None
    """Whether to follow its coding agents. Without it, `--agents` says."""


@dataclass(frozen=True)
class PriceConfig(_Table):
    input: float | None = field(default=None, metadata=_PRICE)
    """Dollars for a million input tokens."""
    output: float | None = field(default=None, metadata=_PRICE)
    """The same for output."""
    cache_read: float | None = field(default=None, metadata=_PRICE)
    """The same for cache reads."""
    cache_write: float | None = field(default=None, metadata=_PRICE)
    """The same for cache writes."""


@dataclass(frozen=True)
class Config(_Table):
    paths: list[str] = field(default_factory=list)
    """What to watch when no `PATH` is given, in place of `./runs`."""
    stale_after: float = field(default=120, metadata=_ABOVE_ZERO)
    """Seconds of silence after which a running run is stale or idle."""
    attention_hours: float = field(default=24, metadata=_ABOVE_ZERO)
    """How long after its last update a run can need you. An open gate always does."""
    theme: str = "runhud-dark"
    """`runhud-dark`, `runhud-light`, or one of Textual's themes."""
    history_days: float = field(default=30, metadata=_ABOVE_ZERO)
    """How many days a run's earlier versions are kept."""
    history_mb: float = field(default=500, metadata=_ABOVE_ZERO)
    """The size of history at which its oldest versions go."""
    daily_budget_usd: float | None = field(default=None, metadata=_ABOVE_ZERO)
    """What all runs together may cost a day."""
    on_attention: list[str] = field(default_factory=list)
    """A program and arguments to run for each notice."""
    formats: dict[str, FormatConfig] = field(default_factory=dict)
    """How to answer and follow one producer."""
    feed: list[FeedConfig] = field(default_factory=list)
    """A command whose output is watched like a file."""
    host: list[HostConfig] = field(default_factory=list)
    """Another machine, whose runs are shown with this one's."""
    keys: dict[str, object] = field(default_factory=dict)  # checked by `make_key_map`
    """A table from an action's id to its keys."""
    prices: dict[str, PriceConfig] = field(default_factory=dict)
    """Your rates for the model `NAME`, in place of its list prices."""

    def of(self, format: str) -> FormatConfig:
        return self.formats.get(format) or FormatConfig()


def _resembles_a_placeholder(name: str) -> bool:
    """True of `Run`, `gate-id`, `requestId` and `run.id`, but not of `print` or `HOME`."""
    from difflib import get_close_matches  # imported late: without a config file, starting does not need it

    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name.partition(".")[0])]
    known = _DECISION_PLACEHOLDERS + _NOTICE_PLACEHOLDERS
    return "id" in words[1:] or any(get_close_matches(word.removesuffix("id"), known, cutoff=0.8) for word in words)


def _misspellings(argument: str, placeholders: tuple[str, ...]) -> Iterator[str]:
    """Yields what was meant as a placeholder and is none. Braces of JSON, awk, jq or a shell are left alone."""
    yield from (found[0] for found in PLACEHOLDER.finditer(argument) if found[1] not in placeholders)
    names = "|".join(placeholders)
    yield from re.findall(rf"\{{\{{(?:{names})\}}\}}", argument)
    # One name in braces, unless a `$` makes it a shell's variable.
    for found in re.finditer(r"(?<!\$)\{\s*([a-z_][\w.-]*(?: id)?)(?:![rs]|:s)?\s*\}", argument, re.IGNORECASE):
        if not PLACEHOLDER.fullmatch(found[0]) and _resembles_a_placeholder(found[1]):
            yield found[0]
    if argument.count("{") != argument.count("}"):
        yield from re.findall(rf"\{{(?:{names})\b(?!\}})|(?<!\{{)\b(?:{names})\}}|\{{\{{(?:{names})\}}", argument)


def _check_command(key: str, command: list[str] | None, placeholders: tuple[str, ...] = ()) -> None:
    if command is None:
        return
    if not command or not command[0] or "\0" in "".join(command):
        raise ConfigError(f"{key}: should be a program and its arguments")
    if placeholders and PLACEHOLDER.search(command[0]):
        raise ConfigError(f"{key}: the program cannot be a placeholder, or a document could choose what runs")
    for argument in command if placeholders else ():
        if misspelt := next(_misspellings(argument, placeholders), None):
            raise ConfigError(
                f"{key}: unknown placeholder {misspelt}; use {', '.join(f'{{{p}}}' for p in placeholders)}"
            )


def _check_action(key: str, name: str, command: list[str]) -> None:
    if name in ("approve", "deny"):
        raise ConfigError(f"{key}: that decides a gate, so it belongs one table up")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ConfigError(f"{key}: a name is a letter, then up to 39 letters, digits, '-' or '_'")
    _check_command(key, command, ("run",))


def is_host_name(name: str) -> bool:
    """Such as `devbox`, `me@10.0.0.7` or `fe80::1%eth0`. ssh cannot take it for an option, nor a shell for code."""
    return re.fullmatch(r"[\w:][\w.@:%+-]{0,199}", name) is not None


def _check_hosts(hosts: list[HostConfig]) -> None:
    for index, host in enumerate(hosts):
        _check_command(f"host[{index}].command", host.command)
        if not is_host_name(host.name):
            raise ConfigError(f"host[{index}].name: should be an SSH destination, such as devbox or me@devbox")
        if host.name.casefold() == THIS_HOST:
            raise ConfigError(f"host[{index}].name: {THIS_HOST} stands for this machine: choose another name")
        if host.name in [earlier.name for earlier in hosts[:index]]:
            raise ConfigError(f"host[{index}].name: another host is called {host.name}")
        if "\0" in "".join(host.paths):
            raise ConfigError(f"host[{index}].paths: a path holds a NUL character")


def _check(config: Config) -> None:
    _check_hosts(config.host)
    _check_command("on_attention", config.on_attention or None, _NOTICE_PLACEHOLDERS)
    if any("\0" in path for path in [*config.paths, *(table.cwd or "" for table in config.formats.values())]):
        raise ConfigError("a path holds a NUL character")
    for name, table in config.formats.items():
        if name not in names():
            raise ConfigError(f"formats.{name}: unknown format; use one of {', '.join(sorted(names()))}")
        _check_command(f"formats.{name}.command", table.command)
        for action, command in table.actions.items():
            _check_action(f"formats.{name}.actions.{action}", action, command)
        for action in ("approve", "deny"):
            _check_command(f"formats.{name}.{action}", getattr(table, action), _DECISION_PLACEHOLDERS)
    for index, feed in enumerate(config.feed):
        _check_command(f"feed[{index}].command", feed.command)
        if not re.fullmatch(r"\w[\w .-]{0,79}", feed.name):
            raise ConfigError(f"feed[{index}].name: it names a folder, so use letters, digits, spaces, '.', '-' or '_'")
        if feed.name.casefold() in [earlier.name.casefold() for earlier in config.feed[:index]]:
            raise ConfigError(f"feed[{index}].name: another feed is called {feed.name}")


@cache
def _validator() -> "TypeAdapter[Config]":
    from pydantic import TypeAdapter

    return TypeAdapter(Config)


def _parse(content: bytes) -> Config:
    # Imported late: without a config file, starting needs none of these.
    import json
    import tomllib

    from pydantic import ValidationError

    from .system.faults import explain

    try:
        tables = tomllib.loads(decode(content, errors="strict"))
        # Strict mode builds dataclasses only from JSON.
        return _validator().validate_json(json.dumps(tables, default=str), strict=True)
    except UnicodeDecodeError as error:
        raise ConfigError("not UTF-8 or UTF-16 text; save the file as UTF-8") from error
    except ValidationError as error:
        message = explain(error, _WORDING)
        if re.match(r"prices\.[^:]*\d\.\d[^:]*: unknown key", message):  # TOML parts a name at its dots
            message += '; put a name that has a dot in quotes: [prices."gpt-4.1"]'
        raise ConfigError(message) from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"not valid TOML: {error}") from error


def load_config(file: Path | None) -> Config:
    """Relative paths in it start from its own folder."""
    path = file or default_file()
    try:
        config = _parse(path.read_bytes())
        _check(config)
    except OSError as error:
        if file is None and isinstance(error, FileNotFoundError | NotADirectoryError):
            return Config()
        raise ConfigError(f"{path}: {error.strerror}") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from error

    def anchored(name: str) -> str:
        return os.path.abspath(path.parent / os.path.expanduser(name))

    formats = {
        name: replace(table, cwd=anchored(table.cwd)) if table.cwd else table for name, table in config.formats.items()
    }
    return replace(config, paths=[anchored(name) for name in config.paths], formats=formats)
