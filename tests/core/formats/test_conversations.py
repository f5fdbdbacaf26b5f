"""Claude Code and Codex, on synthetic transcripts."""

import fcntl
import json
import os
import random
import shutil
import subprocess
import sys
import time

import pytest
from runhud.cli.output import progress
from runhud.core.domain.run import Tokens
from runhud.core.sources.files import combining, json_values, parallel, reading, scan
from runhud.core.sources.files.indexer import Indexer
from runhud.core.system import compression
from runhud.demo.transcripts import ClaudeTranscript, CodexRollout, conversation_id
from synthetic import append, own, write
from waiting import until

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ONE, TWO, THREE = map(conversation_id, (1, 2, 3))
A, B, C = Tokens(1, 20, 300, 4_000), Tokens(2, 30, 400, 5_000), Tokens(3, 40, 500, 6_000)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def usage(*parts):
    return Tokens(*map(sum, zip(*parts, strict=True)))._asdict()


@pytest.fixture
def claude(home):
    return ClaudeTranscript(home / ".claude", ONE, time.time() - 30)


@pytest.fixture
def codex(home):
    return CodexRollout(home / ".codex", ONE, time.time() - 30)


@pytest.fixture
def listed(cli):
    """The runs by id, which are the same from the files and from the cache."""

    def runs(*paths):
        cold, warm = (cli("list", "--json", *(paths or ["--agents"])).json for _ in range(2))
        for run in (*cold["runs"], *warm["runs"]):
            del run["seconds"]  # a running run's go on
        assert cold == warm and cold["problems"] == []
        return {run["id"]: run for run in cold["runs"]}

    return runs


@pytest.fixture
def state(listed):
    return lambda: (lambda run: (run["status"], run["attention"]))(listed()[ONE])


@pytest.fixture
def process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        yield child
        child.kill()


def compress(path):
    path.with_name(path.name + ".zst").write_bytes(zstd.compress(path.read_bytes()))
    return path.with_name(path.name + ".zst")


def test_claude_counts_each_reply_once_with_its_sub_agents_and_compaction(claude, listed):
    claude.prompt("Fix the totals")
    claude.result(claude.reply("Looking.", "Bash", {"command": "ls"}, A))
    so_far = claude.path.read_text()
    claude.helper("a1", "Survey").reply("Found it.", tokens=B)
    with claude.path.open("a") as file:
        file.write(so_far)
    claude.reply("Done.", tokens=A)
    side = ClaudeTranscript(claude.home, ONE, claude.now, agent="model-calls")
    side.path = side.path.with_name("model-calls") / "calls.jsonl.record"
    side.path.parent.mkdir()
    side.line("attachment", attachment={"sent": {"model": "claude-sonnet-4-5"}})
    side.line("attachment", attachment={"came": {"usage": {"input_tokens": 7, "output_tokens": 9}}})
    run = listed()[ONE]
    assert run["usage"] == usage(A, B, A, Tokens(7, 9)) and run["tokens"] == 14_090
    assert (run["title"], run["project"], run["status"]) == ("Fix the totals", "shop", "completed")


def test_only_what_the_user_typed_is_a_turn(claude, cli):
    claude.prompt("Caveat", isMeta=True)
    claude.prompt("<command-name>/model</command-name>")
    claude.prompt("<local-command-stdout>Set</local-command-stdout>")
    claude.prompt("First")
    claude.reply("Going.", "Bash", {"command": "make"})
    claude.prompt("[Request interrupted by user for tool use]")
    claude.prompt("A summary", isCompactSummary=True)
    claude.prompt(
        "<command-message>x</command-message><command-name>/review</command-name><command-args>7</command-args>"
    )
    claude.helper("a1", "Survey").reply("Found it.", tokens=B)
    claude.reply("Fine.")
    claude.prompt("It finished", origin={"kind": "task-notification"})
    claude.reply("Noted.")
    phases = cli("show", ONE, "--agents", "--json").json["phases"]
    assert [(phase["name"], phase["status"]) for phase in phases] == [
        ("1. First", "cancelled"),
        ("2. /review 7", "completed"),
    ]
    assert [(agent["name"], agent["tokens"]) for agent in phases[1]["agents"]] == [("Survey", sum(B))]


