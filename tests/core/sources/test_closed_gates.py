"""A gate that is over stays over, and one run's ending hides no other's."""

import os
import shutil
import time

import pytest
from runhud import replies
from runhud.core.config import user_folders
from synthetic import (
    NOW,
    aisa,
    append,
    approval,
    approval_id,
    asking,
    cohorte,
    cohorte_request,
    confirm_gate,
    own,
    plan,
    progress,
    run_id,
    undated,
    write,
)
from waiting import until

ASK, QUIET, CANCELLED = undated(asking()), undated(own()), undated(own(status="cancelled"))


def gates(cli, *paths):
    return [gate["id"] for gate in cli("gates", *paths, "--json").json["gates"]]


def statuses(cli, *paths):
    return [run["status"] for run in cli("list", *paths, "--json").json["runs"]]


def problems(cli):
    return " ".join(problem["message"] for problem in cli("list", "--json").json["problems"])


def resolved_event(number=1, sequence=11):
    payload = {"approvalId": approval_id(number), "decision": "deny"}
    return {"type": "approval.resolved", "runId": run_id(), "sequence": sequence, "payload": payload}


@pytest.mark.parametrize("closing", [resolved_event(), cohorte_request() | {"status": "resolved", "lastSequence": 11}])
def test_cohorte_closes_the_gate_that_it_says_is_resolved(runs, cli, decider, closing):
    log = append(runs / "a.ndjson", cohorte(sequence=10, gates=[approval(1), approval(2)]))
    assert cli("approve", approval_id(2), "--yes").code == 0
    append(log, closing)
    assert gates(cli) == [approval_id(2)]
    assert [cli("approve", approval_id(number), "--yes").code for number in (1, 2)] == [1, 1]
    assert len(decider.calls) == 1


def test_cohortes_resolved_event_settles_our_decision(runs, cli, decider):
    log = append(runs / "a.ndjson", cohorte(sequence=10, gates=[approval()]))
    cli("approve", approval_id(), "--yes")
    append(log, resolved_event())
    cli("list")
    assert [made["outcome"] for made in cli("history", "--json").json["decisions"]] == ["resolved"]


def test_a_snapshot_after_the_event_has_the_last_word(runs, cli):
    append(runs / "a.ndjson", resolved_event(sequence=5), cohorte(sequence=10, gates=[approval()]))
    assert gates(cli) == [approval_id()]


@pytest.mark.parametrize(("created", "shown"), [(NOW + 9, ("unknown", [])), (NOW - 9, ("waiting", ["gate-1"]))])
def test_a_later_devthink_plan_leaves_the_earlier_ones_gate_closed(runs, cli, created, shown):
    write(runs / "progress.json", progress())
    write(runs / "confirmgates.json", [confirm_gate()])
    write(runs / "plan.json", plan(id="plan-2", createdat=created * 1000))
    assert (*statuses(cli), gates(cli)) == shown


def test_a_replaced_plans_gate_stays_closed_when_its_progress_is_updated(runs, cli):
    write(runs / "progress.json", progress(at=NOW + 9, outcomes=[]))
    write(runs / "confirmgates.json", [confirm_gate(openedat=NOW * 1000)])
    write(runs / "plan.json", plan(id="plan-2", createdat=(NOW + 5) * 1000))
    assert gates(cli) == []


@pytest.mark.parametrize("lose", [os.unlink, lambda path: path.write_text("")], ids=["removed", "emptied"])
@pytest.mark.parametrize(("state", "shown"), [("cancelled", []), ("approved", ["gate-1"])])
def test_losing_devthinks_plan_neither_opens_a_gate_nor_closes_one(runs, cli, lose, state, shown):
    write(runs / "progress.json", progress())
    write(runs / "confirmgates.json", [confirm_gate()])
    stored = write(runs / "plan.json", plan(state=state))
    assert gates(cli) == shown
    lose(stored)
    assert gates(cli) == shown and ("plan.json is now missing" in problems(cli)) == (state == "cancelled")


@pytest.mark.parametrize(("ask", "over"), [(ASK, CANCELLED), (aisa(pending_gate_ids=["push"]), aisa())])
@pytest.mark.parametrize("how", ["touched", "copied", "replaced by its copy"])
def test_an_undated_version_keeps_its_place(runs, cli, ask, over, how):
    old = write(runs / "1.json", ask, at=NOW)
    assert gates(cli) == ["push"]
    write(runs / "2.json", over, at=NOW + 1)
    if how == "touched":
        old.touch()
    else:
        shutil.copy(old, runs / "3.json")
    if how == "replaced by its copy":
        old.unlink()
    assert gates(cli) == []
    assert "is not shown, because this file repeats a version" in problems(cli)


