"""Which actions suit which run, and how they are sent. Every document here is synthetic."""

import pytest
from runhud.cli.options import make_setup
from runhud.core.gates.commands import Refusal
from runhud.core.session.session import Session
from synthetic import cohorte, engine_export, own, run_id, summary_of, write


def offered(document, path="/runs/a.json"):
    actions = Session(make_setup(None)).commands.actions_for(summary_of(document, path))
    return " ".join(action.name for action in actions)


@pytest.mark.parametrize(
    ("state", "status", "names"),
    [
        ("BUILD", "running", "pause cancel"),
        ("WAITING_APPROVAL", "waiting-approval", "resume cancel"),
        ("QUOTA_EXCEEDED", "paused", "resume cancel"),
        ("FAILED", "failed", "retry cancel"),
        ("BLOCKED", "blocked", "cancel"),
        ("IDLE", "pending", "cancel"),
        ("COMPLETED", "completed", ""),
        ("CANCELLED", "cancelled", ""),
    ],
)
def test_cohorte_is_offered_what_is_legal(state, status, names):
    assert offered(cohorte(state=state, status=status)) == names


@pytest.mark.parametrize(
    ("states", "names"),
    [
        ("running waiting_user waiting_auth", "pause cancel"),
        ("paused blocked blocked_uncertain", "cancel"),
        ("cancelled completed failed something_new", ""),
    ],
)
def test_the_engine_is_offered_what_is_safe(states, names, configure):
    configure("[formats.cohorte-engine]\nfollow = true")
    followed = f"{make_setup(None).feeds[0].folder}/a.json"
    assert {offered(engine_export(state), followed) for state in states.split()} == {names}


@pytest.mark.parametrize("action", ["pause", "cancel"])
def test_a_saved_export_of_the_engine_takes_no_action(runs, cli, configure, tmp_path, action):
    configure(f'[formats.cohorte-engine]\ncommand = ["sh", "-c", "touch {tmp_path}/called"]')
    write(runs / "a.json", engine_export("running"))
    refused = cli("do", action, "job-1", "--yes")
    assert refused.code == 1 and "may be out of date" in refused.err and "--cohorte-engine" in refused.err
    assert not (tmp_path / "called").exists() and offered(engine_export("running")) == ""


def test_a_retry_is_sent_once_for_each_failure(runs, cli, decider, tmp_path):
    def retry(sequence, state, status):
        write(runs / "a.json", cohorte(sequence=sequence, state=state, status=status))
        return cli("do", "retry", run_id(), "--yes")

    decider.then("exit 4")
    assert retry(1, "FAILED", "failed").code == 0
    assert "already done" in retry(2, "FAILED", "failed").err
    assert "does not suit a run that is BUILD; this run takes pause, cancel" in retry(3, "BUILD", "running").err
    assert retry(4, "FAILED", "failed").code == 0
    assert (decider.calls, decider.folders) == ([["retry", run_id()]] * 2, [str(tmp_path)] * 2)
    history = cli("history", "--json").json
    assert ([action["outcome"] for action in history["actions"]], history["decisions"]) == (["resolved", "sent"], [])


@pytest.mark.parametrize(
    ("state", "status", "said"), [("FAILED", "failed", "the run changed"), ("COMPLETED", "completed", "does not suit")]
)
def test_an_action_is_checked_against_the_run_as_it_is_when_confirmed(runs, watch, decider, state, status, said):
    write(runs / "a.json", cohorte())
    session = watch()
    proposal = session.dispatcher.propose_action(*session.snapshot.runs.values(), "cancel")
    write(runs / "a.json", cohorte(sequence=2, state=state, status=status))
    with pytest.raises(Refusal, match=said):
        session.dispatcher.decide(proposal, again=False)
    assert decider.calls == []


def test_the_users_own_actions_and_their_commands_for_a_formats(runs, cli, decider, configure):
    configure('[formats.runhud.actions]\nrerun = ["producer", "again", "{run}"]')
    configure('[formats.cohorte.actions]\nretry = ["producer", "mine", "{run}"]')
    write(runs / "a.json", own(status="failed"), own("-rf"), cohorte(1), cohorte(2, state="FAILED", status="failed"))
    asked = ("rerun", "loop"), ("rerun", "runhud:-rf"), ("nope", "loop"), ("retry", run_id(1)), ("retry", run_id(2))
    assert [cli("do", *words, "--yes").code for words in asked] == [0, 1, 1, 1, 0]
    assert decider.calls == [["again", "loop"], ["mine", run_id(2)]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('retry = ["ctl", "{gate}"]', "unknown placeholder {gate}"),
        ("retry = []", "should be a program"),
        ('approve = ["ctl"]', "decides a gate"),
        ('"try again" = ["ctl"]', "a name is a letter"),
    ],
)
def test_a_bad_action_is_a_config_error(runs, cli, configure, line, words):
    configure(f"[formats.runhud.actions]\n{line}")
    refused = cli("list")
    assert (refused.code, "formats.runhud.actions." in refused.err, words in refused.err) == (2, True, True)


def test_an_action_must_run_where_it_was_shown_to(runs, watch, decider):
    write(runs / "a.json", cohorte())
    session = watch()
    shown = session.dispatcher.propose_action(session.snapshot.newest[0], "cancel")
    write(runs / ".cohorte/project.yaml")  # a nearer project root
    with pytest.raises(Refusal, match="changed since it was shown"):
        session.dispatcher.decide(shown)
    assert decider.calls == []
