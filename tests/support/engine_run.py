"""The real Cohorte engine's command line, with stand-ins for the model's provider and for GitHub.

It is run by the engine's own Python, and works only inside FOLDER:

    engine_run.py FOLDER start          makes a repository with a local remote, and runs a synthetic feature
    engine_run.py FOLDER ARGUMENT...    is `cohorte ARGUMENT...`

The file FOLDER/provider-error, if there is one, names the error that the provider fails with.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from cohorte.adapters.events import AgentEvents
from cohorte.application.delivery import DeliveryStatus, PullRequest
from cohorte.application.vertical import AgentReport, AgentReview
from cohorte.cli import main as engine
from cohorte.domain.errors import CohorteError, ErrorCode
from cohorte.domain.evidence import ReviewVerdict

FOLDER = Path(sys.argv[1])
PROFILE = {
    "project_id": "library",
    "name": "Library",
    "language": "en",
    "vcs": {"host": "github"},
    "agent_defaults": {"provider": "codex"},
    "checks": [{"id": "has-greeting", "argv": ["test", "-s", "pages/greeting.txt"], "timeout_seconds": 30}],
    "surfaces": [
        {
            "id": "pages",
            "label": "Pages",
            "paths": ["pages"],
            "role_profile": "implementer",
            "check_ids": ["has-greeting"],
        }
    ],
}
SPEC = {
    "feature_id": "greeting",
    "title": "Greet visitors",
    "problem": "Visitors are not greeted.",
    "revision": 1,
    "status": "frozen",
    "surfaces": ["pages"],
    "in_scope": ["A greeting"],
    "scenarios": [{"id": "visit", "given": "a visitor", "when": "they arrive", "then": "they are greeted"}],
    "acceptance": [
        {"id": "greets", "statement": "It exists", "verification": "automatic", "check_ids": ["has-greeting"]}
    ],
    "dod": {"required_checks": ["has-greeting"]},
    "test_strategy": ["Look for the file"],
    "error_cases": ["The file is empty"],
    **{plan: {"required": False, "plan": "Not needed"} for plan in ("migrations", "rollback")},
    **{
        key: []
        for key in (
            "out_of_scope",
            "contract_refs",
            "dependencies",
            "design_refs",
            "rbac_requirements",
            "open_questions",
        )
    },
}


class Provider:
    """Takes its turns through the engine's own event writer, as the real adapters do."""

    def __init__(self, *_, event_sink, **__):
        self._sink = event_sink

    def _turn(self, phase, input_tokens):
        events = AgentEvents(self._sink, "claude", phase, read_only=phase == "review")
        events.started()
        if (script := FOLDER / "provider-error").exists():
            error = CohorteError(ErrorCode(script.read_text()), "the stand-in refused", "stopped")
            events.failed(error)
            raise error
        events.tool("write", decision="deny", outcome="denied", source="pre_tool_hook")
        events.usage(input_tokens=input_tokens, output_tokens=70, cache_tokens=5_000, estimated_cost=0.25)
        events.permission_denials(1)
        events.finished("stand-in")

    def build(self, workspace, _prompt):
        self._turn("build", 1_200)
        (workspace / "pages/greeting.txt").write_text("Welcome\n")
        return AgentReport(summary="Wrote the greeting")

    def review(self, *_):
        self._turn("review", 300)
        return AgentReview(verdict=ReviewVerdict.READY, covered_surfaces=["pages"])


class Host:
    """Every branch has a pull request, whose CI is pending when it is opened and has failed by the next look."""

    name = "github"

    def __init__(self, worktree):
        self._worktree, self._ci = worktree, DeliveryStatus.CI_PENDING

    def find_pull_request(self, _branch, head_sha):
        return PullRequest(id="1", url="https://git.example/pull/1", head_sha=head_sha)

    def get_pull_request(self, _id):
        self._ci = DeliveryStatus.CI_FAILED
        return self.find_pull_request(None, git(self._worktree, "rev-parse", "HEAD"))

    def check_status(self, _pull_request):
        return self._ci, ["unit"]


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def isolate():
    """Leaves the engine no settings, no credentials and no way to open a connection."""

    def refuse_connections(event, _arguments):
        if event in ("socket.connect", "socket.getaddrinfo"):
            raise PermissionError("the engine must not use the network in a test")

    sys.addaudithook(refuse_connections)
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(FOLDER), GIT_CONFIG_NOSYSTEM="1", GIT_ALLOW_PROTOCOL="file")
    engine.workflow_runtime, engine.GitHubProvider = Provider, Host


def prepare():
    """Returns the arguments that run the feature."""
    repository = FOLDER / "library"
    (repository / "pages").mkdir(parents=True)
    (repository / "pages/index.txt").write_text("Library\n")
    (FOLDER / ".gitconfig").write_text("[user]\nname = synthetic\nemail = synthetic@example.com\n")
    for command in ("init --initial-branch main", "add --all", "commit --message start"):
        git(repository, *command.split())
    git(FOLDER, "clone", "--bare", "library", "remote.git")
    git(repository, "remote", "add", "origin", FOLDER / "remote.git")
    for name, document in (("profile", PROFILE), ("spec", SPEC)):
        (FOLDER / f"{name}.json").write_text(json.dumps(document))
    places = [f"--profile={FOLDER}/profile.json", f"--repo={repository}", f"--worktrees={FOLDER}/worktrees"]
    return ["loop", f"{FOLDER}/spec.json", *places, "--run-id=parked", "--live"]


if __name__ == "__main__":
    isolate()
    sys.exit(engine.run([f"--data-dir={FOLDER}/data", *(prepare() if sys.argv[2:] == ["start"] else sys.argv[2:])]))
