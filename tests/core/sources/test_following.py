"""A log is followed: read in any pieces, it gives what reading it whole would."""

import json
import os
import random
import tracemalloc

import pytest
from runhud.core.formats.runhud import Runhud
from runhud.core.sources.files import follow, json_values, reading
from runhud.core.sources.files.cache import Cache
from runhud.core.sources.files.file_source import FileSource
from runhud.core.sources.files.indexer import Indexer
from runhud.core.sources.files.loading import Loader, load
from runhud.core.sources.files.reading import read
from synthetic import NOW, aisa, append, asking, cohorte_request, observation, own, undated, write

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
BAD_LINES = ["oops", '{"runhud": 1, "id": "r0", "sta', '{"a": [', "[INFO] 12.5 done", "2026-01-15 started", '"half']


@pytest.fixture
def built(monkeypatch):
    """The ids of the documents of our own format that get built."""
    ids, build = [], Runhud.build
    monkeypatch.setattr(Runhud, "build", lambda self, one, *rest: ids.append(one["id"]) or build(self, one, *rest))
    return ids


def state(files):
    files.refresh()
    files.commit()
    runs = sorted(files.merger.runs.values(), key=lambda run: run.key)
    return runs, files.problems(), files.damage(), files.intake.ignored


def random_log(chance):
    def document():
        id, title = f"r{chance.randrange(3)}", chance.choice(["Café", "検索 🚀", "plain", "x" * 700])
        at = NOW + chance.randrange(5)
        version = chance.choice([own(id, at=at), asking(id, what=chance.choice("ab"), at=at), own(id, status=7)])
        version = chance.choice([version, undated(version)]) | {"title": title}
        return chance.choice([version] * 9 + [aisa(steps=chance.randrange(3)), observation(), cohorte_request(), {}])

    indent, between = chance.choice(
        [(None, "\n"), (None, "\n  "), (2, "\n"), (0, "\n"), (None, ""), (None, "\n\ufeff")]
    )
    pieces = []
    for _ in range(25):
        if chance.random() < 0.12:
            pieces.append(f"\n{chance.choice(BAD_LINES)}\n" + " " * between.endswith(" "))
        else:
            value = document() if chance.random() < 0.9 else [document(), document()]
            pieces.append(json.dumps(value, indent=indent, ensure_ascii=False) + between)
    return "".join(pieces).replace("\n", chance.choice(["\n", "\r\n", "\r"]))


def test_a_log_that_was_truncated_under_its_writer_is_read_once_it_has_more_than_nuls(runs):
    log = runs / "a.jsonl"
    log.write_bytes(b"\0" * 64)
    assert read(str(log)).fragments == ()
    append(log, own())
    assert [summary.key.id for summary in read(str(log)).fragments] == ["loop"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(2))
def test_any_split_into_appends_gives_what_reading_it_whole_does(runs, tmp_path, monkeypatch, seed, encoding):
    chance, log, cache = random.Random(f"{seed} {encoding}"), runs / "a.jsonl", tmp_path / "cache"
    content = b"\0" * chance.choice([0, 0, 64]) + random_log(chance).encode(encoding)
    monkeypatch.setattr(reading, "FOLLOWED_FROM", 1)
    follower, start = Indexer([str(runs)], Cache(cache)), 0
    for end in [*sorted(chance.sample(range(1, len(content)), 20)), len(content)]:
        with log.open("ab") as file:
            file.write(content[start:end])
        os.utime(log, (NOW + end / 1_000,) * 2)
        if chance.random() < 0.3:
            follower.cache.close()
            if chance.random() < 0.3:
                stored = bytearray(follower.cache.path.read_bytes())
                stored[chance.randrange(len(stored))] ^= 0xFF
                follower.cache.path.write_bytes(stored[: chance.choice([None, 5_000])])
            follower = Indexer([str(runs)], Cache(cache))
        with monkeypatch.context() as patch:
            patch.setattr(json_values, "WINDOW", chance.choice([64, 500, 100_000]))
            runs_followed, problems, _, ignored = state(follower)
        runs_whole, whole_problems, _, whole_ignored = state(Indexer([str(runs)]))
        assert (runs_followed, problems, ignored) == (runs_whole, whole_problems, whole_ignored)
        start = end
    assert runs_followed and all(load(summary).run.title == summary.title for summary in runs_followed)
    follower.cache.close()


