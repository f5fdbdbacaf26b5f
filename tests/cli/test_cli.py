"""The commands that read, and the config."""

import json
import subprocess
import threading
import time

import pytest
from driver import RUNHUD, Program, environment
from runhud import __version__
from runhud.core.times import iso
from synthetic import (
    aisa,
    approval,
    approval_id,
    asking,
    cohorte,
    dry_run,
    own,
    progress,
    run_id,
    write,
)


def test_list_json(runs, cli):
    now = time.time() // 1
    snapshot = cohorte(at=now, gates=[approval()])
    snapshot["usage"]["tokens"] |= {"input": 7_000, "output": 900, "cacheRead": 80, "cacheWrite": 20}
    file = write(runs / "a.json", snapshot)
    write(runs / "broken.json", {"runhud": 1, "id": "b"})
    write(runs / "package.json", {"name": "shop"})
    assert cli("list", runs, "--json").json == {
        "runs": [
            {
                "key": f"cohorte:{run_id()}", "format": "cohorte", "id": run_id(), "title": "Cart", "host": None,
                "status": "running", "state": "BUILD", "flags": [], "attention": "gate", "updated": iso(now),
                "path": str(file), "gates": [approval_id()], "checks": {"passed": 1, "failed": 0},
                "project": runs.parent.name, "seconds": pytest.approx(100, abs=60), "match": None,
                "usage": {"input": 7_000, "output": 900, "cache_read": 80, "cache_write": 20},
                "tokens": 8_000, "cost_usd": None, "cost_estimated": False, "budget_used": 0.08,
            }
        ],
        "problems": [{"path": str(runs / "broken.json"), "message": "status: required field is missing"}],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "meant"),
    [("stauts:failed", "status"), ("-state:done", "status"), ("proj:shop", "project"), ("hots:box", "host")],
)
def test_a_mistyped_field_is_refused_with_the_nearest(runs, cli, text, meant):
    done = cli("list", "--filter", text)
    assert done.code == 2 and f"Did you mean {meant}:?" in done.err


def test_a_word_with_a_colon_is_text_unless_it_is_like_a_field(runs, cli):
    write(runs / "a.json", own(title="KeyError: at https://a.test in test:unit mode:fast"))
    for text in ("KeyError:", "https://a.test", "test:unit", '"mode:fast"', "mode:"):
        done = cli("list", "--json", "--filter", text)
        assert (len(done.json["runs"]), done.err) == (1, "")
    assert "colour: is not a field. The fields are has, status" in cli("list", "--filter", "colour:red").err


def test_list_oneline_and_filter(runs, cli):
    write(runs / "a.jsonl", asking("a"), own("b", "failed"), own("c"), own("d"))
    assert cli("list", "--oneline").out == "◆ 1 waiting  ✗ 1 failed  ● 2 running\n"
    assert cli("--filter=status:failed", "list", "--oneline").out == "✗ 1 failed\n"


def test_list_fits_a_terminal_and_prints_names_that_find_each_run(runs, home, cli):
    ids = {"Asks": "a" * 32, "Works": "nightly-regression-b-2026", "Done": "job-7", "Hidden": "nightly-regression-a"}
    statuses = {"Works": "running", "Done": "completed", "Hidden": "cancelled"}
    works, done, hidden = (own(ids[title], status, title=title) for title, status in statuses.items())
    write(runs / "a.jsonl", asking(ids["Asks"]) | {"title": "Asks"}, works, done, hidden)
    listing = [RUNHUD, "list", runs, "--filter=-status:cancelled"]
    with Program(listing, environment(home) | {"NO_COLOR": "1"}, columns=80) as program:
        assert program.await_exit(60) == 0
    after_any_progress = program.output.decode().rpartition("\r\x1b[K")[2]
    header, *lines = after_any_progress.splitlines()
    assert header.split() == ["RUN", "STATUS", "AGE", "ID"] and max(map(len, lines)) <= 80
    assert [line.strip(" ─") for line in lines[::2]] == ["Needs you 1", "Running 1", "Done or idle 1"]
    names = {line.split()[1]: line.split()[-1] for line in lines[1::2]}
    assert names == {"Asks": "a" * 12, "Works": "nightly-regression-b-2026", "Done": "job-7"}
    assert {title: cli("show", name, "--json").json["run"]["title"] for title, name in names.items()} == {
        title: title for title in names
    }
    assert {line.split()[-1] for line in cli("list").out.splitlines()} == set(ids.values())


def test_show_gives_what_a_gate_is_about_and_its_id_once(runs, cli):
    write(runs / "a.json", task := aisa(pending_gate_ids=["payout"]))
    approvals = cli("show", "claim-1").out.partition("Approvals")[2]
    assert (approvals.count("gate payout"), task["handle_scope_case_id"] in approvals) == (1, True)


