"""The pull request that the engine opened for a shipped run, and the state of its CI."""

from ....models import cohorte_engine as model
from ...domain.checks import Check
from ..base import joined

_CI: dict[str | None, tuple[bool | None, str]] = {
    "ci_passed": (True, "CI passed"),
    "ci_failed": (False, "CI failed"),
    "ci_pending": (None, "CI pending"),
    "ci_unknown": (None, "CI unknown"),
}


def ci_check(export: model.CohorteEngineExport) -> Check | None:
    """What the engine last heard, or None before it has shipped. It asks on `ship` and `delivery-status` only."""
    for event in reversed(export.events):
        if event.type in ("delivery.confirmed", "delivery.status"):
            data = event.data
            passed, words = _CI.get(data.status, (None, data.status or "CI unknown"))
            details = {"pull request": data.url, "branch": data.branch, "CI checks": data.required_checks}
            return Check("CI", passed, joined(words, data.url, by=" on "), "delivery", details=details)
    return None