def test_claudes_title_plan_and_present_call_are_shown(claude, cli):
    claude.prompt("Fix it")
    claude.append({"type": "custom-title", "customTitle": "Mine", "sessionId": ONE})
    claude.append({"type": "ai-title", "aiTitle": "Its own", "sessionId": ONE})
    for id, subject in enumerate(("Read", "Write", "Dropped"), 1):
        call = claude.reply("", "TaskCreate", {"subject": subject})
        claude.result(call, toolUseResult={"task": {"id": str(id), "subject": subject}})
    for id, status in (("1", "completed"), ("3", "deleted")):
        claude.result(claude.reply("", "TaskUpdate", {"taskId": id, "status": status}))
    claude.reply("Testing.", "Bash", {"command": "make test"}, A)
    shown = cli("show", ONE, "--agents").out
    for text in (
        "● Mine",
        "Now   Bash: make test",
        "shop · main",
        "✓ Read  1/2 done",
        "○ Write",
        "its limit is not recorded",
    ):
        assert text in shown


def test_claudes_own_cost_counts_until_a_reply_follows_it(claude, listed):
    claude.prompt("Hello")
    claude.reply("Hi.", tokens=Tokens(input=100_000))
    claude.exit(5)
    assert (listed()[ONE]["cost_usd"], listed()[ONE]["cost_estimated"]) == (5, False)
    claude.prompt("Again")
    claude.reply("Hi.", tokens=Tokens(input=300_000))  # a long request, at twice the price
    assert (listed()[ONE]["cost_usd"], listed()[ONE]["cost_estimated"]) == (pytest.approx(0.3 + 1.8), True)


def test_a_summary_has_usage_by_day_and_model_with_its_share_of_the_cost(claude, watch, configure):
    configure("[formats.claude-code]\nfollow = true")
    claude.now -= 3 * 86_400
    claude.prompt("Hello")
    claude.reply("Hi.", tokens=Tokens(input=100))
    claude.now += 2 * 86_400
    claude.helper("a1", "Survey").reply("Found it.", tokens=Tokens(input=300))
    claude.exit(2)
    run = watch().snapshot.newest[0]
    first, second = run.spent
    assert [(one.model, one.tokens.input) for one in run.spent] == [
        ("claude-sonnet-4-5", 100),
        ("claude-haiku-4-5", 300),
    ]
    assert [cost.usd for cost in run.costs] == pytest.approx([1, 1])
    assert second.at - first.at == 2 * 86_400


def test_a_fork_has_neither_the_tokens_nor_the_cost_of_its_origin(claude, listed):
    fork = ClaudeTranscript(claude.home, TWO, claude.now, model="house")
    for talk, copied in ((claude, {}), (fork, {"requestSessionId": ONE})):
        talk.prompt("Name the shop")
        talk.reply("Corner Shop.", tokens=A, **copied)
    claude.exit(1, sum(A))
    claude.prompt("After the fork")
    claude.reply("Tiny Mart.", tokens=C)
    claude.exit(4, sum(A) + sum(C))
    fork.prompt("Fancier")
    fork.reply("Emporium.", tokens=B)
    fork.exit(1.25, sum(A) + sum(B))
    assert {id: (run["usage"], run["cost_usd"]) for id, run in listed().items()} == {
        ONE: (usage(A, C), 4),
        TWO: (usage(B), 0.25),
    }
    claude.path.unlink()
    assert listed()[TWO]["cost_usd"] is None


def test_an_api_error_is_the_runs_why(claude, cli):
    claude.prompt("Hello")
    claude.line("system", subtype="api_error", error={"formatted": "529 Overloaded"})
    assert "retrying: 529 Overloaded" in cli("show", ONE, "--agents").out
    claude.model = "<synthetic>"
    claude.reply("API Error: 529", isApiErrorMessage=True)
    shown = cli("show", ONE, "--agents", "--json").json
    assert (shown["run"]["status"], shown["run"]["tokens"], shown["why"]) == ("error", None, "API Error: 529")


