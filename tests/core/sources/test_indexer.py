"""The live catalog against the files, and the cache that must never change it."""

import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from runhud.core.sources.feeds.feed_set import FeedSet
from runhud.core.sources.files import indexer as indexer_module
from runhud.core.sources.files.broken_files import GRACE
from runhud.core.sources.files.cache import Cache
from runhud.core.sources.files.file_source import FileSource
from runhud.core.sources.files.indexer import Indexer
from runhud.core.sources.files.known_files import KnownFiles
from runhud.core.sources.files.loading import load
from runhud.core.sources.files.scan import stamp
from synthetic import (
    NOW,
    aisa,
    approval,
    cohorte,
    cohorte_request,
    confirm_gate,
    dry_run,
    engine_export,
    observation,
    one_of_each,
    own,
    plan,
    progress,
    report,
    run_id,
    write,
)
from waiting import PATIENCE


class Timer:
    now = 1_000.0

    def __call__(self):
        return self.now


def seen(indexer):
    indexer.refresh()
    indexer.commit()
    return {key.id: summary for key, summary in indexer.merger.runs.items()}


def fresh(runs, cache=None):
    indexer = Indexer([str(runs)], cache and Cache(cache))
    found = seen(indexer)
    if indexer.cache:
        indexer.cache.close()
    return found


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (cohorte(sequence=2, at=NOW - 9), cohorte(sequence=1)),
        (aisa(steps=3), aisa(steps=2)),
        (dry_run(), dry_run(status="running")),
        (progress(), progress(at=NOW - 1)),
        (own(at=NOW), own(at=NOW - 1)),
    ],
)
def test_the_higher_rank_beats_the_newer_file_and_the_loser_is_kept(runs, winner, loser):
    old, new = write(runs / "old.json", winner, at=1_000), write(runs / "new.json", loser)
    indexer = Indexer([str(runs)], live=True)
    assert [summary.location.path for summary in seen(indexer).values()] == [str(old)]
    old.unlink()
    assert [summary.location.path for summary in seen(indexer).values()] == [str(new)]
    new.unlink()
    assert seen(indexer) == {}


def test_copies_of_a_report_are_one_run_and_bare_observations_are_each_their_own(runs):
    write(runs / "history/1.json", report(observation()))
    write(runs / "live-report.json", {"report": report(observation())})
    write(runs / "bare.jsonl", observation(), observation())
    indexer = Indexer([str(runs)])
    seen(indexer)
    assert sorted(summary.kind for summary in indexer.merger.runs.values()) == ["campaign", "execution", "execution"]


def test_a_preview_adds_to_a_gate_but_never_opens_one(runs):
    write(runs / "request.json", cohorte_request())
    write(runs / "run.json", cohorte())
    assert fresh(runs)[run_id()].gate_summaries == ()
    write(runs / "run.json", cohorte(gates=[approval()]))
    assert load(fresh(runs)[run_id()]).run.gates[0].preview.text == "+new line"


def test_devthinks_sibling_files_come_and_go(runs):
    indexer = Indexer([str(runs)], live=True)
    write(runs / "a/progress.json", progress())
    write(runs / "b/confirmgates.json", [confirm_gate()])
    assert seen(indexer)["plan-1"].status == "running"
    write(runs / "a/plan.json", plan())
    gates = write(runs / "a/confirmgates.json", [confirm_gate()])
    summary = seen(indexer)["plan-1"]
    assert (summary.title, summary.status, summary.gate_summaries[0].id) == ("Pay the invoices", "waiting", "gate-1")
    gates.unlink()
    assert seen(indexer)["plan-1"].status == "running"


def test_a_half_written_file_keeps_its_run_and_is_reported_only_if_it_stays_so(runs):
    timer, file = Timer(), write(runs / "a.json", own())
    indexer = Indexer([str(runs)], live=True, timer=timer)
    seen(indexer)
    file.write_text('{"runhud": 1, "i')
    assert (seen(indexer)["loop"].status, indexer.problems()) == ("running", [])
    timer.now += GRACE
    assert [problem.path for problem in indexer.problems()] == [str(file)]
    assert seen(indexer)["loop"].held
    write(file, own(status="completed"))
    assert (seen(indexer)["loop"].status, indexer.problems()) == ("completed", [])


