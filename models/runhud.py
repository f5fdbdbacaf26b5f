"""runhud's own format, for a user's agent loop. schemas/runhud-run.schema.json is generated from it."""

from typing import Annotated, Any, TypeVar

from pydantic import Field, GetJsonSchemaHandler, GetPydanticSchema, WithJsonSchema
from pydantic_core import CoreSchema

from ._base import Integer, Loose, Shape, version

_STATUSES = "queued running waiting paused blocked idle completed failed error cancelled skipped unknown"
_Status = Annotated[str, WithJsonSchema({"type": "string", "enum": _STATUSES.split()})]
_Time = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]

T = TypeVar("T")


def _or_anything(core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
    schema = handler(core)
    return {"anyOf": [*schema.get("anyOf", [schema]), {"description": "Any other value is left out, with a warning."}]}


# A field that version 1 gained later. Documents that already used its name for something else are still valid.
_Added = Annotated[Loose[T], GetPydanticSchema(get_pydantic_json_schema=_or_anything)]
_LOG = "A text file with one event to a line. The path starts from the document's folder."


class Usage(Shape):
    input: Integer | None = Field(default=None, description="Leaves out both kinds of cached token.")
    output: Integer | None = None
    cache_read: Integer | None = None
    cache_write: Integer | None = None
    model: str | None = None
    cost_usd: float | None = Field(default=None, description="Your own price for these tokens.")
    partial: bool | None = Field(default=None, description="A count is unknown, so no cost is estimated from the rest.")


class Agent(Shape):
    name: str
    status: _Status | None = None
    model: str | None = None
    summary: str | None = None
    tokens: Integer | None = None
    started: _Added[_Time] = None
    ended: _Added[_Time] = None
    cost_usd: _Added[float] = None
    log: _Added[str] = Field(default=None, description=_LOG)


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
    options: _Added[list[str]] = Field(default=None, description="Approving means picking one of these.")


class Check(Shape):
    name: str
    passed: bool | None = None
    reason: str | None = None
    case: _Added[str] = None
    candidate: _Added[str] = None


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
    asker: _Added[str] = Field(default=None, description="Written by runhud.report, which takes replies. Leave it out.")
    project: _Added[str] = Field(default=None, description="One id in two projects is two runs.")
    started: _Added[_Time] = None
    why: _Added[str] = Field(default=None, description="Why the run is as it is, such as the cause of a failure.")
    next: _Added[str] = Field(default=None, description="What the operator should do. Never run or copied.")
    log: _Added[str] = Field(default=None, description=_LOG)
    usage: _Added[Usage | list[Usage]] = Field(default=None, description="`tokens` defaults to its sum.")
    details: _Added[dict[str, Any]] = Field(default=None, description="Any labelled values.")
