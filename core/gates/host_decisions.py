"""Keeps a copy of each decision that was sent to a host, and joins the hosts' decisions with this machine's.

The host's own record is the claim, and has the last word. A copy claims nothing.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter

from ..domain.attention import Pending
from ..domain.command import Command
from ..domain.decisions import Decision, Decisions, Outcome, Site
from ..domain.past import undated_key
from ..domain.summary import Summary
from ..sources.base import HostHealth
from ..store.history.database import Database
from ..text import path_text
from .decision_log import columns_of, insert
from .proposal import Proposal


class Copies:
    """Every method raises DatabaseError if the file cannot be used."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, proposal: Proposal, now: float) -> int:
        """Commits it as unconfirmed, before it is sent. Returns its id."""
        nowhere = json.dumps([])  # among the run's versions, which only the host has
        row = columns_of(proposal, now) | {"host": proposal.summary.key.host, "rank": nowhere, "dropped": nowhere}
        with self._database.writing() as connection:
            return insert(connection, row)

    def finish(self, id: int, outcome: Outcome, message: str, at: float | None, site: Site | None = None) -> None:
        place = json.dumps(site._asdict()) if site else None
        with self._database.writing() as connection:
            update = "update decisions set outcome = ?, message = ?, finished = ?, place = ? where id = ?"
            connection.execute(update, (outcome, path_text(message), at, place, id))

    def remove(self, id: int) -> None:
        """For a decision that the host refused."""
        with self._database.writing() as connection:
            connection.execute("delete from decisions where id = ?", (id,))

    def forget(self, past: Summary) -> None:
        """Erases the copies of the decisions on a run that its host has forgotten."""
        key = undated_key(past)
        where = "host = ? and format = ? and scope = ? and run = ? and at >= ? and at <= ?"
        until = past.updated if key != past.key else float("inf")  # after that, a later run had its id
        values = key.host, *key.columns, past.started or 0, until
        if self._database.select(f"select id from decisions where {where}", *values):
            with self._database.writing() as connection:
                connection.execute(f"delete from decisions where {where}", values)


def settled(copy: Decision, original: Decision | None, host: str, now: float) -> Decision:
    """Returns the copy as the record of a host that answers leaves it."""
    if original and (original.finished or original.outcome != "unconfirmed"):  # or else it is still being sent
        return copy._replace(
            outcome=original.outcome, message=original.message, finished=original.finished, site=original.site
        )
    if original is None and copy.outcome == "unconfirmed" and copy.is_overdue(now):
        return copy._replace(outcome="failed", message=f"{host} has no record of it")
    return copy


class HostDecisions:
    """It belongs to the ledger's thread."""

    def __init__(self, copies: Copies, command_of: Callable[[Decision], Command]) -> None:
        self._copies, self._command_of = copies, command_of

    def settle(self, stored: Sequence[Decision], hosts: Mapping[str, HostHealth], now: float) -> Sequence[Decision]:
        """Records what the hosts say of the copies among these decisions, and returns them all as they now stand."""
        originals = {made.ticket: made for host in hosts.values() for made in host.decisions.all if made.ticket}
        changed = {}
        for copy in stored:
            if (host := hosts.get(copy.key.host)) and host.is_answering:
                new = settled(copy, originals.get(copy.ticket or ""), copy.key.host, now)
                if (new.outcome, new.message) != (copy.outcome, copy.message):
                    self._copies.finish(new.id, new.outcome, new.message, new.finished, new.site)
                    changed[new.id] = new
        return [changed.get(made.id, made) for made in stored] if changed else stored

    def joined(self, own: Decisions, hosts: Iterable[HostHealth], gates: Sequence[Pending], now: float) -> Decisions:
        """`own` has this machine's decisions and its copies. A copy stands in until its host's record is complete."""
        on_gates, on_runs = dict(own.on_gates), dict(own.on_runs)
        copies = {made.ticket: made for made in own.all if made.key.host}
        # Machines that share a home share their history too.
        everything = {_identity(made): made for made in own.all if not made.key.host}
        for host in hosts:
            on_gates |= host.decisions.on_gates
            on_runs |= host.decisions.on_runs
            for made in host.decisions.all:
                copy = copies.pop(made.ticket, None)
                command = copy.command if copy else self._command_of(made)
                everything.setdefault(_identity(made), made._replace(command=command))
        pending = {one.key: one.gate for one in gates}
        for copy in copies.values():
            gate = pending.get((copy.key, copy.gate))
            is_open = copy.outcome == "unconfirmed" or not copy.is_overdue(now)
            if gate and copy.request and gate.request.matches(copy.request) and is_open:
                on_gates[copy.key, gate.id, gate.request.own] = copy
        return Decisions(sorted([*everything.values(), *copies.values()], key=attrgetter("at")), on_gates, on_runs)


def _identity(decision: Decision) -> tuple[object, ...]:
    return decision.id, decision.at, decision.key.columns, decision.gate
