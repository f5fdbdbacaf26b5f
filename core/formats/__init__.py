"""One module or folder for each producer. Nothing else in runhud knows a producer's field names."""

from functools import cache
from importlib import import_module

from .base import Format

NAMES = ("cohorte", "runhud", "paperclip", "rulebase", "aisa", "cohorte-engine", "devthink")


@cache
def named(name: str) -> Format:
    """Imports the format on first use: pydantic takes longer to load than a cached list takes to show."""
    return import_module(f"{__name__}.{name.replace('-', '_')}").FORMAT
