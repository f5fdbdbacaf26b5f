"""An answer reaches the program that asked, for the request that it made, once, or the record says that it did not."""

import asyncio
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from loops import ASKING
from runhud import replies, report
from runhud.core.config import user_folders
from runhud.core.gates import delivery
from synthetic import asking, write
from waiting import until


def decisions(cli):
    return cli("history", "--json").json["decisions"]


def test_a_denial_and_its_reason_arrive_and_a_configured_command_does_not_run(loops, cli, decider):
    loop, gate = loops.asking()
    assert cli("deny", gate, "--yes", "--answer", "x").code == 1
    assert cli("deny", gate, "--yes", "--reason", "-not\non a Friday").code == 0
    assert loop.finish() == ("False None -not\non a Friday\n", "", 0)
    assert (decider.calls, decisions(cli)[0]["reason"]) == ([], "-not\non a Friday")


def test_a_choice_is_listed_required_and_recorded(loops, cli, runs):
    loop, gate = loops.asking('options=["merge", "-squash"]')
    (listed,) = cli("gates", "--json").json["gates"]
    assert (listed["options"], listed["preview"]) == (["merge", "-squash"], "git push origin main")
    assert listed["approve"] == ["runhud", "approve", gate, str(runs)]
    assert cli("approve", gate, "--yes").code == cli("approve", gate, "--yes", "--answer", "other").code == 1
    assert cli("approve", gate, "--yes", "--answer=-squash").code == 0
    assert loop.finish()[0] == "True -squash None\n"
    assert decisions(cli)[0]["answer"] == "-squash"


@pytest.mark.parametrize("odd", [" a\r\n\x1b[0m\0 ", "\ud800é", "x" * 200_000, {"a": {1}}, b"\xff", 7, ""], ids=type)
def test_any_request_can_be_approved(loops, cli, odd):
    with ThreadPoolExecutor() as pool, report.Run(odd, id=odd, project=odd) as run:
        answer = pool.submit(run.ask, odd, preview=odd)
        assert cli("approve", loops.gates()[0]["id"], "--yes").code == 0
        assert answer.result()


@pytest.mark.parametrize("request_", [{"options": ["a", " "]}, {"preview": "x" * 4_000_001}, {"timeout": float("nan")}])
def test_a_request_that_cannot_be_shown_as_meant_raises(request_):
    with report.Run("a") as run, pytest.raises(ValueError):
        run.ask("go on?", **request_)


async def test_several_gates_are_open_at_once_and_each_ends_in_its_own_way(loops, cli):
    with report.Run("a") as run:
        first, second, third = (asyncio.create_task(run.ask_async(what)) for what in ("one", "two", "three"))
        late = await run.ask_async("four", timeout=0.1)
        assert (bool(late), late.choice, late.reason) == (False, None, "nobody answered in time")
        third.cancel()
        await asyncio.wait([third])
        one, two = loops.gates(2)
        for verb, gate in (("deny", two), ("approve", one)):
            assert (await asyncio.to_thread(cli, verb, gate["id"], "--yes")).code == 0
        assert ((await first).approved, (await second).approved) == (True, False)
        assert (loops.document()["status"], loops.document().get("gates")) == ("running", None)


@pytest.mark.parametrize(
    ("true", "false"),
    [("git push origin main", "git status"), ("push to main", "look"), ("Release", "Rehearsal"), ('"b"', '"c"')],
)
@pytest.mark.parametrize("runhud_notices", [True, False])
def test_a_falsified_run_file_approves_nothing(loops, cli, runs, monkeypatch, true, false, runhud_notices):
    loop, gate = loops.asking('options=["a", "b"]')
    genuine = (runs / "release.json").read_text()
    (runs.parent / "falsified.json").write_text(genuine.replace(true, false))
    if not runhud_notices:
        monkeypatch.setattr(replies, "misstated", lambda *_: [])
        monkeypatch.setattr(delivery, "_TAKEN_WITHIN", 0.3)
    refused = cli("approve", gate, "falsified.json", "--yes", "--answer", "a")
    assert (
        refused.code == 1
        and ("is not what its program wrote" if runhud_notices else "did not go through") in refused.err
    )
    monkeypatch.setattr(delivery, "_TAKEN_WITHIN", 30)
    assert cli("deny", gate, "--yes").code == 0
    assert loop.finish()[0] == "False None None\n"


def test_a_killed_loop_is_an_error_and_its_gate_is_refused_though_its_forked_child_lives(loops, cli, decider):
    forking = (
        "import threading\nthreading.Thread(target=lambda: (input(), os.fork() or print(), time.sleep(60))).start()"
    )
    loop = loops.python(forking + ASKING % "")
    gate = loops.gates()[0]["id"]
    print(file=loop.stdin, flush=True)
    loop.stdout.readline()
    loop.kill()
    loop.wait()
    refused = cli("approve", gate, "--yes")
    assert refused.code == 1 and "no waiting gate" in refused.err
    assert decider.calls == decisions(cli) == []
    (run,) = cli("list", "--json").json["runs"]
    assert (run["status"], run["attention"]) == ("error", "failed")


def test_a_killed_loops_mailboxes_are_swept_in_time_and_a_living_ones_are_not(loops):
    killed, _ = loops.asking()
    killed.kill()
    killed.wait()
    with report.Run("living"):
        for lock in user_folders().replies.glob("*/*"):
            os.utime(lock, (0, 0))
        with report.Run("later"):
            assert len(list(user_folders().replies.glob("[!.]*"))) == 2


