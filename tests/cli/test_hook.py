"""`runhud hook`, as a real process, with synthetic transcripts and requests."""

import json
import os
import signal
import time

import pytest
from hooked import Agent, decision_of, published
from runhud import replies
from runhud.core import formats
from runhud.core.agents import hook as hooking
from runhud.core.agents.hook import LONGEST_PREVIEW
from runhud.view.text.lines import LONGEST_TEXT
from waiting import until

CURRENCY = {"question": "Which currency?", "options": [{"label": "EUR", "description": "Euro"}, {"label": "USD"}]}


@pytest.fixture(params=["claude-code", "codex"])
def agent(loops, home, request):
    return Agent(loops, home, request.param)


def gates(cli):
    return cli("gates", "--agents", "--json").json["gates"]


def watching(agent, **request):
    """The hook's view of a request, to be stepped by the test."""
    return formats.named(agent.format).hook()(json.loads(agent.payload(**request)), time.time())


def test_each_request_is_a_gate_of_its_conversation_and_gets_its_own_answer(agent, cli):
    command = "echo 'é\0\x1b[2J \ud800'\n" + "x" * 20_000 + "\nrm -rf build"
    first, second = agent.ask("--wait", given={"command": command}), agent.ask("--wait")
    (run,) = cli("list", "--agents", "--json").json["runs"]
    assert (run["id"], run["status"], run["attention"]) == (agent.talk.id, "waiting", "gate")
    shown = {gate["id"]: gate for gate in gates(cli)}
    assert shown[first.gate]["preview"].endswith("x" * 20_000 + "\nrm -rf build")
    assert shown[first.gate]["approve"] == ["runhud", "approve", first.gate, "--agents"]
    with agent.talk.path.open("a") as transcript:
        transcript.write('{"type": "assistant", "sessionId": "' + agent.talk.id)  # a cut last line blocks nothing
    assert cli("deny", second.gate, "--agents", "--yes", "--reason", "keep it").code == 0
    assert decision_of(second) == {"behavior": "deny", "message": "The user denied this: keep it"}
    assert "only with a denial" in cli("approve", first.gate, "--agents", "--yes", "--reason", "fine").err
    assert decision_of(first) == {"behavior": "allow"}
    assert gates(cli) == published() == []


def test_a_reply_that_was_taken_does_not_become_unconfirmed(claude, cli, monkeypatch):
    monkeypatch.setattr("runhud.core.domain.decisions.CONFIRM_WITHIN", -1)
    hook = claude.ask("--wait")
    cli("approve", hook.gate, claude.talk.path, "--yes")
    assert decision_of(hook)
    gates(cli)
    assert [decision["outcome"] for decision in cli("history", "--json").json["decisions"]] == ["sent"]


def test_a_falsified_request_approves_nothing(claude, cli):
    hook = claude.ask("--wait")
    (file,) = published()
    assert file.stat().st_mode & 0o077 == 0
    file.write_text(file.read_text().replace("rm -rf build", "ls"))
    assert "differs in what, preview" in cli("approve", hook.gate, "--agents", "--yes").err
    assert hook.poll() is None


def test_only_an_approved_plan_is_echoed(claude):
    plan = {"plan": "1. Round the totals", "planFilePath": "/srv/plans/round.md"}
    echoed = watching(claude, tool="ExitPlanMode", given=plan).approval(None)
    assert (echoed, watching(claude).approval(None)) == (
        {"behavior": "allow", "updatedInput": plan},
        {"behavior": "allow"},
    )


def test_a_single_choice_is_a_gate_with_options(claude, cli):
    hook = claude.ask("--wait", tool="AskUserQuestion", given={"questions": [CURRENCY]})
    (gate,) = gates(cli)
    assert (gate["what"], gate["options"]) == ("Which currency?", ["EUR", "USD"]) and "EUR: Euro" in gate["preview"]
    assert cli("approve", hook.gate, "--agents", "--yes").code != 0
    assert cli("approve", hook.gate, "--agents", "--yes", "--answer", "USD").code == 0
    assert decision_of(hook)["updatedInput"] == {"questions": [CURRENCY], "answers": {"Which currency?": "USD"}}


