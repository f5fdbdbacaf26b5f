"""Paperclip workflow observation: schemas/paperclip-workflow-observation.schema.json."""

from typing import Annotated

from pydantic import Field

from ._base import CamelShape, Integer, Loose, version


class CheckResult(CamelShape):
    id: str
    passed: bool
    reason: str | None = None
    evidence_ids: list[str] | None = None


class Evidence(CamelShape):
    checks: list[CheckResult]


class TraceLineage(CamelShape):
    capture: str
    frame_count: Integer
    byte_count: Integer
    digest_verified: bool
    ordered: bool
    dispositions: list[str]
    lineage: list[str]
    trace_ref: str | None = None


class Metrics(CamelShape):
    time_to_first_visible_progress_ms: float | None = None
    settlement_ms: float | None = None
    attempts: Integer
    tool_count: Integer
    total_tokens: float | None = None
    cost_usd: float | None = None


class Failure(CamelShape):
    code: str
    category: str
    retryable: bool
    message: str


class Efficiency(CamelShape):
    latency_ms: Loose[float] = None
    total_tokens: Loose[float] = None
    cost_usd: Loose[float] = None
    attempts: Loose[float] = None


class Limits(CamelShape):
    max_latency_ms: Loose[float] = None
    max_total_tokens: Loose[float] = None
    max_cost_usd: Loose[float] = None
    max_attempts: Loose[float] = None


class Expectation(CamelShape):
    expected: str
    observed: Loose[str] = None


class Trace(CamelShape):
    run_id: Loose[str] = None
    session_id: Loose[str] = None
    turn_id: Loose[str] = None
    item_id: Loose[str] = None
    terminal_present: Loose[bool] = None
    receipt_ids: Loose[list[str]] = None


class Base(CamelShape):
    """The schema allows any object here. These are the fields that Paperclip's scorer judges."""

    control_plane_owned: Loose[bool] = None
    expected_calls: Loose[list[str]] = None
    observed_calls: Loose[list[Loose[str]]] = None
    forbidden_calls: Loose[list[str]] = None
    final_state: Loose[Expectation] = None
    authorization: Loose[Expectation] = None
    trace: Loose[Trace] = None
    efficiency: Loose[Efficiency] = None
    budget: Loose[Limits] = None


class PaperclipObservation(CamelShape):
    schema_: Annotated[str, version("paperclip.runner.workflow-observation.v1")] = Field(alias="schema")
    case_id: str
    candidate_id: str
    provider: str
    classification: str
    base: Base
    lifecycle: Evidence
    continuation: Evidence
    presentation: Evidence
    trace_lineage: TraceLineage
    metrics: Metrics
    observed_prp_event_types: list[str]
    artifact_digests: list[str]
    failure: Failure | None = None
