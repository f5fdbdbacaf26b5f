"""Inspect AI's logs. Every log here is synthetic."""

import json
import math
import struct
import tracemalloc
import zipfile

import pytest
from eval_logs import DEFLATE, ZSTD, members_of, write_eval
from runhud.core.domain.evals.campaigns import Matrix, campaigns
from runhud.core.domain.evals.series import lineage
from runhud.core.domain.versions import pick_winner
from runhud.core.sources.files.exchanges import read_exchange
from runhud.core.sources.files.loading import load
from runhud.core.sources.files.reading import read
from runhud.core.system import archives
from runhud.demo.eval_tools import inspect_log
from synthetic import NOW, built, summary_of, write


def log(launch="one", model="atlas", at=NOW, **scores):
    return inspect_log(launch, model, scores or {"refund": "C", "shipping": "I"}, at)


def started(document):
    return {"version": 2, "status": "started", "eval": document["eval"], "samples": document["samples"]}


@pytest.fixture(params=["zstd", "deflate", "json"])
def saved(request, runs):
    """Saves a log in each container, and loads it."""

    def save(document):
        method = {"zstd": ZSTD, "deflate": DEFLATE}.get(request.param)
        path = runs / ("a.eval" if method else "a.json")
        write_eval(path, document, method) if method else write(path, document)
        (summary,) = read(str(path)).fragments
        return load(summary)

    return save


def scored(saved, values):
    return saved(log(**{f"s{number}": [value] for number, value in enumerate(values)}))


def test_scores_are_read_as_inspect_reads_them(saved):
    right, wrong = ["C", True, 1, "yes", "TRUE", "1", "1.0"], ["I", "N", "P", False, 0.0, "No", "false", "0"]
    loaded = scored(saved, [*right, *wrong, 0.93, "0.5", [1, 0], {"a": math.nan}, math.nan])
    assert [one.passed for one in loaded.run.executions] == [True] * 7 + [False] * 8 + [None] * 5
    assert [one.grade for one in loaded.run.executions[15:]] == [0.93, 0.5, "[1.0, 0.0]", None, None]
    assert (loaded.run.status, loaded.run.tokens, loaded.run.metrics) == ("completed", 20 * 980, {"accuracy": "0.05"})
    assert "NaN" not in json.dumps(loaded.document)


@pytest.mark.parametrize(
    ("values", "grades"),
    [([1, 5, 0], [1, 5, 0]), (["1", "4"], [1, 4]), (["A", "C", "I"], ["A", "C", "I"]), ([-1, 0, 1], [-1, 0, 1])],
)
def test_no_mark_on_a_scale_is_a_verdict(saved, values, grades):
    executions = scored(saved, values).run.executions
    assert [(one.passed, one.checks[0].passed, one.grade) for one in executions] == [(None, None, g) for g in grades]


def test_each_scorer_and_each_key_is_a_scale_or_not_by_itself():
    run = built(log(a=[{"right": 1, "stars": 1}], b=[{"right": 0, "stars": 5}]) | {"results": None})
    assert [[check.passed for check in one.checks] for one in run.executions] == [[True, None], [False, None]]


def erred(document, *numbers, scored=False):
    for number in numbers:
        document["samples"][number] |= {"error": {"message": "RuntimeError()"}} | ({} if scored else {"scores": {}})
    return document


@pytest.mark.parametrize("has_scores", [False, True])
def test_an_eval_whose_samples_all_erred_is_an_error(saved, has_scores):
    run = saved(erred(log(), 0, 1, scored=has_scores)).run
    assert (run.status, run.why.startswith("every sample ended in an error: RuntimeError()")) == ("error", True)


@pytest.mark.parametrize(
    ("results", "status"),
    [(None, "error"), ({"completed_samples": 0}, "error"), ({"completed_samples": 2}, "completed")],
)
def test_with_no_samples_logged_the_results_tell_whether_all_erred(results, status):
    document = log() | {"samples": [], "results": results}
    document["eval"]["config"]["log_samples"] = False
    assert built(document).status == status


def test_a_sample_scored_after_its_error_counts_and_one_with_no_score_is_no_pass(saved):
    run = saved(erred(erred(log(a="C", b="I", c="C", d="C"), 1, 2, scored=True), 3)).run
    assert [one.passed for one in run.executions] == [True, False, True, None]
    assert (run.status, run.stage, run.executions[1].why) == ("completed", "2/4", "RuntimeError() · incorrect")
    assert "2 of 3 passed; 3 errors" in run.why


def test_a_running_log_shows_its_progress_and_its_score_so_far(saved):
    document = started(log(**{f"s{n}": "CI" for n in range(6)}))
    document["samples"] = [*document["samples"][:10], document["samples"][1] | {"scores": {"graded": {"value": "C"}}}]
    run = saved(document).run
    assert (run.status, run.may_idle, run.stage, run.tokens) == ("running", True, "10/12 done", 9_800)
    assert run.why == "10/12 samples done; 6 of 10 passed"  # the journal's last word on a sample counts


