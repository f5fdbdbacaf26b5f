"""Makes a summary take less memory, for a process that holds very many of them for a long time."""

import sys
from functools import lru_cache

from .run import RunKey
from .summary import Summary


@lru_cache(1_024)
def _shared(counts: tuple[int, int]) -> tuple[int, int]:
    """One tuple for all the runs that have these counts."""
    return counts


def _interned(text: str | None) -> str | None:
    return None if text is None else sys.intern(text)


def compact(summary: Summary) -> Summary:
    """Returns an equal summary. It shares the words that many runs have, and holds each of its own values once."""
    format, scope, id, host = summary.key
    updated, token_counts = summary.updated, summary.token_counts
    spent = [usage._replace(model=sys.intern(usage.model)) if usage.model else usage for usage in summary.spent]
    # Where two fields are equal, both get the same object. The types must match too, since 1 equals 1.0.
    return summary.replace(
        key=RunKey(sys.intern(format), sys.intern(scope), id, host),
        title=id if summary.title == id else summary.title,
        project=sys.intern(summary.project),
        folder=_interned(summary.folder),
        state=_interned(summary.state),
        stage=sys.intern(summary.stage),
        series=sys.intern(summary.series),
        cases=sys.intern(summary.cases),
        spec_version=sys.intern(summary.spec_version),
        struggle=sys.intern(summary.struggle),
        rank=tuple([updated if type(part) is type(updated) and part == updated else part for part in summary.rank]),
        spent=tuple(spent),
        token_counts=spent[0].tokens if spent and spent[0].tokens == token_counts else token_counts,
        check_counts=_shared(summary.check_counts),
    )
