"""The stored form of what is remembered about every run. It is JSON, and outlives any change to `Summary`.

Users' files hold these names for good. Add a field with a default, and never rename one or change its meaning.
"""

import sys
from functools import lru_cache
from typing import cast

import msgspec

from .... import masking
from ...domain.checks import Launch
from ...domain.gate import OutsideDecision
from ...domain.run import Flag, Kind, Number, RunKey, Tokens, Usage
from ...domain.status import Status
from ...domain.summary import Location, Summary
from .database import DatabaseError


class Spent(msgspec.Struct, omit_defaults=True, gc=False):
    """Tokens, with all that their price depends on. See `Usage`."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    model: str | None = None
    at: Number | None = None
    cost: Number | None = None
    whole: bool = True
    request_length: int = 0
    mode: str = ""
    region: str = ""
    hour_writes: int = 0
    searches: int = 0
    of_no_kind: Number = 0
    longest_request: int = 0


class Figures(msgspec.Struct, omit_defaults=True, gc=False):
    title: str
    status: Status
    updated: Number
    written_ns: int = 0  # its file's time
    started: Number | None = None
    dated_by_file: bool = False
    project: str = ""  # empty if it is named after a folder, since that depends on what is watched
    state: str | None = None
    stage: str = ""
    failure: str = ""
    voided_by: tuple[tuple[str, str], ...] = ()  # the name and wording of each flag that voids its success
    needs_nobody: bool = False
    is_conversation: bool = False
    last_command_failed: bool = False
    tokens: Number | None = None
    token_counts: tuple[int, int, int, int] | None = None  # input, output, cache read, cache write
    cost: Number | None = None  # the producer's own, and never runhud's estimate
    cost_estimated: bool = False
    subscription: bool = False
    spent: tuple[Spent, ...] = ()
    parts: int = 1
    budget_used: Number | None = None
    cost_limit: Number | None = None
    checks: tuple[int, int] = (0, 0)  # passed, failed
    executions: tuple[int, int, int] = (0, 0, 0)  # passed, with a verdict, with none
    kind: Kind = "run"
    series: str = ""
    launch: tuple[str, str, Number] | None = None  # id, candidate, time
    cases: str = ""
    spec_version: str = ""
    has_matrix: bool = False
    stopped_short: bool = False
    outside_decisions: tuple[tuple[str, str, str, str, Number | None], ...] = ()  # gate, what, action, by, time
    shape: int = 0
    spending: int = 0


_encoder, _decoder = msgspec.json.Encoder(), msgspec.json.Decoder(Figures)
_masked = lru_cache(256)(masking.mask)  # many runs share a stage, and most have no failure


def _spent(usage: Usage) -> Spent:
    return Spent(*usage.tokens, *usage[1:])  # a test holds the two in the same order


def _usage(spent: Spent) -> Usage:
    fresh, output, read, written, model, *terms = msgspec.structs.astuple(spent)
    return Usage(Tokens(fresh, output, read, written), None if model is None else sys.intern(model), *terms)


def figures_in(summary: Summary, series: str) -> Figures:
    """`series` is the summary's, with a folder's real path."""
    summary = summary.unpriced()
    first_launch = summary.losers[0].launch if summary.losers else None  # a retry stays in it
    figures = Figures(
        title=summary.title,
        status=summary.status,
        updated=summary.updated,
        written_ns=summary.location.mtime_ns,
        started=summary.started,
        dated_by_file=summary.dated_by_file,
        project="" if summary.project_is_folder else summary.project,
        state=summary.state,
        stage=summary.stage,
        failure=summary.struggle,
        voided_by=tuple([(flag.name, flag.wording) for flag in summary.flags if flag.voids_success]),
        needs_nobody=summary.needs_nobody,
        is_conversation=summary.open_ended,
        last_command_failed=summary.last_command_failed,
        tokens=summary.tokens,
        token_counts=summary.token_counts,
        cost=summary.cost,
        cost_estimated=summary.cost_estimated,
        subscription=summary.subscription,
        spent=tuple(map(_spent, summary.spent)),
        parts=summary.parts,
        budget_used=summary.budget_used,
        cost_limit=summary.cost_limit,
        checks=summary.check_counts,
        executions=summary.execution_counts,
        kind=cast(Kind, sys.intern(summary.kind)),  # msgspec omits a default only if it is the very same object
        series=series,
        launch=first_launch or summary.launch,
        cases=summary.cases,
        spec_version=summary.spec_version,
        has_matrix=summary.has_matrix,
        stopped_short=summary.stopped_short,
        outside_decisions=summary.outside_decisions,
        shape=summary.shape,
        spending=summary.spending,
    )
    if figures.is_conversation:
        figures.state, figures.stage, figures.failure = None, "", ""
    return figures


def pack(figures: Figures) -> str:
    """Masks any secrets. Raises UnicodeError for text that is no Unicode."""
    title, stage, failure = map(_masked, (figures.title, figures.stage, figures.failure))
    return _encoder.encode(msgspec.structs.replace(figures, title=title, stage=stage, failure=failure)).decode()


def unpack(packed: bytes | str, key: RunKey, path: str) -> Summary:
    """Returns the run as it was last seen, with no prices. Raises DatabaseError."""
    try:
        figures = _decoder.decode(packed)
    except (msgspec.DecodeError, UnicodeError, TypeError) as error:
        raise DatabaseError(f"the figures of {key} in it are damaged") from error
    return Summary(
        key=key,
        location=Location(path, figures.written_ns),
        title=figures.title,
        status=figures.status,
        updated=figures.updated,
        started=figures.started,
        dated_by_file=figures.dated_by_file,
        project=sys.intern(figures.project),
        state=None if figures.state is None else sys.intern(figures.state),
        stage=sys.intern(figures.stage),
        struggle=sys.intern(figures.failure),
        flags=tuple([Flag(name, wording, voids_success=True) for name, wording in figures.voided_by]),
        needs_nobody=figures.needs_nobody,
        open_ended=figures.is_conversation,
        last_command_failed=figures.last_command_failed,
        tokens=figures.tokens,
        token_counts=Tokens(*figures.token_counts) if figures.token_counts else None,
        cost=figures.cost,
        cost_estimated=figures.cost_estimated,
        subscription=figures.subscription,
        spent=tuple(map(_usage, figures.spent)),
        parts=figures.parts,
        budget_used=figures.budget_used,
        cost_limit=figures.cost_limit,
        check_counts=figures.checks,
        execution_counts=figures.executions,
        kind=figures.kind,
        series=sys.intern(figures.series),
        launch=Launch(*figures.launch) if figures.launch else None,
        cases=sys.intern(figures.cases),
        spec_version=figures.spec_version,
        has_matrix=figures.has_matrix,
        stopped_short=figures.stopped_short,
        outside_decisions=tuple(map(OutsideDecision._make, figures.outside_decisions)),
        shape=figures.shape,
        spending=figures.spending,
    )
