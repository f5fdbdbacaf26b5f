"""A run's events: in their pane, and on the whole screen."""

import os
import sys
import threading
import time
import weakref

import pytest
from runhud.core.session.event_window import EventReader
from runhud.core.sources.logs.event_log import EventLog
from runhud.core.system import compression
from runhud.demo.transcripts import ClaudeTranscript, conversation_id
from synthetic import own, write
from waiting import PATIENCE, until

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.fixture
def log(runs):
    write(runs / "a.json", own(log="job.log"))
    (runs / "job.log").write_text("".join(f"line {number}.\n" for number in range(5_000)))
    return runs / "job.log"


def append(log, text):
    with log.open("a") as file:
        file.write(text)


async def test_the_pane_has_the_latest_events_without_their_colours(dashboard, log):
    async with dashboard() as hud:
        await hud.sees("Activity", "line 4999.")
        append(log, "\x1b[31mFAILED\x1b[0m [/bold] \x1b]52;c;aGk=\x07\n")
        await hud.sees("FAILED [/bold] ␛]52;c;aGk=␇")


@pytest.mark.parametrize("keys", [[], ["l"]], ids=["pane", "whole screen"])
async def test_a_log_that_is_written_anew_shows_only_its_new_text(dashboard, log, keys):
    log.write_text("attempt 1 FAILED\n")
    async with dashboard() as hud:
        await hud.sees("attempt 1 FAILED")
        await hud.press(*keys)
        for text in ("attempt 2 passed", "attempt 3 has now started", "attempt 4"):  # as long, longer, and shorter
            with log.open("r+") as file:
                file.write(text + "\n")
                file.truncate()
            await hud.sees(text)
            assert hud.text.count("attempt") == 1


@pytest.mark.parametrize("keys", [[], ["l"]], ids=["pane", "whole screen"])
async def test_a_run_that_names_another_log_shows_only_that(dashboard, runs, log, keys):
    (runs / "retry.log").write_text("second attempt\n")
    async with dashboard() as hud:
        await hud.sees("line 4999.")
        await hud.press(*keys)
        write(runs / "a.json", own(log="retry.log"))
        await hud.sees("second attempt")
        assert "line 4999." not in hud.text


async def test_the_panes_do_not_read_a_run_behind_its_log_and_catch_up_afterwards(dashboard, runs, log):
    async with dashboard() as hud:
        await hud.sees("line 4999.")
        tab = hud.app.screen.query_one("RunsTab")
        await hud.press("l")
        write(runs / "a.json", own(log="job.log", title="Renamed", phases=[{"name": "Verify"}]))
        await hud.until(lambda: tab.list.subject.title == "Renamed")
        append(log, "one more\n")
        await hud.sees("one more")
        assert tab.inspection.summary.title != "Renamed"
        await hud.press("escape")
        await hud.until(lambda: tab.inspection.summary.title == "Renamed")
        await hud.sees("Verify")


async def test_the_end_is_followed_until_you_scroll_up(dashboard, log):
    async with dashboard((80, 24)) as hud:
        await hud.press("l")
        await hud.sees("following", "line 4999.")
        append(log, "one more\n")
        await hud.sees("one more")
        await hud.press("k")
        await hud.sees("G follows")
        before = hud.text.split("\n")[1:-2]
        append(log, "unseen\n")
        await hud.until(lambda: hud.app.screen.pager.window.events[-1].text == "unseen")
        assert hud.text.split("\n")[1:-2] == before
        await hud.press("G")
        await hud.sees("following", "unseen")
        append(log, "flood\n" * 3_000 + "its end\n")
        await hud.sees("its end")


async def test_the_view_stays_put_as_more_is_read_around_it(dashboard, log):
    async with dashboard((80, 24)) as hud:
        await hud.press("l", "g")
        pager = hud.app.screen.pager
        for top in range(0, 1_100, 50):
            await hud.until(lambda top=top: f"line {top}." in hud.text.split("\n")[1])
            await hud.until(lambda: len(pager.rows) - pager.scroll_y > 75)
            pager.scroll_relative(y=50, animate=False, immediate=True, force=True)  # as the mouse's wheel does
        assert len(pager.rows) <= 1_000 and not pager.window.at_start


def test_a_window_moves_through_every_event_in_both_directions(watch, log):
    session = watch()
    reader = EventReader(session.store, session.inspect(*session.snapshot.runs.values()))
    window, seen = reader.edge(1), {}
    for move, edge in ((reader.earlier, "at_start"), (reader.later, "at_end")):
        while not getattr(window, edge):
            window = move(window)
            assert len(window.events) <= 1_000
            for number, event in enumerate(window.events, window.first):
                assert seen.setdefault(number, event.text) == event.text
    assert [seen[number] for number in sorted(seen)] == [f"line {number}." for number in range(5_000)]


def test_a_reader_keeps_no_outdated_version_of_its_run(watch, runs, log):
    session = watch()
    inspection = session.inspect(*session.snapshot.runs.values())
    reader, first = EventReader(session.store, inspection), weakref.ref(inspection.loaded.run)
    del inspection
    reader.edge(1)
    assert first()
    write(runs / "a.json", own(log="job.log", title="Renamed"))
    until(lambda: reader.edge(1).events and first() is None)


