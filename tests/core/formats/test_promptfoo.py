"""promptfoo's output. Every document here is synthetic."""

import json

import pytest
from runhud.core.domain.evals.campaigns import Matrix
from runhud.core.sources.files.exchanges import read_exchange
from runhud.core.sources.files.loading import load
from runhud.core.sources.files.reading import read
from runhud.demo.eval_tools import promptfoo_eval
from synthetic import NOW, built, summary_of, write

PASS, FAIL = (True, True), (True, False)


def output(id="eval-1", at=NOW, **verdicts):
    return promptfoo_eval(id, verdicts or {"refund": PASS, "shipping": PASS}, at)


def rows(document):
    return document["results"]["results"]


def test_an_error_is_no_failure():
    document = output(refund=FAIL, shipping=FAIL)
    rows(document)[3] |= {"failureReason": 2, "error": "socket hang up\n  at callApi", "gradingResult": None}
    run = built(document)
    assert [one.status for one in run.executions] == ["completed", "failed", "completed", "error"]
    assert (run.status, run.why) == ("failed", "1 of 3 scored rows failed; 1 error: socket hang up")
    assert [(c.name, c.reason) for c in run.executions[1].checks] == [
        ("contains", 'Expected output to contain "30 days"')
    ]
    rows(document)[1]["success"] = True  # as by a threshold, with its assertion still failed
    assert built(document).status == "error"


def test_repeats_share_a_cell_and_namesakes_do_not():
    document = output(refund=PASS, again=FAIL, stricter=PASS)
    for row in rows(document):
        row["testCase"] = {"description": "window", "assert": [{"type": "equals"}] if row["testIdx"] == 2 else []}
        row["vars"] = {"topic": "refund", "__repeatIndex": row["testIdx"]}
    document["results"]["prompts"][1]["label"] = "terse"
    cells = {key: [one.passed for one in cell] for key, cell in Matrix.of([built(document)]).cells.items()}
    repeated, stricter = dict.fromkeys(one.case for one in built(document).executions)
    assert repeated.endswith(" window · topic=refund") and stricter.endswith(" window · topic=refund")
    assert cells == {
        (repeated, "atlas: terse"): [True, True],
        (repeated, "#2 atlas: terse"): [True, False],
        (stricter, "atlas: terse"): [True],
        (stricter, "#2 atlas: terse"): [True],
    }


@pytest.mark.parametrize(
    ("stats", "kept", "status"),
    [
        ({"successes": 4, "durationMs": 5}, 3, "error"),
        ({"successes": 2}, 2, "error"),  # it was killed
        ({"successes": 3}, 4, "error"),
        ({"successes": 0, "durationMs": 5}, 0, "error"),
        ({"successes": 2, "durationMs": 5}, 2, "completed"),  # its tests were filtered
        ({"successes": 4}, 4, "completed"),
    ],
)
def test_an_eval_with_rows_missing_is_never_completed(stats, kept, status):
    document = output()
    document["results"] |= {"stats": stats, "results": rows(document)[:kept]}
    assert built(document).status == status


def test_a_cost_of_zero_may_be_unknown():
    document = output()
    assert built(document).cost == pytest.approx(0.008)
    rows(document)[2] |= {"cost": 0, "response": {"output": "hello"}}
    assert built(document).cost is None


def test_a_cache_hit_spent_nothing():
    document = output()
    rows(document)[1]["response"]["cached"] = True
    rows(document)[1]["tokenUsage"] = {"total": 120, "cached": 120, "assertions": {"total": 50, "cached": 50}}
    run = built(document)
    assert (run.tokens, sum(summary_of(document).token_counts), run.executions[1].tokens) == (360, 360, 0)
    assert run.cost == pytest.approx(0.006)


def test_graders_count_in_tokens_and_make_the_cost_a_lower_bound(runs, cli):
    document = output("eval-2", NOW + 60)
    rows(document)[0]["tokenUsage"]["assertions"] = {"prompt": 40, "completion": 10, "cached": 30, "total": 80}
    write(runs / "1.json", output())
    write(runs / "2.json", document)
    run = cli("show", "eval-2", "--json").json["run"]
    assert (run["tokens"], run["cost_usd"]) == (530, None)
    assert "$0.0080 → ≥$0.0080" in cli("compare", "eval-2").out


def with_columns(id, at, columns):
    """`columns` has, by provider and label, whether each one's only test passed."""
    document = output(id, at, refund=list(columns.values()))
    document["results"]["prompts"] = [dict(zip(("provider", "label"), name.split(), strict=True)) for name in columns]
    return document