def test_whole_texts_are_read_on_demand_and_never_stored(saved):
    document = log()
    document["eval"]["model_args"] = {"api_key": "secret"}
    document["samples"][1] |= {"output": {"completion": "long " * 500}, "events": ["transcript"]}
    loaded = saved(document)
    assert not any(word in json.dumps(loaded.document) for word in ("secret", "long", "transcript"))
    excerpt = loaded.run.executions[1].exchange
    whole = read_exchange(excerpt)
    assert (whole.input, whole.output, whole.target) == (
        "What is your shipping policy?",
        "long " * 500,
        "free over $50",
    )
    assert whole.explanation == "graded: The answer does not state the policy."
    saved(log("another"))
    assert read_exchange(excerpt) == excerpt._replace(trouble="its file no longer holds the rest")


def test_the_headline_judges_among_several_scorers():
    document = log(refund="I")
    document["samples"][0]["scores"]["rubric"] = {"value": {"polite": True, "right": "I"}}
    document["results"]["headline"] = {"scorer": "rubric", "score": "polite"}
    (execution,) = built(document).executions
    assert execution.passed is True
    assert {c.name: c.passed for c in execution.checks} == {
        "graded": False,
        "rubric/polite": True,
        "rubric/right": False,
    }


def test_errors_and_interruptions_are_no_failures():
    document = log(a="C", b="I", c="I") | {
        "status": "error",
        "results": None,
        "error": {"message": "the service is down"},
    }
    document["samples"][1] |= {"error": {"message": "RuntimeError()"}, "scores": {}}
    document["samples"][2] |= {"error": "CancelledError('Cancelled')", "scores": None}
    run = built(document)
    assert [one.status for one in run.executions] == ["completed", "error", "cancelled"]
    assert (run.status, run.why) == ("error", "the service is down; 2/3 samples done; 1 of 1 passed; 1 error")


def test_a_log_with_samples_missing_is_not_completed_unless_they_were_never_planned():
    document = log()
    del document["samples"][1]
    assert (built(document).status, built(document).stage) == ("error", "1/2 done")
    document["eval"]["dataset"]["sample_ids"] = ["refund"]
    assert built(document).status == "completed"


def test_totals_replace_the_samples_sums_and_an_unpriced_model_leaves_the_cost_unknown():
    document = log()
    assert built(document).cost == 0.008
    used = {"input_tokens": 5, "output_tokens": 2, "input_tokens_cache_read": 3, "total_tokens": 10}
    document["stats"]["model_usage"] = {"atlas": used | {"total_cost": 1}, "grader": used}
    assert (built(document).tokens, built(document).cost, summary_of(document).token_counts) == (
        20,
        None,
        (10, 4, 6, 0),
    )


def test_a_launch_is_one_matrix_and_a_retry_stays_in_it():
    first = [summary_of(log("one", model)) for model in ("atlas", "birch")]
    failed, retried = log("two", at=NOW + 10) | {"status": "error"}, log("two", at=NOW + 99)
    retried["eval"]["run_id"] = "three"
    retry = pick_winner([summary_of(retried, "/runs/a.json"), summary_of(failed, "/runs/b.json")], {})
    others = [summary_of(log("two", "birch", NOW + 10)), summary_of(log("between", "comet", NOW + 5))]
    found = campaigns([*first, retry, *others])
    assert retry.status == "completed"
    assert [(one.key.id, len(one.members)) for one in lineage(found[0], found)] == [("two", 2), ("one", 2)]


def test_a_task_with_other_arguments_is_another_series():
    easy, hard = log(), log(model="birch")
    hard["eval"]["task_args_passed"] = {"level": "hard"}
    assert {one.title for one in campaigns([summary_of(easy), summary_of(hard)])} == {"support", "support(level=hard)"}


def test_a_model_that_has_finished_no_sample_has_its_column():
    matrix = Matrix.of([built(log()), built(started(log(model="birch")) | {"samples": []})])
    assert (matrix.candidates, matrix.metrics["birch"]) == (["atlas", "birch"], {"done": "0/2"})


def test_a_log_is_compared_with_its_own_models_last(runs, cli):
    write_eval(runs / "1.eval", log("one", refund="CCC", hours=[0.5] * 3))
    write_eval(runs / "2.eval", log("two", "birch", NOW + 1, refund="III"))
    write_eval(runs / "3.eval", log("three", at=NOW + 2, refund="CIC", hours=[0.1, 0.2, 0.3]))
    for _ in ("cold", "from the cache"):
        done = cli("compare", "three-atlas")
        assert done.code == 1
        assert all(words in done.out for words in ("(one-atlas)", "1 regression", "3/3 → 2/3", "0.5 → 0.2"))


