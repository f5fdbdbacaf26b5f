"""The base class of the Runs and Approvals tabs, in which gates are decided and runs are acted on."""

from ...core.domain.attention import Pending
from ...core.domain.run import Agent
from ...core.gates.commands import Action
from ...core.session.inspection import Inspection
from ...core.session.scope import Scope
from ...core.store.store import Store
from ...view.gates.risks import only_once_words
from ..flows.deciding import Deciding
from ..toasts import tell
from ..widgets.kit import WidgetKit
from .base import Tab


class GatesTab(Tab):
    def __init__(self, kit: WidgetKit, scope: Scope, store: Store, deciding: Deciding) -> None:
        super().__init__(kit, scope)
        self.store, self.deciding = store, deciding
        self._has_actions = False  # kept while the next run is being read, or the footer would flicker

    @property
    def gate(self) -> Pending | None:
        """The gate that approving or denying would act on."""
        raise NotImplementedError

    @property
    def has_live_gate(self) -> bool:
        return self.gate is not None and not self.gate.expired(self.kit.clock())

    @property
    def unlisted_actions(self) -> tuple[str, ...]:
        """The footer leaves these out, since their keys only say why they do not work here."""
        return () if self.gate and self.gate.gate.offers_always else ("approve_always",)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("approve", "approve_always", "deny"):
            return self.has_live_gate
        if action == "hand_back":
            return bool(self.gate and self.gate.gate.from_hook)
        if action == "actions":
            if not self.is_reading_run:
                self._has_actions = bool(self.inspection and self.inspection.has_actions)
            return self._has_actions
        return super().check_action(action, parameters)

    def decide(self, action: Action) -> None:
        if pending := self.gate:
            self.decide_gate(pending, action)

    def decide_gate(self, pending: Pending, action: Action) -> None:
        self.deciding.ask_to_decide(self, [pending], action)

    def action_approve_always(self) -> None:
        if pending := self.gate:
            if pending.gate.offers_always:
                self.decide("approve_always")
            else:
                tell(self, only_once_words(pending.gate, self.kit.key_map.key_of("approve")))

    def action_hand_back(self) -> None:
        self.decide("hand_back")

    def action_actions(self) -> None:
        from ..flows.acting import offer_actions

        if self.inspection and self.inspection.has_actions:
            offer_actions(self, self.kit, self.deciding, self.inspection)

    def inspect_gate(self, inspection: Inspection, gate_id: str) -> None:
        from ..dialogs.gate import GateDialog

        if gate := inspection.run.gate(gate_id):
            self.app.push_screen(GateDialog(self.kit, inspection, gate, self.decide_gate))

    def action_activity(self) -> None:
        from ..dialogs.activity import ActivityDialog

        if self.inspection:
            agent = self.subject if isinstance(self.subject, Agent) else None
            self.app.push_screen(ActivityDialog(self.kit, self.store, self.inspection, agent))