@pytest.mark.parametrize(
    ("file_ahead", "words"), [(0, "its own time is 2d in"), (200_000, "its file is dated 2d ahead")]
)
def test_show_says_which_clock_is_ahead(runs, cli, file_ahead, words):
    write(runs / "a.json", own(at=time.time() + 200_000), at=time.time() + file_ahead)
    assert words in cli("show", "loop").out


def test_show_makes_sense_on_its_own(runs, cli):
    write(runs / "a.json", cohorte(state="PAUSED", status="paused", at=time.time()))
    shown = cli("show", "run_0000").out
    for words in ("Cart · paused", "a.json", "implementer · web", "8k/100k", f"$ cohorte resume {run_id()}", "lint"):
        assert words in shown
    payload = cli("show", "run_0000", "--json").json
    assert payload["next"] == f"resume it: cohorte resume {run_id()}"
    assert payload["phases"][1]["agents"][0]["tokens"] == 8_000


def test_show_needs_exactly_one_run(runs, cli):
    write(runs / "a.jsonl", own("a", project="b"), own("a", project="c"))
    assert cli("show", "a") == (1, "", "runhud: a matches 2 runs: runhud:b:a, runhud:c:a\n")
    assert cli("show", "z").code == 1


@pytest.mark.parametrize("command", [["list"], ["show", "loop"], ["gates"], ["wait", "loop"], ["validate", "runs"]])
def test_printed_text_stays_text(runs, cli, command):
    nasty = "[/bold]\x1b]52;c;eA==\x07\x9b\u202e"
    write(runs / "a.json", asking(what=nasty, hint=nasty) | {"title": nasty})
    write(runs / f"{nasty.replace('/', '')}.json", {"runhud": 1})
    _, out, err = cli(*command)
    assert "␛]52" in out
    assert not set(out + err) & set("\x1b\x07\x9b\u202e")


def test_validate_is_strict_where_reading_is_lenient(runs, cli):
    write(runs / "a.json", aisa(phase="dreaming"))
    write(runs / "b.json", progress())
    assert cli("list", "--json").json["problems"] == []
    verdict = cli("validate", runs, "--json")
    assert (verdict.code, verdict.json["valid"]) == (1, 1)
    assert verdict.json["problems"][0]["message"].startswith("phase: 'dreaming' is not one of")


def test_validate_names_the_field_inside_an_optional_one(runs, cli):
    write(runs / "a.json", own(gates=[{"what": "no id"}]))
    assert "gates[0]: 'id' is a required property" in cli("validate", runs).out


def test_validate_fails_when_nothing_is_recognised(runs, cli):
    assert cli("validate", runs) == (1, "No file is in a format that runhud knows.\n", "")


def test_the_demos_files_are_valid_and_cover_the_formats(cli):
    assert cli("demo", "--write", "runs").code == 0
    assert cli("validate", "runs").code == 0
    listed = cli("list", "--json").json["runs"]
    assert "its process ended" not in cli("show", "c1a0de01").out
    assert {run["format"] for run in listed} == {
        "claude-code",
        "codex",
        "cohorte",
        "aisa",
        "devthink",
        "inspect",
        "paperclip",
        "promptfoo",
        "rulebase",
        "runhud",
    }


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (own("x", "completed"), 0),
        (own("x", "cancelled"), 1),
        (dry_run("x", stale=True), 1),
        (own("x", "paused"), 3),
        (own("x", gates=[{"id": "g"}]), 3),
        (own("x", "unknown"), 124),
        (own("another", "completed"), 124),
    ],
)
def test_wait(runs, cli, document, code):
    write(runs / "a.json", document)
    assert cli("wait", "x", "--timeout", 0).code == code


