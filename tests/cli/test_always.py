"""What the hook adds to a request: its risks, its diff, and the ways to stop the asking. All input is synthetic."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from hooked import decision_of
from runhud.core import formats
from runhud.core.config import user_folders

MAKE = {"command": "make test", "description": "Run the tests"}
EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def rules(*contents, tool="Bash"):
    listed = [{"toolName": tool} | ({"ruleContent": content} if content else {}) for content in contents]
    return {"type": "addRules", "rules": listed, "behavior": "allow", "destination": "userSettings"}


def hook_of(agent, tool="Bash", given=MAKE, **fields):
    return formats.named(agent.format).hook()(json.loads(agent.payload(tool, given, **fields)), time.time())


def scopes(hook):
    return [offer.scope for offer in hook.offers()]


def allow_always(agent, cli):
    hook = agent.ask("--wait", given=MAKE)
    assert cli("approve", hook.gate, "--agents", "--yes", "--always", "request").code == 0
    assert decision_of(hook) == {"behavior": "allow"}


def test_a_repeat_is_approved_and_recorded_until_it_is_revoked(codex, cli):
    twin = codex.ask("--wait", given=MAKE)
    allow_always(codex, cli)
    assert decision_of(twin) == {"behavior": "allow"}
    assert decision_of(codex.start(given=MAKE | {"description": "Again"})) == {"behavior": "allow"}
    decisions = cli("history", "--json").json["decisions"]
    assert sorted((made["automatic"], made["always"] is None) for made in decisions) == [
        (False, False),
        (True, True),
        (True, True),
    ]
    assert {(made["what"], made["preview"]) for made in decisions} == {("Bash: make test", "make test")}
    assert decision_of(codex.start(given=MAKE, session_id="another")) is None
    assert cli("do", "revoke", codex.talk.id, "--agents", "--yes").code == 0
    assert decision_of(codex.start(given=MAKE)) is None
    assert "nothing to revoke" in cli("do", "revoke", codex.talk.id, "--agents", "--yes").err
    allow_always(codex, cli)
    assert cli("do", "revoke", codex.talk.id, "--agents", "--yes").code == 0


def test_a_repeat_that_cannot_be_recorded_is_asked(codex, cli):
    allow_always(codex, cli)
    with closing(sqlite3.connect(user_folders().state / "history.sqlite")) as history:
        history.execute("create trigger full before insert on decisions begin select raise(fail, 'full'); end")
    assert decision_of(codex.start(given=MAKE)) is None


def test_only_a_shells_description_may_differ_in_a_repeat(claude):
    same = hook_of(claude).digest
    assert hook_of(claude, given={"command": "make test"}).digest == same
    assert hook_of(claude, given=MAKE | {"timeout": 1}).digest != same
    assert hook_of(claude, cwd="/srv/shop/web").digest != same
    assert hook_of(claude, "mcp__ci__run").digest != same
    filed = [hook_of(claude, "mcp__tracker__file", {"description": text}).digest for text in "ab"]
    assert filed[0] != filed[1]


def test_a_shell_that_codex_chose_is_shown_and_makes_it_another_request(codex):
    def request_after(**more):
        call = {"type": "function_call", "name": "exec_command", "call_id": "call_1"}
        line = {"type": "response_item", "payload": call | {"arguments": json.dumps({"cmd": "make test", **more})}}
        with codex.talk.path.open("a") as rollout:
            rollout.write(json.dumps(line) + "\n")
        hook = hook_of(codex)
        assert not hook.is_moot()
        return hook.digest, hook.question().terms.get("shell")

    usual, chosen = request_after(), request_after(shell="./other")
    assert (usual[1], chosen[1]) == (None, "./other")
    assert usual[0] != chosen[0]
    assert request_after(justification="Again") == usual


def test_a_scope_that_is_not_on_offer_approves_nothing(claude, cli):
    hook = claude.ask("--wait", given=MAKE)
    refused = cli("approve", hook.gate, "--agents", "--yes", "--always", "project")
    assert (refused.code, hook.poll()) == (1, None)
    assert "takes request" in refused.err
    assert "--always request" in cli("gates", "--agents").out


def test_only_claudes_own_rules_go_back_to_it(claude):
    suggested = [rules("make test *"), {"type": "addDirectories", "directories": ["/"]}, EDITS]
    hook = hook_of(claude, permission_suggestions=suggested)
    assert scopes(hook) == ["request", "conversation", "project"]
    assert all("Bash(make test *)" in offer.allows and "cannot take" in offer.allows for offer in hook.offers()[1:])
    assert hook.approval(None, "project")["updatedPermissions"] == [suggested[0] | {"destination": "localSettings"}]
    assert hook.approval(None, "request") == {"behavior": "allow"}


@pytest.mark.parametrize(
    ("tool", "given", "suggested", "expected"),
    [
        ("Bash", MAKE, rules("make test:*", "touch a"), ["request", "conversation", "project"]),
        ("Bash", MAKE, rules("make test *", "git push *"), ["request"]),
        ("Bash", MAKE, rules("git * main"), ["request"]),
        ("Bash", MAKE, rules("git pu*"), ["request"]),
        ("Bash", MAKE, rules(None), ["request"]),
        ("Bash", MAKE, rules("//etc/**", tool="Read"), ["request"]),
        ("Bash", {"command": "sudo make test"}, rules("make test *"), []),
        ("mcp__db__sql", {"sql": "select 1"}, rules(None, tool="mcp__db__sql"), ["request"]),
        ("WebFetch", {"url": "a"}, rules("domain:a.test", tool="WebFetch"), ["request", "conversation", "project"]),
        ("Write", {"file_path": "/srv/shop/a", "content": ""}, EDITS, ["conversation"]),
        ("Write", {"file_path": "/srv/shop/.env", "content": ""}, EDITS, []),
        ("mcp__fs__write_file", {"path": "a", "content": ""}, rules(None, tool="mcp__fs__write_file"), []),
        ("ExitPlanMode", {"plan": "Round"}, EDITS, []),
        ("AskUserQuestion", {"questions": []}, rules(None, tool="AskUserQuestion"), []),
    ],
)
def test_what_is_on_offer(claude, tool, given, suggested, expected):
    assert scopes(hook_of(claude, tool, given, permission_suggestions=[suggested])) == expected


def test_codex_is_judged_by_its_conversations_folder_and_a_patch_by_its_files(codex):
    assert "outside the sandbox" in hook_of(codex).offers()[0].allows
    assert [risk.kind for risk in hook_of(codex, given={"command": "touch hosts"}, cwd="/etc").risks] == ["outside"]
    patch = "*** Begin Patch\n*** Update File: a.sh\n{}+sudo rm -rf /\n*** End Patch"
    inside, moved = (
        hook_of(codex, "apply_patch", {"command": patch.format(line)}) for line in ("", "*** Move to: /etc/a\n")
    )
    assert (inside.risks, inside.offers(), moved.risks) == ((), [], (("outside", "/etc/a"),))


def test_a_write_or_an_edit_is_a_diff_against_its_file(claude, tmp_path):
    file = tmp_path / "list"
    file.write_text("a\nb\nc\nb\n")

    def preview(tool, **given):
        hook = hook_of(claude, tool, {"file_path": str(file), **given}, cwd=str(tmp_path))
        return hook.question().preview.text.split("\n", 2)[-1]

    assert preview("Write", content="a\nb\n") == "@@ -1,4 +1,2 @@\n a\n b\n-c\n-b"
    assert preview("Edit", old_string="c", new_string="x") == "@@ -1,4 +1,4 @@\n a\n b\n-c\n+x\n b"
    assert preview("Edit", old_string="b", new_string="x", replace_all=True).count("\n+x") == 2
    assert preview("Edit", old_string="b", new_string="x") == "@@\n-b\n+x"
    first, second = {"old_string": "c", "new_string": "x"}, {"old_string": "x", "new_string": "y"}
    assert preview("MultiEdit", edits=[first, second]) == "@@ -1,4 +1,4 @@\n a\n b\n-c\n+y\n b"
    assert (
        preview("MultiEdit", edits=[second | {"replace_all": True}, first]) == "@@ at every match\n-x\n+y\n@@\n-c\n+x"
    )
    assert "unheard-of" in preview("MultiEdit", edits=[first | {"mode": "unheard-of"}])


@pytest.mark.parametrize("name", [".env", "to-secret", "to-outside", "../outside", "binary", "pipe", "long"])
def test_some_files_are_never_read_for_a_diff(claude, tmp_path, name):
    (folder := tmp_path / "shop").mkdir()
    for file, text in ((".env", ""), ("../outside", ""), ("binary", "\0"), ("long", "x" * 200_000)):
        (folder / file).write_text(f"private\n{text}")
    (folder / "to-secret").symlink_to(".env")
    (folder / "to-outside").symlink_to("../outside")
    os.mkfifo(folder / "pipe")
    hook = hook_of(claude, "Write", {"file_path": str(folder / name), "content": "new\n"}, cwd=str(folder))
    assert hook.question().preview.text.endswith("\n@@\n+new")


def test_a_secret_in_a_folder_with_a_space_is_marked_and_not_read(claude, tmp_path):
    (tmp_path / "my app").mkdir()
    (tmp_path / "my app/.env").write_text("private\n")
    hook = hook_of(claude, "Write", {"file_path": "my app/.env", "content": "new\n"}, cwd=str(tmp_path))
    assert hook.risks == (("secrets", "my app/.env"),)
    assert "private" not in hook.question().preview.text


def test_a_hook_that_abstains_judges_nothing_and_opens_no_history(claude):
    code = (
        "import sys; from runhud.core.agents.hook import answer_for;"
        "answer_for('claude-code', sys.stdin.buffer.read(), False);"
        "print([name for name in sys.modules if 'risks.' in name or name in ('tree_sitter', 'sqlite3')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], input=claude.payload(), text=True) == "[]\n"
