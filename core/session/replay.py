"""Steps back through one run's recorded versions. It reads the disk."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..domain.changes import changes
from ..domain.summarizing import summarize
from ..domain.summary import Summary
from ..sources.base import Loaded
from ..store.history.versions import Version
from ..store.store import Store
from .inspection import Inspection


class Frame(NamedTuple):
    inspection: Inspection
    back: int  # steps from live
    number: int
    of: int
    changes: Sequence[str]


class Replay:
    def __init__(self, store: Store, live: Summary) -> None:
        self._store, self.live = store, live

    @cached_property
    def _versions(self) -> list[Version]:
        """Read once, so that versions recorded meanwhile do not shift the steps."""
        return self._store.versions(self.live)

    def _load(self, version: Version) -> Loaded:
        return self._store.load(self.live.replace(version=version.id))

    def frame(self, back: int) -> Frame | None:
        """None if nothing was recorded. Raises DatabaseError or UnreadableError."""
        versions = self._versions
        if not versions:
            return None
        # The last version is usually what is on screen already, and a first step to it would seem to do nothing.
        skips_last = len(versions) > 1 and versions[-1].shape == self.live.shape
        reach = len(versions) - 1 if skips_last else len(versions)
        back = min(back, reach)
        index = reach - back
        loaded = self._load(versions[index])
        summary = summarize(loaded.run, loaded.location).replace(
            version=versions[index].id, project=self.live.project, clock_ahead=self.live.clock_ahead
        )
        changed = list(changes(self._load(versions[index - 1]).run, loaded.run)) if index else ["first seen"]
        inspection = Inspection(summary, loaded.run, loaded, recorded_at=versions[index].at)
        return Frame(inspection, back, index + 1, len(versions), changed)
