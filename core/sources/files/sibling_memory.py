"""Keeps a gate closed when the sibling file that closed it is emptied or removed, as Devthink's `plan.json` may be."""

import os

from ... import formats
from ...domain.summary import Summary
from .cache import Cache


def without_reopened_gates(cache: Cache, run: Summary) -> Summary:
    """Remembers which siblings a run has while it has no gates, and shows none as long as one of those is missing."""
    if not formats.has_siblings(run.key.format):
        return run
    present = {os.path.basename(file.path) for file in run.additions}
    remembered = cache.closing_siblings(run.key)
    if run.gate_summaries and (missing := remembered - present):
        note = (
            f"a gate that had closed stays hidden, although {', '.join(sorted(missing))} is now missing or unreadable"
        )
        return run.replace(gate_summaries=(), status="unknown", skipped=(*run.skipped, note))
    closing = set() if run.gate_summaries else remembered | present
    if closing != remembered:
        cache.put_closing_siblings(run.key, closing)
    return run
