"""`has:` finds words wherever a person could read them. Every transcript here is synthetic."""

import io
import json
import random
import time

import pytest
from runhud.core.domain.contents import Match, first_hit, searchable
from runhud.core.sources.files.loading import Loader
from runhud.core.system import sieve
from runhud.core.system.sieve import Sieve
from runhud.demo.transcripts import ClaudeTranscript, CodexRollout, conversation_id
from synthetic import aisa, append, cohorte, engine_export, own, run_id, write
from waiting import until

PADDING = "lorem ipsum " * 100


@pytest.fixture
def found(cli, runs):
    """The text around the hit in each run that a filter finds, by the run's title."""

    def search(query):
        listed = cli("list", str(runs), "--agents", "--json", "--filter", query).json["runs"]
        return {run["title"]: run["match"] for run in listed}

    return search


@pytest.fixture
def claude(home):
    talk = ClaudeTranscript(home / ".claude", conversation_id(1), time.time() - 30)
    talk.prompt("Totals")
    return talk


@pytest.fixture
def codex(home):
    talk = CodexRollout(home / ".codex", conversation_id(2), time.time() - 30)
    talk.prompt("Ledger")
    return talk


def sifted(phrase, data, is_json=False):
    return [data[start:end] for start, end in Sieve(phrase).lines(io.BytesIO(data), 0, len(data), is_json)]


def test_the_sieve_lets_through_every_spelling_of_every_hit():
    chance, letters = random.Random(1), "aZ9 \n\t\"\\/<'.éÉßẞſKσςΣİжЖ語𐐀𐐨😀ﬁ"
    for _ in range(60):
        text = "".join(chance.choices(letters, k=12))
        start = chance.randrange(10)
        if phrase := searchable(text[start : start + chance.randint(1, 6)]):
            escaped = json.dumps({"text": text}).replace("/", "\\/").replace("<", "\\u003C")
            for line in (json.dumps({"text": text}, ensure_ascii=False), escaped, json.dumps({"nested": escaped})):
                assert sifted(phrase, line.encode(), is_json=True) == [line.encode()], (phrase, line)


def test_the_sieve_passes_over_keys_and_other_lines():
    data = b'{"input_tokens":1}\n{"text":"bad Token"}\n{"text":"other"}\n'
    assert sifted("token", data, is_json=True) == [b'{"text":"bad Token"}\n']


def test_the_sieve_finds_lines_across_its_blocks(monkeypatch):
    monkeypatch.setattr(sieve, "_BLOCK", 16)
    lines = [b"x" * length + b" needle\n" for length in range(70)]
    assert sifted("needle", b"hay\n".join(lines) + b"last needle") == [*lines, b"last needle"]


def test_a_hit_keeps_its_letters_and_says_that_there_is_more():
    text = first_hit("strasse 5", [None, "no", "ß" * 50 + " \x1b[1mStraße\x1b[0m\n  5 " + "y" * 200])
    before, hit, after = Match("strasse 5", text).parts
    assert (before[0], hit, after[-1]) == ("…", "Straße 5", "…") and len(text) < 140


@pytest.mark.parametrize(
    "words", ["second prompt", "ответ", "--dry-run", "billing.py", "new_rate", "zerodivisionerror: by", "helper saw"]
)
def test_any_word_of_claudes_conversation_finds_it(claude, codex, found, words):
    claude.prompt(f"{PADDING} Second prompt")
    call = claude.reply(f"{PADDING} ОТВЕТ", "Bash", {"command": "git push --dry-run"})
    claude.result(call, f"{PADDING}\n\x1b[31mZeroDivisionError\x1b[0m:\n  by zero")
    claude.result(claude.reply("Editing.", "Edit", {"file_path": "/srv/billing.py", "new_string": "NEW_RATE = 2"}))
    helper = claude.helper("a1", "Explore")
    helper.result(helper.reply("Looking.", "Read", {"file_path": "x"}), f"{PADDING} the helper saw it")
    claude.reply("Done.")
    ((title, match),) = found(f'has:"{words}"').items()
    assert title == "Totals" and words in match.casefold()


@pytest.mark.parametrize("words", ["make lint", "new rate", "segfault", "größe"])
def test_any_word_of_codexs_conversation_finds_it(claude, codex, found, words):
    codex.result(codex.run("make lint"), f"{PADDING}\nSegfault")
    patch = json.dumps("*** Update File: a.py\n+new\trate")
    codex.result(codex.call(f"await tools.apply_patch({patch})"))
    arguments = json.dumps({"cmd": "true", "justification": "Größe"})
    codex.line("response_item", type="function_call", call_id="c", name="exec_command", arguments=arguments)
    codex.finish("Done.")
    assert list(found(f'has:"{words}"')) == ["Ledger"]


