"""One connection to the runhud on a host, from the start of its command to the end."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

from msgspec import Raw

from .... import __version__
from ...config import HostConfig
from ...system import process
from ...system.channel import CLOCK_TOLERANCE, SILENCE, Channel, ChannelError
from ...system.worker import still_wanted
from ...text import cut
from .messages import COMMAND, Answer, Call, Greeting, Hello, News, Reply, Request
from .wire import WireError, answer_type, decode, encode, protocol

# The user's own config applies, apart from prompts, and from what it sets up for a login.
_SSH = ("ssh", "-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes")
_GREETING = b'{"runhud":'
_ENDS_WITHIN = 1.5  # seconds after its input has ended
_NOT_FOUND, _USAGE_ERROR = 127, 2  # exit codes


class HostError(Exception):
    """A call has no answer. The message says why."""


class NotSentError(HostError):
    """The call never left this machine."""


class NoAnswerError(HostError):
    """The host took too long."""


class Link:
    """One thread calls `follow`. Any other may call the rest."""

    def __init__(self, host: HostConfig, hello: Hello, take: Callable[[News], None]) -> None:
        """`take` is called in the following thread, and may raise WireError."""
        self._host, self._hello, self._take = host, hello, take
        self._peer: process.Peer | None = None
        self._channel: Channel | None = None
        self._ids = count(1)
        self._awaited: dict[int, SimpleQueue[Reply | None]] = {}
        self._lock = threading.Lock()  # for starting and ending
        self._reason: str | None = None  # why it was ended from this side
        self._was_greeted = False
        self._clock_ahead = 0

    @property
    def is_open(self) -> bool:
        return self._was_greeted and self._reason is None

    def follow(self, on_greeting: Callable[[float], None]) -> str:
        """Connects, and takes what the host sends. Returns why that ended.

        `on_greeting` is given the seconds by which the host's clock is ahead.
        """
        try:
            if channel := self._connect():
                lines = channel.lines()
                if self._await_greeting(lines):
                    channel.send(encode(self._hello))
                    self._was_greeted = True
                    on_greeting(self._clock_ahead)
                    self._listen(lines)
        except (process.StartError, ChannelError) as error:
            self.close(str(error))
        except WireError as error:
            self.close(f"it sent what runhud cannot use: {error}")
        finally:
            self.close("")
        if self._peer is None:
            return self._reason or ""
        is_hung = bool(self._reason) and not self._was_greeted
        # A runhud that has greeted may be waiting for a confirmed command.
        return self._explain(self._peer.end(0 if is_hung else _ENDS_WITHIN, may_finish=self._was_greeted))

    def _connect(self) -> Channel | None:
        with self._lock:
            if self._reason is None:
                self._peer = process.Peer([*(self._host.command or (*_SSH, self._host.name, "runhud")), COMMAND])
                self._channel = Channel(self._peer.stdout, self._peer.stdin)
        return self._channel

    def _await_greeting(self, lines: Iterator[bytes]) -> bool:
        """Skips what the host's shell prints first. Returns False if the command ends instead."""
        deadline = time.monotonic() + SILENCE
        for line in lines:
            if line.startswith(_GREETING):
                greeting: Greeting = decode(line, Greeting)
                if greeting.protocol != protocol():
                    theirs = cut(greeting.runhud, 40)
                    raise ChannelError(f"its runhud ({theirs}) does not match this one: install {__version__} there")
                if greeting.at and abs(ahead := greeting.at - time.time()) > CLOCK_TOLERANCE:
                    self._clock_ahead = round(ahead)
                return True
            if time.monotonic() > deadline:
                raise ChannelError(f"runhud has not answered there for {SILENCE} s")
        return False

    def _listen(self, lines: Iterator[bytes]) -> None:
        for line in filter(None, lines):
            message = decode(line, News | Reply)
            if isinstance(message, News):
                self._take(message)
            elif replies := self._awaited.pop(message.id, None):
                replies.put(message)

    def _explain(self, ended: process.Finished) -> str:
        if self._reason:
            return ": ".join(filter(None, (self._reason, ended.words)))
        if not self._was_greeted and ended.code == _NOT_FOUND:
            advice = "install it there, or give its whole path as this host's `command` in the config"
            return f"runhud is not on its PATH: {advice} ({ended.words or 'exit 127'})"
        if not self._was_greeted and ended.code == _USAGE_ERROR and "runhud: " in ended.words:
            return f"its runhud is too old to be a host: upgrade it to {__version__}"
        return ended.words or ("the link dropped" if self._was_greeted else f"its command ended with exit {ended.code}")

    def close(self, reason: str) -> None:
        """Ends the link, and with it every call. The first reason stands."""
        with self._lock:
            if self._reason is None:
                self._reason = reason
            if self._channel:
                self._channel.close()
        for replies in list(self._awaited.values()):
            replies.put(None)

    def tell(self, request: Request[Any]) -> None:
        """Sends a request whose answer does not matter. It is lost if the link is not open."""
        if self._channel and self.is_open:
            self._channel.send(encode(Call(0, Raw(encode(request)))))

    def watch(self, request: Request[Any]) -> Callable[[], bool]:
        """Sends a request, and returns a test of whether it is still waiting for its answer."""
        id = next(self._ids)
        if self._channel and self.is_open:
            self._awaited[id] = SimpleQueue()
            self._channel.send(encode(Call(id, Raw(encode(request)))))
        return lambda: self.is_open and id in self._awaited

    def call(self, request: Request[Answer], patience: float) -> Answer:
        """Waits at most so many seconds, and only while the thread's work is `still_wanted`. Raises HostError."""
        name, id, replies = self._host.name, next(self._ids), SimpleQueue[Reply | None]()
        self._awaited[id] = replies
        try:
            if not (self._channel and self.is_open):
                raise NotSentError(f"{name} cannot be reached")
            self._channel.send(encode(Call(id, Raw(encode(request)))))
            reply = self._await_reply(replies, patience)
        finally:
            self._awaited.pop(id, None)
        if reply is None:
            raise HostError(f"the link to {name} dropped")
        if reply.error is not None:
            raise HostError(f"on {name}: {cut(reply.error, 2_000)}")
        try:
            return decode(reply.answer, answer_type(type(request)))
        except WireError as error:
            raise HostError(f"{name} sent what runhud cannot use: {error}") from error

    def _await_reply(self, replies: SimpleQueue[Reply | None], patience: float) -> Reply | None:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            with suppress(Empty):
                return replies.get(timeout=0.05)
            if not still_wanted():
                raise HostError("it is no longer wanted")
        raise NoAnswerError(f"{self._host.name} has not answered for {patience:g} s")