@on_linux
def test_claudes_status_follows_its_process(claude, state, process):
    claude.now -= 600
    claude.prompt("Run the slow tests")
    call = claude.reply("Running.", "Bash", {"command": "make test"})
    assert state() == ("running", "stale")
    for fields, expected in [
        ({}, ("running", None)),
        ({"pidDomain": "linux:elsewhere:pid:[1]"}, ("running", "stale")),
        ({"procStart": "1"}, ("error", "failed")),  # another process has its id
    ]:
        claude.say_status(process.pid, "busy", **fields)
        assert state() == expected
    claude.say_status(process.pid, "waiting", waitingFor="permission prompt")
    assert state() == ("waiting", "blocked")
    claude.result(call)
    helper = claude.helper("a1", "In the background")
    claude.reply("They pass.")
    claude.say_status(process.pid, "busy")
    assert state() == ("running", None)
    helper.reply("Done too.")
    assert state() == ("idle", "your-turn")
    process.kill()
    process.wait()
    assert state() == ("completed", None)


@on_linux
def test_a_watcher_notices_a_crash_and_a_resumption(claude, process, watch, configure):
    configure("[formats.claude-code]\nfollow = true")
    session = watch()

    def becomes(status):
        until(lambda: [(run.status, bool(run.location.lives)) for run in session.snapshot.newest] == [(status, True)])

    claude.prompt("Hello")
    claude.say_status(process.pid, "busy")
    becomes("running")
    process.kill()
    becomes("error")
    claude.say_status(os.getpid(), "busy")
    becomes("running")


@on_linux
def test_codexs_status_follows_its_lock(codex, state):
    codex.now -= 600
    codex.prompt("Run the slow tests")
    assert state() == ("running", "stale")
    (codex.home / "thread-writer-locks").mkdir()
    with (codex.home / f"thread-writer-locks/{ONE}.lock").open("w") as lock:
        assert state() == ("error", "failed")
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert state() == ("running", None)
        codex.finish("They pass.")
        assert state() == ("idle", "your-turn")
    assert state() == ("completed", None)
    codex.prompt("Again")
    codex.event("turn_aborted")
    assert state() == ("cancelled", None)
    codex.prompt("Again")
    codex.event("task_complete", error={"message": "High demand"})
    assert state() == ("error", "failed")


@pytest.mark.parametrize("recorded", [True, False], ids=["current", "old"])
def test_codex_counts_a_sub_agent_and_a_fork_without_what_they_copied(codex, listed, recorded):
    codex.prompt("Add VAT", turn=ONE + "0")
    codex.spend(A, recorded=recorded)
    history = codex.path.read_text()
    append(codex.path, *map(json.loads, history.splitlines()[-2:]))  # repeated lines
    codex.event("token_count", info=None)
    spawned = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": ONE}}}}
    if recorded:
        spawned = {"session_id": ONE, "parent_thread_id": ONE, "subagent_history_start_ordinal": 9}
    for id, session, tokens in ((TWO, spawned, B), (THREE, {}, C)):
        child = CodexRollout(codex.home, id, codex.now, forked_from_id=ONE, **session)
        for line in map(json.loads, history.splitlines()):
            child.line(line["type"], **line["payload"])
        for _ in range(2):
            child.event("turn_aborted")
        child.prompt("Its own task")
        child.spend(tokens, recorded=recorded)
        child.finish("Done.")
    codex.finish("Done.")
    runs = listed()
    assert {id: (run["usage"], run["status"]) for id, run in runs.items()} == {
        ONE: (usage(A, B), "completed"),
        THREE: (usage(C), "completed"),
    }
    shutil.copytree(codex.path.parent, codex.home / "archived_sessions")
    for path in (codex.home / "archived_sessions").glob("*.jsonl"):
        compress(path)
    assert listed()[ONE]["usage"] == usage(A, B)
    for path in codex.home.rglob("rollout*.jsonl"):
        path.unlink()
    assert listed()[ONE]["usage"] == usage(A, B)


def test_codexs_title_plan_context_and_quota_are_shown(codex, cli):
    codex.prompt("Add VAT")
    codex.name("First name")
    codex.name("VAT")
    codex.plan([('Read "cart"', "completed"), ("Write vat.py", "in_progress")])
    codex.run("make test")
    codex.spend(Tokens(input=129_000, output=200), quota=96)
    shown = cli("show", ONE, "--agents", "--json").json
    assert [(one["name"], one["used"], one["limit"]) for one in shown["budgets"]] == [
        ("context", 129_200, 258_400),
        ("quota 5h", 96, 100),
    ]
    assert (shown["run"]["title"], shown["run"]["budget_used"], shown["run"]["attention"]) == ("VAT", 0.5, "budget")
    for text in ("Now   exec_command: make test", '✓ Read "cart"  1/2 done', "● Write vat.py"):
        assert text in cli("show", ONE, "--agents").out


