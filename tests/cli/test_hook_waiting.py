"""How long a hook waits, and what is shown of an agent that it leaves at its own prompt. All files are synthetic."""

import fcntl
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hooked import Agent, decision_of, open_dashboard, published
from runhud import replies
from runhud.core.agents import hook as hooking
from runhud.core.agents.presence import Presence
from runhud.core.sources.files.indexer import Indexer
from runhud.demo.transcripts import CodexRollout, conversation_id
from synthetic import write
from waiting import PATIENCE, until


@pytest.fixture(params=["claude-code", "codex"])
def headless(loops, home, request):
    if request.param == "codex":
        return Agent(loops, home, "codex", originator="codex_exec")
    agent = Agent(loops, home)
    agent.talk.prompt("Go on", entrypoint="sdk-cli")
    return agent


@pytest.fixture
def status(cli):
    def of_the_only_run():
        (run,) = cli("list", "--agents", "--json").json["runs"]
        return run["status"]

    return of_the_only_run


def notes():
    return list(Path(replies.requests_folder(replies.default_folder())).glob("*.prompt-*.json"))


def parting_words(presence):
    told = []
    presence.leave(told.append)
    return told


def shown(*folders):
    presence = Presence(replies.default_folder(), [*map(str, folders)])
    presence.show()
    return presence


@pytest.mark.parametrize("lines_since", [0, 50])
def test_codexs_own_reviewer_is_left_to_its_job_however_long_the_turn(codex, home, lines_since):
    codex.talk.line("turn_context", turn_id="f", approvals_reviewer="auto_review")
    for _ in range(lines_since):
        codex.talk.result(codex.call("cat turn_context"), "x" * 100_000)
    codex.talk.event("item_completed", item={"arguments": {"turn_context": 1}})
    codex.call()
    with closing(open_dashboard(home)):
        assert decision_of(codex.start()) is None and notes() == []


def test_the_reviewer_of_another_turn_does_not_count(codex):
    codex.talk.line("turn_context", turn_id="e", approvals_reviewer="auto_review")
    hook = codex.ask("--wait")
    codex.talk.line("turn_context", turn_id="f", approvals_reviewer="auto_review")
    assert decision_of(hook) is None and notes() == []


def test_a_gate_stays_beside_claudes_own_prompt_with_or_without_a_dashboard(claude, home, cli):
    claude.talk.say_status(os.getpid(), "waiting")
    hook = claude.ask()
    assert parting_words(shown(home)) == []
    assert cli("approve", hook.gate, "--agents", "--yes").code == 0
    assert decision_of(hook) == {"behavior": "allow"}


def test_the_hook_may_start_before_claude_says_that_it_waits(claude, monkeypatch):
    def sleep(_):
        claude.talk.say_status(os.getpid(), "busy" if published() else "waiting")
        had_gate.append(bool(published()))

    had_gate = []
    claude.talk.say_status(os.getpid(), "busy")
    monkeypatch.setattr("runhud.core.formats.claude_code.hook._STATUS_LAG", PATIENCE)
    monkeypatch.setattr(hooking.time, "sleep", sleep)
    assert hooking.answer_for("claude-code", claude.payload().encode(), waits=False) is None
    assert had_gate == [False, True]


def test_a_prompt_that_waits_for_the_hook_is_not_held_up(claude, monkeypatch):
    """That of a sub-agent in the background does."""
    monkeypatch.setattr("runhud.core.formats.claude_code.hook._STATUS_LAG", 0.2)
    claude.talk.say_status(os.getpid(), "busy")
    assert hooking.answer_for("claude-code", claude.payload(agent_id="a1").encode(), waits=False) is None


def test_a_background_sub_agents_request_outlasts_the_dashboard_that_showed_it(claude, home, cli):
    claude.talk.say_status(os.getpid(), "busy")
    dashboard, hook = shown(home), claude.ask(agent_id="a1")
    (words,) = parting_words(dashboard)
    assert "sub-agent waits two minutes" in words and "rm -rf build" in words
    time.sleep(3 * hooking._POLL)  # in which a hook that did not wait would have left
    assert cli("approve", hook.gate, "--agents", "--yes").code == 0
    assert decision_of(hook) == {"behavior": "allow"}


