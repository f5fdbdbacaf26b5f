"""Reads the recorded versions of any run, present or past: whole, as a log, and for a forecast."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from ...domain.past import as_past_run, is_same_run
from ...domain.run import Run
from ...domain.spend.forecast import WINDOW, Forecast, Sample, forecast, sample
from ...domain.summarizing import outline
from ...domain.summary import Summary
from ...domain.waits import STOPPED, Wait, resumed_at, waiting_since
from ...sources.base import Loaded
from ...sources.logs.tracks import Track
from ...system.files import UnreadableError
from ...text import short_path
from .database import DatabaseError
from .earlier_releases import FormerKeys
from .real_paths import RealPaths
from .remembered import identifying_start, rows_of, rows_under
from .run_versions import RunVersions, Selection
from .version_track import VersionTrack
from .versions import AS_LAST_SEEN, History, Version, unpack

_SAMPLES = 24
_SAMPLED_RUNS = 220  # a few more than the forecaster follows
_MOST_WAITS = 100  # the latest of a run's. Each takes the reading of two versions


class RecordedVersions:
    """Every method reads the disk, so keep them off the UI loop."""

    def __init__(self, history: History, real_paths: Callable[[], RealPaths] = RealPaths) -> None:
        self._history, self._former_keys, self._real_paths = history, FormerKeys(history), real_paths
        # A cache for each run, so that the samples of runs that have gone do not pile up.
        self._sampler_for = lru_cache(_SAMPLED_RUNS)(lambda _key: lru_cache(_SAMPLES)(self._read_sample))
        self._wait = lru_cache(10 * _MOST_WAITS)(self._read_wait)

    def _versions(self, summary: Summary) -> RunVersions:
        """Raises DatabaseError."""
        real_paths, rows = self._real_paths(), []
        with self._history.database.reading() as connection:
            if connection and summary.is_past:
                rows = rows_of(connection, summary, real_paths)
            elif connection and identifying_start(summary) is not None:
                rows = [row for row in rows_under(connection, summary.key) if not is_same_run(row, summary)]
        if summary.is_past:
            return RunVersions(self._history.database, [Selection.of_row(row.id) for row in rows])
        return self._former_keys.versions(summary.key, except_rows={row.id for row in rows})

    def of(self, summary: Summary) -> list[Version]:
        """The oldest first. Raises DatabaseError."""
        return list(self._versions(summary))

    def load(self, summary: Summary) -> Loaded:
        """Loads the version that a summary is of, or else a past run's last. Raises UnreadableError.

        A past run with no version has no document either, and is as much as its figures tell.
        """
        try:
            if summary.version is not None:
                loaded = self._history.load(summary.version)
            elif last := self._versions(summary).last():
                loaded = self._history.load(last.id, as_last_seen=True)
            else:
                return Loaded(outline(summary), summary.location, None, [])
        except DatabaseError as error:
            raise UnreadableError(f"history cannot be read: {error}") from error
        run = loaded.run.replace(key=summary.key)
        if summary.is_past and summary.version is None:
            run = as_past_run(run, summary)
        return loaded._replace(run=run)

    def last_loaded(self, summaries: Sequence[Summary], is_wanted: Callable[[bytes], bool]) -> Iterator[Loaded | None]:
        """As `load`, but quicker for many. `is_wanted` is given each version's JSON before that is parsed.

        It gives None for a run that has no version, is not wanted, or cannot be read.
        """
        real_paths, stored = self._real_paths(), dict[int, tuple[int, str, bytes]]()
        with suppress(DatabaseError), self._history.database.reading() as connection:
            for index, summary in enumerate(summaries):
                if connection and not summary.figures_only:
                    ids = (
                        [summary.version]
                        if summary.version
                        else [row.last_version for row in rows_of(connection, summary, real_paths)]
                    )
                    query = f"select id, format, {AS_LAST_SEEN} from versions where id = ?"
                    stored[index] = connection.execute(query, (max(filter(None, ids), default=None),)).fetchone()
        for index in range(len(summaries)):
            version = stored.get(index)
            try:
                yield unpack(*version) if version and is_wanted(zlib.decompress(version[2])) else None
            except (DatabaseError, zlib.error):
                yield None

    def last_good(self, summary: Summary) -> Loaded | None:
        """The recorded version that matches a summary whose file is broken."""
        with suppress(DatabaseError):
            last = self._versions(summary).last()
            if last and last.shape == summary.shape:
                return self._history.load(last.id, as_last_seen=True)
        return None

    def _read_wait(self, last_stopped: int, resumed: int) -> Wait | None:
        stopped = self._history.load(last_stopped).run
        if (since := waiting_since(stopped)) is None:
            return None
        return Wait(since, resumed_at(self._history.load(resumed).run, after=stopped.updated))

    def waits(self, summary: Summary) -> list[Wait]:
        """The waits for a person that the run's recorded versions show to have ended."""
        try:
            ends = sorted(islice(self._versions(summary).changes_from(STOPPED), _MOST_WAITS))
            return [wait for stopped, resumed in ends if (wait := self._wait(stopped.id, resumed.id))]
        except DatabaseError:
            return []

    def _read_sample(self, version: int) -> Sample:
        return sample(self._history.load(version).run)

    def forecasts(self, summary: Summary, run: Run, now: float) -> dict[str, Forecast]:
        """By budget name."""
        if run.status != "running" or not run.budgets:
            return {}
        try:
            latest = sorted(islice(self._versions(summary).before(), _SAMPLES))
            sample_of = self._sampler_for(summary.key)
            return forecast(run, [sample_of(version.id) for version in latest if version.at >= now - WINDOW])
        except DatabaseError:
            return {}

    def track(self, summary: Summary, is_wanted: Callable[[], bool]) -> Track:
        """What changed between the run's recorded versions, as a log. Raises UnreadableError, as the track does."""
        try:
            return VersionTrack(self._history, self._versions(summary), is_wanted)
        except DatabaseError as error:
            raise UnreadableError(f"{short_path(str(self._history.database.path))}: {error}") from error
