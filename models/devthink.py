"""Devthink plan progress: the members of schemas/devthink-progress.schema.json, and two more keys of its store.

Times are epoch milliseconds.
"""

from typing import Any

from pydantic import Field

from ._base import Loose, Shape


class StepOutcome(Shape):
    stepid: str
    ok: bool
    summary: str
    details: dict[str, Any] | None = None
    environment: str | None = None
    at: float


class Perf(Shape):
    duration: Loose[float] = None
    queries: Loose[float] = None
    cachehits: Loose[float] = None


class GateWait(Shape):
    gateid: Loose[str] = None
    kind: Loose[str] = None
    openedat: Loose[float] = None
    resolvedat: Loose[float] = None
    waitedms: Loose[float] = None


class DevthinkProgress(Shape):
    planid: str
    runid: str | None = None
    completedsteps: list[str]
    outcomes: list[StepOutcome] = Field(default_factory=list)
    tasktabs: list[float] = Field(default_factory=list)
    environments: dict[str, Any] = Field(default_factory=dict)
    turnarounds: dict[str, Loose[float]] = Field(default_factory=dict)
    gatewaits: dict[str, Loose[GateWait]] = Field(default_factory=dict)
    perf: dict[str, Loose[Perf]] = Field(default_factory=dict)
    deltas: dict[str, Any] = Field(default_factory=dict)
    prior: list[dict[str, Any]] = Field(default_factory=list)
    updatedat: float


class PlanStep(Shape):
    id: str
    kind: Loose[str] = None
    summary: Loose[str] = None
    risk: Loose[str] = None


class Plan(Shape):
    id: str
    objective: Loose[str] = None
    steps: Loose[list[PlanStep]] = None
    origin: Loose[str] = None
    state: Loose[str] = None
    createdat: Loose[float] = None
    expiresat: Loose[float] = None
    completedat: Loose[float] = None


class ConfirmGate(Shape):
    gateid: str
    kind: Loose[str] = None
    stepid: Loose[str] = None
    runid: str
    origin: Loose[str] = None
    payload: Any = None
    state: str
    openedat: Loose[float] = None


class Store(Shape):
    """The three keys that runhud reads. The others hold secrets."""

    progress: DevthinkProgress | None = None
    plan: Loose[Plan] = None
    confirmgates: list[ConfirmGate] | None = None
