"""An agent's hook, from the dashboard."""

import io
from contextlib import redirect_stderr

import pytest
from hooked import Agent, decision_of
from runhud import replies
from runhud.tui.terminal import modes
from synthetic import asking, write


@pytest.fixture
def agent(loops, home, configure):
    configure("[formats.claude-code]\nfollow = true")
    return Agent(loops, home)


@pytest.mark.parametrize(
    ("keys", "decision"), [("a", {"behavior": "allow"}), ("h", None), ("2 h", None), ("2 enter h", None)]
)
async def test_a_request_is_approved_or_handed_back(agent, dashboard, cli, keys, decision):
    async with dashboard((80, 24)) as hud:
        hook = agent.ask()
        await hud.sees("Bash: rm -rf build", "h hand back")
        await hud.press(*keys.split())
        await hud.sees("Approve this gate?" if decision else "One with no window")
        await hud.confirm()
        await hud.sees("Approval sent" if decision else "Hand-back sent")
        assert decision_of(hook) == decision
    assert cli("history", "--json").json["decisions"][0]["action"] == ("approve" if decision else "hand_back")


async def test_marked_gates_are_not_handed_back_with_the_selected_one(agent, dashboard):
    async with dashboard() as hud:
        agent.ask(), agent.ask()
        await hud.sees("Approvals (2)")
        await hud.press("2", "g", "space", "G", "space", "h")
        await hud.sees("Hand back this gate?", "One with no window")


async def test_closing_the_dashboard_frees_the_agent(agent, dashboard):
    async with dashboard():
        hook = agent.ask()
    assert decision_of(hook) is None


async def test_a_suspended_or_read_only_dashboard_holds_no_agent(loops, home, configure, dashboard, monkeypatch):
    configure("[formats.codex]\nfollow = true")
    agent = Agent(loops, home, "codex")
    async with dashboard(read_only=True):
        assert decision_of(agent.start()) is None
    async with dashboard() as hud:
        hook, decisions, shells_screen = agent.ask(), [], io.StringIO()
        monkeypatch.setattr(hud.app, "suspend", lambda: redirect_stderr(shells_screen))
        monkeypatch.setattr(modes, "_stop_until_foreground", lambda: decisions.append(decision_of(hook)))
        hud.app.action_suspend()
        assert decisions == [None] and replies.open_dashboards(replies.default_folder())
        assert "gets its request back" in shells_screen.getvalue()


async def test_only_a_hooks_gate_can_be_handed_back(runs, dashboard, decider):
    write(runs / "a.json", asking())
    async with dashboard() as hud:
        await hud.sees("a approve")
        await hud.press("h")
        assert "and back" not in hud.text
