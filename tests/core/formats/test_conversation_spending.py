"""What Claude Code and Codex have spent, on synthetic transcripts."""

import json
import pickle
import shutil
import time
from collections import Counter

import pytest
from runhud.core.domain.run import Tokens
from runhud.core.domain.shrinking import unshrunk
from runhud.core.formats.claude_code import replies
from runhud.core.sources.files import loading, reading
from runhud.core.times import iso, local
from runhud.demo.transcripts import ClaudeTranscript, CodexRollout, conversation_id
from synthetic import append
from waiting import until

ONE, TWO, THREE = map(conversation_id, (1, 2, 3))
USED = {
    "input_tokens": 1_000,
    "output_tokens": 2_000,
    "cache_read_input_tokens": 100_000,
    "cache_creation_input_tokens": 50_000,
}
HOUR = {"cache_creation": {"ephemeral_1h_input_tokens": 30_000, "ephemeral_5m_input_tokens": 20_000}}
SEARCHES = {"server_tool_use": {"web_search_requests": 3}}
ADVICE = {
    "iterations": [
        USED | {"type": "message"},
        {"type": "advisor_message", "model": "claude-opus-4-8", "input_tokens": 90_000, "output_tokens": 4_000},
    ]
}


@pytest.fixture
def claude(home):
    return ClaudeTranscript(home / ".claude", ONE, time.time() - 600)


@pytest.fixture
def codex(home):
    return CodexRollout(home / ".codex", ONE, time.time() - 600)


@pytest.fixture
def spend(cli):
    """The same from the files and from the cache."""

    def of_agents(*arguments):
        cold, warm = (cli("spend", "--agents", "--json", *arguments).json for _ in range(2))
        for run in (*cold.get("runs", ()), *warm.get("runs", ())):
            del run["seconds"]  # a running run's go on
        assert cold == warm and cold["problems"] == []
        return cold

    return of_agents


@pytest.fixture
def tokens(cli):
    return lambda: {run["id"]: run["tokens"] for run in cli("list", "--agents", "--json").json["runs"]}


@pytest.fixture
def turns(cli):
    return lambda: [(one["name"], one["status"]) for one in cli("show", ONE, "--agents", "--json").json["phases"]]


def block(talk, usage, id="msg", stop="end_turn", **fields):
    """One line of a reply, with no request's id."""
    message = {"id": id, "model": talk.model, "content": [{"type": "text", "text": "Done."}], "stop_reason": stop}
    talk.line("assistant", message=message | {"usage": usage}, **fields)


def exchange(talk, prompt, count):
    talk.now += 10
    talk.prompt(prompt)
    talk.reply("Done.", tokens=Tokens(count))


def lines_of(talk):
    return [json.loads(line) for line in talk.path.read_text().splitlines()]


def copy_into(talk, lines, **fields):
    for line in lines:
        talk.append(line | {"sessionId": talk.id} | fields)


# The costs are those that Claude Code 2.1.358 itself gives for the same usage.
@pytest.mark.parametrize(
    ("model", "extra", "usd"),
    [
        ("claude-opus-5-6", {"speed": "standard", "inference_geo": "not_available", "iterations": []}, 0.314),
        ("claude-opus-5-6", HOUR, 0.404),
        ("claude-opus-5-6", HOUR | SEARCHES | {"speed": "fast"}, 0.838),
        ("claude-opus-5-6", HOUR | SEARCHES | {"inference_geo": "us"}, 0.4744),
        ("claude-opus-5-6", {"inference_geo": "us", "speed": "fast"}, 0.6908),
        ("claude-sonnet-4-5", ADVICE, 0.8005),
        ("claude-opus-5-6", ADVICE | {"inference_geo": "us", "speed": "fast"}, 1.2958),
        ("claude-sonnet-4-5@20250929", HOUR, 0.318),
        ("claude-opus-5[1m]", HOUR, 0.53),
    ],
)
def test_an_estimate_is_what_claude_code_would_say(claude, spend, model, extra, usd):
    claude.model = model
    claude.prompt("Hello")
    block(claude, USED | {"output_tokens": 1}, stop=None)
    for _ in range(2):
        block(claude, USED | extra)
    total = spend()["total"]
    assert (total["cost_usd"], total["cost_lower_bound"]) == (pytest.approx(usd), False)


