"""Files as users save them, and files that are broken."""

import copy
import json
import os
import random

import pytest
from drawing import draw_everything
from generate import NUMBERS, TEXTS
from runhud.core.domain.summary import Summary
from runhud.core.sources.files import json_values
from runhud.core.sources.files.loading import load
from runhud.core.sources.files.reading import read
from runhud.core.sources.files.scan import scan
from runhud.core.times import parse_time
from synthetic import (
    NOW,
    asking,
    cohorte,
    one_of_each,
    own,
    progress,
    write,
)


@pytest.fixture
def reading(runs):
    def of(content):
        (runs / "a.json").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(str(runs / "a.json"))

    return of


def ids(found):
    return [part.key.id for part in found.fragments]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("indent", [None, 2])
def test_encodings_and_line_ends_read_alike(reading, encoding, line_end, indent):
    text = "".join(json.dumps(own(id, title="Café 検索 🚀"), indent=indent, ensure_ascii=False) + "\n" for id in "ab")
    found = reading(text.replace("\n", line_end).encode(encoding))
    assert ([part.title for part in found.fragments], found.problems) == (["Café 検索 🚀"] * 2, ())


@pytest.mark.parametrize("layout", ["{a}{b}", "[{a}, {b}]", "\n\n{a}\n\n{b}\n\n", "\ufeff{a}\n\ufeff{b}"])
def test_a_file_is_a_sequence_of_values(reading, layout):
    found = reading(layout.format(a=json.dumps(own("a")), b=json.dumps(own("b"))))
    assert (ids(found), found.problems) == (["a", "b"], ())
    assert [load(part).run.key.id for part in found.fragments] == ["a", "b"]


@pytest.mark.parametrize(
    "bad", [b'{"runhud": 1, "id": "cut', b"Traceback (most recent call last):", b'{"id": "caf\xe9"}']
)
@pytest.mark.parametrize("between", [b"\n", b"\n  ", b"\r\n\t"])
def test_one_bad_line_costs_one_line(reading, bad, between):
    found = reading(between.join([json.dumps(own("a")).encode(), bad, json.dumps(own("b")).encode()]))
    assert ids(found) == ["a", "b"]
    assert [problem[:6] for problem in found.problems] == ["line 2"]


def test_a_run_is_loaded_though_its_document_has_grown_since_it_was_listed(reading):
    (listed,) = reading(json.dumps(own("a"))).fragments
    reading(json.dumps(own("a", title="A longer document")))
    assert load(listed).run.title == "A longer document"


def test_a_document_inside_a_broken_one_is_not_read_as_a_run(reading):
    found = reading('{"quoted": [\n  ' + json.dumps(own("a")) + ",\n  oops\n  " + json.dumps(own("b")) + "\n]}\n")
    assert (ids(found), len(found.problems)) == ([], 1)