def test_two_same_size_writes_in_one_tick_of_a_coarse_clock_are_both_seen(runs, monkeypatch):
    """Such a filesystem gives both writes the same stamp."""
    monkeypatch.setattr("runhud.core.sources.files.scan.stamp", lambda _: 1_000 * 10**9 << 96)
    monkeypatch.setattr(indexer_module.time, "time", lambda: 1_000.5)
    timer = Timer()
    indexer = Indexer([str(runs)], live=True, timer=timer)
    write(runs / "a.json", own(title="first"))
    assert seen(indexer)["loop"].title == "first"
    write(runs / "a.json", own(title="later"))
    timer.now += 2
    indexer.work(1)
    assert [change.after.title for change in indexer.commit()] == ["later"]


def test_a_peek_reads_only_the_newest_and_a_scan_then_reads_the_rest(runs):
    for number in range(1, 6):
        write(runs / f"{number}/a.json", own(str(number)), at=number)
    indexer = Indexer([str(runs)], live=True, timer=Timer())
    indexer.files.peek(lambda: False, limit=2)
    indexer.work(1)
    assert sorted(change.after.key.id for change in indexer.commit()) == ["4", "5"]
    assert len(seen(indexer)) == 5


def test_a_first_load_reads_the_newest_first_however_slow_the_machine(runs, monkeypatch):
    for number in range(14):
        write(runs / f"{number}.json", own(str(number)), at=10 + number)
    indexer, order = Indexer([str(runs)], live=True, timer=Timer()), []
    monkeypatch.setattr(indexer, "work", lambda _: Indexer.work(indexer, -1))  # there is time for one file
    monkeypatch.setattr(indexer.files, "peek", lambda _, limit: KnownFiles.peek(indexer.files, lambda: False, limit))
    monkeypatch.setattr(indexer.merger, "put", lambda path, _: order.append(int(Path(path).stem)))
    source = FileSource(indexer, FeedSet([]), [], lambda _: None, poll=True)
    source.recall()
    for _ in range(14):
        source.step()
    assert order == list(reversed(range(14)))


def test_a_change_is_read_though_other_files_change_faster_than_they_can_be_read(runs):
    indexer = Indexer([str(runs)], live=True, timer=Timer())
    write(runs / "quiet.json", own("quiet"), at=1)
    for turn in range(3):
        for number in range(4):
            write(runs / f"{number}.json", own(str(number)), at=10 + turn)
        indexer.files.rescan()
        indexer.work(-1)  # there is time for one file
    assert "quiet" in {change.after.key.id for change in indexer.commit()}


def test_files_that_change_faster_than_they_can_be_read_do_not_pile_up_in_the_queue(runs, monkeypatch):
    monkeypatch.setattr("runhud.core.sources.files.read_queue._SPARE_ENTRIES", 100)
    indexer = Indexer([str(runs)], live=True, timer=Timer())
    for turn in range(30):
        for number in range(20):
            write(runs / f"{number}.json", own(str(number), title=f"Turn {turn}"), at=10 + turn)
        indexer.files.rescan()
        indexer.work(-1)  # there is time for one file
    assert len(indexer._queue._entries) < 200
    assert [run.title for run in seen(indexer).values()] == ["Turn 29"] * 20


def test_a_name_that_is_not_utf8(runs, cli):
    try:
        write(runs / os.fsdecode(b"caf\xe9/a.json"), dry_run())
    except OSError:
        pytest.skip("this filesystem allows only UTF-8 names")
    for _cold_then_warm in range(2):
        assert cli("list", "--json").json["runs"][0]["title"] == "caf\\xe9 dry-1"


def test_an_unreadable_subfolder_costs_only_itself(runs, monkeypatch):
    write(runs / "locked/a.json", own("a"))
    write(runs / "open/b.json", own("b"))
    scandir = os.scandir

    def refusing(path):  # permissions do not stop root, who runs CI
        if path.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    indexer = Indexer([str(runs)], live=True)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert list(seen(indexer)) == ["b"]
    assert indexer.problems() == [(str(runs / "locked"), "the folder cannot be read: Permission denied")]
    assert (sorted(seen(indexer)), indexer.problems()) == (["a", "b"], [])


