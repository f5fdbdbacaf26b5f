"""Fills `{name}` placeholders in a command, so that a value can never become an option or a second argument."""

import re
from collections.abc import Mapping, Sequence

from ..text import UNSAFE, cut

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


class UnsafeValueError(ValueError):
    """The message names the value."""


def is_safe(value: str) -> bool:
    return bool(value) and not value.startswith("-") and not UNSAFE.search(value)


def fill(template: Sequence[str], values: Mapping[str, str | None]) -> tuple[str, ...]:
    """Fills placeholders in one pass, each within its argument. One that is a whole argument and None is dropped."""

    def value(name: str) -> str:
        text = values[name]
        if text is not None and not is_safe(text):
            raise UnsafeValueError(
                f"the {name} {cut(text, 200)!r} is empty, begins with '-' or holds a control character"
            )
        return text or ""

    absent = {f"{{{name}}}" for name, text in values.items() if text is None}
    return tuple(
        PLACEHOLDER.sub(lambda match: value(match[1]) if match[1] in values else match[0], argument)
        for argument in template
        if argument not in absent
    )
