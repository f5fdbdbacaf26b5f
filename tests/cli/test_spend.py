"""`runhud spend`. Every document here is synthetic."""

import json
import subprocess
import sys
import time

import pytest
from runhud.core.domain.run import Tokens, Usage
from runhud.core.domain.spend.shares import shares_of
from runhud.core.sources.prices import Prices
from runhud.core.text import money
from runhud.core.times import local
from runhud.demo.stage import Stage
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from runhud.report import Run
from synthetic import NOW, cohorte, observation, own, report, run_id, summary_of, write

DAY = 86_400
TODAY, YESTERDAY = NOW, NOW - DAY
SONNET = {"model": "claude-sonnet-4-5", "input": 100_000, "output": 0}  # 30 cents


def rows(cli, by, *fields, filter=""):
    found = cli("spend", "--by", by, "--filter", filter, "--json").json["rows"]
    return {row["key"]: tuple(row[field] for field in fields) for row in found}


def two_days(home, usd=None):
    talk = ClaudeTranscript(home, conversation_id(1), YESTERDAY)
    talk.prompt("Hello")
    talk.reply("Then", tokens=Tokens(100_000))
    talk.now, talk.model = TODAY, "house"
    talk.prompt("Again")
    talk.reply("Now", tokens=Tokens(300_000))
    if usd:
        talk.exit(usd, 400_000)


def test_runs_with_no_usage_count_and_the_unknown_is_never_zero(runs, cli):
    write(runs / "billing/a.json", own("a", "failed", tokens=100, cost_usd=1.25), own("b", "completed", tokens=50))
    write(runs / "search/a.json", own("c", tokens=7), own("silent"))
    write(runs / "ads/a.json", own("d", cost_usd=2))
    found = rows(cli, "project", "runs", "tokens", "cost_usd", "unpriced_tokens")
    assert list(found.items()) == [
        ("ads", (1, None, 2, 0)),
        ("billing", (2, 150, 1.25, 50)),
        ("search", (1, 7, None, 7)),
    ]
    text = cli("spend", "--by", "project").out
    assert "≥ $3.25" in text and "$0.00" not in text and "reported no tokens" in text


def test_each_day_and_model_gets_its_own_estimate(runs, cli):
    two_days(runs)
    estimated, unpriced = (100_000, pytest.approx(0.3), True, 0), (300_000, None, False, 300_000)
    fields = "tokens", "cost_usd", "cost_estimated", "unpriced_tokens"
    assert rows(cli, "day", *fields) == {local(TODAY, "%F"): unpriced, local(YESTERDAY, "%F"): estimated}
    assert rows(cli, "model", *fields) == {"house": unpriced, "claude-sonnet-4-5": estimated}
    assert cli("spend", "--json").json["total"]["runs"] == 1
    text = cli("spend").out
    assert "≥ ≈$0.30" in text and "house" in text and "not a bill" in text


def test_a_producers_figure_is_shared_by_tokens_if_a_model_has_no_price(runs, cli):
    two_days(runs, usd=8)
    assert rows(cli, "model", "cost_usd", "cost_estimated") == {"house": (6, False), "claude-sonnet-4-5": (2, False)}


@pytest.mark.parametrize(
    ("tokens", "costs", "expected"),
    [
        (400, (None, None), [("a", 100, 2), ("b", 300, 6)]),
        (800, (None, None), [("a", 100, 1), ("b", 300, 3), ("unknown", 400, 4)]),
        (40, (None, None), [("a", 10, 2), ("b", 30, 6)]),
        (400, (7, 1), [("a", 100, 7), ("b", 300, 1)]),
    ],
)
def test_shares_add_up_to_the_runs_own_figures(tmp_path, tokens, costs, expected):
    spent = Usage(Tokens(100), "a", cost=costs[0]), Usage(Tokens(300), "b", cost=costs[1])
    run = Prices({}, tmp_path).priced(summary_of(own(tokens=tokens, cost_usd=8)).replace(spent=spent))
    assert [(share.model, share.tokens, share.cost.usd) for share in shares_of(run)] == expected


def test_the_rows_of_every_format_add_up_to_what_list_says(runs, cli):
    Stage(runs, lambda: NOW, "textual-dark")
    listed = cli("list", "--json").json["runs"]
    for by in ("day", "project", "model", "format"):
        spend = cli("spend", "--by", by, "--json").json
        for field in ("tokens", "cost_usd"):
            whole = pytest.approx(sum(run[field] or 0 for run in listed))
            assert sum(row[field] or 0 for row in spend["rows"]) == whole == spend["total"][field] != 0, by


