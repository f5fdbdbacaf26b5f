"""What `cohorte --json export` writes in cohorte-engine 1.0.0a25. It has no published schema."""

from typing import Annotated, Any

from pydantic import Field

from ._base import Integer, Loose, Shape, version


class RunState(Shape):
    stage: str
    status: str
    base_commit: str | None = None
    candidate_tree_hash: str | None = None
    fix_cycles: Integer | None = None


class RunInfo(Shape):
    id: str
    project_id: str
    feature_id: str
    state_version: Integer
    created_at: str
    updated_at: str
    state: RunState


class CheckResult(Shape):
    check_id: str
    status: str
    exit_code: Integer | None = None
    environment_issue: Any = None


class EventData(Shape):
    """The fields that runhud reads, from events of every type."""

    provider: Loose[str] = None
    phase: Loose[str] = None
    access: Loose[str] = None
    status: Loose[str] = None
    session_ref: Loose[str] = None
    error_code: Loose[str] = None
    input_tokens: Loose[Integer] = None
    output_tokens: Loose[Integer] = None
    cache_tokens: Loose[Integer] = None
    estimated_cost: Loose[float] = None
    passed: Loose[bool] = None
    checks: Loose[list[CheckResult]] = None
    changed_files: Loose[list[str]] = None
    changed_files_truncated: Loose[bool] = None
    ready: Loose[bool] = None
    verdict: Loose[str] = None
    findings: Any = None
    repository: Loose[str] = None
    worktree: Loose[str] = None
    message: Loose[str] = None
    remediation: Loose[str] = None
    tool: Loose[str] = None
    decision: Loose[str] = None
    outcome: Loose[str] = None
    count: Loose[Integer] = None
    branch: Loose[str] = None
    url: Loose[str] = None
    required_checks: Loose[list[str]] = None


class Event(Shape):
    seq: Integer
    type: str
    occurred_at: str
    task_id: str | None = None
    data: EventData


class Request(Shape):
    id: str
    kind: str
    status: str
    subject_hash: str | None = None
    created_at: str
    expires_at: str | None = None
    payload: dict[str, Any] = Field(default_factory=dict)


class Answer(Shape):
    approved: Loose[bool] = None


class Approval(Shape):
    request_id: str
    actor: str | None = None
    created_at: str | None = None
    answer: Loose[Answer] = None


class CohorteEngineExport(Shape):
    schema_version: Annotated[Integer, version(1)]
    exported_at: str
    run: RunInfo
    events: list[Event]
    requests: list[Request]
    approvals: list[Approval]
    tasks: list[dict[str, Any]] = Field(default_factory=list)
    attempts: list[dict[str, Any]] = Field(default_factory=list)
    effects: Loose[list[dict[str, Any]]] = None


class ListedRun(Shape):
    id: str
    status: str
    state_version: Integer


class RunList(Shape):
    runs: list[ListedRun]


class StatusReply(Shape):
    """What `cohorte --json status` prints."""

    data: RunList