def test_wait_waits_for_a_run_that_is_not_there_yet(tmp_path, cli):
    threading.Timer(0.2, write, [tmp_path / "later/a.json", own("x", "completed")]).start()
    assert cli("wait", "x", "later", "--timeout", 30) == (0, "x: completed\n", "")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["list", "nowhere"], "nowhere: no such file"),
        (["list", "--filter", "since:soon"], "--filter"),
        (["list", "--config", "none.toml"], "none.toml"),
        (["--bogus"], "--bogus"),
        ([], "needs a terminal"),
        (["./list"], "needs a terminal"),
    ],
)
def test_a_usage_error_is_one_line(cli, arguments, words):
    code, out, err = cli(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert words in err


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("stale_afer = 5", "stale_afer: unknown key"),
        ("stale_after = 'soon'", "stale_after: should be"),
        ("history_mb = 0", "history_mb: should be above 0"),
        ("stale_after = inf", "stale_after: should be a number of at most 1,000,000,000"),
        ("attention_hours = nan", "attention_hours: should be"),
        ("[formats.aisa]\ntimeout = -1", "formats.aisa.timeout: should be above 0"),
        ("[[feed]]\nname = 'x'\ncommand = ['true']\nevery = 0", "feed[0].every: should be above 0"),
        ("[prices.m]\ninput = -1", "prices.m.input: should be dollars for a million tokens"),
        ("paths = [", "not valid TOML"),
        ("[formats.aiza]", "formats.aiza: unknown format"),
        ("[formats.aisa]\napprove = 'ctl approve'", "formats.aisa.approve: should be"),
        ("[formats.aisa]\napprove = ['{run}']", "the program cannot be a placeholder"),
        ("[formats.aisa]\napprove = ['ctl', '{what}']", "unknown placeholder {what}"),
        ("[[feed]]\nname = '../x'\ncommand = ['true']", "feed[0].name"),
    ],
)
def test_a_bad_config_names_its_file_and_key(cli, configure, config, words):
    configure(config)
    code, _, err = cli("list")
    assert code == 2 and "config.toml" in err and words in err


@pytest.mark.parametrize(
    "argument",
    [
        "{gate-id}", "{Run}", "{ gate }", "{{gate}}", "{{ gate }}", "{gate_id}", "{gateId}", "{RUNID}", "{run.id}",
        "{gate id}", "{gate!r}", "{Answr}", "{approval-id}", "{gate", "gate}", "{{gate}", "--id={GATE}", "${{gate}}",
        '{"run": "{run}", "gate": "{Gate}"}',
    ],
)  # fmt: skip
@pytest.mark.parametrize("key", ["formats.aisa.deny", "on_attention"])
def test_a_misspelt_placeholder_is_a_config_error(cli, configure, key, argument):
    if key == "on_attention":
        argument = argument.replace("gate", "title")
    configure(f"{key} = {json.dumps(['ctl', argument])}")
    code, _, err = cli("list")
    assert code == 2 and f"{key}: unknown placeholder" in err


@pytest.mark.parametrize(
    "argument",
    [
        '{"gate": {"id": "{gate}"}}', '{"run":{run}}', "{print $1}", "{ print }", "{gate: .id}", "{ id }", "{}",
        "{{.Title}}", "{.status.reason}", "x{2}", "{run,gate}", 'cd "${HOME}" && ctl ${RUN} ${GATE_ID} {gate}',
        "ok || { echo no run; exit 1; }", "tr -d '}' {gate}",
    ],
)  # fmt: skip
def test_other_braces_are_passed_on(runs, cli, configure, argument):
    write(runs / "a.json", asking())
    configure(f"formats.runhud.approve = {json.dumps(['ctl', argument])}")
    filled = argument.replace("{gate}", "push").replace("{run}", "loop")
    assert cli("gates", "--json").json["gates"][0]["approve"] == ["ctl", filled]


def test_a_config_is_read_as_windows_saves_it_and_its_paths_start_from_its_folder(tmp_path, cli):
    write(tmp_path / "team/work/a.json", own(at=time.time() - 60))
    (tmp_path / "team/hud.toml").write_text('paths = ["work"]\r\nstale_after = 30\r\n', encoding="utf-8-sig")
    assert cli("--config", "team/hud.toml", "list", "--json").json["runs"][0]["flags"] == ["stale"]


def test_no_settings_come_from_the_watched_or_working_folder(runs, tmp_path, cli):
    write(runs / "a.json", asking())
    for folder in (runs, tmp_path):
        (folder / "config.toml").write_text("[formats.runhud]\napprove = ['true']")
    assert cli("gates", "--json").json["gates"][0]["approve"] is None


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("li", "plain,list"), ("--re", "plain,--read-only"), ("./r", "file,./r"), ("list --o", "plain,--oneline")],
)
def test_shell_completion(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_RUNHUD_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"runhud {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().out == f"{offered}\n"


def test_version(cli):
    assert cli("--version") == (0, f"runhud {__version__}\n", "")


def test_a_closed_pipe_is_quiet(runs):
    write(runs / "a.jsonl", *(own(f"run-{number}") for number in range(2_000)))
    piped = subprocess.run(f"'{RUNHUD}' list | head -1", shell=True, capture_output=True, text=True)
    assert (piped.stdout.count("\n"), piped.stderr) == (1, "")


def test_json_escapes_a_delete_character_among_plain_text(runs, cli):
    write(runs / "a.json", own(title="a\x7fb"))
    assert '"a\\u007fb"' in cli("list", runs, "--json").out
