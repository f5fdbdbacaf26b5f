"""Joins the hosts' runs with this machine's. A conversation that several machines see is shown once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from ... import formats
from ...domain.attention import Attention, AttentionRules
from ...domain.run import UNREACHABLE
from ...domain.summary import Summary
from ...sources.base import Change, Health, RunSource

_CLEARLY_LATER = 10  # seconds. Two machines do not read a shared file at the same moment

_Conversation = tuple[str, str, str]  # its key, on no machine in particular


class Joined(NamedTuple):
    changes: list[Change]  # of the present runs
    past_changes: list[Change]
    health: Health


def _standing(copy: Summary) -> tuple[bool, ...]:
    """The machine on which a conversation runs knows the most: whether it is alive, and what it asks."""
    is_alive = any(is_alive for _, is_alive in copy.location.lives)
    return not copy.is_past, UNREACHABLE not in copy.flags, bool(copy.gate_summaries), is_alive


def best_copy(copies: Sequence[Summary], shown: Summary | None) -> Summary:
    """The machine whose copy is `shown` keeps its place unless another's is clearly better."""

    def merit(copy: Summary) -> tuple[object, ...]:
        head_start = _CLEARLY_LATER if shown and copy.key == shown.key else 0
        return _standing(copy), copy.updated + head_start, not copy.key.host

    return max(copies, key=merit)


class Joiner:
    """It belongs to the store's thread."""

    def __init__(self, hosts: Sequence[RunSource]) -> None:
        self._hosts, self._agents = hosts, set(formats.own_folders())
        self._copies: dict[_Conversation, dict[tuple[str, bool], Summary]] = {}  # by host, and whether it is past
        self._shown: dict[_Conversation, Summary] = {}
        self._hidden_past: dict[_Conversation, int] = {}

    def join(self, own_changes: Sequence[Change], own_health: Health) -> Joined:
        """Takes what this machine's sources say, of present and past runs alike."""
        changes = [*own_changes, *(change for host in self._hosts for change in host.take_changes())]
        health = reduce(Health.joined, [host.health() for host in self._hosts], own_health)
        present, past = list[Change](), list[Change]()
        for before, after in self._without_copies(changes):
            for is_past, group in ((False, present), (True, past)):
                sides = [side if side and side.is_past == is_past else None for side in (before, after)]
                if any(sides):
                    group.append(Change(*sides))
        return Joined(present, past, health._replace(past_runs=health.past_runs - sum(self._hidden_past.values())))

    def _without_copies(self, changes: Iterable[Change]) -> Iterator[Change]:
        touched = set[_Conversation]()
        for change in changes:
            before, after = change
            run = before or after
            if run is None or run.key.format not in self._agents:
                yield change
                continue
            touched.add(run.key.columns)
            copies = self._copies.setdefault(run.key.columns, {})
            if before:
                copies.pop((before.key.host, before.is_past), None)
            if after:
                copies[after.key.host, after.is_past] = after
        for conversation in touched:
            yield from self._choose(conversation)

    def _choose(self, conversation: _Conversation) -> Iterator[Change]:
        copies, before = list(self._copies[conversation].values()), self._shown.pop(conversation, None)
        after = best_copy(copies, before) if copies else None
        self._hidden_past.pop(conversation, None)
        if after is None:
            del self._copies[conversation]
        else:
            self._shown[conversation] = after
            if hidden := sum(copy.is_past for copy in copies if copy is not after):
                self._hidden_past[conversation] = hidden
        if before and after and before.key != after.key:
            yield from (Change(before, None), Change(None, after))
        elif before is not after:
            yield Change(before, after)

    def with_dismissals(self, rules: AttentionRules, health: Health) -> AttentionRules:
        """Each host keeps the dismissals of its own runs."""

        def is_dismissed(summary: Summary, attention: Attention) -> bool:
            if host := health.hosts.get(summary.key.host):
                return summary.key in host.dismissed
            return rules.is_dismissed(summary, attention)

        return rules._replace(is_dismissed=is_dismissed)
