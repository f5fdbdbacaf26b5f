"""What `show` adds for a reviewer: waits, costs, the context's window, and the report."""

import time

import pytest
from hooked import Agent, decision_of
from runhud.cli.options import make_setup
from runhud.core.domain.run import Tokens
from runhud.core.session.session import Session
from runhud.core.sources.files import work as work_reading
from runhud.core.times import iso
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from synthetic import asking, own, write
from waiting import until

ONE = conversation_id(1)


@pytest.fixture
def claude(home):
    talk = ClaudeTranscript(home / ".claude", ONE, time.time() - 900)
    talk.prompt("Fix the totals")
    return talk


def test_a_wait_that_a_decision_ended_is_remembered(runs, cli, configure):
    configure('[formats.runhud]\napprove = ["true", "{run}"]')
    now = time.time()
    write(runs / "a.json", asking(at=now - 600, since=iso(now - 600)) | {"started": iso(now - 700)})
    assert cli("approve", "push", "--yes", "--reason", "Looks right").code == 0
    write(runs / "a.json", own(status="completed", at=now + 40, started=iso(now - 700)))
    assert cli("show", "loop", "--json").json["waited_seconds"] == pytest.approx(600, abs=30)
    assert "`push to main`; reason `Looks right`" in cli("show", "loop", "--markdown").out


def test_a_wait_that_was_answered_elsewhere_is_known_from_history(runs, cli):
    now, session = time.time(), Session(make_setup(None, [str(runs)]))
    shipped = [{"name": "Ship", "status": "completed", "started": iso(now - 100), "ended": iso(now)}]
    session.start()
    try:
        for count, version in enumerate([asking(at=now - 400), own(status="completed", at=now, phases=shipped)], 1):
            write(runs / "a.json", version)
            until(lambda count=count: [len(session.store.versions(run)) for run in session.snapshot.newest] == [count])
    finally:
        session.stop()
    assert cli("show", "loop", "--json").json["waited_seconds"] == pytest.approx(300, abs=1)


def test_a_conversation_waits_between_turns_and_for_its_questions(claude, cli):
    question = claude.reply("", "AskUserQuestion", {"questions": [{"question": "Which?"}]})
    claude.now += 100
    claude.result(question)
    claude.reply("Done.", tokens=Tokens(input=100_000))
    claude.now += 200
    claude.prompt("More")
    claude.reply("Done.", tokens=Tokens(output=100_000))
    assert cli("show", ONE, "--agents", "--json").json["waited_seconds"] == pytest.approx(300)
    turns = [line for line in cli("show", ONE, "--agents").out.splitlines() if line.startswith("✓ ") and ". " in line]
    assert ("≈$0.32" in turns[0], "≈$1.50" in turns[1]) == (True, True)


def test_a_hooks_request_tells_the_size_of_the_window_for_good(loops, home, cli):
    agent = Agent(loops, home)
    agent.call()
    assert decision_of(agent.start(context_window={"context_window_size": 200_000})) is None
    (context,) = cli("show", ONE, "--agents", "--json").json["budgets"]
    assert (context["name"], context["limit"]) == ("context", 200_000)


def test_the_report_has_what_it_did_as_text_and_no_secret(claude, cli):
    claude.edit("a.py", 1, "-TAX = 19\n+TAX = 20")
    claude.run("API_TOKEN=hunter2hunter2 make test", "1 failed", 2)
    claude.reply("```\n[click](https://example.com)\n```\nPush it?")
    report = cli("show", ONE, "--agents", "--markdown").out
    assert "````text\n```\n[click](https://example.com)\n```\nPush it?\n````" in report
    assert all(part in report for part in ("`a.py`: +1 −1", "+TAX = 20", "1 failed", "**Cost:**", "shell commands"))
    assert "hunter2" not in report


def test_a_long_transcript_is_read_in_slices_and_then_only_what_is_new(claude, monkeypatch):
    monkeypatch.setattr(work_reading, "_AT_ONCE", 2_000)
    monkeypatch.setattr("runhud.core.system.lines._CHECKED", 1)  # so that blanking what was read goes unnoticed
    for number in range(9):
        claude.edit("a.py", 1, f"+{number}")
    session = Session(make_setup(None, [str(claude.home)]))
    session.read_once()
    inspection = session.inspect(session.snapshot.newest[0])

    def added():
        return session.review(inspection).work.files[0].added

    assert not session.review(inspection, patience=0).work.is_read
    assert added() == 9
    earlier = claude.path.read_bytes()
    claude.edit("a.py", 1, "+one more")
    whole = claude.path.read_bytes()
    claude.path.write_bytes(b" " * (len(earlier) - 1) + whole[len(earlier) - 1 : -20])
    assert added() == 9
    with claude.path.open("ab") as file:
        file.write(whole[-20:])
    assert added() == 10
    claude.path.write_bytes(whole[len(earlier) :])
    assert added() == 1
