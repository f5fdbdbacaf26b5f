"""A source that is added as docs/architecture.md says needs no change to the others."""

from unittest.mock import create_autospec

from runhud.core.session.session import Session
from runhud.core.sources.base import Change, Health, Loaded, RunSource
from synthetic import built, own, summary_of, write


def source_in_memory(document):
    summary = summary_of(document, "/nowhere/a.json")
    changes = iter([[Change(None, summary)]])
    source = create_autospec(RunSource, instance=True)
    source.take_changes = lambda: next(changes, [])
    source.health = lambda: Health(loaded=True)
    source.holds = lambda asked: asked.key == summary.key
    source.loader = lambda: lambda _: Loaded(built(document), summary.location, document, [])
    return source


def test_its_runs_are_loaded_from_it_and_the_others_from_their_files(cli, runs, monkeypatch):
    write(runs / "a.json", own("on-disk", title="From a file"))
    usual, added = Session._sources, own("in-memory", title="From memory")
    monkeypatch.setattr(Session, "_sources", lambda *arguments: [*usual(*arguments), source_in_memory(added)])
    for id, title in [("on-disk", "From a file"), ("in-memory", "From memory")]:
        shown = cli("show", id, runs)
        assert title in shown.out
        assert "No such file" not in shown.out + shown.err