def tail(cli, id):
    return [(one["agent"], one["kind"], one["text"]) for one in cli("tail", id, "--agents", "--json").json["events"]]


def test_claudes_events_include_its_sub_agents(claude, cli):
    claude.prompt("Fix it")
    claude.append({"type": "api-request-message", "message": {"role": "user", "content": "Fix it"}})
    call = claude.reply("Looking.", "Bash", {"command": "make test"})
    claude.now += 1
    claude.helper("a1", "Survey").reply("Found it.")
    claude.now += 1
    claude.result(call, "2 failed", failed=True)
    claude.say_status(os.getpid(), "busy")
    assert tail(cli, ONE) == [
        (None, "prompt", "Fix it"),
        (None, "reply", "Looking."),
        (None, "tool", "Bash: make test"),
        ("Survey", "prompt", "Survey"),
        ("Survey", "reply", "Found it."),
        (None, "error", "2 failed"),
    ]


def test_codexs_events_are_read_from_compressed_files_and_leave_out_what_was_copied(codex, cli):
    codex.prompt("Fix it")
    codex.result(codex.run("make test"), "2 passed")
    session = {"parent_thread_id": ONE, "agent_path": "/main/survey", "subagent_history_start_ordinal": 4}
    helper = CodexRollout(codex.home, TWO, codex.now + 1, **session)
    helper.prompt("Fix it")
    helper.prompt("Survey")
    for talk in (codex, helper):
        compress(talk.path)
    codex.path.unlink()
    assert tail(cli, ONE) == [
        (None, "prompt", "Fix it"),
        (None, "tool", "exec_command: make test"),
        (None, "result", "2 passed"),
        ("survey", "prompt", "Survey"),
    ]


def test_a_damaged_or_huge_compressed_file_is_named(codex, cli, monkeypatch):
    codex.prompt("Hello")
    packed = compress(codex.path)
    codex.path.unlink()
    monkeypatch.setattr(compression, "UNPACKED_LIMIT", 100)
    assert "too large" in cli("list", "--agents").out
    packed.write_bytes(packed.read_bytes()[:-9])
    assert "damaged or cut short" in cli("list", "--agents").out


def result(id, **fields):
    models = {"claude-sonnet-4-5": {"inputTokens": 5, "outputTokens": 6, "cacheReadInputTokens": 7}}
    return {
        "duration_api_ms": 1,
        "session_id": id,
        "total_cost_usd": 0.5,
        "modelUsage": models,
        "type": "result",
    } | fields


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_headless_output(runs, listed, encoding):
    init = {"type": "system", "subtype": "init", "session_id": "streamed", "cwd": "/srv/shop"}
    reply = {"id": "m", "model": "m", "content": [], "usage": {"output_tokens": 1}}
    stream = [init, {"type": "assistant", "message": reply, "session_id": "streamed"}, result("streamed")]
    stream += [result("failed", is_error=True), result("aborted", is_error=True, terminal_reason="aborted_tools")]
    spent = {"input_tokens": 12, "cached_input_tokens": 7, "output_tokens": 6}
    events = [{"type": "thread.started", "thread_id": "codex"}, {"type": "turn.started"}]
    events += [{"type": "error", "message": "Reconnecting"}, {"type": "turn.completed", "usage": spent}]
    for name, text in {
        "pretty.json": json.dumps(result("pretty"), indent=2, sort_keys=True),
        "verbose.json": json.dumps([init | {"session_id": "verbose"}, result("verbose")]),
        "several.jsonl": "\r\n".join(map(json.dumps, stream)),
        "exec.jsonl": "\n".join(map(json.dumps, events)) + "\n",
    }.items():
        (runs / name).write_text(text, encoding=encoding)
    found = listed(runs)
    statuses = dict.fromkeys(("pretty", "verbose", "streamed", "codex"), "completed")
    assert {id: run["status"] for id, run in found.items()} == statuses | {"failed": "error", "aborted": "cancelled"}
    assert [run["usage"] for run in found.values()] == [usage(Tokens(5, 6, 7))] * 6
    assert (found["pretty"]["cost_usd"], found["codex"]["cost_usd"]) == (0.5, None)


