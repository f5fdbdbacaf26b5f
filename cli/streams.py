"""Makes stdout and stderr safe to write to, so that output which cannot be written changes no outcome."""

import io
import os
import select
import sys


class _ForgivingFile(io.FileIO):
    """Drops what cannot be written, and buffers nothing that could fail or block when Python exits."""

    _complained = False

    def write(self, data: bytes, /) -> int:  # pyright: ignore[reportIncompatibleMethodOverride]
        left = memoryview(data)
        try:
            while left:
                if (written := super().write(left)) is None:  # another program has made the descriptor non-blocking
                    select.select([], [self], [])
                left = left[written or 0 :]
        except BrokenPipeError:
            pass  # `| head` has what it wanted
        except OSError as error:
            if not self._complained and self.fileno() == 1:
                self._complained = True
                sys.stderr.write(f"runhud: the output cannot be written: {error.strerror}\n")
        return len(data)


def has_reader() -> bool:
    """False once stdout is a pipe that nobody reads, which a command that only prints need not outlive."""
    if not hasattr(select, "poll"):
        return True
    poller = select.poll()
    poller.register(1, 0)  # errors and hang-ups are reported unasked
    return not any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0))


def protect_streams() -> None:
    """Call it before any file is opened: that file would take the number of a standard stream that is closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        stream = getattr(sys, name)
        if stream is getattr(sys, f"__{name}__") and os.name == "posix":
            file = _ForgivingFile(descriptor, "w", closefd=False)
            encoding = stream.encoding if stream else "utf-8"
            setattr(sys, name, io.TextIOWrapper(file, encoding, errors="replace", write_through=True))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
