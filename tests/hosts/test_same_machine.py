"""A folder that is reached twice has its runs shown once. All the documents are synthetic."""

import pytest
from driver import RUNHUD
from runhud.core.domain.run import RunKey
from synthetic import asking, one_of_each, own, write
from waiting import until


@pytest.fixture
def twice(box, configure):
    """The box under two names. The second watches its folder through a link."""
    (box.home / "link").symlink_to(box.runs)
    configure(f'[[host]]\nname = "root@box"\ncommand = ["{box.link}"]\npaths = ["link"]')
    return box


def hosts_in(listing):
    return [run["host"] for run in listing.json["runs"]]


def test_one_machine_under_two_names_counts_once_also_when_its_runs_are_past(cli, twice):
    files = [write(twice.runs / f"{name}.json", document) for name, document in one_of_each().items()]
    assert hosts_in(cli("list", "--json")) == ["box"] * len(files)
    spent = cli("spend", "--json").json["total"]["cost_usd"]
    for file in files:
        file.unlink()
    assert hosts_in(cli("list", "--all", "--json")) == ["box"] * len(files)
    assert cli("spend", "--json").json["total"]["cost_usd"] == spent > 0


def test_a_host_that_is_this_machine_adds_nothing_from_the_same_folder(cli, box):
    write(box.runs / "a.json", own(cost_usd=2))
    assert hosts_in(cli("list", box.runs, "--json")) == [None]
    assert cli("spend", box.runs, "--json").json["total"]["cost_usd"] == 2


def test_another_machine_with_the_same_path_and_id_stays_apart(cli, box):
    box.patch("import socket; socket.gethostname = lambda: 'another'")
    write(box.runs / "a.json", own(cost_usd=2))
    assert cli("spend", box.runs, "--json").json["total"]["cost_usd"] == 4


def test_a_run_that_moves_to_another_folder_stays(twice, linked):
    file = write(twice.runs / "a.json", own("job"))
    session = linked()
    (twice.runs / "done").mkdir()
    file.rename(twice.runs / "done/a.json")
    until(lambda: [run.path for run in session.snapshot.newest] == [f"box:{twice.runs}/done/a.json"])
    assert list(session.snapshot.runs) == [RunKey("runhud", "", "job", "box")]


def test_the_other_name_takes_over_and_the_gate_is_not_announced_again(box, configure, linked, tmp_path):
    other = tmp_path / "other"
    other.write_text(f'#!/bin/sh\ncd {box.home}; HOME={box.home} exec {RUNHUD} "$@"')
    other.chmod(0o755)
    configure(f'[[host]]\nname = "other"\ncommand = ["{other}"]')
    session, told = linked(), []
    session.announcer.listeners.append(told.extend)
    write(box.runs / "a.json", asking())
    until(lambda: [key.host for key in session.snapshot.runs] == ["box"])
    box.go_down()
    until(lambda: [key.host for key in session.snapshot.runs] == ["other"])
    write(box.runs / "b.json", own("later", "failed"))
    until(lambda: told and told[-1].reason == "failed")
    assert [news.reason for news in told] == ["gate", "failed"]
