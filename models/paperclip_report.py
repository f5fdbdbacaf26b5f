"""Paperclip workflow eval report: a campaign of observations, each with a scorecard. It has no published schema."""

from typing import Annotated, Any

from pydantic import Field

from ._base import CamelShape, Loose, version
from .paperclip import PaperclipObservation


class Dimension(CamelShape):
    dimension: str | None = None
    score: float | None = None
    passed: bool | None = None
    gate: bool | None = None
    weight: float | None = None
    reasons: list[str] = Field(default_factory=list)


class Overall(CamelShape):
    score: float | None = None
    gate_passed: bool | None = None
    passed: bool | None = None


class Scorecard(CamelShape):
    overall: Overall | None = None
    dimensions: dict[str, Dimension] = Field(default_factory=dict)


class Result(CamelShape):
    scenario_id: str | None = None
    candidate_id: str | None = None
    observation: PaperclipObservation
    scorecard: Scorecard | None = None


class Bundle(CamelShape):
    id: str
    runner_version: Loose[str] = None
    prompt_policy_id: Loose[str] = None
    provider_versions: Loose[dict[str, Loose[str]]] = None


class PaperclipReport(CamelShape):
    schema_: Annotated[str, version("paperclip.runner.workflow-eval-report.v1")] = Field(alias="schema")
    generated_at: str
    source: str
    bundle: Bundle
    results: list[Result]
    aggregate: Loose[dict[str, Any]] = None


class Alert(CamelShape):
    severity: Loose[str] = None
    code: Loose[str] = None
    message: Loose[str] = None


class LiveReport(CamelShape):
    """`live-report.json`: the newest report, with what Paperclip found on comparing it with those before."""

    report: PaperclipReport
    alerts: Loose[list[Loose[Alert]]] = None
    comparison: Loose[dict[str, Any]] = None
