"""Touches watched paths without hanging on one that does not answer, such as a dead mount.

A system call cannot be interrupted, so it is made in a helper thread that can be left behind. Its folder then counts
as *stalled* until that call returns, and whatever touches the folder meanwhile gets StalledError at once.
"""

import errno
import io
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import Any, TypeVar

T = TypeVar("T")

PATIENCE = 3.0  # seconds for one system call
_LOOKS = 30  # checks on a call within that time. They are counted, so that time spent suspended is no stall
# One call does no more than this, so that a slow disk is not taken for a dead one.
_BYTES_AT_ONCE, _ENTRIES_AT_ONCE = 1 << 20, 256


class StalledError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.ETIMEDOUT, "it does not answer: check that its drive is still connected")


class _LeftBehind(BaseException):
    """Ends a helper whose work has been started anew. No `except Exception` may catch it."""


class _Helper(threading.Thread):
    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__(name="runhud-disk", daemon=True)
        self.result: Any = None
        self.error: BaseException | None = None
        self._work, self._lock = work, threading.Lock()
        self._calls = 0
        self._path: str | None = None  # of the call that it is in
        self._is_left_behind = False

    def run(self) -> None:
        try:
            self.result = self._work()
        except BaseException as error:
            self.error = error

    def call(self, path: str, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        self._calls += 1
        self._path = path
        try:
            return function(*arguments)
        finally:
            with self._lock:
                self._path = None
                if self._is_left_behind:
                    raise _LeftBehind

    def take_error(self) -> BaseException:
        """Its traceback holds this helper and all the callers' variables, so keeping it would make a cycle."""
        error, self.error = self.error, None
        assert error
        return error

    def wait(self) -> str | None:
        """Returns None once the work is done, or the path of the call in which this helper is now left behind."""
        looks = 0
        while self.is_alive():
            calls = self._calls
            self.join(PATIENCE / _LOOKS)
            with self._lock:
                looks = looks + 1 if self._path is not None and self._calls == calls else 0
                if looks == _LOOKS:
                    self._is_left_behind = True
                    return self._path
        return None


_stalled: dict[str, _Helper] = {}  # each folder, with the helper that is stuck in it


def stalled_folders() -> list[str]:
    """Returns the folders that do not answer now. A single file can be among them."""
    for folder, helper in _stalled.copy().items():
        if not helper.is_alive():
            _stalled.pop(folder, None)
    return sorted(_stalled)


def _answers(path: str) -> bool:
    """Whether a path can be looked at and listed without a long wait. An error is an answer too."""

    def touch() -> None:
        with suppress(OSError):
            os.stat(path)
            with os.scandir(path) as listing:
                next(listing, None)

    probe = threading.Thread(target=touch, name="runhud-probe", daemon=True)
    probe.start()
    for _ in range(_LOOKS // 3):
        probe.join(PATIENCE / _LOOKS)
    return not probe.is_alive()


def _what_has_stalled(path: str) -> str:
    """Finds what has stalled: the highest folder above a path that does not answer, or else that path alone."""
    for folder in (*map(str, reversed(PurePath(path).parents)), path):
        if not _answers(folder):
            return folder
    parent = os.path.dirname(path)
    has_stalled_neighbour = parent in map(os.path.dirname, stalled_folders())  # a mount may list, and not read
    return parent if has_stalled_neighbour else path


def run(work: Callable[[], T]) -> T:
    """Runs work that makes many of this module's calls, with one helper for them all.

    If a call stalls, the work is started anew, so it must be safe to abandon at any of its calls.
    """
    if isinstance(threading.current_thread(), _Helper):
        return work()
    while True:
        helper = _Helper(work)
        helper.start()
        if (stuck_at := helper.wait()) is None:
            break
        _stalled[_what_has_stalled(stuck_at)] = helper
    if helper.error:
        raise helper.take_error()
    return helper.result


def call(path: str, function: Callable[..., T], *arguments: Any) -> T:
    """Calls a function that touches a path. Raises StalledError, and whatever the function does."""
    if _stalled and any(PurePath(path).is_relative_to(folder) for folder in stalled_folders()):
        raise StalledError
    helper = threading.current_thread()
    if isinstance(helper, _Helper):
        return helper.call(path, function, arguments)
    return run(partial(call, path, function, *arguments))


def stat(path: str) -> os.stat_result:
    return call(path, os.stat, path)


def lstat(path: str) -> os.stat_result:
    return call(path, os.lstat, path)


def real(path: str) -> str:
    """Resolves the links in a path. One that is stalled stays as it is."""
    try:
        return call(path, lambda: os.path.realpath(path))
    except StalledError:
        return path


def may_exist(path: str) -> bool:
    """Whether a path exists, or is stalled so that there is no telling."""
    try:
        return call(path, os.path.exists, path)
    except StalledError:
        return True


def entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with call(folder, os.scandir, folder) as listing:
        while some := call(folder, list, islice(listing, _ENTRIES_AT_ONCE)):
            yield from some


class File(io.FileIO):
    """A file whose reads raise StalledError. Open it through `call`."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and 0 <= size <= _BYTES_AT_ONCE:
            return call(self.name, super().read, size)
        pieces, left = [], float("inf") if size is None or size < 0 else size
        while left and (piece := self.read(int(min(left, _BYTES_AT_ONCE)))):
            pieces.append(piece)
            left -= len(piece)
        return b"".join(pieces)
