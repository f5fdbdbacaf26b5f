"""A host's runs are read as this machine's are. All the documents are synthetic."""

import json
import time

from eval_logs import write_eval
from runhud.cli.options import make_setup
from runhud.core.domain.details import labelled
from runhud.core.domain.past import ALL_PAST
from runhud.core.domain.run import UNREACHABLE, RunKey
from runhud.core.session.comparing import earlier_in_series, groups_of_kind, read_and_compare
from runhud.core.session.replay import Replay
from runhud.core.session.session import Session
from runhud.core.session.setup import Setup
from runhud.core.store.hosts.joining import best_copy
from runhud.demo import eval_tools
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from synthetic import NOW, asking, observation, one_of_each, own, report, summary_of, write
from waiting import until

JOB = RunKey("runhud", "", "job", "box")


def test_the_shell_lists_searches_and_adds_up_both_machines(cli, runs, box):
    write(runs / "a.json", own("job", title="Here", cost_usd=1))
    write(box.runs / "a.json", own("job", "failed", title="There", cost_usd=2, log="a.log"))
    (box.runs / "a.log").write_text("start\nsegfault in \x1b]0;x\x07libtax\n")
    (box.runs / "broken.json").write_text('{"runhud": 1, ')
    listing = cli("list", "--json", "--filter", "has:libtax host:box,local").json
    assert [(run["key"], run["host"], run["path"]) for run in listing["runs"]] == [
        ("box/runhud:job", "box", f"box:{box.runs}/a.json")
    ]
    assert [problem["path"] for problem in listing["problems"]] == [f"box:{box.runs}/broken.json"]
    (event,) = cli("tail", "box/job", "-n", 1, "--json").json["events"]
    assert event["text"].startswith("segfault") and "\x1b" not in event["text"]
    (box.runs / "a.json").unlink()
    (box.runs / "broken.json").unlink()
    total = cli("spend", "--json").json["total"]
    assert (total["cost_usd"], total["past_runs"]) == (3, 1)


def test_every_format_arrives_as_its_own_machine_shows_it(box):
    for name, document in one_of_each().items():
        for part, content in document.items() if name == "devthink" else [(name, document)]:
            write(box.runs / name / f"{part}.json", content)
    write_eval(box.runs / "inspect/a.eval", eval_tools.inspect_log("other", "atlas", {"refund": "C"}, NOW))
    here, there = Session(make_setup(None)), Session(Setup([str(box.runs)], remembers=False))
    here.read_once()
    there.read_once()

    def told(session, summary):
        run = session.store.load(summary).run
        parts = [run, *run.phases, *run.checks, *run.executions]
        exchanges = [session.store.exchange(one.exchange)[:4] for one in run.executions[:2] if one.exchange]
        details = [list(labelled(part.details)) for part in parts]
        return summary.shape, summary.price, list(run.spending_notes()), details, exchanges

    own_runs = there.snapshot.runs
    assert len({key.format for key in own_runs}) > 7
    assert {key._replace(host=""): told(here, run) for key, run in here.snapshot.runs.items()} == {
        key: told(there, run) for key, run in own_runs.items()
    }


def test_a_host_streams_its_changes_and_keeps_its_own_past(home, box, linked):
    write(box.runs / "a.json", own("job", phases=[{"name": "Plan", "status": "running"}]))
    write(box.runs / "old.json", report(observation(), at=NOW))
    write(box.runs / "new.json", report(observation(failing="tone"), at=NOW + 60))
    session = linked()
    store, news = session.store, []
    session.announcer.listeners.append(news.extend)
    assert not session.snapshot.changed

    run, _ = groups = groups_of_kind("campaign", session.snapshot, store.unread_files())
    assert read_and_compare(run, earlier_in_series(run, groups)[0], store).comparison.changes["regression"]

    until(lambda: store.versions(session.snapshot.runs[JOB]))
    write(box.runs / "a.json", own("job", "failed"))
    until(lambda: len(store.versions(session.snapshot.runs[JOB])) == 2 and news)
    assert [(item.summary.key, item.reason) for item in news] == [(JOB, "failed")]
    assert Replay(store, session.snapshot.runs[JOB]).frame(1).inspection.run.status == "running"

    session.dispatcher.dismiss([(session.snapshot.runs[JOB], "failed")])
    until(lambda: JOB in session.snapshot.board.dismissed)

    (box.runs / "a.json").unlink()
    store.include_past("test", ALL_PAST, wait=True)
    past = until(lambda: session.snapshot.past.runs.get(JOB))
    assert store.load(past).run.status == "failed"
    assert session.history.runs() == []
    assert session.dispatcher.decide(session.dispatcher.propose_forgetting(past)).outcome == "sent"
    until(lambda: not session.snapshot.find(JOB))