def test_half_a_surrogate_pair_costs_one_character(reading):
    assert reading(json.dumps(own(title="go \ud83d"))).fragments[0].title == "go \ufffd"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (json.dumps(cohorte(), indent=2)[:900], "cut short"),
        ("[" * 200_000, "nested too deeply"),
        ('{"n": ' + "9" * 5_000 + "}", "too many digits"),
        ('{"runhud": 1, "id": "a"}', "status: required field is missing"),
        ('{"runhud": 2, "id": "a"}', "runhud: version 2 is not supported"),
        ('{"planid": "a", "completedsteps": [], "updatedat": NaN}', "updatedat: should be a finite number"),
        ('{"planid": "a", "completedsteps": [], "updatedat": 1e999}', "updatedat: should be a finite number"),
        (json.dumps(cohorte(state=7)), "run.state: should be a valid string"),
        (json.dumps(own(title="café"), ensure_ascii=False).encode("cp1252"), "save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_one_problem_that_names_the_cause(reading, content, message):
    found = reading(content)
    assert (found.fragments, len(found.problems)) == ((), 1)
    assert message in found.problems[0]


def test_bad_lines_past_a_thousand_are_counted_and_cost_nothing_else(reading):
    found = reading("oops\n" * 1_500 + json.dumps(own()))
    assert (ids(found), found.problems[-1], len(found.problems)) == (["loop"], "and 500 more bad lines", 1_001)


def test_a_file_of_endless_bad_lines_is_given_up(reading, monkeypatch):
    monkeypatch.setattr(json_values, "BAD_RUN_LIMIT", 50)
    assert reading("oops\n" * 5_000).problems[50:] == ("gave up after 50 bad lines in a row",)


def test_a_problem_never_quotes_a_secret(reading):
    found = reading(json.dumps({"progress": progress(completedsteps="hunter2"), "auths": "hunter2"}))
    assert found.problems and "hunter2" not in str(found.problems)


def test_a_huge_string_is_cut_with_a_notice(reading):
    (summary,) = reading(json.dumps(asking(what="word " * 1_000_000))).fragments
    assert summary.gate_summaries[0].what.endswith("[cut: 4,998,000 more characters]")


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-15T08:00:00Z",
        "2026-01-15T08:00:00.000000000Z",
        "2026-01-15 08:00:00",
        "2026-01-15t08:00:00z",
        "2026-01-15T09:00:00+01:00",
        "2026-01-15 03:00:00 -0500 EST",
        "2026-01-15 08:00:00 UTC",
        "2026/01/15 08:00",
        "Thu, 15 Jan 2026 08:00:00 GMT",
        " 20260115T080000Z ",
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_time(text) == NOW


@pytest.mark.parametrize("text", ["01/02/2026", "2026-01-15 08:00 CST", "yesterday", "", "0001-01-01T00:00:00Z"])
def test_an_ambiguous_time_is_not_guessed(text):
    assert parse_time(text) is None


def test_the_scan_finds_each_real_file_once(runs, tmp_path):
    wanted = [write(runs / name, own()) for name in ("a.JSON", ".hidden/deep/b.ndjson", "c.jsonl")]
    for name in ("notes.txt", ".git/d.json", "node_modules/e.json", ".venv/f.json", "._a.json", ".#a.json"):
        write(runs / name, own())
    write(tmp_path / "outside/g.json", own())
    (runs / "link").symlink_to(tmp_path / "outside")
    (runs / "loop").symlink_to(runs)
    (runs / "alias.json").symlink_to(runs / "a.JSON")
    (runs / ".#b.json").symlink_to("user@host.1234")
    os.mkfifo(runs / "pipe.json")
    assert set(scan([str(runs)]).files) == set(map(str, [*wanted, runs / "link/g.json"]))
    assert scan([str(runs)]).problems == {}
    assert list(scan([str(runs / "notes.txt")]).files) == [str(runs / "notes.txt")]


@pytest.mark.parametrize("modified_last", ["a", "b"])
def test_a_hard_linked_file_goes_by_the_path_that_sorts_first(runs, modified_last):
    later = write(runs / "b/run.json", own())
    known = scan([str(runs)]).files
    (runs / "a").mkdir()
    os.link(later, runs / "a/run.json")
    os.utime(runs / modified_last, (2**32, 2**32))
    tree = scan([str(runs)], known=known)
    assert (list(tree.files), tree.gone) == ([str(runs / "a/run.json")], {str(later)})


def test_a_second_scan_holds_only_what_differs(runs):
    _, changed, deleted = (write(runs / name, own(), at=NOW) for name in ("same.json", "changed.json", "deleted.json"))
    known = scan([str(runs)]).files
    write(changed, own("another"), at=NOW)
    new = write(runs / "new.json", own())
    deleted.unlink()
    tree = scan([str(runs)], known=known)
    assert (set(tree.files), tree.gone) == ({str(changed), str(new)}, {str(deleted)})


@pytest.mark.parametrize("after", ["", "\r\n", "\x0c", " {}", "\ufeff", "x"])
@pytest.mark.parametrize(
    "value",
    [
        *("NaN", "-Infinity", "1e999", "-0", "-0.0", "1.0", "1E2", "0.1234567890123456789012", "9" * 400, "01", "1."),
        *('"\\ud83d\\ude80"', '"\\ud83d"', '"\\u0000"', '"\t"', '"\x7f\u2028"', '{"a": 1, "b": 2, "a": 3}', "[1,]"),
        "[" * 300 + "]" * 300,
    ],
    ids=lambda value: value[:12],
)
def test_a_document_parses_alike_at_the_start_of_a_file_and_later(value, after):
    def parsed(start):
        try:
            data, end = json_values.parse(" " * start + '{"v": ' + value + "}" + after, start)
        except ValueError as error:
            return error.msg
        return repr(data), end - start

    assert parsed(0) == parsed(1)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", one_of_each())
def test_mutations_never_raise_past_the_reader(reading, name):
    chance, original, outcomes = random.Random(name), one_of_each()[name], set()
    for _ in range(60):
        document = copy.deepcopy(original)
        for _ in range(chance.randint(1, 2)):
            holder, key = chance.choice(list(places(document)))
            holder[key] = chance.choice([None, True, [], {}, [[]], "\ud800", float("inf"), 10**400, *TEXTS, *NUMBERS])
            if chance.random() < 0.2:
                del holder[key]
        content = bytearray(json.dumps(document).encode())
        if chance.random() < 0.1:
            content[chance.randrange(len(content))] = chance.randrange(256)
        found = reading(bytes(content))
        outcomes.add(bool(found.problems))
        assert not [problem for problem in found.problems if "cannot be read (" in problem], document
        for part in found.fragments:
            assert isinstance(part, Summary) and draw_everything(load(part).run, 60)
    assert outcomes == {True, False}
