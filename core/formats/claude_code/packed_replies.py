"""Keeps the old replies of a long conversation in blocks of bytes, since it may go on for weeks.

As objects they take 300 bytes each, and every append to the transcript would make them all anew.
"""

import json
import zlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator, Sequence

Reply = Sequence[int]  # its digest, the index of its pricing, its turn's number, and its Counts
BLOCK = 500  # replies
_DIGEST_BYTES = 7


def unpacked(block: str) -> list[Reply]:
    return list(zip(*json.loads(zlib.decompress(a2b_base64(block))), strict=True))


class PackedReplies:
    def __init__(self) -> None:
        self.blocks: list[str] = []  # text, for a JSON document
        self._digests = b""

    def __len__(self) -> int:
        return len(self._digests) // _DIGEST_BYTES

    def __iter__(self) -> Iterator[Reply]:
        for block in self.blocks:
            yield from unpacked(block)

    def may_have(self, digest: int) -> bool:
        return digest.to_bytes(_DIGEST_BYTES) in self._digests

    def add_block(self, replies: Sequence[Reply]) -> None:
        columns = list(zip(*replies, strict=True))  # like figures side by side compress better
        self.blocks.append(b2a_base64(zlib.compress(json.dumps(columns).encode()), newline=False).decode())
        self._digests += b"".join(digest.to_bytes(_DIGEST_BYTES) for digest in columns[0])
