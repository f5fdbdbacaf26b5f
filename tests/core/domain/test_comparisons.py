"""The one comparison, on campaigns, dry runs and plain runs. Every document here is synthetic."""

import pytest
from drawing import CANVAS, text_of
from runhud.core.domain.checks import score
from runhud.core.domain.evals.campaigns import Matrix, campaigns
from runhud.core.domain.evals.comparison import compare
from runhud.core.domain.evals.results import results_of
from runhud.core.domain.evals.series import lineage
from runhud.view.evals.campaigns import change_rows, score_span
from runhud.view.evals.comparisons import comparison_rows
from synthetic import NOW, built, dry_run, observation, own, report, summary_of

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
    assert [*shown, score_span(None)[0]] == ["✗ 1/3", "– no score", "not run"]


def test_a_candidates_effort_leaves_out_the_unscored_and_marks_a_partial_sum():
    observations = [observation("a"), observation("b"), observation("c"), observation("d", unscored=True)]
    for one, milliseconds in zip(observations, (1_000, 2_000, 9_000, 0), strict=True):
        one["metrics"] |= {"settlementMs": milliseconds, "totalTokens": 10, "costUsd": 0.25}
    del observations[0]["metrics"]["costUsd"]
    assert matrix(*observations).effort("atlas") == (0.5, 30, 2, (True, False))


def compared(before, after):
    return compare(results_of([built(before)]), results_of([built(after)]))


def shifts(before, after):
    changes = compared(before, after).changes
    return {shift: [change.name for change in found] for shift, found in changes.items() if found}


def shown(before, after):
    return text_of(comparison_rows(compared(before, after), CANVAS))


def test_a_cell_that_is_unscored_or_missing_is_neither_a_regression_nor_a_fix():
    same = [observation("down"), observation("gone"), observation("worst")]
    before = report(*[observation("worse")] * 3, observation("better", failing=FAILS), *same)
    after = report(
        *(observation("worse", failing=failing) for failing in (None, FAILS, FAILS)),
        observation("worst", failing=FAILS),
        observation("better"),
        observation("down", unscored=True),
        observation("new", failing=FAILS),
    )
    assert shifts(before, after) == {
        "regression": ["worst", "worse"],
        "fix": ["better"],
        "came": ["new"],
        "went": ["gone"],
        "changed": ["down"],
    }
    assert all(words in shown(before, after) for words in ("3/3 → 1/3", f"✗ continuation/{FAILS}"))


def checked(**verdicts):
    return own(status="completed", checks=[{"name": name, "passed": passed} for name, passed in verdicts.items()])


@pytest.mark.parametrize(
    ("before", "after", "obstacle"),
    [
        (report(observation()), report(observation(unscored=True)), "no case was scored in both"),
        (report(observation("a")), report(observation("b")), "no case in common"),
        (checked(unit=True), checked(lint=False), "no case in common"),
        (checked(), checked(), "no case in common"),
        (dry_run(), dry_run(flaw="error"), "the dry run reached no verdict"),
        (dry_run(status="running"), dry_run(), "the base reached no verdict"),
    ],
)
def test_with_nothing_in_common_it_does_not_say_no_regressions(before, after, obstacle):
    assert obstacle in shown(before, after) and "no regressions" not in shown(before, after)


def test_checks_are_matched_by_name_and_not_by_position():
    assert shifts(checked(unit=True, lint=False), checked(lint=False, unit=True)) == {}
    assert shifts(checked(unit=True, lint=False), checked(lint=True, unit=False)) == {
        "regression": ["unit"],
        "fix": ["lint"],
    }


def test_spending_is_compared_only_where_it_is_known():
    before, after = checked(unit=True) | {"tokens": 1_000}, checked(unit=True) | {"tokens": 1_500, "cost_usd": 2}
    assert all(words in shown(before, after) for words in ("1k → 1.5k (+50%)", "unknown → $2.00"))


