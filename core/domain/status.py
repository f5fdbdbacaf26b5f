"""The status of a run, a phase, an agent or an execution, and the groups of statuses that rules ask about."""

from typing import Literal, get_args

Status = Literal[
    "queued", "running", "waiting", "paused", "blocked", "idle",
    "completed", "failed", "error", "cancelled", "skipped", "unknown",
]  # fmt: skip
STATUSES: dict[str, Status] = {status: status for status in get_args(Status)}
ENDED = frozenset[Status]({"completed", "failed", "error", "cancelled", "skipped"})
FAILED = frozenset[Status]({"failed", "error"})
UNDER_WAY = frozenset[Status]({"queued", "running", "waiting", "paused", "blocked"})
VERDICTS: dict[Status | None, bool] = {"completed": True, "failed": False}  # any other status judges nothing