def test_a_filter_counts_only_the_day_or_model_that_it_names(runs, cli):
    two_days(runs)
    write(runs / "a.json", own("a", at=TODAY, tokens=5))
    for filter, expected in {
        f"day:{local(YESTERDAY, '%F')}": {"claude-code": (100_000,)},
        "model:House": {"claude-code": (300_000,)},
        "-model:House": {"claude-code": (100_000,), "runhud": (5,)},
        "-model:house format:runhud": {"runhud": (5,)},
        f"model:house day:{local(YESTERDAY, '%F')}": {},
    }.items():
        assert rows(cli, "format", "tokens", filter=filter) == expected
    assert cli("spend", "--filter", "day:monday").code == 2


def test_since_counts_whole_days_and_says_from_when(runs, cli):
    talk = ClaudeTranscript(runs, conversation_id(1), time.time() - 30 * DAY)
    for count in (1_000, 20):
        talk.prompt("Hello")
        talk.reply("Hi.", tokens=Tokens(count))
        talk.now = time.time()
    first_day = cli("spend", "--filter", "since:7d", "--json").json["since"]
    assert first_day in (local(talk.now - 7 * DAY, "%F"), local(time.time() - 7 * DAY, "%F"))
    midnight = time.mktime(time.strptime(first_day, "%Y-%m-%d"))
    write(runs / "a.json", own("early", at=midnight + 1, tokens=3), own("before", at=midnight - 1, tokens=400))
    assert rows(cli, "format", "tokens", filter="since:7d") == {"claude-code": (20,), "runhud": (3,)}
    assert rows(cli, "format", "tokens", filter="-since:7d") == {"claude-code": (1_000,), "runhud": (400,)}
    assert first_day in cli("spend", "--by", "format", "--filter", "since:7d").out.splitlines()[0]
    assert cli("spend", "--filter", "since:999999999w", "--json").json["total"]["tokens"] == 1_423


@pytest.mark.parametrize("tokens", [0, 10])
def test_the_library_dates_what_a_long_run_spends(runs, cli, monkeypatch, tokens):
    then = time.time() - 20 * DAY
    with Run("Long") as run:
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            run.spend(input=tokens, cost_usd=499)
        run.spend(input=tokens, cost_usd=1)
    total = cli("spend", "--filter", "since:1d", "--json").json["total"]
    assert (total["cost_usd"], total["tokens"]) == (pytest.approx(1), tokens or None)


@pytest.mark.parametrize(("longest", "is_lower_bound"), [(150_000, False), (250_000, True)])
def test_the_library_tells_whether_a_request_was_long(runs, cli, longest, is_lower_bound):
    with Run("Long") as run:
        for count in (150_000, longest):
            run.spend(input=count, model="claude-sonnet-4-5")
    assert cli("spend", "--json").json["total"]["cost_lower_bound"] is is_lower_bound


def test_a_filter_that_cannot_split_a_runs_spending_says_so(runs, cli):
    now = time.time()
    write(runs / "a.json", own("long", at=now, started=now - 20 * DAY, cost_usd=500))
    filters = {"since:1d": 1, f"day:{local(now - 5 * DAY, '%F')}": 1, "since:30d": 0, "model:unknown": 0}
    assert {text: cli("spend", "--filter", text, "--json").json["undated_runs"] for text in filters} == filters
    assert "1 longer run cannot be split by day" in cli("spend", "--filter", "since:1d").out


def test_output_that_claude_code_only_guessed_at_is_not_counted(runs, cli):
    talk = ClaudeTranscript(runs, conversation_id(1), time.time())
    talk.prompt("Hello")
    talk.reply("Hi.", tokens=Tokens(100))
    models = {talk.model: {"inputTokens": 100, "outputTokens": 4}}
    talk.append({"type": "cost-state", "sessionId": talk.id, "totalCostUSD": 1, "modelUsage": models})
    assert cli("spend", "--json").json["total"]["tokens"] == 100


