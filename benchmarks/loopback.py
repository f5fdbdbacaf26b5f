"""A real sshd on loopback, with keys, a config and a home of its own, for the benchmarks and the tests."""

import os
import pwd
import shlex
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from driver import RUNHUD

SSHD = shutil.which("sshd", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
HOST = "devbox"


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def sshd(folder: Path, home: Path) -> Iterator[Path]:
    """Serves `home` as the host `devbox`. Gives a folder for PATH, whose `ssh` knows that host and no other.

    In `folder`, `there/runhud` is the host's runhud, and `ssh.pid` names the latest ssh.
    """
    assert SSHD
    key, port, here, there = folder / "key", _free_port(), folder / "here", folder / "there"
    for made in (here, there, home):
        made.mkdir(parents=True, exist_ok=True)
    (there / "runhud").symlink_to(RUNHUD)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (folder / "known").write_text(f"[127.0.0.1]:{port} {key.with_suffix('.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\nPidFile none\n"
        f"UsePAM no\nPasswordAuthentication no\nPermitUserRC no\nSetEnv HOME={home} PATH={there}:{os.defpath}\n"
    )
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nUser {pwd.getpwuid(os.getuid()).pw_name}\nIdentityFile {key}\n"
        f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {folder}/known\n"
    )
    ssh = shlex.join([str(shutil.which("ssh")), "-F", str(folder / "ssh_config")])
    (here / "ssh").write_text(f'#!/bin/sh\necho $$ > {shlex.quote(str(folder / "ssh.pid"))}\nexec {ssh} "$@"\n')
    (here / "ssh").chmod(0o755)
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # without it, sshd refuses to start as root
    server = subprocess.Popen([SSHD, "-D", "-E", folder / "log", "-f", folder / "sshd_config"])
    try:
        while not ((folder / "log").exists() and "listening" in (folder / "log").read_text()):
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.02)
        yield here
    finally:
        server.terminate()
        server.wait()
