"""Reads files in other processes: many for a command that prints and exits, and the first few for the dashboard."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ... import formats
from ...system import disk
from .follow import ReadPosition
from .packing import pack, unpack
from .reading import Reading, Steps, finish, read_in_steps
from .scan import Stamp, size_of

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

WORTH_IT = 1_000  # files; fewer are read before the workers would have paid for themselves
WORTH_IT_BYTES = 32 << 20  # or so much to read, in however few files
_FILE_BYTES = WORTH_IT_BYTES // WORTH_IT  # that take as long to read as opening one more file
# A batch is a share of what is left. Large ones keep the workers fed while the parent is busy, and small ones at the
# end let them finish together.
_BATCHES_LEFT, _LEAST_BYTES, _MOST_BYTES = 8, 30 * _FILE_BYTES, 1_000 * _FILE_BYTES
_MOST_WORKERS = 4  # the agents need the CPU too
_HEAD_START_BYTES, _HEAD_START_PATIENCE = 8 << 20, 1  # in all, and seconds
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_NO_WORKERS = (OSError, NotImplementedError, RuntimeError)  # a sandbox allows no processes or semaphores, or one died


Batch = list[tuple[str, ReadPosition | None]]
Rehearse = Callable[[list[tuple[str, Reading]]], object]


_called_off = threading.Event()  # set in a worker, once its parent wants no more


def _until_called_off(steps: Steps) -> Steps:
    """A worker must not be killed instead: the pool would wait for ever for the rest of its last result."""
    while not _called_off.is_set():
        try:
            yield next(steps)
        except StopIteration as end:
            return end.value
    raise InterruptedError


def _read_batch(batch: Batch) -> list[tuple[str, Reading]]:
    def read_all() -> list[tuple[str, Reading]]:
        readings = []
        for path, earlier in batch:
            with suppress(FileNotFoundError, disk.StalledError):
                readings.append((path, finish(_until_called_off(read_in_steps(path, earlier)))))
        return readings

    return disk.run(read_all)


def _read_and_pack(batch: Batch) -> list[tuple[str, bytes]]:
    """Pickling the readings would take three times as long."""
    return [(path, packed) for path, reading in _read_batch(batch) if (packed := pack(reading))]


def _batches(stamps: Mapping[str, Stamp], position_of: Callable[[str], ReadPosition | None]) -> list[Batch]:
    """Shares files out into batches, the longest first. Returns none if workers would not be worth starting."""
    jobs = []
    for path, seen in stamps.items():
        earlier = position_of(path)
        unread = size_of(seen) - (max(earlier.cursor.offset, earlier.searched or 0) if earlier else 0)
        jobs.append((max(unread, _FILE_BYTES), path, earlier))
    left = sum(size for size, _, _ in jobs)
    if len(jobs) < WORTH_IT and left < WORTH_IT_BYTES:
        return []
    batches, room = [], 0
    for size, path, earlier in sorted(jobs, key=lambda job: -job[0]):
        if room <= 0:
            batches.append([])
            room = min(max(left // _BATCHES_LEFT, _LEAST_BYTES), _MOST_BYTES)
        batches[-1].append((path, earlier))
        room, left = room - size, left - size
    return batches


@contextmanager
def _signals_held_back() -> Iterator[None]:
    """For forking: until `_prepare_worker` has run, a signal would make a worker print a traceback."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker() -> None:
    """Makes this worker stop reading on SIGINT, and exit if the parent is killed."""
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, lambda *_: _called_off.set())
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # by which the parent ends it on its way out
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _cores() -> int:
    """How many workers can be used. Elsewhere than on Linux, forking is unsafe or absent."""
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1


def read_in_parallel(
    stamps: Mapping[str, Stamp], position_of: Callable[[str], ReadPosition | None]
) -> Iterator[tuple[str, Reading]]:
    """Yields each path with its reading. It may leave out any or all, which the caller then reads as usual.

    `position_of` says how far a file was read before.
    """
    if len(stamps) < 2 or _cores() < 2 or not (batches := _batches(stamps, position_of)):
        return
    from concurrent.futures import ProcessPoolExecutor, as_completed  # late, since a warm start needs none
    from multiprocessing import active_children, get_context

    formats.that_may_claim(next(iter(stamps)))  # imports them once, and not again in each process
    with suppress(*_NO_WORKERS), ProcessPoolExecutor(_cores(), get_context("fork"), _prepare_worker) as pool:
        try:
            with _signals_held_back():
                # As they end, so that one huge file does not keep the others from being cached.
                ended = as_completed([pool.submit(_read_and_pack, batch) for batch in batches])
            for batch in ended:
                for path, packed in batch.result():
                    if found := unpack(packed):
                        yield path, found.reading(path, found.read_position())
        except BaseException:  # such as Ctrl+C. The batches under way would take seconds
            for worker in active_children():
                if worker.pid:
                    os.kill(worker.pid, signal.SIGINT)
            pool.shutdown(cancel_futures=True)
            raise


def _read_small_files(paths: Sequence[str]) -> list[tuple[str, Reading]]:
    batch: Batch = []
    room = _HEAD_START_BYTES
    for path in paths:
        with suppress(OSError):
            if (size := disk.stat(path).st_size) <= room:
                batch.append((path, None))
                room -= size
    return _read_batch(batch)


def _send_small_files(paths: Sequence[str], rehearse: Rehearse, to_parent: "Connection") -> None:
    _prepare_worker()
    with suppress(Exception):  # a traceback would land on the dashboard, which reads these files itself anyway
        readings = _read_small_files(paths)
        rehearse(readings)
        to_parent.send(readings)


class HeadStart:
    """Reads a few small files while this process is busy. Make it before any thread is started, since it forks.

    Importing a format and its model takes about as long as importing Textual, and this way the two overlap.
    """

    def __init__(self, paths: Sequence[str], rehearse: Rehearse) -> None:
        """The worker calls `rehearse` with its readings, so that the prices which they need are cached by then."""
        self._worker = None
        if paths and _cores() > 1:
            from multiprocessing import get_context  # late, since a warm start needs none

            with suppress(*_NO_WORKERS):
                context = get_context("fork")
                self._from_worker, to_parent = context.Pipe(duplex=False)
                # No pool, since Python waits for a pool's work before it exits, and so would a user who quits.
                worker = context.Process(target=_send_small_files, args=(paths, rehearse, to_parent), daemon=True)
                with to_parent, _signals_held_back():
                    worker.start()
                self._worker = worker

    def readings(self) -> list[tuple[str, Reading]]:
        """Waits a moment for them, and then ends the worker. It may leave out any or all."""
        if self._worker is None:
            return []
        try:
            return self._from_worker.recv() if self._from_worker.poll(_HEAD_START_PATIENCE) else []
        except (OSError, EOFError):
            return []
        finally:
            self._worker.kill()
            self._worker.join(_HEAD_START_PATIENCE)
            self._from_worker.close()
