"""Knows which runs are built with the documents of others, such as a fork with its origin's. See `Run.topics`."""

from collections.abc import Iterable
from typing import TypeVar

from ..domain.run import RunKey
from ..domain.summary import Fragment, Summary

T = TypeVar("T")


def _offers(fragments: Iterable[Fragment]) -> list[tuple[RunKey, Summary]]:
    """Returns each topic that a summary among these fragments has, with that summary."""
    offers = []
    for fragment in fragments:
        if isinstance(fragment, Summary) and fragment.topics:
            offers += [(RunKey.of_topic(fragment.key.format, topic), fragment) for topic in fragment.topics]
    return offers


class Topics:
    """An index, both ways, between topics and the runs that have them or are related to them."""

    def __init__(self) -> None:
        self._versions: dict[RunKey, list[Summary]] = {}  # by a topic that they have
        self._followers: dict[RunKey, list[RunKey]] = {}  # by a topic that they are related to
        self._followed: dict[RunKey, list[RunKey]] = {}  # the same, by the run

    def replace(self, before: Iterable[Fragment], after: Iterable[Fragment]) -> list[RunKey]:
        """Takes what some files said, and what they say now. Returns the topics that this changes."""
        withdrawn, offered = _offers(before), _offers(after)
        for topic, version in withdrawn:
            _remove(self._versions, topic, version)
        for topic, version in offered:
            self._versions.setdefault(topic, []).append(version)
        return [topic for topic, _ in withdrawn + offered]

    def versions(self, topic: RunKey) -> list[Summary]:
        return self._versions.get(topic, [])

    def follow(self, run: RunKey, names: Iterable[str]) -> list[RunKey]:
        """Notes that a run is related to just these topics, and returns them."""
        for topic in self._followed.pop(run, ()):
            _remove(self._followers, topic, run)
        topics = [RunKey.of_topic(run.format, name) for name in names]
        for topic in topics:
            self._followers.setdefault(topic, []).append(run)
        if topics:
            self._followed[run] = topics
        return topics

    def followers(self, keys: Iterable[RunKey]) -> list[RunKey]:
        """The runs that are related to any topic among these keys."""
        return [run for key in keys for run in self._followers.get(key, ())] if self._followers else []


def _remove(table: dict[RunKey, list[T]], topic: RunKey, item: T) -> None:
    table[topic].remove(item)
    if not table[topic]:
        del table[topic]