@pytest.mark.parametrize(
    "asked",
    [
        {"tool": "AskUserQuestion", "given": {"questions": [CURRENCY, CURRENCY]}},
        {"tool": "AskUserQuestion", "given": {"questions": [CURRENCY | {"multiSelect": True}]}},
        {"given": {"command": "x" * (LONGEST_PREVIEW + 1)}},
        {"transcript_path": None},
        {"hook_event_name": "PreToolUse"},
    ],
    ids=["two questions", "several choices", "too long", "no transcript", "another event"],
)
def test_it_abstains_from_what_a_gate_cannot_stand_for(claude, asked):
    assert LONGEST_PREVIEW <= LONGEST_TEXT
    output, errors, code = claude.start("--wait", **asked).finish()
    assert (output, code) == ("", 0) and errors.startswith("runhud: the hook leaves this request ")


@pytest.mark.parametrize("arguments", [["codex", "--wait"], ["codecs", "--wait"], ["codex", "--wiat"]])
def test_a_failure_is_never_the_exit_code_that_denies(loops, arguments):
    output, errors, code = loops.runhud("hook", *arguments).finish("not JSON")
    assert (output, code) == ("", 0) and "own prompt" in errors


def test_it_waits_only_while_a_dashboard_follows_its_conversation(claude, loops, home, runs):
    def dashboard(folder):
        opening = f"from runhud import replies as r; m = r.announce_dashboard(r.default_folder(), [{str(folder)!r}])"
        program = loops.python(f"{opening}\nprint()\ntime.sleep(600)")
        program.stdout.readline()
        return program

    dashboard(runs)
    assert decision_of(claude.start()) is None
    (home / "link").symlink_to(home / ".claude")
    linked, direct = dashboard(home / "link"), dashboard(home / ".claude/projects")
    direct.kill()
    direct.wait()
    hook = claude.ask()
    linked.kill()
    assert decision_of(hook) is None and published() == []


def test_with_no_transcript_it_gives_up(claude, monkeypatch):
    monkeypatch.setattr(hooking, "_TRANSCRIPT_WITHIN", 0.2)
    claude.talk.path.unlink()
    assert hooking.answer_for("claude-code", claude.payload().encode(), waits=True) is None


def test_a_killed_hook_loses_its_gate_and_the_next_removes_its_file(agent, cli):
    killed = agent.ask("--wait")
    assert len(gates(cli)) == 1
    killed.kill()
    killed.wait()
    status = "waiting" if agent.format == "codex" else "running"  # Codex then shows its own prompt
    assert gates(cli) == [] and cli("list", "--agents", "--json").json["runs"][0]["status"] == status
    hook = agent.ask("--wait")
    hook.send_signal(signal.SIGTERM)
    assert decision_of(hook) is None and published() == []


def test_it_ends_with_its_agent(claude, loops):
    process = loops.start("sleep", "600")
    named, orphan = claude.ask("--wait", env=os.environ | {"CLAUDE_PID": str(process.pid)}), claude.ask("--wait")
    process.kill()
    assert decision_of(named) is None
    orphan.stdout.close()
    until(lambda: orphan.poll() == 0)
    assert published() == [] and os.listdir(replies.default_folder()) == ["requests"]


def test_it_abstains_when_its_call_is_answered_elsewhere(agent):
    call = agent.call()
    hook = agent.ask("--wait")
    agent.talk.result(call)
    assert decision_of(hook) is None


def test_only_the_answer_to_its_own_call_counts_however_the_transcript_lags(agent):
    agent.talk.result(agent.call())
    earlier, hook = agent.call(), watching(agent)
    assert not hook.is_moot()
    agent.talk.result(earlier)
    call, other = agent.call(), agent.call("rm -rf build2")
    assert not hook.is_moot()
    agent.talk.result(other)
    assert not hook.is_moot()
    agent.talk.result(call)
    assert hook.is_moot()


def test_a_call_and_its_answer_may_be_written_together(agent):
    hook = watching(agent)
    assert not hook.is_moot()
    agent.talk.result(agent.call())
    assert hook.is_moot()


def test_the_end_of_an_earlier_turn_does_not_count_but_an_interruption_does(claude):
    hook = watching(claude)
    assert not hook.is_moot()
    claude.talk.reply("Done.")
    claude.talk.prompt("Again")
    assert not hook.is_moot()
    claude.talk.now = time.time() + 1
    claude.talk.prompt("[Request interrupted by user for tool use]")
    assert hook.is_moot()


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize("ending", ["prompt", "turn_duration"])
def test_a_new_prompt_or_a_turns_duration_ends_it_unless_from_before_it(claude, ending, is_answered):
    def end_turn():
        claude.talk.prompt("Never mind") if ending == "prompt" else claude.talk.line("system", subtype=ending)

    end_turn()
    call = claude.call()
    if is_answered:
        claude.talk.result(call)
    hook = watching(claude)
    assert not hook.is_moot()
    claude.talk.now = time.time() + 1
    end_turn()
    assert hook.is_moot()


