"""Compresses what stays in memory of a long conversation, which is mostly the same few words again."""

import zlib

_SHRUNK_FROM = 16 << 10  # bytes; less is not worth the time
_ZLIB_START = b"x"  # with which neither JSON nor a pickle begins


def shrunk(data: bytes) -> bytes:
    """Takes JSON or a pickle."""
    return zlib.compress(data, 1) if len(data) >= _SHRUNK_FROM else data


def unshrunk(data: bytes) -> bytes:
    return zlib.decompress(data) if data.startswith(_ZLIB_START) else data