def test_undated_versions_keep_their_order_in_a_copy_of_their_folder(runs, cli, tmp_path):
    write(runs / "1.json", ASK, at=NOW)
    write(runs / "2.json", CANCELLED, at=NOW + 1)
    assert problems(cli) == ""
    write(tmp_path / "copy/2.json", CANCELLED, at=NOW + 8)
    write(tmp_path / "copy/1.json", ASK, at=NOW + 9)
    assert statuses(cli, tmp_path / "copy") == ["cancelled"]


def test_another_runs_line_moves_no_undated_version(runs, cli):
    log = write(runs / "all.jsonl", ASK, at=NOW)
    write(runs / "2.json", CANCELLED, at=NOW + 1)
    cli("list")
    append(log, own("another"))
    assert gates(cli) == []


def test_a_watcher_keeps_the_place_of_a_touched_version(runs, watch):
    old, session = write(runs / "1.json", ASK, at=NOW), watch()
    write(runs / "2.json", CANCELLED, at=NOW + 1)
    old.touch()
    until(lambda: session.snapshot.problems)
    assert [run.status for run in session.snapshot.newest] == ["cancelled"]


def test_touching_the_version_before_a_gate_leaves_it_open(runs, cli, decider):
    before = write(runs / "1.json", QUIET, at=NOW)
    write(runs / "2.json", ASK, at=NOW + 1)
    cli("list")
    os.utime(before, (NOW + 2,) * 2)
    assert (problems(cli), cli("approve", "push", "--yes").code) == ("", 0)


@pytest.mark.parametrize("copy", ["3.json", "backup/1.json"])
def test_a_file_that_repeats_the_version_before_a_gate_hides_nothing_and_lets_nothing_be_sent(runs, cli, decider, copy):
    write(runs / "1.json", QUIET, at=NOW)
    asked = write(runs / "2.json", ASK, at=NOW + 1)
    cli("list")
    repeated = write(runs / copy, QUIET, at=NOW + 2)
    asked.touch()
    assert gates(cli) == ["push"] and "repeats an undated version" in problems(cli)
    assert f"{copy} may hold a later version" in cli("approve", "push", "--yes").err and decider.calls == []
    repeated.unlink()
    assert (problems(cli), cli("approve", "push", "--yes").code) == ("", 0)


@pytest.mark.parametrize(("first", "last", "code"), [("completed", "failed", 1), ("failed", "completed", 124)])
def test_a_repeated_version_never_makes_a_success(runs, cli, first, last, code):
    for second, version in enumerate([undated(own(status=first)), ASK, undated(own(status=last))]):
        write(runs / f"{second}.json", version, at=NOW + second)
    cli("list")
    shutil.copy(runs / "0.json", runs / "copy.json")
    assert (statuses(cli), cli("wait", "loop", "--timeout", "0").code) == ([last], code)


def test_a_backup_of_the_folder_leaves_a_gate_open(runs, cli):
    write(runs / "1.json", QUIET, at=NOW)
    write(runs / "2.json", ASK, at=NOW + 1)
    write(runs / "backup/2.json", ASK, at=NOW + 8)
    write(runs / "backup/1.json", QUIET, at=NOW + 9)
    assert gates(cli) == ["push"]


def test_a_file_that_moved_on_may_ask_the_same_again(runs, cli):
    write(runs / "latest.json", ASK, at=NOW)
    cli("list")
    write(runs / "latest.json", QUIET, at=NOW + 1)
    write(runs / "backup.json", QUIET, at=NOW + 1)
    cli("list")
    write(runs / "latest.json", ASK, at=NOW + 2)
    assert gates(cli) == ["push"]


@pytest.mark.parametrize("later_file", ["a.jsonl", "b.json"])
def test_a_date_in_the_future_outranks_nothing_that_is_written_later(runs, cli, later_file):
    write(runs / "a.jsonl", asking(at=time.time() + 3600), at=time.time() - 5)
    assert gates(cli) == ["push"]
    append(runs / later_file, own(status="failed"))
    assert (statuses(cli), gates(cli)) == (["failed"], [])


def test_a_late_line_with_an_earlier_date_still_loses(runs, cli):
    write(runs / "a.jsonl", own(status="failed"), asking(at=time.time() - 60), at=NOW)
    assert statuses(cli) == ["failed"] and "is dated before an earlier line" in problems(cli)


