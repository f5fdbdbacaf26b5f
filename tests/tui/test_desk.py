"""Projects, the shared filter, dismissing, actions and marked gates, on screen. Every document here is synthetic."""

import asyncio
import threading
import time

import pytest
from piloting import key_event
from runhud.core.domain.query import Query
from runhud.core.session import scope
from runhud.core.session.event_window import EventReader, Window
from runhud.core.session.session import Session
from runhud.core.times import iso
from runhud.demo.stage import Stage
from synthetic import NOW, approval, asking, cohorte, dry_run, observation, own, report, run_id, write
from waiting import PATIENCE, until


@pytest.fixture
def projects(runs):
    write(runs / "billing/a.json", asking("invoices", what="send the invoices"), own("ledger", "failed"))
    write(runs / "billing/evals.json", report(observation("refund-case")))
    write(runs / "search/a.json", asking("indexer", what="drop the index"))
    write(runs / "search/ranking/1.json", dry_run())
    write(runs / "search/broken.json", {"runhud": 1})


async def test_a_project_narrows_every_tab_and_the_header(projects, dashboard):
    async with dashboard((80, 24)) as hud:
        await hud.sees("◆ 2 waiting", "Problems (1)")
        await hud.press("p")
        await hud.sees("All projects")
        assert "◆ 1 waiting  ✗ 1 failed" in hud.line("3 runs")
        await hud.press("j", "enter")
        await hud.sees("◆ 1 waiting  ✗", "project billing", "1 waiting gate hidden", "Approvals (1)", "Runs 3")
        for key, words in zip(
            "2345", ("send the invoices", "refund-case", "No dry run in", "No problem in"), strict=True
        ):
            await hud.press(key)
            await hud.sees(words)
            assert "drop the index" not in hud.text
        await hud.press("p", "enter")
        await hud.sees("◆ 2 waiting", "id: required field is missing")
        assert "hidden" not in hud.text


async def test_a_project_that_comes_while_the_picker_is_open_can_be_picked(runs, projects, dashboard):
    async with dashboard((80, 24)) as hud:
        await hud.sees("◆ 2 waiting")
        await hud.press("p", "j", "j")
        write(runs / "ads/a.json", own("banner"))
        await hud.until(lambda: "1 run " in hud.text)
        await hud.press("enter")
        await hud.sees("project search")


async def test_one_filter_is_typed_on_any_tab_and_holds_on_all(projects, dashboard):
    async with dashboard((80, 24)) as hud:
        await hud.press("3")
        await hud.sees("refund-case")
        await hud.press("/", *"ind")
        await hud.sees("No campaign matches")
        await hud.press("e", "x", "enter", "2")
        await hud.sees("filter index", "drop the index", "1 waiting gate hidden", "◆ 2 waiting")
        assert "send the invoices" not in hud.text
        for key, words in zip("145", ("Runs 1 of 5", "No dry run matches", "No problem matches"), strict=True):
            await hud.press(key)
            await hud.sees(words)
        await hud.press("escape")
        await hud.sees("id: required field is missing")
        assert "hidden" not in hud.text


async def test_a_filter_that_hides_the_selected_run_selects_its_first_match(runs, dashboard):
    names = ["build-1", "build-2", "build-3", "deploy"]
    write(runs / "a.json", *(own(name, "completed", at=NOW - age) for age, name in enumerate(names)))
    async with dashboard() as hud:
        await hud.press("G")
        await hud.sees("runhud:deploy")
        await hud.press("/", "b", "enter")
        await hud.sees("runhud:build-1")
        await hud.press("j", "/", "u", "enter")
        await hud.sees("filter bu")
        await hud.sees("runhud:build-2")


@pytest.fixture
def slow_filter(monkeypatch):
    """Any runs count as many, and a filter does not end until the event is set."""
    go_on, select = threading.Event(), Query.select

    def slowly(*arguments):
        assert threading.current_thread() is not threading.main_thread() and go_on.wait(PATIENCE)
        return select(*arguments)

    monkeypatch.setattr(scope, "_FEW", 0)
    monkeypatch.setattr(scope, "_BATCH", 2)
    monkeypatch.setattr(Query, "select", slowly)
    yield go_on
    go_on.set()