@pytest.mark.parametrize(
    ("model", "extra", "usd", "named"),
    [
        ("claude-opus-4-6", {"speed": "fast"}, 0.4175, "claude-opus-4-6 (fast)"),
        ("claude-opus-5-6", {"inference_geo": "mars"}, 0.314, "claude-opus-5-6"),
        ("claude-3-haiku", SEARCHES, 0.02075, "some requests"),
    ],
)
def test_what_has_no_rate_makes_a_lower_bound(claude, spend, cli, model, extra, usd, named):
    claude.model = model
    claude.prompt("Hello")
    block(claude, USED | extra)
    total = spend()["total"]
    assert (total["cost_usd"], total["cost_lower_bound"]) == (pytest.approx(usd), True)
    assert cli("list", "--agents", "--json").json["runs"][0]["cost_usd"] is None
    printed = cli("spend", "--agents").out
    assert "≥ ≈$" in printed and named in printed.partition("Unpriced")[2]


def test_an_advisors_tokens_are_under_its_own_model(claude, spend):
    claude.prompt("Pick a design")
    block(claude, USED | ADVICE)
    by_model = {row["key"]: row["tokens"] for row in spend("--by", "model")["rows"]}
    assert by_model == {"claude-sonnet-4-5": 153_000, "claude-opus-4-8": 94_000}


@pytest.mark.parametrize(("failed", "usd", "lower_bound"), [(False, 0.32, True), (True, 0.3, False)])
def test_the_search_tool_is_paid_for_although_its_tokens_are_unrecorded(claude, spend, failed, usd, lower_bound):
    claude.prompt("Look it up")
    call = claude.reply("Searching.", "WebSearch", {"query": "VAT"}, Tokens(100_000))
    claude.result(call, failed=failed, toolUseResult={"searchCount": 2})
    copy_into(ClaudeTranscript(claude.home, TWO, claude.now), lines_of(claude))
    total = spend()["total"]
    assert (total["cost_usd"], total["cost_lower_bound"]) == (pytest.approx(usd), lower_bound)


@pytest.mark.parametrize(("counted_at_exit", "lower_bound"), [(100, False), (150, True)])
def test_an_estimate_is_a_lower_bound_if_claude_had_counted_more(claude, spend, counted_at_exit, lower_bound):
    exchange(claude, "Hello", 100)
    claude.exit(1, counted_at_exit)
    assert spend()["total"]["cost_lower_bound"] is False
    exchange(claude, "Again", 900)
    assert spend()["total"]["cost_lower_bound"] is lower_bound


@pytest.mark.parametrize("written", [True, False])
def test_a_reply_that_was_cut_off_makes_a_lower_bound(claude, spend, written):
    exchange(claude, "Hello", 100)
    claude.prompt("Write an essay")
    if written:
        block(claude, USED | {"output_tokens": 1}, stop=None)
    claude.prompt("[Request interrupted by user]")
    assert spend()["total"]["cost_lower_bound"] is True


def test_a_refused_call_cuts_off_no_reply(claude, spend):
    claude.prompt("Clean up")
    claude.result(claude.reply("Deleting.", "Bash", {"command": "rm -r build"}), failed=True)
    claude.prompt("[Request interrupted by user for tool use]")
    assert spend()["total"]["cost_lower_bound"] is False


@pytest.mark.parametrize("replying", [True, False])
def test_interrupting_codex_makes_a_lower_bound_if_it_was_replying(codex, spend, replying):
    codex.prompt("Build it")
    call = codex.run("make")
    codex.spend()
    codex.result(call, "ok" if replying else "aborted by user after 1.7s")
    if replying:
        codex.line("response_item", type="message", role="assistant")
    codex.event("turn_aborted")
    assert spend()["total"]["cost_lower_bound"] is replying


def test_a_compaction_with_no_record_makes_a_lower_bound(claude, spend):
    exchange(claude, "Hello", 100)
    claude.line("system", subtype="compact_boundary")
    assert spend()["total"]["cost_lower_bound"] is True


def test_claudes_own_cost_is_not_used_if_a_crash_lost_a_part_of_it(claude, spend):
    exchange(claude, "Before the crash", 100_000)
    exchange(claude, "After it", 10_000)
    claude.exit(0.03, 10_000)
    assert spend()["total"]["cost_usd"] == pytest.approx(0.33)


def test_claudes_own_cost_is_shared_among_models_by_their_prices(claude, spend):
    exchange(claude, "Hello", 100_000)
    claude.helper("a1", "Survey").reply("Found it.", tokens=Tokens(cache_read=1_000_000))
    claude.exit(0.8)
    costs = {row["key"]: (row["cost_usd"], row["cost_estimated"]) for row in spend("--by", "model")["rows"]}
    assert costs == {"claude-sonnet-4-5": (pytest.approx(0.6), False), "claude-haiku-4-5": (pytest.approx(0.2), False)}