@pytest.mark.parametrize(
    ("columns", "code", "regressed"),
    [
        ({"a Hi": True, "a Dear!": False, "b Hi": True, "b Dear!": True}, 1, ["a: Dear!"]),
        ({"b Dear!": False, "b Hi": True, "a Dear!": True, "a Hi": True}, 1, ["b: Dear!"]),
        ({"a Hi!": False, "a Dear!": True, "b Hi!": True, "b Dear!": True}, 1, ["a: Hi!"]),
        ({"a Hi": True, "a Dear!": True, "b Hi": True, "b Dear!": True}, 0, []),
        ({"a Hi": True, "a Dear": True, "a New": False, "b Hi": True, "b Dear": True}, 0, []),
        ({"a Hi": True, "a Dear!": False, "a New": True, "b Hi": True, "b Dear": True}, 2, None),
    ],
)
def test_editing_a_prompt_hides_no_regression(runs, cli, columns, code, regressed):
    write(runs / "1.json", with_columns("eval-1", NOW, dict.fromkeys(["a Hi", "a Dear", "b Hi", "b Dear"], True)))
    write(runs / "2.json", with_columns("eval-2", NOW + 60, columns))
    done = cli("compare", "eval-2", "--json")
    assert (done.code, [one["candidate"] for one in done.json["regressions"]] if done.out else None) == (
        code,
        regressed,
    )


def test_the_output_says_which_prompt_took_the_place_of_which(runs, cli):
    write(runs / "1.json", with_columns("eval-1", NOW, {"a Hi": True, "a Dear": True}))
    write(runs / "2.json", with_columns("eval-2", NOW + 60, {"a Hi": True, "a Dear!": True}))
    assert "a: Dear! is compared with a: Dear" in cli("compare", "eval-2").out
    assert "`a: Dear!` is compared with `a: Dear`" in cli("compare", "eval-2", "--markdown").out


@pytest.mark.parametrize(("before", "code"), [({"lax": PASS, "strict": PASS}, 1), ({"lax": PASS}, 2)])
def test_editing_or_adding_a_namesake_hides_no_regression(runs, cli, before, code):
    kept = {f"kept{number}": PASS for number in range(3)}
    for document in (output(**before, **kept), output("eval-2", NOW + 60, lax=PASS, stricter=FAIL, **kept)):
        for row in (row for row in rows(document) if row["vars"]["topic"] not in kept):
            row |= {"testCase": {"assert": [{"type": "contains", "value": row["vars"]["topic"]}]}, "vars": {}}
        write(runs / f"{document['evalId']}.json", document)
    assert cli("compare", "eval-2").code == code


def test_cases_are_matched_by_their_variables_and_never_by_position(runs, cli):
    write(runs / "1.json", output(refund=PASS, shipping=FAIL))
    write(runs / "2.json", output("eval-2", NOW + 60, shipping=PASS, refund=FAIL))
    found = cli("compare", "eval-2", "--json").json
    assert found["regressions"] == [{"case": "topic=refund", "candidate": "atlas: warm"}]
    assert found["fixes"] == [{"case": "topic=shipping", "candidate": "atlas: warm"}]


def test_only_the_start_of_an_output_is_stored_and_none_of_the_config(runs):
    document = output(refund=FAIL)
    document["config"]["env"] = {"API_KEY": "secret"}
    rows(document)[1]["response"]["output"] = "long " * 500
    write(runs / "a.json", document)
    loaded = load(read(str(runs / "a.json")).fragments[0])
    stored = json.dumps(loaded.document)
    assert ("secret" in stored, stored.count("long")) == (False, 60)
    excerpt = loaded.run.executions[1].exchange
    whole = read_exchange(excerpt)
    assert (whole.output, whole.target) == ("long " * 500, "contains 30 days")
    assert whole.input == "Answer a customer who asks about refund."
    write(runs / "a.json", output("eval-2", NOW + 60))
    assert read_exchange(excerpt) == excerpt._replace(trouble="its file no longer holds the rest")


def test_a_damaged_row_is_named(runs):
    document = output()
    del rows(document)[2]["success"]
    write(runs / "a.json", document)
    assert read(str(runs / "a.json")).problems == ("results.results[2].success: required field is missing",)


def test_namesakes_are_matched_by_their_assertions_in_any_order(runs, cli):
    for document in (output(lax=PASS, strict=FAIL), output("eval-2", NOW + 60, strict=FAIL, lax=PASS)):
        for row in rows(document):
            row |= {"testCase": {"assert": [{"type": "contains", "value": row["vars"]["topic"]}]}, "vars": {}}
        write(runs / f"{document['evalId']}.json", document)
    done = cli("compare", "eval-2", "--json")
    assert (done.code, done.json["regressions"], done.json["fixes"]) == (0, [], [])


def test_an_eval_with_rows_missing_is_no_default_base(runs, cli):
    short = output("eval-2", NOW + 60, refund=FAIL, shipping=PASS)
    del rows(short)[2:]
    write(runs / "1.json", output(refund=FAIL, shipping=PASS))
    write(runs / "2.json", short)
    write(runs / "3.json", output("eval-3", NOW + 120, refund=FAIL, shipping=FAIL))
    found = cli("compare", "eval-3", "--json").json
    assert found["regressions"] == [{"case": "topic=shipping", "candidate": "atlas: warm"}]
