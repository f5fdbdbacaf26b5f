"""Words how much of a budget is used."""

from ...core.domain.run import Budget
from ...core.text import amount


def used_and_limit(budget: Budget) -> str:
    """Such as "$0.29/$2.00". It is empty for a percentage, which its gauge already gives."""
    used = "?"
    if budget.used is not None:
        used = ("≈" if budget.takes_estimate else "") + amount(budget.used, budget.unit)
    if budget.limit is None:
        return used
    if budget.unit == "%" and budget.limit == 100:
        return ""
    labelled = budget.unit not in (None, "usd", "ms", "%") and str(budget.unit) not in budget.name
    return f"{used}/{amount(budget.limit, budget.unit)}" + (f" {budget.unit}" if labelled else "")
