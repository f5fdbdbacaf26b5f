"""The recorded versions of a host's runs, which are in that host's history."""

from collections.abc import Callable, Mapping
from typing import Any

from ...domain.run import Run
from ...domain.spend.forecast import Forecast
from ...domain.summary import Summary
from ...domain.waits import Wait
from ...sources.base import Loaded
from ..history.database import DatabaseError
from ..history.versions import Version
from .adoption import Adoption
from .link import HostError
from .messages import Forecasts, LastGood, Ref, Request, Versions, Waits


class HostRecords:
    """Its methods are those of `RecordedVersions`."""

    def __init__(self, call: Callable[[Request[Any]], Any], adopt: Adoption) -> None:
        """`call` raises HostError."""
        self._call, self._adopt = call, adopt

    def of(self, summary: Summary) -> list[Version]:
        try:
            return self._call(Versions(Ref.to(summary)))
        except HostError as error:
            raise DatabaseError(str(error)) from error

    def forecasts(self, summary: Summary, run: Run, now: float) -> Mapping[str, Forecast]:
        try:
            return self._call(Forecasts(Ref.to(summary))) if run.status == "running" and run.budgets else {}
        except HostError:
            return {}

    def waits(self, summary: Summary) -> list[Wait]:
        try:
            return self._call(Waits(Ref.to(summary)))
        except HostError:
            return []

    def last_good(self, summary: Summary) -> Loaded | None:
        try:
            whole = self._call(LastGood(Ref.to(summary)))
        except HostError:
            return None
        return self._adopt.loaded(whole, summary.key) if whole else None
