"""The problems of runs that stand all the same. Unlike damage, none of them puts a run in doubt."""

import os
from collections.abc import Iterator

from .. import formats
from ..domain.summary import Problem, Summary
from ..text import cut, short_path


def may_have_problems(summary: Summary) -> bool:
    return bool(summary.skipped or (summary.losers and any(loser.gates for loser in summary.losers)))


def problems_of(summary: Summary, now: float) -> Iterator[Problem]:
    """Only the winning version's fields are reported, since a log repeats a slip on every line."""
    path, name = summary.source.path, cut(summary.key.id, 80)
    yield from (Problem(path, f"run {name}: {text}") for text in summary.skipped)
    if summary.key.scope or not formats.is_keyed_by_project(summary.key.format):
        return
    # Within a folder, a later file is taken for a later version.
    for folder, loser in {os.path.dirname(loser.source.path): loser for loser in summary.losers}.items():
        hidden = (gate for gate in loser.gates if not gate.expired(now) and not summary.asks(gate.id, gate.request))
        if folder != os.path.dirname(path) and (gate := next(hidden, None)):
            yield Problem(
                loser.source.path,
                f"run {name}: the gate “{cut(gate.what, 80)}” in {short_path(loser.source.path)} is hidden by a later "
                f"document with the same id, in {short_path(path)}. If they are two runs, give each a `project`",
            )
