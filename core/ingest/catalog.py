"""Parts to one summary for each run. It does no I/O of its own."""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..domain.attention import is_at_rest
from ..domain.run import RunKey
from ..domain.summary import Addition, Fragment, GateSummary, RequestDigest, Summary
from ..domain.versions import pick_winner


class Change(NamedTuple):
    before: Summary | None
    after: Summary | None


def _recency(summary: Summary) -> tuple[float, RunKey]:
    return -summary.updated, summary.key


def _slot(part: Fragment) -> tuple[str, ...]:
    return part.key[:2] if isinstance(part, Addition) and part.whole_scope else part.key


class Catalog:
    """Keeps every file's parts, losers too, so that a run falls back on them when its winner goes."""

    def __init__(self, combine: Callable[[Summary], Summary | None]) -> None:
        """`combine` summarizes a run anew together with its additions."""
        self.runs: dict[RunKey, Summary] = {}
        self.newest: list[Summary] = []
        self.lively: dict[RunKey, Summary] = {}  # the few whose standing depends on the clock
        self._combine = combine
        self._by_path: dict[str, tuple[Fragment, ...]] = {}
        self._by_slot: dict[tuple[str, ...], tuple[Fragment, ...]] = {}
        self._dirty: set[tuple[str, ...]] = set()

    @property
    def dirty(self) -> bool:
        return bool(self._dirty)

    def parts(self, path: str) -> tuple[Fragment, ...]:
        return self._by_path.get(path, ())

    def paths(self, key: RunKey) -> list[str]:
        """Every file that says anything about a run."""
        parts = (*self._by_slot.get(key, ()), *self._by_slot.get(key[:2], ()))
        return sorted({part.source.path for part in parts})

    def put(self, path: str, parts: Sequence[Fragment]) -> None:
        """Replaces what a file says. It takes effect at the next `commit`."""
        added: dict[tuple[str, ...], list[Fragment]] = {_slot(part): [] for part in self._by_path.pop(path, ())}
        for part in parts:
            added.setdefault(_slot(part), []).append(part)
        if parts:
            self._by_path[path] = tuple(parts)
        for slot, new in added.items():
            others = [part for part in self._by_slot.pop(slot, ()) if part.source.path != path]
            if others or new:
                self._by_slot[slot] = (*others, *new)
        self._dirty.update(added)

    def commit(self) -> list[Change]:
        keys = {slot for slot in self._dirty if isinstance(slot, RunKey)}
        if scopes := self._dirty - keys:
            keys.update(key for key in self.runs if key.scope and key[:2] in scopes)
        self._dirty = set()
        changes = [Change(self.runs.get(key), self._rebuild(key)) for key in keys]
        changes = [change for change in changes if change.before != change.after]
        for before, _ in changes:
            if before:
                del self.newest[bisect_left(self.newest, _recency(before), key=_recency)], self.runs[before.key]
                self.lively.pop(before.key, None)
        for after in sorted((after for _, after in changes if after), key=_recency):
            if self.newest and _recency(after) < _recency(self.newest[-1]):
                insort(self.newest, after, key=_recency)
            else:
                self.newest.append(after)
            self.runs[after.key] = after
            if not is_at_rest(after):
                self.lively[after.key] = after
        return changes

    def _rebuild(self, key: RunKey) -> Summary | None:
        parts = self._by_slot.get(key, ())
        versions = [part for part in parts if isinstance(part, Summary)]
        if not versions:
            return None
        winner = pick_winner(versions)
        if shared := self._by_slot.get(key[:2]):
            combined = self._combine(winner._replace(additions=tuple(sorted(part.source for part in shared))))
            return combined or self.runs.get(key, winner)._replace(held=True)
        if winner.gates and len(parts) > len(versions):  # a run's own additions only preview its gates
            additions = tuple(sorted(part.source for part in parts if isinstance(part, Addition)))
            return self._previewed(winner._replace(additions=additions))
        return winner

    def _previewed(self, summary: Summary) -> Summary:
        """Notes in each gate's digest what the additions say of it."""
        combined = self._combine(summary)
        added = {gate.id: gate.request.own for gate in combined.gates} if combined else {}

        def noted(gate: GateSummary) -> GateSummary:
            own = gate.request.own
            return gate if added.get(gate.id, own) == own else gate._replace(request=RequestDigest(own, added[gate.id]))

        return summary._replace(gates=tuple(map(noted, summary.gates)))
