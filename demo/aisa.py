"""Simulated AISA tasks, each of which settles an insurance claim."""

from .documents import Json, digest

_CLAIM_STEPS = ("intake", "read-policy", "assess-damage", "check-fraud", "draft-offer", "pay-out", "notify")
_PINS = (
    "manifest_policy_id",
    "manifest_hash",
    "case_type_id",
    "profile_id",
    "prompt_id",
    "route_id",
    "framework_version",
    "runtime_version",
)


def claim(task: str, steps: int, gate: str | None = None, complete: bool = False) -> Json:
    """Returns a task's state once that many steps are done."""
    phase = "waiting" if gate else "action_pending"
    return {
        "schema_version": 1,
        "task_id": task,
        "next_turn_no": steps + 1,
        "phase": "complete" if complete else phase,
        "pins": {pin: f"simulated-{digest(pin, 4)}" for pin in _PINS} | {"case_type_id": "water-damage"},
        "context_paper_id": "paper-1",
        "model_call_id": None,
        "pending_call_ids": [] if gate or complete else [f"call-{steps}"],
        "pending_gate_ids": [gate] if gate else [],
        "pending_message_ids": [],
        "paper_heads": [{"kind": "assessment", "paper_id": "paper-1", "hash": digest(task)}],
        "completed_step_ids": list(_CLAIM_STEPS[:steps]),
        "handle_scope_case_id": f"case-{digest(task, 4)}",
    }
