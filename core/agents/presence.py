"""Tells agents' hooks which paths an open dashboard follows. A lock proves it, so a killed one is gone at once."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ... import replies
from ..formats.conversations import requests
from ..formats.conversations.hook import Prompt
from ..system import disk
from ..system.files import is_within

if TYPE_CHECKING:
    from ..store.hosts.source import HostSource

_AFTER_THE_LAST_DASHBOARD: dict[Prompt, str] = {
    "hidden": "the agent gets its request back, and asks in its own window",
    "delayed": "a sub-agent waits two minutes for another dashboard, and then asks in its own window",
    "none": "a headless agent waits two minutes for another dashboard, and is then denied",
}


class Presence:
    """This dashboard's sign to the hooks that it is open, and can answer for these roots."""

    def __init__(self, replies_folder: str, roots: Sequence[str], hosts: "Sequence[HostSource]" = ()) -> None:
        self._folder, self._roots, self._hosts = replies_folder, roots, hosts
        self._mailbox: replies.Mailbox | None = None

    def show(self) -> None:
        for host in self._hosts:
            host.show_presence()
        with suppress(OSError):  # hooks then abstain
            self._mailbox = replies.announce_dashboard(self._folder, self._roots)

    def withdraw(self) -> None:
        if mailbox := self._mailbox:
            self._mailbox = None
            mailbox.close()

    def leave(self, tell: Callable[[str], None]) -> None:
        """Withdraws, and tells what becomes of each request that no other dashboard holds."""
        waiting = _waiting_requests(self._folder) if self._mailbox else []  # first, since their hooks end at once
        self.withdraw()
        for line in (line for host in self._hosts for line in host.leave()):
            tell(line)
        for request in waiting:
            fate, transcript = _AFTER_THE_LAST_DASHBOARD.get(request["prompt"]), request["transcript"]
            was_held_here = _is_under(transcript, self._roots) and not request["waits"]
            if fate and was_held_here and not is_followed(self._folder, transcript):
                tell(f"{fate}: {request['what']}")

    @contextmanager
    def withdrawn(self, tell: Callable[[str], None]) -> Iterator[None]:
        """Leaves for the length of the block."""
        was_shown = self._mailbox is not None
        self.leave(tell)
        try:
            yield
        finally:
            if was_shown:
                self.show()


def _waiting_requests(replies_folder: str) -> list[requests.Request]:
    """Returns the requests whose hooks are still waiting."""
    waiting = []
    for file in sorted(Path(replies.requests_folder(replies_folder)).glob(requests.REQUEST_FILES)):
        if is_hook_waiting(replies_folder, file):
            with suppress(OSError, ValueError):  # its hook has just ended
                request = json.loads(file.read_bytes())
                if isinstance(request, dict) and request.keys() >= requests.Request.__required_keys__:
                    waiting.append(request)
    return waiting


def is_hook_waiting(replies_folder: str, request_file: Path) -> bool:
    gate_id = requests.gate_id_of(request_file.name)
    return replies.is_waiting(replies.mailbox_path(replies_folder, gate_id, gate_id))


def _is_under(path: str, roots: Sequence[str]) -> bool:
    return is_within(path, roots) or is_within(disk.real(path), map(disk.real, roots))


def is_followed(replies_folder: str, path: str) -> bool:
    """Whether a dashboard that can decide has this file under its watched paths, by either's name or by a link."""
    return _is_under(path, [root for followed in replies.open_dashboards(replies_folder) for root in followed])