def test_what_only_looks_like_a_prompt_does_not_end_it(claude):
    claude.call()
    hook, claude.talk.now = watching(claude), time.time() + 60
    claude.talk.prompt("<task-notification>A sub-agent is done")
    claude.talk.prompt("<command-name>/cost</command-name>")
    claude.talk.prompt("A note", isMeta=True)
    claude.talk.prompt("A sub-agent's task", isSidechain=True)
    claude.talk.line("user", message=7)
    claude.talk.result(claude.call("ls"))
    assert not hook.is_moot()


def test_going_idle_ends_it_but_an_idle_that_lags_does_not(claude, loops):
    process, hook = loops.start("sleep", "600"), watching(claude)
    hook.asked_at += 600
    claude.call()
    for status, is_moot in (("idle", False), ("busy", False), ("idle", True)):
        claude.talk.say_status(process.pid, status)
        assert hook.is_moot() == is_moot


def test_a_lasting_idle_ends_a_hook_whose_call_was_answered_before_it_began(claude, loops):
    claude.talk.result(claude.call())
    claude.talk.say_status(loops.start("sleep", "600").pid, "idle")
    assert decision_of(claude.start("--wait")) is None and published() == []


def test_a_sub_agents_open_call_outlives_the_turn(claude, loops):
    helper = claude.talk.helper("a1", "Tidy")
    call, hook = helper.reply("Removing it.", "Bash", {"command": "rm -rf build"}), watching(claude, agent_id="a1")
    hook.asked_at -= 10
    claude.talk.now = time.time()
    claude.talk.line("system", subtype="turn_duration")
    claude.talk.prompt("Meanwhile")
    claude.talk.say_status(loops.start("sleep", "600").pid, "idle")
    assert not hook.is_moot()
    helper.result(call)
    late = watching(claude, agent_id="a1")
    late.asked_at -= 10
    assert late.is_moot()


def test_a_sub_agents_call_is_followed_in_its_own_transcript(claude):
    helper = claude.talk.helper("a1", "Tidy")
    call, hook = helper.reply("Removing it.", "Bash", {"command": "rm -rf build"}), watching(claude, agent_id="a1")
    claude.talk.now = time.time() + 1
    claude.talk.reply("It works on in the background.")
    assert not hook.is_moot()
    helper.result(call)
    assert hook.is_moot()


@pytest.mark.parametrize("ending", ["answered", "exited", "killed"])
def test_the_status_file_ends_it(claude, loops, ending):
    process, hook = loops.start("sleep", "600"), watching(claude)
    for status in ("busy", "waiting"):
        claude.talk.say_status(process.pid, status)
        assert not hook.is_moot()
    if ending == "answered":
        claude.talk.say_status(process.pid, "busy")
    elif ending == "exited":
        (claude.talk.home / f"sessions/{process.pid}.json").unlink()
    else:
        process.kill()
        process.wait()
    assert hook.is_moot()


@pytest.mark.parametrize(("event", "turn"), [("task_complete", "f"), ("turn_aborted", "f"), ("task_started", "g")])
def test_a_script_that_is_still_running_is_no_answer_but_the_turns_end_is(codex, event, turn):
    call, hook = codex.call(), watching(codex)
    assert not hook.is_moot()
    codex.talk.result(call, "Script running with cell ID 1\nWall time 31 seconds")
    assert not hook.is_moot()
    codex.talk.event(event, turn_id=turn)
    assert hook.is_moot()


def test_a_change_to_a_file_is_shown_as_a_diff(claude, codex, tmp_path):
    def shown(agent, tool, **given):
        question = watching(agent, tool=tool, given=given).question()
        return question.what, *question.preview

    edit = shown(claude, "Edit", file_path="a.py", old_string="x\ny", new_string="x\nz", replace_all=True)
    assert edit == ("Edit: a.py, at every match", "diff", "--- a.py\n+++ a.py\n@@\n x\n-y\n+z")
    assert shown(claude, "Write", file_path="a.py", content="x\n")[::2] == ("Write: create a.py", edit[2][:21] + "+x")
    assert "replace all of" in shown(claude, "Write", file_path=str(tmp_path), content="")[0]
    patch = "*** Begin Patch\n*** Add File: b.py\n+x\n*** End Patch"
    assert shown(codex, "apply_patch", command=patch) == ("apply_patch: b.py", "diff", patch)
    assert json.loads(shown(claude, "mcp__db__run", sql="drop", rows=[1])[2]) == {"sql": "drop", "rows": [1]}
