"""The Approvals tab: one inbox for every run's gates."""

import shlex
from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from ...core.actions.claims import Decision
from ...core.domain.attention import Pending
from ...core.domain.summary import Summary
from ...core.ingest.monitor import Snapshot
from ...core.session.inspection import Inspection
from ...core.session.live import Session
from ...view.gates import decision_line, glance_rows, inbox_rows, setting_rows
from ...view.lines import Canvas, Row, fixed, paragraph
from ..jobs import Job
from ..rows import Rows
from .base import Tab

_RECENT = 100


class ApprovalsTab(Tab):
    PLACES = ("tab", "approvals")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._inbox = self.leader = Rows(session, "Waiting", id="inbox", leads=True)
        self._decided = Rows(session, "Decided", id="decided")
        self._request = Rows(session, "Request", id="preview")
        self._setting = Rows(session, "Its run", id="context")
        self._job = Job(self)
        self._asked: Summary | None = None
        self._inspection: Inspection | None = None
        self._shown: tuple[object, object] = (None, None)

    def compose(self) -> ComposeResult:
        yield self._inbox
        yield Horizontal(self._request, self._setting, id="selected")
        yield self._decided

    def update(self, snapshot: Snapshot) -> None:
        board, decisions = snapshot.board, self.session.outcomes.decisions
        if board.gates != self.snapshot.board.gates or not board.gates:
            self._inbox.show(lambda canvas: inbox_rows(board.gates, canvas) or _nothing_waits(canvas))
        self.snapshot = snapshot
        self._inbox.follows_first &= not snapshot.loaded
        self._inbox.tick()
        expired = len(board.gates) - board.live_gates
        self._inbox.entitle(
            [("Waiting", ""), (f" {board.live_gates:,}", "dim"), (f" · {expired:,} expired" * bool(expired), "dim")]
        )
        self._decided.follows_first = not self._decided.has_focus
        self._decided.entitle([("Decided", ""), (f" {len(decisions.all):,}", "dim")])
        self._decided.show(lambda canvas: _decision_rows(decisions.all, canvas))
        self.set_class(not board.gates, "empty")
        self.set_class(not decisions.all, "undecided")
        if not board.gates and (self._request.has_focus or self._setting.has_focus):
            self.enter()
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        pending = self._inbox.subject
        if pending and pending.summary is not self._asked:
            self._asked = pending.summary
            self._job.ask(pending.summary.key, partial(self.session.inspect, pending.summary), self._arrive)
        self._describe()

    def _arrive(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self._describe()

    def _describe(self) -> None:
        inspection, pending = self.inspection, self._inbox.subject
        gate = inspection and inspection.run.gate(pending.gate.id)
        shown = (self._inbox.key, (inspection and id(inspection), self.session.outcomes.decisions))
        if shown != self._shown:
            anew, self._shown = shown[0] != self._shown[0], shown
            for pane, rows in ((self._request, glance_rows), (self._setting, setting_rows)):
                pane.show(partial(rows, inspection, gate) if inspection and gate else lambda _: (), anew=anew)
        self.refresh_bindings()

    @property
    def inspection(self) -> Inspection | None:
        pending, inspection = self._inbox.subject, self._inspection
        return inspection if pending and inspection and inspection.run.key == pending.summary.key else None

    @property
    def gate(self) -> Pending | None:
        return None if self._decided.has_focus else self._inbox.subject

    def to_copy(self) -> str | None:
        if isinstance(decision := self.subject, Decision):
            return decision.command.to_paste
        if not self.gate or not self.inspection:
            return None
        command = self.inspection.approve_command(self.gate.gate.id)
        return command.to_paste if command else shlex.quote(self.gate.gate.id)

    def can_inspect(self) -> bool:
        return self.gate is not None or self.subject is not None

    def action_inspect(self) -> None:
        if pending := self.gate:
            self._asked = pending.summary
            self._job.ask(
                pending.summary.key, partial(self.session.inspect, pending.summary), partial(self._open, pending)
            )
        else:
            super().action_inspect()

    def _open(self, pending: Pending, inspection: Inspection) -> None:
        self._arrive(inspection)
        if self.screen.is_active and self.display:
            self.inspect_gate(inspection, pending.gate.id)


def _nothing_waits(canvas: Canvas) -> list[Row]:
    keys = f"{canvas.key_of('approve')} or {canvas.key_of('deny')}"
    hint = f"When a run stops to ask, its gate appears here with a bell, and {keys} decides it."
    return [fixed(("✓ ", "good"), ("No gate is waiting.", "")), *paragraph([], hint, canvas.width, "dim")]


def _decision_rows(decisions: Sequence[Decision], canvas: Canvas) -> list[Row]:
    return [Row(partial(decision_line, decision), decision.id, decision) for decision in reversed(decisions[-_RECENT:])]
