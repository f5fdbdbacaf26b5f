"""Carries an operator's answer to a program that is waiting for it. Both ends are here.

The waiting program opens a *mailbox*: a folder under runhud's state folder, with a file that it keeps locked for as
long as it waits. runhud leaves each reply there under a name of its own. Whoever deletes a reply decides its fate, and
only one can: the program, by taking it, or runhud, by taking it back. So runhud knows whether it was delivered.

A waiting program must start quickly, so this module imports little, and nothing else of runhud's.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time

TYPE_CHECKING = False  # importing `typing` would double the time that this module takes to load
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

_WAITING = "waiting"  # the locked file. It holds the digests of what was asked
_DASHBOARDS = "dashboards"
_KEPT_FOR = 86_400  # seconds for which a killed program's mailbox is kept
_RUNS_KEPT_FOR = 400 * 86_400  # a run's own mailbox is the proof that the run was killed
_open_mailboxes: set[Mailbox] = set()


def default_folder() -> str:
    """The folder of replies, for both ends. It does without platformdirs, which is slow to import."""
    if mounted := os.environ.get("RUNHUD_REPLIES"):
        return os.path.abspath(mounted)
    state = os.environ.get("XDG_STATE_HOME", "").strip()
    if sys.platform == "darwin":  # an agent that is started from the Dock has none of the shell's variables
        state = os.path.expanduser("~/Library/Application Support")
    elif not os.path.isabs(state):
        state = os.path.expanduser("~/.local/state")
    return os.path.join(state, "runhud", "replies")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def mailbox_path(folder: str, asker: str, gate_id: str | None) -> str:
    """The mailbox for one gate, or with None for the run itself. Ids come from documents, so they are never a path."""
    return os.path.join(folder, _digest([asker, gate_id])[:32])


def digests(**parts: str | Sequence[str] | None) -> dict[str, str]:
    """Digests each part of a request, so that a difference can be named."""
    return {name: _digest(part or None) for name, part in parts.items()}


def _differences(asked: Mapping[str, str], shown: Mapping[str, str]) -> list[str]:
    """Returns the names of the parts whose digests differ. A part that the asker left out is not compared."""
    return [name for name, digest in asked.items() if shown.get(name) != digest]


def _remove(path: str) -> bool:
    """Removes a file or an empty folder. Returns whether it was this call that did."""
    try:
        (os.rmdir if os.path.isdir(path) else os.unlink)(path)
    except OSError:
        return False
    return True


def _make_private_folder(path: str) -> None:
    if not os.path.isdir(path):
        _make_private_folder(os.path.dirname(path) or os.curdir)
        os.makedirs(path, 0o700, exist_ok=True)


class Reply:
    def __init__(
        self, action: str, choice: str | None = None, reason: str | None = None, always: str | None = None
    ) -> None:
        """`always` is the scope for which an agent is not to ask again."""
        self.action, self.choice, self.reason, self.always = action, choice, reason, always


class Mailbox:
    """The waiting program's end. While it is open, runhud can see that the program is alive and waiting."""

    def __init__(self, path: str, asked: Mapping[str, str]) -> None:
        """`asked` comes from `digests`. Raises OSError if the mailbox cannot be made."""
        if sys.platform == "win32":
            raise OSError("replies need file locks, which Windows does not have")
        import fcntl

        self._path, self._asked = path, asked
        _make_private_folder(path)
        self._lock: int | None = os.open(os.path.join(path, _WAITING), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        _open_mailboxes.add(self)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            os.write(self._lock, json.dumps(asked).encode())
        except OSError:
            self.close()
            raise

    def take(self) -> Reply | None:
        """Takes a reply to exactly what was asked, if one has come. The caller must act on it: runhud says `sent`.

        Raises OSError if the mailbox has been deleted.
        """
        for name in os.listdir(self._path):
            file = os.path.join(self._path, name)
            if name.endswith(".reply") and (reply := self._read(file)) and _remove(file):
                return reply
        return None

    def _read(self, path: str) -> Reply | None:
        try:
            with open(path, "rb") as file:
                left = json.load(file)
            if not _differences(self._asked, left["shown"]):
                return Reply(left["action"], left["choice"], left["reason"], left.get("always"))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass  # runhud has taken it back, or it is not runhud's
        return None

    def close(self) -> None:
        """Leaves any reply that was not taken, so that its sender can tell."""
        if self._let_go():
            _remove(os.path.join(self._path, _WAITING))
            _remove(self._path)

    def _let_go(self) -> bool:
        """Gives up the lock. Returns whether this mailbox still had it."""
        lock, self._lock = self._lock, None
        _open_mailboxes.discard(self)
        if lock is not None:
            os.close(lock)
        return lock is not None


def _let_go_of_all() -> None:
    """A forked child shares its parent's locks, and would make a killed parent seem to be waiting."""
    for mailbox in list(_open_mailboxes):
        mailbox._let_go()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_let_go_of_all)


