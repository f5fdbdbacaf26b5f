"""Estimates of cost. The library's own calculation is the reference for its rates."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers
from runhud.core.domain.attention import board
from runhud.core.domain.cost import Cost
from runhud.core.domain.run import Tokens, Usage
from runhud.core.domain.spend.costs import TIERS, Rates, add_up, cost_of, total_cost
from runhud.core.sources.prices import Prices
from runhud.view.runs.rows import spending
from synthetic import NOW, own, summary_of, write

USED = {"input": 9_000, "output": 400, "cache_read": 50_000, "cache_write": 2_000}
SONNET = USED | {"model": "claude-sonnet-4-5"}
DAY = 86_400


def cost(cli):
    (run,) = cli("list", "--json").json["runs"]
    return run["cost_usd"], run["cost_estimated"]


def by_the_library(usage):
    used = usage.tokens
    counts = genai_prices.Usage(
        input_tokens=usage.request_length,
        output_tokens=used.output,
        cache_read_tokens=used.cache_read,
        cache_write_tokens=used.cache_write,
    )
    at = datetime.fromtimestamp(usage.at, UTC)
    return float(genai_prices.calc_price(counts, usage.model, genai_request_timestamp=at).total_price)


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "gpt-5.5", "gemini-2.5-pro", "o3", "mistral-large"])
def test_sums_cost_what_their_requests_do_across_tiers_and_changes_of_price(tmp_path, model):
    requests = [
        Usage(Tokens(length - 600, 70, 500, 100), model, at, request_length=length)
        for at in (NOW - 300 * DAY, NOW, NOW + 1)
        for length in (1_000, 2_000, 200_000, 200_001, 272_001)
    ]
    sums = add_up(requests)
    assert len(sums) == 8
    assert add_up([*add_up(requests[:7]), *requests[7:]]) == sums
    found = total_cost(cost_of(usage, Prices({}, tmp_path).rates_of) for usage in sums)
    assert found == Cost(pytest.approx(sum(map(by_the_library, requests))), estimated=True)


@pytest.mark.parametrize(
    ("name", "usd"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("publishers/anthropic/models/claude-haiku-4-5", 0.1),
        ("projects/p/locations/global/publishers/anthropic/models/claude-sonnet-4-5@20250929", 0.3),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.3),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("anthropic/bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("bedrock:converse:us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("amazon.nova-pro-v1:0", 0.08),
        ("claude-sonnet-4-5@20250929", 0.3),
        ("anthropic/vertex/claude-sonnet-4-5@20250929", 0.3),
        ("vertex_ai/gemini-2.0-flash", 0.01),
        ("google/vertex/gemini-2.0-flash", 0.01),
        ("openai/azure/gpt-4o", 0.25),
        ("azureopenai:chat:gpt-4o", 0.25),
        ("openai:chat:gpt-4o", 0.25),
        ("grok/grok-3", 0.3),
        ("claude-opus-5[1m]", 0.5),
        ("ollama/deepseek-r1", None),
        ("vllm/openai/gpt-4o", None),
        ("azure:chat:our-deployment", None),
    ],
)
def test_a_models_name_may_say_who_hosts_it(tmp_path, name, usd):
    found = cost_of(Usage(Tokens(100_000), name), Prices({}, tmp_path).rates_of)
    assert found.whole == (usd and pytest.approx(usd))


@pytest.mark.parametrize(
    ("model", "mode", "at", "expected"),
    [
        ("gpt-5.5", "priority", NOW + 330 * DAY, "≈$1.25"),
        ("gpt-5.5", "priority", NOW, "≥ ≈$0.50"),  # before the library has a rate for it
        ("gpt-5.5", "flex", NOW + 330 * DAY, "≈$0.25"),
        ("azure/gpt-5.5", "warp", NOW, "≥ ≈$0.50"),
        ("claude-opus-4-8", "flex", NOW, None),  # it would be cheaper, so the standard rate is no lower bound
        ("house", "fast", NOW, "≥ ≈$0.10"),
        ("house", "priority", NOW, "≈$0.70"),
    ],
)
def test_a_mode_has_its_own_rates_or_else_a_lower_bound(tmp_path, model, mode, at, expected):
    configured = {"house": Rates(input=1), "House (priority)": Rates(input=7)}
    for _ in ("cold", "warm"):
        rates_of = Prices(configured, tmp_path).rates_of
        assert cost_of(Usage(Tokens(100_000), model, at, mode=mode), rates_of).text == expected


def test_a_configured_model_has_hour_writes_at_twice_its_input_and_searches_at_list_prices(tmp_path):
    rates_of = Prices({"claude-opus-5": Rates(1, 1, 1, 1.25)}, tmp_path).rates_of
    usage = Usage(Tokens(cache_write=3_000_000), "claude-opus-5", hour_writes=2_000_000, searches=5)
    assert cost_of(usage, rates_of).whole == pytest.approx(1.25 + 4 + 0.05)


def test_sums_keep_all_that_a_price_depends_on():
    plain = Usage(Tokens(cache_write=9), "a", NOW, hour_writes=4, searches=1)
    others = [plain._replace(mode="fast"), plain._replace(region="us")]
    twice = Usage(Tokens(cache_write=18), "a", NOW, hour_writes=8, searches=2, longest_request=9)
    assert add_up([plain, *others, plain]) == [twice, *others]


def test_usage_is_kept_apart_at_every_tier_that_the_library_has():
    models = [model for provider in providers for model in provider.models]
    tables = [model.get_prices(datetime(year, 1, 1, tzinfo=UTC)) for model in models for year in (2024, 2026, 2100)]
    tables += [variant.prices for model in models for variant in model.price_variants or ()]
    starts = {tier.start for table in tables for price in vars(table).values() for tier in getattr(price, "tiers", ())}
    assert 200_000 in starts and starts <= set(TIERS)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"usage": SONNET}, (pytest.approx(0.0555), True)),
        ({"usage": USED | {"model": "anthropic:Claude-Sonnet-4-5"}}, (pytest.approx(0.0555), True)),
        (
            {"usage": USED, "phases": [{"name": "a", "agents": [{"name": "b", "model": SONNET["model"]}]}]},
            (pytest.approx(0.0555), True),
        ),
        ({"usage": {"input": 1_000_000, "model": SONNET["model"], "longest_request": 9_000}}, (3, True)),
        ({"usage": {"input": 1_000_000, "model": SONNET["model"]}}, (None, False)),
        ({"usage": SONNET, "cost_usd": 0}, (0, False)),
        ({"usage": [SONNET, {"input": 5, "cost_usd": 1}]}, (pytest.approx(1.0555), True)),
        ({"usage": USED}, (None, False)),
        ({"usage": USED | {"model": "house"}}, (None, False)),
        ({"usage": SONNET | {"output": "lots"}}, (None, False)),
        ({"usage": SONNET | {"partial": True}}, (None, False)),
        ({"usage": [{"input": 1, "cost_usd": 1}, 5]}, (None, False)),
        ({"usage": [SONNET, {"input": "lots"}]}, (None, False)),
        ({"usage": [SONNET, {"cost_usd": -1}]}, (None, False)),
        ({"usage": SONNET, "tokens": 1_000_000}, (None, False)),
    ],
)
def test_a_runs_cost_cold_and_from_the_cache(cli, runs, fields, expected):
    write(runs / "a.json", own(**fields), at=NOW)
    assert cost(cli) == cost(cli) == expected


def test_a_sum_that_leaves_something_out_says_so(cli, runs):
    write(runs / "a.json", own(usage=[SONNET, {"input": 700, "model": "house"}]))
    assert cost(cli) == (None, False)
    assert "≥ ≈$0.06, and 700 tokens with no price" in cli("show", "loop").out


def test_the_headers_sum_says_when_a_run_has_no_price():
    runs = [summary_of(own(cost_usd=2, at=NOW)), summary_of(own("other", tokens=5, at=NOW))]
    sums = [spending(board(some, some, NOW, 120)) for some in (runs[:1], runs)]
    assert sums == ["active runs: $2.00", "active runs: 5 tokens · ≥ $2.00"]


def test_the_config_prices_a_cached_summary_and_wins_over_the_library(cli, runs, configure):
    write(runs / "a.json", own(usage=[USED | {"model": "House-1.5"}, {"input": 1_000_000, "model": "gpt-5.5"}]), at=NOW)
    assert cost(cli) == (None, False)
    configure('[prices."gpt-5.5"]\ninput = 0\n[prices."house-1.5"]\ninput = 1\noutput = 10\ncache_read = 0.1')
    assert "2k tokens with no price" in cli("show", "loop").out
    configure("cache_write = 1")
    assert cost(cli) == (pytest.approx(0.02), True)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("[prices.a]\ninput = -1", "prices.a.input"),
        ("[prices.a]\ninput = nan", "prices.a.input"),
        ("[prices.a]\ninptu = 1", "unknown key"),
        ("[prices.gpt-4.1]\ninput = 1", "in quotes"),
    ],
)
def test_a_bad_price_is_a_config_error(cli, runs, configure, table, said):
    configure(table)
    done = cli("list")
    assert done.code == 2 and said in done.err


def test_a_subscription_gets_no_estimate(tmp_path):
    summary = summary_of(own(usage=SONNET)).replace(subscription=True)
    assert Prices({}, tmp_path).priced(summary).price == Cost()


def test_a_warm_list_does_not_import_the_library(runs):
    write(runs / "a.json", [own("a", usage=SONNET), own("b", usage=USED | {"model": "house"})], at=NOW)
    command = [sys.executable, "-X", "importtime", "-m", "runhud", "list", "--json"]
    cold, warm = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert ("genai_prices" in cold.stderr, "genai_prices" in warm.stderr) == (True, False)
    assert json.loads(cold.stdout) == json.loads(warm.stdout)
    assert "httpx" not in cold.stderr


@pytest.mark.parametrize("field", ["cost_usd", "tokens"])
@pytest.mark.parametrize("amount", [-1, 10**400], ids=["negative", "huge"])
def test_an_impossible_amount_is_unknown_and_a_problem(cli, runs, field, amount):
    write(runs / "a.json", own(**{field: amount}))
    listing = cli("list", "--json").json
    assert listing["runs"][0][field] is None and f"{field}: should be" in str(listing["problems"])


@pytest.mark.parametrize(
    ("model", "usage", "is_lower_bound"),
    [
        ("claude-sonnet-4-5", [Usage(Tokens(1_000, cache_read=200_000))], True),
        ("claude-sonnet-4-5", [Usage(Tokens(150_000, 90_000))] * 3, False),
        ("claude-sonnet-4-5", [Usage(Tokens(900_000), longest_request=50_000)], False),
        ("claude-haiku-4-5", [Usage(Tokens(900_000))], False),
    ],
)
def test_usage_that_may_hold_a_long_request_is_a_lower_bound(tmp_path, model, usage, is_lower_bound):
    (used,) = add_up(one._replace(model=model) for one in usage)
    assert cost_of(used, Prices({}, tmp_path).rates_of).is_lower_bound is is_lower_bound
