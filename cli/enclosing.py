"""Lets `runhud ask` open its gate on the run of the `runhud exec` that encloses it.

Only `exec` writes that run's document, so `ask` sends it the request over a private socket: one line of JSON each way.
"""

import json
import os
import select
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from ..report._question import POLL, Answer, Question
from ..report._reporter import Reporter

_VARIABLE = "RUNHUD_EXEC"  # the socket's path


class Request(NamedTuple):
    what: str
    preview: str | None
    options: list[str]
    timeout: float | None


class Result(NamedTuple):
    approved: bool = False
    choice: str | None = None
    reason: str | None = None
    timed_out: bool = False
    error: str | None = None  # why the question could not be asked

    @classmethod
    def of(cls, question: Question, answer: Answer) -> "Result":
        return cls(answer.approved, answer.choice, answer.reason, question.timed_out)


@contextmanager
def serving_questions(reporter: Reporter) -> Iterator[dict[str, str]]:
    """Gives the environment variable by which `ask` finds this run. It is never the same for two runs."""
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="runhud-", ignore_cleanup_errors=True))
            server = stack.enter_context(socket.socket(socket.AF_UNIX))
            server.bind(address := os.path.join(folder, "ask"))
            server.listen()
            threading.Thread(target=_accept, args=(server, reporter), name="runhud-asks", daemon=True).start()
        except OSError:  # each `ask` then makes a run of its own
            address = os.path.join(os.devnull, reporter.asker)
        yield {_VARIABLE: address}


def _accept(server: socket.socket, reporter: Reporter) -> None:
    with suppress(OSError):
        while True:
            connection, _ = server.accept()
            threading.Thread(target=_serve, args=(connection, reporter), name="runhud-ask", daemon=True).start()


def _serve(connection: socket.socket, reporter: Reporter) -> None:
    with suppress(OSError), connection, connection.makefile("rb") as lines:
        try:
            with Question(reporter, *Request(**json.loads(lines.readline()))) as question:
                while (answer := question.answer()) is None:
                    if select.select([connection], [], [], POLL)[0]:  # `ask` has ended, so its gate is withdrawn
                        return
            result = Result.of(question, answer)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            result = Result(error=str(error))
        connection.sendall(json.dumps(result._asdict()).encode() + b"\n")


def ask_enclosing_run(request: Request) -> Result | None:
    """Blocks until there is a result. Returns None if no living `exec` encloses this process."""
    if _VARIABLE not in os.environ:
        return None
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        try:
            connection.connect(os.environ[_VARIABLE])
        except OSError:
            return None
        with suppress(OSError, ValueError):
            connection.sendall(json.dumps(request._asdict()).encode() + b"\n")
            return Result(**json.loads(lines.readline()))
    return Result(error="its run ended before anyone answered")