def is_waiting(path: str) -> bool:
    """Whether a living program has this mailbox open."""
    return _is_locked(path) is True


def is_abandoned(path: str) -> bool:
    """Whether this mailbox is here and its program is not. Any program that ends in good order removes its own."""
    return _is_locked(path) is False


def _is_locked(path: str) -> bool | None:
    """Whether a mailbox is locked. None if there is no such mailbox, or it cannot be opened."""
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        with open(os.path.join(path, _WAITING), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def _asked_in(path: str) -> dict[str, str]:
    """Returns the digests of what a mailbox's program asked, or nothing if they cannot be read."""
    try:
        with open(os.path.join(path, _WAITING), "rb") as file:
            return json.load(file)
    except (OSError, ValueError):
        return {}


def misstated(path: str, shown: Mapping[str, str]) -> list[str]:
    """The names of the parts of a request for which this mailbox's program would refuse a reply."""
    return _differences(_asked_in(path), shown)


def deliver(path: str, shown: Mapping[str, str], reply: Reply, patience: float) -> bool:
    """Returns whether the program took the reply within `patience` seconds. If it did not, it never can.

    Raises OSError if the reply cannot be written.
    """
    name = os.path.join(path, os.urandom(8).hex())
    draft, left = f"{name}.draft", f"{name}.reply"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump({"shown": shown, **vars(reply)}, file)
        os.rename(draft, left)
    except FileNotFoundError:
        return False
    finally:
        _remove(draft)
    deadline = time.monotonic() + patience
    while os.path.exists(left) and is_waiting(path) and time.monotonic() < deadline:
        time.sleep(0.01)
    taken_back = _remove(left)
    _remove(path)  # only if its program has left, and could not remove it
    return not taken_back


def requests_folder(folder: str) -> str:
    """Where a hook publishes its request, since it has no run file of its own."""
    return os.path.join(folder, "requests")


def announce_dashboard(folder: str, roots: Sequence[str]) -> Mailbox:
    """Opens a mailbox that gets no replies, and only names the paths that a dashboard follows. Raises OSError."""
    sweep(dashboards := os.path.join(folder, _DASHBOARDS))
    _make_private_folder(requests_folder(folder))  # a folder that is missing cannot be watched
    return Mailbox(os.path.join(dashboards, os.urandom(8).hex()), dict.fromkeys(roots, ""))


def open_dashboards(folder: str) -> list[list[str]]:
    """The paths that each open dashboard follows."""
    dashboards, followed = os.path.join(folder, _DASHBOARDS), []
    try:
        for name in os.listdir(dashboards):
            if is_waiting(path := os.path.join(dashboards, name)):
                followed.append(list(_asked_in(path)))
    except OSError:
        pass  # none has ever been open
    return followed


def _is_mailbox_of_a_run(path: str) -> bool:
    asked = _asked_in(path)
    return "title" in asked and "what" not in asked


def sweep(folder: str) -> None:
    """Removes the mailboxes that killed programs left long ago."""
    try:
        for mailbox in [entry.path for entry in os.scandir(folder)]:
            lock = os.path.join(mailbox, _WAITING)
            age = time.time() - os.path.getmtime(lock) if os.path.exists(lock) else 0
            if (
                age > _KEPT_FOR
                and is_abandoned(mailbox)
                and (age > _RUNS_KEPT_FOR or not _is_mailbox_of_a_run(mailbox))
            ):
                for name in os.listdir(mailbox):
                    _remove(os.path.join(mailbox, name))
                _remove(mailbox)
    except OSError:
        pass  # another program is sweeping too
