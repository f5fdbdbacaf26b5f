"""Gives the screens runs that are only in history, and forecasts. It reads the disk, so keep it off the UI loop."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from ..domain.forecast import WINDOW, Forecast, Sample, forecast, sample
from ..domain.run import Kind, Run, RunKey
from ..domain.summarizing import summarize
from ..domain.summary import Summary
from ..ingest.loading import Loaded, Loader
from ..ingest.projects import with_project
from ..system.files import UnreadableError, is_within
from ..text import path_text
from .database import DatabaseError
from .versions import History

_SAMPLES = 24


class PastRuns:
    def __init__(
        self, history: History, roots: Sequence[str], priced: Callable[[Summary], Summary] = lambda summary: summary
    ) -> None:
        self._priced = priced
        self.history = history
        self._roots = [path_text(root) for root in roots]
        self._sample = lru_cache(200 * _SAMPLES)(self._read_sample)
        self._summaries: dict[Kind, dict[int, Summary]] = {}

    def load(self, summary: Summary, loader: Loader | None = None) -> Loaded:
        """From disk or from history, whichever the summary came from. Raises UnreadableError."""
        if summary.version is None:
            return (loader or Loader()).load(summary)
        try:
            return self.history.load(summary.version)
        except DatabaseError as error:
            raise UnreadableError(f"history cannot be read: {error}") from error

    def last_good(self, summary: Summary) -> Loaded | None:
        """The recorded version that matches a summary whose file is broken."""
        with suppress(DatabaseError):
            for version in self.history.versions(summary.key)[-1:]:
                if version.shape == summary.shape:
                    return self.history.load(version.id)
        return None

    def departed(self, kind: Kind, on_disk: Mapping[RunKey, Summary]) -> list[Summary]:
        """Runs that were recorded under the watched paths and are no longer there. The recorder reports any trouble."""
        known, found = self._summaries.get(kind, {}), {}
        with suppress(DatabaseError):
            for key, version, path in self.history.last_versions(kind):
                if key not in on_disk and is_within(path, self._roots):
                    with suppress(DatabaseError):
                        found[version] = known.get(version) or self._summary(version)
        self._summaries[kind] = found
        return list(found.values())

    def _summary(self, version: int) -> Summary:
        loaded = self.history.load(version)
        summary = with_project(summarize(loaded.run, loaded.source), self._roots)
        return self._priced(summary)._replace(version=version)

    def _read_sample(self, version: int) -> Sample:
        return sample(self.history.load(version).run)

    def forecasts(self, run: Run, now: float) -> dict[str, Forecast]:
        """By budget name."""
        if run.status != "running" or not run.budgets:
            return {}
        try:
            recent = [version for version in self.history.versions(run.key) if version.at >= now - WINDOW]
            return forecast(run, [self._sample(version.id) for version in recent[-_SAMPLES:]])
        except DatabaseError:
            return {}
