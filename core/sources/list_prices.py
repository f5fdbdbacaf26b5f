"""Looks up a model's list prices in the genai-prices library, using only the data that it ships with."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from ..domain.spend.costs import Rates, Schedule
from ..system.importing import without_running

with without_running("genai_prices"):  # its updater's HTTP client would take a quarter of the time
    from genai_prices.data import providers
    from genai_prices.data_snapshot import find_provider_by_id, get_snapshot
    from genai_prices.types import ModelInfo, ModelPrice

_CONTEXT_SIZE = re.compile(r"\[\w+\]$")  # as in claude-opus-5[1m]
_BEDROCK = re.compile(r"(^|/)([a-z-]+\.){1,2}[a-z]")  # as in us.anthropic.claude-…, alone or at the end of an ARN
_VERTEX = re.compile(r"(?:^|/)publishers/[^/]+/models/([^/]+)$")  # it may follow projects/…/locations/…
_PROVIDERS = {"grok": "x-ai", "azureai": "azure", "azure_ai": "azure", "azureopenai": "azure"}  # aliases


def _provider_named(word: str) -> str | None:
    provider = find_provider_by_id(providers, _PROVIDERS.get(word, word))
    return provider.id if provider else None


def _candidates(name: str) -> Iterator[tuple[str, str | None]]:
    """The models that a name may mean, each with its provider, the likeliest first.

    A name may begin with a client, a host and an API, as in `openai/azure/gpt-4o` or `openai:chat:gpt-4o`.
    """
    if vertex := _VERTEX.search(name):
        yield vertex[1], "google"
        yield vertex[1], None
    named: list[str] = []
    rest = name
    while len(split := re.split("[/:]", rest, maxsplit=1)) == 2:
        word, rest = split
        if provider := _provider_named(word):
            named.insert(0, provider)
        if not named:  # it is hosted by someone whose prices are unknown, or on the user's own machine
            break
        yield from ((rest, provider) for provider in named)
    if _BEDROCK.search(name):
        yield name.rpartition("/")[2], "aws"
    if "@" in name:  # Vertex dates a model so
        yield name, "google"
    yield name, None


def _find_model(name: str) -> tuple[ModelInfo, list[Any]] | None:
    """A model, and its prices for other modes. Those do not hold where another provider sells it."""
    for model_name, provider in _candidates(_CONTEXT_SIZE.sub("", name)):
        with suppress(LookupError):
            seller, model = get_snapshot().find_provider_model(model_name, None, provider, None)
            is_its_own = any(model is own for own in seller.models)
            return model, (model.price_variants or []) if is_its_own else []
    return None


def _rate(price: Any, above: int) -> float | None:
    """The rate for requests longer than `above` tokens. The library's price is a number, or a base with tiers."""
    if price is None:
        return None
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(price, "base", price))


def _prices(table: ModelPrice) -> list[Any]:
    """In the order of Rates. With no rate of its own, a cached token costs what any input does."""
    cached = [table.input_mtok if price is None else price for price in (table.cache_read_mtok, table.cache_write_mtok)]
    return [table.input_mtok, table.output_mtok, *cached, table.cache_write_1h_mtok, table.web_searches_kcount]


def look_up(name: str, mode: str) -> Schedule:
    """A model's rates in a mode such as "fast", or with no mode its standard ones. Empty if it has none."""
    if not (found := _find_model(name)):
        return []
    model, variants = found
    context = {"speed": mode, "service_tier": mode, "processing": mode} if mode else {}
    variants = [variant for variant in variants if variant.when.items() <= context.items()]
    dated = [*(model.prices if isinstance(model.prices, list) else ()), *variants]
    days = {date(1970, 1, 1), *filter(None, (getattr(one.constraint, "start_date", None) for one in dated))}
    schedule = []
    for day in sorted(days):
        noon = datetime.combine(day, time(12), UTC)  # off-peak discounts are left out
        # For a mode that it lacks, the library would silently give the standard rates.
        if mode and not any(variant.constraint is None or variant.constraint.active(noon) for variant in variants):
            continue
        prices = _prices(model.get_prices(noon, context))
        for above in sorted({0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}):
            rates: list[Any] = [_rate(price, above) for price in prices]
            schedule.append((day.isoformat(), above, Rates(*rates)))
    return schedule
