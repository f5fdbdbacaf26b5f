"""Prints lines and JSON. Whatever comes from a file passes through `visible` here."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click
import msgspec

from ...core.domain.summary import Problem, Summary
from ...core.text import short_path, visible

if TYPE_CHECKING:  # JSON output needs none of the views
    from ...core.session.session import Session
    from ...view.text.lines import Canvas, Line, Span

_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")
_STYLES: dict[str, dict[str, Any]] = {
    "bold": {"bold": True},
    "dim": {"dim": True},
    "faint": {"dim": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
    "busy": {"fg": "blue"},
    "code": {"fg": "cyan"},
    "key": {"bold": True},
    "match": {"fg": "yellow", "bold": True},
    "added": {"fg": "green", "bold": True, "underline": True},
    "removed": {"fg": "red", "bold": True, "underline": True},
}


def page_width(widest: int = 120) -> int:
    return max(min(shutil.get_terminal_size().columns, widest), 60) if sys.stdout.isatty() else 100


def page(session: "Session", about: Summary | None = None) -> "Canvas":
    """A page `about` one run goes by that run's clock."""
    from ...view.text.lines import Canvas

    now = session.snapshot.board.at
    return Canvas(
        page_width(),
        about.own_time(now) if about else now,
        session.setup.config.stale_after,
        session.snapshot.decisions.latest,
        printed=True,
        usual_of=session.snapshot.usual,
        dismissed=session.snapshot.board.dismissed,
        hosts=session.snapshot.health.hosts,
        matches=session.snapshot.matches,
    )


def say(lines: "Iterable[Line]") -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def styled(text: str, tone: str) -> str:
        return click.style(visible(text), **_STYLES[tone]) if coloured and tone and text.strip() else visible(text)

    if printed := ["".join(styled(*span) for span in line).rstrip() for line in lines]:
        click.echo("\n".join(printed))


def lack_of_runs(session: "Session") -> "list[Line]":
    """Where runhud looked and the ways in, if it found no run at all."""
    if session.snapshot.has_runs:
        return []
    from ...view.screen.empty import no_runs_lines

    return list(no_runs_lines(session.setup, len(session.snapshot.health.ignored)))


def say_json(value: object) -> None:
    """Prints only ASCII, so that no text in it can steer a terminal."""
    try:
        text = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()  # in a fifth of `json`'s time
    except UnicodeError:  # an argument or a variable was not UTF-8
        text = json.dumps(value)
    if not text.isascii() or "\x7f" in text:
        text = _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], text)
    print(text, flush=True)


def warn(message: str) -> None:
    first, *rest = message.split("\n")
    click.echo("\n".join(map(visible, (f"runhud: {first}", *(f"  {line}" for line in rest)))), err=True)


def problem_line(problem: Problem, mark: "Span" = ("✗ ", "bad")) -> "Line":
    return [mark, (short_path(problem.path), "bold"), (f": {problem.message}", "")]


def warn_of(problems: Iterable[Problem]) -> None:
    for problem in problems:
        warn(f"{short_path(problem.path)}: {problem.message}")
