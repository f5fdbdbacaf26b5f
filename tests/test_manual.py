"""The manual's examples work, its reference is current, its links lead somewhere, and it stays short."""

import json
import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path

import pytest
import reference
from driver import environment
from layout import ROOT
from manual import DOCS, GUIDES, PAGES, anchors_in, code_in, examples_in, links_in, name_of, prose_in
from runhud import models, report
from runhud.cli.main import COMMANDS, runhud
from runhud.core import config, formats
from runhud.demo.stage import write_samples
from waiting import until

OTHER_PROGRAMS = ("claude", "codex", "docker", "make", "promptfoo")  # examples that start these are never run
AGENTS_FOLDERS = {"~/.claude": "agents/claude", "~/.codex": "agents/codex"}  # and the samples that they hold here


def parsed(arguments):
    """The context of the command that the arguments name. Raises UsageError."""
    group = runhud.make_context("runhud", list(arguments))
    name = group._protected_args[0]
    return runhud.get_command(group, name).make_context(name, group.args)


def commands_in(script):
    return script.replace("\\\n", "").splitlines()


class Reader:
    """Follows a page from top to bottom. Each public method takes an example in the language that it is named for."""

    def __init__(self, cli, loops, home):
        self._cli, self._loops, self._env = cli, loops, environment(home) | {"PATH": os.environ["PATH"]}

    def sh(self, script):
        for command in commands_in(script):
            program, *arguments = shlex.split(command, comments=True)
            if program == "runhud" and arguments[:1] not in (["exec"], ["ask"]):
                self._runhud([*map(os.path.expanduser, arguments)], 1 if command.endswith("# exits 1") else 0)
            elif program not in OTHER_PROGRAMS:
                self._run_and_approve("sh", "-ec", command)

    def python(self, code):
        self._run_and_approve(sys.executable, "-c", code)

    def toml(self, text):
        config.default_file().parent.mkdir(parents=True, exist_ok=True)
        config.default_file().write_text(text)
        listed = self._cli("list")
        assert listed.code == 0, listed.err

    def json(self, text):
        Path("example.json").write_text(text)
        assert self._cli("validate", "example.json", "--json").json == {"valid": 1, "problems": [], "warnings": []}

    def _runhud(self, arguments, code):
        context = parsed(arguments)
        name, given = context.info_name, context.params
        if name == "record" or arguments == ["demo"]:
            return  # these never end, and have tests of their own
        if name in COMMANDS:
            result = self._cli(*arguments, "--yes") if name == "connect" else self._cli(*arguments)
            assert result.code == code and result.out, (arguments, result.err)
        else:  # the dashboard, which has the runs that `list` has
            listed = self._cli("list", *given["paths"], *["--agents"] * given["agents"], "--json").json
            assert listed["runs"] and not listed["problems"], arguments

    def _run_and_approve(self, *argv):
        program = self._loops.start(*argv, env=self._env)

        def approve_until_it_ends():
            for file in Path("runs").glob("*.json"):
                for gate in json.loads(file.read_text()).get("gates", []):
                    answer = [f"--answer={option}" for option in gate.get("options") or []][:1]
                    self._cli("approve", gate["id"], file, "--yes", *answer)
            return program.poll() is not None

        until(approve_until_it_ends)
        out, err, code = program.finish()
        assert (code, err) == (0, "") and not out.startswith("not "), argv


