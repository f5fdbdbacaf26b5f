"""Says which checks fail in a cell of the matrix, and since when."""

from collections.abc import Sequence

from ...core.domain.checks import Execution
from ...core.domain.evals.results import CaseKey, grade_of
from ...core.domain.evals.series import RunGroup
from ...core.domain.evals.streaks import Streaks
from ...core.times import local
from ..text.hints import hint_rows
from ..text.lines import Canvas, Row, fixed, paragraph


def _name(campaign: RunGroup, lineage: Sequence[RunGroup]) -> str:
    """Its title, or its time if others in the series have that title too."""
    is_unique = sum(other.title == campaign.title for other in lineage) == 1
    return campaign.title if is_unique else local(campaign.at, "%Y-%m-%d %H:%M")


def _since(streaks: Streaks, cell: CaseKey) -> str:
    streak = streaks.by_cell[cell]
    since = f"failing since {_name(streak.since, streaks.lineage)}"
    if streak.last_passed:
        return f"{since}, last passed {_name(streak.last_passed, streaks.lineage)}"
    if streaks.unreadable:
        return f"{since} or earlier: {_name(streaks.unreadable, streaks.lineage)} cannot be read"
    return f"{since} or earlier: looking further back…" if streaks.next_to_read else f"{since}, no pass on record"


def streak_rows(streaks: Streaks, cell: CaseKey, executions: Sequence[Execution], canvas: Canvas) -> list[Row]:
    failed = [execution for execution in executions if execution.passed is False]
    if not failed:  # it is a regression all the same, as from a pass to a fraction
        return [fixed(("▼ ", "bad"), (f"its score fell to {grade_of(executions) or 'no verdict'}", "bold"))]
    names = [check.name for one in failed for check in (*one.checks, *one.dimensions) if check.passed is False]
    what = ", ".join(dict.fromkeys(names)) or failed[0].why or "failed, with no reason given"
    return [fixed(("✗ ", "bad"), (what, "bold")), *paragraph([("  ", "")], _since(streaks, cell), canvas.width, "bad")]


def no_failure_rows(canvas: Canvas) -> list[Row]:
    return hint_rows("Press {what_broke} to go to a failing cell, and see when it broke.", canvas)
