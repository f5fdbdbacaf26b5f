"""Says which project and filter are in force and what they hide, and lists the projects to pick from."""

from collections import Counter
from collections.abc import Callable

from ...core.domain.attention import Attention
from ...core.domain.query import Term
from ...core.domain.run import THIS_HOST
from ...core.domain.summary import Summary
from ...core.session.scope import Scope
from ...core.store.snapshot import Snapshot
from ...core.text import plural
from ..runs.rows import attention_counts
from ..text.lines import BLANK, Canvas, Line, Row, Span, cell, fixed, paragraph, separated, width_of

ALL_PROJECTS = ""  # the subject of the picker's first row; no project has an empty name
_WIDEST_NAME = 30


def scope_line(scope: Scope, width: int, project_key: str, clear_key: str) -> Line:
    """The header's third line. The warning about hidden gates is the last thing to be cut."""
    hidden = f"◆ {plural(scope.hidden_gates, 'waiting gate')} hidden " if scope.hidden_gates else ""
    project = cell(scope.project, min(width_of(scope.project), _WIDEST_NAME)) if scope.project else ""
    chosen: list[Span | None] = [
        (f"project {project}", "bold") if project else None,
        (f"filter {scope.filter_text}", "bad" if scope.fault else "bold") if scope.filter_text else None,
        (scope.fault, "bad") if scope.fault else None,
        (f"{clear_key} clears it" if scope.filter_text else f"{project_key} changes it", "dim"),
    ]
    line, room = list[Span](), width - width_of(hidden) - 3
    for text, tone in separated(chosen):
        if tone != "dim" or width_of(text) <= room:
            line.append((cell(text, min(width_of(text), room)), tone))
            room -= min(width_of(text), room)
    return [(" ", ""), *line, (" " * (room + 2), ""), (hidden, "warn")]


def nothing_matches(scope: Scope, noun: str, canvas: Canvas) -> list[Row]:
    """The rows of a list that the filter or the project has left empty."""
    if scope.fault:
        hint = f"{scope.fault}. {canvas.key_of('back')} clears the filter."
    elif scope.filter_text:
        hint = f"No {noun} matches the filter. {canvas.key_of('back')} clears it."
        if scope.query.field_advice:
            hint += f" {scope.query.field_advice}"
        elif noun != "problem":
            hint += scope.query.advice
    else:
        hint = f"No {noun} in this project. {canvas.key_of('project')} picks another."
    return list(paragraph([], hint, canvas.width, "dim"))


def project_rows(snapshot: Snapshot, current: str | None, canvas: Canvas) -> list[Row]:
    """All projects together, then each by name, then any hosts, with what needs attention in each.

    A project's row has its name for its subject, and a host's has a filter's Term.
    """
    board, hosts = snapshot.board, [THIS_HOST, *canvas.hosts] if canvas.hosts else []
    projects = _tallies(snapshot, lambda summary: summary.project)
    column = min(max(map(width_of, ["All projects", *projects, *hosts])), _WIDEST_NAME)

    def row(name: str, subject: str | Term, size: int, urgent: Counter[Attention]) -> Row:
        lead: Span = ("● " if subject == (current or ALL_PROJECTS) else "  ", "busy")
        runs: Span = (f"{plural(size, 'run'):>12}   ", "dim")
        counts = separated(attention_counts(urgent), by="  ")
        return fixed(lead, (cell(name, column), "bold"), runs, *counts, key=subject, subject=subject)

    rows = [row("All projects", ALL_PROJECTS, len(snapshot.runs), board.reasons)]
    rows += (row(name, name, *projects[name]) for name in sorted(projects, key=str.casefold))
    if hosts:
        of_hosts = _tallies(snapshot, lambda summary: summary.key.host or THIS_HOST)
        rows += BLANK, fixed(("  Or filter by host", "dim"))
        rows += (row(name, Term("host", (name,)), *of_hosts.get(name, (0, Counter()))) for name in hosts)
    return rows


def _tallies(snapshot: Snapshot, name_of: Callable[[Summary], str]) -> dict[str, tuple[int, Counter[Attention]]]:
    """For each name, how many runs have it, and why they need attention."""
    sizes = Counter(map(name_of, snapshot.newest))
    reasons: dict[str, Counter[Attention]] = {name: Counter() for name in sizes}
    for summary, reason in snapshot.board.urgent:
        reasons.setdefault(name_of(summary), Counter())[reason] += 1
    return {name: (sizes[name], urgent) for name, urgent in reasons.items()}
