"""runhud's own format, which is already in our vocabulary. People write it by hand, so reading is forgiving."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ....models.runhud import Forgiving, RunhudRun
from ...domain.run import Run
from ...domain.status import ENDED
from ...domain.summary import Location
from ...system.liveness import reporter_sign
from ...text import cut
from ...times import has_offset, is_local_time, parse_time
from ..base import DocumentFormat, Found, shared_keys
from ..events import EventSource
from .logs import logs_of
from .translation import FORMAT_NAME, run_of


class Runhud(DocumentFormat):
    name = FORMAT_NAME
    keys = ("runhud",)
    schema = "runhud-run"
    ranks_by_date = True

    def recognise(self, value: dict[str, Any], path: str) -> Sequence[Found]:
        ours = "runhud" in value and (isinstance(value["runhud"], int) or shared_keys(value, ("id", "status")))
        return [Found(value)] if ours else ()

    def has_local_times(self, document: Any, written: float) -> bool | None:
        return is_local_time(updated, written) if isinstance(updated := document.get("updated"), str) else None

    def build(self, document: Any, location: Location, additions: Sequence[Any]) -> Run:
        run, _ = _read(document, location)
        if run.asker and run.status not in ENDED:
            run.signs = [reporter_sign(run.asker)]
            if (run.signs[0], False) in location.lives:
                _mark_killed(run)
        return run

    def events(self, run: Run, document: Any, location: Location) -> Iterable[EventSource]:
        return logs_of(run, os.path.dirname(location.path))

    def check_strictly(self, document: Any) -> None:
        RunhudRun.model_validate(document)

    def warnings(self, document: Any, location: Location) -> Sequence[str]:
        _, reading = _read(document, location)
        zone = "local time" if location.local_times else "UTC"
        without_offset = [
            f"{path}: the time has no offset, and is read as {zone}"
            for path, text in reading.timestamps
            if parse_time(text) is not None and not has_offset(text)
        ]
        return [*reading.skipped, *_unknown_fields(reading), *without_offset]


def _read(document: dict[str, Any], location: Location) -> tuple[Run, Forgiving]:
    """Returns the run, and the notes on how it was read. Raises ValidationError if a required field is unreadable."""
    reading = Forgiving(lambda text: parse_time(text, location.local_times))
    return run_of(reading.read(RunhudRun, document), reading), reading


def _unknown_fields(reading: Forgiving) -> Iterator[str]:
    """Yields a warning for each field that the models lack, with the one that may have been meant."""
    from difflib import get_close_matches  # only `validate` needs it

    for path, written, model in reading.objects():
        known = type(model).model_fields
        for name in written:
            if name not in known and name != "$schema":
                near = get_close_matches(name[:80].lower(), known, n=1, cutoff=0.75)
                suggestion = f"; did you mean {near[0]}?" if near else ""
                yield f"{path}{cut(name, 80)}: unknown field{suggestion}"


def _mark_killed(run: Run) -> None:
    """Ends a run whose program died before it could write its last version."""
    run.status, run.gates, run.next = "error", (), None
    run.why = "its program was killed, or its machine went down, before the run ended"
    for part in (*run.phases, *(agent for phase in run.phases for agent in phase.agents)):
        if part.status in ("running", "waiting"):
            part.status, part.ended = "error", run.updated


FORMAT = Runhud()
