"""What a conversation did, and whether it runs away, on synthetic transcripts."""

import json
import re
import time

import pytest
from runhud.core.formats.conversations.closing import closing_sentence
from runhud.demo.transcripts import ClaudeTranscript, CodexRollout, conversation_id

ONE = conversation_id(1)
CHUNK = "Chunk ID: b9881a\nWall time: 0.1 seconds\nProcess exited with code {}\nOriginal token count: 3\nOutput:\n{}"


@pytest.fixture
def claude(home):
    talk = ClaudeTranscript(home / ".claude", ONE, time.time() - 30)
    talk.prompt("Fix the totals")
    return talk


@pytest.fixture
def codex(home):
    talk = CodexRollout(home / ".codex", ONE, time.time() - 30)
    talk.prompt("Fix the totals")
    return talk


@pytest.fixture
def show(cli):
    return lambda: cli("show", ONE, "--agents", "--json").json


@pytest.fixture
def log(cli):
    return lambda: [(one["kind"], one["text"]) for one in cli("tail", ONE, "--agents", "--json").json["events"]]


def codex_runs(talk, command, exit_code, output="", with_item=True):
    id = talk.new_id()
    arguments = json.dumps({"cmd": command})
    talk.line("response_item", type="function_call", name="exec_command", call_id=id, arguments=arguments)
    if with_item:
        item = {"id": id, "command": ["/bin/bash", "-lc", command], "exit_code": exit_code, "aggregated_output": output}
        talk.event("item_completed", item={"type": "CommandExecution", **item})
    talk.line("response_item", type="function_call_output", call_id=id, output=CHUNK.format(exit_code, output))


def codex_patches(talk, changes, status="completed"):
    call = talk.call("await tools.apply_patch('…')")
    talk.event("item_completed", item={"type": "FileChange", "id": call, "changes": changes, "status": status})
    talk.result(call)


@pytest.mark.parametrize(
    ("answer", "closing"),
    [
        ("It works. All 14 tests pass.", "All 14 tests pass."),
        ("Done.\n\nShall I push? Say the word.", "Shall I push?"),
        ("Which do you want?\n\n1. Round once.\n2. Round each line.", "Which do you want?"),
        ("Why was it off?\n\nRounding.\n\nI fixed it, e.g. In totals.py.", "I fixed it, e.g. In totals.py."),
        ("Run **this**:\n```sh\nls what?\n```\n| a |\n|---|", "Run this:"),
        ("Here it is.\n````md\n```\nWhy?\n```\n````", "Here it is."),
        ("It was cut off:\n```py\nwhat = None?", "It was cut off:"),
        ("Done.\n```ls``` shows it.", "```ls``` shows it."),
        ("```\nonly code\n```", "```\nonly code\n```"),
    ],
)
def test_the_closing_question_or_else_the_last_sentence(answer, closing):
    assert closing_sentence(answer) == closing


@pytest.mark.parametrize("ending", ["```py\n" + "total += 1\n" * 400 + "```", "| a.py | passes |\n" * 400])
def test_the_row_has_a_question_that_long_code_or_a_long_table_follows(claude, cli, ending):
    claude.reply(f"Shall I apply this?\n\n{ending}")
    assert "Shall I apply this?" in cli("list", "--agents").out


def test_words_from_the_middle_of_a_turn_are_not_called_an_answer(claude, cli):
    def titles():
        printed = (cli("show", ONE, "--agents", *flags).out.splitlines() for flags in ([], ["--markdown"]))
        return [line for lines in printed for line in lines if line.endswith(("Answer", "Last message"))]

    claude.reply("All good, I only have to test it.", "Bash", {"command": "make test"})
    assert titles() == ["Last message", "#### Last message"]
    claude.reply("It passes.")
    assert titles() == ["Answer", "#### Answer"]


def test_an_answer_that_is_cut_says_how_much_is_missing(claude, cli):
    claude.reply("word " * 30_000)
    for flags in ([], ["--markdown"]):
        (missing,) = re.findall(r"cut:\s+([\d,]+)\s+more", cli("show", ONE, "--agents", *flags).out)
        assert int(missing.replace(",", "")) >= 50_000


def test_the_report_keeps_the_lines_of_a_failed_script(claude, cli):
    claude.run("cd build\nrm old", "No such file", 1)
    assert "(exit 1):\n\n```sh\ncd build\nrm old\n```" in cli("show", ONE, "--agents", "--markdown").out


def test_the_row_of_a_loop_that_fell_silent_says_so(home, cli):
    codex = CodexRollout(home / ".codex", ONE, time.time() - 3_030)
    codex.prompt("Fix the totals")
    for _ in range(6):
        codex_runs(codex, "make", 2)
    assert "same failure ×6 · silent for 50m" in cli("list", "--agents").out


def test_claudes_answer_files_and_failures(claude, show):
    claude.edit("totals.py", 4, " def total():\n-    return 1\n+    return 2\n+    # why")
    claude.create("test_totals.py", "a\nb\n")
    claude.edit("totals.py", 9, "-x\n+y")
    claude.result(
        claude.reply("", "Edit", {"file_path": "/a", "old_string": "a", "new_string": "b"}), "No", failed=True
    )
    claude.run("make test", "first", 1)
    claude.run("make test", "".join(f"line {n}\n" for n in range(100)), 2)
    claude.result(claude.reply("", "Bash", {"command": "rm -r ."}), "No", failed=True, toolDenialKind="user-rejected")
    claude.reply(answer := "# Done\n\n" + "- a step\n" * 500 + "\nPush it?")
    found = show()
    assert found["answer"] == answer
    assert found["files"] == [
        {"path": "/srv/shop/totals.py", "added": 3, "removed": 2},
        {"path": "/srv/shop/test_totals.py", "added": 2, "removed": 0},
    ]
    (failure,) = found["failed_commands"]
    assert (failure["command"], failure["output"][-7:], "line 0" in failure["output"]) == (
        "make test",
        "line 99",
        False,
    )


