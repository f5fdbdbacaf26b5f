"""Reads a log that its producer has compressed with Zstandard as if it were not."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from .files import UnreadableError

UNPACKED_LIMIT = 1 << 30  # bytes
_BLOCK = 1 << 20
_IN_MEMORY = 32 << 20  # bytes; more goes to a temporary file, which has no name and is its owner's alone


def is_compressed(path: str) -> bool:
    return path.lower().endswith(".zst")


def unpacked_blocks(file: BinaryIO, size: int = _BLOCK) -> Iterator[bytes]:
    """Raises UnreadableError."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd  # imported late, since few files need it

    file.seek(0)
    try:
        with zstd.ZstdFile(file) as stream:
            while block := stream.read(size):
                yield block
    except (zstd.ZstdError, EOFError) as error:
        raise UnreadableError("its compressed data is damaged or cut short") from error


@contextmanager
def unpacked(file: BinaryIO) -> Iterator[tuple[BinaryIO, int]]:
    """Gives a copy in which a reader can seek, and its size. Raises UnreadableError."""
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(_IN_MEMORY) as copy:
        for block in unpacked_blocks(file):
            if copy.tell() + len(block) > UNPACKED_LIMIT:
                raise UnreadableError(f"too large: the limit is {UNPACKED_LIMIT >> 20:,} MiB once it is decompressed")
            copy.write(block)
        yield copy, copy.tell()  # pyright: ignore[reportReturnType]