def long_log(path, lines=300, id="old"):
    return append(path, *[own(id, at=NOW, title="x" * 4_000)] * lines)


@pytest.mark.parametrize("restart", [False, True])
def test_only_what_was_appended_is_read(runs, tmp_path, built, restart):
    log, follower = long_log(runs / "a.jsonl"), Indexer([str(runs)], Cache(tmp_path / "cache"))
    state(follower)
    if restart:
        follower.cache.close()
        follower = Indexer([str(runs)], Cache(tmp_path / "cache"))
    built.clear()
    append(log, asking("new"))
    assert sorted(summary.key.id for summary in state(follower)[0]) == ["new", "old"]
    assert built == ["new"]
    follower.cache.close()


def test_a_half_written_last_line_waits_for_its_end(runs):
    log, line = long_log(runs / "a.jsonl", 10), json.dumps(asking("new"))
    with log.open("a") as file:
        print(line[:40], end="", file=file, flush=True)
        half = read(str(log))
        print(line[40:], file=file)
    whole = read(str(log), half.position)
    assert (len(half.fragments), half.flaws.unfinished, len(whole.fragments), whole.problems) == (1, True, 2, ())


@pytest.mark.parametrize("how", ["truncated", "regrown", "rotated", "replaced", "same length", "start edited"])
def test_a_log_that_was_not_merely_appended_to_starts_over(runs, monkeypatch, how):
    monkeypatch.setattr(follow, "COMPARED_WHOLE", 1 << 20)
    log = long_log(runs / "a.jsonl", 500)
    os.utime(log, (NOW, NOW))
    before, content = read(str(log)), log.read_bytes()
    # Between the samples that are compared when a log has grown.
    edited = content[:90_000] + content[90_000:].replace(b'"old"', b'"new"', 1)
    if how in ("rotated", "replaced"):
        log.rename(runs / "a.1") if how == "rotated" else None
        (runs / "draft").write_bytes(edited + b"\n")
        (runs / "draft").replace(log)
    elif how in ("truncated", "regrown"):
        log.write_text("")
        long_log(log, 10 if how == "truncated" else 600, "new")
    else:
        log.write_bytes(edited if how == "same length" else content.replace(b'"old"', b'"new"', 1) + b"\n")
    after = read(str(log), before.position)
    assert after.fragments == read(str(log)).fragments
    assert "new" in [summary.key.id for summary in after.fragments]


@pytest.mark.parametrize(("compared_whole", "codes"), [(1 << 20, [1, 0]), (8 << 20, [0, 1])])
def test_a_decision_is_not_stuck_on_a_line_edited_in_place(runs, cli, decider, monkeypatch, compared_whole, codes):
    monkeypatch.setattr(follow, "COMPARED_WHOLE", compared_whole)
    log = long_log(append(long_log(runs / "a.jsonl", 22), asking(what="push to test")), 480)
    cli("list")
    log.write_bytes(log.read_bytes().replace(b"to test", b"to main") + b"\n")
    os.utime(log, (NOW, NOW))
    assert [cli("approve", "push", "--yes").code for _ in range(2)] == codes


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("nuls", [4, 1 << 32])
def test_the_nuls_that_truncation_leaves_are_passed_over(runs, encoding, nuls):
    with open(runs / "a.jsonl", "wb") as log:
        log.seek(nuls)
        log.write((json.dumps(own()) + "\n").encode(encoding))
    found = read(str(runs / "a.jsonl"))
    assert ([load(summary).run.key.id for summary in found.fragments], found.problems) == (["loop"], ())