async def test_typing_a_filter_does_not_wait_for_many_runs(runs, projects, dashboard, slow_filter):
    async with dashboard((80, 24)) as hud:
        await hud.press("/", *"ledger")
        await hud.until(lambda: "ledger" in hud.text.partition("Filter")[2])
        assert hud.session.scope.is_behind
        slow_filter.set()
        await hud.sees("Runs 1 of 5", "2 waiting gates hidden")
        write(runs / "more.json", own("ledger-2"))
        await hud.sees("Runs 2 of 6")


async def test_a_key_that_acts_on_a_row_waits_for_the_filter(projects, dashboard, decider, slow_filter):
    async with dashboard((80, 24)) as hud:
        await hud.press("2")
        other = "invoices" if "▌◆ drop the index" in hud.text else "indexer"
        await hud.press("/", *other, "enter")
        hud.send(key_event("a"))
        await hud.until(lambda: hud.app.keyboard.busy)
        await hud.pilot.pause()
        slow_filter.set()
        await hud.confirm()
        await hud.sees("Approval sent")
    assert [call[1] for call in decider.calls] == [other]


async def test_a_filter_that_is_cleared_meanwhile_never_shows(projects, dashboard, slow_filter):
    async with dashboard((80, 24)) as hud:
        await hud.press("/", *"led", "escape")
        slow_filter.set()
        await hud.until(lambda: not hud.app.screen._narrower.busy)
        assert len(hud.session.scope.shown.runs) == 5


async def test_a_filtered_campaign_is_still_compared_with_one_that_is_hidden(runs, dashboard):
    write(runs / "1.json", report(observation(), at=NOW - 9))
    write(runs / "2.json", report(observation(failing="required-calls")))
    async with dashboard() as hud:
        await hud.press("/")
        await hud.burst(*"status:failed", "enter", "3")
        await hud.sees("filter status:failed", "1 regression")


async def test_dismissing_is_stored_and_is_undone_by_the_same_key(runs, dashboard):
    write(runs / "a.json", own(status="failed", at=time.time() - 15 * 3600))
    async with dashboard() as hud:
        await hud.sees("✗ 1 failed", "X dismiss")
        await hud.press("X")
        await hud.sees(" dismissed", "undoes that")
        await hud.loses("1 failed")
    async with dashboard() as hud:
        await hud.sees(" dismissed")
        await hud.press("X")
        await hud.sees("✗ 1 failed")


async def test_neither_a_live_gate_nor_a_replayed_version_can_be_dismissed(runs, dashboard):
    write(runs / "a.json", asking())
    async with dashboard() as hud:
        await hud.sees("a approve")
        assert "dismiss" not in hud.line("a approve")
        await hud.until(hud.session.history.runs)
        write(runs / "a.json", own(status="failed", at=time.time()))
        await hud.sees("X dismiss")
        await hud.until(lambda: sum(run.versions for run in hud.session.history.runs()) == 2)
        await hud.press("[")
        await hud.loses("X dismiss")
        await hud.press("X", "escape")
        await hud.sees("X dismiss", "✗ 1 failed")
        assert not hud.session.snapshot.board.dismissed


async def test_an_action_is_picked_confirmed_and_listed(runs, dashboard, decider):
    write(runs / "a.json", cohorte(state="FAILED", status="failed"))
    async with dashboard((80, 24)) as hud:
        await hud.sees("x actions")
        await hud.press("x", "j", "enter")
        await hud.sees("Cancel this run?", "! This discards the run's worktrees.", "Cancel the run")
        await hud.press("escape", "x", "enter")
        await hud.sees("Retry this run?", f"producer retry {run_id()}")
        await hud.confirm()
        await hud.sees("Retry sent", "retry sent")  # the toast, and then the row
        await hud.press("x", "enter")
        await hud.sees("Already done: retry")
        await hud.press("escape", "2")
        await hud.sees("retry sent")
    assert decider.calls == [["retry", run_id()]]


