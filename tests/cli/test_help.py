"""`--help`, and the examples in it."""

import shlex

import click
import pytest
from runhud.cli.commands import dashboard
from runhud.cli.main import COMMANDS, runhud


def examples_of(command):
    """The lines under `Example:` at the end of a command's own help."""
    return [line.strip() for line in command.help.partition("Example:")[2].strip().splitlines()]


def arguments_of(example):
    """What the shell would hand to runhud."""
    words = shlex.split(example)
    words = words[words.index("runhud") + 1 :]
    return words[: next((place for place, word in enumerate(words) if word in ("&&", "|", "<")), None)]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_fits_and_has_examples_that_parse(cli, name):
    group = click.Context(runhud)
    command = runhud.get_command(group, name)
    printed = cli(name, "--help").out
    assert max(map(len, printed.splitlines())) <= 80
    assert examples_of(command)
    for example in examples_of(command):
        assert example in printed
        parsed = runhud.make_context("runhud", arguments_of(example))
        named = parsed._protected_args[0]
        assert name == named
        runhud.get_command(parsed, named).make_context(named, parsed.args)  # raises UsageError


def test_the_overview_fits_one_screen_and_names_every_command_and_option(cli):
    printed = cli("--help").out
    lines = printed.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    group = click.Context(runhud)
    shown = {name for name in COMMANDS if not runhud.get_command(group, name).hidden}
    assert {name for name in COMMANDS if f"  {name}  " in printed} == shown and "hook" not in shown
    flags = [option.opts[0] for option in dashboard.command.params if isinstance(option, click.Option)]
    assert [flag for flag in flags if f"  {flag} " not in printed] == []


@pytest.mark.parametrize(("words", "same"), [("help", "--help"), ("help list", "list --help"), ("help -h", "--help")])
def test_help_is_a_word_too(cli, words, same):
    assert cli(*words.split()) == cli(*same.split())


def test_a_mistake_in_the_usage_points_to_the_commands_help(cli):
    assert "See `runhud show --help`." in cli("show").err and "See `runhud --help`." in cli("--nope").err


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("lsit", "list"),
        ("aprove push --yes", "approve"),
        ("lists --json", "list"),
        ("--config x gatez", "gates"),
        ("Show a", "show"),
        ("hlep", "help"),
        ("help exce", "help exec"),
        ("help nothing", "help"),
    ],
)
def test_a_slip_gets_a_suggestion(cli, words, meant):
    done = cli(*words.split())
    assert (done.code, f"`runhud {meant}`" in done.err) == (2, True)


@pytest.mark.parametrize("words", ["./lsit", "lists", "-- lsit", "runs", "lost-runs", "lsti", "list/"])
def test_a_path_and_a_word_that_is_like_no_command_go_to_the_dashboard(cli, tmp_path, words):
    (tmp_path / "lists").mkdir()
    assert "the dashboard needs a terminal" in cli(*words.split()).err
