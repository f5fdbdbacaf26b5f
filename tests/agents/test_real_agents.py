"""The real Claude Code and Codex, headless, against a mock model. `make test-agents` runs this with no network."""

import json
import os
import socket
import struct
import subprocess
import threading
from pathlib import Path

import pytest
from driver import RUNHUD, Program
from mock_model import PROMPT, MockModel
from runhud import replies
from runhud.core.domain.run import Tokens
from waiting import until

pytestmark = pytest.mark.agents

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
CODEX_SETTINGS = """
model = "gpt-5.5"
model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
approval_policy = "on-request"
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = { apps = false, plugins = false }
"""


@pytest.fixture
def model():
    import fcntl

    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "there is a network: use `make test-agents`"
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def installed(pattern):
    """Only the copies that `make test-agents` installs are ever run."""
    program = next(Path(os.environ["AGENTS_FOLDER"], "node_modules").glob(pattern))
    program.chmod(0o755)
    return program


def claude_code(model, _):
    model.tool = "Bash", {"command": "touch mark"}
    settings = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "made-up"}
    settings |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    return [installed("@anthropic-ai/claude-code-linux-*/claude"), "-p"], settings


def codex(model, home):
    model.tool = "exec_command", {"cmd": "touch mark", "sandbox_permissions": "require_escalated", "justification": "?"}
    (home / ".codex/config.toml").write_text(CODEX_SETTINGS % model.url)
    # Trust is given only on its own screen. The one hook in this home is the one that the test has installed.
    arguments = ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
    return [installed("@openai/codex/bin/codex.js"), *arguments], {"MOCK_KEY": "made-up"}


@pytest.mark.parametrize("verb", ["approve", "deny"])
@pytest.mark.parametrize(
    ("format", "prepare"), [("claude-code", claude_code), ("codex", codex)], ids=["claude", "codex"]
)
def test_a_request_is_decided_and_the_tokens_are_those_served(format, prepare, verb, model, home, tmp_path, loops):
    project, temporary = tmp_path / "shop", tmp_path / "t"
    project.mkdir()
    temporary.mkdir(0o700)
    user = {"HOME": str(home), "PATH": os.environ["PATH"], "SHELL": "/bin/bash", "TERM": "xterm-256color"}
    user |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(temporary))  # for their sockets

    def runhud(*arguments):
        return subprocess.check_output([RUNHUD, *arguments], env=user)

    runhud("connect", format, "--yes")
    command, settings = prepare(model, home)
    with Program([RUNHUD, "--agents"], user) as dashboard:
        until(lambda: replies.open_dashboards(replies.default_folder()))
        agent = loops.start(*command, PROMPT, env=user | settings, cwd=project, stdin=subprocess.DEVNULL)
        dashboard.await_output("Bash: touch mark")
        (gate,) = json.loads(runhud("gates", "--agents", "--json"))["gates"]
        assert gate["preview"] == "touch mark" and not (project / "mark").exists()
        runhud(verb, gate["id"], "--agents", "--yes", "--reason", "Not before the audit")
        assert agent.finish()[2] == 0
    assert (project / "mark").exists() == (verb == "approve")
    assert ("Not before the audit" in model.heard[-1]) == (verb == "deny")
    (run,) = json.loads(runhud("list", "--agents", "--json"))["runs"]
    assert (run["format"], run["status"], run["gates"]) == (format, "completed", [])
    assert len(model.served) == 2 and run["usage"] == Tokens(*map(sum, zip(*model.served, strict=True)))._asdict()