async def test_keys_on_a_decided_row_act_on_its_own_run(runs, dashboard, decider, cli):
    decided = write(runs / "a.json", cohorte(state="FAILED", status="failed"))
    assert cli("do", "retry", run_id(), "--yes").code == 0
    write(runs / "b.json", cohorte(2, gates=[approval()], state="WAITING_APPROVAL", status="waiting"))
    async with dashboard() as hud:
        await hud.press("2")
        await hud.sees("Waiting 1", "retry sent")
        await hud.press("space")
        await hud.burst("shift+tab", "a", "x", "j", "enter")
        await hud.sees("Cancel this run?", f"producer cancel {run_id()}")
        await hud.press("escape", "v")
        await hud.sees(f'"{run_id()}"')
        await hud.press("escape")
        decided.unlink()
        await hud.loses("x actions")
        await hud.press("x", "v", "l")
        assert len(hud.app.screen_stack) == 1


async def test_a_run_shows_an_action_that_was_sent_until_its_state_changes(runs, dashboard, decider, cli):
    write(runs / "a.json", cohorte(state="FAILED", status="failed"))
    async with dashboard() as hud:
        await hud.selects("Cart")
        assert (await asyncio.to_thread(cli, "do", "retry", run_id(), "--yes")).code == 0
        await hud.sees("Last  retry sent at")
        await hud.until(lambda: "retry sent" in hud.line("✗ Cart"))
        write(runs / "a.json", cohorte(sequence=2))
        await hud.loses("retry ")
    assert "retry " not in cli("show", run_id()).out


async def test_an_action_lapses_when_its_run_changes(runs, dashboard, decider):
    write(runs / "a.json", cohorte(state="FAILED", status="failed"))
    async with dashboard() as hud:
        await hud.sees("x actions")
        await hud.press("x", "enter")
        await hud.sees("Ctrl+Y confirm")
        write(runs / "a.json", cohorte(sequence=2))
        await hud.sees("the run changed")
        await hud.confirm()
    assert decider.calls == []


async def test_read_only_has_no_actions_marks_or_dismissing(runs, dashboard, decider):
    write(runs / "a.json", cohorte(state="FAILED", status="failed", at=time.time()), asking())
    async with dashboard(read_only=True) as hud:
        await hud.press("j")
        await hud.selects("Cart")
        await hud.press("x")
        assert len(hud.app.screen_stack) == 1
        await hud.press("X", "2", "space")
        await hud.sees("Waiting 1", "✗ 1 failed")
        assert len(hud.app.screen_stack) == 1 and "[x]" not in hud.text


def gates(**previews):
    listed = [{"id": id, "what": f"gate {id}", "preview": text} for id, text in previews.items()]
    return [gate | {"since": iso(NOW + number)} for number, gate in enumerate(listed)]


async def test_marked_gates_go_one_by_one_and_those_that_cannot_are_named(runs, dashboard, decider):
    asked = gates(a="pip install a", b="pip install b", c="pick", d="pip install d", e="pip install e")
    asked[2]["options"] = ["redis", "memory"]
    write(runs / "a.json", own(gates=asked))
    async with dashboard() as hud:
        await hud.press("2", *["space"] * 4)
        await hud.sees("4 marked", "[x] gate d")
        asked[1]["preview"] = "pip install other"
        write(runs / "a.json", own(gates=asked, title="Changed"))
        await hud.sees("Changed")
        await hud.press("a")
        await hud.sees("Approve these 4 gates?", "pip install a", "pip install d", "Approve 2 of 4")
        await hud.sees("Skipped: gate b: the gate changed", "Skipped: gate c: it needs a choice")
        await hud.press("m", *"ok", "enter")
        await hud.confirm()
        await hud.sees("Approval sent for 2 of 4 gates", "Sent to Changed", "gate c: it needs a", "Decided 2")
        assert "[x]" not in hud.text
        assert [made.reason for made in hud.session.snapshot.decisions.all] == ["ok", "ok"]
    assert sorted(call[2] for call in decider.calls) == ["a", "d"]


