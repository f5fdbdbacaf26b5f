"""A pytest plugin that spares the tests needless garbage collections and waits for the disk. It is loaded first."""

import gc
import os
import shutil

import pytest

IN_MEMORY = "/dev/shm"
ROOM = 2 << 30  # bytes


def collect_garbage_seldom():
    """As the command line does."""
    gc.set_threshold(50_000, 5, 10)


def can_hold_the_tests(folder):
    """In a container it is often small, or runs no scripts."""
    if not hasattr(os, "ST_NOEXEC") or not os.access(folder, os.W_OK):
        return False
    return shutil.disk_usage(folder).free > ROOM and not os.statvfs(folder).f_flag & os.ST_NOEXEC


collect_garbage_seldom()
if can_hold_the_tests(IN_MEMORY):
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", IN_MEMORY)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def undo_a_commands_threshold():
    collect_garbage_seldom()
