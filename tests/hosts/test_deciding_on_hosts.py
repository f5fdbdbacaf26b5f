"""A decision on a host's gate is rechecked, claimed and sent there. All the documents are synthetic."""

import json
import signal
import socket
import threading

import pytest
from hooked import Agent, decision_of
from piloting import key_event
from runhud import replies
from runhud.core.domain.command import Command
from runhud.core.gates.commands import Refusal
from runhud.core.gates.host_decisions import settled
from runhud.core.system.account import account_name
from synthetic import asking, own, write
from waiting import until


def propose(session, action="approve"):
    (pending,) = until(lambda: session.snapshot.board.gates)
    return session.dispatcher.propose(*pending, action)


def test_both_machines_record_a_decision_that_only_the_host_sends(cli, box, ctl):
    write(box.runs / "a.json", asking(hint="rm -rf ~"))
    (gate,) = cli("gates", "--json").json["gates"]
    assert (gate["host"], gate["cwd"]) == ("box", None)
    assert gate["approve"] == ["runhud", "approve", "push", "--run", "box/runhud:loop"]
    assert cli(*gate["approve"][1:], "--yes", "--reason", "a; $(b)").code == 0
    assert (ctl.calls, ctl.folders) == ([["approve", "loop", "push", "a; $(b)"]], [str(box.home)])
    assert "already" in box.runhud("deny", "push", "--yes").stderr
    (here,), (there,) = (
        cli("history", "--json").json["decisions"],
        json.loads(box.runhud("history", "--json").stdout)["decisions"],
    )
    user = f"{account_name()}@{socket.gethostname()}"
    assert [(one["host"], one["user"], one["outcome"]) for one in (here, there)] == [
        ("box", user, "sent"),
        (None, user, "sent"),
    ]


def test_the_host_rechecks_and_a_colleagues_decision_shows(box, ctl, linked):
    write(box.runs / "a.json", asking())
    session = linked()
    shown = propose(session)
    write(box.runs / "a.json", asking(what="push to production"))
    with pytest.raises(Refusal, match="changed"):
        session.dispatcher.decide(shown)
    until(lambda: session.snapshot.board.gates[0].gate.what == "push to production")
    shown = propose(session)
    assert box.runhud("deny", "push", "--yes").returncode == 0
    with pytest.raises(Refusal, match="already"):
        session.dispatcher.decide(shown)
    (made,) = until(lambda: [made for made in session.snapshot.decisions.all if made.outcome == "sent"])
    until(lambda: session.snapshot.state_of(shown.summary, "push") == made._replace(command=Command((), None)))
    assert session.ledger.decision_log.whole([made])[0].shown is not None
    assert (ctl.calls, session.ledger.decision_log.all()) == ([["deny", "loop", "push"]], [])

    action = session.dispatcher.propose_action(shown.summary, "retry")
    assert action.command.to_paste == "runhud do retry box/runhud:loop"
    assert session.dispatcher.decide(action).outcome == "sent"
    assert ctl.calls[-1] == ["retry", "loop"]


def test_a_command_outlives_its_link_and_the_hosts_record_settles_it(tmp_path, box, ctl, linked):
    write(box.runs / "a.json", asking())
    ctl.then(f"while [ ! -e {tmp_path}/go ]; do sleep 0.02; done")
    session = linked()
    shown, link = propose(session), session.commands.hosts["box"]._link
    send = link._channel.send

    def send_and_drop(line):
        send(line)
        if b"Decide" in line:
            until(lambda: ctl.calls)
            link.close("the cable was pulled")

    link._channel.send = send_and_drop
    assert session.dispatcher.decide(shown).outcome == "unconfirmed"
    assert [made.outcome for made in session.ledger.decision_log.all()] == ["unconfirmed"]
    (tmp_path / "go").touch()
    until(lambda: [made.outcome for made in session.ledger.decision_log.all()] == ["sent"])
    with pytest.raises(Refusal, match="look at it again"):  # it was shown over the earlier link
        session.dispatcher.decide(shown, again=True)
    assert len(ctl.calls) == 1

    (copy,) = session.ledger.decision_log.all()
    lost = copy._replace(outcome="unconfirmed")
    assert [settled(lost, None, "box", copy.finished + later).outcome for later in (1, 60)] == ["unconfirmed", "failed"]


def test_nothing_is_queued_for_a_host_that_is_down(cli, runs, box, ctl, decider, linked):
    write(box.runs / "a.json", asking())
    session = linked()
    shown = propose(session)
    box.go_down(signal.SIGTERM)
    until(lambda: session.snapshot.state_of(session.snapshot.newest[0], "push") == "unreachable")
    with pytest.raises(Refusal, match="cannot be reached"):
        session.dispatcher.decide(shown)
    assert (ctl.calls, session.ledger.decision_log.all()) == ([], [])

    write(runs / "a.json", asking())
    assert "--run runhud:loop" in cli("approve", "push", "--yes").err
    assert "runhud:loop" in cli("do", "stop", "loop", "--yes").err
    assert cli("approve", "push", "--run", "runhud:loop", "--yes").code == 0
    assert len(decider.calls) == 1


def test_an_agent_on_the_host_waits_for_this_dashboard(box, loops, linked):
    agent, folder = Agent(loops, box.home), str(box.home / ".local/state/runhud/replies")
    agent.call()
    session = linked()
    session.presence.show()
    until(lambda: list(replies.open_dashboards(folder)))
    hook = agent.start(env={"HOME": str(box.home)})
    assert session.dispatcher.decide(propose(session)).outcome == "sent"
    assert decision_of(hook)["behavior"] == "allow"
    session.presence.leave(lambda _: None)
    assert not list(replies.open_dashboards(folder))


def test_a_read_only_dashboard_is_not_open_for_the_hosts_hooks(box, linked):
    write(box.runs / "a.json", own())
    session = linked(read_only=True)
    session.presence.show()
    session.store.load(session.snapshot.newest[0])  # the host has met the wish by the time that it answers
    assert not list(replies.open_dashboards(str(box.home / ".local/state/runhud/replies")))


async def test_a_gate_in_a_row_can_be_decided_before_a_slow_host_has_filled_the_panes(box, ctl, dashboard):
    write(box.runs / "a.json", own(title="There"))
    async with dashboard() as hud:
        await hud.sees("· There ● running")
        held_up = threading.Event()
        hud.app.screen.query_one("RunsTab")._review = lambda inspection, _: held_up.wait() and inspection
        write(box.runs / "a.json", asking() | {"title": "There"})
        await hud.sees("Approvals (1)")
        hud.send(key_event("a"))  # `press` would wait for the panes
        await hud.sees("box checks this again")
        held_up.set()
        await hud.confirm()
        await hud.until(lambda: ctl.calls)


def test_a_hosts_command_runs_nothing_if_it_is_pasted_here():
    command = Command(("~/bin/ctl", "a\nrm -rf ~"), "/srv", host="box")
    assert command.to_paste.startswith("# on box: cd /srv && '~/bin/ctl' ") and "\n" not in command.to_paste
