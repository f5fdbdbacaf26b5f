"""Details as a page, and what became of a decision."""

import time

import pytest
from drawing import text_of
from runhud.core.domain.command import Command
from runhud.core.domain.decisions import Decision, Site
from runhud.core.domain.gate_identity import Bookmark
from runhud.core.domain.outcomes import outcome_words
from runhud.core.domain.run import RunKey
from runhud.view.text.details import detail_rows


def page(details, **options):
    return [" ".join(line.split()) for line in text_of(list(detail_rows(details, 100, **options))).split("\n")]


@pytest.mark.parametrize(
    ("details", "line"),
    [
        ({"updatedAt": 1798573791085}, time.strftime("updated %F %T %Z", time.localtime(1798573791))),
        ({"created_at": 1798573791}, time.strftime("created %F %T %Z", time.localtime(1798573791))),
        ({"latency_ms": 90_000}, "latency 1m 30s"),
        ({"cost_usd": 0.5}, "cost $0.50"),
        ({"totalTokens": 17622}, "total tokens 17,622"),
        ({"ticket": 1798573791}, "ticket 1798573791"),
        ({"src/my_file.py": "new"}, "src/my_file.py new"),
        ({"host": {"alive": True, "pid": 7}}, "host alive: yes · pid: 7"),
    ],
)
def test_a_detail_is_in_words_with_its_unit(details, line):
    assert page(details) == [line]


def test_groups_follow_the_single_facts_and_items_go_by_their_names():
    checks = [{"name": name, "output": "x" * 70} for name in ("lint", "unit")]
    lines = page({"checks": checks, "status": "done", "branch": "main"}, said=[("status", "done")])
    assert [line[:8] for line in lines] == ["branch m", "", "Checks", "lint", "output x", "unit", "output x"]


def test_what_is_left_out_is_owned_up_to():
    assert page({f"a{number}": number for number in range(9)}, most=3)[-1] == "… and more: see the JSON"


@pytest.mark.parametrize(
    ("outcome", "destination", "words"),
    [
        ("resolved", "asker:1", "denied"),
        ("resolved", "/project", "denial sent, gate closed"),
        ("sent", "/project", "denial sent"),
        ("unconfirmed", "/project", "denial may not have arrived"),
        ("failed", "asker:1", "denial did not go through"),
    ],
)
def test_it_says_denied_only_if_the_run_is_known_to_have_taken_the_denial(outcome, destination, words):
    asked = {"id": 1, "key": RunKey("runhud", "", "a"), "gate": "g", "title": "A", "what": "push", "request": None}
    made = {"action": "deny", "at": 0, "user": "me", "command": Command((), None), "message": "", "finished": None}
    where = {"site": Site("/a.json", [], [destination]), "decided_on": Bookmark(()), "dropped": None}
    assert outcome_words(Decision(**asked, **made, **where, outcome=outcome)) == words