@pytest.mark.parametrize("later_file", ["a.jsonl", "b.json"])
@pytest.mark.parametrize("ahead", [5, 30, 66, 3600])
def test_a_gate_from_a_fast_clock_stays_over_once_its_date_has_passed(runs, cli, decider, ahead, later_file):
    then = time.time() - 7200
    first = write(runs / "a.jsonl", asking(at=then + ahead), at=then)
    os.utime(append(runs / later_file, own(status="failed", at=then + 1)), (then + 1,) * 2)
    for _ in ("as written", "touched"):
        assert (statuses(cli), cli("approve", "push", "--yes").code) == (["failed"], 1)
        first.touch()


@pytest.mark.parametrize(
    ("first", "back_dated", "shown"),
    [
        ("waiting", "running", "running"),
        ("running", "completed", "completed"),
        ("completed", "failed", "failed"),
        ("completed", "running", "completed"),
        ("failed", "completed", "failed"),
    ],
)
def test_a_later_line_wins_unless_it_is_back_dated_and_undoes_an_ending(runs, cli, first, back_dated, shown):
    write(runs / "a.jsonl", own(status=first, at=NOW + 9), own(status=back_dated, at=NOW))
    assert statuses(cli) == [shown]


def test_an_array_may_have_its_newest_version_first(runs, cli):
    write(runs / "a.json", [asking(at=NOW + 9), own(at=NOW)])
    assert (gates(cli), problems(cli)) == (["push"], "")


@pytest.mark.parametrize("body", ["run.ask('push')", "time.sleep(60)"])
def test_a_killed_loop_is_an_error_with_no_gate(runs, cli, loops, watch, body):
    loop = loops.python(f"with report.Run('Deploy', id='deploy') as run, run.phase('build'):\n    {body}")
    until(lambda: loops.document().get("gates" if "ask" in body else "phases"))
    session = watch()
    assert statuses(cli) != ["error"]
    loop.kill()
    loop.wait()
    until(lambda: session.snapshot.newest[0].status == "error")
    assert (statuses(cli), gates(cli), cli("wait", "deploy").code) == (["error"], [], 1)
    assert [phase["status"] for phase in cli("show", "deploy", "--json").json["phases"]] == ["error"]


def test_the_proof_of_a_kill_outlasts_the_sweeping_of_mailboxes(cli, loops):
    loop, _ = loops.asking()
    loop.kill()
    loop.wait()
    for lock in user_folders().replies.glob("*/waiting"):
        os.utime(lock, (time.time() - 3 * 86_400,) * 2)
    replies.sweep(str(user_folders().replies))
    assert len(list(user_folders().replies.glob("*/waiting"))) == 1
    assert statuses(cli) == ["error"]


def test_a_loop_on_another_machine_only_goes_stale(runs, cli):
    write(runs / "a.json", own(at=time.time() - 600, asker="0" * 32))
    (run,) = cli("list", "--json").json["runs"]
    assert (run["status"], run["flags"]) == ("running", ["stale"])


def test_wait_reads_the_runs_own_line_again(runs, cli):
    filler = [own("other", title="x" * 10_000)] * 500
    log = append(runs / "all.jsonl", *filler, own("deploy", "completed"), *filler)
    cli("list")
    with log.open("r+b") as file:
        file.seek(log.read_bytes().index(b'"completed"'))
        file.write(b'"failed"   ')
    append(log, own("other"))
    assert cli("wait", "deploy").code == 1


@pytest.mark.parametrize(
    ("hidden", "shown"),
    [(own(status="failed", at=NOW), own(status="completed")), (undated(own(status="error")), undated(own()))],
)
def test_a_failure_behind_another_projects_run_is_a_problem(runs, cli, hidden, shown):
    write(runs / "billing/a.json", hidden, at=NOW)
    write(runs / "shop/a.json", shown)
    assert "billing/a.json, but is shown as" in problems(cli) and "shop/a.json" in problems(cli)


def test_copies_and_a_projects_own_earlier_versions_are_no_problem(runs, cli):
    for path in ("billing/a.json", "shop/a.json"):
        write(runs / path, own(status="completed", at=NOW))
    write(runs / "shop/old/a.json", own(status="failed", at=NOW - 9))
    (runs / "billing/a.json").touch()
    assert (statuses(cli), problems(cli)) == (["completed"], "")
