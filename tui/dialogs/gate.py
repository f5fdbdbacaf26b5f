"""One gate's whole request."""

from collections.abc import Callable
from functools import partial, partialmethod

from ...core.domain.attention import Pending
from ...core.domain.gate import Gate
from ...core.gates.commands import Action
from ...core.session.inspection import Inspection
from ...view.gates.requests import whole_gate_rows
from ...view.gates.risks import only_once_words
from ..keys.bindings import bindings_at
from ..terminal.editor import Original
from ..toasts import tell
from ..widgets.kit import WidgetKit
from ..widgets.pager import Pager
from .copied import copy
from .paged import PagedDialog

_SUFFIXES = {"diff": "diff", "json": "json", "input": "json", "markdown": "md"}


class GateDialog(PagedDialog):
    BINDINGS = bindings_at("sheet", "pager", "request")

    def __init__(
        self, kit: WidgetKit, inspection: Inspection, gate: Gate, decide: Callable[[Pending, Action], None]
    ) -> None:
        """`decide` is called once the dialog has closed, if the user asks for a decision in it."""
        replayed = inspection.recorded_at is not None
        title = "Request (replay, not live)" if replayed else "Request"
        kind, text = gate.preview or ("text", gate.what)
        original = Original.of(f"request.{_SUFFIXES.get(kind, 'txt')}", text)
        super().__init__(Pager(kit), title, partial(whole_gate_rows, inspection, gate), original)
        self._decide = decide
        self.pager.frozen_at, self.pager.clock_ahead = inspection.recorded_at, inspection.summary.clock_ahead
        pending = inspection.summary.gate(gate.id)
        self._pending: Pending | None = None  # while the gate can be decided
        if pending and not replayed and not pending.expired(inspection.summary.own_time(kit.clock())):
            self._pending = Pending(inspection.summary, pending)
        self._command = inspection.approve_command(gate.id)

    @property
    def unlisted_actions(self) -> tuple[str, ...]:
        return () if self._pending and self._pending.gate.offers_always else ("approve_always",)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "hand_back":
            return bool(self._pending and self._pending.gate.from_hook)
        if action in ("next_file", "previous_file"):
            return len(self.pager.files) > 1
        if action in ("approve", "approve_always", "deny"):
            return self._pending is not None
        if action == "copy":
            return self._command is not None
        return super().check_action(action, parameters)

    def action_next_file(self) -> None:
        self.pager.to_file(1)

    def action_previous_file(self) -> None:
        self.pager.to_file(-1)

    def decide(self, action: Action) -> None:
        if self._pending and self.is_active:
            self.dismiss()
            self._decide(self._pending, action)

    action_approve = partialmethod(decide, "approve")
    action_deny = partialmethod(decide, "deny")
    action_hand_back = partialmethod(decide, "hand_back")

    def action_approve_always(self) -> None:
        if self._pending and not self._pending.gate.offers_always:
            tell(self, only_once_words(self._pending.gate, self.kit.key_map.key_of("approve")))
        else:
            self.decide("approve_always")

    def action_copy(self) -> None:
        if self._command:
            copy(self, self.kit.key_map, self._command.to_paste)