def test_a_loop_with_another_home_is_answered_once_it_shares_the_folder(loops, cli, monkeypatch):
    elsewhere = 'os.environ["HOME"] = os.path.abspath("container")\n'
    unshared = loops.python(elsewhere + ASKING % "")
    assert "does not share ~/" in cli("approve", loops.gates()[0]["id"], "--yes").err
    unshared.terminate()
    unshared.wait()
    monkeypatch.setenv("RUNHUD_REPLIES", str(user_folders().replies))
    loops.python(elsewhere + ASKING % "")
    assert cli("approve", loops.gates()[0]["id"], "--yes").code == 0


def test_of_two_answers_at_once_one_is_sent(loops, cli):
    loop, gate = loops.asking()
    approving, denying = (loops.runhud(verb, gate, "--yes") for verb in ("approve", "deny"))
    codes = approving.finish()[2], denying.finish()[2]
    assert sorted(codes) == [0, 1]
    assert loop.finish()[0].startswith(str(codes[0] == 0))


def test_of_two_replies_in_one_mailbox_only_the_one_taken_is_delivered(tmp_path):
    asked, path = replies.digests(what="go"), str(tmp_path / "box")
    mailbox = replies.Mailbox(path, asked)
    with ThreadPoolExecutor() as pool:
        sent = {
            verb: pool.submit(replies.deliver, path, asked, replies.Reply(verb), 30) for verb in ("approve", "deny")
        }
        until(lambda: len(list(tmp_path.glob("box/*.reply"))) == 2)
        taken = mailbox.take()
        mailbox.close()
        assert [verb for verb, delivered in sent.items() if delivered.result()] == [taken.action]
    assert not os.path.exists(path)


def test_an_answer_that_arrives_as_the_question_times_out_is_not_recorded_as_delivered(loops, cli, monkeypatch):
    monkeypatch.setattr(delivery, "_TAKEN_WITHIN", 30)
    # The loop's time runs out at the very moment at which a reply is in its mailbox.
    loop = loops.python(f"""
import glob
time.monotonic = lambda: 1e6 if glob.glob("{user_folders().replies}/*/*.reply") else 0
from runhud import replies
replies.Mailbox.take = lambda *_: None
{ASKING % "timeout=600"}""")
    late = cli("approve", loops.gates()[0]["id"], "--yes")
    assert late.code == 1 and "did not go through: its program stopped waiting first" in late.err
    assert loop.finish()[0] == "False None nobody answered in time\n"
    cli("list")
    assert [decision["outcome"] for decision in decisions(cli)] == ["failed"]


def test_a_reply_that_a_suspended_loop_does_not_take_is_taken_back(loops, cli, monkeypatch):
    loop, gate = loops.asking()
    loop.send_signal(signal.SIGSTOP)
    os.waitpid(loop.pid, os.WUNTRACED)
    monkeypatch.setattr(delivery, "_TAKEN_WITHIN", 0.05)
    assert "suspended or busy" in cli("approve", gate, "--yes").err
    loop.send_signal(signal.SIGCONT)
    monkeypatch.setattr(delivery, "_TAKEN_WITHIN", 30)
    assert cli("deny", gate, "--yes").code == 0
    assert loop.finish()[0].startswith("False")


def test_a_reason_reaches_a_command_by_its_placeholder_or_is_only_recorded(runs, cli, producer, configure):
    configure(f'[formats.runhud]\ndeny = ["{producer.path}", "{{reason}}"]\napprove = ["{producer.path}"]')
    write(runs / "a.json", asking())
    assert "begins with '-'" in cli("deny", "push", "--yes", "--reason=--force").err
    assert "at most 10,000" in cli("deny", "push", "--yes", "--reason", "x" * 10_001).err
    assert cli("deny", "push", "--yes", "--reason", "too {run} $(big)").err == ""
    assert cli("deny", "push", "--yes", "--again").code == 0
    assert "not delivered" in cli("approve", "push", "--yes", "--again", "--reason", "fine").err
    assert producer.calls == [["too {run} $(big)"], [], []]
    assert [decision["reason"] for decision in decisions(cli)] == ["too {run} $(big)", None, "fine"]


def test_stop_is_claimed_until_the_runs_state_changes_and_is_no_decision(loops, cli):
    for _ in ("a run", "the next with its id"):
        with report.Run("a", id="a") as run:
            assert not run.stop_requested
            assert cli("do", "stop", "a").code == 2
            assert cli("do", "stop", "a", "--yes").code == 0
            until(lambda: run.stop_requested and "why" in loops.document())
            assert "already done: stop" in cli("do", "stop", "a", "--yes").err
            time.sleep(0.002)  # a document's times are in milliseconds
        assert loops.document()["status"] == "cancelled"
    assert "already ended" in cli("do", "stop", "a", "--yes").err
    history = cli("history", "--json").json
    assert [(made["action"], made["outcome"]) for made in history["actions"]] == [("stop", "resolved")] * 2
    assert history["decisions"] == []


def test_stop_ends_a_wait_for_an_answer(loops, cli):
    loop, _ = loops.asking()
    assert cli("do", "stop", "release", "--yes").code == 0
    assert loop.finish()[0] == "False None the operator stopped the run\n"


def test_only_actions_that_suit_the_run_are_sent(runs, cli):
    write(runs / "a.json", asking(id="a"))
    assert "can be stopped" in cli("do", "stop", "a", "--yes").err
    assert "no action called fly" in cli("do", "fly", "a", "--yes").err
    assert cli("do", "stop", "nobody", "--yes").code == 1
