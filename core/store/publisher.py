"""The store's thread. It drives the sources, owns the catalog, and is alone in publishing snapshots."""

import gc
import time
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from ..domain.attention import AttentionRules, Board, board
from ..domain.past import ALL_PAST, Past
from ..domain.spend.daily import DailySpending
from ..domain.summary import Problem
from ..sources.base import Change, Health, RunSource
from ..system.files import is_within
from ..system.memory import return_freed_memory
from ..system.worker import Worker
from ..times import Clock
from .catalog import Catalog
from .history.source import HistorySource
from .snapshot import Snapshot
from .usual_runs import RunsByJob

_SCREENFUL = 60  # runs
_TIDY_EVERY = 1  # seconds of the processor, so that it is rare while runhud idles
_PUBLISHING_SHARE = 0.1  # of a core

Listener = Callable[[Snapshot, Sequence[Change]], object]


def _pause_after(snapshot: Snapshot, took: float) -> float:
    """The seconds until the next snapshot: more for a long list, and while a first load is past one screenful.

    One that `took` long, as when thousands of runs need attention, leaves most of the time to reading.
    """
    is_filling_up = not snapshot.loaded and len(snapshot.runs) > _SCREENFUL
    return max(0.5 if is_filling_up else 0.1, len(snapshot.runs) * 4e-6, min(took / _PUBLISHING_SHARE, 1))