def test_a_reader_loads_no_run_that_it_was_just_offered_and_keeps_none_that_it_loads(watch, runs, log, monkeypatch):
    session, loads = watch(), []
    reader = EventReader(session.store, session.inspect(*session.snapshot.runs.values()))
    write(runs / "a.json", own(log="job.log", title="Renamed"))
    until(lambda: session.snapshot.newest[0].title == "Renamed")
    load = session.store.load

    def noting(summary):
        loaded = load(summary)
        loads.append(weakref.ref(loaded.run))
        return loaded

    monkeypatch.setattr(session.store, "load", noting)
    assert reader.edge(1).events and not loads
    assert reader.edge(1).events and len(loads) == 1
    until(lambda: loads[0]() is None)


async def test_a_search_starts_from_the_latest_and_goes_around(dashboard, log):
    async with dashboard((80, 24)) as hud:
        await hud.press("l", "/", *"E 77.", "enter")
        await hud.sees("line 77.", "found")
        append(log, "the 77.\n")
        await hud.press("N")
        await hud.sees("the 77.")
        await hud.press("n")
        await hud.sees("line 77.")
        await hud.press("/", *"l.ne", "enter")
        await hud.sees("“l.ne”: no match")


async def test_a_search_holds_no_key_shows_progress_and_stops(dashboard, log, monkeypatch):
    reads, go_on, before = [], threading.Event(), EventLog.before

    def slowly(activity, position, most):
        if most > 1_000:
            reads.append(threading.current_thread())
            assert len(reads) == 1 or go_on.wait(PATIENCE)
        return before(activity, position, most)

    monkeypatch.setattr(EventLog, "before", slowly)
    async with dashboard((80, 24)) as hud:
        await hud.press("l", "/", *"line line", "enter")
        await hud.sees("searching 40%, Esc stops")
        await hud.burst("k", "pageup")
        await hud.sees("line 4960.")
        await hud.press("escape")
        await hud.loses("searching")
        go_on.set()
        await hud.until(lambda: not reads[0].is_alive())
        assert len(reads) == 2 and "line 4960." in hud.text and "no match" not in hud.text


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_search_passes_over_lines_that_lack_its_words(watch, log, step, encoding):
    filler = f"{'nothing of note ' * 6}\n" * 30_000
    log.write_text(f"{filler}a Nee\x1b[1mdle here\n{filler}", encoding)
    session, seen = watch(), []
    reader = EventReader(session.store, session.inspect(*session.snapshot.runs.values()))

    def matches(event):
        seen.append(event)
        return "needle h" in event.text.lower()

    found = reader.find(reader.edge(-step), step, "NEEDLE h", matches, lambda _: None)
    assert "a Needle here" in [event.text for event in found.events] and len(seen) < 6_000


@pytest.mark.parametrize("packed", [False, True])
def test_a_search_of_a_transcript_tells_its_progress_and_unpacks_it_once(runs, watch, monkeypatch, packed):
    talk = ClaudeTranscript(runs, conversation_id(1), time.time() - 3_600, "shop")
    talk.prompt("Find the needle")
    for number in range(4_500):
        talk.reply(f"reply {number}")
    [path] = runs.rglob("*.jsonl")
    if packed:
        path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
        path.unlink()
    session, shares, copies, unpacked = watch(), [], [], compression.unpacked
    reader = EventReader(session.store, session.inspect(*session.snapshot.runs.values()))
    monkeypatch.setattr(compression, "unpacked", lambda file: copies.append(file) or unpacked(file))
    found = reader.find(reader.edge(1), -1, "needle", lambda event: "needle" in event.text, shares.append)
    assert found.events[0].text == "Find the needle" and len(copies) == packed
    assert len(shares) > 2 and shares == sorted(set(shares)) and shares[-1] > 0.9


async def test_an_agent_has_its_own_events(runs, dashboard, log):
    agents = [{"name": name, "status": "running"} for name in ("coder", "critic")]
    write(runs / "a.json", own(log="job.log", phases=[{"name": "build", "status": "running", "agents": agents}]))
    log.write_text("2030-01-01T00:00:00Z [coder] long ago\n" + "2030-01-01T00:00:01Z [critic] hm\n" * 1_500)
    async with dashboard() as hud:
        await hud.press("tab", "j", "l")
        await hud.sees("Activity · coder", "long ago")
        assert "[critic]" not in hud.text


async def test_a_run_with_no_log_shows_what_changed(runs, dashboard):
    write(runs / "a.json", own())
    async with dashboard() as hud:
        await hud.press("l")
        await hud.sees("recorded versions", "first seen: running")
        write(runs / "a.json", own(status="failed"))
        await hud.sees("failed")


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda _: None, "it does not exist"),
        (lambda log: log.write_bytes(bytes(range(256)) * 40), "it is binary"),
        (lambda log: log.write_text("x" * 3_000_000 + "\n"), "3,000,001 bytes"),
        (os.mkfifo, "not a regular file"),
        (lambda log: log.symlink_to(__file__), "outside the watched folders"),
    ],
    ids=["missing", "binary", "one line", "fifo", "outside"],
)
async def test_a_bad_log_gets_a_line_that_says_so(dashboard, log, make, said):
    log.unlink()
    make(log)
    async with dashboard((200, 44)) as hud:
        await hud.press("l")
        await hud.sees("following", said)
        await hud.press("g", "k", "/", "q", "q", "enter")
        await hud.sees("no match")
        log.unlink(missing_ok=True)
        log.write_text("mended\n")
        await hud.press("G")
        await hud.sees("mended")
