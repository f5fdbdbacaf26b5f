"""Stores decisions in the history file. A stored decision is the claim that keeps a gate from being answered twice."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...masking import mask, mask_arguments
from ..domain.command import Command
from ..domain.damage import Damage
from ..domain.decisions import Decision, Outcome, RunState, Shown, Site
from ..domain.details import masked
from ..domain.gate import Gate, Offer, Preview
from ..domain.gate_identity import Bookmark, Fingerprint
from ..domain.run import Run, RunKey
from ..domain.summary import RequestDigest, Summary
from ..domain.waits import waiting_since
from ..store.history.database import Database, DatabaseError
from ..store.history.earlier_releases import ids_of
from ..store.history.forgetting import forgotten_claims, revive_claims
from ..system.account import account_name
from ..text import path_text
from .claims import AlreadyClaimed, Claims
from .proposal import Proposal

_BRIEF = (  # all but what was shown, which may be long
    "id, format, scope, run, gate, title, project, what, action, answer, reason, at, user, command, outcome, message,"
    " finished, request, run_state, place, rank, rank_bookmark, dropped, dropped_bookmark, waiting_since, always,"
    " automatic, host, ticket"
)
_OF_GATE = f"select {_BRIEF} from decisions where format = ? and run = ? and gate = ? and host is null order by id"


def _ids(proposal: Proposal) -> tuple[str, str, str]:
    key, gate_id = proposal.subject
    return key.format, key.id, gate_id or ""


def _pack(bookmark: Bookmark) -> tuple[str, str]:
    """The order, and the rest."""
    rest = {"ranked": bookmark.ranked, "path": bookmark.path, "existing": bookmark.existing}
    return json.dumps(bookmark.order), json.dumps(rest)


def _unpack(order: str, rest: str | None) -> Bookmark:
    if rest is None:
        return Bookmark(tuple(json.loads(order)))
    stored = json.loads(rest)
    existing = list(map(Fingerprint._make, stored["existing"]))
    return Bookmark(tuple(json.loads(order)), stored["ranked"], stored["path"], existing)


def _shown(row: sqlite3.Row) -> Shown | None:
    if "terms" not in row.keys() or row["terms"] is None:  # noqa: SIM118, a row is no dict
        return None
    terms = json.loads(row["terms"])
    return Shown(Preview(terms["preview_kind"], row["preview"]) if row["preview"] else None, terms["facts"])


def _shown_columns(run: Run, gate: Gate) -> dict[str, str]:
    facts = {
        "kind": gate.kind,
        "risks": [f"{kind}: {text}" for kind, text in gate.risks],
        "said": gate.said,
        **gate.request,
        "options": list(gate.options),
        "if ignored": gate.unanswered,
        "phase": gate.phase,
        "agent": gate.agent,
        **gate.setting,
        "sandbox": run.sandbox,
    }
    kind, text = gate.preview or ("", "")
    return {"terms": json.dumps({"preview_kind": kind, "facts": masked(facts)}), "preview": mask(text)}


def columns_of(proposal: Proposal, now: float) -> dict[str, object]:
    """Who decided what, and what they were shown. It is unconfirmed, which is the truth if runhud dies next."""
    summary, key, gate, command = proposal.summary, proposal.summary.key, proposal.listed_gate, proposal.command
    user, ticket = proposal.origin or (account_name(), None)
    row: dict[str, object] = {
        "format": key.format,
        "scope": key.scope,
        "run": key.id,
        "gate": gate.id if gate else "",
        "title": mask(summary.title),
        "project": summary.project,
        "what": mask(proposal.gate.what) if proposal.gate else "the run",
        "action": proposal.action,
        "answer": None if proposal.answer is None else path_text(proposal.answer),
        "reason": mask(proposal.reason) if proposal.reason else None,
        "at": now,
        "waiting_since": waiting_since(proposal.run) if gate else None,
        "user": user,
        "ticket": ticket,
        "command": json.dumps({"argv": mask_arguments(command.argv), "cwd": command.cwd}),
        "outcome": "unconfirmed",
        "request": json.dumps(gate.request._asdict()) if gate else None,
        "run_state": None if gate else json.dumps(RunState.of(summary)._asdict()),
        "always": mask(proposal.always.allows) if proposal.always else None,
    }
    return {**row, **_shown_columns(proposal.run, proposal.gate)} if proposal.gate else row


def insert(connection: sqlite3.Connection, row: Mapping[str, object]) -> int:
    """Returns the new decision's id."""
    statement = f"insert into decisions ({', '.join(row)}) values ({', '.join(f':{name}' for name in row)})"
    return connection.execute(statement, row).lastrowid or 0


def _decision(row: sqlite3.Row) -> Decision:
    plain: dict[str, Any] = {
        name: row[name] for name in ("id", "gate", "title", "what", "action", "at", "user", "outcome", "message")
    }
    try:
        command = json.loads(row["command"])
        return Decision(
            **plain,
            key=RunKey(row["format"], row["scope"], row["run"], row["host"] or ""),
            command=Command(tuple(command["argv"]), command["cwd"]),
            finished=row["finished"],
            answer=row["answer"],
            reason=row["reason"],
            project=row["project"] or "",
            waiting_since=row["waiting_since"],
            always=row["always"],
            automatic=bool(row["automatic"]),
            ticket=row["ticket"],
            shown=_shown(row),
            run_state=RunState(**json.loads(row["run_state"])) if row["run_state"] else None,
            request=RequestDigest(**json.loads(row["request"])) if row["request"] else None,
            site=Site(**json.loads(row["place"])) if row["place"] else None,
            decided_on=_unpack(row["rank"], row["rank_bookmark"]),
            dropped=_unpack(row["dropped"], row["dropped_bookmark"]) if row["dropped"] else None,
        )
    except (ValueError, TypeError, KeyError) as error:
        raise DatabaseError(f"it is damaged (decision {row['id']}): move it aside to start a new one") from error


