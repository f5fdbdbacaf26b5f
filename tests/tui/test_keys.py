"""The dashboard's keys all come from the table of actions, and follow `[keys]`."""

import pkgutil
import re
from importlib import import_module
from typing import get_args

import pytest
import runhud.tui
from runhud.core.keys.table import KeyContext
from runhud.tui.keys.bindings import bindings_at
from synthetic import asking, write


def test_every_action_has_its_method_in_each_of_its_contexts():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(runhud.tui.__path__, "runhud.tui.")]
    classes = {value for module in modules for value in vars(module).values() if isinstance(value, type)}
    own = [widget for widget in classes if widget.__module__.startswith("runhud.") and hasattr(widget, "BINDINGS")]
    for context in get_args(KeyContext):
        owners = [widget for widget in own if set(bindings_at(context)) <= set(widget.BINDINGS)]
        methods = ["action_" + binding.action.partition("(")[0] for binding in bindings_at(context)]
        assert owners and all(hasattr(widget, method) for widget in owners for method in methods), context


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
        await hud.until(lambda: re.search(r"o / +Filter the list, or search the text +filter", hud.text))
        await hud.press("ctrl+b", "ctrl+p", *"approve")
        await hud.until(lambda: re.search(r"Approve the request +d ", hud.text))


async def test_an_action_that_has_lost_its_key_is_left_to_the_palette(runs, dashboard, decider, configure):
    write(runs / "a.json", asking())
    configure('[keys]\napprove = "d"')
    async with dashboard() as hud:
        await hud.sees("d approve")
        assert "deny" not in hud.line("q quit")
        await hud.press("a", "ctrl+p", *"deny")
        await hud.until(lambda: re.search(r"Deny the request +\(no key\)", hud.text))
        await hud.press("enter")
        await hud.sees("Deny this gate?")


async def test_read_only_leaves_deciding_out_of_the_help_and_the_palette(runs, dashboard, decider):
    write(runs / "a.json", asking())
    async with dashboard(read_only=True) as hud:
        offered = [command.title for command in hud.app.get_system_commands(hud.app.screen)]
        assert "Read all files again" in offered and "Approve the request" not in offered
        await hud.press("?")
        await hud.sees("next_urgent")
        assert "Approve the" not in hud.text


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
        await hud.sees("model and more (Spend)", "compare with (Checks, Dry runs, Runs)", "One round of an eval")
        assert "(" not in hud.line("Show one project only")
