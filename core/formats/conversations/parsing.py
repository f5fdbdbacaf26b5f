"""Parses the lines of a transcript into only the fields that runhud uses, which is three times as quick as all."""

from collections.abc import Callable, Collection
from typing import Annotated, Any

import msgspec

from ...system.faults import FieldError

Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 53)]


class Fields(msgspec.Struct, gc=False):
    """Skips whatever it does not declare."""


class _Typed(Fields):
    type: Any = None


def line_parser(shape: type[Fields], types: Collection[str]) -> Callable[[bytes | memoryview], Any]:
    """A line that does not fit the shape is at fault if it is of one of these types. Any other is read as blank."""
    decode, decode_type = msgspec.json.Decoder(shape).decode, msgspec.json.Decoder(_Typed).decode

    def parse(line: bytes | memoryview) -> Any:
        try:
            return decode(line)
        except msgspec.ValidationError as error:
            if bytes(line).lstrip()[:1] == b"{" and str(decode_type(line).type) not in types:
                return shape()
            raise FieldError(str(error).replace("`", "").replace("$.", "")) from error
        except msgspec.DecodeError as error:
            raise FieldError("not valid JSON") from error

    return parse
