"""Finds a model's rates, in the config or else in the genai-prices library, and estimates what runs have cost."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..domain.run import Tokens, Usage
from ..domain.spending import Rates, cost_of, total_cost
from ..domain.summarizing import with_estimate_counted
from ..domain.summary import Summary
from ..numbers import bounded
from ..system.files import write_atomically
from ..times import iso

# Rows of: the first day on which some rates hold, the request length above which they do, and the rates.
Schedule = list[tuple[str, int, Rates]]

_REMEMBERED = 1_000  # models in the cache file; documents can name any number
_LONGEST_NAME = 200


def _rate(price: Any, above: int) -> float | None:
    """One of the library's prices, which may have tiers."""
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return None if price is None else float(reached[-1] if reached else getattr(price, "base", price))


def _look_up(name: str) -> Schedule:
    """Uses only the data that the library ships with. Importing it takes 0.3 s."""
    import genai_prices

    prefix, _, bare = name.replace(":", "/", 1).partition("/")  # as in openai:gpt-4o
    for model_name, provider in ((name, None), (bare, prefix)) if bare else ((name, None),):
        with suppress(LookupError):
            model = genai_prices.calc_price(genai_prices.Usage(), model_name, provider_id=provider).model
            break
    else:
        return []
    conditions = [price.constraint for price in model.prices] if isinstance(model.prices, list) else []
    schedule = []
    for day in sorted({date(1970, 1, 1), *filter(None, (getattr(one, "start_date", None) for one in conditions))}):
        table = model.get_prices(datetime.combine(day, time(12), UTC))  # off-peak discounts are left out
        # With no rate of its own, a cached token costs what any input does.
        prices = [getattr(table, f"{kind}_mtok") for kind in Tokens._fields]
        prices[2:] = [table.input_mtok if price is None else price for price in prices[2:]]
        for above in sorted({0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}):
            schedule.append((day.isoformat(), above, Rates(*(_rate(price, above) for price in prices))))
    return schedule


class Prices:
    """What the library says of a model is kept in the cache folder, so that a warm start need not import it."""

    def __init__(self, configured: Mapping[str, Rates], cache_folder: Path) -> None:
        self._configured = {name.casefold(): rates for name, rates in configured.items()}
        self._file = cache_folder / "prices.json"

    @cached_property
    def _edition(self) -> list[object]:
        """Changes when the library is installed anew."""
        spec = find_spec("genai_prices")
        return [spec.origin, os.stat(spec.origin).st_mtime_ns] if spec and spec.origin else []

    @cached_property
    def _schedules(self) -> dict[str, Schedule]:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            edition, models = json.loads(self._file.read_bytes())
            if edition == self._edition:
                return {
                    name: [(day, above, Rates(*rates)) for day, above, rates in rows] for name, rows in models.items()
                }
        return {}

    def _schedule(self, name: str) -> Schedule:
        if name not in self._schedules:
            try:
                self._schedules[name] = _look_up(name) if len(name) <= _LONGEST_NAME else []
            except Exception:  # a fault in the library costs the estimate, and never a run
                self._schedules[name] = []
            else:
                if len(self._schedules) <= _REMEMBERED:
                    with suppress(OSError):
                        write_atomically(self._file, json.dumps([self._edition, dict(self._schedules)]).encode())
        return self._schedules[name]

    def rates_of(self, usage: Usage) -> Rates:
        """Usage with no time gets the latest rates, and with no request length the lowest tier."""
        name = (usage.model or "").casefold()
        if name in self._configured:
            return self._configured[name]
        when, length = iso(usage.at) or "9999", max(usage.request_length, 1)
        holding = [rates for day, above, rates in self._schedule(name) if day <= when and above < length]
        return holding[-1] if holding else Rates()

    def priced(self, summary: Summary) -> Summary:
        """Gives a run that has no cost of its own an estimate, where its usage allows one."""
        if summary.cost is not None or summary.subscription or not summary.spent:
            return summary
        if any(not usage.whole and usage.cost is None and not any(usage.tokens) for usage in summary.spent):
            return summary  # something is left out, and there are no unpriced tokens to mark the sum as a part
        dated = (usage._replace(at=usage.at or summary.updated) for usage in summary.spent)
        estimates = tuple(cost_of(usage, self.rates_of) for usage in dated)
        cost = total_cost(estimates)
        unlisted = max(
            bounded(summary.tokens or 0) - bounded(sum(summary.usage or ())), 0
        )  # tokens that its usage leaves out
        unpriced = cost.unpriced_tokens + unlisted
        priced = summary._replace(cost=cost.usd, cost_estimated=cost.estimated, unpriced_tokens=unpriced)
        return with_estimate_counted(priced._replace(estimates=estimates))
