"""Writes a run's two files: its document and its log. Everything here raises OSError."""

import contextlib
import hashlib
import os
import threading

from ._values import slug, timestamp

LOG_CAP = 16 << 20  # bytes
_LOG_KEPT = 4 << 20  # of its end, when it reaches the cap
_FLOOD = 1_000  # lines in one write. Beyond that only the first gets a time, or the times would outweigh the text
_NO_LINKS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


def file_stem(project: str | None, run_id: str) -> str:
    """A name that no other id or project has, and that stays inside the folder whatever they hold."""
    names = [project, run_id] if project else [run_id]
    parts = list(map(slug, names))
    if parts != names:
        parts[-1] += "~" + hashlib.sha256(repr(names).encode()).hexdigest()[:12]
    return ".".join(parts)


def replace(path: str, content: bytes) -> None:
    """A reader sees the old content or the new. The folder is made if it is missing."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            file.write(content)
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


class Log:
    """Each line is written at once, so the last ones before a crash are there."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._file: int | None = None
        self._size = 0
        self._lock = threading.RLock()

    def write(self, lines: bytes, agent: str | None = None) -> None:
        lead = (f"{timestamp()} [{agent}] " if agent else f"{timestamp()} ").encode()
        lines = lines.removesuffix(b"\n")[-_LOG_KEPT:]
        if agent or lines.count(b"\n") < _FLOOD:
            lines = lines.replace(b"\n", b"\n" + lead)[-_LOG_KEPT:]
        entry = lead + lines + b"\n"
        with self._lock:
            if self._file is None:
                self._file = self._begin_with(b"")
            elif self._size + len(entry) > LOG_CAP:
                self._file = self._begin_with(self._end_of(self._file))
            self._size += (written := os.write(self._file, entry))
            if written < len(entry):
                raise OSError(f"no room for all of {self.path}")

    def _end_of(self, file: int) -> bytes:
        os.lseek(file, -_LOG_KEPT, os.SEEK_END)
        _, _, whole_lines = os.read(file, _LOG_KEPT).partition(b"\n")
        note = f"{timestamp()} … earlier lines were dropped: a log holds at most {LOG_CAP >> 20} MiB\n"
        return note.encode() + whole_lines

    def _begin_with(self, content: bytes) -> int:
        replace(self.path, content)
        file = os.open(self.path, os.O_RDWR | os.O_APPEND | _NO_LINKS)
        self.close()
        self._size = len(content)
        return file

    @property
    def is_begun(self) -> bool:
        return self._size > 0

    def close(self) -> None:
        with self._lock:
            file, self._file = self._file, None
            if file is not None:
                os.close(file)