def failing(*failures, **fields):
    issues = [{"target": {"kind": kind, **({"id": id} if id else {})}, "message": text} for kind, id, text in failures]
    return dry_run(status="failed", failures=issues, **fields)


def unmet(document):
    document["good_path"]["milestones"][0]["met"] = False
    return document


@pytest.mark.parametrize(
    ("broken", "rows"),
    [
        (failing(("rule", "caller-gets-angry", "silent")), ["caller-gets-angry"]),
        (unmet(failing(("milestone", "identity", "one"), ("milestone", "identity", "two"))), ["Verify identity"]),
        (unmet(failing()), ["Verify identity"]),
        (failing(("spec", None, "no goal"), ("spec", None, "no end")), ["no goal", "no end"]),
        (failing(("milestone", "policy", "no steps"), good_path=None, fumbles=[]), ["Explain the policy"]),
    ],
)
def test_a_new_failure_is_a_regression_of_its_row_once_and_a_fix_when_it_goes(broken, rows):
    assert shifts(dry_run(), broken)["regression"] == rows == shifts(broken, dry_run())["fix"]
    assert shifts(broken, broken) == {}


def test_a_dry_run_that_fails_without_saying_why_has_a_regression():
    assert shifts(dry_run(), failing()) == {"regression": ["verdict"]}


def test_in_a_dry_run_a_new_row_that_fails_is_a_regression():
    after = failing()
    after["good_path"]["milestones"].append({"id": "bye", "title": "Say goodbye", "met": False})
    assert shifts(dry_run(), after) == {"regression": ["Say goodbye"]}


def test_a_row_whose_failure_is_replaced_counts_once():
    before, after = (failing(("rule", "caller-gets-angry", text)) for text in ("silent", "too loud"))
    assert shifts(before, after) == {"regression": ["caller-gets-angry"]}


def test_steps_counts_and_warnings_are_compared_too():
    after = dry_run(spec=2)
    after["good_path"]["rules"][0]["fired"] = 5
    first, second, *others = after["good_path"]["steps"]
    after["good_path"]["steps"] = [*others, first | {"status": "failed"}, second | {"id": "new", "name": "Wait"}]
    after["warnings"] = after["warnings"][1:]
    assert shifts(dry_run(), after) == {
        "regression": ["Greet the caller"],
        "came": ["Wait"],
        "went": ["Ask for the order number"],
        "changed": ["caller-gives-order-number", "caller-gets-angry"],
    }
    assert all(words in shown(dry_run(), after) for words in ("2× → 5×", "warning gone: no step", "spec changed"))


def test_the_same_spec_with_the_other_verdict_is_flaky():
    assert [compared(dry_run(), dry_run(flaw="refund", spec=spec)).flaky for spec in (1, 2)] == [True, False]


def test_campaigns_are_compared_within_a_bundle():
    reports = [report(observation(), at=NOW - age, bundle=bundle) for age, bundle in enumerate("aba", 1)]
    newest, other, oldest = found = campaigns(list(map(summary_of, reports)))
    assert lineage(newest, found) == [newest, oldest]
    assert "no earlier campaign of this eval" in text_of(change_rows(lineage(other, found), None, None, CANVAS))


def test_a_folder_follows_the_sibling_before_it_that_has_cases_in_common():
    folders = {"evals/one": "refund", "other/one": "refund", "evals/two": "search", "evals/three": "refund"}
    found = campaigns(
        [
            summary_of(observation(case), f"/runs/{folder}/a.json").replace(updated=NOW + number)
            for number, (folder, case) in enumerate(folders.items())
        ]
    )
    assert [campaign.title for campaign in lineage(found[0], found)] == ["three", "evals/one"]


@pytest.mark.parametrize(
    ("gone", "new", "is_cleared"), [(True, False, False), (True, True, True), (False, False, True)]
)
def test_a_new_failure_may_be_a_pass_that_has_gone(gone, new, is_cleared):
    comparison = compared(checked(a=True, b=True, gone=gone), checked(a=True, b=True, new=new))
    assert (comparison.obstacle is None) == is_cleared
