"""Which dry runs make a simulation, and since when it has failed. Every document here is synthetic."""

import json

import pytest
from drawing import CANVAS, grid_rows, text_of
from runhud.core.domain.evals.dry_runs import simulations
from runhud.core.domain.evals.results import results_of
from runhud.view.evals.dry_runs import dry_run_list_rows, history_table, simulation_rows, since
from runhud.view.runs.run_list import RunTable
from runhud.view.text.lines import Canvas, fixed
from synthetic import NOW, built, dry_run, summary_of


def daily(*flaws):
    return [dry_run(f"dry-{n}", flaw, spec=n, at=NOW + n, stale=n < len(flaws)) for n, flaw in enumerate(flaws, 1)]


def simulation_of(documents):
    (simulation,) = simulations(map(summary_of, documents))
    return simulation


@pytest.mark.parametrize(
    ("latest", "verdict"),
    [
        (dry_run(), "fit"),
        (dry_run(stale=True), "outdated"),
        (dry_run(flaw="policy"), "failed"),
        (dry_run(flaw="policy", stale=True), "failed"),
        (dry_run(flaw="error"), "broke"),
        (dry_run(status="running"), "pending"),
        (dry_run(status="napping"), "unknown"),
    ],
)
def test_a_simulations_verdict_is_its_newest_dry_runs(latest, verdict):
    simulation = simulation_of([dry_run("older", at=NOW - 999), latest])
    assert (simulation.name, simulation.verdict) == ("shop", verdict)


@pytest.mark.parametrize(
    ("flaws", "words"),
    [
        (("rule", None, "error", "rule", "error", "policy", "error"), "failing since v4, last passed v2"),
        (("error", "rule", "rule"), "failing since v2, no pass on record"),
        (("rule", None, "error"), None),
    ],
)
def test_since_when_passes_over_dry_runs_with_no_verdict(flaws, words):
    assert since(simulation_of(daily(*flaws))) == words


@pytest.mark.parametrize(("width", "word"), [(28, "old"), (100, "outdated")])
def test_an_outdated_row_keeps_its_id_version_and_verdict(width, word):
    rows = dry_run_list_rows(simulation_of(daily("rule", None)).dry_runs, CANVAS._replace(width=width))
    header, newer, older = (line.split() for line in text_of(rows, width).split("\n"))
    assert (newer[:4], older[:5]) == (["✓", "dry-2", "v2", "passed"], ["✗", "dry-1", "v1", word, "failed"])
    assert header[:4] == ["DRY", "RUN", "SPEC", "RESULT"]


def test_in_the_run_list_too_outdated_hides_no_verdict():
    summary = summary_of(dry_run(flaw="rule", spec=6, stale=True))
    line = RunTable([summary], Canvas(140, NOW, 120), bool).line(summary, NOW)
    assert {"✗", "dry-1", "failed:", "v6", "outdated"} <= set(text_of([fixed(*line)]).split())


def test_the_grid_has_what_fails_now_on_top():
    documents = daily(None, "error", "rule")
    results = {run.key: results_of([run]) for run in map(built, documents)}
    lines = text_of(grid_rows(history_table(simulation_of(documents), results, False))).split("\n")
    assert [line.split() for line in lines[:3]] == [
        ["✓v1", "!v2", "✗v3"],
        ["Rules"],
        ["caller-gives-order-number", "✓2", "·", "✗0"],
    ]
    assert [any(step in line for line in lines) for step in ("email address", "Greet")] == [True, False]
    assert len(history_table(simulation_of(documents), results, True).rows) == 2


def played(id, file, at, *milestones):
    document = json.loads(json.dumps(dry_run(id, None if milestones else "error", at=NOW + at, fumbles=[])))
    if milestones:
        document["good_path"]["milestones"] = [{"id": name, "title": name, "met": True} for name in milestones]
    return summary_of(document, f"/runs/sims/{file}.json")


def grouped(*summaries):
    return {one.name: [summary.key.id for summary in one.dry_runs] for one in simulations(summaries)}


def test_milestones_in_common_make_one_simulation_even_through_a_third():
    chain = played("a", "x", 1, "m1"), played("b", "y", 2, "m2"), played("c", "z", 3, "m2", "m1")
    assert grouped(*chain) == {"sims": ["c", "b", "a"]}


def test_simulations_in_one_folder_are_named_by_their_files():
    assert grouped(
        played("r1", "refunds-v1", 1, "refund"),
        played("r2", "refunds-v2", 2, "refund"),
        played("o1", "onboarding", 3, "welcome"),
        played("same file", "refunds-v2", 4),
        played("other file", "crash", 5),
    ) == {"sims/onboarding": ["other file", "o1"], "sims/refunds": ["same file", "r2", "r1"]}


@pytest.mark.parametrize(
    ("own_file", "other_file", "errored_file"),
    [
        ("refunds-v1", "billing-v2", "refunds-v2"),
        ("refunds", "billing", "Refunds (1)"),
        ("2026-01-14_refunds", "2026-01-15_billing", "2026-01-15_refunds"),
        ("refunds-v1", "refunds-eu-v1", "refunds-v2"),
        ("refunds-eu-v1", "refunds-v1", "refunds-eu-v2"),
        ("tier1-v1", "tier2-v1", "tier1-v2"),
        ("refunds_8f3ab1", "billing_77c0de", "refunds_e90d4c"),
    ],
)
def test_an_errored_dry_run_joins_the_simulation_whose_files_are_named_like_its_own(own_file, other_file, errored_file):
    found = simulations(
        [played("own", own_file, 1, "m1"), played("other", other_file, 2, "m2"), played("e", errored_file, 3)]
    )
    assert {one.key.id: one.verdict for one in found} == {"own": "broke", "other": "fit"}


def test_an_errored_dry_run_that_may_be_any_simulations_leaves_none_fit_until_it_passes_again():
    dry_runs = [played("a", "alpha", 1, "m1"), played("b", "beta", 2, "m2"), played("e", "crash", 3)]
    assert {one.key.id: one.verdict for one in simulations(dry_runs)} == {"a": "in doubt", "b": "broke"}
    assert "crash.json may be a later dry run" in text_of(simulation_rows(simulations(dry_runs), CANVAS))
    again = simulations([*dry_runs, played("a2", "alpha", 4, "m1")])
    assert {one.key.id: one.verdict for one in again} == {"a": "fit", "b": "in doubt"}


def test_simulations_that_share_a_file_have_different_names():
    found = grouped(played("a", "latest", 1, "m1"), played("broke", "latest", 2), played("b", "latest", 3, "m2"))
    assert found == {"sims/latest (b)": ["b"], "sims/latest (a)": ["broke", "a"]}
