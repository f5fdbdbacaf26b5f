"""Paperclip workflow eval report: a campaign of observations, each with a scorecard. It has no published schema."""

from typing import Annotated

from pydantic import Field

from ._base import CamelShape, version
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


class PaperclipReport(CamelShape):
    schema_: Annotated[str, version("paperclip.runner.workflow-eval-report.v1")] = Field(alias="schema")
    generated_at: str
    source: str
    bundle: Bundle
    results: list[Result]