def test_saved_output_and_its_transcript_are_one_run_and_a_quotation_of_it_is_none(claude, runs, listed):
    claude.prompt("Hello")
    claude.reply("Hi.", tokens=A)
    write(runs / "out.json", result(ONE))
    write(runs / "loop.json", {"details": result(TWO)} | own())
    assert {id: run["usage"] for id, run in listed(runs, "--agents").items()} == {ONE: usage(A), "loop": None}


def test_an_unknown_line_is_skipped_and_a_bad_one_costs_that_line(claude, cli):
    claude.prompt("Half a pair: \ud83d")
    claude.append({"type": "novelty", "message": 7, "timestamp": []})
    claude.reply("One.", tokens=A)
    claude.reply("Two.", tokens=Tokens(input=-1))
    with claude.path.open("a") as file:
        file.write(f'\n{{"sessionId": "{ONE}", "mess\n')
    claude.reply("x" * 600_000, tokens=B)
    listing = cli("list", "--agents", "--json").json
    assert listing["runs"][0]["usage"] == usage(A, B)
    first, second = (problem["message"] for problem in listing["problems"])
    assert first.startswith("line 4: ") and "message.usage.input_tokens" in first and second.startswith("line 6")
    assert cli("wait", ONE, "--agents", "--timeout", "20").code == 0


def test_reading_in_any_pieces_gives_what_reading_whole_does(claude, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "FOLLOWED_FROM", 1)
    monkeypatch.setattr(json_values, "WINDOW", 700)
    monkeypatch.setattr(json_values, "_LONGEST_QUICK_LINE", 1_500)
    for turn in range(8):
        claude.prompt(f"Turn {turn} é")
        claude.result(claude.reply("Looking.", "Bash", {"command": "ls"}, A), "x" * 300 * turn)
        with claude.path.open("a") as file:
            file.write(["", "\n", "oops\n", "7\n"][turn % 4])
    content, path, chance = claude.path.read_bytes(), str(claude.path), random.Random(1)
    whole = reading.read(path)
    for _ in range(10):
        claude.path.write_bytes(b"")
        pieces, ends = reading.Reading(), [*sorted(chance.sample(range(1, len(content)), 12)), len(content)]
        for start, end in zip([0, *ends], ends, strict=False):
            with claude.path.open("ab") as file:
                file.write(content[start:end])
            pieces = reading.read(path, pieces.position)
        assert (pieces.fragments[0].location.folded, pieces.problems) == (
            whole.fragments[0].location.folded,
            whole.problems,
        )
    assert whole.fragments[0].tokens == 8 * sum(A) and len(whole.problems) == 4


def test_nothing_is_built_again_when_warm(claude, codex, listed, cli, monkeypatch):
    claude.prompt("Hello")
    claude.helper("a1", "Survey").reply("Found it.")
    claude.say_status(os.getpid(), "busy")
    codex.prompt("Hello")
    codex.name("Named")
    os.utime(claude.home / f"sessions/{os.getpid()}.json", (claude.now + 0.5,) * 2)
    first = cli("list", "--agents").out
    monkeypatch.setattr(combining, "combine", None)
    assert "Named" in first and cli("list", "--agents").out.count("running") == 2


