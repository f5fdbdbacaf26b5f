"""Joins the hosts' runs with this machine's. A run that several of them see is shown once."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from ... import formats
from ...domain.attention import Attention, AttentionRules
from ...domain.run import UNREACHABLE, RunKey
from ...domain.summary import Summary
from ...sources.base import Change, Health, RunSource
from ...text import path_text
from .folders import folder_identity

_CLEARLY_LATER = 10  # seconds. Two machines do not read a shared file at the same moment
_AGENTS = frozenset(formats.own_folders())

_Identity = tuple[str, str, str, str]  # what all the copies of a run share
_Slot = tuple[RunKey, bool]  # names one copy: its key, and whether it is past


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


def _identity(run: Summary, identify_folder: Callable[[str], str]) -> _Identity:
    """Any machine may see a conversation. Other runs' ids are not unique, so copies must come from one folder."""
    format, scope, id, host = run.key
    if format in _AGENTS:
        return format, scope, id, ""
    folder = os.path.dirname(run.path)
    if host:
        place, folder = run.folder_identity or host, folder.removeprefix(f"{host}:")
    else:
        place = identify_folder(folder)
    return format, scope.removeprefix(path_text(folder)), id, place  # some scopes begin with the folder, as watched


def _slot(run: Summary) -> _Slot:
    return run.key, run.is_past


class Joiner:
    """It belongs to the store's thread."""

    def __init__(self, hosts: Mapping[str, RunSource]) -> None:
        """Takes the hosts by name, in the user's order."""
        self._hosts, self._order = list(hosts.values()), ["", *hosts]
        self._identities: dict[_Slot, _Identity] = {}
        self._copies: dict[_Identity, list[Summary]] = {}
        self._shown: dict[_Identity, Summary] = {}
        self._hidden_past: dict[_Identity, int] = {}

    def join(self, own_changes: Sequence[Change], own_health: Health) -> Joined:
        """Takes what this machine's sources say, of present and past runs alike."""
        changes = [*own_changes, *(change for host in self._hosts for change in host.take_changes())]
        health = reduce(Health.joined, [host.health() for host in self._hosts], own_health)
        # A run that moves to another folder leaves one identity and enters another, and that must be one change.
        before, after = dict[_Slot, Summary](), dict[_Slot, Summary]()
        for identity in self._take(changes):
            if was_shown := self._shown.get(identity):
                before[_slot(was_shown)] = was_shown
            if shown := self._choose(identity):
                after[_slot(shown)] = shown
        present, past = list[Change](), list[Change]()
        for key, is_past in before | after:
            change = Change(before.get((key, is_past)), after.get((key, is_past)))
            if change.before is not change.after:
                (past if is_past else present).append(change)
        return Joined(present, past, health._replace(past_runs=health.past_runs - sum(self._hidden_past.values())))

    def _take(self, changes: Iterable[Change]) -> Iterable[_Identity]:
        """Brings the copies up to date, and returns the runs that have a changed one."""
        touched, identify_folder = list[_Identity](), cache(folder_identity)
        for before, after in changes:
            for run in filter(None, (before, after)):
                if identity := self._identities.pop(_slot(run), None):
                    self._copies[identity] = [copy for copy in self._copies[identity] if _slot(copy) != _slot(run)]
                    touched.append(identity)
            if after:
                identity = self._identities[_slot(after)] = _identity(after, identify_folder)
                self._copies.setdefault(identity, []).append(after)
                touched.append(identity)
        return dict.fromkeys(touched)

    def _choose(self, identity: _Identity) -> Summary | None:
        """Returns the copy that is shown from now on."""
        copies, before = self._copies[identity], self._shown.pop(identity, None)
        self._hidden_past.pop(identity, None)
        if not copies:
            del self._copies[identity]
            return None
        is_conversation = copies[0].key.format in _AGENTS
        shown = best_copy(copies, before) if is_conversation else min(copies, key=self._precedence)
        self._shown[identity] = shown
        if hidden := sum(copy.is_past for copy in copies if copy is not shown):
            self._hidden_past[identity] = hidden
        return shown

    def _precedence(self, copy: Summary) -> tuple[bool, bool, int]:
        """Each account has its own commands and claims, so the same one must decide on a run every time."""
        return UNREACHABLE in copy.flags, copy.is_past, self._order.index(copy.key.host)

    def with_dismissals(self, rules: AttentionRules, health: Health) -> AttentionRules:
        """Each host keeps the dismissals of its own runs."""

        def is_dismissed(summary: Summary, attention: Attention) -> bool:
            if host := health.hosts.get(summary.key.host):
                return summary.key in host.dismissed
            return rules.is_dismissed(summary, attention)

        return rules._replace(is_dismissed=is_dismissed)
