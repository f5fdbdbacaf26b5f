"""Runs a synthetic feature through the real Cohorte engine, up to its ship gate. No model is called.

It is run by the engine's own Python: `engine_run.py FOLDER`.
"""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from cohorte.application.vertical import AgentReport, AgentReview
from cohorte.cli import main as engine
from cohorte.domain.evidence import ReviewVerdict

PROFILE = {
    "project_id": "library",
    "name": "Library",
    "language": "en",
    "vcs": {},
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


def greet(workspace, _prompt):
    (workspace / "pages/greeting.txt").write_text("Welcome\n")
    return AgentReport(summary="Wrote the greeting")


def scripted_runtime(*_, **__):
    approval = AgentReview(verdict=ReviewVerdict.READY, covered_surfaces=["pages"])
    return SimpleNamespace(build=greet, fix=greet, review=lambda *_: approval)


def park(folder):
    repository = folder / "library"
    (repository / "pages").mkdir(parents=True)
    (repository / "pages/index.txt").write_text("Library\n")
    git = ["git", "-C", repository, "-c", "user.name=synthetic", "-c", "user.email=synthetic@example.com"]
    for command in ("init --initial-branch main", "add --all", "commit --message start"):
        subprocess.run([*git, *command.split()], check=True)
    for name, document in (("profile", PROFILE), ("spec", SPEC)):
        (folder / f"{name}.json").write_text(json.dumps(document))
    engine.workflow_runtime = scripted_runtime
    places = [f"--profile={folder}/profile.json", f"--repo={repository}", f"--worktrees={folder}/worktrees"]
    return engine.run(
        [f"--data-dir={folder}/data", "loop", f"{folder}/spec.json", *places, "--run-id=parked", "--live"]
    )


if __name__ == "__main__":
    sys.exit(park(Path(sys.argv[1])))
