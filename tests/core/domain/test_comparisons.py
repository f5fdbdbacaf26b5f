"""Eval campaigns against each other, and dry runs against the one before."""

import pytest
from drawing import CANVAS, text_of
from runhud.core.domain.dry_runs import difference, simulations
from runhud.core.domain.evals import Matrix, campaigns, compare, lineage, score
from runhud.view.campaigns import comparison_rows, score_span
from synthetic import (
    NOW,
    built,
    dry_run,
    observation,
    report,
    summary_of,
)

FAILS = "required-calls"


def matrix(*observations):
    return Matrix(built(report(*observations)).executions)


def test_a_cell_tells_failed_unscored_and_not_run_apart():
    cells = matrix(
        observation("a"),
        observation("a", failing=FAILS),
        observation("a", unscored=True),
        observation("b", unscored=True),
    ).cells
    shown = [score_span(score(cell))[0] for cell in cells.values()]
    assert [*shown, score_span(None)[0]] == ["✗ 1/2 +1?", "– unscored", "· not run"]


def test_a_candidates_effort_leaves_out_the_unscored_and_marks_a_partial_sum():
    observations = [observation("a"), observation("b"), observation("c"), observation("d", unscored=True)]
    for one, milliseconds in zip(observations, (1_000, 2_000, 9_000, 0), strict=True):
        one["metrics"] |= {"settlementMs": milliseconds, "totalTokens": 10, "costUsd": 0.25}
    del observations[0]["metrics"]["costUsd"]
    assert matrix(*observations).effort("atlas") == (0.5, 30, 2, (True, False))


def test_regressions_come_first_and_an_unscored_or_missing_cell_is_neither():
    before = matrix(
        *[observation("worse")] * 3, observation("better", failing=FAILS), observation("down"), observation("gone")
    )
    after = matrix(
        *(observation("worse", failing=failing) for failing in (None, FAILS, FAILS)),
        observation("better"),
        observation("down", unscored=True),
        observation("new", failing=FAILS),
    )
    shifts = [(shift.case, f"{shift.before} → {shift.after}", shift.checks) for shift in compare(before, after)]
    assert shifts == [
        ("worse", "3/3 → 1/3", [f"continuation/{FAILS}"]),
        ("better", "0/1 → 1/1", [f"continuation/{FAILS}"]),
    ]


def test_with_no_cell_scored_in_both_it_does_not_say_no_regressions():
    assert compare(matrix(observation()), matrix(observation())) == []
    found = campaigns(summary_of(report(observation(), at=at)) for at in (NOW, NOW - 1))
    shifts = compare(matrix(observation()), matrix(observation(unscored=True)))
    assert "Nothing to compare" in text_of(comparison_rows(found, found[1], shifts, CANVAS))


def test_campaigns_are_compared_within_a_bundle():
    reports = [report(observation(), at=NOW - age, bundle=bundle) for age, bundle in enumerate("aba", 1)]
    bare = [summary_of(observation(), f"/runs/bare/{number}.json") for number in range(2)]
    folder, newest, other, oldest = found = campaigns([*map(summary_of, reports), *bare])
    assert (len(folder.members), lineage(newest, found)) == (2, [newest, oldest])
    assert "no earlier campaign of this bundle" in text_of(comparison_rows(lineage(other, found), None, [], CANVAS))


@pytest.mark.parametrize(
    ("latest", "verdict"),
    [
        (dry_run(), "fit"),
        (dry_run(stale=True), "outdated"),
        (dry_run(flaw="policy"), "failed"),
        (dry_run(flaw="error"), "broke"),
        (dry_run(status="running"), "pending"),
        (dry_run(status="napping"), "unknown"),
    ],
)
def test_a_simulations_verdict_is_its_newest_dry_runs(latest, verdict):
    (simulation,) = simulations([summary_of(dry_run("older", at=NOW - 999)), summary_of(latest)])
    assert (simulation.name, simulation.verdict) == ("shop", verdict)


def test_what_changed_since_the_dry_run_before():
    changed = difference(built(dry_run(flaw="policy")), built(dry_run(flaw="refund", spec=2)))
    assert [[check.id for check in checks] for checks in changed[:2]] == [["policy"], ["refund"]]
    assert (changed.spec_changed, changed.flaky) == (True, False)
    assert difference(built(dry_run()), built(dry_run(flaw="refund"))).flaky
