"""Runs that their source no longer has: what is left of one, and when two sightings are of the same run."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from ..numbers import total
from ..times import iso
from .run import GONE, Run, RunAction, RunKey, total_tokens
from .spend.costs import add_up, pricing_of
from .status import ENDED
from .summarizing import outline
from .summary import Location, Summary

_STILL_GOING = ("running", "queued", "waiting")
FORGET = RunAction("forget", "erases it from history, with its versions and decisions")


class PastSelection(NamedTuple):
    """Some of the past runs. There may be very many, so the store holds only those that it is asked for."""

    kind: Literal["all", "evals", "named", "titled", "usual", "recent"]
    name: str = ""  # for "named" a key, an id or the start of one, and for "titled" a title

    def takes(self, run_id: str, is_eval: bool) -> bool:
        """Whether it may include such a run."""
        if self.kind == "named":
            return run_id.startswith(self.name) or self.name.endswith(run_id)
        return is_eval or self.kind != "evals"


ALL_PAST = PastSelection("all")
PAST_EVALS = PastSelection("evals")  # what Checks and Dry runs show
USUAL_PAST = PastSelection("usual")  # enough to tell what is usual for the newest present runs
RECENT_PAST = PastSelection("recent")  # those that may have spent today


class Past(NamedTuple):
    """The past runs in a snapshot: those that were asked for, and the failures that nobody has seen."""

    runs: Mapping[RunKey, Summary] = {}
    newest: Sequence[Summary] = ()
    total: int = 0  # of all past runs, held or not
    included: frozenset[PastSelection] = frozenset()

    def includes(self, selection: PastSelection) -> bool:
        return selection in self.included or ALL_PAST in self.included


class Traces(NamedTuple):
    """How much history holds of a run, besides its figures."""

    versions: int
    decisions: int
    open_claims: int  # among the decisions


class Sighting(Protocol):
    @property
    def started(self) -> float | None: ...

    @property
    def updated(self) -> float: ...


def is_eval(summary: Summary) -> bool:
    return summary.kind != "run" or summary.has_matrix


def is_same_run(one: Sighting, other: Sighting) -> bool:
    """For a format that reuses ids. The later sighting is of another run if it also started later."""
    if one.started is None or other.started is None or iso(one.started) == iso(other.started):
        return True
    first, second = (one, other) if one.started < other.started else (other, one)
    return first.updated > second.updated  # then its start was put back, and it has gone on


def dated_key(key: RunKey, started: float | None) -> RunKey:
    """The key of a run whose id a later run has taken."""
    return key._replace(id=f"{key.id}@{iso(started)}")


def undated_key(summary: Summary) -> RunKey:
    """The key that the run had while it was present."""
    if not summary.is_past:
        return summary.key
    return summary.key._replace(id=summary.key.id.removesuffix(f"@{iso(summary.started)}"))


def as_past(summary: Summary) -> Summary:
    """What is true of a run once it has gone. It asks nothing, and nobody knows how an unfinished one ended."""
    return summary.replace(
        status="unknown" if summary.status in _STILL_GOING else summary.status,
        flags=(*(flag for flag in summary.flags if flag.voids_success), GONE),
        location=Location(summary.location.path, summary.location.mtime_ns),
        struggle=summary.struggle if summary.status in ENDED else "",
        struggling=0,
        gate_summaries=(),
        limits=(),
        hovering=(),
        asker=None,
        signs=(),
        skipped=(),
        additions=(),
        losers=(),
        held=False,
        remark="",
        stint=None,
        process=None,
    )


def as_past_run(last_version: Run, past: Summary) -> Run:
    """Changes a run's last recorded version, which may be older than its summary, so that it reads as past."""
    for phase in last_version.phases:
        for part in (phase, *phase.agents, *phase.iterations):
            if part.status in ("running", "waiting"):
                part.status = "unknown"
    if last_version.tokens != past.tokens:  # a command has read it since, and those remember only figures
        last_version = last_version.replace(tokens=past.tokens, usage=outline(past).usage)
    return last_version.replace(status=past.status, flags=past.flags, gates=(), next=None, asker=None, tmux_pane=None)


def with_lost_parts(present: Summary, remembered: Summary) -> Summary:
    """Gives a run that has lost some of its files what it spent in them. Neither summary may be priced."""
    if present.parts >= remembered.parts:
        return present
    has_gone_on = present.updated > remembered.updated
    if has_gone_on:
        # Of two sums with the same pricing, the larger includes the other.
        by_size = sorted((*remembered.spent, *present.spent), key=lambda usage: usage.all_tokens)
        spent = tuple(add_up({pricing_of(usage): usage for usage in by_size}.values()))
        tokens = total(usage.all_tokens for usage in spent)
        present = present.replace(spent=spent, tokens=tokens, token_counts=total_tokens(spent))
    else:
        present = present.replace(
            spent=remembered.spent,
            tokens=remembered.tokens,
            token_counts=remembered.token_counts,
            cost=remembered.cost,
            cost_estimated=remembered.cost_estimated,
            updated=remembered.updated,
        )
    is_stand_in = present.needs_nobody and not remembered.needs_nobody  # only its sub-agents' files are left
    return present.replace(parts=remembered.parts, title=remembered.title if is_stand_in else present.title)