@pytest.mark.parametrize("word", ["parentuuid", "file_path", "assistant", "nsecond", "u00e9"])
def test_the_keys_and_escapes_of_json_do_not_count(claude, codex, found, word):
    claude.result(claude.reply("Reading.", "Read", {"file_path": "x"}), "first\nsecond é")
    codex.result(codex.run("echo first\nsecond é"), json.dumps({"output": "first\nsecond é"}))
    assert found(f"has:{word}") == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_word_deep_in_a_log_finds_its_run(runs, found, encoding):
    write(runs / "a.json", own("logged", log="a.log"), own("other"))
    (runs / "a.log").write_text(
        ("starting " * 10 + "\n") * 5_000 + "x" * 20_000 + " segfault in LibTax\nretrying\n", encoding
    )
    assert found("has:libtax")["logged"].endswith("segfault in LibTax")
    assert found("-has:libtax") == {"other": None}
    assert list(found("has:libtax has:retrying,nothing")) == ["logged"] and found("has:libtax has:nothing") == {}


def test_a_log_outside_the_watched_folders_is_not_searched(runs, found, tmp_path):
    (tmp_path / "private.log").write_text("libtax\n")
    write(runs / "a.json", own(log="../private.log"))
    assert found("has:libtax") == {}


def test_a_stream_beside_a_run_counts_for_that_run_alone(runs, found):
    write(runs / "a.json", cohorte(1, title="One"), cohorte(2, title="Two"))
    event = {"type": "tool.finished", "summary": "ran the migration"}
    append(runs / "events.ndjson", event | {"runId": run_id(2)}, event | {"runId": run_id(1), "summary": "idle"})
    assert found("has:migration") == {"Two": "ran the migration"}


def test_a_runs_own_texts_count_but_not_its_passed_checks(runs, found):
    phases = [
        {"name": "Build", "status": "completed", "agents": [{"name": "a", "status": "running", "summary": "Zeta"}]}
    ]
    write(runs / "a.json", own(phases=phases, checks=[{"name": "lint", "passed": True, "reason": "tidy"}]), aisa())
    assert (list(found("has:zeta")), found("has:lint,tidy"), len(found("has:WATER-damage"))) == (["loop"], {}, 1)


def test_only_runs_whose_bytes_may_hit_are_read(runs, found, monkeypatch):
    write(runs / "a.json", *(own(f"run-{number}", why="fine") for number in range(5)), own("hit", why="a needle"))
    loaded, load = [], Loader.load
    monkeypatch.setattr(Loader, "load", lambda self, summary: loaded.append(summary.key.id) or load(self, summary))
    assert (found("has:needle"), loaded) == ({"hit": "a needle"}, ["hit"])


def test_a_past_run_is_searched_as_it_was_recorded(runs, cli, watch):
    export = engine_export()
    export["events"][0] |= {"type": "run.noted", "data": {"message": "the Größe was wrong"}}
    path, session = write(runs / "a.json", export, own("other", "failed", why="no größe"), own("plain")), watch()
    until(lambda: len(session.history.runs()) == 3)
    session.stop()
    path.unlink()
    listed = cli("list", "--all", "--json", "--filter", "has:GRÖSSE").json["runs"]
    assert sorted(run["match"] for run in listed) == ["no größe", "noted: the Größe was wrong"]


def test_the_newest_runs_are_searched_first_and_a_changed_one_again(runs, watch):
    now = time.time()
    write(runs / "a.json", *(own(id, at=now - age, why="a needle") for id, age in (("old", 90), ("new", 9))))
    path = write(runs / "b.json", own("later", at=now - 50))
    session = watch()
    session.scope.set_filter("has:needle")

    def matched():
        session.scope.update(session.snapshot)
        return [key.id for key in session.snapshot.matches]

    until(lambda: matched() == ["new", "old"])
    write(path, own("later", why="a needle too"))
    until(lambda: "later" in matched())
    session.scope.set_filter("")
    until(lambda: matched() == [])


async def test_the_row_shows_the_hit_and_the_log_opens_there(runs, dashboard):
    talk = ClaudeTranscript(runs, conversation_id(1), time.time() - 30)
    talk.prompt("Totals")
    for step in range(400):
        output = f"{PADDING} KeyError: 'Marmalade'" if step == 150 else "ok"
        talk.result(talk.reply(f"Step {step}.", "Bash", {"command": "make"}), output)
    async with dashboard() as hud:
        await hud.sees("Totals")
        await hud.press("/", *"has:marmalade", "enter")
        await hud.sees("KeyError: 'Marmalade'")
        await hud.press("l")
        await hud.sees("Step 151.", "'Marmalade'", "“Marmalade”: found")
