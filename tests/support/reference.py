"""Generates the manual's reference for commands, keys and config from the code: `make reference`.

Each page has its own words too. Only what lies between its two markers is replaced.
"""

import ast
import dataclasses
import inspect
import json
import re
import typing
from collections import Counter
from itertools import groupby, pairwise

import click
from layout import ROOT
from runhud.cli.main import runhud
from runhud.core.config import Config
from runhud.core.keys.table import SECTIONS

FOLDER = ROOT / "docs/reference"
_GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)
_DASHBOARD = "[PATH...]"


def _commands():
    """By name, with the dashboard first. The hidden ones, which only other programs run, are left out."""
    context = click.Context(runhud)
    named = {name: runhud.get_command(context, name) for name in (_DASHBOARD, *runhud.list_commands(context))}
    return {name: command for name, command in named.items() if not command.hidden}


def _options_of(command):
    return [option for option in command.params if isinstance(option, click.Option) and not option.hidden]


def _summary_of(command):
    """The first paragraph of its help."""
    return " ".join(inspect.cleandoc(command.help).partition("\n\n")[0].split())


def _spelling(option):
    """Such as `--filter QUERY`."""
    flags = "|".join(option.opts)
    if option.is_flag:
        return flags
    return f"{flags} {option.make_metavar(click.Context(runhud)).strip('[]')}"


def _flag_line(option):
    return f"- `{_spelling(option)}`: {option.help}"


def _usage(name, command, flags):
    context = click.Context(command)
    arguments = [param.make_metavar(context) for param in command.params if isinstance(param, click.Argument)]
    named = [] if name == _DASHBOARD else [name]
    return " ".join(["runhud", *named, *(f"[{_spelling(option)}]" for option in flags), *arguments])


def commands():
    """A flag that several commands share is explained once. One that goes with every PATH is in no usage line."""
    commands = _commands()
    readers = [command for command in commands.values() if "paths" in [param.name for param in command.params]]
    with_paths = set.intersection(*({_flag_line(option) for option in _options_of(reader)} for reader in readers))
    uses = Counter(_flag_line(option) for command in commands.values() for option in _options_of(command))
    lines = ["## The commands", ""]
    for name, command in commands.items():
        options = _options_of(command)
        shared = [option for option in options if uses[_flag_line(option)] > 1]
        if command in readers:
            shared = [option for option in shared if _flag_line(option) not in with_paths]
        lines.append(f"- `{_usage(name, command, shared)}`: {_summary_of(command)}")
        lines += [f"  {_flag_line(option)}" for option in options if uses[_flag_line(option)] == 1]
    lines += ["", "## Shared flags", "", "These work wherever `PATH` does:", ""]
    lines += [line for line in uses if line in with_paths]
    lines += ["", "These work where they are listed above:", ""]
    lines += [line for line in uses if uses[line] > 1 and line not in with_paths]
    return lines


def _first_and_last(words):
    return " to ".join(dict.fromkeys([words[0], words[-1]]))


def _table(headings, rows):
    ruler = "|" + "---|" * len(headings)
    heading, *body = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in [headings, *rows])
    return [heading, ruler, *body]


def _key_row(label, actions):
    pressed = [" ".join(f"`{key}`" for key in action.keys.split()) for action in actions]
    return _first_and_last(pressed), label, _first_and_last([f"`{action.id}`" for action in actions])


def keys():
    """Actions with one label, such as the nine answers, share a row."""
    lines = []
    for heading, actions in SECTIONS.items():
        rows = [_key_row(label, list(alike)) for label, alike in groupby(actions, lambda action: action.label)]
        lines += ["", f"## {heading}", "", *_table(("Key", "Action", "Id"), rows)]
    return lines[1:]


def _descriptions(table):
    """The string under each field of a dataclass, which Python does not keep."""
    body = ast.parse(inspect.getsource(table)).body[0].body
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _default_of(field):
    """As TOML spells it. Empty if the key has none."""
    if field.default in (None, dataclasses.MISSING):
        return ""
    return f"`{json.dumps(field.default)}`"


def _config_lines(table):
    """A row for each of its keys, and then a section for each table inside it."""
    descriptions, rows, sections = _descriptions(table), [], []
    for field in dataclasses.fields(table):
        assert field.name in descriptions, f"{table.__name__}.{field.name} needs a string under it that describes it"
        inner = next(filter(dataclasses.is_dataclass, typing.get_args(field.type)), None)
        if inner is None:
            rows.append((f"`{field.name}`", _default_of(field), descriptions[field.name]))
        else:
            heading = f"[[{field.name}]]" if typing.get_origin(field.type) is list else f"[{field.name}.NAME]"
            sections += ["", f"## `{heading}`", "", descriptions[field.name], "", *_config_lines(inner)]
    return _table(("Key", "Default", "Meaning"), rows) + sections


def config():
    return _config_lines(Config)


PARTS = {"commands.md": commands, "keys.md": keys, "config.md": config}


def generated(name):
    """The page as it should be."""
    part = "\n".join(["", *PARTS[name](), "", ""])
    page, markers = _GENERATED.subn(lambda _: part, (FOLDER / name).read_text(encoding="utf-8"))
    assert markers == 1, f"{name} has lost its markers"
    return page


if __name__ == "__main__":
    for name in PARTS:
        (FOLDER / name).write_text(generated(name), encoding="utf-8")
