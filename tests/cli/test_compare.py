"""`runhud compare`. Every document here is synthetic."""

import pytest
from markdown_it import MarkdownIt
from synthetic import NOW, dry_run, observation, own, report, write
from waiting import until

RULE = {"case": "caller-gives-order-number", "candidate": None, "group": "rule"}
FAILS = "required-calls"


@pytest.fixture
def refunds(runs):
    for number, flaw in enumerate((None, "error", "rule", "rule"), 1):
        write(runs / f"refunds/{number}.json", dry_run(f"dry-{number}", flaw, spec=number, at=NOW + number))


def test_the_default_base_is_the_last_dry_run_with_a_verdict(refunds, cli):
    done = cli("compare", "dry-3", "--json")
    assert done.code == 1
    assert done.json == {
        "run": "rulebase:dry-3",
        "base": "rulebase:dry-1",
        "regressions": [RULE],
        "fixes": [],
        "added": [{"case": "Ask for the email address", "candidate": None, "group": "step"}],
        "removed": [{"case": "Ask for the order number", "candidate": None, "group": "step"}],
        "changed": [],
        "failing": [RULE],
        "unscored": [],
        "tokens": {"base": None, "run": None},
        "cost_usd": {"base": None, "run": None},
        "cost_estimated": {"base": False, "run": False},
        "seconds": {"base": 40, "run": 40},
    }


def test_an_old_failure_is_no_regression_and_any_base_can_be_named(refunds, cli):
    unchanged, fixed = cli("compare", "dry-4"), cli("compare", "dry-1", "--base", "dry-4", "--json")
    assert (unchanged.code, "no regressions, but 1 failing" in unchanged.out) == (0, True)
    assert (fixed.code, fixed.json["fixes"]) == (0, [RULE])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nope", "no run has the id nope"),
        ("dry", "no run has the id dry"),
        ("dry-1", "no earlier run"),
        ("dry-2", "reached no verdict"),
        ("dry-3 --base nope", "no run has the id nope"),
        ("dry-3 --base dry-3", "both the run and the base"),
        ("dry-3 --base loop", "is a plain run"),
        ("dry-3 --markdown", "not both"),
    ],
)
def test_with_nothing_to_compare_it_exits_2_and_prints_no_json(refunds, runs, cli, arguments, words):
    write(runs / "loop.json", own())
    done = cli("compare", *arguments.split(), "--json")
    assert (done.code, done.out, words in done.err) == (2, "", True)


def test_runs_that_are_only_in_history(runs, cli, watch):
    file = write(runs / "refunds/latest.json", dry_run("dry-1"))
    history = watch().history
    until(history.runs)
    write(file, dry_run("dry-2", "rule", at=NOW + 1))
    until(lambda: len(history.runs()) == 2)
    file.unlink()
    assert cli("compare", "dry-2", "--json").json["regressions"] == [RULE]


def nightly(id, at, title="Nightly", **verdicts):
    checks = [{"name": name, "passed": passed} for name, passed in verdicts.items()]
    return own(id, "completed", at, title=title, checks=checks)


def test_a_plain_run_follows_the_last_with_its_title(runs, cli):
    others = nightly("a", NOW, unit=True), nightly("b", NOW + 1, "Other", unit=False)
    write(runs / "all.jsonl", *others, nightly("c", NOW + 2, unit=False))
    found = cli("compare", "c", "--json").json
    assert (found["base"], found["regressions"]) == ("runhud:a", [{"case": "unit", "candidate": None}])


def test_a_campaigns_regressions_name_their_candidate(runs, cli):
    write(runs / "1.json", report(observation(), observation(candidate="birch"), at=NOW - 9))
    write(runs / "2.json", report(observation(), observation(candidate="birch", failing=FAILS)))
    found = cli("compare", cli("list", "--json").json["runs"][0]["id"], "--json").json
    assert found["regressions"] == [{"case": "final-response", "candidate": "birch"}]


def test_a_folder_of_observations_goes_by_its_name_or_its_path_and_must_be_whole(runs, cli):
    write(runs / "monday/a.json", observation(), observation("other"), at=NOW - 9)
    write(runs / "tuesday/a.json", observation(failing=FAILS), observation("other"), at=NOW)
    assert [cli("compare", name).code for name in ("tuesday", runs / "tuesday", "monday")] == [1, 1, 2]
    (runs / "tuesday/b.json").write_text('{"caseId": ')
    done = cli("compare", "tuesday")
    assert (done.code, "b.json cannot be read" in done.err) == (2, True)


@pytest.mark.parametrize(
    "words", ["![x](http://a.example/x) <img src=x> @someone #1", "`` a ` | **b**\n# c\x1b[2J", "`", "a\\"]
)
def test_in_markdown_a_documents_words_stay_text(runs, cli, words):
    for id, at, passed in (("a", NOW, True), ("b", NOW + 1, False)):
        check = {"name": words, "passed": passed, "reason": words}
        write(runs / f"{id}.json", own(id, "completed", at, title=words, checks=[check]))
    done = cli("compare", "b", "--markdown")
    inline = [child for token in MarkdownIt().parse(done.out) for child in token.children or ()]
    assert (done.code, {token.type for token in inline}) == (1, {"text", "code_inline"})
    prose = "".join(token.content for token in inline if token.type == "text")
    assert prose == "1 regression (✓ completed) against  (✓ completed): passed → failed✗ "
    assert words.replace("\n", " ").replace("\x1b", "␛") in [token.content for token in inline]