def cohorte_with(*agents, providers=()):
    """Each agent is its provider, its model and its tokens. Each provider is its name and its tokens."""

    def tokens(count):
        return {"input": count, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": count}

    snapshot = cohorte()
    build = snapshot["phases"][1]["runs"][0]
    usual = build["agents"][0]
    build["agents"] = [
        usual
        | {"agentId": f"agt_{number}", "usage": {"tokens": count}}
        | {"model": {"requested": usual["model"]["requested"] | {"provider": provider, "model": model}}}
        for number, (provider, model, count) in enumerate(agents)
    ]
    billed = {"authMode": "api", "billing": "metered", "quota": {"known": False}}
    by_provider = [billed | {"provider": name, "tokens": tokens(count)} for name, count in providers]
    snapshot["usage"] |= {"tokens": tokens(900), "byProvider": by_provider}
    return snapshot


@pytest.mark.parametrize(
    ("snapshot", "expected"),
    [
        (cohorte_with(("a", "big", None)), {"big": 900}),
        (cohorte_with(("a", "big", 10), ("a", "small", 10), ("a", "big", 10)), {"big": 600, "small": 300}),
        (
            cohorte_with(("a", "big", 1), ("b", "small", 1), providers=[("a", 800), ("b", 100)]),
            {"big": 800, "small": 100},
        ),
        (cohorte_with(("a", "big", None), ("a", "small", None)), {"unknown": 900}),
    ],
)
def test_cohortes_spend_is_under_its_agents_models(runs, cli, snapshot, expected):
    write(runs / "a.json", snapshot)
    assert rows(cli, "model", "tokens") == {model: (count,) for model, count in expected.items()}


def test_paperclips_spend_is_under_its_candidates_models(runs, cli):
    observations = [observation(case, name) for case, name in (("a", "atlas"), ("b", "atlas"), ("a", "birch"))]
    for one, usd in zip(observations, (1, 2, 8), strict=True):
        one["metrics"] |= {"totalTokens": 100, "costUsd": usd}
    document = report(*observations)
    document["bundle"]["providerVersions"] = {"atlas": "driver:big", "birch": "driver:small"}
    write(runs / "a.json", document)
    assert rows(cli, "model", "tokens", "cost_usd", "usage") == {"big": (200, 3, None), "small": (100, 8, None)}
    assert cli("list", "--json").json["runs"][0]["usage"] is None


def test_it_says_when_it_has_nothing_or_is_not_complete(runs, cli):
    write(runs / "a.json", own())
    assert "Nothing to add up" in cli("spend").out
    assert cli("spend", "--json").json["total"]["cost_usd"] is None
    (runs / "b.json").write_text('{"runhud": 1, "id": }')
    assert "Incomplete: 1 file with a problem" in cli("spend").out
    assert cli("spend", "--json").json["problems"][0]["path"].endswith("b.json")
    (runs / "b.json").unlink()
    (runs / "c.jsonl").write_text(f"{json.dumps(own())}\n{{bad\n" * 2)
    assert len(cli("spend", "--json").json["problems"]) == 2 and "Incomplete: 1 file " in cli("spend").out


def test_huge_numbers_are_added_up(runs, cli):
    write(runs / "a.json", *(own(id, tokens=1e308, cost_usd=1e308, usage={"input": 10**400}) for id in "ab"))
    assert cli("spend").code == 0
    assert cli("spend", "--json").json["total"]["cost_usd"] > 1e308


def test_a_tiny_sum_does_not_read_as_zero():
    assert [money(usd) for usd in (0.00003, 0.0000004, 0.0012, 0)] == ["$0.00003", "$0.0000004", "$0.0012", "$0.00"]


def test_a_warm_spend_does_not_import_the_prices(runs):
    write(runs / "a.json", own(usage=SONNET), at=NOW)
    command = [sys.executable, "-X", "importtime", "-m", "runhud", "spend", "--json"]
    cold, warm = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert ("genai_prices" in cold.stderr, "genai_prices" in warm.stderr) == (True, False)
    assert json.loads(warm.stdout)["total"]["cost_usd"] == pytest.approx(0.3)


def test_compare_shows_an_estimate_and_marks_it(runs, cli):
    checks = [{"name": "unit", "passed": True}]
    write(
        runs / "a.json",
        own("a", "completed", cost_usd=0.6, checks=checks),
        own("b", "completed", usage=SONNET, checks=checks),
    )
    assert "$0.60 → ≈$0.30 (-50%)" in cli("compare", "b", "--base", "a").out
    assert cli("compare", "b", "--base", "a", "--json").json["cost_estimated"] == {"base": False, "run": True}


def test_compare_marks_a_producers_own_estimate(runs, cli):
    for number, basis in enumerate(("estimate", "catalogue"), 1):
        snapshot = cohorte(number)
        snapshot["usage"]["monetaryCost"] = {
            "currency": "USD",
            "amount": number,
            "basis": basis,
            "priceCatalogVersion": "1",
        }
        write(runs / f"{number}.json", snapshot)
    assert "≈$1.00 → $2.00" in cli("compare", run_id(2), "--base", run_id(1)).out


def test_a_paperclip_model_that_gave_no_cost_takes_no_share_of_anothers(runs, cli):
    priced, unpriced = observation(candidate="atlas"), observation(candidate="birch")
    priced["metrics"] |= {"totalTokens": 100, "costUsd": 2}
    unpriced["metrics"] |= {"totalTokens": 900, "costUsd": None}
    document = report(priced, unpriced)
    document["bundle"]["providerVersions"] = {"atlas": "driver:big", "birch": "driver:small"}
    write(runs / "report.json", document)
    assert rows(cli, "model", "tokens", "cost_usd") == {"big": (100, 2), "small": (900, None)}
    assert cli("spend", "--json").json["total"]["cost_lower_bound"] is True


def test_it_says_that_a_sum_of_transcripts_leaves_out_what_they_do_not_log(runs, cli):
    write(runs / "a.json", own(usage=[SONNET]))
    assert "≈$0.30" in cli("spend").out and "not logged" not in cli("spend").out
    two_days(runs)
    assert "1 run  any request that was not logged" in cli("spend").out
