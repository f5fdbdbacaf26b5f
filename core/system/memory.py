"""Gives freed memory back to the operating system."""

import sys
from contextlib import suppress


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, so a dashboard that stays open would seem to grow. Others do not."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # musl has no such function
            import ctypes  # late, since the first row can do without

            ctypes.CDLL(None).malloc_trim(0)
