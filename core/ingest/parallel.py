"""Reads many files on several cores, for the commands that print and exit."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

from .follow import Progress
from .reading import Reading, read

WORTH_IT = 1_000  # files; fewer are read before the workers would have paid for themselves
_MOST_WORKERS = 4  # the agents need the CPU too


def _read_if_there(path: str, earlier: Progress | None) -> Reading | None:
    try:
        return read(path, earlier)
    except FileNotFoundError:
        return None


def _serve_parent() -> None:
    """Ctrl+C is the parent's to handle, and a worker must not outlive one that was killed."""
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def read_in_parallel(
    paths: Sequence[str], progress_of: Callable[[str], Progress | None]
) -> Iterator[tuple[str, Reading]]:
    """It may leave out any file, or all of them, for the caller to read as usual."""
    if sys.platform != "linux" or len(paths) < WORTH_IT:  # elsewhere, forking is unsafe or absent
        return
    workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    if workers < 2:
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    try:
        with ProcessPoolExecutor(workers, get_context("fork"), _serve_parent) as pool:
            try:
                readings = zip(
                    paths, pool.map(_read_if_there, paths, map(progress_of, paths), chunksize=100), strict=True
                )
                yield from ((path, reading) for path, reading in readings if reading)
            finally:
                pool.shutdown(cancel_futures=True)
    except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox may allow no processes or semaphores
        return
