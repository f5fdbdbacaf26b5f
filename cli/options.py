"""The arguments that commands share, and the setup that they make."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ..core.config import Config, ConfigError, default_file, is_host_name, load_config
from ..core.domain.run import RunKey
from ..core.session.run_names import resolve
from ..core.session.setup import Setup
from ..core.system import disk

config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Read settings from this file.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
poll_option = click.option("--poll", is_flag=True, help="Check for changes on a timer, for network drives.")


class _WatchedPath(click.Path):
    """Completes as a path does. Click's own check would hang on a dead mount."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value


def sources(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `paths`, `hosts`, `engine`, `agents`, `no_history` and `config_file`, which `make_setup` takes."""
    paths = click.argument("paths", nargs=-1, type=_WatchedPath(), metavar="[PATH...]")
    engine = click.option("--cohorte-engine", "engine", is_flag=True, help="Also show the Cohorte engine's runs.")
    agents = click.option("--agents", is_flag=True, help="Also show Claude Code and Codex conversations.")
    no_history = click.option("--no-history", is_flag=True, help="Do not save these runs to history.")
    hosts = click.option(
        "--host", "hosts", multiple=True, metavar="DEST[:PATH]", help="Also show another machine's runs, over SSH."
    )
    return paths(agents(hosts(engine(no_history(config_option(command))))))


def _check_keys(config: Config, file: Path) -> None:
    """Every command refuses a bad `[keys]`, as it does any other fault in the config."""
    if config.keys:
        from ..core.keys.key_map import make_key_map  # imported late: a warm `list` does without the table

        try:
            make_key_map(config.keys)
        except ConfigError as error:
            raise click.UsageError(f"{file}: {error}") from error


def make_setup(
    config_file: Path | None,
    paths: Sequence[str] = (),
    engine: bool = False,
    agents: bool = False,
    no_history: bool = False,
    hosts: Sequence[str] = (),
    *,
    patient: bool = False,
) -> Setup:
    """Loads the config and picks the paths to watch. Raises UsageError.

    A path that does not exist is an error too, unless `patient` says that the command will wait for it.
    """
    try:
        config = load_config(config_file)
    except ConfigError as error:
        raise click.UsageError(str(error)) from error
    _check_keys(config, config_file or default_file())
    all_hosts = []
    if hosts or config.host:
        from .hosts import choose_hosts  # imported late: without a host, runhud starts sooner

        all_hosts = choose_hosts(hosts, config.host, agents)
    for path in paths:
        may_be_missing = patient or (all_hosts and os.path.normpath(path) == "runs")
        if not may_be_missing and not disk.may_exist(path):
            name, colon, _ = path.partition(":")
            advice = f"; for another machine, give --host {shlex.quote(path)}" if colon and is_host_name(name) else ""
            raise click.UsageError(f"{path}: no such file or folder{advice}")
    try:
        chosen = [os.path.abspath(path) for path in paths] or config.paths or [os.path.abspath("runs")]
    except FileNotFoundError as error:
        raise click.UsageError("the working directory no longer exists") from error
    follow = ["cohorte-engine"] if engine else []
    if agents:
        follow += Setup.agent_formats()
    return Setup(
        list(dict.fromkeys(chosen)),
        config,
        config_file or default_file(),
        follow=follow,
        remembers=not no_history,
        hosts=all_hosts,
    )


def _takes_output(descriptor: int) -> bool:
    """Whether the descriptor can be written to. A terminal that was opened only for reading cannot."""
    try:
        os.write(descriptor, b"")
    except OSError:
        return False
    return True


def require_terminal(what: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty() and _takes_output(1)):
        raise click.UsageError(what)


def _terminal_at(descriptor: int) -> int | None:
    """A number that tells terminals apart, or None if this is no terminal."""
    if not os.isatty(descriptor):
        return None
    with suppress(OSError, AttributeError):
        os.tcgetpgrp(descriptor)  # succeeds on our own terminal alone, which /dev/tty names by another number
        return -1
    return os.fstat(descriptor).st_rdev


def require_screen() -> None:
    """Raises UsageError unless stdin, where keys come from, and stderr, where Textual draws, are one terminal.

    Otherwise a key could decide a request that nobody sees.
    """
    keys, output = _terminal_at(0), _terminal_at(1)
    screen = _terminal_at(2) if _takes_output(2) else None
    if keys is None or output is None:
        reason = "the dashboard needs a terminal"
    elif screen != keys:
        reason = "the dashboard draws on stderr, which is not this terminal: do not redirect it"
    elif os.environ.get("TERM") == "dumb":
        reason = "the dashboard cannot draw on a terminal with TERM=dumb"
    else:
        return
    message = f"{reason}; `runhud list` prints the runs"
    for descriptor, terminal in ((1, output), (0, keys)):
        if terminal not in (None, screen):  # the error itself goes to stderr, where the user is not looking
            with suppress(OSError):
                os.write(descriptor, f"runhud: {message}\n".encode())
                break
    raise click.UsageError(message)


def several(name: str, keys: Sequence[RunKey]) -> str:
    """The message for a name that fits more than one run."""
    return f"{name} matches {len(keys):,} runs: {', '.join(map(str, keys[:5]))}" + (", …" if len(keys) > 5 else "")


def no_such_run(name: str) -> click.ClickException:
    return click.ClickException(f"no run has the id {name}; `runhud list` prints the ids")


def one_run(name: str, keys: Iterable[RunKey]) -> RunKey:
    matches = resolve(name, keys)
    if not matches:
        raise no_such_run(name)
    if len(matches) > 1:
        raise click.ClickException(several(name, matches))
    return matches[0]
