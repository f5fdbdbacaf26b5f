"""Arithmetic on other people's numbers, which may be huge or unknown."""

import sys
from collections.abc import Iterable

Number = int | float  # the cache gives each back as it was, where a plain `float` would turn 8 into 8.0
LARGEST = sys.float_info.max


def bounded(number: float) -> float:
    """JSON's integers have no upper limit, and sums of its floats overflow."""
    if -LARGEST <= number <= LARGEST:
        return float(number)
    return LARGEST if number > 0 else -LARGEST


def total(numbers: Iterable[float | None]) -> float | None:
    """The sum of those that are known, or None if none is."""
    known = [bounded(number) for number in numbers if number is not None]
    return bounded(sum(known)) if known else None
