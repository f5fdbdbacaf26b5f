"""The dashboard's keys all come from the table of actions, and follow `[keys]`."""

import pkgutil
import re
from importlib import import_module

import pytest
import runhud.tui
from runhud.core.actions.table import ACTIONS
from synthetic import asking, write


def test_every_action_has_its_method_in_each_of_its_places():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(runhud.tui.__path__, "runhud.tui.")]
    widgets = {value for module in modules for value in vars(module).values() if hasattr(value, "PLACES")}
    for action in ACTIONS.values():
        method = "action_" + re.sub(r"_\d+$", "", action.id)
        for place in action.places:
            owners = [widget for widget in widgets if place in widget.PLACES]
            assert owners and all(hasattr(widget, method) for widget in owners), (method, place)


async def test_the_footer_header_hints_help_and_palette_follow_the_key_map(runs, dashboard, decider, configure):
    write(runs / "a.json", asking())
    configure('[keys]\napprove = "d"\ndeny = "a"\nsort = ","\nback = "ctrl+b"\nchecks_tab = "f3"\nfilter = ["o", "/"]')
    async with dashboard() as hud:
        await hud.sees("d approve  a deny", "o filter", "F3 Checks", ",: sorted by attention")
        await hud.press("s", ",", "a")
        await hud.sees("Deny this gate?")
        await hud.press("escape", "/", "x", "x")
        await hud.sees("Ctrl+B clears it")
        await hud.press("ctrl+b")
        await hud.sees(",: sorted by newest")
        await hud.press("?")
        await hud.until(lambda: re.search(r"o / +Filter, or search +filter", hud.text))
        await hud.press("ctrl+b", "ctrl+p", *"approve")
        await hud.until(lambda: re.search(r"Approve the gate +d ", hud.text))


async def test_read_only_leaves_deciding_out_of_the_help(dashboard):
    async with dashboard(read_only=True) as hud:
        await hud.press("?")
        await hud.sees("next_urgent")
        assert "Approve" not in hud.text


@pytest.mark.parametrize(
    "command",
    ["demo", "list", "validate runs", "show r1", "approve r1", "wait r1", "gates", "record", "history", "--read-only"],
)
def test_every_command_refuses_a_bad_key_map(cli, configure, runs, command):
    configure('[keys]\naprove = "A"')
    result = cli(*command.split())
    assert result.code == 2 and "config.toml: keys.aprove: unknown action" in result.err


async def test_the_help_says_in_which_tab_a_key_works_and_what_its_words_mean(dashboard):
    async with dashboard((120, 150)) as hud:
        await hud.press("?")
        await hud.sees("model or format (Spend)", "compare with (Checks, Dry runs, Runs)", "One round of an eval")
        assert "(" not in hud.line("Pick a project")
