"""A huge report is parsed a result at a time, is read once for all who need it, and means what a small one does."""

import gc
import json
import weakref

import pytest
from runhud.core.domain.details import labelled
from runhud.core.formats.paperclip import reports
from runhud.core.sources.files import json_values, loading, reading
from runhud.core.store import shared_loads
from runhud.core.store.history import versions
from runhud.view.runs.sheets import json_text
from synthetic import NOW, observation, report, write

REPORT = report(observation("é"), observation("b", failing="required-calls"), observation("c", unscored=True))


@pytest.fixture
def all_are_huge(monkeypatch):
    def switch():
        monkeypatch.setattr(json_values, "OUTLINED_FROM", 0)
        monkeypatch.setattr(loading, "OUTLINED_FROM", 0)
        monkeypatch.setattr(shared_loads, "HUGE", 0)

    return switch


def all_that_is_shown(path):
    (summary,) = reading.read(str(path)).fragments
    loaded = loading.load(summary)
    stored = versions.unpack(1, "paperclip", versions.capture(loaded, NOW).packed)
    details = [list(labelled(execution.details)) for execution in loaded.run.executions]
    return summary.replace(fingerprint=0), loaded.run.checks, details, json_text(loaded), json_text(stored)


@pytest.mark.parametrize("document", [REPORT, {"report": REPORT, "alerts": [{"code": "slow"}]}])
def test_an_outlined_report_shows_all_that_a_parsed_one_does(runs, all_are_huge, document):
    write(runs / "a.json", document)
    parsed_whole = all_that_is_shown(runs / "a.json")
    all_are_huge()
    assert all_that_is_shown(runs / "a.json") == parsed_whole


def test_a_fault_in_an_outlined_report_is_named_with_its_place(runs, all_are_huge):
    write(runs / "a.json", report(observation(), observation() | {"caseId": 7}))
    all_are_huge()
    (problem,) = reading.read(str(runs / "a.json")).problems
    assert problem.startswith("results[1].observation.caseId")


def test_no_result_of_a_huge_report_stays_in_memory_as_a_model(runs, all_are_huge):
    write(runs / "a.json", report(*(observation(f"case-{number}") for number in range(50))))
    all_are_huge()
    gc.collect()
    earlier = sum(type(one).__name__ == "Metrics" for one in gc.get_objects())
    loaded = loading.load(*reading.read(str(runs / "a.json")).fragments)
    assert sum(type(one).__name__ == "Metrics" for one in gc.get_objects()) <= earlier
    assert len(loaded.run.executions) == len(json.loads(json_text(loaded))["results"]) == 50


def test_a_huge_report_is_built_once_while_anyone_holds_it_and_then_let_go(runs, watch, all_are_huge, monkeypatch):
    write(runs / "a.json", REPORT, at=NOW)  # a file that was written just now would be read a second time
    all_are_huge()
    session, built, usage = watch(record=False), [], reports._usage
    (summary,) = session.snapshot.newest
    monkeypatch.setattr(reports, "_usage", lambda executions: built.append(1) or usage(executions))
    held = [session.store.load(summary), session.inspect(summary).loaded, session.store.loader()(summary)]
    assert len(built) == 1
    run = weakref.ref(held[0].run)
    held.clear()
    assert run() is None