def test_following_a_quiet_log_sends_nothing_until_it_grows(box, linked):
    write(box.runs / "a.json", own("job", log="a.log"))
    (box.runs / "a.log").write_text("first\n")
    session = linked()
    summary, link = session.snapshot.runs[JOB], session.commands.hosts["box"]._link
    log = session.store.events(summary, session.store.load(summary), following=True)
    end = log.before(None, 10).end
    assert log.after(end, 10).events == []
    last_call = next(link._ids)
    assert [log.after(end, 10).events for _ in range(3)] == [[], [], []]
    assert next(link._ids) == last_call + 1
    with (box.runs / "a.log").open("a") as file:
        file.write("second\n")
    assert [event.text for event in until(lambda: log.after(end, 10).events)] == ["second"]


def test_runs_stay_while_their_host_is_down(box, linked):
    write(box.runs / "a.json", own("job"))
    write(box.runs / "b.json", own("other"))
    session = linked()
    box.go_down()
    until(lambda: "No route to host" in str(session.snapshot.problems))
    assert [UNREACHABLE in run.flags for run in session.snapshot.newest] == [True, True]
    assert session.snapshot.board.running == 0
    (box.runs / "b.json").unlink()
    box.come_back()
    session.store.rescan()
    until(lambda: not session.snapshot.problems)
    assert [(run.key, run.flags) for run in session.snapshot.newest] == [(JOB, ())]


def test_a_conversation_that_both_machines_see_counts_once(cli, home, box):
    talk = ClaudeTranscript(home / ".claude", conversation_id(1), time.time() - 60)
    talk.prompt("Clean up")
    talk.reply("Done.")
    (box.home / ".claude").symlink_to(home / ".claude")
    assert [run["host"] for run in cli("list", "--agents", "--json").json["runs"]] == [None]
    assert cli("spend", "--agents", "--json").json["total"]["runs"] == 1
    assert [run["host"] for run in cli("list", "--json").json["runs"]] == ["box"]


def test_the_copy_that_knows_most_is_shown():
    def copy(host, document):
        return (summary := summary_of(document)).replace(key=summary.key._replace(host=host))

    here, there = copy("", own(at=NOW)), copy("box", own(at=NOW + 1))
    assert best_copy([here, there], None) is there
    assert best_copy([here, there], here) is here
    assert best_copy([here, later := copy("box", own(at=NOW + 60))], here) is later
    assert best_copy([here, waiting := copy("box", asking(at=NOW - 60))], here) is waiting
    assert best_copy([here, waiting.replace(flags=(UNREACHABLE,))], waiting) is here


def test_validate_checks_only_what_is_named(cli, runs, box):
    write(runs / "a.json", own(status="no such status"))
    write(box.runs / "a.json", own())
    assert json.loads(cli("validate", "--host", "box:runs", "--json").out) == {
        "valid": 1,
        "problems": [],
        "warnings": [],
    }


async def test_the_dashboard_names_hosts_and_offers_them(runs, box, dashboard):
    write(runs / "a.json", own("job", title="Here"))
    write(box.runs / "a.json", asking("job") | {"title": "There"})
    async with dashboard(size=(80, 24)) as hud:
        await hud.until(lambda: " box " in hud.line("◆ There") and " local " in hud.line("● Here"))
        await hud.press("p", "G", "k", "enter")
        await hud.sees("host:local")
        await hud.loses("◆ There")
        await hud.press("escape")
        box.go_down()
        await hud.until(lambda: "unreachable" in hud.line("There  "))
