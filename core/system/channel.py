"""Lines to and from another process, over two pipes. Each end notices when the other goes silent."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from typing import IO

# Seconds. An end that has nothing to say sends a blank line, which costs 36 bytes through SSH.
BEAT_EVERY, SILENCE = 6, 13
CLOCK_TOLERANCE = 5  # seconds by which two clocks may seem to differ, since a line takes time to arrive
LONGEST_LINE = 32 << 20  # bytes
_BLOCK, _BLOCKS_AHEAD = 1 << 16, 64


class ChannelError(Exception):
    """The other end went silent or sent too much, or this end's clock was set. The message says which."""


def _clock_setting() -> float:
    """It changes only when the clock is set, or the machine has slept."""
    return time.time() - time.monotonic()


class Channel:
    """It owns both pipes. No method waits for the other end to read."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._blocks: Queue[bytes] = Queue(_BLOCKS_AHEAD)  # an empty one is the end
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        self._is_closed = False
        threading.Thread(target=self._read, args=[incoming], name="runhud-link-in", daemon=True).start()
        threading.Thread(target=self._write, args=[outgoing], name="runhud-link-out", daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while block := os.read(pipe.fileno(), _BLOCK):
                if not self._is_closed:
                    self._blocks.put(block)
        self._blocks.put(b"")

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (line := self._next_to_send()) is not None:
                pipe.write(line + b"\n")
                pipe.flush()

    def _next_to_send(self) -> bytes | None:
        try:
            return self._unsent.get(timeout=BEAT_EVERY)
        except Empty:
            return b""

    def send(self, line: bytes) -> None:
        self._unsent.put(line)

    @property
    def is_behind(self) -> bool:
        """Whether lines are waiting to be sent."""
        return not self._unsent.empty()

    def lines(self) -> Iterator[bytes]:
        """Yields the lines, blank ones too, until either end closes. Raises ChannelError."""
        unfinished, setting = bytearray(), _clock_setting()
        while not self._is_closed:
            try:
                block = self._blocks.get(timeout=SILENCE)
            except Empty:
                raise ChannelError(f"it has not answered for {SILENCE} s") from None
            if not block:
                return
            if abs(_clock_setting() - setting) > CLOCK_TOLERANCE:  # so the two ends must compare their clocks anew
                raise ChannelError("this machine has slept, or its clock was set")
            *ends, rest = block.split(b"\n")
            for end in ends:
                yield bytes(unfinished + end)
                unfinished.clear()
            unfinished += rest
            if len(unfinished) > LONGEST_LINE:
                raise ChannelError(f"it sent a line of more than {LONGEST_LINE >> 20} MB")

    def close(self) -> None:
        """What has been sent still goes out. Any thread may call it."""
        if self._is_closed:
            return
        self._is_closed = True
        self._unsent.put(None)
        with suppress(Empty):
            while True:
                self._blocks.get_nowait()
        self._blocks.put(b"")