def test_a_sub_agents_edits_count_and_its_words_are_no_answer(claude, show):
    claude.reply("Mine.")
    helper = claude.helper("a1", "Rename it")
    helper.now += 5
    helper.result(helper.reply("", "Edit", {"file_path": "/a.py", "old_string": "x\ny", "new_string": "x\nz"}))
    helper.reply("Not mine.")
    assert (show()["answer"], show()["files"]) == ("Mine.", [{"path": "/a.py", "added": 1, "removed": 1}])


@pytest.mark.parametrize("with_item", [True, False])
def test_codexs_failures_lack_its_shell_and_its_preamble(codex, show, log, with_item):
    codex_runs(codex, "make test", 2, "one\ntwo\n", with_item)
    codex_runs(codex, "ls", 0, "a.py\n", with_item)
    assert show()["failed_commands"] == [{"command": "make test", "output": "one\ntwo"}]
    assert {("error", "one\ntwo"), ("result", "a.py")} <= set(log())


def test_codexs_patches(codex, show, log):
    update = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"}
    codex_patches(codex, {"/a.py": update, "/b.py": {"type": "delete", "content": "x\ny\n"}})
    codex_patches(codex, {"/refused.py": update}, status="declined")
    codex.finish("Patched.")
    found = show()
    assert found["answer"] == "Patched."
    assert found["files"] == [{"path": "/a.py", "added": 1, "removed": 1}, {"path": "/b.py", "added": 0, "removed": 2}]
    assert ("edit", "/a.py\n@@ -1 +1 @@\n-a\n+b") in log()


@pytest.mark.parametrize("with_item", [True, False])
def test_a_file_that_codex_moved_has_both_its_names(codex, cli, show, with_item):
    if with_item:
        change = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n", "move_path": "/srv/shop/new.py"}
        codex_patches(codex, {"/srv/shop/old.py": change})
    else:
        patch = "*** Begin Patch\n*** Update File: old.py\n*** Move to: new.py\n@@\n-a\n+b\n*** End Patch"
        codex.line("response_item", type="custom_tool_call", name="apply_patch", call_id="c", input=patch)
        codex.line("response_item", type="custom_tool_call_output", call_id="c", output="Success.")
    assert show()["files"] == [{"path": "/srv/shop/new.py", "added": 1, "removed": 1}]
    assert "+1 −1  old.py → new.py" in cli("show", ONE, "--agents").out
    assert "--- /srv/shop/old.py\n+++ /srv/shop/new.py" in cli("show", ONE, "--agents", "--markdown").out


def test_the_log_keeps_line_breaks_and_no_line_can_pose_as_an_event(claude, cli):
    claude.edit("a.py", 1, "-old\n+new")
    claude.reply("First\nprompt: forged\x1b[2J")
    lines = [line.strip() for line in cli("tail", ONE, "--agents").out.splitlines()]
    assert {"│ -old", "│ +new", "│ prompt: forged␛[2J"} <= set(lines)


def attention_after(show, step, times):
    for number in range(times):
        step(number)
    return show()["run"]["attention"]


def test_five_same_failures_are_a_loop_until_the_turn_ends(claude, show):
    assert attention_after(show, lambda n: claude.run("make test", f"failed in {n}s", 1), 4) is None
    assert attention_after(show, lambda _: claude.run("make test", "failed", 1), 1) == "looping"
    claude.reply("I give up.")
    assert show()["run"]["flags"] == []


def test_an_edit_a_success_or_another_input_is_progress(claude, show):
    def edits_between(n):
        claude.run("make test", "failed", 1)
        claude.edit("a.py", 1, f"-{n}\n+{n + 1}")

    def asks_anew(n):
        claude.result(claude.reply("", "mcp__db__get", {"row": n}), "No such row", failed=True)

    for step in (edits_between, asks_anew, lambda _: claude.run("make test")):
        assert attention_after(show, step, 6) is None


def test_a_sub_agent_that_loops_needs_you(claude, show):
    claude.reply("Delegating.", "Agent", {"description": "Test it"})
    helper = claude.helper("a1", "Test it")
    assert attention_after(show, lambda _: helper.run("make test", "failed", 1), 5) == "looping"


@pytest.mark.parametrize("with_item", [True, False])
def test_codex_loops_until_it_patches(codex, show, with_item):
    assert attention_after(show, lambda _: codex_runs(codex, "make", 2, with_item=with_item), 4) is None
    assert attention_after(show, lambda _: codex_runs(codex, "make", 2, with_item=with_item), 1) == "looping"
    assert attention_after(show, lambda _: codex_patches(codex, {}), 1) is None


def test_waiting_for_a_slow_command_is_no_progress(codex, show):
    def slowly_fails(n):
        codex.result(codex.run("make"), "Script completed\nOutput:\n")
        poll = codex.call("await tools.write_stdin({})")
        codex.event("item_completed", item={"type": "CommandExecution", "id": n, "command": "make", "exit_code": 1})
        codex.result(poll)

    assert attention_after(show, slowly_fails, 5) == "looping"


@pytest.mark.parametrize(("last_exit_code", "glyph"), [(0, "✓"), (1, "!")])
def test_a_turn_whose_last_command_failed_has_no_tick(claude, cli, last_exit_code, glyph):
    claude.run("make lint", "failed", 1)
    claude.run("make test", "…", last_exit_code)
    claude.reply("Done.")
    shown = cli("show", ONE, "--agents").out
    assert (shown[0], f"{glyph} 1. Fix the totals" in shown) == (glyph, True)