def test_a_few_long_files_are_read_side_by_side(runs, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    files = [write(runs / f"{name}.json", own(name, title="x" * 1_000)) for name in "ab"]
    stamps = {str(file): scan.stamp(file.stat()) for file in files}
    monkeypatch.setattr(parallel, "_FILE_BYTES", 1)
    assert not parallel._batches(stamps, lambda _: None)
    monkeypatch.setattr(parallel, "WORTH_IT_BYTES", 2_000)
    monkeypatch.setattr(parallel, "_MOST_BYTES", 1_000)
    assert len(parallel._batches(stamps, lambda _: None)) == 2


def test_the_cache_is_private_and_holds_no_output_or_long_text(claude, home, listed):
    claude.prompt("word " * 100 + "late-in-a-prompt")
    claude.result(
        claude.reply("word " * 100 + "late-in-a-reply" + " word" * 100, "Write", {"content": "a-files-text"}),
        "output" * 9_000,
    )
    unanswered = {"file_path": "word/" * 100 + "late-in-a-path", "content": "a-files-text"}
    claude.reply("word " * 100 + "late-in-a-reply" + " word" * 100, "Write", unanswered)
    listed()
    ours = [home / ".cache/runhud", *(home / ".cache/runhud").iterdir()]
    assert [path.stat().st_mode & 0o077 for path in ours] == [0] * len(ours)
    content = b"".join(path.read_bytes() for path in ours[1:])
    assert b"word word" in content
    assert not [text for text in (b"late-in", b"a-files-text", b"outputoutput") if text in content]


PRIVATE = {
    ".claude": (
        ".credentials.json",
        "settings.json",
        "history.jsonl",
        "ide/1.json",
        "sessions/1.key.json",
        "projects/p/x.json",
    ),
    ".codex": ("auth.json", "hooks.json", "history.jsonl", "log/a.json", "sessions/a.json"),
}


@pytest.fixture
def homes(home, claude):
    """Each private file holds a run, which would be listed if the file were opened."""
    claude.prompt("Hello")
    CodexRollout(home / ".codex", TWO, claude.now).prompt("Hello")
    for folder, names in PRIVATE.items():
        for name in names:
            write(home / folder / name, own(name))
    write(home / ".claude.json", own("beside"))
    return home


def test_only_transcripts_are_opened_however_a_home_is_named(homes, listed, tmp_path, runs, monkeypatch):
    assert listed(runs) == {}
    for name in PRIVATE:
        shutil.copytree(homes / name, tmp_path / "copies" / name[1:])
        (runs / name[1:]).symlink_to(homes / name)
    (homes / ".codex/hooks.json").rename(tmp_path / "dotfile.json")
    (homes / ".codex/hooks.json").symlink_to(tmp_path / "dotfile.json")
    (runs / "key.json").symlink_to(homes / ".codex/auth.json")
    globbed = [path for name in PRIVATE for path in (homes / name).iterdir() if path.name not in ("ide", "log")]
    for paths in ([], [homes], [homes / ".claude", homes / ".codex"], [tmp_path / "copies"], [runs], globbed):
        assert set(listed(*paths)) == {ONE, TWO}
    shutil.rmtree(runs)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "missing"))
    assert set(listed()) == {ONE}


def test_a_users_own_runs_in_or_beside_a_home_are_still_read(homes, runs, listed):
    write(homes / ".claude/runs/a.json", own("inside"))
    write(runs / ".claude/runs/a.json", own("in-a-project"))
    write(runs / "auth.json", own("auth"))
    assert set(listed(runs, homes / ".claude/runs")) == {"inside", "in-a-project", "auth"}


def test_a_watched_home_keeps_new_private_files_shut(homes, claude):
    indexer = Indexer([str(homes / ".claude")])
    indexer.refresh()
    paths = [write(homes / ".claude" / name, own(name)) for name in ("new.json", "backups/a.json", "projects/q/a.json")]
    later = ClaudeTranscript(claude.home, THREE, claude.now)
    later.prompt("Hello")
    hints = [*paths, *(path.parent for path in paths[1:]), later.path]
    indexer.files.hint(map(str, hints))
    assert set(indexer.files.stamps) == {str(claude.path), str(later.path)}


def test_a_first_read_says_how_far_it_has_come(homes, cli, monkeypatch):
    said = []
    monkeypatch.setattr(progress.status_line, "say", said.append)
    assert cli("list", "--agents").err == ""
    assert "reading, 2 of 2 files" in said


async def test_the_empty_state_offers_agents(dashboard):
    async with dashboard() as hud:
        await hud.sees("runhud --agents")


async def test_a_long_conversation_opens_on_its_latest_turn_and_follows_it(runs, dashboard):
    talk = ClaudeTranscript(runs, ONE, time.time())
    for turn in range(1, 301):
        talk.prompt(f"Request {turn}")
        talk.reply("Done.")
    async with dashboard() as hud:
        await hud.sees("300. Request 300")
        talk.prompt("One more")
        talk.reply("Checking.", "Bash", {"command": "pytest -k rounding"})
        await hud.sees("301. One more", "pytest -k rounding")