def disturb(runs, chance):
    """One random change. Returns the paths that a watcher would report."""
    files, folders = sorted(runs.rglob("*.json")), sorted(path for path in runs.iterdir() if path.is_dir())
    target = chance.choice([runs, runs / f"d{chance.randrange(4)}"]) / f"{chance.randrange(5)}.json"
    events = [] if target.parent.exists() else [target.parent]
    target.parent.mkdir(exist_ok=True)
    document = chance.choice([own(f"r{chance.randrange(4)}", at=NOW + chance.randrange(99)), progress(), {"other": 1}])
    action = chance.choice(["write", "write", "plan", "partial", "rename", "delete", "move folder", "delete folder"])
    if action == "plan":
        return [*events, write(target.with_name("plan.json"), plan(objective=f"goal {chance.random()}"))]
    if action == "partial":
        target.write_text(json.dumps(document)[:9])
    elif action == "rename" and files:
        events.append(old := chance.choice(files))
        old.replace(target)
    elif action == "delete" and files:
        (target := chance.choice(files)).unlink()
    elif action == "move folder" and folders:
        events.append(old := chance.choice(folders))
        old.rename(target := runs / f"moved{chance.random()}")
    elif action == "delete folder" and folders:
        shutil.rmtree(target := chance.choice(folders))
    else:
        write(target, document)
    return [*events, target]


@pytest.mark.parametrize("seed", range(5))
def test_after_random_changes_the_live_catalog_equals_a_fresh_scan(runs, seed):
    chance, timer = random.Random(seed), Timer()
    live = Indexer([str(runs)], live=True, timer=timer)
    seen(live)

    def hear(events):
        if live.files.hint(map(str, events)):
            live.files.rescan()
        timer.now += GRACE
        live.work(1)
        live.commit()

    for _ in range(6):
        for _ in range(8):
            hear([event for _ in range(chance.randint(1, 3)) for event in disturb(runs, chance)])
        scanned = Indexer([str(runs)])
        seen(scanned)
        timer.now += GRACE
        assert (live.problems(), live.intake.ignored) == (scanned.problems(), scanned.intake.ignored)
        # A broken file's last good version is listed on purpose, so its writer now finishes.
        hear([write(runs / problem.path, own("mended", at=NOW)) for problem in scanned.problems()])
        seen(scanned)
        assert live.merger.runs == scanned.merger.runs


@pytest.fixture
def cached(runs, tmp_path):
    for name, document in one_of_each().items():
        write(runs / f"{name}.json", document, at=1_000)
    write(runs / "request.json", cohorte_request(), at=1_000)
    fresh(runs, tmp_path / "cache")
    return tmp_path / "cache"


def test_a_warm_cache_gives_the_same_runs_without_reading(runs, cached, monkeypatch):
    expected = fresh(runs)
    monkeypatch.setattr(indexer_module, "read_in_steps", None)
    assert fresh(runs, cached) == expected


def test_a_rewrite_with_the_same_size_and_time_is_not_served_from_the_cache(runs, cached):
    file = runs / "aisa.json"
    write(file, json.loads(file.read_text().replace("claim-1", "claim-2")), at=1_000)
    assert "claim-2" in fresh(runs, cached)


def swap_rows(file):
    with sqlite3.connect(file) as database:
        database.execute("update files set parts = (select max(parts) from files)")
    database.close()


@pytest.mark.parametrize(
    "damage",
    [os.unlink, swap_rows, lambda file: file.write_text("junk" * 999), lambda file: os.truncate(file, 5_000)],
)
def test_a_damaged_cache_never_changes_a_result(runs, cached, damage):
    damage(cached / "summaries.sqlite")
    assert fresh(runs, cached) == fresh(runs)


