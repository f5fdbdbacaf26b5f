"""Has the panes, a comparison and the recorder share one reading of a huge run, which takes seconds."""

import threading
import weakref
from collections.abc import Hashable
from typing import Any

from ..domain.run import Run
from ..domain.summary import Location, Summary
from ..sources.base import Load, Loaded

HUGE = 1 << 20  # bytes of a document


class SharedLoads:
    """It keeps nothing alive: a run is shared for as long as anyone else holds it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # two at once would be no quicker, and take twice the memory
        self._loaded: dict[Hashable, tuple[weakref.ref[Run], Location, Any, list[Any]]] = {}

    def load(self, summary: Summary, load: Load) -> Loaded:
        """Only a campaign is shared. Nothing is decided on one, for which its file would have to be read afresh."""
        if summary.size < HUGE or summary.kind != "campaign" or summary.gate_summaries:
            return load(summary)
        key = summary.key, summary.location, summary.additions, summary.version, summary.is_past
        with self._lock:
            if (earlier := self._loaded.get(key)) and (run := earlier[0]()):
                return Loaded(run, *earlier[1:])
            loaded = load(summary)
            self._loaded[key] = weakref.ref(loaded.run, lambda _: self._loaded.pop(key, None)), *loaded[1:]
            return loaded
