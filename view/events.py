"""A run's events, one to a line."""

from ..core.domain.run import Event
from ..core.times import local
from .lines import Line


def event_line(event: Event, now: float) -> Line:
    if event.kind == "notice" and event.at is None:
        return [(f"! {event.text}", "warn")]
    today = event.at is not None and local(event.at, "%F") == local(now, "%F")
    return [
        ("" if event.at is None else local(event.at, "%H:%M:%S " if today else "%b %d %H:%M:%S "), "dim"),
        (f"[{event.agent}] " if event.agent else "", "busy"),
        ("" if event.kind in ("log", "change") else f"{event.kind}: ", "dim"),
        (event.text, ""),
    ]
