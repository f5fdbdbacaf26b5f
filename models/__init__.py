"""Pydantic models of the documents that runhud reads.

The names exported here, and the fields reached through them, are runhud's public Python API. A model accepts whatever
its schema accepts, skips unknown fields, and keeps unknown enum values and timestamps as written.
"""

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
