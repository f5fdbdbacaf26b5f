"""The lines above a run's phases: Why it stopped, what to do Next, and the Time that it has taken."""

from collections.abc import Iterator

from ...core.domain.attention import SKEW, STALE, condition_of, last_heard
from ...core.domain.run import LOOPING, UNREACHABLE
from ...core.domain.status import ENDED, Status
from ...core.domain.usual import is_ticking, seconds_so_far
from ...core.domain.waits import waited_between
from ...core.session.inspection import Inspection
from ...core.text import age, duration
from ...core.times import clock_time
from ..gates.requests import action_sent_rows, command_rows
from ..text.lines import (
    LONGEST_NOTE,
    Canvas,
    Line,
    Row,
    paragraph,
)
from .checks import note_rows
from .next_step import next_words

_STRUGGLING = 3  # agents that Why names; the tree has them all


def why_of(inspection: Inspection, canvas: Canvas) -> tuple[str | None, Status]:
    run, condition = inspection.run, condition_of(inspection.summary, canvas.now, canvas.stale_after)
    silence = f"no update for {age(canvas.now - last_heard(inspection.summary, canvas.now))}"
    if STALE in condition.flags:
        return "; ".join(filter(None, (run.why, silence))), "waiting"
    if (flag := condition.leading_flag) and flag.name == LOOPING.name:
        return f"{flag.wording}: {LOOPING.wording}", "failed"
    if inspection.summary.may_idle and condition.status == "idle":
        return f"{silence}; its files do not say whether it ended", "idle"
    if run.status == "unknown" and inspection.summary.is_past:
        return "nothing says how it ended", "unknown"
    if run.status == "unknown" and run.stage and not run.why:
        return f"it says “{run.stage}”, a status that runhud does not know", "unknown"
    return run.why, "failed" if run.flags and run.status == "running" else run.status


def _what_is_left(inspection: Inspection, now: float) -> str:
    """Of a past run."""
    if inspection.loaded is None:
        return f"it is no longer in its file, and {inspection.trouble}"
    if inspection.loaded.document is None:
        return "it is no longer in its file; history kept only its totals"
    if inspection.run.updated < inspection.summary.updated and not inspection.summary.dated_by_file:
        return f"it is no longer in its file; this is how it was at {clock_time(inspection.run.updated, now)}"
    return "it is no longer in its file; shown as last recorded"


def _how_to_stop(inspection: Inspection, canvas: Canvas) -> str | None:
    """For a run that loops, if it can be stopped from here."""
    is_looping = any(flag.name == LOOPING.name for flag in inspection.run.flags)
    if not is_looping or canvas.read_only or not any(action.name == "stop" for action in inspection.actions):
        return None
    return "give its id to `runhud do stop`" if canvas.printed else f"press {canvas.key_of('actions')}"


def advice_rows(inspection: Inspection, canvas: Canvas) -> Iterator[Row]:
    run, width = inspection.run, canvas.width
    if inspection.summary.is_past:
        yield from paragraph([("Past  ", "dim")], _what_is_left(inspection, canvas.now), width, "dim")
    elif UNREACHABLE in inspection.summary.flags:
        text = f"{run.key.host} is unreachable, so this is how the run was last seen. Problems says why"
        yield from paragraph([("Old   ", "warn")], text, width, "warn")
    elif inspection.trouble:
        yield from paragraph(
            [("Old   ", "warn")], f"this is its last good version: {inspection.trouble}", width, "warn"
        )
    if (ahead := run.updated - canvas.now) > SKEW:
        text = f"its own time is {age(ahead)} in the future, so its file's time gives its age"
        if (file_ahead := last_heard(inspection.summary, canvas.now) - canvas.now) > SKEW:
            text = f"its file is dated {age(file_ahead)} ahead, so its age is unknown"
        yield from paragraph([("Clock ", "warn")], text, width, "warn")
    why, status = why_of(inspection, canvas)
    if why:
        tone = "bad" if status in ("failed", "error", "blocked") else ""
        yield from paragraph([("Why   ", "dim")], why, width, tone, limit=LONGEST_NOTE, key="why", subject=inspection)
    struggling = () if run.status in ENDED or canvas.printed else run.struggling[:_STRUGGLING]
    for index, agent in enumerate(struggling):
        lead: Line = [("      " if why or index else "Why   ", "dim")]
        text = f"{agent.name} is {agent.struggle or 'struggling'}"
        if agent.trouble:
            text += f": {agent.trouble}"
        yield from paragraph(lead, text, width, "warn", limit=LONGEST_NOTE, key=("why", index), subject=agent)
    if inspection.recorded_at is None:
        yield from action_sent_rows(inspection.summary, canvas)
    if run.next and inspection.recorded_at is None:
        text = next_words(inspection, run.next, canvas)
        yield from paragraph(
            [("Next  ", "dim")], text, width, "bold", limit=LONGEST_NOTE, key="next", subject=inspection
        )
        if inspection.next_command:
            yield from command_rows(inspection.next_command, canvas, indent=6)
    elif (stop := _how_to_stop(inspection, canvas)) and inspection.recorded_at is None:
        yield from paragraph([("Next  ", "dim")], f"stop it ({stop})", width, "bold", key="next", subject=inspection)
    yield from note_rows(run.notes, width)


def waited_seconds(inspection: Inspection, canvas: Canvas) -> float | None:
    """For a person, in all. None if no wait is known."""
    condition = condition_of(inspection.summary, canvas.now, canvas.stale_after)
    until = canvas.now if is_ticking(condition) else inspection.run.updated
    return waited_between(inspection.waits, 0, until) if inspection.waits else None


def time_words(inspection: Inspection, canvas: Canvas) -> str | None:
    """How long it has taken, and how much of that it waited."""
    condition = condition_of(inspection.summary, canvas.now, canvas.stale_after)
    seconds, waited = seconds_so_far(inspection.summary, condition, canvas.now), waited_seconds(inspection, canvas)
    if waited is None:
        return None if seconds is None else duration(seconds)
    waiting = f"{duration(waited)} waiting for a person"
    return waiting if seconds is None else f"{duration(max(seconds - waited, 0))} at work, {waiting}"


def time_line(inspection: Inspection, canvas: Canvas, now: float) -> Line:
    return [("Time  ", "dim"), (time_words(inspection, canvas._replace(now=now)) or "", "")]
