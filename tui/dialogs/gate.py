"""One gate's whole request."""

from functools import partialmethod

from ...core.actions.commands import Action
from ...core.domain.attention import Pending
from ...core.domain.run import Gate
from ...core.session.inspection import Inspection
from ...core.session.live import Session
from ...view.gates import whole_gate_rows
from ...view.sheets import Sheet
from ..deciding import ask_to_decide
from .copied import copy
from .sheet import SheetDialog


class GateDialog(SheetDialog):
    PLACES = ("sheet", "request")

    def __init__(self, session: Session, inspection: Inspection, gate: Gate) -> None:
        replayed = inspection.recorded_at is not None
        title = "Request (replay, not live)" if replayed else "Request"
        super().__init__(session, Sheet(title, lambda canvas: whole_gate_rows(inspection, gate, canvas)))
        self.rows.frozen_at = inspection.recorded_at
        pending = inspection.summary.gate(gate.id)
        barred = replayed or (pending and pending.expired(session.clock()))
        self._pending = Pending(inspection.summary, pending) if pending and not barred else None
        self._command = inspection.approve_command(gate.id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "hand_back":
            return bool(self._pending and self._pending.gate.from_hook)
        return bool({"approve": self._pending, "deny": self._pending, "copy": self._command}.get(action, True))

    def decide(self, action: Action) -> None:
        if self._pending and self.is_active:
            self.dismiss()
            ask_to_decide(self.app.screen, self.session, [self._pending], action)

    action_approve = partialmethod(decide, "approve")
    action_deny = partialmethod(decide, "deny")
    action_hand_back = partialmethod(decide, "hand_back")

    def action_copy(self) -> None:
        if self._command:
            copy(self, self._command.to_paste)
