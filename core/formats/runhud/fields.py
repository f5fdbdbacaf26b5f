"""Reads an object's fields as people write them by hand. A value that cannot be read costs only its own field."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ...numbers import LARGEST
from ...text import cut
from ...times import has_offset, parse_time

T = TypeVar("T")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_VERDICTS: dict[str, bool] = dict.fromkeys(("true", "yes", "1", "pass", "passed"), True)
_VERDICTS |= dict.fromkeys(("false", "no", "0", "fail", "failed"), False)


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def as_text(value: Any) -> str | None:
    """A number is its digits, so 7 and 7.0 are the id "7"."""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.0f}" if value.is_integer() else str(value)
    return str(value) if type(value) in (str, int) else None


def as_number(value: Any) -> float | None:
    """Text such as "1,500" may mean either of two numbers, so it is none."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if type(value) is int:
        return value
    return value if isinstance(value, float) and math.isfinite(value) else None


def _as_amount(value: Any) -> float | None:
    number = as_number(value)
    return number if number is not None and 0 <= number <= LARGEST else None


def _as_epoch(number: float) -> float | None:
    """From 1973 to 2286, in seconds or milliseconds. A smaller number is more likely a duration than a time."""
    return next((number / unit for unit in (1, 1_000) if 1e8 * unit <= number < 1e10 * unit), None)


class Fields:
    """One object of a document. Each method gives None for a field that is absent, null, NaN or unreadable."""

    def __init__(self, values: dict[str, Any], local_times: bool, parent: "Fields | None" = None, at: str = "") -> None:
        self._values, self._local_times, self._at = values, local_times, at
        self._asked: set[str] = set()
        self._family: list[Fields] = parent._family if parent else []
        self._family.append(self)
        self.skipped: list[str] = parent.skipped if parent else []  # a message for each field that was lost
        self._times: list[tuple[str, str]] = parent._times if parent else []

    def raw(self, name: str) -> Any:
        self._asked.add(name)
        return self._values.get(name)

    def is_given(self, name: str) -> bool:
        return self.raw(name) not in (None, "")

    def skip(self, name: str, expected: str) -> None:
        self.skipped.append(f"{self._at}{name}: should be {expected}, so it is left out")

    def require(self, name: str) -> str | None:
        """Text whose absence is reported too."""
        if self.raw(name) is None:
            self.skipped.append(f"{self._at}{name}: required field is missing")
        return self.text(name)

    def _read(self, name: str, convert: Callable[[Any], T | None], expected: str) -> T | None:
        if (value := self.raw(name)) is None:
            return None
        read = convert(value)
        if read is None and value != "" and not _is_nan(value):
            self.skip(name, expected)
        return read

    def text(self, name: str) -> str | None:
        return self._read(name, as_text, "text")

    def text_or_json(self, name: str, indent: int | None = None) -> str | None:
        """For what an operator must see before deciding, whatever its shape."""
        value = self.raw(name)
        if isinstance(value, dict | list | bool):
            return json.dumps(value, indent=indent, ensure_ascii=False)
        return self.text(name)

    def number(self, name: str) -> float | None:
        number = self._read(name, as_number, "a number")
        return float(number) if number is not None and abs(number) <= LARGEST else number

    def dollars(self, name: str) -> float | None:
        amount = self._amount(name)
        return None if amount is None else float(amount)

    def count(self, name: str) -> int | None:
        amount = self._amount(name)
        return None if amount is None else round(amount)

    def _amount(self, name: str) -> float | None:
        is_number = as_number(self.raw(name)) is not None
        return self._read(name, _as_amount, "a number that is neither negative nor huge" if is_number else "a number")

    def verdict(self, name: str) -> bool | None:
        return self._read(
            name, lambda value: _VERDICTS.get((as_text(value) or str(value)).strip().lower()), "true or false"
        )

    def time(self, name: str) -> float | None:
        def convert(value: Any) -> float | None:
            if (number := as_number(value)) is not None:
                return _as_epoch(number)
            if not isinstance(value, str):
                return None
            self._times.append((self._at + name, value))
            return parse_time(value, self._local_times)

        return self._read(name, convert, "a time such as 2026-11-02T03:00:00Z")

    def texts(self, name: str) -> list[str] | None:
        def convert(value: Any) -> list[str] | None:
            texts = [as_text(item) for item in value] if isinstance(value, list) else [None]
            return None if None in texts else [text for text in texts if text is not None]

        return self._read(name, convert, "a list of text")

    def objects(self, name: str, first: str | None = None) -> "list[Fields]":
        """A list of objects. One object is a list of one, and a bare word is an object's `first` field."""
        value, found = self.raw(name), []
        if value is None or value in ("", {}) or _is_nan(value):
            return found
        is_list = isinstance(value, list)
        for index, item in enumerate(value if is_list else [value]):
            place = f"{name}[{index}]" if is_list else name
            if first and (isinstance(item, str) or (is_list and as_text(item))):
                item = {first: item}
            if isinstance(item, dict):
                found.append(Fields(item, self._local_times, self, f"{self._at}{place}."))
            elif item is not None:
                self.skip(place, "an object" if is_list else "a list of objects")
        return found

    def warnings(self) -> list[str]:
        """What may be a slip, in the whole document, once it has been read."""
        unknown = [
            f"{fields._at}{cut(name, 80)}: unknown field{fields._suggestion(name)}"
            for fields in self._family
            for name in fields._values
            if name not in fields._asked and name != "$schema"
        ]
        zone = "local time" if self._local_times else "UTC"
        bare = [at for at, text in self._times if parse_time(text) is not None and not has_offset(text)]
        return [*unknown, *(f"{at}: the time has no offset, and is read as {zone}" for at in bare)]

    def _suggestion(self, name: str) -> str:
        from difflib import get_close_matches  # only `validate` needs it

        return "".join(f"; did you mean {near}?" for near in get_close_matches(name[:80].lower(), self._asked, 1, 0.75))
