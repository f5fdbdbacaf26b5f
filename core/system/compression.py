"""Reads a log that its producer has compressed with Zstandard as if it were not."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from ..domain.shrinking import import_zstd
from .files import UnreadableError

UNPACKED_LIMIT = 1 << 30  # bytes
_BLOCK = 1 << 20
_IN_MEMORY = 32 << 20  # bytes; more goes to a temporary file, which has no name and is its owner's alone


def is_compressed(path: str) -> bool:
    return path.lower().endswith(".zst")


def unpacked_blocks(file: BinaryIO, size: int = _BLOCK) -> Iterator[bytes]:
    """Yields a file's decompressed bytes, `size` at a time. Raises UnreadableError."""
    zstd = import_zstd()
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


class KeptCopy:
    """Keeps what `unpacked` gives until the file changes, or each page of a long log would unpack all of it."""

    def __init__(self) -> None:
        self._lock, self._cleanup = threading.Lock(), ExitStack()
        self._kept: tuple[object, tuple[BinaryIO, int]] | None = None
        weakref.finalize(self, self._cleanup.close)

    @contextmanager
    def of(self, file: BinaryIO, status: os.stat_result) -> Iterator[tuple[BinaryIO, int]]:
        """Lends the copy to one thread at a time. Raises UnreadableError."""
        stamp = status.st_ino, status.st_size, status.st_mtime_ns
        with self._lock:
            if self._kept is None or self._kept[0] != stamp:
                self._kept = None
                self._cleanup.close()
                self._kept = stamp, self._cleanup.enter_context(unpacked(file))
            yield self._kept[1]
