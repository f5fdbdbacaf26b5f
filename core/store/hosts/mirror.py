"""What a host has said so far. The link's thread writes to it, and the store's thread takes what is new."""

import threading

from msgspec import Raw

from ...domain.decisions import Decision, Decisions
from ...domain.run import UNREACHABLE, RunKey
from ...domain.summary import Problem, Summary
from ...sources.base import Change, Health, HostHealth
from .adoption import Adoption
from .messages import News, State
from .wire import WireError, decode

_LARGEST_SUMMARY, _USUAL_SIZE = 4 << 20, 500  # bytes. A smaller one takes as much memory as a usual one
_MOST_BYTES = 128 << 20  # of all that a host has sent and that is held
_MOST_NAMED = 2_000  # problems, and ignored files


class Mirror:
    def __init__(self, host: str, adopt: Adoption) -> None:
        self._host, self._adopt = host, adopt
        self._lock = threading.Lock()
        self._runs: dict[RunKey, Summary] = {}
        self._decisions: dict[int, Decision] = {}
        self._sizes: dict[RunKey | int, int] = {}  # of each run and decision, as it was sent
        self._size = 0
        self._state = State()
        self._doubted: set[RunKey] = set()  # known from an earlier link, and not yet sent by this one
        self._changed: set[RunKey] = set()
        self._trouble: str | None = None  # why the host cannot be reached
        self._fault: str | None = None  # why a run of its own was left out
        self.has_news = True
        # These belong to the store's thread.
        self._given: dict[RunKey, Summary] = {}
        self._was_loaded = False
        self.health = Health()

    # In the link's thread

    def start_over(self) -> None:
        """The host has greeted a new link, and will send everything again."""
        with self._lock:
            self._doubted, self._decisions, self._fault = set(self._runs), {}, None
            self._state = State(past_runs=self._state.past_runs)
            if not self._runs:  # it is connecting, as at the start
                self._trouble, self.has_news = None, True

    def take(self, news: News) -> None:
        """Raises WireError if a decision is not valid, or if the host has sent too much."""
        runs = [(summary, len(raw)) for raw in news.runs if (summary := self._checked(raw))]
        decisions = [(self._adopt.decision(decode(raw, Decision)), len(raw)) for raw in news.decisions]
        with self._lock:
            self.has_news = True
            for key in news.gone:
                self._remove(self._adopt.key(key))
            for summary, size in runs:
                self._count(summary.key, size)
                self._runs[summary.key] = summary
                self._changed.add(summary.key)
                self._doubted.discard(summary.key)
            for id in news.erased:
                self._decisions.pop(id, None)
            for made, size in decisions:
                self._count(made.id, size)
                self._decisions[made.id] = made
            self._state = news.state or self._state
            if self._state.loaded:
                self._trouble = None
                while self._doubted:
                    self._remove(self._doubted.pop())

    def _checked(self, raw: Raw) -> Summary | None:
        try:
            if len(raw) > _LARGEST_SUMMARY:
                raise WireError(f"it is larger than {_LARGEST_SUMMARY >> 20} MB")
            return self._adopt.summary(decode(raw, Summary))
        except WireError as error:
            self._fault = f"a run that it sent is left out: {error}"
            return None

    def _count(self, name: RunKey | int, size: int) -> None:
        total = self._size - self._sizes.get(name, 0) + max(size, _USUAL_SIZE)
        if total > _MOST_BYTES:
            raise WireError(f"its runs take more than {_MOST_BYTES >> 20} MB: watch fewer of them")
        self._sizes[name], self._size = max(size, _USUAL_SIZE), total

    def _remove(self, key: RunKey) -> None:
        if self._runs.pop(key, None):
            self._size -= self._sizes.pop(key)
            self._changed.add(key)

    def lose(self, trouble: str) -> None:
        """The runs stay as they were last seen."""
        with self._lock:
            for key, summary in self._runs.items():
                if UNREACHABLE not in summary.flags:
                    self._runs[key] = summary.replace(flags=(*summary.flags, UNREACHABLE))
                    self._changed.add(key)
            self._trouble, self.has_news = trouble, True

    @property
    def is_settled(self) -> bool:
        """Whether the host has sent all its runs, or has failed."""
        return self._state.loaded or self._trouble is not None

    # In the store's thread

    def take_changes(self) -> list[Change]:
        """It also brings `health` up to date."""
        if not self.has_news:
            return []
        with self._lock:
            self.has_news = False
            latest = {key: self._runs.get(key) for key in self._changed}
            self._changed = set()
            self.health = self._health()
            if self._state.loaded and not self._was_loaded:  # its first runs are published as no news
                self._was_loaded = self.has_news = True
        changes = []
        for key, after in latest.items():
            before = self._given.pop(key, None)
            if after:
                self._given[key] = after
            if before or after:
                changes.append(Change(before, after))
        return changes

    def _health(self) -> Health:
        state, adopt, trouble = self._state, self._adopt, self._trouble
        everywhere = [adopt.path("")]  # as a folder, it has all the host's runs within it
        unanswered = list(map(adopt.path, state.unanswered)) if self._was_loaded else everywhere
        own = [Problem(f"host {self._host}", words) for words in (trouble, self._fault) if words]
        unread = list(map(adopt.unread, state.unread[:_MOST_NAMED]))
        host = HostHealth(
            is_answering=state.loaded and trouble is None,
            trouble=trouble,
            decisions=self._all_decisions(),
            sending=frozenset() if trouble else frozenset((adopt.key(key), gate) for key, gate in state.sending),
            unheard=frozenset((adopt.key(key), gate) for key, gate in state.unheard),
            dismissed=frozenset(map(adopt.key, state.dismissed)),
            unread=unread,
        )
        return Health(
            loaded=True,  # nothing else waits for a host
            problems=[*own, *map(adopt.problem, state.problems[:_MOST_NAMED])],
            damage=[file.damage for file in unread],
            ignored=list(map(adopt.path, state.ignored[:_MOST_NAMED])),
            unanswered=[] if trouble else unanswered,
            left_over=list(map(adopt.path, state.left_over)) if host.is_answering else everywhere,
            past_runs=max(state.past_runs, 0),
            past_included=frozenset(state.past_included) if host.is_answering else None,
            missed={adopt.key(key): until for key, until in state.missed},
            hosts={self._host: host},
        )

    def _all_decisions(self) -> Decisions:
        state, key_of, by_id = self._state, self._adopt.key, self._decisions
        return Decisions(
            list(by_id.values()),
            {(key_of(key), gate, digest): by_id[id] for key, gate, digest, id in state.on_gates if id in by_id},
            {key_of(key): by_id[id] for key, id in state.on_runs if id in by_id},
        )
