"""Finds the files to read."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush

SUFFIXES = (".json", ".jsonl", ".ndjson")
SKIPPED = frozenset({".git", "node_modules", ".venv"})

Stamp = tuple[int, int]  # the modification time, and a digest of all else that a write changes


def stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, hash((status.st_size, status.st_ino, status.st_ctime_ns))


def is_wanted(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


@dataclass
class Tree:
    files: dict[str, Stamp] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)
    linked: bool = False  # something in it is reachable by more than one path


class _Walk:
    def __init__(self, stopped: Callable[[], bool]) -> None:
        self._stopped = stopped
        self.tree = Tree()
        self.folders: list[tuple[int, str]] = []  # a heap, with the last modified first
        self.links: deque[str] = deque()
        self._seen: set[int] = set()

    def visit(self, path: str, status: os.stat_result, named: bool = False) -> None:
        is_file = stat.S_ISREG(status.st_mode)
        if is_file and not named and not is_wanted(path):
            return
        identity = status.st_dev << 64 | status.st_ino
        if status.st_ino and identity in self._seen:
            self.tree.linked = True
            return
        self._seen.add(identity)
        if is_file:
            self.tree.files[path] = stamp(status)
        elif stat.S_ISDIR(status.st_mode):
            heappush(self.folders, (-status.st_mtime_ns, path))
        elif named:
            self.tree.problems[path] = "not a regular file or a folder"

    def follow(self, path: str, named: bool = False) -> None:
        try:
            self.visit(path, os.stat(path), named)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError | NotADirectoryError)
            if not missing if named else is_wanted(path):
                self.tree.problems[path] = f"cannot be read: {error.strerror}"

    def enter(self, folder: str) -> None:
        self.tree.folders.add(folder)
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if entry.name not in SKIPPED]
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                self.tree.problems[folder] = f"the folder cannot be read: {error.strerror}"
            return
        for entry in entries:
            if self._stopped():
                return
            try:
                if entry.is_symlink():
                    self.links.append(entry.path)
                    self.tree.linked = True
                elif entry.is_dir() or is_wanted(entry.name):
                    self.visit(entry.path, entry.stat())
            except FileNotFoundError:
                continue
            except OSError as error:
                self.tree.problems[entry.path] = f"cannot be read: {error.strerror}"


def scan(roots: Iterable[str], stopped: Callable[[], bool] = lambda: False) -> Tree:
    """Each real file once. Links are followed last, so that a file is known by its own path where it has one."""
    walk = _Walk(stopped)
    for root in roots:
        walk.follow(root, named=True)
    while (walk.folders or walk.links) and not stopped():
        if walk.folders:
            walk.enter(heappop(walk.folders)[1])
        else:
            walk.follow(walk.links.popleft())
    return walk.tree
