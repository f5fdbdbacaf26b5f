"""What all the models share."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetPydanticSchema,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

T = TypeVar("T")
_EXCERPT = 300  # characters


class Shape(BaseModel):
    # Building every validator at import would delay the first row by those of formats that are not in the folder.
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True)


class CamelShape(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


def _whole(number: float) -> int:
    if not number.is_integer():
        raise ValueError
    return int(number)


def _integer(*_: object) -> CoreSchema:
    """To JSON Schema 3.0 is an integer. Pydantic's strict mode refuses it, and its lax mode would take "3" too."""
    written_as_float = core_schema.no_info_after_validator_function(_whole, core_schema.float_schema(strict=True))
    choices = [core_schema.int_schema(strict=True), written_as_float]
    return core_schema.union_schema(list(choices), mode="left_to_right", custom_error_type="int_type")


def version(*readable: str | int) -> AfterValidator:
    """Refuses a format version that may mean something else by the same fields."""

    def check(found: str | int) -> str | int:
        if found not in readable:
            context = {"found": repr(found)[:80], "readable": readable[-1]}
            raise PydanticCustomError("version", "version {found} is not supported; runhud reads {readable}", context)
        return found

    return AfterValidator(check)


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


Integer = Annotated[int, GetPydanticSchema(_integer), WithJsonSchema({"type": "integer"})]

# What producers are known to write where their schema allows anything. Any other value reads as None.
Loose = Annotated[T | None, WrapValidator(_or_none)]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _excerpt(value: Any) -> str | None:
    text = None if value is None else as_text(value)
    return text if text is None or len(text) <= _EXCERPT else text[: _EXCERPT - 1] + "…"


# The start of any value, as text. It stands for one that may be too long to keep.
Excerpt = Annotated[str | None, BeforeValidator(_excerpt)]
