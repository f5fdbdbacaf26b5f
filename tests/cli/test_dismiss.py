"""`runhud dismiss`, and how long attention lasts. Every document here is synthetic."""

import shutil
import time

import pytest
from layout import FIXTURES
from runhud.cli.options import make_setup
from synthetic import asking, own, write
from waiting import until

HOUR = 3_600


@pytest.fixture
def attention(cli):
    return lambda *paths: cli("list", "--json", *paths).json["runs"][0]["attention"]


def test_attention_lasts_as_long_as_the_config_says(runs, attention, configure):
    write(runs / "a.json", own(status="failed", at=time.time() - 30 * HOUR))
    assert attention() is None
    configure("attention_hours = 72")
    assert attention() == "failed"


def test_a_dismissal_outlasts_a_heartbeat_and_can_be_undone(runs, cli, attention):
    write(runs / "a.json", own(status="failed", at=time.time() - 15 * HOUR))
    assert (attention(), cli("dismiss", "loop").code) == ("failed", 0)
    write(runs / "a.json", own(status="failed", tokens=5))
    assert attention() is None
    assert "dismissed" in cli("list").out and "failed" not in cli("list", "--oneline").out
    assert (cli("dismiss", "loop", "--undo").code, attention()) == (0, "failed")


@pytest.mark.parametrize(
    "change",
    [{"status": "error"}, {"checks": [{"name": "unit", "passed": False}]}, {"phases": [{"name": "fix"}]}],
    ids=str,
)
def test_a_change_ends_it_for_good(runs, cli, attention, change):
    write(runs / "a.json", own(status="failed"))
    cli("dismiss", "loop")
    for document in (own(status="failed") | change, own(status="failed")):
        write(runs / "a.json", document | {"updated": own()["updated"]})
        assert attention() == "failed"


def test_it_does_not_cover_another_failure_that_is_dated_earlier(runs, cli, attention):
    write(runs / "a.json", own(status="failed", at=time.time()))
    cli("dismiss", "loop")
    write(runs / "a.json", own(status="failed", at=time.time() - 60, checks=[{"name": "unit", "status": "failed"}]))
    assert attention() == "failed"


def test_dismissing_a_budgets_warning_does_not_dismiss_its_running_out(runs, cli, attention):
    def spend(used):
        write(runs / "a.json", own(budgets=[{"name": "cost", "used": used, "limit": 10}]))
        return attention()

    assert (spend(8), cli("dismiss", "loop").code, spend(9), spend(10)) == ("budget", 0, None, "budget")


def test_a_live_gate_cannot_be_dismissed(runs, cli, attention):
    write(runs / "a.json", asking())
    refused = cli("dismiss", "loop")
    assert (refused.code, "at a gate" in refused.err, attention()) == (1, True, "gate")


def test_it_holds_through_a_link_and_not_for_another_folders_run(runs, tmp_path, cli, attention):
    for folder in (runs, tmp_path / "other"):
        write(folder / "a.json", own(status="failed"))
    (tmp_path / "link").symlink_to(runs)
    cli("dismiss", "loop")
    assert [attention(path) for path in ("link", "other")] == [None, "failed"]


def test_a_watching_runhud_follows_it_and_ends_it_when_the_run_goes_on(runs, cli, watch):
    write(runs / "a.json", own(status="failed"))
    session = watch()
    cli("dismiss", "loop")
    until(lambda: not session.snapshot.board.urgent)
    write(runs / "a.json", own())
    until(lambda: session.snapshot.board.running)
    write(runs / "a.json", own(status="failed"))
    until(lambda: session.snapshot.board.urgent)


def test_the_released_history_file_takes_dismissals_and_keeps_its_decisions(runs, cli, attention):
    file = make_setup(None).folders.state / "history.sqlite"
    file.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "synthetic-history-v1.sqlite", file)
    write(runs / "a.json", own("job", "failed"))
    assert (cli("dismiss", "job").code, attention()) == (0, None)
    assert len(cli("history", "--json").json["decisions"]) == 1


def test_a_damaged_history_file_is_named_and_hides_no_failure(runs, cli, attention):
    file = make_setup(None).folders.state / "history.sqlite"
    file.parent.mkdir(parents=True)
    file.write_text("not a database" * 100)
    write(runs / "a.json", own(status="failed"))
    refused = cli("dismiss", "loop")
    assert (refused.code, "history.sqlite: it is damaged" in refused.err, attention()) == (1, True, "failed")