def test_a_killed_log_is_no_base_and_one_that_stopped_short_is_not_cleared(runs, cli):
    write_eval(runs / "1.eval", log("one", refund="C", hours="C"))
    write_eval(runs / "2.eval", started(log("two", at=NOW + 1, refund="C")))
    write_eval(runs / "3.eval", log("three", at=NOW + 2, refund="C") | {"status": "cancelled"})
    done = cli("compare", "three-atlas")
    assert (done.code, "(one-atlas)" in done.out, "stopped short" in done.err) == (2, True, True)


def test_scores_alone_are_listed_and_never_judged(runs, cli):
    write_eval(runs / "1.eval", log("one", refund=[0.9]))
    write_eval(runs / "2.eval", log("two", at=NOW + 1, refund=[0.1]))
    done = cli("compare", "two-atlas")
    assert (done.code, "0.9 → 0.1" in done.out, "regression" in done.out) == (2, True, False)


def test_listing_opens_no_sample_and_a_damaged_one_costs_only_its_texts(runs):
    path = write_eval(runs / "a.eval", log(), instead={"samples/refund_epoch_1.json": "{"})
    reading = read(str(path))
    excerpt = load(reading.fragments[0]).run.executions[0].exchange
    assert (reading.problems, read_exchange(excerpt).trouble) == ((), "samples/refund_epoch_1.json is not valid JSON")


@pytest.mark.parametrize("method", [ZSTD, DEFLATE])
def test_a_cut_or_damaged_archive_is_one_problem(runs, method):
    path = write_eval(runs / "a.eval", log(), method)
    content = path.read_bytes()
    for length in (0, 1, 100, len(content) - 5):
        path.write_bytes(content[:length])
        assert read(str(path)).problems == ("the archive is cut short or damaged",)
    inside = content.index(b"header.json") + 40
    path.write_bytes(content[:inside] + b"\xff" * 8 + content[inside + 8 :])
    assert read(str(path)).problems == ("header.json is damaged",)


@pytest.mark.parametrize("method", [ZSTD, DEFLATE])
def test_a_member_past_the_limit_is_never_unpacked_whatever_size_it_states(runs, method, monkeypatch):
    monkeypatch.setattr(archives, "SIZE_LIMIT", 1 << 20)
    path = write_eval(runs / "a.eval", log(), method, {"header.json": b" " * (16 << 20)})
    honest = path.read_bytes()
    for size, fault in ((16 << 20, "header.json is too large"), (100, "header.json is damaged")):
        path.write_bytes(honest.replace(struct.pack("<I", 16 << 20), struct.pack("<I", size)))
        read(str(path))  # so that imports are not measured
        tracemalloc.start()
        (problem,) = read(str(path)).problems
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert problem.startswith(fault) and peak < 2 << 20


def test_other_files_are_left_alone(runs):
    (runs / "scores.eval").write_text("map all 0.31\n")
    write(runs / "logs.json", {"a.eval": log()})
    readings = [read(str(path)) for path in runs.iterdir()]
    assert [(reading.fragments, reading.problems) for reading in readings] == [((), ())] * 2


@pytest.mark.parametrize(("status", "kept"), [("cancelled", 1), ("error", 1), ("error", 0), ("success", 1)])
def test_a_log_that_stopped_short_is_no_default_base(runs, cli, status, kept):
    short = log("two", at=NOW + 1, refund="C", hours="C") | {"status": status}
    del short["samples"][kept:]
    documents = [log("one", refund="C", hours="C"), short, log("three", at=NOW + 2, refund="C", hours="I")]
    for number, document in enumerate(documents):
        write_eval(runs / f"{number}.eval", document)
    done = cli("compare", "three-atlas")
    assert (done.code, "(one-atlas)" in done.out) == (1, True)
    launches = campaigns([summary_of(document) for document in documents])
    assert [one.key.id for one in lineage(launches[0], launches)] == ["three", "one"]


def test_a_whole_samples_error_is_read_by_its_message(saved):
    document = log() | {"status": "cancelled"}
    for sample, message in zip(document["samples"], ["RuntimeError()", "CancelledError()"], strict=True):
        sample |= {"error": {"message": message, "traceback": "Traceback", "traceback_ansi": "Traceback"}, "scores": {}}
    run = saved(document).run
    assert [(one.status, one.why) for one in run.executions] == [
        ("error", "RuntimeError()"),
        ("cancelled", "interrupted"),
    ]
    assert run.stage == "1/2 done"


