"""The record of decisions, and the claims that keep a gate from being answered twice."""

import getpass
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .commands import Action, Command, Refusal
from .formats.base import Outcome
from .run import Rank, RunKey
from .store import Store, StoreError
from .summary import GateSummary, Summary
from .text import path_text

CONFIRM_WITHIN = 30  # seconds for a newer document to appear

_COLUMNS = (
    "id, format, scope, run, gate, title, what, action, at, user, command, rank, outcome, message, finished, dropped"
)
_OF_GATE = f"select {_COLUMNS} from decisions where format = ? and scope = ? and run = ? and gate = ? order by id"


class Decision(NamedTuple):
    id: int
    key: RunKey
    gate: str
    title: str
    what: str
    action: Action
    at: float
    user: str
    command: Command
    rank: Rank
    outcome: Outcome
    message: str
    finished: float | None
    dropped: Rank | None

    @property
    def claims(self) -> bool:
        """Whether the command may have had its effect."""
        return self.outcome not in ("rejected", "failed")

    def concerns(self, summary: Summary, gate: GateSummary) -> bool:
        """False once the gate was dropped and has come back: then it is a new question under an old id."""
        came_back = self.dropped is not None and summary.rank > self.dropped
        return not came_back and not (gate.absent_at and gate.absent_at > self.rank)

    def settled(self, summary: Summary | None, now: float) -> "Decision":
        """What the run's present version says of this decision."""
        if self.dropped is not None or summary is None:
            return self
        gate = summary.gate(self.gate)
        dropped = gate.absent_at if gate else summary.rank
        if dropped and dropped > self.rank:
            return self._replace(dropped=dropped, outcome="resolved" if self.claims else self.outcome)
        silent = summary.rank <= self.rank
        if self.outcome == "sent" and silent and now - (self.finished or self.at) > CONFIRM_WITHIN:
            return self._replace(outcome="unconfirmed", message=f"no newer document within {CONFIRM_WITHIN} s")
        return self


class AlreadyClaimed(Refusal):
    def __init__(self, earlier: Decision) -> None:
        super().__init__(f"already decided: {earlier.action} by {earlier.user}, {earlier.outcome}")
        self.earlier = earlier


def _decision(row: tuple[Any, ...]) -> Decision:
    try:
        command, rank, dropped = json.loads(row[10]), tuple(json.loads(row[11])), row[15] and tuple(json.loads(row[15]))
        ran = Command(tuple(command["argv"]), command["cwd"])
    except (ValueError, TypeError, KeyError) as error:
        raise StoreError(f"it is damaged (decision {row[0]}): move it aside to start a new one") from error
    return Decision._make((row[0], RunKey(*row[1:4]), *row[4:10], ran, rank, *row[12:15], dropped))


def _user() -> str:
    try:
        return path_text(getpass.getuser())
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"


class Decisions:
    """Some decisions, oldest first, to look up by gate."""

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.all = list(decisions)
        self._by_gate: dict[tuple[RunKey, str], list[Decision]] = {}
        for decision in self.all:
            self._by_gate.setdefault((decision.key, decision.gate), []).append(decision)

    def latest(self, summary: Summary, gate_id: str) -> Decision | None:
        made = self._by_gate.get((summary.key, gate_id))
        gate = summary.gate(gate_id) if made else None
        return next((decision for decision in reversed(made or ()) if gate and decision.concerns(summary, gate)), None)


class Ledger:
    """Every method raises StoreError if the file cannot be used."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def all(self) -> list[Decision]:
        return list(map(_decision, self.store.select(f"select {_COLUMNS} from decisions order by id")))

    def claim_on(self, summary: Summary, gate: GateSummary) -> Decision | None:
        return _claim_among(self.store.select(_OF_GATE, *summary.key, gate.id), summary, gate)

    def claim(
        self, summary: Summary, gate: GateSummary, action: Action, command: Command, now: float, despite: int | None
    ) -> int:
        """Commits the decision before its command starts. `despite` is the earlier one that the user chose to repeat.

        It is written as unconfirmed, which is the truth if runhud dies before it can say more.
        """
        with self.store.writing() as database:
            earlier = _claim_among(database.execute(_OF_GATE, (*summary.key, gate.id)).fetchall(), summary, gate)
            if earlier and earlier.id != despite:
                raise AlreadyClaimed(earlier)
            row = (*summary.key, gate.id, summary.title, gate.what, action, now, _user())
            inserted = database.execute(
                "insert into decisions"
                " (format, scope, run, gate, title, what, action, at, user, command, rank, outcome)"
                " values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'unconfirmed')",
                (*row, json.dumps(command._asdict()), json.dumps(summary.rank)),
            )
            return inserted.lastrowid or 0

    def finish(self, decision_id: int, outcome: Outcome, message: str, now: float) -> None:
        with self.store.writing() as database:
            database.execute(
                "update decisions set finished = ?, message = ?,"
                " outcome = case when dropped is not null and ? then 'resolved' else ? end where id = ?",
                (now, path_text(message), outcome in ("sent", "unconfirmed"), outcome, decision_id),
            )

    def settle(self, decisions: list[Decision], runs: Mapping[RunKey, Summary], now: float) -> list[Decision]:
        """Records what newer documents say of these decisions, and returns them as they now stand."""
        settled = [decision.settled(runs.get(decision.key), now) for decision in decisions]
        if changes := [(old, new) for old, new in zip(decisions, settled, strict=True) if old != new]:
            with self.store.writing() as database:
                database.executemany(
                    "update decisions set outcome = ?, message = ?, dropped = ? where id = ? and outcome = ?",
                    [
                        (new.outcome, new.message, new.dropped and json.dumps(new.dropped), new.id, old.outcome)
                        for old, new in changes
                    ],
                )
        return settled


def _claim_among(rows: list[tuple[Any, ...]], summary: Summary, gate: GateSummary) -> Decision | None:
    claims = [made for made in map(_decision, rows) if made.claims and made.concerns(summary, gate)]
    return claims[-1] if claims else None
