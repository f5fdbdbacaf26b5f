"""Tells whether two runhuds have read a run from the very same folder, by whatever names they know it."""

import hashlib
import os
import socket
import uuid
from functools import cache
from pathlib import Path

from ...system import disk
from ...text import path_text


@cache
def _this_machine() -> str:
    """Clones share a name and a machine id, but no boot. Containers share a boot, but not their mounts."""
    try:
        marks = Path("/proc/sys/kernel/random/boot_id").read_text(), os.readlink("/proc/self/ns/mnt")
    except OSError:  # it is not Linux
        marks = (uuid.getnode(),)
    return repr((socket.gethostname(), *marks))


def folder_identity(folder: str) -> str:
    """Returns a digest of a folder. Accounts and links do not change it, but it differs on any other machine."""
    return hashlib.blake2b(f"{_this_machine()}{path_text(disk.real(folder))}".encode(), digest_size=12).hexdigest()
