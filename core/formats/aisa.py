"""AISA task states. They have no timestamps, totals or budgets, and no known command."""

from collections.abc import Sequence
from typing import Any

from ...models import AisaTaskState
from ..domain.gate import Gate
from ..domain.run import ANSWER_ITS_REQUEST, Agent, Phase, Run, RunKey
from ..domain.status import Status
from ..domain.summary import Location
from .base import DocumentFormat, Found, as_written, shared_keys

_KEYS = {"task_id", "next_turn_no", "pending_gate_ids", "paper_heads", "handle_scope_case_id"}
# "waiting" alone waits on calls or messages, not on a person.
_STATUS: dict[str, Status] = {
    "ready": "running",
    "action_pending": "running",
    "waiting": "running",
    "complete": "completed",
}


class Aisa(DocumentFormat):
    name = "aisa"
    keys = ("next_turn_no", "pending_gate_ids", "paper_heads")
    schema = "aisa-task-state"
    answered_in = "your AISA runtime"

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        return [Found(value)] if shared_keys(value, _KEYS) >= 2 else ()

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        task = AisaTaskState.model_validate(document)
        status = "waiting" if task.pending_gate_ids else _STATUS.get(task.phase, "unknown")
        turn = f"turn {task.next_turn_no}"
        steps = [Agent(step, "completed") for step in task.completed_step_ids]
        pending = [
            *(Agent(call, "running", summary="pending call") for call in task.pending_call_ids),
            *(Agent(message, "running", summary="pending message") for message in task.pending_message_ids),
            *(Agent(gate, "waiting", summary="pending gate") for gate in task.pending_gate_ids),
        ]
        phases = [Phase("Completed steps", "completed", agents=steps)] if steps else []
        setting = {
            "case": task.handle_scope_case_id,
            "case type": task.pins.case_type_id,
            "last step": task.completed_step_ids[-1] if steps else None,
            "papers": [f"{head.kind}: {head.paper_id}" for head in task.paper_heads],
        }
        return Run(
            key=RunKey(self.name, "", task.task_id),
            title=task.task_id,
            status=status,
            state=task.phase,
            stage=as_written(task.phase, status) or turn,
            updated=0,
            rank=(task.next_turn_no,),
            next=ANSWER_ITS_REQUEST if task.pending_gate_ids else None,
            phases=[*phases, Phase(turn.capitalize(), status, agents=pending, summary=task.phase)],
            gates=[Gate(gate, f"gate {gate}", setting=setting) for gate in task.pending_gate_ids],
            ids=[task.handle_scope_case_id, task.pins.case_type_id, *(head.paper_id for head in task.paper_heads)],
            details={
                "case": task.handle_scope_case_id,
                "next turn": task.next_turn_no,
                "context paper": task.context_paper_id,
                "model call": task.model_call_id,
                "pins": task.pins,
                "paper heads": task.paper_heads,
            },
        )


FORMAT = Aisa()