@pytest.fixture(scope="module")
def written_once(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"), time.time())


@pytest.fixture
def samples(written_once, runs):
    """What `runhud demo --write samples` writes. `./runs` leads to the same files."""
    (runs.parent / "samples").symlink_to(runs)
    return shutil.copytree(written_once, runs / written_once.name)


@pytest.fixture
def reader(cli, loops, home, samples, tmp_path, monkeypatch):
    for name, sample in AGENTS_FOLDERS.items():
        (folder := Path(name).expanduser()).parent.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(samples / sample)
    (programs := tmp_path / "programs").mkdir()
    for name, script in {"aisactl": "true", "fetch-dry-run": f"cat '{samples}/support/returns/latest.json'"}.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    (programs / "runhud").symlink_to(Path(sys.executable).with_name("runhud"))
    for name in ("sh", "cat", "echo", "mkdir"):  # and no others, so that no example can start a real producer
        (programs / name).symlink_to(f"/bin/{name}")
    monkeypatch.setenv("PATH", str(programs))
    return Reader(cli, loops, home)


def runnable_in(page):
    return [(language, code) for language, code in examples_in(page) if language not in ("", "jsonc")]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_in(page)], ids=name_of)
def test_the_examples_work(page, reader):
    for language, code in runnable_in(page):
        getattr(reader, language)(code)


def test_links_resolve_and_the_index_has_every_page():
    links = [(page, file, anchor) for page in [*PAGES, ROOT / "CHANGELOG.md"] for file, anchor in links_in(page)]
    broken = [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors_in(link[1]))]
    assert broken == []
    index = DOCS / "README.md"
    assert set(PAGES) - {file for file, _ in links_in(index)} == {ROOT / "README.md", index}


def test_the_make_targets_and_source_files_that_it_names_exist():
    targets = set(re.search(r"\.PHONY: (.*)", (ROOT / "Makefile").read_text())[1].split())
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", "\n".join(map(Path.read_text, PAGES)), re.MULTILINE)) == targets
    named = {name for page in ("architecture.md", "developing.md") for name in code_in(prose_in(DOCS / page))}
    paths = {name for name in named if re.fullmatch(r"[a-z_./]*/[a-z_.]*", name)}
    assert [path for path in paths if not (ROOT / path).exists()] == []
    packages = [*ROOT.glob("*/__init__.py"), *ROOT.glob("core/*/__init__.py"), *ROOT.glob("tui/*/__init__.py")]
    assert {f"{name_of(file.parent)}/" for file in packages} - paths == {"core/"}


def test_it_stays_short():
    """Words are counted as `wc -w` does."""
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in DOCS.rglob("*.md")) <= 15_000
    assert len((ROOT / "README.md").read_text(encoding="utf-8").splitlines()) <= 80


@pytest.mark.parametrize("page", GUIDES, ids=name_of)
def test_a_guide_leads_with_a_picture_and_an_example(page):
    opening = page.read_text(encoding="utf-8").partition("\n## ")[0]
    assert "![" in opening and re.search("^```(sh|python)$", opening, re.MULTILINE)


@pytest.mark.parametrize("name", reference.PARTS)
def test_the_generated_reference_is_current(name):
    assert (reference.FOLDER / name).read_text(encoding="utf-8") == reference.generated(name), "run `make reference`"


def test_every_format_and_public_name_is_in_the_reference():
    assert set(formats.names()) <= set(code_in(prose_in(DOCS / "producers.md")))
    methods = [name for kind in (report.Run, report.Phase, report.Agent) for name in dir(kind) if name[0] != "_"]
    named = set(re.findall(r"\w+", " ".join(code_in(prose_in(DOCS / "reference/library.md")))))
    assert {*models.__all__, *report.__all__, *methods} <= named


def fields_in(value):
    if isinstance(value, dict):
        return {*value, *fields_in([*value.values()])}
    return {field for item in value for field in fields_in(item)} if isinstance(value, list) else set()


def test_every_json_field_is_in_the_reference(cli, samples, configure):
    configure('[formats.aisa]\napprove = ["true"]')
    assert cli("approve", "payout-over-limit", "--yes").code == 0
    documented = fields_in(
        [json.loads(re.sub(r"//.*", "", code)) for _, code in examples_in(DOCS / "reference/json.md")]
    )
    of_one_run = ["show run_858f", "tail typing-sweep", "compare dry-107"]
    for command in ["list", "gates", "spend", "validate runs", "history", *of_one_run]:
        assert fields_in(cli(*command.split(), "--json").json) <= documented, command