def test_an_archive_with_a_damaged_start_is_one_problem(runs):
    path = write_eval(runs / "a.eval", log())
    content = path.read_bytes()
    for damaged in (b"\xff" * 4 + content[4:], content[100:]):
        path.write_bytes(damaged)
        assert read(str(path)).problems == ("the archive is cut short or damaged",)


@pytest.mark.parametrize(("logged", "status"), [(True, "error"), (False, "completed")])
def test_an_archive_must_hold_its_samples_if_they_were_logged(runs, cli, logged, status):
    document = log()
    document["eval"]["config"]["log_samples"] = logged
    with zipfile.ZipFile(runs / "a.eval", "w") as archive:
        for name in ("header.json", "summaries.json"):
            archive.writestr(name, json.dumps(members_of(document)[name]))
    assert read(str(runs / "a.eval")).fragments[0].status == status
    assert ("the archive lacks 2 of its 2 samples" in cli("list").out) == logged


def test_until_there_are_results_a_score_with_keys_has_a_verdict_only_if_they_agree(saved):
    scores = {keys: [dict(zip(("right", "polite"), keys, strict=True))] for keys in ("CC", "CI", "IC", "II")}
    assert [one.passed for one in saved(started(log(**scores))).run.executions] == [True, None, None, False]


def test_two_models_are_compared_case_by_case(runs, cli):
    write_eval(runs / "1.eval", log("one", "atlas", refund="C", hours="I"))
    write_eval(runs / "2.eval", log("one", "birch", refund="I", hours="C"))
    found = cli("compare", "one-birch", "--base", "one-atlas", "--json").json
    assert found["regressions"] == [{"case": "refund", "candidate": "birch"}]
    assert (found["fixes"], found["added"], found["removed"]) == ([{"case": "hours", "candidate": "birch"}], [], [])


@pytest.mark.parametrize(("in_base", "in_run"), [((), (1, 2)), ((1, 2), ()), ((1, 2), (1, 2))])
def test_a_run_is_not_cleared_if_most_samples_erred(runs, cli, in_base, in_run):
    write_eval(runs / "1.eval", erred(log("one", a="C", b="C", c="C"), *in_base))
    write_eval(runs / "2.eval", erred(log("two", at=NOW + 1, a="C", b="I", c="I"), *in_run))
    done = cli("compare", "two-atlas")
    assert (done.code, "2 of the base's 3 cases lack a verdict" in done.err) == (2, True)


def marked(launch, values, at=NOW, metric="mean"):
    document = log(launch, at=at, **{f"s{number}": [value] for number, value in enumerate(values)})
    document["results"]["scores"][0]["metrics"] = {metric: {"value": 1}}
    return document


@pytest.mark.parametrize(
    ("before", "after", "code", "words"),
    [
        ([1, 0.9, 0.9, 1], [1, 0, 0, 1], 1, "2 regressions"),
        ([1, 1, 1, 1], [1, 1, 0.1, 0.05], 1, "2/4 passed"),
        ([1, 1], [0.9, 0.9], 1, "2 regressions"),
        ([1, 1, 0.9], [1, 1, 0.1], 2, "the score of 1 case fell"),
        ([1, 0.5, 0, 0.5], [1, 1, 0.5, 0.6], 0, "1 fix"),
    ],
)
def test_a_fraction_is_worse_than_a_pass_and_better_than_a_failure(runs, cli, before, after, code, words):
    write_eval(runs / "1.eval", marked("one", before))
    write_eval(runs / "2.eval", marked("two", after, NOW + 1))
    done = cli("compare", "two-atlas")
    assert (done.code, words in done.out) == (code, True)


def test_a_row_counts_the_samples_that_have_no_verdict():
    assert built(marked("one", [1, 1, 0.1, 0.05])).stage == "2/4"


def test_a_run_is_not_cleared_if_one_sample_that_passed_now_errs(runs, cli):
    write_eval(runs / "1.eval", log("one", a="C", b="C", c="C"))
    write_eval(runs / "2.eval", erred(log("two", at=NOW + 1, a="C", b="C", c="C"), 2))
    done = cli("compare", "two-atlas")
    assert (done.code, "no verdict on 1 case" in done.err, "2/3 passed" in done.out) == (2, True, True)


@pytest.mark.parametrize(("metric", "passed"), [("mean", 0), ("accuracy", 2)])
def test_all_ones_are_no_passes_if_another_log_shows_their_scale(runs, cli, metric, passed):
    def passes():
        return next(run["checks"]["passed"] for run in cli("list", "--json").json["runs"] if run["id"] == "two-atlas")

    write_eval(runs / "2.eval", marked("two", [1, 1], NOW + 1, metric))
    assert passes() == 2
    write_eval(runs / "1.eval", marked("one", [5, 4]))
    assert passes() == passed
    assert sum(bool(check["passed"]) for check in cli("show", "two-atlas", "--json").json["checks"]) == passed