@pytest.mark.parametrize("mark", [{"requestSessionId": ONE}, {"forkedFrom": {"sessionId": ONE}}, {}])
def test_forks_count_only_their_own_replies(claude, tokens, mark):
    exchange(claude, "Name the shop", 50_000)
    at_the_fork = lines_of(claude)
    exchange(claude, "After the fork", 300)
    for id, count in ((TWO, 20), (THREE, 1)):
        fork = ClaudeTranscript(claude.home, id, claude.now + 60)
        copy_into(fork, at_the_fork, **mark)
        exchange(fork, "Another way", count)
    assert tokens() == {ONE: 50_300, TWO: 20, THREE: 1}


def test_an_unmarked_fork_of_a_compacted_conversation_and_a_fork_of_that(claude, spend):
    exchange(claude, "Before", 50_000)
    before = len(lines_of(claude))
    claude.line("system", subtype="compact_boundary")
    exchange(claude, "After", 4_000)
    copied = lines_of(claude)[before:]
    for id, count in ((THREE, 300), (TWO, 20)):
        fork = ClaudeTranscript(claude.home, id, claude.now)
        copy_into(fork, copied)
        exchange(fork, "Another way", count)
        copied = lines_of(fork)
    assert spend()["total"]["tokens"] == 54_320


def test_a_watcher_counts_copies_once_whichever_file_comes_first(claude, watch, configure, tmp_path):
    configure("[formats.claude-code]\nfollow = true")
    exchange(claude, "Name the shop", 50_000)
    fork = ClaudeTranscript(claude.home, TWO, claude.now)
    copy_into(fork, lines_of(claude))
    exchange(fork, "Another way", 7)
    claude.path.rename(tmp_path / "away")
    session = watch()

    def counts(expected):
        until(lambda: {run.key.id: run.tokens for run in session.snapshot.newest} == expected)

    counts({TWO: 50_007})
    (tmp_path / "away").rename(claude.path)
    counts({ONE: 50_000, TWO: 7})
    until(lambda: len(session.history.database.select("select id from runs")) == 2)
    claude.path.unlink()
    counts({TWO: 7})  # its origin is past, and still counts the rest


def test_a_side_question_does_not_count_the_history_that_it_replays(claude, cli):
    exchange(claude, "Fix the totals", 50_000)
    exchange(claude, "And the tax", 4_000)
    aside = ClaudeTranscript(claude.home, ONE, claude.now, agent="aside")
    copy_into(aside, lines_of(claude)[2:], isSidechain=True, agentId="aside", requestId="req_replayed")
    exchange(aside, "What is a net price?", 7)
    shown = cli("show", ONE, "--agents", "--json").json
    assert shown["run"]["tokens"] == 54_007
    assert [(one["name"], one["tokens"]) for one in shown["phases"][1]["agents"]] == [("What is a net price?", 7)]


def test_replies_that_share_a_gateways_id_each_count(claude, tokens):
    def says(fresh, output, stop, **fields):
        block(claude, {"input_tokens": fresh, "output_tokens": output}, "chatcmpl", stop, **fields)

    claude.prompt("First")
    says(90, 0, None)  # the gateway's guess, which the reply's next line corrects
    says(100, 5, "tool_use")
    claude.result("call")
    says(100, 5, "tool_use")  # a second call of the same reply
    says(2_000, 5, "end_turn")
    claude.prompt("Second")
    says(2_000, 5, "tool_use")
    for request in ("a", "a", "b"):
        says(30_000, 5, "tool_use", requestId=request)
    other = ClaudeTranscript(claude.home, TWO, claude.now)
    other.prompt("First")
    block(other, {"input_tokens": 100, "output_tokens": 5}, "chatcmpl")
    assert tokens() == {ONE: 64_125, TWO: 105}


@pytest.mark.parametrize("copies", [False, True])
def test_a_conversation_goes_on_in_a_worktrees_folder(claude, cli, turns, copies):
    exchange(claude, "Fix the totals", 50_000)
    claude.now += 10
    claude.prompt("Use a worktree")
    call = claude.reply("Entering.", "EnterWorktree", {}, Tokens(4_000))
    moved = ClaudeTranscript(claude.home, ONE, claude.now + 10, project="shop--claude-worktrees-fix")
    moved.project = "shop/.claude/worktrees/fix"
    copy_into(moved, lines_of(claude) if copies else [])
    moved.result(call)
    moved.reply("Entered.", tokens=Tokens(300))
    exchange(moved, "Go on", 20)
    (run,) = cli("list", "--agents", "--json").json["runs"]
    assert (run["title"], run["project"], run["tokens"]) == ("Fix the totals", "shop", 54_320)
    assert turns() == [(name, "completed") for name in ("1. Fix the totals", "2. Use a worktree", "3. Go on")]
    events = cli("tail", ONE, "--agents", "--json").json["events"]
    assert [one["text"] for one in events if one["kind"] == "prompt"] == ["Fix the totals", "Use a worktree", "Go on"]


