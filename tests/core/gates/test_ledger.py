"""Decisions and dismissals reach the snapshot from one thread, and never go back on themselves there."""

import pytest
from runhud.core.gates import decision_log
from runhud.core.gates.commands import Refusal
from runhud.core.store.history.dismissals import DismissalLog
from synthetic import asking, own, write
from waiting import until


def test_a_gate_is_never_undecided_between_being_sent_and_its_outcome(runs, watch, decider):
    write(runs / "a.json", asking())
    session, states = watch(), []
    summary, gate = session.snapshot.board.gates[0]
    session.store.subscribe(lambda snapshot, _: states.append(snapshot.state_of(summary, gate.id)))
    session.dispatcher.decide(session.dispatcher.propose(summary, gate, "approve"))
    until(lambda: states and getattr(states[-1], "outcome", None) == "sent")
    assert None not in states[states.index("sending") :]


def test_a_slow_reading_of_the_dismissals_does_not_undo_a_later_one(runs, watch, monkeypatch):
    write(runs / "a.json", own(status="failed"))
    session, read, dismissed = watch(), DismissalLog.read, []
    (summary,) = session.snapshot.newest

    def read_and_be_overtaken(log):
        outdated = read(log)
        monkeypatch.setattr(DismissalLog, "read", read)
        session.dispatcher.dismiss([(summary, "failed")])
        return outdated

    session.store.subscribe(lambda snapshot, _: dismissed.append(summary.key in snapshot.board.dismissed))
    monkeypatch.setattr(DismissalLog, "read", read_and_be_overtaken)
    session.ledger.look_again()
    until(lambda: any(dismissed))
    session.store.refresh(summary.key)
    assert dismissed == sorted(dismissed) and summary.key in session.snapshot.board.dismissed


def test_a_read_only_dispatcher_changes_nothing(runs, watch, decider):
    write(runs / "a.json", asking())
    session = watch(read_only=True)
    summary, gate = session.snapshot.board.gates[0]
    with pytest.raises(Refusal, match="read-only"):
        session.dispatcher.decide(session.dispatcher.propose(summary, gate, "approve"))
    with pytest.raises(Refusal, match="read-only"):
        session.dispatcher.dismiss([(summary, "failed")])
    assert (decider.calls, session.ledger.decision_log.all()) == ([], [])


def test_a_decision_is_parsed_again_only_when_it_has_changed(runs, watch, decider, monkeypatch):
    write(runs / "a.json", asking())
    session = watch()
    session.dispatcher.decide(session.dispatcher.propose(*session.snapshot.board.gates[0], "approve"))
    session.stop()
    log, parsed, parse = session.ledger.decision_log, [], decision_log._decision
    (made,) = log.all()
    monkeypatch.setattr(decision_log, "_decision", lambda row: parsed.append(row) or parse(row))
    assert log.all() == [made] and not parsed
    log.finish(made.id, "failed", "no such gate", made.at)
    assert log.all()[0].outcome == "failed" and len(parsed) == 1
