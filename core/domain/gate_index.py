"""Keeps the work on a run's gates in proportion, since one run may have thousands."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, Generic, Protocol, TypeVar

_FEW = 30  # gates, which are as quickly searched one by one
_GATES_PER_SECOND = 400


def seconds_between_looks(gates: int) -> int:
    """How long a finding about so many gates may stand while only time passes. It is 0 for any usual number."""
    return gates // _GATES_PER_SECOND


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


G = TypeVar("G", bound=_HasId)


class GateIndex(Generic[G]):
    """The gates of one summary, which is flat and so cannot hold this itself. Two are equal if they share the gates."""

    def __init__(self, gates: Sequence[G]) -> None:
        self._gates = gates
        self.contents: dict[int, int] = {}  # `Summary.content`, by the shape of each summary that has these gates

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GateIndex) and self._gates is other._gates

    def __hash__(self) -> int:
        return id(self._gates)

    @cached_property
    def _by_id(self) -> dict[str, list[G]]:
        by_id: dict[str, list[G]] = {}
        for gate in self._gates:
            by_id.setdefault(gate.id, []).append(gate)
        return by_id

    def with_id(self, gate_id: str) -> Sequence[G]:
        if len(self._gates) <= _FEW:
            return [gate for gate in self._gates if gate.id == gate_id]
        return self._by_id.get(gate_id, ())


@lru_cache(8)
def _first_equal_to(index: GateIndex[Any]) -> GateIndex[Any]:
    return index


def index_of(gates: Sequence[G]) -> GateIndex[G]:
    """The index of many gates is kept for a while, since whoever asks about one of them usually asks about each."""
    index = GateIndex(gates)
    return index if len(gates) <= _FEW else _first_equal_to(index)
