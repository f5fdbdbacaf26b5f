"""Makes stdout and stderr safe to write to, so that output which cannot be written interrupts no command."""

import errno
import io
import os
import select
import sys
from typing import TextIO

from ...core.system.pipes import has_reader_left
from .status_line import status_line


class _ForgivingFile(io.FileIO):
    """Drops what cannot be written, and buffers nothing that could fail or block when Python exits."""

    was_closed = False  # when runhud started, so that the null device stands in for it
    has_failed = False

    def write(self, data: bytes, /) -> int:  # pyright: ignore[reportIncompatibleMethodOverride]
        if data:
            with status_line.making_way(ends_line=data[-1:] == b"\n"):
                self._write_all(data)
        return len(data)

    def _write_all(self, data: bytes) -> None:
        left = memoryview(data)
        try:
            if self.was_closed:
                raise OSError(errno.EBADF, "it is closed")
            while left:
                if (written := super().write(left)) is None:  # another program has made the descriptor non-blocking
                    select.select([], [self], [])
                left = left[written or 0 :]
        except BrokenPipeError:
            pass  # `| head` has what it wanted
        except OSError as error:
            if not self.has_failed and self.fileno() == 1:
                self.has_failed = True
                sys.stderr.write(f"runhud: the output cannot be written: {error.strerror}\n")


def output_was_lost() -> bool:
    """Whether anything could not be written to stdout. A reader that left has lost nothing that it wanted."""
    file = getattr(sys.stdout, "buffer", None)
    return isinstance(file, _ForgivingFile) and file.has_failed


def has_reader() -> bool:
    """False once stdout fails or is a pipe that nobody reads, which a command that only prints need not outlive."""
    return not (output_was_lost() or has_reader_left())


def protect_streams() -> None:
    """Call it before any file is opened: that file would take the number of a standard stream that is closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    sys.stdout = _protected(1, sys.stdout, sys.__stdout__)
    sys.stderr = _protected(2, sys.stderr, sys.__stderr__)


def _protected(descriptor: int, stream: TextIO, original: TextIO | None) -> TextIO:
    """Python gives None for a stream that was closed at the start. One that has been replaced, as in a test, stays."""
    if stream is original and os.name == "posix":
        file = _ForgivingFile(descriptor, "w", closefd=False)
        file.was_closed = stream is None
        encoding = stream.encoding if stream else "utf-8"
        return io.TextIOWrapper(file, encoding, errors="replace", write_through=True)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    return stream
