"""Many requests at once: risks stand out, the cursor moves on, and an "always" is picked. All input is synthetic."""

import time

from drawing import CANVAS, inspected, text_of
from hooked import Agent, decision_of
from runhud.core.domain.decisions import CONFIRM_WITHIN
from runhud.view.gates.requests import whole_gate_rows
from runhud.view.text.highlight import highlighted
from synthetic import NOW, approval, asking, built, cohorte, cohorte_request, own, plan, progress, write

TIDYING = "make ok && echo 'cleaning up the temporary artefacts that the last few runs left behind' && rm -rf src"
RULE = {"type": "addRules", "rules": [{"toolName": "Bash", "ruleContent": "make test *"}], "behavior": "allow"}


def queue(runs, **previews):
    gates = [{"id": id, "what": f"gate {id}", "preview": preview} for id, preview in previews.items()]
    write(runs / "a.json", own(status="waiting", gates=gates))


async def test_an_answered_gate_makes_way_and_comes_back_if_it_fails_or_is_not_applied(runs, dashboard, decider):
    queue(runs, a="make", b="make", c="make")
    decider.then('[ "$3" != b ]')
    later = [0]
    async with dashboard((80, 24), clock=lambda: time.time() + later[0]) as hud:
        await hud.press("2", "a")
        await hud.confirm()
        await hud.sees("Approvals (2)", "Waiting 2 · 1 answered", "▌◆ gate b")
        await hud.until(lambda: hud.text.index("◆ gate c") < hud.text.index("◇ gate a"))
        await hud.until(
            lambda: hud.text.startswith(" Approval sent · gate a")
        )  # over the header, and not over the request
        await hud.press("d")
        await hud.confirm()
        await hud.until(lambda: hud.text.startswith(" Denial did not go through"))
        hud.app.clear_notifications()
        await hud.sees("Approvals (2)", "◆ gate b", "▌◆ gate c")
        later[0] = CONFIRM_WITHIN
        await hud.sees("Approvals (3)", "◆ gate a")


async def test_the_cursor_leaves_a_decided_gate_for_one_that_comes_later(runs, dashboard, decider):
    queue(runs, a="make")
    async with dashboard() as hud:
        await hud.press("2", "a")
        await hud.confirm()
        await hud.sees("▌◇ gate a")
        await hud.until(lambda: "waiting" not in hud.line("runhud"))
        write(runs / "b.json", asking("other"))
        await hud.sees("▌◆ push to main")


async def test_mark_all_leaves_out_a_risk_even_one_that_comes_late(runs, dashboard, decider):
    queue(runs, a="make", b=TIDYING)
    write(runs / "b.json", cohorte(at=time.time(), gates=[approval()]))
    async with dashboard((80, 24)) as hud:
        await hud.press("2", "*")
        await hud.sees("2 marked", "[x] gate a", "◆ deletes: rm -rf src")
        write(runs / "c.json", cohorte_request(tool="shell", args={"argv": ["sudo", "make"]}))
        await hud.sees("1 marked", "◆ gains privileges: sudo make")


async def test_a_risky_request_says_why_it_cannot_be_allowed_always(loops, home, configure, dashboard):
    configure("[formats.claude-code]\nfollow = true")
    agent = Agent(loops, home)
    agent.talk.reply("The sources are generated.", "Bash", {"command": "rm -rf src"})
    async with dashboard((140, 44)) as hud:
        agent.ask(given={"command": "rm -rf src"})
        await hud.sees("a approve")
        await hud.press("2")
        await hud.sees("What led to it")
        assert "always" not in hud.line("q quit")
        await hud.press("A")
        await hud.sees("approved only once, since")


async def test_a_scope_is_picked_from_those_on_offer(loops, home, configure, dashboard):
    configure("[formats.claude-code]\nfollow = true")
    agent = Agent(loops, home)
    agent.talk.reply("Totals are rounded once. Checking that.", "Bash", {"command": "make test"})
    async with dashboard((80, 24)) as hud:
        hook = agent.ask(given={"command": "make test"}, permission_suggestions=[RULE])
        await hud.sees("A always")
        await hud.press("A")
        await hud.sees("shop · claude-code", "“Totals are rounded once. Checking that.”", "→ request", "local.json")
        await hud.press("3")
        await hud.sees("→ project")
        await hud.press("m", *"ok", "enter")
        await hud.confirm()
        await hud.sees("Approval sent")
        assert decision_of(hook)["updatedPermissions"] == [RULE | {"destination": "localSettings"}]
        await hud.until(lambda: hud.session.snapshot.decisions.all)
        assert hud.session.snapshot.decisions.all[0].command.argv[-2:] == ("--always", "project")


async def test_what_runhud_cannot_answer_is_listed_too(loops, home, configure, dashboard):
    configure("[formats.claude-code]\nfollow = true")
    agent = Agent(loops, home)
    agent.talk.reply("Two things.", "AskUserQuestion", {"questions": [{"question": "Which tax?"}, {"question": "?"}]})
    agent.talk.say_status(loops.runhud("record").pid, "waiting")
    async with dashboard((80, 24)) as hud:
        await hud.press("2")
        await hud.sees("waiting in its own terminal", "Which tax?")
        await hud.press("a", "enter", "space", "*")
        assert hud.app.screen.query("ApprovalsTab") and "marked" not in hud.text


def test_a_cohorte_request_has_its_risks_highlighted_and_its_policy():
    snapshot = cohorte(gates=[approval() | {"kind": "unowned-path"}])
    snapshot["run"]["plan"]["trust"]["loosenedKeys"] = ["sandbox.network"]
    snapshot["run"]["plan"]["unattended"] = True
    request = cohorte_request()
    request["request"]["preview"] = {"kind": "command", "text": "make && git clean -f"}
    run = built(snapshot, additions=[request])
    rows = whole_gate_rows(inspected(run), run.gates[0], CANVAS)
    words = " ".join(text_of(rows).split())
    assert "! discards git clean -f" in words and "safety rules relaxed: sandbox.network run unattended yes" in words
    assert "unowned-path the file is not among those" in words
    assert "sandbox by the operating system (bubblewrap), network blocked" in words
    assert [text for row in rows for text, tone in row.draw(NOW) if tone == "removed"] == ["git clean -f"] * 2
    assert not built(snapshot, additions=[cohorte_request("+sudo rm -rf /")]).gates[0].risks


def test_an_own_loops_preview_is_judged_unless_it_is_prose():
    def kinds(preview):
        return [risk.kind for risk in built(asking(preview=preview)).gates[0].risks]

    assert kinds("git push -f") == ["discards"] and kinds({"sql": "DROP TABLE a"}) == ["deletes"]
    assert kinds("Copies .env to the server") == kinds("it's ready") == kinds("--- a\n+++ b\n+sudo x") == []


def test_a_tools_input_is_labelled_values_with_nothing_left_out():
    rows = highlighted('{"sql": "one\\ntwo", "how": {"dry": false, "note": ""}}', "input", 40)
    assert text_of(rows).split("\n") == ["sql     one", "        two", "how", "  dry   false", '  note  ""']
    assert text_of(highlighted("# Plan\n\n1. **Round** it", "markdown", 40)) == "Plan\n\n1. Round it"


def test_a_devthink_step_keeps_its_description():
    run = built({"progress": progress(), "plan": plan(steps=[{"id": "open", "summary": "Open the portal"}])})
    assert run.phases[0].agents[0].summary == "Open the portal: opened it"
