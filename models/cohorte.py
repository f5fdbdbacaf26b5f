"""Cohorte 3.0 run snapshot: schemas/cohorte-run-state.schema.json."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from ._base import CamelShape, Integer, Loose, version


class Counters(CamelShape):
    """A limit or a consumption. An absent limit is unlimited; an absent consumption is unknown."""

    tokens: Integer | None = None
    model_requests: Integer | None = None
    tool_calls: Integer | None = None
    wall_clock_ms: float | None = None
    retries: Integer | None = None
    fix_rounds: Integer | None = None
    context_tokens: Integer | None = None
    concurrent_agents: Integer | None = None
    estimated_quota_percent: float | None = None


class ErrorInfo(CamelShape):
    code: str
    class_: str = Field(alias="class")
    message: str
    impact: str
    retryable: bool
    retry_after_ms: float | None = None
    remediation: str
    details: dict[str, Any] | None = None
    cause: "ErrorInfo | None" = None


class ModelName(CamelShape):
    provider: str
    model: str
    capability: str | None = None


class Spec(CamelShape):
    id: str
    kind: str
    sha256: str


class Stop(CamelShape):
    reason: str
    detail: str
    resumable: bool
    resume_requires: str | None = None


class Iteration(CamelShape):
    fix_rounds: Integer
    max_fix_rounds: Integer
    review_rounds: Integer


class Host(CamelShape):
    host_id: str | None = None
    alive: bool
    heartbeat_at: str | None = None
    pid: Integer | None = None


class GitBase(CamelShape):
    branch: str
    sha: str


class Git(CamelShape):
    base: GitBase
    integration_branch: str
    integration_head: str | None = None
    approved_tree_digest: str | None = None


class Runtime(CamelShape):
    id: str
    version: str


class Trust(CamelShape):
    policy_sha256: str
    loosened_keys: list[str]
    granted_by: str


class PlannedModel(CamelShape):
    role: str
    requested: ModelName
    thinking: str
    auth_mode: str
    billing: str
    reason: str


class Sandbox(CamelShape):
    level: str
    backend: str
    filesystem: str
    network: str


class PlannedBudgets(CamelShape):
    run: Counters
    per_phase: Counters
    per_agent: Counters
    per_provider: dict[str, Counters]
    per_tool: dict[str, Counters]


class Network(CamelShape):
    provisioning: bool


class Plan(CamelShape):
    profile: str
    runtime: Runtime
    trust: Trust
    models: list[PlannedModel]
    api_billing_enabled: bool
    metered_providers: list[str]
    sandbox: Sandbox
    sandbox_require: str
    brain_isolation: str
    budgets: PlannedBudgets
    network: Network
    prompt_overrides: list[str]
    unattended: bool


class RunInfo(CamelShape):
    run_id: str
    profile: str
    title: str
    spec: Spec
    state: str
    status: str
    since: str
    resume_to: str | None = None
    stop: Stop | None = None
    last_error: ErrorInfo | None = None
    iteration: Iteration
    host: Host
    git: Git
    plan: Plan
    snapshot_digest: str
    started_at: str
    ended_at: str | None = None


class AgentModel(CamelShape):
    requested: ModelName
    effective: ModelName | None = None


class RuntimeRef(CamelShape):
    runtime: str
    version: str
    session_id: str
    transcript_ref: str


class AgentInfo(CamelShape):
    agent_id: str
    role: str
    surface: str | None = None
    label: str
    status: str
    lifecycle: str
    attempt: Integer
    incarnation: Integer
    model: AgentModel
    auth_mode: str | None = None
    worktree: str | None = None
    usage: Counters
    summary: str | None = None
    last_error: ErrorInfo | None = None
    pending_approval: str | None = None
    runtime_ref: RuntimeRef | None = None


class Artifact(CamelShape):
    artifact_id: str
    kind: str
    path: str
    sha256: str
    bytes: Integer


class CheckResult(CamelShape):
    name: str
    status: str
    argv: list[str]
    exit_code: Integer | None = None
    duration_ms: float
    tree_digest: str
    output: Artifact | None = None


class PhaseRun(CamelShape):
    phase_run_id: str
    iteration: Integer
    status: str
    started_at: str | None = None
    ended_at: str | None = None
    outcome: str | None = None
    agents: list[AgentInfo]
    checks: list[CheckResult]


class PhaseInfo(CamelShape):
    state: str
    label: str
    status: str
    runs: list[PhaseRun]


class PendingApproval(CamelShape):
    approval_id: str
    kind: str
    agent_id: str | None = None
    what: str
    since: str
    expires_at: str | None = None
    cli: str


class Approvals(CamelShape):
    pending: list[PendingApproval]
    resolved: Integer


class BudgetScope(CamelShape):
    level: str
    id: str


class BudgetUse(CamelShape):
    scope: BudgetScope
    consumed: Counters
    limit: Counters


class Tokens(CamelShape):
    input: Integer
    output: Integer
    cache_read: Integer
    cache_write: Integer
    total: Integer


class Cost(CamelShape):
    currency: str
    amount: float
    basis: str
    price_catalog_version: str


class QuotaWindow(CamelShape):
    name: str
    used_percent: float | None = None
    resets_at: str | None = None
    limit_label: str | None = None


class UnknownQuota(CamelShape):
    known: bool


class KnownQuota(CamelShape):
    known: Literal[True]
    source: str
    provider: str
    windows: list[QuotaWindow]
    observed_at: str


# The tags are in brackets so that an error's path can leave them out.
def _quota_kind(quota: Any) -> str:
    known = quota.get("known") if isinstance(quota, dict) else getattr(quota, "known", None)
    return "(known)" if known is True else "(unknown)"


def _cost_kind(cost: Any) -> str:
    return "(word)" if isinstance(cost, str) else "(amount)"


class ProviderUsage(CamelShape):
    provider: str
    auth_mode: str
    billing: str
    tokens: Tokens
    quota: Annotated[
        Annotated[KnownQuota, Tag("(known)")] | Annotated[UnknownQuota, Tag("(unknown)")], Discriminator(_quota_kind)
    ]
    account_label: str | None = None


class Usage(CamelShape):
    tokens: Tokens
    monetary_cost: Annotated[
        Annotated[str, Tag("(word)")] | Annotated[Cost, Tag("(amount)")], Discriminator(_cost_kind)
    ]
    by_provider: list[ProviderUsage]


class Lock(CamelShape):
    scope: str
    key: str
    mode: str


class CohorteSnapshot(CamelShape):
    document_version: Annotated[Integer, version(1)]
    protocol_version: Annotated[str, version("1.0")]
    cohorte_version: str
    generated_at: str
    last_sequence: Integer
    run: RunInfo
    phases: list[PhaseInfo]
    approvals: Approvals
    budgets: list[BudgetUse]
    usage: Usage
    locks: list[Lock]
    in_doubt_effects: list[str]


class RequestPreview(CamelShape):
    kind: str
    text: str


class ApprovalRequest(CamelShape):
    """What an inspect document or an `approval.requested` event adds to a pending approval. It has no schema."""

    approval_id: str
    tool: Loose[str] = None
    args: Any = None
    affected_paths: Loose[list[str]] = None
    preview: Loose[RequestPreview] = None
    rule_id: Loose[str] = None
    reason: Loose[str] = None
    asks: Any = None
    options: Loose[list[str]] = None
    allowed_decisions: Loose[list[str]] = None
    pre_state_sha256: Loose[str] = None
    unattended: Loose[str] = None