def test_a_headless_agents_request_outlasts_the_dashboard_that_showed_it(headless, home, cli):
    assert decision_of(headless.start()) is None
    dashboard, hook = shown(home), headless.ask()
    (words,) = parting_words(dashboard)
    assert "two minutes" in words and "rm -rf build" in words
    time.sleep(3 * hooking._POLL)  # in which a hook that did not wait would have left
    assert cli("approve", hook.gate, "--agents", "--yes").code == 0
    assert decision_of(hook) == {"behavior": "allow"} and notes() == []


def test_a_headless_agents_hook_gives_up_if_no_other_dashboard_opens(headless, home, monkeypatch):
    monkeypatch.setattr(hooking, "_NEXT_DASHBOARD_WITHIN", 0.2)
    with ThreadPoolExecutor() as pool:
        with closing(open_dashboard(home)):
            answer = pool.submit(hooking.answer_for, headless.format, headless.payload().encode(), waits=False)
            until(published)
        assert answer.result(PATIENCE) is None and published() == notes() == []


@pytest.mark.parametrize(
    ("originator", "trigger", "words"), [("codex_exec", "user", "request back"), ("codex-tui", "exec", "headless")]
)
def test_a_resumed_codex_is_headless_or_not_by_its_turn(loops, home, originator, trigger, words):
    codex, dashboard = Agent(loops, home, "codex", originator=originator), shown(home)
    codex.talk.event("task_started", turn_id="g", turn_attribution={"turn_trigger": trigger})
    codex.ask(turn_id="g")
    assert words in parting_words(dashboard)[0]


def test_only_the_last_dashboard_of_a_conversation_says_that_codex_gets_its_request_back(codex, home, runs):
    elsewhere, first, last = shown(runs), shown(home), shown(home)
    hook = codex.ask()
    assert parting_words(first) == [] and hook.poll() is None
    assert parting_words(last) == ["the agent gets its request back, and asks in its own window: Bash: rm -rf build"]
    assert parting_words(elsewhere) == [] and decision_of(hook) is None


def left_at_its_prompt(codex, **request):
    """What the transcript gets from here on is later than the hook."""
    assert decision_of(codex.start(**request)) is None
    codex.talk.now = time.time() + 1


@pytest.mark.parametrize(
    ("move_on", "after"),
    [
        (lambda talk, call: talk.result(call), "running"),
        (lambda talk, call: talk.event("turn_aborted"), "cancelled"),
        (lambda talk, call: talk.prompt("Never mind", turn="g"), "running"),
    ],
    ids=["answered", "interrupted", "another turn"],
)
def test_codex_at_its_own_prompt_is_waiting_until_its_transcript_moves_on(codex, status, move_on, after):
    codex.talk.result(codex.call("ls"))
    call = codex.call()
    assert status() == "running"
    left_at_its_prompt(codex)
    assert status() == "waiting"
    move_on(codex.talk, call)
    assert status() == after


def test_what_codex_writes_while_it_asks_is_not_moving_on(codex, status):
    left_at_its_prompt(codex)
    call, beside = codex.call(), codex.call("ls")  # the transcript lags
    codex.talk.spend()
    codex.talk.result(beside)
    assert status() == "waiting"
    codex.talk.result(call, "Script running with cell ID 1\nWall time 31 seconds")
    assert status() == "waiting"
    codex.talk.result(codex.talk.call("await wait(1)"), "Script completed")
    assert status() == "running"


@pytest.mark.parametrize("ending", ["approve", "deny", "last dashboard", "killed"])
def test_codex_is_waiting_after_a_gate_only_if_it_got_no_decision(codex, home, cli, status, ending):
    codex.call()
    with closing(open_dashboard(home)) as dashboard:
        hook = codex.ask()
        until(notes)
        if ending == "last dashboard":
            dashboard.close()
        elif ending == "killed":  # as Codex does at the hook's timeout
            hook.kill()
        else:
            assert cli(ending, hook.gate, "--agents", "--yes").code == 0
        hook.finish()
    assert status() == ("running" if ending in ("approve", "deny") else "waiting")