async def test_a_long_request_does_not_hide_the_other_marked_ones(runs, dashboard, decider):
    write(runs / "a.json", own(gates=gates(a="a line\n" * 200, b="its last words")))
    async with dashboard((80, 24)) as hud:
        await hud.press("2", *["space"] * 2, "d")
        await hud.sees("1. loop  gate a", "2. loop  gate b", "lines not on screen")
        await hud.press("G")
        await hud.sees("its last words", "Deny all 2")
        await hud.press("home")
        await hud.sees("1. loop  gate a")


async def test_a_marked_gate_that_goes_or_fails_blocks_no_other(runs, dashboard, decider):
    write(runs / "a.json", own(gates=gates(a="1", b="2", c="3")))
    decider.then('[ "$3" != b ]')
    async with dashboard((80, 24)) as hud:
        await hud.press("2", *["space"] * 3, "d")
        await hud.sees("Deny all 3")
        write(runs / "a.json", own(gates=gates(a="1", b="2", c="3")[1:]))
        await hud.sees("Skipped: gate a: the gate is no longer waiting", "Deny 2 of 3")
        await hud.confirm()
        await hud.sees("Denial sent for 1 of 3 gates", "gate b: denial did not")
    assert sorted(call[2] for call in decider.calls) == ["b", "c"]


async def test_a_marked_gate_that_was_decided_is_not_sent_again(runs, dashboard, decider):
    write(runs / "a.json", own(gates=gates(a="1", b="2")))
    async with dashboard((80, 24)) as hud:
        await hud.press("2", "a")
        await hud.confirm()
        await hud.sees("Approval sent")
        await hud.until(lambda: not hud.session.snapshot.sending)
        await hud.press("g", "space", "space", "a")
        await hud.sees("Skipped: gate a: already", "Approve 1 of 2")
        await hud.confirm()
        await hud.sees("Approval sent for 1 of 2 gates")
    assert [call[2] for call in decider.calls] == ["a", "b"]


async def test_a_mark_goes_with_its_gate_and_is_not_inherited(runs, dashboard, decider):
    write(runs / "a.json", own(gates=gates(a="1", b="2")))
    async with dashboard((80, 24)) as hud:
        await hud.press("2", "space")
        await hud.sees("[x] gate a")
        write(runs / "a.json", own(gates=gates(a="1", b="2")[1:]))
        await hud.loses("gate a")
        write(runs / "a.json", own(gates=gates(a="1", b="2")))
        await hud.sees("gate a")
        assert "[x]" not in hud.text and "marked" not in hud.line("Waiting")


def test_the_demo_has_three_projects_and_an_overnight_failure_that_can_be_retried(tmp_path):
    stage = Stage(tmp_path / "demo", time.time, "textual-dark")
    session = Session(stage.setup)

    def emails():
        return next(run for run in session.snapshot.newest if run.title == "Invoice emails")

    session.start()
    try:
        until(lambda: session.snapshot.loaded)
        assert {run.project for run in session.snapshot.newest} == {"shop", "claims", "support"}
        assert (emails(), "failed") in session.snapshot.board.urgent and time.time() - emails().updated > 8 * 3600
        logged = EventReader(session.store, session.inspect(emails())).latest(Window(), 20).events
        assert any("address already in use" in event.text for event in logged)
        assert (
            session.dispatcher.decide(session.dispatcher.propose_action(emails(), "retry"), again=False).outcome
            == "sent"
        )
        stage.step()
        until(lambda: emails().status == "running")
        build = session.inspect(emails()).run.phases[1]
        assert build.name == "Build" and build.ended - build.started < 600  # the night is no part of it
    finally:
        session.stop()
