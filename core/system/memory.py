"""Keeps the memory of a process that stays open for weeks near what it really uses. Only glibc needs the help."""

import sys
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # settings of mallopt(3)
_LARGE_BLOCK = 128 << 10  # bytes


def _call_libc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # musl lacks these functions
            import ctypes  # late, since a one-off command can do without

            getattr(ctypes.CDLL(None), function)(*arguments)


def keep_one_heap() -> None:
    """Call it before threads are started.

    glibc gives each thread a heap of its own, and lets each keep twice the largest block that was ever freed. That
    was 35 MB after four minutes of churn, and still rising.
    """
    _call_libc("mallopt", _M_ARENA_MAX, 1)
    _call_libc("mallopt", _M_MMAP_THRESHOLD, _LARGE_BLOCK)


def return_freed_memory() -> None:
    """Gives back the free pages in the middle of the heap."""
    _call_libc("malloc_trim", 0)