def test_an_unwritable_cache_is_mentioned_and_costs_nothing_else(runs, home, cli):
    write(runs / "a.json", own())
    for blocked in (".cache", "Library"):
        (home / blocked).touch()
    listed = cli("list", "--json")
    assert (listed.code, len(listed.json["runs"])) == (0, 1)
    assert "summary cache cannot be written" in listed.err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reads on several cores")
def test_reading_on_several_cores_gives_the_same_list(runs, cli, home):
    for name, document in one_of_each().items():
        write(runs / f"{name}.json", document, at=1_000)
    write(runs / "broken.json", {"runhud": 1}, at=1_000)
    on_one_core = cli("list", "--json")
    for entry in home.iterdir():
        shutil.rmtree(entry)
    # Only the workers can read: a file that is left to the parent process makes it crash.
    program = """
import os
from runhud.core.sources.files import indexer, parallel
from runhud.cli.main import main
parallel.WORTH_IT, os.sched_getaffinity, indexer.read_in_steps = 1, lambda _: {0, 1}, None
main()
"""
    on_two_cores = subprocess.check_output([sys.executable, "-c", program, "list", "--json"], text=True)
    grows_with_the_clock = re.compile(r'"seconds": [\d.]+')
    assert grows_with_the_clock.sub("", on_two_cores) == grows_with_the_clock.sub("", on_one_core.out)


_ENDLESS_READ = """
import os, time
from runhud.core.sources.files import parallel
from runhud.cli.main import main

def read_for_ever(path, _):
    print("reading", flush=True)
    while not time.sleep(0.01):
        yield 1

parallel.WORTH_IT, os.sched_getaffinity, parallel.read_in_steps = 1, lambda _: {0, 1}, read_for_ever
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_list_does_not_wait_for_its_workers_to_finish(runs, number):
    for name in "ab":
        write(runs / f"{name}.json", own(name), at=NOW)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _ENDLESS_READ, "list", runs], text=True, **pipes) as program:
        try:
            assert program.stdout.readline().startswith("reading")
            program.send_signal(number)
            _, errors = program.communicate(timeout=PATIENCE)
        finally:
            program.kill()
    assert (program.returncode, errors.strip()) == (128 + number, "")


def test_a_change_that_is_reported_under_a_links_name_is_seen_without_a_scan(runs):
    write(runs / "day/a.json", own(title="before"))
    (runs / "latest").symlink_to("day")
    live = Indexer([str(runs)], live=True)
    seen(live)
    write(runs / "day/a.json", own(title="after"))
    write(runs / "day/new/b.json", own("b"))
    live.files.hint([str(runs / "latest/a.json"), str(runs / "latest/new")])
    live.work(9)
    live.commit()
    assert sorted((run.title, run.location.path) for run in live.merger.runs.values()) == [
        ("after", str(runs / "day/a.json")),
        ("b", str(runs / "day/new/b.json")),
    ]


def copy_with_hard_links(runs):
    shutil.copytree(runs / "day.json", runs / "copy", copy_function=os.link)
    return "copy"


def replace_a_file_with_a_folder(runs):
    (runs / "a.json").unlink()
    write(runs / "a.json/b.json", own("b"))
    return "a.json"


def replace_a_folder_with_a_file(runs):
    shutil.rmtree(runs / "day.json")
    write(runs / "day.json", own("b"))
    return "day.json"


@pytest.mark.parametrize("change", [copy_with_hard_links, replace_a_file_with_a_folder, replace_a_folder_with_a_file])
def test_an_event_leaves_nothing_for_the_background_scan_to_find(runs, change):
    write(runs / "a.json", own("a"))
    write(runs / "day.json/c.json", own("c"))
    files = Indexer([str(runs)], live=True).files
    files.rescan()
    if files.hint([str(runs / change(runs))]):
        files.rescan()
    assert files.rescan() == 0


@pytest.mark.parametrize(
    ("watched", "file", "project"),
    [
        ("shop/runs", "shop/runs/billing/2026/a.json", "billing"),
        ("shop/runs", "shop/runs/a.json", "shop"),
        ("shop/evals", "shop/evals/a.json", "evals"),
        ("shop/runs/a.json", "shop/runs/a.json", "shop"),
    ],
)
def test_a_runs_project_comes_from_its_folder_unless_it_names_one(tmp_path, cli, watched, file, project):
    write(tmp_path / file, own(), engine_export() | {"run": engine_export()["run"] | {"project_id": "named"}}, at=NOW)
    for _cold_then_warm in range(2):
        assert {run["project"] for run in cli("list", watched, "--json").json["runs"]} == {project, "named"}
    assert cli("show", "loop", watched, "--json").json["run"]["project"] == project


def test_another_release_takes_nothing_from_the_cache(runs, tmp_path, monkeypatch):
    path = str(write(runs / "a.json", own(), at=NOW))
    fresh(runs, tmp_path / "cache")

    def is_cached():
        with closing(Cache(tmp_path / "cache")) as cache:
            return cache.get(path, stamp(os.stat(path))) is not None

    assert is_cached()
    monkeypatch.setattr("runhud.core.sources.files.cache.__version__", "99.0")
    assert not is_cached()


_HEAD_START = """
import os, pathlib, sys
from runhud.core.sources.feeds.feed_set import FeedSet
from runhud.core.sources.files.file_source import FileSource
from runhud.core.sources.files.indexer import Indexer
from runhud.core.sources.files import file_source, parallel
from runhud.core.sources.prices import Prices

