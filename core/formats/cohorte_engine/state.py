"""What an export says of its run's state."""

from ....models import cohorte_engine as model
from ...domain.status import Status
from ...times import parse_time

STATUS: dict[str, Status] = {
    "queued": "queued",
    "running": "running",
    "paused": "paused",
    "failed": "failed",
    "cancelled": "cancelled",
    "completed": "completed",
    "waiting_user": "waiting",
    "waiting_auth": "blocked",
    "waiting_quota": "blocked",
    "blocked": "blocked",
    "blocked_uncertain": "blocked",
}


def last_heard(export: model.CohorteEngineExport) -> float | None:
    """Returns the time of the run's last update or event. A long build shows only in its events."""
    times = (export.run.updated_at, *(event.occurred_at for event in export.events[-1:]))
    return max(filter(None, map(parse_time, times)), default=None)


def pending_requests(export: model.CohorteEngineExport) -> list[model.Request]:
    """Returns the requests that await an answer. A run that is over has none, though the engine lists them."""
    over = export.run.state.status in ("cancelled", "completed")
    return [request for request in export.requests if request.status == "pending" and not over]
