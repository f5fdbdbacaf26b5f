"""The work on a run with thousands of gates grows no faster than their number, and an idle dashboard repeats none."""

import threading

from piloting import key_event
from runhud.core.domain import summary as summaries
from runhud.core.domain.gate_identity import has_ended
from runhud.core.session.session import Session
from runhud.core.store.snapshot import Snapshot
from runhud.tui.tabs.base import Tab
from runhud.tui.widgets.rows import Rows
from synthetic import asking, own, summary_of, write

GATES = 4_000


def with_gates(count):
    return own(status="waiting", gates=[{"id": f"g{number}", "what": f"push {number}"} for number in range(count)])


def test_asking_about_each_gate_neither_searches_nor_digests_them_all_again(monkeypatch):
    compared, digested, digest_of = [], [], summaries.digest_of

    class CountedId(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            compared.append(other)
            return str(self) == other

    summary = summary_of(with_gates(300))
    monkeypatch.setattr(summaries, "digest_of", lambda value: digested.append(value) or digest_of(value))
    for gate in summary.gate_summaries:
        assert summary.gate(CountedId(gate.id)) is gate
        assert not has_ended(summary, CountedId(gate.id), summary)
    assert summary.gate("another") is None
    assert len(compared) <= 4 * 300 and len(digested) == 1


async def test_time_passes_without_a_look_at_each_gate(runs, dashboard, monkeypatch):
    write(runs / "a.json", with_gates(GATES))
    async with dashboard() as hud:
        await hud.sees(f"{GATES:,} requests: push 0", f"Approvals {GATES:,}")
        looks, state_of = [], Snapshot.state_of
        monkeypatch.setattr(Snapshot, "state_of", lambda *asked: looks.append(1) or state_of(*asked))
        for _ in range(20):
            hud.session.ledger.step()
            for rows in hud.app.screen.query(Rows):
                rows.tick()
            hud.app.screen.query_one(Tab).check_action("approve", ())
        assert len(looks) < 10 * GATES


async def test_the_request_pane_says_that_a_slow_run_is_being_read(runs, dashboard, monkeypatch):
    may_end, inspect = threading.Event(), Session.inspect
    monkeypatch.setattr(Session, "inspect", lambda *asked: may_end.wait() and inspect(*asked))
    write(runs / "a.json", asking(preview="git push origin"))
    async with dashboard() as hud:
        try:
            await hud.sees("Approvals (1)")
            hud.send(key_event("2"))
            await hud.sees("Reading its run…")
        finally:
            may_end.set()
        await hud.sees("How to answer", "git push origin")
        await hud.loses("Reading its run…")
