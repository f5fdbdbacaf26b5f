"""Works out the hosts from `--host` and the config."""

import re
from collections.abc import Sequence
from dataclasses import replace

import click

from ..core.config import HostConfig, is_host_name
from ..core.domain.run import THIS_HOST

_DESTINATION = re.compile(
    r"(?:(?P<user>[^:\[]*@)?\[(?P<address>[^\]]*)\]|(?P<name>[^:]*))(?::(?P<path>.*))?", re.DOTALL
)


def _parse(text: str) -> tuple[str, str | None]:
    """`DEST[:PATH]`, as scp takes it. Raises UsageError."""
    found = _DESTINATION.fullmatch(text)
    name = (found["name"] or f"{found['user'] or ''}{found['address'] or ''}") if found else ""
    if not found or not is_host_name(name) or "://" in text:
        raise click.UsageError(f"--host {text}: give an SSH destination, such as devbox or me@devbox:runs")
    if name.casefold() == THIS_HOST:
        raise click.UsageError(f"--host {text}: {THIS_HOST} stands for this machine, which is always shown")
    return name, found["path"] or None


def choose_hosts(flags: Sequence[str], configured: Sequence[HostConfig], agents: bool) -> list[HostConfig]:
    """The configured hosts, and then the others. A flag's paths take the place of the config's. Raises UsageError."""
    hosts = {host.name: replace(host, agents=agents if host.agents is None else host.agents) for host in configured}
    paths: dict[str, list[str]] = {}
    for name, path in map(_parse, flags):
        paths.setdefault(name, []).extend([path] if path else [])
        host = hosts.get(name) or HostConfig(name)
        hosts[name] = replace(host, paths=list(paths[name] or host.paths), agents=agents or bool(host.agents))
    return list(hosts.values())
