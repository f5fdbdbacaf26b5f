"""What runhud says about the files that it cannot read, or ignores."""

from collections.abc import Hashable, Sequence

from ...core.domain.summary import Problem
from ...core.sources.base import Health
from ...core.text import plural, short_path
from ..text.lines import BLANK, LONGEST_NOTE, Canvas, Row, fixed, paragraph, tail
from .empty import Lack, lack_rows

_NAMED = 2_000  # problems or ignored files; `runhud list` prints every problem
_ADVICE = "A problem goes by itself once its cause is mended. Until then, runs may be missing or out of date."


def _more(items: Sequence[object]) -> list[Row]:
    return [fixed((f"… and {len(items) - _NAMED:,} more", "dim"))] if len(items) > _NAMED else []


def problem_rows(problems: Sequence[Problem], health: Health, canvas: Canvas) -> list[Row]:
    rows: list[Row] = []
    if health.watch_trouble:
        warning = f"Checking for changes on a timer, because {health.watch_trouble}"
        rows += [*paragraph([("! ", "warn")], warning, canvas.width, "warn"), BLANK]
    seen: dict[Hashable, int] = {}
    for problem in problems[:_NAMED]:
        seen[problem.path] = seen.get(problem.path, 0) + 1
        key = (problem.path, seen[problem.path])
        path = tail(short_path(problem.path), canvas.width - 2)
        rows.append(fixed(("✗ ", "bad"), (path, "bold"), key=key, subject=problem))
        rows += paragraph([("  ", "")], problem.message, canvas.width, limit=LONGEST_NOTE, subject=problem)
    if not problems:
        files = 0 if health.hosts else health.progress[0]  # the hosts' are not counted
        read = f" in the {plural(files, 'file')} read" if files else ""
        filled_by = "A file that runhud cannot read, or a feed that fails, appears here with the cause."
        rows += lack_rows(Lack(f"No problems{read}", filled_by, ways=()), canvas)
        return rows
    return [*rows, *_more(problems), BLANK, *paragraph([], _ADVICE, canvas.width, "dim")]


def ignored_rows(paths: Sequence[str], canvas: Canvas) -> list[Row]:
    reason = "ignored: it is JSON, but in no format that runhud reads"

    def row(path: str) -> Row:
        return Row(
            lambda _: [("– ", "dim"), (tail(short_path(path), canvas.width - 2), "")], path, Problem(path, reason)
        )

    return [*map(row, paths[:_NAMED]), *_more(paths)]
