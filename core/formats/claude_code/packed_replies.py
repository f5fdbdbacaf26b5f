"""Keeps the old replies of a long conversation in blocks of bytes, since it may go on for weeks.

As objects they take 300 bytes each, and every append to the transcript would make them all anew. Their sums are kept
beside them, so the blocks are opened only when another file turns out to have some of the same replies.
"""

import json
import zlib
from array import array
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypedDict

from ..conversations.counting import Counts, first_of_each_day
from ..conversations.state import MOST_TURNS

Reply = Sequence[Any]  # its digest, the index of its pricing, its turn's number, and its Counts
DIGEST, PRICING, TURN, COUNTS = range(4)  # where each of those begins
BLOCK = 500  # replies
_DIGEST_TYPE = "Q"


class Packed(TypedDict):
    """As they are in a JSON document."""

    digests: str
    blocks: list[str]  # the rest of each reply
    sums: list[Reply]  # these have no digest


NONE_PACKED = Packed(digests="", blocks=[], sums=[])


def digests_in(packed: Packed) -> Sequence[int]:
    return array(_DIGEST_TYPE, a2b_base64(packed["digests"]))


def blocks_in(packed: Packed) -> Iterator[list[Reply]]:
    digests = iter(digests_in(packed))
    for block in packed["blocks"]:
        columns = json.loads(zlib.decompress(a2b_base64(block)))
        yield list(zip(islice(digests, len(columns[0])), *columns, strict=True))


def sum_of(replies: Iterable[Reply]) -> Counts:
    return tuple(map(sum, list(zip(*replies, strict=True))[COUNTS:]))  # pyright: ignore[reportReturnType]


def _as_text(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


class PackedReplies:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.sums: list[Reply] = []
        self._digests = b""

    def __len__(self) -> int:
        return len(memoryview(self._digests).cast(_DIGEST_TYPE))

    def may_have(self, digest: int) -> bool:
        return array(_DIGEST_TYPE, [digest]).tobytes() in self._digests

    def add(self, replies: Sequence[Reply], pricings: Sequence[tuple[Any, ...]]) -> None:
        for start in range(0, len(replies), BLOCK):
            columns = list(zip(*replies[start : start + BLOCK], strict=True))  # like figures compress better together
            self.blocks.append(_as_text(zlib.compress(json.dumps(columns[PRICING:]).encode())))
        self._digests += array(_DIGEST_TYPE, [reply[DIGEST] for reply in replies]).tobytes()
        self.sums = _sums_of([*self.sums, *replies], pricings)

    def document(self) -> Packed:
        return Packed(digests=_as_text(self._digests), blocks=list(self.blocks), sums=self.sums)


def _sums_of(replies: Sequence[Reply], pricings: Sequence[tuple[Any, ...]]) -> list[Reply]:
    """One for each pricing in each turn. The turns that are too old to be shown all count as turn 0."""
    indexes = {pricings[int(reply[PRICING])]: reply[PRICING] for reply in replies}
    stand_ins = {indexes[pricing]: indexes[first] for pricing, first in first_of_each_day(list(indexes)).items()}
    last_hidden_turn = max(reply[TURN] for reply in replies) - MOST_TURNS
    alike: dict[tuple[int, int], list[Reply]] = {}
    for reply in replies:
        turn = reply[TURN] if reply[TURN] > last_hidden_turn else 0
        alike.setdefault((stand_ins[reply[PRICING]], turn), []).append(reply)
    return [(None, *key, *sum_of(group)) for key, group in alike.items()]
