"""Works out what the near side has not been told yet."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from msgspec import Raw

from ...domain.damage import Damage
from ...domain.decisions import Decision
from ...domain.past import USUAL_PAST, PastSelection
from ...domain.run import RunKey
from ...domain.summary import Problem, Summary
from ...store.hosts.adoption import in_brief
from ...store.hosts.folders import folder_identity
from ...store.hosts.messages import News, State, Unread
from ...store.hosts.wire import encode
from ...store.snapshot import Snapshot
from ...store.store import Store

_BYTES_AT_ONCE = 1 << 18  # in one line, so that the first rows need not wait for the last
_MOST_NAMED = 2_000  # problems, and ignored files
_FOR_EVER = 1e10  # seconds. JSON has no infinity


def for_sending(summary: Summary) -> Summary:
    """Without its documents, which the near side asks for when it needs them."""
    return summary.replace(
        location=summary.location._replace(folded=None),
        additions=tuple(location._replace(folded=None) for location in summary.additions),
        losers=tuple(map(for_sending, summary.losers)),
        silence_allowed=min(summary.silence_allowed, _FOR_EVER),
    )


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


class Correspondent:
    """Remembers what has been told. One thread at a time may use it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._snapshot, self._state = Snapshot(), State()
        self._decisions: Mapping[int, Decision] = {}
        self._unread: tuple[Sequence[Damage], list[Unread]] = (), []
        self.past_told: dict[RunKey, Summary] = {}  # the near side may ask about one after it has let them go

    def news(self, past_wanted: Sequence[PastSelection], problems: Sequence[Problem]) -> Iterator[News]:
        """Yields what has changed in the store, in lines of a moderate size. `problems` are added to the store's."""
        old, new = self._snapshot, self._store.snapshot()
        self._snapshot, news, size = new, News(), 0
        identify_folder = cache(folder_identity)
        for run in self._changed_runs(old, new):
            sent = for_sending(run).replace(folder_identity=identify_folder(os.path.dirname(run.path)))
            news.runs.append(Raw(encode(sent)))
            if (size := size + len(news.runs[-1])) > _BYTES_AT_ONCE:
                yield news
                news, size = News(), 0
        if not new.has_runs_of(old):
            news.gone = [key for runs in (old.runs, old.past.runs) for key in runs if not new.find(key)]
        if new.decisions is not old.decisions:
            told, self._decisions = self._decisions, {one.id: one for one in new.decisions.all if not one.key.host}
            news.erased = [id for id in told if id not in self._decisions]
            for made in (made for made in self._decisions.values() if told.get(made.id) != made):
                news.decisions.append(Raw(encode(in_brief(made))))
                if (size := size + len(news.decisions[-1])) > _BYTES_AT_ONCE:
                    yield news
                    news, size = News(), 0
        if (state := self._state_of(new, past_wanted, problems)) != self._state:
            news.state = self._state = state
        if news != News():
            yield news

    def _changed_runs(self, old: Snapshot, new: Snapshot) -> Iterator[Summary]:
        if new.runs is not old.runs:
            yield from (run for run in new.newest if old.runs.get(run.key) is not run)
        if new.past.runs is not old.past.runs:
            self.past_told.update(new.past.runs)
            yield from (run for run in new.past.newest if old.past.runs.get(run.key) is not run)

    def _state_of(self, snapshot: Snapshot, past_wanted: Sequence[PastSelection], problems: Sequence[Problem]) -> State:
        health, decisions = snapshot.health, snapshot.decisions
        return State(
            loaded=snapshot.loaded,
            problems=list(dict.fromkeys([*problems, *snapshot.warnings, *snapshot.problems[:_MOST_NAMED]])),
            unread=self._unread_files(health.damage),
            ignored=list(health.ignored[:_MOST_NAMED]),
            unanswered=list(health.unanswered),
            left_over=list(health.left_over),
            past_runs=snapshot.past.total,
            past_included=list(filter(snapshot.past.includes, [*past_wanted, USUAL_PAST])),
            missed=sorted((key, min(until, _FOR_EVER)) for key, until in health.missed.items()),
            dismissed=sorted(snapshot.board.dismissed),
            sending=sorted(snapshot.sending, key=str),
            unheard=sorted(snapshot.unheard),
            on_gates=[(*gate, made.id) for gate, made in decisions.on_gates.items()],
            on_runs=[(key, made.id) for key, made in decisions.on_runs.items()],
        )

    def _unread_files(self, damage: Sequence[Damage]) -> list[Unread]:
        if damage != self._unread[0]:
            files = [
                Unread(
                    one.problem,
                    _finite(one.mtime_ns),
                    list(one.mentioned),
                    list(one.runs),
                    one.unknown,
                    _finite(one.dated),
                    sorted(formats),
                )
                for one, formats in self._store.unread_files()[:_MOST_NAMED]
            ]
            self._unread = damage, files
        return self._unread[1]
