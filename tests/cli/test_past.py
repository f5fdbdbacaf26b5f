"""Runs, and what they spent, outlive their files."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from layout import FIXTURES
from runhud.core.config import user_folders
from runhud.core.domain.past import PAST_EVALS
from runhud.core.domain.run import Tokens, Usage
from runhud.core.store.history.figures import Spent
from runhud.core.times import iso
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from synthetic import NOW, asking, dry_run, observation, one_of_each, own, progress, write
from waiting import until

ONE, TWO = map(conversation_id, (1, 2))
PRICED = [{"model": "claude-sonnet-4-5", "input": 100_000}]


@pytest.fixture
def listed(cli):
    """The flags of each run, present or past, by its id."""
    return lambda *where: {run["id"]: run["flags"] for run in cli("list", "--all", "--json", *where).json["runs"]}


@pytest.fixture
def spent(cli):
    return lambda *where: cli("spend", "--json", *where).json["total"]


@pytest.fixture
def record(watch):
    """Stores a version of each run that is there now."""
    return lambda: watch().stop()


def history_file():
    return user_folders().state / "history.sqlite"


def files_with(text, folder):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


def test_no_figure_of_any_format_changes_when_its_file_and_the_cache_go(runs, cli):
    write(runs / "shop/all.jsonl", *one_of_each(), own("priced", "completed", usage=PRICED))
    before = {run["key"]: run for run in cli("list", "--json").json["runs"]}
    spending = [cli("spend", "--json", "--by", by).json["rows"] for by in ("day", "project", "model")]
    shutil.rmtree(runs)
    shutil.rmtree(user_folders().cache)
    assert cli("list", "--json").json["runs"] == []
    after = {run["key"]: run for run in cli("list", "--all", "--json").json["runs"]}
    assert after.keys() == before.keys()
    for key, run in before.items():
        status = "unknown" if run["status"] in ("running", "queued", "waiting") else run["status"]
        assert after[key] == run | {"status": status, "flags": ["gone"], "attention": None, "gates": []}
    for by, rows in zip(("day", "project", "model"), spending, strict=True):
        assert cli("spend", "--json", "--by", by).json["rows"] == [row | {"past_runs": row["runs"]} for row in rows]


def test_the_stored_form_has_all_that_a_price_depends_on():
    assert Spent.__struct_fields__ == (*Tokens._fields, *Usage._fields[1:])


def test_estimates_are_priced_when_asked_and_months_add_up(runs, cli, spent, configure):
    path = write(runs / "a.jsonl", own("a", "completed", NOW, usage=PRICED), own("b", at=NOW + 40 * 86_400, cost_usd=4))
    assert spent()["cost_usd"] == pytest.approx(4.3)
    path.unlink()
    configure("[prices.claude-sonnet-4-5]\ninput = 10\noutput = 1\ncache_read = 1\ncache_write = 1")
    rows = cli("spend", "--by", "month", "--json").json["rows"]
    assert [(row["key"], row["cost_usd"]) for row in rows] == [("2026-02", 4), ("2026-01", pytest.approx(1))]
    assert spent("--filter", "month:2026-02")["cost_usd"] == 4
    assert "2 runs, 2 of them past" in cli("spend").out
    assert cli("spend", "--filter", "month:feb").code == 2


@pytest.mark.parametrize("command", [["list"], ["spend"], ["gates"], ["show", "loop"], ["wait", "loop"]])
def test_every_reading_command_remembers_unless_told_not_to(runs, cli, listed, command):
    path = write(runs / "a.json", own(status="completed"))
    assert cli(*command, "--no-history").code == 0
    assert not history_file().exists()
    cli(*command)
    path.unlink()
    assert listed() == {"loop": ["gone"]}


def test_a_past_run_is_shown_as_far_as_it_was_recorded(runs, cli, record):
    phases = [{"name": "Reindex", "status": "running"}]
    write(runs / "a.json", asking("recorded") | {"phases": phases})
    record()
    write(runs / "a.json", own("counted", "failed", phases=phases, tokens=9))
    cli("list")
    (runs / "a.json").unlink()
    shown = cli("show", "recorded", "--json").json
    assert ([(one["name"], one["status"]) for one in shown["phases"]], shown["gates"]) == ([("Reindex", "unknown")], [])
    assert "first seen" in cli("tail", "recorded").out
    assert "only its totals" in cli("show", "counted").out and cli("tail", "counted").code == 0
    compared = cli("compare", "counted")
    assert compared.code == 2 and "none of its versions was recorded" in compared.err
    assert cli("wait", "counted", "--timeout", "0").code == 124
    assert [(run["id"], run["title"]) for run in cli("history", "--json").json["runs"]] == [("recorded", "recorded")]


def test_a_present_run_wins_over_a_past_one_of_the_same_name(runs, cli, listed):
    write(runs / "a.json", own(project="old"))
    cli("list")
    write(runs / "a.json", own(project="new"))
    assert cli("show", "loop", "--json").json["run"]["project"] == "new"


def test_a_moved_run_counts_once_and_each_folder_keeps_its_own_past(runs, tmp_path, spent):
    first = write(runs / "a/x.json", own(status="completed", at=NOW, cost_usd=4))
    other = write(tmp_path / "runs-2/x.json", own(status="completed", cost_usd=50))
    spent(), spent(other.parent)
    moved = first.parent.rename(runs / "b")
    assert (spent()["cost_usd"], spent()["past_runs"]) == (4, 0)
    shutil.rmtree(moved)
    other.unlink()
    assert (spent()["cost_usd"], spent()["past_runs"], spent(other.parent)["cost_usd"]) == (4, 1, 50)


def test_falling_back_on_an_older_file_does_not_undo_what_is_remembered(runs, spent):
    old, new = write(runs / "1.json", own(at=NOW, cost_usd=1)), write(runs / "2.json", own(at=NOW + 9, cost_usd=5))
    for path in (new, old):
        spent()
        path.unlink()
    assert spent()["cost_usd"] == 5


def test_a_later_start_under_one_id_is_another_run(runs, cli, spent, listed, record):
    for start, cost in ((NOW, 40), (NOW + 60, 2)):
        phases = [{"name": f"spent {cost}"}]
        write(runs / "a.json", own(status="completed", at=start + 9, started=iso(start), cost_usd=cost, phases=phases))
        record()
    earlier = f"loop@{iso(NOW)}"
    assert (listed(), spent()["cost_usd"]) == ({"loop": [], earlier: ["gone"]}, 42)
    assert cli("show", f"runhud:{earlier}", "--json").json["phases"][0]["name"] == "spent 40"
    (runs / "a.json").unlink()
    assert listed() == {"loop": ["gone"], earlier: ["gone"]}
    assert cli("forget", earlier, "--yes").code == 0
    assert (spent()["cost_usd"], cli("show", "loop", "--json").json["phases"][0]["name"]) == (2, "spent 2")


@pytest.mark.parametrize("starts", [(None, NOW), (NOW, None), (NOW, NOW - 60)])
def test_a_start_that_comes_goes_or_is_put_back_is_the_same_run(runs, spent, starts):
    for step, start in enumerate(starts):
        write(runs / "a.json", own(at=NOW + step, started=iso(start), cost_usd=3))
        assert spent()["cost_usd"] == 3
    (runs / "a.json").unlink()
    assert spent()["cost_usd"] == 3


def test_a_later_start_releases_no_claim(runs, cli, decider):
    write(runs / "a.json", asking(at=NOW) | {"started": iso(NOW)})
    assert cli("approve", "push", "--yes").code == 0
    write(runs / "a.json", asking() | {"started": iso(NOW + 60)})
    assert (cli("approve", "push", "--yes").code, len(decider.calls)) == (1, 1)


def test_a_folder_keeps_its_past_however_it_is_reached(runs, tmp_path, listed, cli):
    (link := tmp_path / "link").symlink_to(runs)
    (tmp_path / "elsewhere").mkdir()
    (runs / "inner").symlink_to(tmp_path / "elsewhere")
    files = (
        write(runs / "shop/p.json", progress()),
        write(runs / "inner/a.json", own()),
    )  # one has its folder in its key
    cli("list", link)
    assert len(cli("list", "--all", "--json").json["runs"]) == 2
    for file in files:
        file.unlink()
    assert listed() == listed(link) == listed(tmp_path) == {"plan-1": ["gone"], "loop": ["gone"]}
    assert listed(tmp_path / "elsewhere") == {"loop": ["gone"]}
    (runs / "inner").unlink()
    assert "loop" in listed()


def test_a_feed_keeps_its_past_while_its_command_or_its_name_stays(runs, tmp_path, listed):
    def feed(name, *options, config="one.toml"):
        command = json.dumps(["cat", *options, str(tmp_path / "out")])
        (tmp_path / config).write_text(f'[[feed]]\nname = "{name}"\ncommand = {command}')
        return set(listed("--config", config))

    for id, name, options in (("1", "a", []), ("2", "a", ["--"]), ("3", "b", ["--"])):
        write(tmp_path / "out", dry_run(id))
        found = feed(name, *options)
    assert found == {"1", "2", "3"}
    assert feed("b", "-u", config="other.toml") == {"3"}


def test_a_source_that_cannot_be_read_proves_nothing(runs, listed):
    write(runs / "a.json", own("earlier"))
    listed()
    write(runs / "a.json", own())
    assert listed() == {"loop": [], "earlier": ["gone"]}
    (runs / "a.json").write_text('{"runhud": 1, "stat')
    shutil.rmtree(user_folders().cache)
    assert listed() == {"earlier": ["gone"]}


def test_a_run_where_no_scan_goes_is_not_past(runs, listed):
    hidden = write(runs / "node_modules/a.json", own())
    assert (listed(hidden), listed()) == ({"loop": []}, {})


def test_an_execution_that_was_removed_is_no_part_of_its_folder(runs, cli, record):
    write(runs / "1/a.json", observation("a"), at=NOW)
    write(runs / "1/b.json", observation("b"), at=NOW)
    write(runs / "2/a.json", observation("a"))
    removed = write(runs / "2/b.json", observation("b", failing="required-calls"))
    record()
    assert cli("compare", runs / "2").code == 1
    removed.unlink()
    shutil.rmtree(runs / "1")
    assert cli("compare", runs / "2", "--json").json["regressions"] == []


def test_a_locked_history_is_left_for_next_time(runs, cli, listed):
    write(runs / "a.json", own("earlier"))
    cli("list")
    path = write(runs / "b.json", own())
    with closing(sqlite3.connect(history_file())) as other:
        other.execute("begin immediate")
        result = cli("list", "--json")
    assert (len(result.json["runs"]), result.err) == (2, "")
    cli("list")
    path.unlink()
    assert listed()["loop"] == ["gone"]


def test_spend_says_when_the_past_cannot_be_read(runs, cli):
    write(runs / "a.json", own(cost_usd=1))
    history_file().parent.mkdir(parents=True)
    history_file().write_text("junk" * 999)
    assert cli("list", "--json").json["problems"] == []
    result = cli("spend", "--json").json
    assert result["total"]["cost_usd"] == 1 and "past runs cannot be read" in result["problems"][0]["message"]


@pytest.mark.parametrize(("version", "id", "status"), [(1, "dry-1", "failed"), (2, "nightly", "failed")])
def test_an_older_history_gives_its_runs_their_figures(runs, cli, version, id, status):
    history_file().parent.mkdir(parents=True)
    shutil.copy(FIXTURES / f"synthetic-history-v{version}.sqlite", history_file())
    recorded = cli("history", "--json").json["runs"]
    assert all(run["title"] for run in recorded)
    with closing(sqlite3.connect(history_file())) as database:
        (folder,) = {os.path.commonpath([place for (place,) in database.execute("select place from runs")])}
    user_folders().state.joinpath("paths.toml").write_text(f'paths = ["{folder}"]')
    past = cli("list", "--all", "--json", "--config", user_folders().state / "paths.toml").json["runs"]
    assert {run["id"] for run in past} == {run["id"] for run in recorded}
    assert {run["id"]: run["status"] for run in past}[id] == status


def test_a_format_3_file_opens_whole(cli, configure):
    """The fixture is synthetic. Once its format is released it is never regenerated."""
    history_file().parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "synthetic-history-v3.sqlite", history_file())
    configure('paths = ["/srv/shop/runs"]\n[prices.house]\ninput = 10\noutput = 10\ncache_read = 1\ncache_write = 10')
    past = {run["id"]: run for run in cli("list", "--all", "--json").json["runs"]}
    assert {id: past[id]["cost_usd"] for id in past if "sync" in id} == {"sync": 2, f"sync@{iso(NOW)}": 40}
    talk = past["00000000-0000-4000-8000-000000000001"]
    assert (talk["title"], talk["tokens"], talk["cost_usd"]) == ("Fix the totals", 35_200, pytest.approx(0.092))
    assert cli("show", "sync", "--json").json["phases"][0]["name"] == "Fetch"
    assert cli("history", "--json").json["decisions"][0]["preview"] == "git push origin main"
    assert not list(history_file().parent.glob("history.format-*"))


def test_past_runs_count_toward_the_usual_and_the_days_budget(runs, cli, watch, configure):
    configure("daily_budget_usd = 100")
    for night, cost in enumerate((500, 1, 2, 3, 9)):
        at = NOW + night if night else NOW - 3 * 86_400
        write(runs / "a.json", own(status="completed", at=at, started=iso(at), cost_usd=cost))
        cli("list")
    assert cli("show", "loop", "--json").json["usual"]["cost_usd"] == 2.5
    session = watch(clock=lambda: NOW + 9)
    until(lambda: session.snapshot.daily_budget.spent.usd == 15)
    session.store.note_dashboard()
    until(lambda: session.snapshot.usual(session.snapshot.newest[0]).runs == 4)


def test_a_past_run_shows_the_tokens_that_were_read_after_its_last_version(runs, cli, record):
    write(runs / "a.json", own("a", usage=[{"input": 100}]))
    record()
    write(runs / "a.json", own("a", "completed", usage=[{"input": 150, "output": 50}]))
    cli("list")
    (runs / "a.json").unlink()
    assert "tokens  200: 150 in, 50 out" in cli("show", "a").out


@pytest.mark.parametrize("field", ["why", "next"])
def test_a_word_finds_a_past_run_as_it_was_last_seen(runs, cli, record, field):
    for text in ("unknown", "connect ECONNREFUSED"):
        write(runs / "a.jsonl", own("a", "failed") | {field: text}, own("b", "failed", why="timeout"))
        record()
    (runs / "a.jsonl").unlink()
    assert [run["id"] for run in cli("list", "--all", "--json", "--filter", "has:econnref").json["runs"]] == ["a"]


# Conversations


def talk_in(home, id=ONE, prompt="Fix the totals", count=50_000, **options):
    talk = ClaudeTranscript(home / ".claude", id, time.time() - 600, **options)
    talk.prompt(prompt)
    talk.reply("The ledger is wrong.", tokens=Tokens(count))
    return talk


def test_of_a_conversation_only_its_figures_and_masked_title_are_left_anywhere(home, cli, record, configure):
    configure("[formats.claude-code]\nfollow = true")
    talk = talk_in(home, prompt="Deploy with API_TOKEN=hunter2hunter2")
    helper = talk_in(home, prompt="Search the ledger", agent="a1")
    record()
    assert files_with("ledger", user_folders().cache)
    talk.path.unlink(), helper.path.unlink()
    (run,) = cli("list", "--all", "--json").json["runs"]
    assert (run["title"], run["tokens"]) == ("Deploy with API_TOKEN=***", 100_000)
    assert files_with("ledger", home) == files_with("hunter2", home) == []
    assert cli("show", ONE).code == cli("tail", ONE).code == 0


@pytest.mark.parametrize("was_fork_seen", [True, False])
def test_a_fork_does_not_take_over_what_its_vanished_origin_spent(home, cli, spent, was_fork_seen):
    origin = talk_in(home)
    spent("--agents")
    fork = ClaudeTranscript(origin.home, TWO, origin.now + 60)
    for line in origin.path.read_text().splitlines():
        fork.append(json.loads(line) | {"sessionId": TWO})
    fork.prompt("Another way")
    fork.reply("Done.", tokens=Tokens(7))
    if was_fork_seen:
        spent("--agents")
    for path in (origin.path, fork.path):
        path.unlink()
        runs = cli("list", "--all", "--agents", "--json").json["runs"]
        assert {run["id"]: run["tokens"] for run in runs} == {ONE: 50_000, TWO: 7}


@pytest.mark.parametrize("first", [0, 1])
def test_a_conversation_keeps_what_it_spent_in_files_that_go_one_by_one(home, cli, spent, first):
    talks = [talk_in(home), talk_in(home, prompt="Look", count=300, agent="a1")]
    before = spent("--agents")
    for talk in (talks[first], talks[1 - first]):
        talk.path.unlink()
        assert spent("--agents") | {"past_runs": 0} == before
        assert [run["title"] for run in cli("list", "--all", "--agents", "--json").json["runs"]] == ["Fix the totals"]


def test_a_conversation_that_goes_on_after_losing_a_file_adds_to_what_it_spent(home, spent):
    talk, helper = talk_in(home), talk_in(home, count=300, agent="a1")
    helper.model = "claude-haiku-4-5"
    helper.reply("Found.", tokens=Tokens(9_000))
    spent("--agents")
    helper.path.unlink()
    talk.now += 60
    talk.reply("More.", tokens=Tokens(4_000))
    assert spent("--agents")["tokens"] >= 63_000


# Forgetting


def test_forget_leaves_nothing_of_the_run_and_all_of_the_others(runs, home, cli, record, decider, listed, tmp_path):
    write(runs / "a.json", asking("night-7", what="drop the Zebra table") | {"title": "Zebra ranking"})
    write(runs / "b.json", asking("other", gate="merge"))
    record()
    for gate in ("push", "merge"):
        assert cli("deny", gate, "--yes", "--reason", "Zebra" if gate == "push" else "no").code == 0
    refused = cli("forget", "night-7", "--yes")
    assert refused.code == 1 and "still in" in refused.err
    (runs / "a.json").unlink()
    assert cli("forget", "night-7").code == 2  # it would ask, and there is no terminal
    os.chdir(home)
    result = cli("forget", "night-7", "--yes")
    assert result.code == 0 and "1 version and 1 decision" in result.out and "A fingerprint of 1" in result.out
    assert files_with("Zebra", home) == files_with("night-7", home) == []
    recorded = cli("history", "--json").json
    assert [run["id"] for run in recorded["runs"]] == [made["run"] for made in recorded["decisions"]] == ["other"]
    assert listed(runs) == {"other": []}


def test_forget_erases_whatever_else_a_decision_holds(runs, home, cli, decider):
    path = write(runs / "a.json", asking(preview="Zebra"))
    cli("approve", "push", "--yes")
    path.unlink()
    with closing(sqlite3.connect(history_file())) as database, database:
        database.execute(
            "update decisions set always = 'Zebra', granted = 'Zebra', message = 'Zebra', project = 'Zebra'"
        )
    assert cli("forget", "loop", "--yes").code == 0
    assert files_with("Zebra", home) == []


def test_a_forgotten_claim_holds_if_its_request_comes_back_and_ends_as_any_other(runs, cli, decider):
    path = write(runs / "a.json", asking(at=NOW))
    assert cli("approve", "push", "--yes").code == 0
    path.unlink()
    assert cli("forget", "loop", "--yes").code == 0
    write(path, asking(at=NOW))
    assert cli("gates", "--json").json["gates"][0]["decision"]
    assert (cli("deny", "push", "--yes").code, len(decider.calls)) == (1, 1)
    assert "approval" in cli("history").out
    write(path, own(at=NOW + 1))
    cli("list")
    write(path, asking(at=NOW + 2))
    assert cli("deny", "push", "--yes").code == 0


def test_forget_reaches_the_copy_that_a_migration_made(home, cli):
    history_file().parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "synthetic-history-v2.sqlite", history_file())
    assert cli("forget", "loop", "--yes").code == 0
    assert files_with("squash", home) == []
    with closing(sqlite3.connect(history_file().with_name("history.format-2.sqlite"))) as copy:
        left = {run for (run,) in copy.execute("select run from versions")}
    assert "nightly" in left and "loop" not in left


def test_forget_does_not_guess_between_folders(runs, tmp_path, cli, listed):
    for step, name in enumerate("ab"):
        path = write(tmp_path / name / "x.json", own(at=NOW + step))
        cli("list", path.parent)
        path.unlink()
    assert "several folders" in cli("forget", "loop", "--yes").err
    assert cli("forget", "loop", "a", "--yes").code == 0
    assert (listed("a"), listed("b")) == ({}, {"loop": ["gone"]})


# Failures that nobody has seen


def test_a_failure_waits_for_a_dashboard_and_then_for_the_usual_hours(runs, watch, cli):
    day, now = 86_400, [NOW]

    def dashboard():
        session = watch(clock=lambda: now[0])
        session.store.note_dashboard()
        session.store.include_past("test", PAST_EVALS, wait=True)
        return session

    def needing_you():
        session = dashboard()
        session.stop()
        return {summary.key.id for summary, _ in session.snapshot.board.urgent}

    write(runs / "old.json", own("old", "failed", NOW - 2 * day))
    write(runs / "seen.json", own("seen", "failed", NOW - 60))
    assert needing_you() == {"seen"}
    write(runs / "kept.json", own("kept", "failed", NOW + day))
    write(runs / "lost.json", own("lost", "failed", NOW + day))
    assert {run["id"] for run in cli("list", "--json").json["runs"] if run["attention"]} == {"kept", "lost"}
    for name in ("lost", "seen"):
        (runs / f"{name}.json").unlink()
    now[0] += 3 * day
    assert needing_you() == {"kept", "lost"}
    now[0] += day - 60
    assert needing_you() == {"kept", "lost"}
    now[0] += 120
    assert needing_you() == set()


def test_a_missed_failure_can_be_dismissed_and_stays_so_when_its_id_is_taken(runs, watch, cli):
    session = watch(clock=lambda: NOW)
    session.store.note_dashboard()
    until(lambda: history_file().exists() and session.history.database.select("select * from dashboards"))
    session.stop()
    write(runs / "a.jsonl", *(own(id, "failed", NOW + 60, started=iso(NOW)) for id in ("first", "second")))
    assert cli("dismiss", "first").code == 0
    write(runs / "a.jsonl", own("first", "completed", NOW + 99, started=iso(NOW + 70)))

    def needing_you():
        return [run["id"] for run in cli("list", "--all", "--json").json["runs"] if run["attention"]]

    assert needing_you() == ["second"]
    assert "dismissed" in cli("dismiss", "second").out
    assert needing_you() == []