class Publisher(Worker):
    def __init__(
        self,
        sources: Sequence[RunSource],
        history: HistorySource,
        hosts: Mapping[str, RunSource],
        stale_after: float,
        attention_lasts: float,
        clock: Clock,
    ) -> None:
        super().__init__("store", self._note_trouble)
        self.snapshot = self.own_snapshot = Snapshot(attention_lasts=attention_lasts)
        self.listeners: list[Listener] = []
        self.own_listeners: list[Listener] = [history.hear]  # they hear of this machine's runs alone
        self._sources, self._history, self._stale_after, self._clock = sources, history, stale_after, clock
        self._rules = AttentionRules(attention_lasts)
        self._catalog, self._past_catalog = Catalog(), Catalog()
        self._every_source = [*sources, history, *hosts.values()]
        self._own_catalog, self._joiner = self._catalog, None
        if hosts:
            from .hosts.joining import Joiner  # imported late: without a host, runhud starts sooner

            self._own_catalog, self._joiner = Catalog(), Joiner(hosts)
        self._runs_by_job = RunsByJob()
        self.daily_spending: DailySpending | None = None
        self._troubles: dict[str, str] = {}  # runhud's own, by subject
        self._contributed: dict[str, Any] = {}  # fields of the next snapshot, from other threads
        self._after_load: list[Callable[[], object]] = []
        self._must_rank = True
        self._publish_at = 0.0
        self._tidy_at = time.process_time() + _TIDY_EVERY

    def _note_trouble(self, subject: str, trouble: str | None) -> None:
        def note() -> None:
            self._troubles.pop(subject, None)
            if trouble:
                self._troubles[subject] = trouble

        self.post(note)

    def contribute(self, fields: dict[str, Any]) -> None:
        def take() -> None:
            self._contributed.update(fields)
            self._publish_at = 0

        self.post(take)

    def rank_by(self, rules: AttentionRules) -> None:
        def rank() -> None:
            self._rules, self._must_rank, self._publish_at = rules, True, 0

        self.post(rank)

    def post_after_load(self, action: Callable[[], object]) -> None:
        self.post(lambda: self._after_load.append(action))

    def run_pending(self) -> None:
        """Runs what was posted, as far as it is due."""
        self.run_posted()
        while self.snapshot.loaded and self._after_load:
            self._after_load.pop(0)()

    def step(self) -> float:
        delay = min(source.step() for source in self._sources)
        self.run_pending()
        now = time.monotonic()
        if now >= self._publish_at:
            self.publish()
        elif self.snapshot.health.bytes_left or any(source.has_news for source in self._every_source):
            delay = min(delay, self._publish_at - now)
        if time.process_time() >= self._tidy_at:
            self._tidy_at = time.process_time() + _TIDY_EVERY
            return_freed_memory()
        return delay

    def publish(self) -> None:
        """Publishes a snapshot if anything has changed."""
        began = time.thread_time()
        old, catalog, now = self.snapshot, self._catalog, self._clock()
        own_changes = [change for source in self._sources for change in source.take_changes()]
        own_health = reduce(Health.joined, [source.health() for source in self._sources])
        self._own_catalog.apply(own_changes, are_news=old.loaded)
        self._history.note_present(own_changes, self._own_catalog.runs, own_health)
        own_health = own_health.joined(self._history.health())
        changes, past_changes, health = self._with_hosts(own_changes, self._history.take_changes(), own_health)
        past = self._past_after(past_changes, health)
        warnings = [*(Problem(*trouble) for trouble in sorted(self._troubles.items())), *health.warnings]
        problems = [*warnings, *health.problems] if self.is_started else health.problems
        new = old._replace(health=health, past=past, problems=problems, warnings=warnings, **self._contributed)
        self._contributed = {}
        if changes:
            new = new._replace(runs=catalog.runs, newest=catalog.newest, changed=catalog.changed.copy())
            new = new._replace(decided_outside=list(catalog.decided_outside.values()))
        new = self._with_sums(new, [*changes, *past_changes], now)
        has_missed_changed = health.missed != old.health.missed or (health.missed and past.runs is not old.past.runs)
        has_other_news = has_missed_changed or health.hosts != old.health.hosts  # a host's has its dismissals
        if changes or has_other_news or self._must_rank or now > old.board.valid_until:
            self._must_rank = False
            lively = chain(catalog.lively.values(), (past.runs[key] for key in health.missed if key in past.runs))
            rules = self._rules._replace(missed=health.missed)
            rules = self._joiner.with_dismissals(rules, health) if self._joiner else rules
            new = new._replace(board=board(new.newest, lively, now, self._stale_after, rules))
        if not (own_changes or past_changes) and new.board is old.board and new == old:
            return
        if self.is_started and new.loaded and not old.loaded:
            gc.freeze()  # summaries hold no cycles, and collecting among 100,000 of them is a visible pause
        self.snapshot = new
        self.own_snapshot = self._own_part(new, own_health)
        for listener in self.own_listeners:
            listener(self.own_snapshot, own_changes)
        for listener in self.listeners:
            listener(new, changes)
        self._publish_at = time.monotonic() + _pause_after(new, time.thread_time() - began)

    def _with_hosts(
        self, changes: list[Change], past_changes: list[Change], health: Health
    ) -> tuple[list[Change], list[Change], Health]:
        """Adds what the hosts say. The runs that a host sends first are no news."""
        if self._joiner is None:
            return changes, past_changes, health
        changes, past_changes, health = self._joiner.join([*changes, *past_changes], health)
        news, others = list[Change](), list[Change]()
        for change in changes:
            is_first = change.after and change.after.key.host and is_within(change.after.path, health.unanswered)
            (others if is_first else news).append(change)
        self._catalog.apply(others, are_news=False)
        self._catalog.apply(news, are_news=self.snapshot.loaded)
        return changes, past_changes, health

    def _own_part(self, snapshot: Snapshot, health: Health) -> Snapshot:
        """The snapshot with only this machine's present runs, their gates, and its sources' health."""
        if self._joiner is None:
            return snapshot
        catalog = self._own_catalog
        gates = [pending for pending in snapshot.board.gates if not pending.summary.key.host]
        own = snapshot._replace(runs=catalog.runs, newest=catalog.newest, board=Board(gates=gates), health=health)
        return own._replace(decided_outside=list(catalog.decided_outside.values()))

    def _with_sums(self, snapshot: Snapshot, changes: Sequence[Change], now: float) -> Snapshot:
        """Adds what present and past runs count toward alike: each job's usual, and the day's budget."""
        present, past = self._catalog, self._past_catalog
        if changes:
            self._runs_by_job.apply(changes, chain(present.newest, past.newest))
            snapshot = snapshot._replace(runs_by_job=self._runs_by_job.groups)
        if self.daily_spending:
            keys = {run.key for change in changes for run in change if run}
            runs = ChainMap(present.runs, past.runs)  # pyright: ignore[reportArgumentType] (it is only read)
            snapshot = snapshot._replace(daily_budget=self.daily_spending.budget(runs, keys, now))
        return snapshot

    def _past_after(self, changes: Sequence[Change], health: Health) -> Past:
        past, catalog = self.snapshot.past, self._past_catalog
        if changes:
            catalog.apply(changes, are_news=False)
            past = past._replace(runs=catalog.runs, newest=catalog.newest)
        included = health.past_included or frozenset()
        if included and len(past.runs) >= health.past_runs:  # so nobody need wait for more
            included |= {ALL_PAST}
        return past._replace(total=max(health.past_runs, len(past.runs)), included=included)

    def finish(self) -> None:
        for source in self._every_source:
            source.stop()
