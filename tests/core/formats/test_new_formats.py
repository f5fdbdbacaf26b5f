"""A new producer is its format module and one line in the registry, however it writes its files."""

import json
import sys
import types
import zipfile
from importlib import import_module

import pytest
from runhud.core import formats
from runhud.core.domain.run import Flag, Run, RunKey, Tokens, Usage
from runhud.core.formats import Entry
from runhud.core.formats.base import DocumentFormat, Found, LogFormat, WholeFileFormat
from runhud.core.sources.files import reading
from synthetic import append, one_of_each, own, write
from waiting import until

ON_FIRE = Flag("on-fire", "the oven is on fire", urgency=1)


class Oven(DocumentFormat):
    name, keys = "oven", ("oven",)

    def recognise(self, value, path):
        return [Found(value)] if "oven" in value and 1 / value.get("divisor", 1) else ()

    def build(self, document, source, additions):
        flags = (ON_FIRE,) if document["heat"] > 300 else ()
        return Run(key=RunKey(self.name, "", document["oven"]), title="Oven", status="running", updated=0, flags=flags)


class Chat(LogFormat):
    """A conversation's tokens are the sum of its lines, and of those in its helpers' logs."""

    name, lines_seen = "chat", 0

    def claims(self, path, head):
        return head.startswith(b'{"chat"')

    def begin(self, path):
        return {"tokens": 0}

    def fold(self, state, line):
        Chat.lines_seen += 1
        state.update(line, tokens=state["tokens"] + line.get("tokens", 0))

    def documents(self, state, path):
        return [Found(state, RunKey(self.name, "", state["chat"]) if state.get("helper") else None)]

    def build(self, document, source, additions):
        usage = [Usage(Tokens(output=part["tokens"])) for part in (document, *additions)]
        key = RunKey(self.name, "", document["chat"])
        return Run(key=key, title="Chat", status="running", updated=0, usage=usage, project=document.get("cwd", ""))


class Exam(WholeFileFormat):
    name = "exam"

    def claims(self, path, head):
        return head.startswith(b"PK")

    def read(self, file, path):
        with zipfile.ZipFile(file) as archive:
            return [Found(json.loads(archive.read(member))) for member in archive.namelist()]

    def build(self, document, source, additions):
        return Run(key=RunKey(self.name, "", document["id"]), title=document["title"], status="running", updated=0)


@pytest.fixture(autouse=True)
def toys(monkeypatch):
    for toy in (Oven, Chat, Exam):
        monkeypatch.setitem(sys.modules, f"toy_{toy.name}", types.SimpleNamespace(FORMAT=toy(), __spec__=None))
    lines = [
        Entry("oven", "toy_oven", flags=(ON_FIRE.name,)),
        Entry("chat", "toy_chat", suffixes=(".jsonl",), history="nothing"),
        Entry("exam", "toy_exam", suffixes=(".exam",)),
    ]
    monkeypatch.setattr(formats, "REGISTRY", [*formats.REGISTRY, *lines])


def exam(path, *ids):
    with zipfile.ZipFile(path, "w") as archive:
        for id in ids:
            archive.writestr(f"{id}.json", json.dumps({"id": id, "title": f"Exam in {id}"}))
    return path


def listed(cli, *arguments):
    return {run["id"]: run for run in cli("list", "--json", *arguments).json["runs"]}


def test_documents_share_a_file_with_other_formats_and_bring_their_own_flags(runs, cli):
    write(runs / "a.jsonl", own(status="blocked"), {"oven": "left", "heat": 400})
    assert [(id, run["attention"]) for id, run in listed(cli).items()] == [("left", "on-fire"), ("loop", "blocked")]
    assert list(listed(cli, "--filter", "status:on-fire format:oven")) == ["left"]
    assert "! Oven · on-fire" in cli("show", "left").out


def test_a_log_is_followed_and_joined_by_its_helpers(runs, cli, monkeypatch):
    monkeypatch.setattr(reading, "FOLLOWED_FROM", 1)
    log = append(runs / "a.jsonl", {"chat": "c1", "cwd": "shop"}, {"tokens": 5}, {"tokens": "many"}, {"tokens": 7})
    append(runs / "helpers/b.jsonl", {"chat": "c1", "helper": True}, {"tokens": 100})
    assert (listed(cli)["c1"]["usage"]["output"], listed(cli)["c1"]["project"]) == (112, "shop")
    seen = Chat.lines_seen
    append(log, {"tokens": 1})
    shown = cli("show", "c1", "--json")
    assert (shown.json["run"]["usage"]["output"], Chat.lines_seen - seen) == (113, 1)
    assert "a.jsonl: line 3" in shown.err


def test_an_archive_is_read_shown_and_validated(runs, cli):
    exam(runs / "a.exam", "maths", "art")
    (runs / "notes.exam").write_text("not claimed")
    assert sorted(listed(cli)) == ["art", "maths"]
    assert "Exam in art" in cli("show", "art").out
    assert cli("validate", runs, "--json").json["valid"] == 2


def test_each_kind_is_watched_and_recorded_as_its_line_says(runs, cli, watch):
    session = watch()
    append(runs / "a.jsonl", {"chat": "c1"})
    until(lambda: session.snapshot.runs)
    exam(runs / "a.exam", "maths")
    write(runs / "b.json", {"oven": "left", "heat": 100})
    until(lambda: len(cli("history", "--json").json["runs"]) >= 2)
    session.stop()
    assert {run["id"] for run in cli("history", "--json").json["runs"]} == {"maths", "left"}


@pytest.mark.parametrize("method", ["claims", "begin", "documents", "build"])
def test_a_format_that_raises_costs_one_file(runs, cli, monkeypatch, method):
    monkeypatch.setattr(Chat, method, lambda *_: 1 / 0)
    write(runs / "good.json", own())
    write(runs / "oven.json", {"oven": "left", "divisor": 0})
    append(runs / "chat.jsonl", {"chat": "c1"})
    (runs / "cut.exam").write_bytes(exam(runs / "cut.exam", "maths").read_bytes()[:40])
    for command in ("list", "validate"):
        problems = cli(command, runs, "--json").json["problems"]
        assert [problem["path"] for problem in problems] == [
            str(runs / n) for n in ("chat.jsonl", "cut.exam", "oven.json")
        ]
    assert list(listed(cli)) == ["loop"]


@pytest.mark.parametrize("name", one_of_each())
def test_each_formats_keys_find_it_in_a_large_file(runs, cli, name):
    write(runs / "a.jsonl", {"padding": "x" * reading.SEARCHED_FROM}, one_of_each()[name])
    assert len(listed(cli)) == 1


def test_the_registry_names_each_flag_that_a_format_defines():
    """Or a filter would refuse the flag."""
    defined = {
        (entry.name, value.name)
        for entry in formats.REGISTRY
        for value in vars(import_module(entry.module, formats.__name__)).values()
        if isinstance(value, Flag)
    }
    assert defined and defined <= {(entry.name, flag) for entry in formats.REGISTRY for flag in entry.flags}
