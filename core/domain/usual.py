"""How long a run has taken, and how that and its cost compare with the earlier runs of the same job."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ..numbers import bounded
from .attention import STALE, Condition
from .run import UNREACHABLE
from .status import ENDED
from .summary import Summary

FEWEST_RUNS, _MOST_RUNS = 3, 10
UNUSUAL = 2  # times the usual


class Usual(NamedTuple):
    """The medians of some earlier runs. Each is None unless enough of them tell it."""

    runs: int
    cost: float | None
    seconds: float | None


class Excess(NamedTuple):
    times: float
    of: str  # "cost" or "time"


def is_ticking(condition: Condition) -> bool:
    """Whether a run's time is counted up to now. That of an ended, idle or silent run stops at its last update."""
    is_under_way = condition.status in ("queued", "running", "waiting") or condition.attention == "gate"
    return is_under_way and STALE not in condition.flags and UNREACHABLE not in condition.flags


def seconds_of(summary: Summary, until: float | None = None) -> float | None:
    """From its start to its last update, or to `until`."""
    end = summary.updated if until is None else max(until, summary.updated)
    return None if summary.started is None or summary.started > end else end - summary.started


def seconds_so_far(summary: Summary, condition: Condition, now: float) -> float | None:
    return seconds_of(summary, now if is_ticking(condition) else None)


def _median(figures: Iterable[float | None]) -> float | None:
    from statistics import median  # imported late: it takes 8 ms, and `list --json` does without it

    known = [bounded(figure) for figure in figures if figure is not None]
    return median(known) if len(known) >= FEWEST_RUNS else None


def usual_of(summary: Summary, newest_first: Iterable[Summary]) -> Usual | None:
    """Of the runs that ended before this one's last update, and have its format, project and title."""
    job = summary.title, summary.project, summary.key.format
    same_job = (run for run in newest_first if (run.title, run.project, run.key.format) == job)
    earlier = (run for run in same_job if run.status in ENDED and run.updated < summary.updated)
    runs = list(islice(earlier, _MOST_RUNS))
    if len(runs) < FEWEST_RUNS:
        return None
    return Usual(len(runs), _median(run.price.whole for run in runs), _median(map(seconds_of, runs)))


def excess_of(usual: Usual | None, cost: float | None, seconds: float | None) -> Excess | None:
    """Its cost, if that is far above the usual, or else its time."""
    if usual is None:
        return None
    for what, own, usually in (("cost", cost, usual.cost), ("time", seconds, usual.seconds)):
        if own is not None and usually and usually > 0 and own >= UNUSUAL * usually:
            return Excess(bounded(bounded(own) / usually), what)
    return None
