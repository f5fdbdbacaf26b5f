"""The panes of a conversation, the list's figures and the daily budget, on screen."""

import pytest
from runhud.core.sources.files import work as work_reading
from runhud.core.store.history.keeper import Keeper
from runhud.core.text import UNSAFE
from runhud.core.times import iso
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from runhud.tui.tabs import runs as runs_tab
from runhud.view.text.lines import fit
from runhud.view.text.prose import prose_lines
from synthetic import NOW, own, write


def drawn(answer, width=40):
    return ["".join(text for text, _ in fit(line, width)).rstrip() for line in prose_lines(answer, width)]


def test_an_answer_keeps_its_lists_code_and_tables():
    answer = "## Done\n1. " + "word " * 9 + "\n```py\n  x = a**b**c\n```\n| a | long |\n|---|--:|\n| `wide` | 1 |"
    assert drawn(answer) == [
        "Done",
        "1. word word word word word word word",
        "   word word",
        "    x = a**b**c",
        "a     long",
        "────  ────",
        "wide  1",
    ]


@pytest.mark.parametrize("text", ["[docs](https://evil.example)", "<!-- evil -->", "``` evil words", "\x1b]8;;evil\a"])
def test_nothing_in_an_answer_is_hidden_or_reaches_the_terminal(text):
    (line,) = drawn(text)
    assert "evil" in line and not UNSAFE.search(line)


async def test_a_reviewer_reads_the_answer_and_the_diff_and_copies_the_report(runs, dashboard, monkeypatch):
    monkeypatch.setattr(work_reading, "_AT_ONCE", 1_000)  # as for a long transcript
    monkeypatch.setattr(runs_tab, "_PATIENCE", 0)
    talk = ClaudeTranscript(runs / "claude", conversation_id(1), NOW)
    talk.prompt("Fix the totals")
    talk.edit("billing.py", 4, "-TAX = 19\n+TAX = 20")
    talk.run("make test", "test_total broke", 1)
    talk.reply("The tax is right now.\n\nShall I push?")
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.sees("Answer · Fix the totals", "+1 −1  billing.py", "✗ make test", "│ test_total broke")
        assert "completed · Shall I push? · last command" in hud.line("▌ ! Fix the totals")
        await hud.press("tab", "tab", "j", "enter")
        await hud.sees("4 │+TAX = 20")
        await hud.press("escape", "c")
        await hud.sees("Copied the report")
        assert "\n+TAX = 20\n" in hud.app.clipboard and "The tax is right now." in hud.app.clipboard


async def test_the_list_and_the_picker_have_cost_and_duration(runs, dashboard):
    figures = {"recent": (1, 60), "dear": (9, 120), "slow": (2, 3_000)}
    for age, (id, (cost, seconds)) in enumerate(figures.items()):
        write(runs / f"{id}.json", own(id, "completed", NOW - age, cost_usd=cost, started=iso(NOW - age - seconds)))
    async with dashboard(clock=lambda: NOW) as hud:
        await hud.sees("recent", "dear", "slow")
        await hud.press("s", "s", "s")
        await hud.sees("sorted by cost", "▌ ✓ dear")
        await hud.press("s")
        await hud.sees("sorted by duration", "▌ ✓ slow")
        await hud.press("b")
        await hud.sees("$9.00       2m  1s ago")


async def test_the_daily_budget_is_a_gauge_and_each_threshold_is_news_once(runs, dashboard, configure):
    configure("daily_budget_usd = 10")
    write(runs / "a.json", own(at=NOW, cost_usd=3))
    async with dashboard((80, 24), lambda: NOW) as hud:
        news = []
        hud.session.announcer.listeners.append(news.extend)
        await hud.sees("30% $3.00/$10")
        for cost in (8, 9, 7, 8.5, 11, 12):
            write(runs / "a.json", own(at=NOW, cost_usd=cost))
            await hud.sees(f"${cost:.2f}/$10")
        assert [(item.reason, item.what) for item in news] == [
            ("budget", "today's budget is at 80%: $8.00 of $10.00"),
            ("budget", "today's budget is at 110%: $11.00 of $10.00"),
        ]


async def test_a_threshold_that_is_passed_before_the_past_is_read_is_news(runs, dashboard, configure, monkeypatch):
    monkeypatch.setattr(Keeper, "step", lambda _: None)
    configure("daily_budget_usd = 10")
    write(runs / "a.json", own(at=NOW, cost_usd=3))
    async with dashboard((80, 24), lambda: NOW) as hud:
        news = []
        hud.session.announcer.listeners.append(news.extend)
        await hud.sees("$3.00/$10", " live")
        write(runs / "a.json", own(at=NOW, cost_usd=8))
        await hud.until(lambda: [item.reason for item in news] == ["budget"])
