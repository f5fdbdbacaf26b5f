"""Draws the actions on a run: the list to pick from, and the one to confirm."""

from collections.abc import Sequence

from ..core.actions.dispatch import ActionProposal
from ..core.domain.run import RunAction
from ..core.text import short_path
from .confirmations import repeat_rows, will_run_rows
from .facts import fact_rows
from .lines import LONGEST_NOTE, Canvas, Line, Row, cell, paragraph, width_of


def action_choice_rows(actions: Sequence[RunAction], canvas: Canvas) -> list[Row]:
    column, rows = max(width_of(action.name) for action in actions) + 3, list[Row]()
    for action in actions:
        lead: Line = [(cell(action.name, column), "bold")]
        text = f"{action.does}, and {action.destroys}" if action.destroys else action.does
        rows += paragraph(lead, text, canvas.width, "bad" if action.destroys else "", key=len(rows), subject=action)
    return rows


def action_rows(proposal: ActionProposal, canvas: Canvas) -> list[Row]:
    """The run that an action would go to."""
    summary = proposal.summary
    facts = {
        "run": summary.title,
        "project": summary.project,
        "status": summary.status + (f" ({summary.state})" if summary.state not in (None, summary.status) else ""),
        "why": proposal.run.why,
        "key": str(summary.key),
        "source": short_path(summary.source.path),
    }
    return list(fact_rows(facts, canvas.width, LONGEST_NOTE))


def action_effect_rows(proposal: ActionProposal, canvas: Canvas) -> list[Row]:
    """What confirming will do."""
    loss = paragraph([("! ", "bad")], f"This {proposal.destroys}.", canvas.width, "bad") if proposal.destroys else ()
    return [*loss, *repeat_rows(proposal.earlier, canvas), *will_run_rows(proposal.command, canvas)]
