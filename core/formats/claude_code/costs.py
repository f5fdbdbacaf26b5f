"""Judges the cost that Claude Code writes when it leaves a conversation. It is a running total, with its tokens."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..conversations.counting import (
    NOTHING,
    Counts,
    Pricing,
    Spent,
    added,
    input_of,
    less,
    quarter_hour,
    summed,
    tokens_in,
)
from ..conversations.parts import updated_at
from ..conversations.runs import tokens_of
from ..conversations.state import Document

_CLOSE = 0.01  # two counts of tokens that differ by less than this share are taken for the same
_NONE_INHERITED: Document = {"usd": 0, "tokens": 0, "models": {}}


class OwnTotal(NamedTuple):
    usd: float
    by_model: Mapping[str, Counts]


def _inherited(main: Document, parts: Sequence[Document], relatives: Sequence[Document]) -> Document | None:
    """The origin's total at which a fork's own began: the one that explains its extra tokens. None if in doubt."""
    totals = [cost for relative in relatives for cost in relative["costs"]]
    if main.get("totals_only"):  # saved output does not name its origin, and only the very same counts show it
        return next((total for total in totals if topic_of(total) == earlier_topic(main)), _NONE_INHERITED)
    copied = sum(part["copied"] for part in parts if "agent" not in part)
    if not copied:
        return _NONE_INHERITED
    extra = main["costs"][-1]["tokens"] - sum(map(tokens_of, parts))
    closest = min([_NONE_INHERITED, *totals], key=lambda total: abs(total["tokens"] - extra))
    return closest if abs(closest["tokens"] - extra) <= copied / 10 else None


def topic_of(total: Document) -> str:
    """Names a total by its token counts, so that a fork's saved output can find the total that it started at."""
    return f"total {list(summed(total['models'].values())[:4])}"


def earlier_topic(output: Document) -> str | None:
    """The topic of what saved output counts from before its own first turn, if it counts anything."""
    counts = output.get("counted_before", ())
    return f"total {list(counts)}" if any(counts) else None


def own_total(main: Document, parts: Sequence[Document], relatives: Sequence[Document]) -> OwnTotal | None:
    """Claude Code's own figures, if they are for all that this conversation spent and for nothing else."""
    if not main.get("cost_stands"):
        return None
    total, inherited = main["costs"][-1], _inherited(main, parts, relatives)
    is_partial = 0 < total["tokens"] < sum(map(tokens_of, parts)) * (1 - _CLOSE)  # a crash lost the total so far
    if is_partial or inherited is None or inherited["usd"] > total["usd"]:
        return None
    by_model = {name: less(counts, inherited["models"].get(name, NOTHING)) for name, counts in total["models"].items()}
    return OwnTotal(total["usd"] - inherited["usd"], by_model)


def spent_in_all(main: Document, parts: Sequence[Document], total: OwnTotal | None) -> Spent:
    """What the main agent has spent, with the requests that only the total counts, as for a side question."""
    at = quarter_hour(main["updated"])
    unknown = Pricing(main["model"], at, whole=False), NOTHING
    if total is None:
        return [*main["spent"], unknown] if _has_unrecorded_requests(main, parts) else main["spent"]
    if main.get("totals_only"):
        return [(Pricing(name, at), counts) for name, counts in total.by_model.items()] or main["spent"]
    unrecorded = _unrecorded(total, parts, main["model"])
    more = summed(unrecorded.values())
    if tokens_in(more) <= 0 or input_of(more) <= 0:  # output alone is its guess at a reply that was cut off
        return main["spent"]
    if any(min(counts[:4]) < 0 for counts in unrecorded.values()):  # it has more tokens, but not these and others
        return [*main["spent"], unknown]
    return [*main["spent"], *((Pricing(name, at), _within_bounds(counts)) for name, counts in unrecorded.items())]


def _unrecorded(total: OwnTotal, parts: Sequence[Document], main_model: str | None) -> dict[str | None, Counts]:
    """What the total counts and no file records, by model. If their names differ, all goes to the main model."""
    left: dict[str | None, Counts] = {}
    for name, counts in total.by_model.items():
        model = re.sub(r"\[\w+\]$", "", name)  # as in claude-opus-5[1m]
        left[model] = added(left.get(model, NOTHING), counts)
    for part in parts:
        for (model, *_), counts in part["spent"]:
            left[model] = less(left.get(model, NOTHING), counts)
    if any(tokens_in(counts) < 0 for counts in left.values()):
        return {main_model: summed(left.values())}
    return left


def _within_bounds(counts: Counts) -> Counts:
    """Old versions leave one-hour writes out of a total, so a subtraction can leave those out of range."""
    fresh, output, read, written, hour_writes, searches = counts
    return fresh, output, read, written, min(max(hour_writes, 0), written), max(searches, 0)


def _has_unrecorded_requests(main: Document, parts: Sequence[Document]) -> bool:
    """Whether it is known to have spent more than its files record, as on side questions or in old versions."""
    if main.get("totals_only"):
        return False
    has_calls_outside_turns = any(not part["turns"] and part["spent"] for part in parts)
    if main.get("compactions") and not has_calls_outside_turns:
        return True
    if not main.get("costs"):
        return False
    total = main["costs"][-1]
    others = [part for part in parts if total not in part["costs"] and updated_at(part) <= updated_at(total)]
    return total["tokens"] > (total["recorded"] + sum(map(tokens_of, others))) * (1 + _CLOSE)