def test_sub_agents_count_without_their_conversations_file(claude, codex, cli):
    exchange(claude, "Hello", 50_000)
    claude.helper("a1", "Survey").reply("Found it.", tokens=Tokens(300))
    helper = CodexRollout(codex.home, THREE, codex.now, parent_thread_id=TWO)
    helper.prompt("Survey")
    helper.spend(Tokens(20))
    claude.path.unlink()
    runs = cli("list", "--agents", "--json").json["runs"]
    assert {run["id"]: (run["tokens"], run["attention"]) for run in runs} == {ONE: (300, None), TWO: (20, None)}
    assert all("missing transcript" in run["title"] for run in runs)


@pytest.mark.parametrize("recorded", [True, False], ids=["current", "old"])
def test_editing_a_prompt_in_codex_keeps_what_was_spent(codex, cli, tokens, turns, recorded):
    for prompt, count in (("First", 100_000), ("Second", 20_000)):
        codex.now += 10
        codex.prompt(prompt)
        codex.spend(Tokens(count), recorded=recorded)
        codex.finish("Done.")
    edited = CodexRollout(codex.home, ONE, codex.now + 10, history_base={"thread_id": ONE, "end_ordinal_exclusive": 6})
    edited.path = edited.path.rename(edited.path.with_stem(f"{edited.path.stem}_{TWO}"))
    if not recorded:
        edited.path.write_text(edited.path.read_text().replace("0.177.3", "0.150.0"))
    append(edited.path, lines_of(codex)[-3])  # it repeats the total so far
    edited.prompt("Second, edited")
    edited.spend(Tokens(3_000), recorded=recorded)
    shutil.copytree(edited.path.parent, codex.home / "archived_sessions")
    assert tokens() == {ONE: 123_000}
    assert turns() == [("1. First", "completed"), ("2. Second", "completed"), ("3. Second, edited", "running")]
    events = cli("tail", ONE, "--agents", "--json").json["events"]
    assert [one["text"] for one in events if one["kind"] == "prompt"] == ["First", "Second", "Second, edited"]


def test_codexs_service_tier_and_searches_are_priced(codex, spend):
    codex.now = 1_798_000_000
    codex.prompt("Hello")
    for tier in ("priority", "default"):
        codex.event("thread_settings_applied", thread_settings={"service_tier": tier})
        codex.spend(Tokens(100_000))
    for action in ("search", "open_page"):
        codex.line("response_item", type="web_search_call", action={"type": action})
    assert spend()["total"]["cost_usd"] == pytest.approx(1.25 + 0.5 + 0.01)


def test_what_is_kept_of_a_request_is_little_for_claude_and_nothing_for_codex(claude, codex, monkeypatch):
    monkeypatch.setattr(reading, "FOLLOWED_FROM", 1)
    claude.prompt("Work")
    codex.prompt("Work")

    def kept_after(requests):
        for _ in range(requests):
            claude.result(claude.reply("Looking.", "Bash", {"command": "ls"}))
            codex.spend()
        readings = [reading.read(str(talk.path)) for talk in (claude, codex)]
        return [len(pickle.dumps(one.position)) + len(one.fragments[0].location.folded) for one in readings]

    for_claude, for_codex = (after - before for before, after in zip(kept_after(200), kept_after(200), strict=True))
    assert for_claude < 200 * 100 and for_codex < 200


def test_a_turn_of_a_long_conversation_takes_little_memory_and_its_log_is_read_on(codex):
    for number in range(500):
        codex.prompt("Work", f"turn{number}")
        codex.spend()
    earlier = reading.read(str(codex.path))
    assert len(earlier.position.state) + len(earlier.fragments[0].location.folded) < 500 * 40
    codex.spend()
    (later,) = reading.read(str(codex.path), earlier.position).fragments
    assert later == reading.read(str(codex.path)).fragments[0]
    assert loading.load(later).run.tokens == later.tokens > earlier.fragments[0].tokens


@pytest.mark.parametrize("name", ["{}", "{}[1m]", "us.anthropic.{}-v1:0"])
def test_tokens_that_only_claudes_total_has_are_counted(claude, spend, name):
    exchange(claude, "Hello", 100)
    model, claude.model = claude.model, name.format(claude.model)
    claude.exit(1, 250)
    (row,) = spend("--by", "model")["rows"]
    assert (row["key"], row["tokens"], row["usage"]["input"], row["cost_usd"]) == (model, 250, 250, 1)