def test_a_line_past_the_limit_costs_that_line_and_little_memory(runs, monkeypatch):
    monkeypatch.setattr(json_values, "SIZE_LIMIT", 4 << 20)
    log = append(runs / "a.jsonl", own("before"), own("huge", title="x" * (12 << 20)), own("after"), own(status=7))
    tracemalloc.start()
    found = read(str(log))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [summary.key.id for summary in found.fragments] == ["before", "after"]
    assert [problem[:17] for problem in found.problems] == ["line 2: too large", "line 4: status: s"]
    assert peak < 4 << 20


def test_a_log_may_be_longer_than_the_limit_for_a_line(runs, monkeypatch):
    monkeypatch.setattr(json_values, "SIZE_LIMIT", 256 << 10)
    found = read(str(append(long_log(runs / "a.jsonl"), asking("old"))))
    assert (found.fragments[0].status, found.problems) == ("waiting", ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_large_json_that_is_nobodys_is_not_parsed_until_it_is_somebodys(runs, monkeypatch, encoding):
    log = runs / "rows.jsonl"
    log.write_text((json.dumps({"text": "a row " * 100}) + "\n") * 2_100 + '{"cut', encoding=encoding)
    with monkeypatch.context() as patch:
        patch.setattr(json_values, "parse", None)
        foreign = read(str(log))
    assert (foreign.fragments, foreign.problems) == ((), ())
    with log.open("a", encoding=encoding) as file:
        print("", json.dumps(own()), sep="\n", file=file)
    assert [summary.key.id for summary in read(str(log), foreign.position).fragments] == ["loop"]


def test_a_large_file_that_does_not_start_like_json_stays_a_problem(runs):
    (runs / "a.json").write_text("<html>" + "x" * (2 << 20))
    assert "not valid JSON" in read(str(runs / "a.json")).problems[0]


def test_a_long_read_takes_turns_with_other_files_and_shows_no_old_version(runs):
    ticks = iter(range(10**9))
    live = Indexer([str(runs)], live=True, timer=lambda: next(ticks))
    append(long_log(runs / "long.jsonl"), own("old", "completed"))
    live.files.rescan()
    live.work(20)
    write(runs / "gate.json", asking())
    live.files.rescan()
    live.work(20)
    assert [change.after.key.id for change in live.commit()] == ["loop"]
    assert live.bytes_left > 0
    append(runs / "long.jsonl", own("old", "failed"))
    assert {summary.status for summary in state(live)[0]} == {"waiting", "failed"}


def test_wait_gives_no_verdict_while_a_long_read_may_hold_a_later_version(runs, cli, monkeypatch):
    write(runs / "a.json", own("other"))
    go_on, step, arrived = Indexer._go_on, FileSource.step, []

    def step_and_write(self):
        if self.health().loaded and not arrived:
            arrived.append(append(long_log(runs / "b.jsonl"), own("job", "failed")))
            write(runs / "c.json", own("job", "completed", at=NOW))
            self._indexer.files.rescan()
            self._indexer.work(1)
        return step(self)

    monkeypatch.setattr(FileSource, "step", step_and_write)
    monkeypatch.setattr(Indexer, "_go_on", lambda self, read, by: read.path not in self._long and go_on(self, read, by))
    assert cli("wait", "job", "--timeout", 1).code == 124


def test_runs_that_share_a_file_are_loaded_with_one_parse_of_it(runs, monkeypatch):
    file, parses = write(runs / "a.json", [own(f"r{number}") for number in range(50)]), []
    summaries, loader, parse = read(str(file)).fragments, Loader(), json_values.parse_value
    monkeypatch.setattr("runhud.core.sources.files.loading.parse_value", lambda text: parses.append(1) or parse(text))
    assert [loader.load(summary).run.key for summary in summaries] == [summary.key for summary in summaries]
    assert len(parses) == 1


def test_a_run_is_loaded_although_its_file_was_rewritten_since(runs):
    (summary,) = read(str(write(runs / "a.json", own()))).fragments
    write(runs / "a.json", own("another"), own(title="moved"))
    assert load(summary).run.title == "moved"
