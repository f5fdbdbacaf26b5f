"""Finds the files to read."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush

from ... import formats
from ...formats.homes import NEVER_OPENED, Inside
from ...system import disk
from .confinement import Homes

SKIPPED = frozenset({".git", "node_modules", ".venv"})
_SIDECARS = ("._", ".#")  # macOS keeps a file's attributes in the first, and Emacs locks it with the second

# The modification time, then 48 bits each for the size and for a digest of all else that a write changes.
Stamp = int  # the newest is the highest
_48_BITS = (1 << 48) - 1


def stamp(status: os.stat_result) -> Stamp:
    size, digest = status.st_size & _48_BITS, hash((status.st_ino, status.st_ctime_ns)) & _48_BITS
    return status.st_mtime_ns << 96 | size << 48 | digest


def mtime_ns_of(seen: Stamp) -> int:
    return seen >> 96


def size_of(seen: Stamp) -> int:
    return seen >> 48 & _48_BITS


def identity(status: os.stat_result, path: str) -> int:
    """Returns a number that all the names of one file or folder share, on a filesystem that has inodes."""
    return status.st_dev << 64 | status.st_ino if status.st_ino else hash(path)


def is_wanted(name: str, suffixes: tuple[str, ...], inside: Inside | None = None) -> bool:
    """Whether a file of this name is to be read. `inside` is where its folder lies in a producer's home."""
    if not name.lower().endswith(suffixes) or name.startswith(_SIDECARS) or name in NEVER_OPENED:
        return False
    return inside is None or inside.may_open(name)


@dataclass
class Tree:
    """What one scan found."""

    files: dict[str, Stamp] = field(default_factory=dict)  # those that are new or have changed
    gone: set[str] = field(default_factory=set)  # the known files that were not found
    folders: dict[int, str] = field(default_factory=dict)  # by identity
    links: dict[str, int] = field(default_factory=dict)  # the identity of the folder that each leads to
    problems: dict[str, str] = field(default_factory=dict)
    confined: dict[str, Inside] = field(default_factory=dict)  # the folders that are in a producer's home
    linked: bool = False  # something in it is reachable by more than one path
    seconds: float = 0  # of the processor


class _Walk:
    def __init__(self, stopped: Callable[[], bool], known: Mapping[str, Stamp]) -> None:
        self._stopped, self._known, self._suffixes = stopped, known, formats.suffixes()
        self.tree = Tree(gone=set(known))
        self.folders: list[tuple[int, str, int]] = []  # a heap, with the last modified first
        self.links: deque[str] = deque()
        self._seen: set[int] = set()
        self._first_names: dict[int, str] = {}  # of the files that have hard links, by identity
        self._homes = Homes()

    def visit(self, path: str, status: os.stat_result, named: bool = False) -> None:
        """Notes a file, or queues a folder, unless it was seen under another name. The user gave a `named` path."""
        known_as = identity(status, path)
        if known_as in self._seen:
            self.tree.linked = True
            return
        self._seen.add(known_as)
        if stat.S_ISREG(status.st_mode):
            self.tree.gone.discard(path)
            if (seen := stamp(status)) != self._known.get(path):
                self.tree.files[path] = seen
        elif stat.S_ISDIR(status.st_mode):
            heappush(self.folders, (-status.st_mtime_ns, path, known_as))
        elif named:
            self.tree.problems[path] = "not a regular file or a folder"

    def _visit_hard_link(self, path: str, status: os.stat_result) -> None:
        """The name that sorts first stands for the file, whichever folder was modified last."""
        self.tree.linked = True  # its other names may be outside this scan
        known_as = identity(status, path)
        if (other := self._first_names.get(known_as)) and path < other:
            self._seen.remove(known_as)
            self.tree.files.pop(other, None)
            if other in self._known:
                self.tree.gone.add(other)
        if known_as not in self._seen:
            self._first_names[known_as] = path
            self.visit(path, status)

    def follow(self, path: str, named: bool = False) -> None:
        """Visits what a link, or a path that the user `named`, leads to."""
        wanted = is_wanted(os.path.basename(path), self._suffixes)
        try:
            status = disk.stat(path)
            is_folder = stat.S_ISDIR(status.st_mode)
            if is_folder and (inside := self._homes.around(path)):
                self.tree.confined[path] = inside
            elif not is_folder and (self._is_private(path) or self._is_private(disk.real(path))):
                return
            if is_folder and not named:
                self.tree.links[path] = identity(status, path)
            if named or wanted or is_folder:
                self.visit(path, status, named)
        except OSError as error:
            is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
            is_stalled = isinstance(error, disk.StalledError)
            is_worth_telling = (not is_missing) if named else (wanted or is_stalled)
            if is_worth_telling:
                self.tree.problems[path] = f"cannot be read: {error.strerror}"

    def _is_private(self, path: str) -> bool:
        """Whether a file that is named or linked to, as by `runhud ~/.claude/*`, must stay unopened."""
        folder, name = os.path.split(path)
        inside = self._homes.around(folder)
        return name in NEVER_OPENED or bool(inside and not inside.may_open(name))

    def _may_visit(self, entry: os.DirEntry[str], inside: Inside) -> bool:
        """Whether an entry in a producer's home may be opened or entered. Such a folder is noted as confined."""
        if not disk.call(entry.path, entry.is_dir):
            return inside.may_open(entry.name)
        if deeper := inside.enter(entry.name):
            self.tree.confined[entry.path] = deeper
        return deeper is not None

    def enter(self, folder: str, known_as: int) -> None:
        self.tree.folders[known_as] = folder
        try:
            entries = [entry for entry in disk.entries(folder) if entry.name not in SKIPPED]
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                self.tree.problems[folder] = f"the folder cannot be read: {error.strerror}"
            return
        inside = self.tree.confined.get(folder)
        if not inside and (home := self._homes.at(folder, {entry.name for entry in entries})):
            inside = self.tree.confined[folder] = Inside(home)
        for entry in entries:
            if self._stopped():
                return
            try:
                if inside and not self._may_visit(entry, inside):
                    continue
                if entry.is_symlink():
                    self.links.append(entry.path)
                    self.tree.linked = True
                elif entry.is_dir() or is_wanted(entry.name, self._suffixes):
                    status = disk.call(entry.path, entry.stat)
                    if status.st_nlink > 1 and entry.is_file():
                        self._visit_hard_link(entry.path, status)
                    else:
                        self.visit(entry.path, status)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.tree.problems[entry.path] = f"cannot be read: {error.strerror}"


def scan(roots: Sequence[str], stopped: Callable[[], bool] = lambda: False, known: Mapping[str, Stamp] = {}) -> Tree:
    """Returns the files under the roots, each real file once. It ends early if `stopped` returns True.

    Links are followed last, so that a file is known by its own path where it has one. The `known` files that have not
    changed are left out, since a second copy of every path would set the peak memory.
    """
    return disk.run(lambda: _walk(roots, stopped, known))


def _walk(roots: Sequence[str], stopped: Callable[[], bool], known: Mapping[str, Stamp]) -> Tree:
    started, walk = time.thread_time(), _Walk(stopped, known)
    for root in roots:
        walk.follow(root, named=True)
    while (walk.folders or walk.links) and not stopped():
        if walk.folders:
            walk.enter(*heappop(walk.folders)[1:])
        else:
            walk.follow(walk.links.popleft())
    walk.tree.seconds = time.thread_time() - started
    return walk.tree
