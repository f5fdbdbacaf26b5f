"""Serves one link, from its greeting until it ends."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

from msgspec import Raw

from .... import __version__
from ...domain.summary import Problem
from ...gates.commands import Refusal
from ...sources.base import RefreshError
from ...store.history.database import DatabaseError
from ...store.hosts.messages import AwaitLog, Call, Decide, Greeting, Hello, Leave, News, Reply, Request, State, Wish
from ...store.hosts.wire import REQUESTS, decode, encode, protocol
from ...system import disk
from ...system.channel import LONGEST_LINE, Channel, ChannelError
from ...system.files import UnreadableError
from ..session import Session
from ..setup import Setup
from .answers import Answers
from .news import Correspondent

_ANY_REQUEST = reduce(or_, REQUESTS)


def greet(channel: Channel) -> None:
    channel.send(b"")  # ends a line that the login shell may have left open
    channel.send(encode(Greeting(__version__, protocol(), time.time())))


class Server:
    def __init__(self, channel: Channel, hello: Hello, setup: Setup) -> None:
        """`setup` is for the paths that `hello` names."""
        config = replace(setup.config, stale_after=hello.stale_after, attention_hours=hello.attention_hours)
        self._session = session = Session(
            replace(setup, config=config, hosts=()),
            poll=hello.poll,
            record=hello.records,
            announce=False,
            read_only=hello.read_only,
        )
        self._channel, self._hello, self._wish = channel, hello, Wish()
        self._correspondent = Correspondent(session.store)
        self._answers = Answers(session, self._correspondent.past_told)
        self._telling, self._has_news = threading.Lock(), threading.Event()
        # A store that was read once has no thread of its own, so its users take turns.
        self._turn: AbstractContextManager[object] = nullcontext() if hello.mode == "follow" else threading.Lock()
        self._deciding: list[threading.Thread] = []
        self._expected = [path for path in setup.paths if hello.paths and path != os.path.abspath("runs")]

    def start(self) -> None:
        if self._hello.mode == "validate":
            self._channel.send(encode(News(state=State(loaded=True))))
        elif self._hello.mode == "read once":
            self._in_background(self._read_once)
        else:
            self._session.store.subscribe(lambda *_: self._has_news.set())
            self._session.start()
            self._in_background(self._follow)

    def _in_background(self, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except Exception as error:  # the near side shows what is printed, and connects again
                os.write(2, f"runhud: internal error: {type(error).__name__}: {error}\n".encode(errors="replace"))
                self._channel.close()

        thread = threading.Thread(target=run, name="runhud-serving", daemon=True)
        thread.start()
        return thread

    def _read_once(self) -> None:
        with self._turn:
            self._session.read_once()
            self._tell_news()

    def _follow(self) -> None:
        while self._has_news.wait():
            self._has_news.clear()
            self._tell_news()
            while self._channel.is_behind:  # on a slow link, later changes take the place of earlier ones
                time.sleep(0.01)

    def _missing_paths(self) -> Sequence[Problem]:
        if self._hello.mode == "follow":
            missing = [path for path in self._expected if path in self._session.snapshot.health.missing]
        else:
            missing = [path for path in self._expected if not disk.may_exist(path)]
        return [Problem(path, "it does not exist") for path in missing]

    def _tell_news(self) -> None:
        with self._telling:
            for news in self._correspondent.news(self._wish.past, self._missing_paths()):
                self._channel.send(encode(news))

    def take(self, line: bytes) -> None:
        """Takes one call. Wishes are met in their order, and no other call waits for a slow one."""
        call: Call = decode(line, Call)
        request = decode(call.request, _ANY_REQUEST)
        if isinstance(request, Wish | Leave):
            self._reply(call.id, request)
            return
        thread = self._in_background(lambda: self._reply(call.id, request))
        if isinstance(request, Decide):
            self._deciding = [*filter(threading.Thread.is_alive, self._deciding), thread]

    def _reply(self, id: int, request: Request[Any]) -> None:
        """What the call has changed is told before its answer."""
        with nullcontext() if isinstance(request, AwaitLog) else self._turn:  # that one uses no store, and may last
            try:
                reply = Reply(id, Raw(encode(self._answer(request))))
            except (Refusal, UnreadableError, DatabaseError, RefreshError) as error:
                reply = Reply(id, error=str(error))
            except Exception as error:
                reply = Reply(id, error=f"internal error: {type(error).__name__}: {error}")
            if len(reply.answer) > LONGEST_LINE - 1_000:
                reply = Reply(id, error=f"it is more than {LONGEST_LINE >> 20} MB, which is too large to send")
            if self._hello.mode != "validate":
                self._tell_news()
        if id:
            self._channel.send(encode(reply))

    def _answer(self, request: Request[Any]) -> object:
        if isinstance(request, Wish):
            return self._meet(request)
        if isinstance(request, Leave):
            lines: list[str] = []
            self._session.presence.leave(lines.append)
            return lines
        return self._answers.answer(request)

    def _meet(self, wish: Wish) -> None:
        store, presence, earlier = self._session.store, self._session.presence, self._wish
        self._wish = wish
        for selection in set(wish.past) ^ set(earlier.past):
            store.include_past(f"link {selection}", selection if selection in wish.past else None)
        if wish.is_dashboard and not earlier.is_dashboard:
            store.note_dashboard()
        if not wish.can_decide or self._hello.read_only:
            presence.withdraw()
        elif not earlier.can_decide:
            presence.show()

    def stop(self) -> None:
        """A confirmed command outlives the link, and its outcome is recorded."""
        self._session.presence.withdraw()
        for thread in self._deciding:
            thread.join()
        self._session.stop()


def serve(
    channel: Channel, setup_for: Callable[[Hello], Setup], ending: Callable[[], AbstractContextManager[None]]
) -> None:
    """Returns once the link has ended. `ending` guards the last steps against signals."""
    greet(channel)
    server = None
    try:
        with suppress(ChannelError):
            for line in filter(None, channel.lines()):
                if server:
                    server.take(line)
                else:
                    hello: Hello = decode(line, Hello)
                    server = Server(channel, hello, setup_for(hello))
                    server.start()
    finally:
        if server:
            with ending():
                server.stop()
