"""runhud's own format, for a user's agent loop. schemas/runhud-run.schema.json is generated from it."""

from typing import Annotated

from pydantic import Field, WithJsonSchema

from ._base import Integer, Shape, version

_STATUSES = "queued running waiting paused blocked idle completed failed error cancelled skipped unknown"
_Status = Annotated[str, WithJsonSchema({"type": "string", "enum": _STATUSES.split()})]
_Time = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]


class Agent(Shape):
    name: str
    status: _Status | None = None
    model: str | None = None
    summary: str | None = None
    tokens: Integer | None = None


class Phase(Shape):
    name: str
    status: _Status | None = None
    started: _Time | None = None
    ended: _Time | None = None
    agents: list[Agent] | None = None


class Budget(Shape):
    name: str
    used: float | None = None
    limit: float | None = None
    unit: str | None = Field(default=None, description="`usd`, `ms` and `%` are formatted; any other is a label.")


class Gate(Shape):
    id: str
    what: str | None = None
    kind: str | None = None
    since: _Time | None = None
    expires: _Time | None = None
    preview: str | None = None
    hint: str | None = Field(default=None, description="Shown to the operator. Never run or copied.")


class Check(Shape):
    name: str
    passed: bool | None = None
    reason: str | None = None


class RunhudRun(Shape):
    """One run of your own agent loop, as runhud shows it."""

    runhud: Annotated[Integer, version(1), WithJsonSchema({"const": 1})]
    id: str
    status: _Status
    title: str | None = None
    updated: _Time | None = None
    tokens: Integer | None = None
    cost_usd: float | None = None
    phases: list[Phase] | None = None
    budgets: list[Budget] | None = None
    gates: list[Gate] | None = None
    checks: list[Check] | None = None
