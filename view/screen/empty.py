"""What runhud says when it has nothing to show: where it looked, and what would fill the screen."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...core.agents.installed import unfollowed_agents
from ...core.session.setup import Setup
from ...core.store.snapshot import Snapshot
from ...core.text import plural, short_path
from ..text.lines import BLANK, Canvas, Line, Row, Span, Tone, cell, fixed, heading, paragraph, wrap

_WIDEST = 74  # of the text, which a wider pane centres
_LOGO = ("┏━┓╻ ╻┏┓╻╻ ╻╻ ╻╺┳┓", "┣┳┛┃ ┃┃┗┫┣━┫┃ ┃ ┃┃", "╹┗╸┗━┛╹ ╹╹ ╹┗━┛╺┻┛")


class Way(NamedTuple):
    """A way to get runs onto the screen."""

    name: str
    command: str
    note: str = ""


_DEMO = Way("The demo", "runhud demo", "Simulated runs, with nothing to set up.")
_AGENTS = Way("Coding agents", "runhud --agents", "Follows your Claude Code and Codex conversations.")
_WAYS_IN = (
    _DEMO,
    _AGENTS,
    Way("A folder", "runhud PATH", "Cohorte, Paperclip, Devthink, Rulebase, AISA, evals."),
    Way("Your own loop", "runhud exec -- COMMAND", "Or, in Python: from runhud import report"),
)


class Lack(NamedTuple):
    """What an empty tab says."""

    title: str
    filled_by: str  # may name the keys {approve} and {deny}
    ways: tuple[Way, ...]


NO_GATES = Lack(
    "No gate is waiting",
    "A gate is a run's request for your approval. It appears here with a bell. Press {approve} to approve it, or "
    "{deny} to deny it.",
    (Way("Coding agents", "runhud connect claude-code"), Way("A script", 'runhud ask "push to main"'), _DEMO),
)
NO_CAMPAIGNS = Lack(
    "No evals yet",
    "An eval appears here as a table of cases and candidates, with what got worse since the one before. Paperclip, "
    "Inspect AI and promptfoo write them.",
    (Way("A folder of them", "runhud PATH"), Way("Your own loop", 'run.check("unit", True, case="refund")'), _DEMO),
)
NO_DRY_RUNS = Lack(
    "No dry runs yet",
    "A dry run is Rulebase's rehearsal of a simulation. Give each simulation a folder for its dry runs, and this tab "
    "shows whether it passes and which change broke it.",
    (Way("A folder of them", "runhud PATH"), _DEMO),
)
NO_SPEND = Lack(
    "Nothing to add up",
    "Once a run reports tokens or cost, this tab adds them up by day, project, model and format.",
    (_AGENTS, Way("Your own loop", "agent.spend(input=9000, output=400)"), _DEMO),
)


def _centred(rows: list[Row], canvas: Canvas) -> list[Row]:
    margin: Span = (" " * max((canvas.width - _WIDEST) // 2, 0), "")
    return [BLANK, *(fixed(margin, *row.draw(canvas.now)) for row in rows)]


def _way_rows(way: Way, width: int, with_note: bool = False) -> Iterator[Row]:
    yield from paragraph([(cell(f"  {way.name}", 20), "")], way.command, width, "code")
    if with_note:
        yield from paragraph([(" " * 20, "")], way.note, width, "dim")


def lack_rows(lack: Lack, canvas: Canvas, remark: str = "") -> list[Row]:
    """The rows of a tab that nothing fills. One that a filter or a project has emptied says `nothing_matches`."""
    width = min(canvas.width, _WIDEST)
    filled_by = lack.filled_by.format(approve=canvas.key_of("approve"), deny=canvas.key_of("deny"))
    rows = [*paragraph([], f"{lack.title}. {remark}", width, "bold"), *paragraph([], filled_by, width, "dim"), BLANK]
    if lack.ways:
        rows += [*(row for way in lack.ways for row in _way_rows(way, width)), BLANK]
    return _centred(rows, canvas)


def _looked_at(snapshot: Snapshot, setup: Setup, canvas: Canvas) -> Iterator[Line]:
    for path in setup.paths:
        is_missing = path in snapshot.health.missing
        yield [(short_path(path), ""), ("  does not exist yet" if is_missing else "  has no runs", "dim")]
    for home in setup.homes:
        yield [(short_path(home.location()), ""), ("  has no conversations yet", "dim")]
    for feed in setup.feeds:
        yield [(feed.label, ""), ("  has printed no runs", "dim")]
    for name, host in snapshot.health.hosts.items():
        state = "is unreachable" if host.trouble else "has no runs" if host.is_answering else "has not answered yet"
        yield [(f"host {name}", ""), (f"  {state}", "dim")]
    key = canvas.key_of("problems_tab")
    if snapshot.health.ignored:
        yield [
            (
                f"{plural(len(snapshot.health.ignored), 'JSON file')} in no known format. Press {key} to see which.",
                "warn",
            )
        ]
    if snapshot.problems:
        yield [(f"{plural(len(snapshot.problems), 'problem')}. Press {key} to see why.", "bad")]


def _found_rows(agents: Mapping[str, str], canvas: Canvas, width: int) -> Iterator[Row]:
    found = " and ".join(f"{name} ({short_path(folder)})" for name, folder in agents.items())
    yield BLANK
    yield from paragraph([], f"Found {found}", width, "good")
    offer = " to follow your conversations. Next time: "
    line: Line = [("Press ", ""), (canvas.key_of("inspect"), "key"), (offer, ""), (_AGENTS.command, "code")]
    yield from (fixed(("  ", ""), *part) for part in wrap(line, width - 2))


def waiting_rows(snapshot: Snapshot, setup: Setup, agents: Mapping[str, str], canvas: Canvas) -> list[Row]:
    """What the run list shows while there are no runs. `agents` are those that could be followed."""
    if not snapshot.loaded:
        return [fixed(("Looking for runs…", "dim"))]
    width = min(canvas.width, _WIDEST)
    beside: tuple[tuple[str, Tone], ...] = (
        ("Waiting for runs", "bold"),
        ("A run is one job of an AI agent. It appears here", "dim"),
        ("as soon as its JSON file or its log does.", "dim"),
    )
    rows: list[Row] = []
    for logo, (text, tone) in zip(_LOGO, beside, strict=True):
        rows += paragraph([(f"{logo}  ", "busy")] if width >= 68 else [], text, width, tone)
    if agents:
        rows += _found_rows(agents, canvas, width)
    rows += [BLANK, heading("Looked in")]
    rows += [fixed(("  ", ""), *part) for line in _looked_at(snapshot, setup, canvas) for part in wrap(line, width - 2)]
    rows += [BLANK, fixed(("Ways in", "bold"), (f"  Press {canvas.key_of('quit')} to quit, then run one.", "dim"))]
    ways = [way for way in _WAYS_IN if not (way is _AGENTS and (setup.homes or agents))]
    return _centred(rows + [row for way in ways for row in _way_rows(way, width, with_note=True)], canvas)


def past_rows(canvas: Canvas) -> list[Row]:
    """What the panes say while the cursor is on the heading of the past runs."""
    text = (
        "These runs are no longer in their files, and history remembers them. They count in Spend, and a filter"
        f" ({canvas.key_of('filter')}) looks through them too."
    )
    return list(paragraph([], text, canvas.width, "dim"))


def no_runs_lines(setup: Setup, ignored: int) -> Iterator[Line]:
    """What the shell prints when it finds no runs: where it looked, and the ways to get some."""
    others = [*(feed.label for feed in setup.feeds), *(f"host {host.name}" for host in setup.hosts)]
    looked_in = ", ".join([*map(short_path, setup.watched), *others])
    remark = f" ({plural(ignored, 'JSON file')} in no known format)" if ignored else ""
    yield [(f"No runs in {looked_in}{remark}.", "")]
    for way in _WAYS_IN:
        if not (way is _AGENTS and setup.homes):
            found = " and ".join(unfollowed_agents(setup.homes)) if way is _AGENTS else ""
            note = f"  (found {found})" if found else ""
            yield [(cell(f"  {way.name}", 17), "dim"), (way.command, "code"), (note, "")]
