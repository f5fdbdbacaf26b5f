"""Merges what each file says about a run into one summary for that run. It does no I/O of its own."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import TypeGuard, TypeVar

from ... import formats
from ...domain.run import RunKey
from ...domain.status import ENDED
from ...domain.summary import Addition, Fragment, GateSummary, Lives, Location, RequestDigest, Summary
from ...domain.versions import FirstWritten, pick_winner
from ..base import Change
from ..topics import Topics
from .run_problems import may_have_problems

K = TypeVar("K")


IsAlive = Callable[[str], bool | None]


def _lives(summary: Summary, is_alive: IsAlive) -> Lives:
    return tuple([(sign, alive) for sign in summary.signs if (alive := is_alive(sign)) is not None])


def _seems_to_have_died(change: Change) -> bool:
    before, after = change
    if after is None or not (after.location.lives or (before and before.location.lives)):
        return False
    then, now = set(before.location.lives if before else ()), set(after.location.lives)
    return any(alive for _, alive in then - now) or (after.status == "error" and not now <= then)


def _stands_alone(fragment: Fragment) -> TypeGuard[Summary]:
    """Whether a run's only fragment is the whole run, as it is for most."""
    return isinstance(fragment, Summary) and not (fragment.in_parts or fragment.related or fragment.key.scope)


def _set(table: dict[K, tuple[Fragment, ...]], key: K, value: tuple[Fragment, ...]) -> None:
    """Stores a value, or removes its key if it is empty. Removing and adding a key each time would grow the table."""
    if value:
        table[key] = value
    else:
        table.pop(key, None)