def test_a_total_with_more_tokens_of_other_kinds_makes_the_count_a_lower_bound(claude, spend):
    claude.prompt("Hello")
    claude.reply("Hi.", tokens=Tokens(output=100))
    claude.exit(1, 250)
    assert (spend()["total"]["tokens"], spend()["total"]["tokens_lower_bound"]) == (100, True)


def test_the_saved_output_of_a_fork_does_not_count_its_origins_again(runs, cli):
    for id, own, total in (("origin", 100, 100), ("fork", 7, 107), ("other", 7, 108)):
        result = {"type": "result", "duration_api_ms": 1, "session_id": id, "total_cost_usd": total}
        append(
            runs / f"{id}.json", result | {"usage": {"input_tokens": own}, "modelUsage": {"m": {"inputTokens": total}}}
        )
    found = {run["id"]: (run["tokens"], run["cost_usd"]) for run in cli("list", "--json").json["runs"]}
    assert found == {"origin": (100, 100), "fork": (7, 7), "other": (108, 108)}


def test_packed_replies_count_once_although_they_are_repeated_or_copied_much_later(claude, home, tokens, monkeypatch):
    monkeypatch.setattr(replies, "BLOCK", 3)
    for _ in range(40):
        exchange(claude, "Go on", 1)
    early = lines_of(claude)[:20]
    assert tokens() == {ONE: 40}
    exchange(claude, "And on", 100)
    assert tokens() == {ONE: 140}
    copy_into(claude, early)
    assert tokens() == {ONE: 140}
    fork = ClaudeTranscript(home / ".claude", TWO, claude.now + 10)
    copy_into(fork, early, timestamp=iso(fork.now))
    exchange(fork, "Another way", 7)
    assert tokens() == {ONE: 140, TWO: 7}


def test_an_append_to_a_long_conversation_keeps_few_replies_as_objects(claude, monkeypatch):
    monkeypatch.setattr(replies, "BLOCK", 10)
    monkeypatch.setattr(replies, "blocks_in", None)  # nor does it open the packed ones
    claude.prompt("Work")
    for _ in range(200):
        claude.reply("Done.", tokens=Tokens(1))
    earlier = reading.read(str(claude.path)).position
    claude.reply("Done.", tokens=Tokens(1))
    (summary,) = reading.read(str(claude.path), earlier).fragments
    assert summary.tokens == 201 and len(json.loads(unshrunk(summary.location.folded))["replies"]) < 20


def test_a_side_question_that_replays_packed_replies_adds_only_its_own(claude, tokens, monkeypatch):
    monkeypatch.setattr(replies, "BLOCK", 3)
    for _ in range(20):
        exchange(claude, "Go on", 1)
    side = ClaudeTranscript(claude.home, ONE, claude.now, agent="side")
    copy_into(side, lines_of(claude)[:30], isSidechain=True, agentId="side")
    exchange(side, "By the way", 100)
    assert tokens() == {ONE: 120}


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_turn_that_never_ends_keeps_its_old_sums_by_day(agent, home, spend, monkeypatch):
    monkeypatch.setattr(replies, "BLOCK", 10)
    start, by_day = time.time() - 5 * 86_400, Counter()
    is_codex = agent == "codex"
    talk = CodexRollout(home / ".codex", ONE, start) if is_codex else ClaudeTranscript(home / ".claude", ONE, start)
    talk.prompt("Work")
    for step in range(1, 420):
        talk.now += 900
        by_day[local(talk.now, "%F")] += step
        if is_codex:
            talk.spend(Tokens(step))
        else:
            talk.run("make", tokens=Tokens(step))
    assert {row["key"]: row["tokens"] for row in spend("--by", "day")["rows"]} == by_day
    run = loading.load(reading.read(str(talk.path)).fragments[0]).run
    assert len(run.usage) < 100 and len(run.phases[0].usage) < 100


def test_a_conversation_whose_clock_was_set_back_counts_once(claude, tokens):
    claude.prompt("Work")
    claude.now -= 60
    claude.reply("Done.", tokens=Tokens(5))
    assert [tokens(), tokens()] == [{ONE: 5}] * 2


def test_the_digests_that_history_stores_of_a_deleted_origins_replies_never_change():
    assert replies.id_digest("0b7c6a52-1d3e-4f80-9a11-5e2c7d904b6f msg_01") == 76_925_814_163_936
