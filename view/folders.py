"""What runhud says about the folders themselves: that they are empty, or what in them it cannot read."""

from collections.abc import Hashable, Sequence

from ..core.domain.summary import Problem
from ..core.ingest.monitor import Snapshot
from ..core.session.setup import Setup
from ..core.text import plural, short_path
from .facts import fact_rows
from .lines import BLANK, LONGEST_NOTE, Canvas, Row, fixed, heading, paragraph, tail

_NAMED = 2_000  # problems or ignored files; `runhud list` prints every problem


def waiting_rows(snapshot: Snapshot, setup: Setup, canvas: Canvas) -> list[Row]:
    """What the run list shows while there are no runs."""
    if not snapshot.loaded:
        return [fixed(("Looking for runs…", "dim"))]
    missing = {*snapshot.missing, *(home.location() for home in setup.homes if {*home.roots()} <= {*snapshot.missing})}
    places = [short_path(path) + " (does not exist yet)" * (path in missing) for path in setup.places]
    found = f"{plural(len(snapshot.ignored), 'JSON file')} in no known format"
    facts = {
        "watching": [*places, *(feed.label for feed in setup.feeds)],
        "ignored": found + " (5 names them)" * bool(snapshot.ignored),
        "problems": f"{len(snapshot.problems):,} (5 shows them)" if snapshot.problems else None,
        "config": short_path(str(setup.config_file)),
    }
    ways = {
        "see it move": "runhud demo",
        "another folder": "runhud PATH",
        "Claude Code, Codex": None if setup.homes else "runhud --agents",
        "Cohorte engine": "runhud --cohorte-engine",
        "your own loop": 'write {"runhud": 1, "id": "hello", "status": "running"} to a .json file there',
        "recipes": "docs/producers.md in runhud's repository, for every producer",
    }
    width = canvas.width
    return [
        heading("Waiting for runs"),
        *paragraph([], "A run appears here as soon as its JSON file does.", width, "dim"),
        BLANK,
        *fact_rows(facts, width),
        BLANK,
        heading("To get some"),
        *fact_rows(ways, width),
    ]


def _more(items: Sequence[object]) -> list[Row]:
    return [fixed((f"… and {len(items) - _NAMED:,} more", "dim"))] if len(items) > _NAMED else []


def problem_rows(snapshot: Snapshot, canvas: Canvas) -> list[Row]:
    rows: list[Row] = []
    if snapshot.watch_trouble:
        rows += [
            *paragraph([("! ", "warn")], f"Polling, because {snapshot.watch_trouble}", canvas.width, "warn"),
            BLANK,
        ]
    seen: dict[Hashable, int] = {}
    for problem in snapshot.problems[:_NAMED]:
        seen[problem.path] = seen.get(problem.path, 0) + 1
        key = (problem.path, seen[problem.path])
        rows += paragraph([("✗ ", "bad")], short_path(problem.path), canvas.width, "bold", key=key, subject=problem)
        rows += paragraph([("  ", "")], problem.message, canvas.width, limit=LONGEST_NOTE, subject=problem)
    if not snapshot.problems:
        rows.append(fixed(("✓ ", "good"), (f"No problems in the {plural(snapshot.progress[0], 'file')} read.", "")))
    return rows + _more(snapshot.problems)


def ignored_rows(paths: Sequence[str], canvas: Canvas) -> list[Row]:
    reason = "ignored: it is JSON, but in no format that runhud reads"

    def row(path: str) -> Row:
        return Row(
            lambda _: [("– ", "dim"), (tail(short_path(path), canvas.width - 2), "")], path, Problem(path, reason)
        )

    return [*map(row, paths[:_NAMED]), *_more(paths)]