def test_a_sub_agent_at_its_prompt_makes_its_conversation_wait(codex, status):
    parent = {"session_id": codex.talk.id, "parent_thread_id": codex.talk.id}
    helper = CodexRollout(codex.talk.home, conversation_id(2), codex.talk.now, **parent)
    helper.prompt("Remove the build")
    helper.run("rm -rf build")
    left_at_its_prompt(codex, agent_id=helper.id, transcript_path=str(helper.path))
    codex.talk.result(codex.call("ls"))
    codex.talk.finish("A sub-agent is at it.")
    assert status() == "waiting"
    codex.talk.prompt("Go on", turn="g")  # as after a crash, which leaves the sub-agent's turn open for ever
    assert status() == "running"


def test_a_codex_that_dies_at_its_prompt_waits_no_more(codex, status):
    codex.call()
    with write(codex.talk.home / f"thread-writer-locks/{codex.talk.id}.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        left_at_its_prompt(codex)
        assert status() == "waiting"
    assert status() == "error"


@pytest.mark.parametrize(
    ("tool", "asking"), [("request_user_input", "waiting"), ("request_user_input_async", "running")]
)
def test_codex_is_waiting_at_its_own_question(codex, status, tool, asking):
    codex.talk.line("response_item", type="function_call", name=tool, call_id="q", arguments='{"questions": []}')
    assert status() == asking
    codex.talk.result("q")
    assert status() == "running"


@pytest.mark.parametrize(
    ("originator", "trigger", "after"),
    [("codex_exec", None, "completed"), ("codex-tui", "exec", "completed"), ("codex_exec", "user", "idle")],
)
def test_it_is_never_your_turn_with_a_headless_codex(loops, home, status, originator, trigger, after):
    codex = Agent(loops, home, "codex", originator=originator)
    codex.talk.event("task_started", turn_id="g", turn_attribution={"turn_trigger": trigger})
    with write(codex.talk.home / f"thread-writer-locks/{codex.talk.id}.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        codex.talk.finish("Done.")
        assert status() == after


@pytest.mark.parametrize("lock_is", ["left", "removed"])
def test_the_last_lines_of_a_process_are_read_before_it_is_taken_for_dead(codex, lock_is):
    indexer = Indexer([str(codex.talk.home / "sessions")], live=True)
    with write(codex.talk.home / f"thread-writer-locks/{codex.talk.id}.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        indexer.refresh()
        assert [change.after.status for change in indexer.commit()] == ["running"]
        codex.talk.finish("Done.")
    if lock_is == "removed":
        os.unlink(lock.name)
    indexer.merger.check_processes()
    assert [change.after.status for change in indexer.commit()] == ["completed"]


def test_a_damaged_note_costs_its_conversation_nothing(codex, status):
    left_at_its_prompt(codex)
    write(notes()[0], {"conversation": codex.talk.id, "thread": codex.talk.id, "left_at": "soon"})
    assert status() == "running"


def test_a_note_holds_no_words_of_the_request_and_an_old_one_is_removed(codex, claude):
    assert decision_of(codex.start()) is None
    (note,) = notes()
    assert "build" not in note.read_text()
    assert decision_of(claude.start()) is None and notes() == [note]
    os.utime(note, (0, 0))
    assert decision_of(claude.start()) is None and notes() == []


@pytest.mark.parametrize("variable", ["XDG_STATE_HOME", "RUNHUD_REPLIES"])
def test_the_hook_and_runhud_move_their_replies_together(codex, cli, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    hook = codex.ask("--wait", env=os.environ)
    assert cli("approve", hook.gate, "--agents", "--yes").code == 0
    assert decision_of(hook) == {"behavior": "allow"}