class Merger:
    """Keeps every file's fragments, losers too, so that a run falls back on them when its winner goes."""

    def __init__(
        self,
        combine: Callable[[Summary], Summary | None],
        look: Callable[[], IsAlive],
        remembered: Callable[[Sequence[Summary]], FirstWritten],
        keep_closed: Callable[[Summary], Summary],
    ) -> None:
        """`combine` summarizes a run anew together with its additions. `look` takes a look at the processes.

        `remembered` says when a run's versions were first seen to be written. `keep_closed` takes from a run the
        gates that it has only because a file is gone.
        """
        self.runs: dict[RunKey, Summary] = {}
        self.unfinished: dict[RunKey, Summary] = {}  # those whose files may still be written to
        self.troubled: dict[RunKey, Summary] = {}  # the few that may have something to say in Problems
        self.with_signs: dict[RunKey, Summary] = {}  # those whose process may start or end with no change to a file
        self._combine, self._look, self._remembered = combine, look, remembered
        self._keep_closed = keep_closed
        self._topics = Topics()
        self._amend: Callable[[Summary], Summary] = lambda summary: summary
        self._by_path: dict[str, tuple[Fragment, ...]] = {}
        self._by_key: dict[RunKey, tuple[Fragment, ...]] = {}
        self._replaced: dict[str, tuple[Fragment, ...]] = {}  # what `_by_key` still has of the files that were put
        self._changed_keys: dict[RunKey, None] = {}  # a set would shuffle them, and they come nearly sorted

    @property
    def dirty(self) -> bool:
        return bool(self._replaced or self._changed_keys)

    def fragments(self, path: str) -> tuple[Fragment, ...]:
        return self._by_path.get(path, ())

    def paths(self, key: RunKey) -> list[str]:
        """Every file that says anything about a run."""
        self._regroup()
        return sorted({fragment.location.path for fragment in self._about(key)})

    def put(self, path: str, fragments: Sequence[Fragment]) -> None:
        """Replaces what a file says. It takes effect at the next `commit`."""
        before = self.fragments(path)
        if before or fragments:
            self._replaced.setdefault(path, before)
        _set(self._by_path, path, tuple(fragments))

    def amend(self, amend: Callable[[Summary], Summary], keys: Iterable[RunKey]) -> None:
        """From now on each run passes through `amend`, and these do at the next `commit`."""
        self._amend = amend
        self._changed_keys |= dict.fromkeys(keys)

    def _regroup(self) -> None:
        """Sorts all that was `put` by run, in one pass: a run may have thousands of files."""
        replaced, self._replaced = self._replaced, {}
        added: dict[RunKey, list[Fragment]] = {fragment.key: [] for old in replaced.values() for fragment in old}
        for path in replaced:
            for fragment in self._by_path.get(path, ()):
                added.setdefault(fragment.key, []).append(fragment)
        topics = self._topics.replace(chain.from_iterable(replaced.values()), chain.from_iterable(added.values()))
        self._changed_keys |= dict.fromkeys(topics)
        for key, new in added.items():
            if old := self._by_key.get(key):
                new += [fragment for fragment in old if fragment.location.path not in replaced]
            of_file, of_run = self.fragments(new[0].location.path) if new else (), tuple(new)
            _set(self._by_key, key, of_file if of_file == of_run else of_run)  # most files hold one run: one tuple does
        self._changed_keys |= dict.fromkeys(added)

    def _about(self, key: RunKey) -> tuple[Fragment, ...]:
        shared = self._by_key.get(key.whole_scope, ()) if key.scope and key.id else ()
        return self._by_key.get(key, ()) + shared

    def check_processes(self) -> None:
        """A process that has started or ended takes effect at the next `commit`."""
        is_alive = self._look()
        changed = (key for key, run in self.with_signs.items() if _lives(run, is_alive) != run.location.lives)
        self._changed_keys |= dict.fromkeys(changed)

    def _changes(self, is_alive: IsAlive) -> list[Change]:
        self._regroup()
        keys = self._changed_keys
        if scopes := {key for key in keys if not key.id}:
            keys |= dict.fromkeys(key for key in self.runs if key.scope and key.whole_scope in scopes)
        keys |= dict.fromkeys(self._topics.followers(keys))
        rebuilt = ((key, self._with_life(self._rebuild(key), is_alive)) for key in keys)
        changes = [Change(self.runs.get(key), self._amend(run) if run else None) for key, run in rebuilt]
        return [change for change in changes if change.before != change.after]

    def commit(self, catch_up: Callable[[set[str]], None]) -> list[Change]:
        """Returns the runs that changed. It notes nothing until it has read all, so it can be started anew.

        A process may write its last words after its files were read, and end before it is looked at. So `catch_up` is
        then given those files, and puts any that have changed.
        """
        is_alive = cache(self._look())  # so that no process ends between the two passes
        changes = self._changes(is_alive)
        ended = [change.after.key for change in changes if change.after and _seems_to_have_died(change)]
        catch_up({path for key in ended for path in self.paths(key)})
        if self._replaced:
            changes = self._changes(is_alive)
        self._changed_keys = {}
        for before, after in changes:
            if before:
                self.unfinished.pop(before.key, None)
                self.troubled.pop(before.key, None)
                self.with_signs.pop(before.key, None)
                if not after:
                    del self.runs[before.key]
            if after:
                self.runs[after.key] = after
                if after.status not in ENDED or any(alive for _, alive in after.location.lives):
                    self.unfinished[after.key] = after
                if may_have_problems(after):
                    self.troubled[after.key] = after
                if after.signs:
                    self.with_signs[after.key] = after
        return changes

    def _with_life(self, summary: Summary | None, is_alive: IsAlive) -> Summary | None:
        """Returns the summary, built anew if one of its processes has started or ended."""
        if not summary or not summary.signs or (lives := _lives(summary, is_alive)) == summary.location.lives:
            return summary
        return self._combine(summary.replace(location=summary.location._replace(lives=lives))) or summary

    def _winner(self, versions: Sequence[Summary]) -> Summary:
        if len(versions) == 1:
            return versions[0]
        return pick_winner(versions, self._remembered(versions), formats.named(versions[0].key.format).ranks_by_date)

    def _related_sources(self, key: RunKey, names: Iterable[str]) -> set[Location]:
        """Returns the other runs' documents on these topics. A change to one of them will rebuild this run."""
        return {
            fragment.location
            for topic in self._topics.follow(key, names)
            for fragment in (*self._topics.versions(topic), *self._by_key.get(topic, ()))
            if fragment.key != key
        }

    def _assemble(self, versions: Sequence[Summary], fragments: Sequence[Fragment]) -> Summary:
        """Builds a run that is in parts from all its files, and from the documents that it is related to."""
        main = max(versions, key=lambda version: (version.rank, version.location.path))
        own = {fragment.location for fragment in fragments if fragment is not main}

        def built_with(names: Iterable[str]) -> Summary | None:
            additions = own | self._related_sources(main.key, names)
            return self._combine(main.replace(additions=tuple(sorted(additions)))) if additions else main

        earlier = self.runs.get(main.key, main)
        names = {name for summary in (*versions, earlier) for name in summary.related}
        whole = built_with(names)
        if whole and not names.issuperset(whole.related):  # its additions relate it to more
            whole = built_with(names.union(whole.related))
        return whole or earlier.replace(held=True)

    def _rebuild(self, key: RunKey) -> Summary | None:
        fragments = self._about(key)
        if len(fragments) == 1 and _stands_alone(only := fragments[0]):
            return only
        versions = [fragment for fragment in fragments if isinstance(fragment, Summary)]
        if not versions:
            self._topics.follow(key, ())
            return None
        if versions[0].in_parts:
            return self._assemble(versions, fragments)
        winner = self._winner(versions)
        additions = [fragment for fragment in fragments if isinstance(fragment, Addition)]
        run = self._with_additions(winner, [*additions, *self._topics_of_others(winner)])
        return self._keep_closed(run) if key.scope else run

    def _topics_of_others(self, run: Summary) -> Iterator[Addition]:
        """An addition for each topic that it is related to and another run has. It holds only the topic's name."""
        for topic in self._topics.follow(run.key, run.related) if run.related else ():
            if any(other.key != run.key for other in self._topics.versions(topic)):
                named = run.location._replace(folded=json.dumps({"topic": topic.id}).encode())
                yield Addition(run.key, named, previews=False)

    def _with_additions(self, winner: Summary, additions: Sequence[Addition]) -> Summary:
        if not additions:
            return winner
        whole = winner.replace(additions=tuple(sorted(addition.location for addition in additions)))
        if not all(addition.previews for addition in additions):
            return self._combine(whole) or self.runs.get(winner.key, winner).replace(held=True)
        if not (previewed := self._combine(whole)):
            return whole if winner.gate_summaries else winner
        whole = whole.replace(outside_decisions=previewed.outside_decisions)
        return whole.replace(
            gate_summaries=_with_previews(winner.gate_summaries, previewed.gate_summaries),
            shape=previewed.shape,
            fingerprint=previewed.fingerprint,
        )


def _with_previews(gates: Iterable[GateSummary], previewed: Iterable[GateSummary]) -> tuple[GateSummary, ...]:
    """Leaves out the gates that the additions close. Each other one gets what they say of it: a digest, and risks."""
    added = {gate.id: gate for gate in previewed}

    def noted(gate: GateSummary) -> GateSummary:
        own, whole = gate.request.own, added[gate.id]
        if whole.request.own == own:
            return gate
        return gate._replace(request=RequestDigest(own, whole.request.own), risks=whole.risks)

    return tuple(noted(gate) for gate in gates if gate.id in added)
