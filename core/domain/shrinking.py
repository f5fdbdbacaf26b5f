"""Compresses what stays in memory of a long conversation, which is mostly the same few words again."""

import sys
from types import ModuleType

_SHRUNK_FROM = 16 << 10  # bytes; less is not worth the time
_ZSTD_START = b"("  # with which neither a JSON object nor a pickle begins


def import_zstd() -> ModuleType:
    """Late, since few files need it."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def shrunk(data: bytes) -> bytes:
    """Takes JSON or a pickle. Each append to a log has it shrunk anew, for which zlib would be too slow."""
    return import_zstd().compress(data, 1) if len(data) >= _SHRUNK_FROM else data


def unshrunk(data: bytes) -> bytes:
    return import_zstd().decompress(data) if data.startswith(_ZSTD_START) else data