os.sched_getaffinity, parallel._HEAD_START_PATIENCE, file_source._PEEK = lambda _: {0, 1}, 60, 60
indexer = Indexer([sys.argv[1]], priced=Prices({}, pathlib.Path.home()).priced)
source = FileSource(indexer, FeedSet([]), [], lambda _: None)
source.read_ahead()
source.recall()
runs = [(change.after.key.id, change.after.cost_estimated) for change in source.take_changes()]
print(runs, source.health().problems, "pydantic" in sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_another_process_reads_and_prices_the_first_rows_and_reports_no_half_written_file(runs):
    write(runs / "a.json", own("whole", usage=[{"model": "claude-sonnet-4-5", "input": 1_000}]), at=10)
    (runs / "b.json").write_text('{"runhud": 1, "id": "ha')
    printed = subprocess.run([sys.executable, "-c", _HEAD_START, runs], capture_output=True, text=True, check=True)
    assert printed.stdout == "[('whole', True)] [] False\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize(
    ("reading", "then", "printed"),
    [
        ("", "print(len(start.readings()))", "1\n"),
        ("parallel._read_small_files = lambda _: time.sleep(600)", "", ""),
    ],
    ids=["it is waited for", "it is slow"],
)
def test_the_head_start_reads_a_file_and_never_holds_up_the_exit(runs, reading, then, printed):
    program = f"""
import sys, time
from runhud.core.sources.files import parallel
parallel._cores, parallel._HEAD_START_PATIENCE = lambda: 2, {PATIENCE}
{reading}
start = parallel.HeadStart(sys.argv[1:], lambda _: None)
{then}
"""
    argv = [sys.executable, "-c", program, write(runs / "a.json", own())]
    assert subprocess.check_output(argv, text=True, timeout=PATIENCE) == printed


def test_runs_that_are_watched_share_their_words_and_equal_those_read_once(runs, tmp_path):
    for number in (1, 2):
        write(runs / f"{number}.json", cohorte(number), at=NOW)
    cache = Cache(tmp_path / "cache")
    read_once = seen(Indexer([str(runs)], cache))
    cache.close()
    watched = seen(Indexer([str(runs)], Cache(tmp_path / "cache"), live=True))
    first, second = watched.values()
    assert watched == read_once
    assert first.stage is second.stage and first.spent[0].model is second.spent[0].model


def test_an_indexer_that_never_catches_up_keeps_nothing_of_a_deleted_run(runs):
    indexer = Indexer([str(runs)], live=True)
    for number in range(3):
        write(runs / f"{number}.json", cohorte(number), at=NOW)
    indexer.files.rescan()
    indexer.work(0)
    ((_, first),) = indexer.commit()
    assert indexer.intake.newly_read == {first.key}
    os.unlink(first.location.path)
    indexer.files.rescan()
    indexer.commit()
    assert indexer.busy and not indexer.intake.newly_read