@pytest.mark.parametrize(
    ("status", "verdicts", "code", "words"),
    [
        ("failed", {"unit": True}, 1, "▼ verdict"),
        ("failed", {}, 1, "▼ verdict"),
        ("failed", {"unit": False}, 1, "1 regression\n▼ unit"),
        ("cancelled", {"unit": False}, 1, "▼ unit"),
        ("cancelled", {"unit": True}, 2, "the run reached no verdict"),
        ("running", {"unit": True}, 2, "the run has not finished"),
        ("waiting", {"unit": False}, 2, "the run has not finished"),
    ],
)
def test_a_plain_run_answers_for_its_verdict(runs, cli, status, verdicts, code, words):
    write(runs / "all.jsonl", nightly("a", NOW, unit=True), nightly("b", NOW + 1, **verdicts) | {"status": status})
    done = cli("compare", "b")
    assert (done.code, words in done.out, "no regressions" in done.out) == (code, True, False)


def test_an_unfinished_run_is_no_base(runs, cli):
    unfinished = nightly("b", NOW + 1, lint=True) | {"status": "running"}
    write(runs / "all.jsonl", nightly("a", NOW, unit=True), unfinished, nightly("c", NOW + 2, unit=False, lint=True))
    assert cli("compare", "c", "--json").json["base"] == "runhud:a"
    assert "the base has not finished" in cli("compare", "c", "--base", "b").err


def test_every_output_says_what_is_failing_or_unscored_with_no_regression(runs, cli):
    after = nightly("b", NOW + 1, unit=True, old=False, lost=None, fresh=False)
    write(runs / "all.jsonl", nightly("a", NOW, unit=True, old=False, lost=False), after)
    text, markdown, payload = (cli("compare", "b", *option) for option in ([], ["--markdown"], ["--json"]))
    assert (text.code, markdown.code, payload.code) == (0, 0, 0)
    assert "no regressions, but 2 failing and 1 unscored" in text.out and "1 still failing\n✗ old" in text.out
    assert markdown.out.startswith("### No regressions, but 2 failing and 1 unscored\n") and "- `old`" in markdown.out
    named = {name: [one["case"] for one in payload.json[name]] for name in ("failing", "unscored")}
    assert named == {"failing": ["old", "fresh"], "unscored": ["lost"]}


def test_a_folder_of_observations_needs_no_path_after_it(tmp_path, cli):
    write(tmp_path / "evals/n9/a.json", observation(), at=NOW - 9)
    write(tmp_path / "evals/n10/a.json", observation(failing=FAILS), at=NOW)
    write(tmp_path / "kept/n1/a.json", observation(failing=FAILS), at=NOW - 99)
    night = tmp_path / "evals/n10"
    assert [cli("compare", night, *base).code for base in ([], ["--base", tmp_path / "kept/n1"])] == [1, 0]
    assert "no Paperclip observations" in cli("compare", tmp_path / "evals").err


@pytest.mark.parametrize(
    ("verdicts", "code", "words"),
    [
        ({"a": True}, 2, "3 of the base's 4 cases are missing from the run"),
        ({"a": True, "b": None, "c": None}, 2, "3 of the base's 4 cases lack a verdict"),
        ({"a": False}, 1, "1 regression"),
        ({"a": True, "b": True}, 0, "no regressions, but 3 gone"),
    ],
)
def test_a_run_is_cleared_only_on_at_least_half_of_the_bases_cases(runs, cli, verdicts, code, words):
    base = nightly("base", NOW, a=True, b=True, c=True, d=True, skipped=None)
    write(runs / "all.jsonl", base, nightly("run", NOW + 1, **verdicts))
    done = cli("compare", "run")
    assert (done.code, words in done.out) == (code, True)


def cut_short(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])


def test_a_base_that_cannot_be_read_is_not_passed_over(runs, cli):
    for number, unit in enumerate((False, True, False), 1):
        write(runs / f"{number}.json", nightly(f"night-{number}", NOW + number, unit=unit))
    assert cli("compare", "night-3").code == 1
    cut_short(runs / "2.json")
    done = cli("compare", "night-3", "--json")
    assert (done.code, done.out, "2.json cannot be read, and may hold the run before" in done.err) == (2, "", True)
    assert cli("compare", "night-3", "--base", "night-1").code == 0


@pytest.mark.parametrize(
    ("name", "document"),
    [("0.json", nightly("night-0", NOW - 9_000, unit=True)), ("other.json", dry_run(at=NOW + 9))],
    ids=["older than the base", "of another format"],
)
def test_an_unreadable_file_that_cannot_be_the_base_is_no_obstacle(runs, cli, name, document):
    for number in (1, 2):
        write(runs / f"{number}.json", nightly(f"night-{number}", NOW + number, unit=True))
    file = write(runs / name, document)
    file.write_bytes(file.read_bytes()[:-9])
    assert cli("compare", "night-2").code == 0
