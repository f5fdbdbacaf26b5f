"""A host's runs are judged by that host's clock, and keep their own times. All the documents are synthetic."""

import os
import time

import pytest
from runhud.core.domain.attention import board
from runhud.core.times import iso
from synthetic import NOW, asking, own, summary_of, write

HOUR = 3600


@pytest.fixture(params=[-HOUR, HOUR], ids=["behind", "ahead"])
def there(request, box):
    """The time on a box whose clock is wrong."""
    box.patch(f"real = time.time; time.time = lambda: real() + {request.param}")
    now = int(time.time() + request.param)
    documents = [
        own("fresh", at=now),
        own("silent", at=now - 1800),
        asking("open", "soon", at=now, since=iso(now - 600), expires=iso(now + 1259)),
        asking("late", "over", "push too late", at=now, expires=iso(now - 60)),
    ]
    for document in documents:
        os.utime(write(box.runs / f"{document['id']}.json", document), (now, now))
    return now


def test_the_shell_goes_by_the_hosts_clock(cli, ctl, there):
    runs = {run["id"]: run for run in cli("list", "--json").json["runs"]}
    assert [runs[id]["attention"] for id in ("fresh", "silent", "open")] == [None, "stale", "gate"]
    assert runs["fresh"]["updated"] == iso(there)
    gates = [(gate["id"], gate["expired"], gate["expires"]) for gate in cli("gates", "--json").json["gates"]]
    assert gates == [("soon", False, iso(there + 1259)), ("over", True, iso(there - 60))]
    assert "asked 10m ago · expires in 20m" in cli("show", "open").out
    assert cli("approve", "soon", "--yes").code == 0
    assert ctl.calls == [["approve", "open", "soon"]]


async def test_the_dashboard_goes_by_the_hosts_clock(ctl, there, dashboard):
    async with dashboard(size=(140, 44)) as hud:
        await hud.sees("stale: silent for 30m")
        await hud.sees("asked 10m ago · expires in 20m")
        await hud.press("2")
        await hud.sees("1 expired")
        await hud.sees("asked 10m ago · expires in 20m")
        await hud.press("a")
        await hud.sees("Approve this gate?")
        await hud.sees("box checks this again")


def test_the_board_compares_machines_by_one_clock():
    here = summary_of(asking("here", at=NOW, since=iso(NOW - 60)))
    behind = summary_of(asking("there", at=NOW - HOUR, since=iso(NOW - HOUR - 30), expires=iso(NOW - HOUR + 700)))
    runs = [behind.replace(clock_ahead=-HOUR), here]
    ranked = board(runs, runs, NOW, stale_after=300)
    assert [gate.summary.key.id for gate in ranked.gates] == ["here", "there"]
    assert (ranked.live_gates, ranked.valid_until) == (2, NOW + 100)
