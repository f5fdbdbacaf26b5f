"""What runhud says when it has nothing to show."""

import pytest
from drawing import text_of
from driver import RUNHUD, Program, environment
from piloting import piloted
from runhud.core.agents.installed import unfollowed_agents
from runhud.core.session.session import Session
from runhud.core.session.setup import Setup
from runhud.view.screen.empty import waiting_rows
from runhud.view.text.lines import Canvas
from synthetic import NOW, own, write
from waiting import until

WAYS = ("runhud demo", "runhud --agents", "runhud PATH", "runhud exec -- COMMAND")


def comes_to_say(setup, *words):
    """Waits until the run list of an 80-column terminal would hold these words."""
    session, canvas = Session(setup), Canvas(76, NOW, 120, key_of=setup.key_map.key_of)

    def is_said():
        shown = text_of(waiting_rows(session.snapshot, setup, unfollowed_agents(setup.homes), canvas), canvas.width)
        return all(word in shown for word in words)

    session.start()
    try:
        return until(is_said)
    finally:
        session.stop()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (None, "~/runs  does not exist yet"),
        ({}, "~/runs  has no runs"),
        ({"notes.txt": "", "package.json": '{"a": 1}'}, "1 JSON file in no known format. Press 5"),
        ({"a.json": '{"runhud": 1}'}, "1 problem. Press 5"),
    ],
)
def test_it_says_where_it_looked_and_offers_the_ways_in(home, files, said):
    for name, text in ({".keep": ""} | files if files is not None else {}).items():
        (home / "runs").mkdir(exist_ok=True)
        (home / "runs" / name).write_text(text)
    assert comes_to_say(Setup([str(home / "runs")]), said, *WAYS, "from runhud import report")


def test_an_agents_folder_with_no_conversations_is_not_called_missing(home):
    (home / ".codex").mkdir()
    assert comes_to_say(Setup([], follow=["codex"]), "~/.codex  has no conversations yet")


def test_it_offers_only_the_agents_whose_folders_exist_and_that_are_not_followed(home, cli):
    assert unfollowed_agents([]) == {}
    (home / ".claude").mkdir()
    (home / ".codex").mkdir()
    assert comes_to_say(Setup([]), "Found Claude Code (~/.claude) and Codex (~/.codex)", "Press Enter")
    assert list(unfollowed_agents(Setup([], follow=["codex"]).homes)) == ["Claude Code"]
    assert "runhud --agents  (found Claude Code and Codex)" in cli("list").out


async def test_each_empty_tab_says_what_would_fill_it(runs):
    write(runs / "a.json", own())
    fills = ("runhud ask", "run.check(", "Rulebase", "a feed that fails", "agent.spend(")
    async with piloted(Session(Setup([str(runs)])), (80, 24)) as hud:
        for key, words in zip("23456", fills, strict=True):
            await hud.press(key)
            await hud.sees(words, "runhud demo" * (key != "5"))
            assert "\n╰─" in hud.text  # its frame is whole
        await hud.press("/", *"zzz", "enter")
        await hud.sees("matches the filter")
        assert "agent.spend(" not in hud.text


@pytest.mark.parametrize("command", ["list", "gates", "spend"])
def test_the_shell_says_the_same_in_short(cli, runs, command):
    write(runs / "package.json", {"a": 1})
    result = cli(command)
    assert result.code == 0 and all(words in result.out for words in ("runs (1 JSON file in no known format).", *WAYS))
    write(runs / "a.json", own())
    assert "runhud demo" not in cli(command).out


def test_one_key_follows_the_agents_that_were_found(home):
    (home / ".codex").mkdir()
    with Program([RUNHUD], environment(home)) as program:
        program.await_output("Found Codex")
        program.type("\r")
        program.await_output("has no conversations yet")
        program.type("q")
        assert program.await_exit() == 0
