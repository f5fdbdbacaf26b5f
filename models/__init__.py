"""Pydantic models of the documents that runhud reads.

The names exported here, and the fields reached through them, are runhud's public Python API. A model accepts whatever
its schema accepts, skips unknown fields, and keeps unknown enum values and timestamps as written.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .aisa import AisaTaskState
    from .cohorte import CohorteSnapshot
    from .cohorte_engine import CohorteEngineExport
    from .devthink import DevthinkProgress
    from .paperclip import PaperclipObservation
    from .paperclip_report import PaperclipReport
    from .rulebase import RulebaseDryRun
    from .runhud import RunhudRun

__all__ = [
    "AisaTaskState",
    "CohorteEngineExport",
    "CohorteSnapshot",
    "DevthinkProgress",
    "PaperclipObservation",
    "PaperclipReport",
    "RulebaseDryRun",
    "RunhudRun",
]

_MODULES = {
    "AisaTaskState": ".aisa",
    "CohorteSnapshot": ".cohorte",
    "CohorteEngineExport": ".cohorte_engine",
    "DevthinkProgress": ".devthink",
    "PaperclipObservation": ".paperclip",
    "PaperclipReport": ".paperclip_report",
    "RulebaseDryRun": ".rulebase",
    "RunhudRun": ".runhud",
}


def __getattr__(name: str) -> object:
    """Imports a model on first use: importing all eight would delay the dashboard's first row."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
