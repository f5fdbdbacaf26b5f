"""A decision reaches the gate that was shown, once, or it reaches nothing."""

import json
import stat
import subprocess
import time

import pytest
from driver import RUNHUD
from runhud.core.config import user_folders
from runhud.core.gates.commands import Refusal
from runhud.core.store.history.database import Database
from runhud.core.times import iso
from synthetic import (
    NOW,
    aisa,
    approval,
    approval_id,
    asking,
    cohorte,
    cohorte_request,
    own,
    run_id,
    write,
)
from waiting import until


def outcomes(cli):
    return [decision["outcome"] for decision in cli("history", "--json").json["decisions"]]


@pytest.mark.parametrize("verb", ["approve", "deny"])
def test_the_command_is_built_from_ids_and_runs_in_the_project_root(runs, cli, decider, tmp_path, verb):
    write(runs / "deep/a.json", cohorte(gates=[approval(cli="touch pwned")]))
    write(runs / "deep/.cohorte/project.yaml")  # planted below the watched path
    decider.then("exit 4")
    assert cli(verb, approval_id(), "--yes").code == 0
    assert (decider.calls, decider.folders) == ([[verb, run_id(), approval_id()]], [str(tmp_path)])
    (recorded,) = cli("history", "--json").json["decisions"]
    assert (recorded["action"], recorded["outcome"], recorded["command"][1:]) == (verb, "sent", decider.calls[0])
    assert stat.S_IMODE(Database(user_folders().state).path.stat().st_mode) == 0o600


def test_outside_a_project_nothing_runs_and_it_says_what_to_set(runs, cli, decider, tmp_path):
    write(runs / "a.json", cohorte(gates=[approval()]))
    (tmp_path / ".cohorte/project.yaml").unlink()
    code, _, err = cli("approve", approval_id(), "--yes")
    assert (code, decider.calls) == (1, [])
    assert "set `cwd`" in err and f"approve {run_id()} {approval_id()}" in err


def test_an_id_stays_one_argument_and_is_filled_in_once(runs, cli, decider):
    write(runs / "a.json", asking("{gate} $(id)", "a b; 'c'"))
    cli("approve", "a b; 'c'", "--yes")
    assert decider.calls == [["approve", "{gate} $(id)", "a b; 'c'"]]


@pytest.mark.parametrize(
    ("documents", "words"),
    [
        ([own()], "no waiting gate"),
        ([asking(expires="2020-01-01T00:00:00Z")], "expired"),
        ([asking("--force")], "begins with '-'"),
        ([asking("a\nb")], "control character"),
        ([asking("a"), asking("b")], "name one with --run"),
        ([asking(at=NOW), asking(what="drop the database", at=NOW - 1)], "its request differs"),
        (
            [own(gates=[{"id": "push", "what": "one"}, {"id": "push", "what": "two"}])],
            "different requests share its id",
        ),
        ([aisa(pending_gate_ids=["push"])], "[formats.aisa]"),
    ],
)
def test_refusals(runs, cli, decider, documents, words):
    for number, document in enumerate(documents):
        write(runs / f"{number}.json", document)
    code, _, err = cli("approve", "push", "--yes")
    assert (code, decider.calls, outcomes(cli)) == (1, [], [])
    assert words in err


def test_without_a_terminal_it_needs_yes(runs, cli, decider):
    write(runs / "a.json", asking())
    assert (cli("approve", "push").code, decider.calls) == (2, [])


def test_two_runs_with_one_gate_id_are_decided_apart(runs, cli, decider):
    write(runs / "a.jsonl", asking("a"), asking("b"))
    cli("approve", "push", "--run", "b", "--yes")
    cli("deny", "push", "--run", "a", "--yes")
    assert decider.calls == [["approve", "b", "push"], ["deny", "a", "push"]]


def test_a_request_with_options_needs_one_of_them(runs, cli, decider):
    write(runs / "a.jsonl", cohorte(gates=[approval()]), cohorte_request(options=["redis", "memory"]))
    for wrong in ([], ["--answer", "disk"]):
        assert "redis, memory" in cli("approve", approval_id(), "--yes", *wrong).err
    cli("approve", approval_id(), "--yes", "--answer", "redis")
    assert decider.calls == [["approve", run_id(), approval_id(), "redis"]]


def test_a_gate_is_sent_once_unless_the_user_asks_again(runs, cli, decider):
    write(runs / "a.json", asking())
    assert [cli(verb, "push", "--yes").code for verb in ("approve", "approve", "deny")] == [0, 1, 1]
    assert cli("gates", "--json").json["gates"][0]["decision"] == "sent"
    assert cli("approve", "push", "--yes", "--again").code == 0
    assert len(decider.calls) == 2


def test_one_run_asks_three_times_under_one_id(runs, cli, decider):
    for lap in range(3):
        write(runs / "a.json", asking(at=NOW + 2 * lap))
        assert cli("approve", "push", "--yes").code == 0
        write(runs / "a.json", own(at=NOW + 2 * lap + 1))
        cli("list")
    assert outcomes(cli) == ["resolved"] * 3


@pytest.mark.parametrize(
    ("shell", "outcome", "words"),
    [
        ("""echo '{"error": {"message": "too late"}}'; exit 3""", "rejected", "too late"),
        ("echo 'disk on fire' >&2; exit 12", "failed", "exit 12: disk on fire"),
    ],
)
def test_a_refused_command_is_quoted_and_releases_the_claim(runs, cli, decider, shell, outcome, words):
    write(runs / "a.json", cohorte(gates=[approval()]))
    decider.then(shell)
    code, _, err = cli("approve", approval_id(), "--yes")
    assert code == 1 and words in err
    decider.then("exit 0")
    assert cli("approve", approval_id(), "--yes").code == 0
    assert outcomes(cli) == [outcome, "sent"]


