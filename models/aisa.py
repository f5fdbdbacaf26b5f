"""AISA restorable task state: schemas/aisa-task-state.schema.json."""

from typing import Annotated

from ._base import Integer, Shape, version


class Pins(Shape):
    manifest_policy_id: str | None
    manifest_hash: str | None
    case_type_id: str | None
    profile_id: str | None
    prompt_id: str | None
    route_id: str | None
    framework_version: str | None
    runtime_version: str | None


class PaperHead(Shape):
    kind: str
    paper_id: str
    hash: str


class AisaTaskState(Shape):
    schema_version: Annotated[Integer, version(1)]
    task_id: str
    next_turn_no: Integer
    phase: str
    pins: Pins
    context_paper_id: str | None
    model_call_id: str | None
    pending_call_ids: list[str]
    pending_gate_ids: list[str]
    pending_message_ids: list[str]
    paper_heads: list[PaperHead]
    completed_step_ids: list[str]
    handle_scope_case_id: str