class DecisionLog:
    """Every method raises DatabaseError if the file cannot be used."""

    def __init__(
        self, database: Database, claims: Claims, shown_on_host: Callable[[Decision], Shown | None] | None
    ) -> None:
        """`shown_on_host` fetches a request that only the decision's host has. It is None unless there is a host."""
        self.database, self.claims, self._shown_on_host = database, claims, shown_on_host
        self._by_row: dict[int, Decision] = {}  # by the hash of the row that each was last read from

    def all(self) -> list[Decision]:
        """The oldest first, without what was shown. Only changed rows are parsed, since any write has it called."""
        rows, known = self.database.select(f"select {_BRIEF} from decisions order by id"), self._by_row
        hashes = [hash(tuple(row)) for row in rows]
        stored = [known.get(number) or _decision(row) for number, row in zip(hashes, rows, strict=True)]
        self._by_row = dict(zip(hashes, stored, strict=True))
        originals = {made.ticket for made in stored if not made.key.host}  # a host may share this file, with a home
        return [made for made in stored if not (made.key.host and made.ticket in originals)]

    def whole(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Returns the decisions, each with its request as that was shown."""
        ids = json.dumps([made.ticket or made.id for made in decisions if made.ticket or not made.key.host])
        query = "select * from decisions where coalesce(ticket, id) in (select value from json_each(?))"
        shown = {row["ticket"] or row["id"]: _decision(row).shown for row in self.database.select(query, ids)}

        def shown_of(made: Decision) -> Shown | None:
            if made.key.host:
                return shown.get(made.ticket) or (self._shown_on_host(made) if self._shown_on_host else None)
            return shown.get(made.ticket or made.id)

        return [made._replace(shown=shown_of(made)) for made in decisions]

    def claim_on(self, proposal: Proposal) -> Decision | None:
        """The earlier decision that this one would repeat."""
        revive_claims(self.database, forgotten_claims(self.database), proposal.summary, proposal.listed_gate)
        rows = self.database.select(_OF_GATE, *_ids(proposal))
        return self._claim_among(rows, proposal)

    def _claim_among(self, rows: Sequence[sqlite3.Row], proposal: Proposal) -> Decision | None:
        summary, gate = proposal.summary, proposal.listed_gate

        def is_repeated(made: Decision) -> bool:
            if gate:
                return self.claims.is_on_gate(made, summary, gate)
            return self.claims.is_on_run(made, summary, proposal.action)

        for made in map(_decision, reversed(rows)):
            if made.claims and ids_of(made.key) == ids_of(summary.key) and is_repeated(made):
                return made
        return None

    def claim(self, proposal: Proposal, now: float, despite: int | None) -> int:
        """Commits the decision before it is sent. `despite` is the earlier one that the user chose to repeat."""
        summary, gate = proposal.summary, proposal.listed_gate
        timeline = self.claims.timeline(summary, gate) if gate else None
        rank, bookmark = _pack(timeline.bookmark() if timeline else Bookmark(summary.order, existing=()))
        site = self.claims.sites.of(summary, self.claims.commands.destination(summary, gate.id if gate else None))
        row = columns_of(proposal, now) | {
            "place": json.dumps(site._asdict()),
            "rank": rank,
            "rank_bookmark": bookmark,
            "dropped": rank if proposal.revokes else None,  # it awaits no producer, and may be done again at once
        }
        with self.database.writing() as connection:
            rows = connection.execute(_OF_GATE, _ids(proposal)).fetchall()
            if (earlier := self._claim_among(rows, proposal)) and earlier.id != despite:
                raise AlreadyClaimed(earlier)
            return insert(connection, row)

    def finish(self, decision_id: int, outcome: Outcome, message: str, now: float, always: Offer | None = None) -> None:
        """An approval grants its request's repeats only once it is known to have been taken."""
        granted = always.digest if always and outcome == "sent" else None
        with self.database.writing() as connection:
            connection.execute(
                "update decisions set finished = ?, message = ?, granted = ?,"
                " outcome = case when dropped is not null and ? then 'resolved' else ? end where id = ?",
                (now, path_text(message), granted, outcome in ("sent", "unconfirmed"), outcome, decision_id),
            )

    def settle(
        self, decisions: Sequence[Decision], runs: Mapping[RunKey, Summary], damage: Sequence[Damage], now: float
    ) -> list[Decision]:
        """Records what newer documents say of these decisions, and returns them as they now stand."""
        settled = self.claims.settle(decisions, runs, damage, now)
        if changes := [(old, new) for old, new in zip(decisions, settled, strict=True) if old is not new]:
            with self.database.writing() as connection:
                for old, new in changes:
                    # Its command may have ended meanwhile, and then that outcome stands.
                    connection.execute(
                        "update decisions set outcome = ?, message = ? where id = ? and outcome = ?",
                        (new.outcome, new.message, new.id, old.outcome),
                    )
                    if new.dropped:
                        connection.execute(
                            "update decisions set dropped = ?, dropped_bookmark = ?,"
                            " outcome = case outcome when 'sent' then 'resolved' else outcome end"
                            " where id = ? and dropped is null",
                            (*_pack(new.dropped), new.id),
                        )
        return settled