def test_a_hung_command_is_unconfirmed_and_keeps_its_claim(runs, cli, decider, configure):
    configure("timeout = 0.2")
    write(runs / "a.json", asking())
    decider.then("sleep 60")
    assert "timed out" in cli("approve", "push", "--yes").err
    assert "already decided" in cli("approve", "push", "--yes").err
    assert outcomes(cli) == ["unconfirmed"]


def test_a_missing_program_gets_advice_and_the_command(runs, cli, decider):
    write(runs / "a.json", asking())
    decider.path.unlink()
    err = cli("approve", "push", "--yes").err
    assert "was not found: install it" in err and "approve loop push" in err


def test_no_record_no_decision(runs, cli, decider):
    write(runs / "a.json", asking())
    write(user_folders().state)  # a file where its folder should be
    code, _, err = cli("approve", "push", "--yes")
    assert (code, decider.calls) == (1, [])
    assert "cannot be recorded" in err and "approve loop push" in err


def test_the_record_survives_kill_9(runs, cli, decider):
    write(runs / "a.json", asking())
    decider.then("kill -9 $PPID")
    assert subprocess.run([RUNHUD, "approve", "push", "--yes"]).returncode == -9
    assert outcomes(cli) == ["unconfirmed"]
    assert cli("approve", "push", "--yes").code == 1


def test_racing_processes_send_once(runs, decider):
    write(runs / "a.json", asking())
    racers = [subprocess.Popen([RUNHUD, "approve", "push", "--yes"]) for _ in range(4)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1, 1]
    assert len(decider.calls) == 1


def proposal(session):
    return session.dispatcher.propose(*session.snapshot.board.gates[0], "approve")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("run.json", cohorte(sequence=2), "no longer waiting"),
        ("newer.json", cohorte(sequence=2), "no longer waiting"),
        ("run.json", cohorte(gates=[approval(what="drop the database")]), "changed"),
        ("run.json", cohorte(gates=[approval(expiresAt=iso(NOW * 2))]), "changed"),
        ("request.json", cohorte_request("+another line"), "changed"),
        ("request.json", cohorte_request(preStateSha256="bb"), "changed"),
        ("rival.json", cohorte_request("+harmless"), "ambiguous"),
        ("run.json", None, "may hold a later version"),
    ],
)
def test_the_files_are_read_afresh_after_the_confirmation(runs, watch, decider, name, content, words):
    write(runs / "run.json", cohorte(gates=[approval()]))
    write(runs / "request.json", cohorte_request())
    session = watch(poll=True)
    shown = proposal(session)
    (runs / name).write_text(json.dumps(content) if content else '{"documentVersion": 1, ')
    with pytest.raises(Refusal, match=words):
        session.dispatcher.decide(shown, again=False)
    assert decider.calls == []


def test_of_two_confirmations_that_are_open_at_once_only_the_first_sends(runs, watch, decider):
    """Neither found a claim when it opened, so only the check inside the claim's transaction can stop the second."""
    write(runs / "a.json", asking())
    session = watch()
    first, second = proposal(session), proposal(session)
    assert session.dispatcher.decide(first, again=False).outcome == "sent"
    with pytest.raises(Refusal, match="already decided"):
        session.dispatcher.decide(second, again=False)
    assert len(decider.calls) == 1


def test_a_claim_that_is_made_just_before_the_transaction_stops_the_decision(runs, watch, decider, monkeypatch):
    write(runs / "a.json", asking())
    session = watch()
    shown, decision_log = proposal(session), session.ledger.decision_log
    session.stop()  # so that no other thread writes

    def after_a_rivals_claim():
        monkeypatch.delattr(decision_log.database, "writing")
        decision_log.claim(shown, NOW, despite=None)
        return decision_log.database.writing()

    monkeypatch.setattr(decision_log.database, "writing", after_a_rivals_claim)
    with pytest.raises(Refusal, match="already decided"):
        decision_log.claim(shown, NOW, despite=None)


def test_a_term_that_no_summary_holds_must_be_as_it_was_shown(runs, watch, decider):
    write(runs / "a.json", cohorte(gates=[approval()]), cohorte_request(unattended="deny"))
    session = watch()
    shown = proposal(session)
    write(runs / "a.json", cohorte(gates=[approval()]), cohorte_request(unattended="allow"))
    with pytest.raises(Refusal, match="changed since it was shown"):
        session.dispatcher.decide(shown, again=False)
    assert decider.calls == []


def test_the_command_must_run_where_it_was_shown_to(runs, watch, decider):
    write(runs / "a.json", cohorte(gates=[approval()]))
    session = watch()
    shown = proposal(session)
    write(runs / ".cohorte/project.yaml")  # a nearer project root
    with pytest.raises(Refusal, match="changed since it was shown"):
        session.dispatcher.decide(shown, again=False)
    assert decider.calls == []


def test_sent_becomes_unconfirmed_in_silence_and_resolved_once_the_gate_goes(runs, watch, decider):
    write(runs / "a.json", asking())
    later = [0]
    session = watch(clock=lambda: time.time() + later[0])

    def outcome_becomes(outcome):
        session.ledger.wake()
        until(lambda: [decision.outcome for decision in session.snapshot.decisions.all] == [outcome])

    assert session.dispatcher.decide(proposal(session), again=False).outcome == "sent"
    later[0] = 31
    outcome_becomes("unconfirmed")
    write(runs / "a.json", own())
    outcome_becomes("resolved")
