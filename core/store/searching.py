"""Keeps the answers of the `has:` filter, and has the store search the runs for which it lacks one."""

import time
from collections.abc import Sequence

from ..domain.contents import Hits, Match
from ..domain.query import Query
from ..domain.run import RunKey
from ..domain.summary import Summary
from ..system.worker import Worker, is_wanted
from .store import Store

_PUBLISH_EVERY = 0.2  # seconds
_REST_EVERY, _REST = 0.008, 0.001  # seconds. Without a rest, each key would wait for Python's lock


class _Search:
    """All that belongs to one filter, so that an answer can never be taken for another's."""

    def __init__(self, query: Query) -> None:
        self.phrases, self.sought = query.phrases, query.sought
        self.answers: dict[RunKey, tuple[Summary, Hits]] = {}
        self.matches: dict[RunKey, Match] = {}
        self.wanted: dict[RunKey, Summary] = {}

    def answer(self, summary: Summary, hits: Hits) -> None:
        key = summary.key
        self.answers[key] = summary, hits
        if phrase := next((phrase for phrase in self.sought if phrase in hits), None):
            self.matches[key] = Match(phrase, hits[phrase])
        else:
            self.matches.pop(key, None)
        if self.wanted.get(key) is summary:
            del self.wanted[key]


class Searcher(Worker):
    """Searches in its own thread, since the screen must not wait. What it has found reaches the snapshot."""

    def __init__(self, store: Store) -> None:
        super().__init__("searcher", store.report)
        self._store = store
        self._search = _Search(Query())
        self._batches = 0

    @property
    def left(self) -> int:
        """How many runs are still to be searched."""
        return len(self._search.wanted)

    def seek(self, query: Query) -> None:
        """Ends the last search and frees its answers, unless this filter has the same phrases."""
        if (query.phrases, query.sought) != (self._search.phrases, self._search.sought):
            self._search = _Search(query)
            self.post(self._publish)

    def hits_of(self, phrases: Sequence[str], summary: Summary) -> Hits | None:
        """Answers at once: with None until the run has been searched, and with its last hits once it has changed."""
        search = self._search
        if phrases != search.phrases:
            return None
        searched, hits = search.answers.get(summary.key, (None, None))
        if searched is not summary and searched != summary:
            search.wanted[summary.key] = summary
            self.wake()
        return hits

    def select(self, query: Query, among: Sequence[Summary], now: float, stale_after: float) -> Sequence[Summary]:
        """For a one-off command, which starts no thread: returns the runs that match, once all are searched."""
        self.seek(query)
        selected = query.select(among, now, stale_after, self.hits_of)
        if not self.left:
            return selected
        self.step()
        return query.select(among, now, stale_after, self.hits_of)

    def step(self) -> None:
        search = self._search
        if not search.wanted:
            return
        is_wanted.set(lambda: not self.is_started or (search is self._search and not self.stopped()))
        newest_first = sorted(search.wanted.copy().values(), key=lambda summary: -summary.updated)
        for host in sorted({summary.key.host for summary in newest_first}):  # what is found here waits for no host
            self._go_through(search, [summary for summary in newest_first if summary.key.host == host])

    def _go_through(self, search: _Search, newest_first: Sequence[Summary]) -> None:
        published = rested = time.monotonic()
        for summary, hits in self._store.search(search.phrases, newest_first):
            if search is not self._search or self.stopped():
                return
            search.answer(summary, hits)
            if self.is_started and time.monotonic() - rested > _REST_EVERY:
                time.sleep(_REST)
                rested = time.monotonic()
                if rested - published > _PUBLISH_EVERY:
                    self._publish()
                    published = rested
        self._publish()

    def _publish(self) -> None:
        self._batches += 1
        self._store.contribute(searched=self._batches, matches=self._search.matches.copy())
