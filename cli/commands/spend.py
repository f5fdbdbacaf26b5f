"""`runhud spend`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, get_args

import click

from ...core.domain.spend.filters import for_spending
from ...core.domain.spend.totals import Grouping, Spend, Total, break_down, spend_of
from ...core.session.session import Session
from ..filtering import filter_option, parse_filter, pick_runs
from ..options import json_option, make_setup, sources
from ..output.payloads import problem_payload
from ..output.printing import lack_of_runs, page, problem_line, say, say_json

if TYPE_CHECKING:
    from ...view.text.lines import Line

_COSTLIEST = 5


@click.command("spend", short_help="Add up tokens and cost")
@sources
@click.option(
    "--by", type=click.Choice(get_args(Grouping)), default="day", help="Give each of these a row (default: day)."
)
@filter_option
@json_option
def command(by: Grouping, text: str, as_json: bool, **where: Any) -> None:
    """Add up the tokens and cost of all runs, past ones too. Costs are per token: a subscription is billed differently.

    ≈ marks an estimate, and ≥ a lower bound. The filters since:, day:, month: and model: count only the spending
    that they name, by whole days.

    \b
    Example:
      runhud spend --agents --by project --filter since:7d
    """
    setup = make_setup(**where)
    of_runs, of_spending = for_spending(parse_filter(setup, text), setup.clock())
    session, runs = pick_runs(setup, of_runs, with_past=True)
    spend = spend_of(runs, by, of_spending)
    if as_json:
        rows = [{"key": name, **_payload(total)} for name, total in spend.rows.items()]
        problems = list(map(problem_payload, session.snapshot.problems))
        of_filter = {"since": spend.since, "undated_runs": spend.undated_runs}
        say_json({"rows": rows, "total": _payload(spend.total), **of_filter, "problems": problems})
    else:
        say(_text(spend, session))


def _whole(number: float | None) -> float | None:
    return int(number) if number is not None and number == int(number) else number


def _payload(total: Total) -> dict[str, object]:
    return {
        "runs": total.runs,
        "past_runs": total.past_runs,
        "tokens": _whole(total.tokens),
        "tokens_lower_bound": total.lacks_tokens,
        "usage": total.usage._asdict() if total.usage else None,
        "cost_usd": total.cost.usd,
        "cost_estimated": total.cost.estimated,
        "cost_lower_bound": total.cost.is_lower_bound,
        "unpriced_tokens": _whole(total.cost.unpriced_tokens),
    }


def _text(spend: Spend, session: Session) -> "Iterator[Line]":
    from ...view.spend import totals as view  # imported late: JSON needs no views
    from ...view.text.lines import BLANK, fixed, heading

    canvas = page(session)
    if spend.rows:
        parts = break_down(spend)
        rows = [*view.total_rows(spend, canvas), BLANK, heading("Costliest runs")]
        rows += view.costliest_rows(parts.costliest[:_COSTLIEST], canvas)
        if unpriced := view.unpriced_rows(parts, spend.silent_runs, canvas):
            rows += [BLANK, heading("Unpriced"), *unpriced]
        if spend.total.past_runs:
            rows += [BLANK, fixed((f"{view.runs_counted(spend.total)}: their files have gone.", "dim"))]
        if legend := view.legend(spend.total):
            rows += [BLANK, fixed((legend, "dim"))]
    else:
        rows = [fixed((f"Nothing to add up. {view.silent_runs_found(spend)}", ""))]
    if spend.undated_runs:
        rows.insert(0, fixed((view.undated(spend), "warn")))
    if spend.since:
        rows.insert(0, fixed((f"Counted {view.counted_from(spend)}", "dim")))
    yield from (row.draw(session.snapshot.board.at) for row in rows)
    yield from lack_of_runs(session)
    if session.snapshot.problems:
        yield [(view.incomplete(session.snapshot.problems), "warn")]
    yield from map(problem_line, session.snapshot.problems)
